"""Times the Python package on jobs that are drawn from a seed, beside the fastest of its peers.

The peers are plain numpy, numpy in float64 blocks, and scikit-learn, whose float32 is set against
precision="single". A row's lead is the best peer's time over hsicov's.
"""

import argparse
import itertools
import math
import time
import warnings
from dataclasses import dataclass

import numpy as np
from package_jobs import JOBS, Call, Scene

TYPES = ("uint8", "int16", "uint16", "int32", "float32", "float64")
PIXELS, BANDS = (100, 2_000_000), (4, 1600)
MOST_VALUES, MOST_PRODUCTS = 1e8, 4e10  # so that the peers' copies fit in memory, and a row takes seconds
PEER_SECONDS = {
    "Any": (0.0, math.inf),
    "Over 1 ms": (1e-3, math.inf),
    "0.2 to 1 ms": (2e-4, 1e-3),
    "Under 0.2 ms": (0.0, 2e-4),
}


@dataclass(frozen=True)
class Shape:
    pixels: int
    bands: int
    dtype: str
    bands_first: bool

    def __str__(self) -> str:
        return f"{self.pixels} x {self.bands} {self.dtype}, bands {'first' if self.bands_first else 'last'}"


def draw_shape(random: np.random.Generator, job: str) -> Shape:
    while True:
        pixels, bands = (int(math.exp(random.uniform(*np.log(span)))) for span in (PIXELS, BANDS))
        pixels = math.isqrt(pixels) ** 2
        small_enough = pixels * bands < MOST_VALUES and pixels * bands**2 < MOST_PRODUCTS
        if small_enough and JOBS[job].suits(pixels, bands):
            return Shape(pixels, bands, str(random.choice(TYPES)), bool(random.integers(2)))


def make_scene(random: np.random.Generator, shape: Shape) -> Scene:
    """Mixtures of eight spectra, with a sensor's noise."""
    values = random.standard_normal((shape.pixels, shape.bands), np.float32)
    values *= 3
    values += random.random((shape.pixels, 8), np.float32) @ random.uniform(0, 28, (8, shape.bands)).astype(
        "f4"
    )
    values += 15
    side = math.isqrt(shape.pixels)
    cube = (values * (1 if shape.dtype == "uint8" else 30)).astype(shape.dtype).reshape(side, side, -1)
    if shape.bands_first:
        return Scene(np.ascontiguousarray(cube.transpose(2, 0, 1)), 0, random)
    return Scene(cube, -1, random)


def best_seconds(call: Call, budget: float) -> float:
    best, start = math.inf, time.perf_counter()
    for runs in itertools.count(1):
        before = time.perf_counter()
        call()
        best = min(best, time.perf_counter() - before)
        if runs >= 2 and time.perf_counter() - start > budget:
            break
    return best


def time_row(job: str, shape: Shape, scene: Scene, budget: float) -> tuple[float, float]:
    """Returns the lead, and the peer's seconds."""
    own, peers = JOBS[job].calls(scene)
    time.sleep(0.15)  # the idle threads of the peers' BLAS spin for about that long
    seconds = best_seconds(own, budget)
    peer_seconds, peer = min((best_seconds(call, budget), name) for name, call in peers.items())
    # The sign of a component is arbitrary.
    ours, theirs = (np.abs(np.asarray(call(), float)) for call in (own, peers[peer]))
    difference = np.abs(ours.reshape(theirs.shape) - theirs).max() / theirs.max()
    times = f"{seconds * 1e3:.3f} | {peer} | {peer_seconds * 1e3:.3f} | {peer_seconds / seconds:.2f}"
    print(f"| {job} | {shape} | {times} | {difference:.0e} |", flush=True)
    return peer_seconds / seconds, peer_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"any of: {', '.join(JOBS)} (default: all)")
    add("--seed", type=int, default=0)
    add("--rows", type=int, default=3, help="shapes for each job (default: 3)")
    add("--shape", nargs=4, metavar=("PIXELS", "BANDS", "TYPE", "first|last"), help="in place of drawn ones")
    add("--seconds", type=float, default=0.1, help="that each call is repeated for (default: 0.1)")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Job | Array | hsicov, ms | Peer | ms | Lead | Difference |\n|---|---|--:|---|--:|--:|--:|")
    rows = []
    for job in arguments.jobs or JOBS:
        for row in range(1 if arguments.shape else arguments.rows):
            random = np.random.default_rng([arguments.seed, row, *job.encode()])
            shape = draw_shape(random, job)
            if arguments.shape:
                pixels, bands, dtype, order = arguments.shape
                shape = Shape(math.isqrt(int(pixels)) ** 2, int(bands), dtype, order == "first")
            rows.append(time_row(job, shape, make_scene(random, shape), arguments.seconds))
    print("\n| The peer's time | Jobs | Geometric mean of the leads | Jobs lost | The least lead |")
    print("|---|--:|--:|--:|--:|")
    for title, (low, high) in PEER_SECONDS.items():
        if leads := [lead for lead, seconds in rows if low <= seconds < high]:
            mean, lost = np.exp(np.log(leads).mean()), sum(lead < 1 for lead in leads)
            print(f"| {title} | {len(leads)} | {mean:.2f} | {lost} | {min(leads):.2f} |")


if __name__ == "__main__":
    main()

"""What is compared with what."""

import os
from dataclasses import dataclass
from enum import Enum

from scenes import Recipe

CPU_PEERS = ("numpy", "blocks", "spectral", "gdal")
NUMPY_PEERS = ("numpy", "blocks")
GPU_PEERS = ("cupy", "torch")
CPU, GPU, AUTO = "--device cpu", "--device gpu", "--device auto"
HALF_GB, EIGHT_GB = 1000, 16000  # lines of int16


class Ceiling(Enum):
    """Programs that do only one part of the work."""

    READING = "reading alone"
    MULTIPLYING = "multiplying alone"
    AVX2 = "multiplying alone, with AVX2"
    DSYRK = "dsyrk alone"
    DSYRK_AVX2 = "dsyrk alone, with AVX2"
    BUS = "CUDA and the bus alone"


@dataclass(frozen=True)
class Case:
    recipe: Recipe
    variants: tuple[str, ...]  # hsicov's flags, one row each
    peers: tuple[str, ...] = ()
    task: str = "covariance"
    first_band: int = 1  # for hsicov alone
    copies: int = 1  # more make a batch, beside a shell loop
    cold: bool = False  # out of the page cache, beside dd
    ceilings: tuple[Ceiling, ...] = ()


def layouts(lines: int) -> list[Recipe]:
    """Scenes of the same size as plain int16 BIL."""
    return [
        Recipe(lines, interleave="bip"),
        Recipe(lines, interleave="bsq"),
        Recipe(lines, border=True),
        Recipe(lines, masked=True),
    ]


def thread_ladder() -> tuple[str, ...]:
    return tuple(f"--threads {n}" for n in (1, 2, 4, 8, 16) if n <= len(os.sched_getaffinity(0)))


def suites(device: str) -> dict[str, list[Case]]:
    """`device` is for the suites that do not name their own."""
    on = f"--device {device}"
    gpu = device != "cpu"
    devices = (GPU, CPU, AUTO)
    either = devices if gpu else (on,)
    # A column's covariance can be inverted only if more of its pixels differ than there are bands.
    radiance = Recipe(EIGHT_GB // 2 if gpu else HALF_GB, "float32", tile_lines=499)
    counts = Recipe(EIGHT_GB if gpu else HALF_GB)
    apply_peers = ("cupy",) if gpu else ("spectral", "blocks")
    cpu_ceilings = (Ceiling.MULTIPLYING, Ceiling.READING)
    floor = (Ceiling.BUS, Ceiling.READING) if gpu else (Ceiling.READING,)  # of one pass
    return {
        "cpu": [
            Case(
                Recipe(HALF_GB),
                (CPU, f"{CPU} --cpu-kernel avx2"),
                CPU_PEERS,
                ceilings=(Ceiling.AVX2, *cpu_ceilings),
            ),
            Case(
                Recipe(HALF_GB // 2, "float32"),
                (CPU, f"{CPU} --cpu-kernel avx2", f"{CPU} --precision single"),
                CPU_PEERS,
                ceilings=(Ceiling.DSYRK, Ceiling.DSYRK_AVX2, *cpu_ceilings),
            ),
        ],
        "gpu": [
            Case(Recipe(EIGHT_GB), devices, GPU_PEERS, ceilings=(Ceiling.BUS, *cpu_ceilings)),
            Case(
                Recipe(EIGHT_GB // 2, "float32"), devices, GPU_PEERS, ceilings=(Ceiling.DSYRK, *cpu_ceilings)
            ),
            Case(Recipe(HALF_GB), devices, ("blocks",)),
        ],
        "routes": [
            Case(
                Recipe(EIGHT_GB),
                (GPU, f"{GPU} --gpu-route fp64", f"{GPU} --max-launch-ms 1 --gpu-memory 256M"),
            ),
            Case(
                Recipe(EIGHT_GB // 2, "float32"),
                (GPU, f"{GPU} --gpu-route int8", f"{GPU} --precision single"),
            ),
        ],
        "layouts": [Case(recipe, (on,), () if gpu else NUMPY_PEERS) for recipe in layouts(counts.lines)],
        "memory": [Case(Recipe(10 * HALF_GB), (CPU, f"{CPU} --memory 8M"))],
        "batch": [
            Case(Recipe(64, bands=224, samples=64), (on,), copies=200),
            Case(Recipe(20 * HALF_GB), either),
            Case(Recipe(HALF_GB), either, copies=20, ceilings=(Ceiling.READING,)),
        ],
        "apply": [Case(counts, either, apply_peers, task, ceilings=floor) for task in ("pca", "rx")],
        "classify": [
            Case(Recipe(lines), either, ("spectral", "sklearn"), "classify") for lines in (32, counts.lines)
        ],
        "columns": [Case(counts, either, apply_peers, "columns", ceilings=floor)],
        "filters": [
            Case(radiance, either, apply_peers, task, ceilings=floor) for task in ("mf", "mf-columns")
        ],
        "window": [
            Case(Recipe(HALF_GB // 2, "float32", tile_lines=499), (on,), task=task, first_band=200)
            for task in ("mf", "mf-columns")
        ],
        "cliffs": [
            Case(
                Recipe(HALF_GB * 425 // bands, interleave=interleave, bands=bands),
                tuple(f"{CPU} {threads}" for threads in thread_ladder()),
            )
            for bands in (30, 224, 2000)
            for interleave in ("bil", "bsq")
        ],
        # With few bands, two cores outrun the disk.
        "cold": [
            Case(Recipe(4 * HALF_GB * 425 // bands, interleave=interleave, bands=bands), (on,), cold=True)
            for bands in (425, 30)
            for interleave in ("bil", "bsq")
        ],
    }

"""Times hsicov on HDF5, netCDF, GeoTIFF and Zarr, and over HTTP, and prints Markdown tables. Needs numpy."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from containers import Container, inflating_seconds, write_container
from format_peers import PEERS
from measure import (
    Command,
    Kind,
    Row,
    Run,
    add_program_option,
    print_heading,
    print_rows,
    run_once,
    time_rows,
)
from oracle import Oracle
from scenes import Recipe, Scene, make_scene
from server import serving

PEER_SCRIPT = Path(__file__).with_name("format_peers.py")
CORES = len(os.sched_getaffinity(0))
SAMPLES, BANDS = Recipe(0).samples, Recipe(0).bands

NETCDF = Container(".nc", (16, SAMPLES, BANDS // 5))
DEFLATED = (
    NETCDF,
    Container(".h5", (63, 38, 54)),  # as h5py would choose
    Container(".tif", (1, SAMPLES, BANDS)),  # as GDAL would
    Container(".tif", (128, 128, 1), "bsq"),
    Container(".zarr", (16, SAMPLES, BANDS // 5)),
)


@dataclass(frozen=True)
class FormatSuite:
    recipe: Recipe
    containers: tuple[Container, ...]
    variants: tuple[str, ...] = ("",)


SUITES = {
    "deflated": FormatSuite(Recipe(1000, interleave="bip"), DEFLATED),
    "threads": FormatSuite(Recipe(2000, interleave="bip"), DEFLATED, ("--threads 1", f"--threads {CORES}")),
    "plain": FormatSuite(Recipe(4000, "float32", "bip"), (Container(".nc"),)),
}
REMOTE = (
    (Recipe(400, interleave="bsq"), None),
    (Recipe(250), Container(".nc")),
    (Recipe(400), NETCDF),
    (Recipe(400), DEFLATED[2]),
)


def parse_arguments() -> argparse.Namespace:
    names = [*SUITES, "http"]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suites", nargs="+", metavar="SUITE", choices=names, help=f"any of {', '.join(names)}")
    add_program_option(parser)
    add("--folder", type=Path, help="where scenes are made and then removed; needs up to 9 GB")
    add("--device", default="cpu", help="(default: cpu)")
    add("--repeats", type=int, default=3, help="runs of each command (default: 3)")
    add("--python", default=sys.executable, help="the Python that has the peers, or none (default: this one)")
    add("--only", default="", metavar="SUFFIX", help="of the containers, only those such as .nc")
    add("--lines", type=int, default=sys.maxsize, help="the most lines in any scene, for a quick look")
    return parser.parse_args()


def scene_of(recipe: Recipe, folder: Path, arguments: argparse.Namespace) -> Scene:
    return make_scene(replace(recipe, lines=min(recipe.lines, arguments.lines)), folder / "scene")


def title_of(scene: Scene, container: Container | None) -> str:
    kind = container.title if container else f"ENVI {scene.cube.interleave.upper()}"
    return f"{scene.cube.bytes / 1e9:.2g} GB {scene.cube.dtype.name} {kind}"


def peer_rows(container: Container, cube: Path, output: Path, python: str) -> list[Row]:
    found = [] if python == "none" else subprocess.check_output([python, PEER_SCRIPT], text=True).split()
    step = str(max(container.chunk[0] if container.chunk else 0, 16))
    return [
        Row(f"{name} and numpy", Kind.PEER, [python, PEER_SCRIPT, name, cube, step, output])
        for name in found
        if container.suffix in PEERS[name]
    ]


def time_container(
    scene: Scene, container: Container, variants: tuple[str, ...], arguments: argparse.Namespace
) -> bool:
    cube, output = scene.cube.data.with_suffix(container.suffix), scene.cube.data.with_name("out.bin")
    streams = write_container(cube, scene.cube.pixels(), container, arguments.hsicov)
    os.sync()
    hsicov: Command = [arguments.hsicov, "--device", arguments.device, "-v", "-o", output]
    rows = [
        Row(
            f"hsicov `{flags}`" if flags else "hsicov",
            Kind.HSICOV,
            [*hsicov, cube, *container.flags, *flags.split()],
        )
        for flags in variants
    ]
    rows += peer_rows(container, cube, output, arguments.python)
    raw = Row("*hsicov on the same cube as ENVI*", Kind.CEILING, [*hsicov, scene.cube.header])
    rows.append(raw)
    oracle = Oracle(scene)
    time_rows(
        rows,
        arguments.repeats,
        lambda: output.unlink(missing_ok=True),
        lambda: oracle.error("covariance", output),
    )
    if streams and not raw.failure:
        inflating = min(inflating_seconds(streams, arguments.hsicov) for _ in range(arguments.repeats))
        both = Run(raw.seconds + inflating / CORES, 0, "")
        rows.append(Row(f"*that, and libdeflate's time over {CORES} cores*", Kind.CEILING, [], runs=[both]))
    print_rows(title_of(scene, container), scene.cube.bytes, rows)
    (shutil.rmtree if cube.is_dir() else os.remove)(cube)
    return not any(row.failure for row in rows if row.kind is Kind.HSICOV)


def count_requests(
    recipe: Recipe, container: Container | None, folder: Path, arguments: argparse.Namespace
) -> bool:
    scene = scene_of(recipe, folder, arguments)
    cube = scene.cube.data.with_suffix(container.suffix) if container else scene.cube.data
    if container:
        write_container(cube, scene.cube.pixels(), container, arguments.hsicov)
    oracle = Oracle(scene)
    for task, words, output in (
        ("covariance", [], folder / "out.bin"),
        ("pca", ["pca", "-k", "10"], folder / "out.img"),
    ):
        with serving(folder) as traffic:
            flags = ["--device", arguments.device, *(container.flags if container else [])]
            row = Row(
                task,
                Kind.HSICOV,
                [arguments.hsicov, *words, *flags, f"/vsicurl/{traffic.address}/{cube.name}", "-o", output],
            )
            run_once(row)
        if row.failure:
            print(f"{title_of(scene, container)}: {row.failure}", file=sys.stderr)
            return False
        figures = f"{traffic.requests} | {traffic.sent / cube.stat().st_size:.2f} | {row.seconds:.2f}"
        title = f"{title_of(scene, container)} | {cube.stat().st_size / 1e6:.0f}"
        print(f"| {title} | {task} | {figures} | {oracle.error(task, output):.0e} |", flush=True)
    return True


def run_suite(name: str, folder: Path, arguments: argparse.Namespace) -> list[bool]:
    if name == "http":
        os.environ["no_proxy"] = "127.0.0.1"
        print("\n| Scene | File MB | Job | Requests | Times fetched | Seconds | Error |")
        print("|---|--:|---|--:|--:|--:|--:|")
        return [count_requests(recipe, container, folder, arguments) for recipe, container in REMOTE]
    suite = SUITES[name]
    scene = scene_of(suite.recipe, folder, arguments)
    print_heading()
    containers = [container for container in suite.containers if container.suffix.endswith(arguments.only)]
    return [time_container(scene, container, suite.variants, arguments) for container in containers]


def main() -> int:
    arguments = parse_arguments()
    arguments.hsicov = arguments.hsicov.resolve()
    print(f"`python3 {' '.join(sys.argv)}` on {CORES} cores. Chunks are lines x samples x bands.")
    passed = []
    for name in arguments.suites:
        with tempfile.TemporaryDirectory(prefix="hsicov-bench-", dir=arguments.folder) as folder:
            passed += run_suite(name, Path(folder), arguments)
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

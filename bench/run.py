"""Times hsicov beside other tools on generated scenes, and prints a Markdown table. Needs numpy."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from envi import open_cube
from measure import SLOW_SECONDS, add_program_option, print_heading
from peers import PEERS
from scenes import Recipe, Scene, make_scene
from suites import Case, suites
from trial import PEER_SCRIPT, Settings, Trial

KEY = """
Seconds and peak resident MiB are of the whole process; seconds are the median of {repeats} runs, or one
run where it takes over {slow} s. Speed-up is over the fastest peer of that scene. Streaming GB/s and GPU MiB
are as the program reports them. Error is the worst entry's distance from the exact matrix in
sigma_i sigma_j, or for a raster a share of its range. Rows in italics are ceilings."""


def parse_arguments() -> argparse.Namespace:
    names = list(suites("cpu"))
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(names)} (default: cpu)")
    add_program_option(parser)
    add("--scene", type=Path, metavar="FILE.hdr", help="time this ENVI cube in place of a suite")
    add("--folder", type=Path, help="where scenes are made and then removed; needs up to 11 GB")
    add("--device", default="cpu", help="for --scene, and the suites that name none (default: cpu)")
    add("--repeats", type=int, default=3, help="runs of each command (default: 3)")
    add("--peers", default=",".join(PEERS), help="those to run where found, or none (default: %(default)s)")
    add("--python", default=sys.executable, help="the Python that has the peers (default: this one)")
    add("--lines", type=int, help="the most lines in any scene, for a quick look")
    arguments = parser.parse_args()
    for name in set(arguments.suites) - set(names):
        parser.error(f"unknown suite {name}; choose from {', '.join(names)}")
    for name in set(arguments.peers.split(",")) - {*PEERS, "none"}:
        parser.error(f"unknown peer {name}; choose from {', '.join(PEERS)}")
    if arguments.scene and (arguments.suites or arguments.lines):
        parser.error("--scene takes the place of a suite, and of --lines; leave one out")
    if arguments.scene:
        try:
            open_cube(arguments.scene).stored()
        except (OSError, KeyError, ValueError) as error:
            parser.error(f"{arguments.scene} is not the header of a whole, uncompressed ENVI cube: {error!r}")
    if arguments.repeats < 1 or (arguments.lines is not None and arguments.lines < 2):
        parser.error("--repeats must be at least 1, and --lines at least 2")
    if not os.access(arguments.hsicov, os.X_OK):
        parser.error(f"{arguments.hsicov} is not a program; run scripts/quickstart, or give --hsicov")
    return arguments


def describe_machine(devices: str) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return "; ".join(
        [*models[:1], *(line for line in devices.splitlines() if line.startswith(("cpu", "gpu")))]
    )


def run_cases(
    settings: Settings, recipe: Recipe, cases: Iterable[Case], arguments: argparse.Namespace
) -> bool:
    with tempfile.TemporaryDirectory(prefix="hsicov-bench-", dir=arguments.folder) as name:
        folder = Path(name).resolve()
        if arguments.scene:
            cube = open_cube(arguments.scene)
            scene = Scene(cube, cube.pixels())
        else:
            lines = min(recipe.lines, arguments.lines or recipe.lines)
            scene = make_scene(replace(recipe, lines=lines), folder / "scene")
        trials = [Trial(settings, case, scene, folder) for case in cases]
        os.sync()  # or writing the scene back would compete with the runs
        passed = [trial.run() for trial in trials]
        return all(passed)


def main() -> int:
    arguments = parse_arguments()
    found = subprocess.check_output([arguments.python, PEER_SCRIPT], text=True).split()
    peers = frozenset(found) & frozenset(arguments.peers.split(","))
    devices = subprocess.check_output([arguments.hsicov.resolve(), "devices"], text=True)
    kernels = re.findall(r"integer kernel (\w+), BLAS kernel (\w+)", devices)[0]
    settings = Settings(arguments.hsicov.resolve(), arguments.python, peers, arguments.repeats, *kernels)
    if arguments.folder:
        arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.scene:
        rivals = tuple(name for name, peer in PEERS.items() if not peer.gpu or arguments.device != "cpu")
        cases = [Case(Recipe(0), (f"--device {arguments.device}",), rivals)]
    else:
        cases = [case for name in arguments.suites or ["cpu"] for case in suites(arguments.device)[name]]

    if "\ngpu:" not in devices and any("--device gpu" in flags for case in cases for flags in case.variants):
        sys.exit(f"this needs a GPU, and `hsicov devices` says: {devices.splitlines()[-1]}")

    print(f"`python3 {' '.join(sys.argv)}` on {describe_machine(devices)}.")
    print(KEY.format(repeats=arguments.repeats, slow=SLOW_SECONDS))
    print_heading()
    by_scene = groupby(cases, lambda case: case.recipe)
    passed = [run_cases(settings, recipe, sharing, arguments) for recipe, sharing in by_scene]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

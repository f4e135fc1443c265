"""Times `hsicov plume` beside mag1c, and compares their maps."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from envi import Cube, open_cube
from measure import Kind, Row, add_program_option, print_heading, print_rows, time_rows

WAVELENGTHS = 381 + 7.437 * np.arange(285)  # like EMIT's
WIDE_WINDOW = "500-1340,1500-1790,1950-2450"
# mag1c 1.2.0 uses names that numpy and torch have dropped.
MAG1C = """import numpy, torch
numpy.int = int
torch.cholesky = torch.linalg.cholesky
from mag1c import mag1c
mag1c.main()
"""


def make_scene(folder: Path, lines: int, samples: int, interleave: str) -> Cube:
    """Mixtures of eight smooth grounds under a fading sun, with noise and no gas."""
    rng = np.random.default_rng(1)
    cube = Cube(folder / "scene.hdr", folder / "scene", (lines, samples, 285), np.dtype("<f4"), interleave)
    grounds = (1 + np.cumsum(rng.normal(0, 0.015, (8, 285)), axis=1)) * np.geomspace(12, 0.25, 285) / 4
    with cube.data.open("wb") as file:
        for _ in range(lines):
            line = rng.random((samples, 8)) @ grounds + 0.003 * rng.standard_normal((samples, 285), "f4")
            (line if interleave == "bip" else line.T).astype("<f4", order="C").tofile(file)
    cube.write_header()
    with cube.header.open("a") as header:
        header.write(f"wavelength units = Nanometers\nwavelength = {{{', '.join(map(str, WAVELENGTHS))}}}\n")
        header.write(f"fwhm = {{{', '.join(['8.5'] * 285)}}}\n")
    return cube


def compare(arguments: argparse.Namespace, folder: Path) -> bool:
    shape = arguments.lines, arguments.samples, arguments.interleave
    cube = open_cube(arguments.scene) if arguments.scene else make_scene(folder, *shape)
    lines, samples, bands = cube.shape

    def hsicov(flags: str, name: str) -> Row:
        # mag1c leaves out the first and last lines.
        words = ["plume", str(cube.header), "--lines", f"2-{lines - 1}", *flags.split()]
        title = f"plume {flags}".strip()
        return Row(f"hsicov `{title}`", Kind.HSICOV, [arguments.hsicov, *words, "-o", folder / name], False)

    rows = [hsicov("", "sparse.img"), hsicov("--threads 1", "other.img")]
    rows += [hsicov(flags, "other.img") for flags in ("--filter classic", f"--wavelengths {WIDE_WINDOW}")]
    survey = "--filter survey --pixel-size 60"
    rows += [hsicov(flags, "other.img") for flags in (survey, f"{survey} --memory 128M")]
    if arguments.long:
        # The survey's time should grow with the lines, and its memory should not.
        (folder / "long").mkdir()
        long = make_scene(folder / "long", 10 * lines, samples, arguments.interleave)
        command = [arguments.hsicov, "plume", long.header, *survey.split(), "-o", folder / "other.img"]
        rows.append(Row("the survey of ten times the lines", Kind.HSICOV, command, False))
    if arguments.mag1c:
        words = ["-c", MAG1C, str(cube.data), "--out", str(folder / "peer"), "--overwrite", "--quiet"]
        rows.append(Row("mag1c", Kind.PEER, [arguments.mag1c, *words], False))
    time_rows(rows, arguments.repeats, lambda: None, lambda: 0)
    print_heading()
    print_rows(f"{lines} x {samples} x {bands} {cube.dtype.name} {cube.interleave.upper()}", 0, rows)
    failed = any(row.failure for row in rows)
    if arguments.mag1c and not failed:
        ours = np.fromfile(folder / "sparse.img", "f4").reshape(-1, lines - 2, samples)[0]
        theirs = np.fromfile(folder / "peer", "f4").reshape(-1, lines, samples)[3, 1:-1]
        print(f"\nThe maps differ by at most {abs(ours - theirs).max():.2g} ppm m.")
    return not failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_option(parser)
    parser.add_argument("--mag1c", metavar="PYTHON", help="a Python that has mag1c 1.2.0")
    parser.add_argument("--scene", type=Path, help="an ENVI radiance cube, in place of the generated one")
    parser.add_argument("--lines", type=int, default=1000)
    parser.add_argument("--samples", type=int, default=600)
    parser.add_argument("--interleave", choices=("bil", "bip"), default="bil")
    parser.add_argument("--long", action="store_true", help="also survey a scene of ten times the lines")
    parser.add_argument("--repeats", type=int, default=5)
    with tempfile.TemporaryDirectory() as folder:
        return int(not compare(parser.parse_args(), Path(folder)))


if __name__ == "__main__":
    sys.exit(main())

"""Times local RX beside Spectral Python, and --trim beside scikit-learn's MinCovDet."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from envi import open_cube
from measure import Kind, Row, add_program_option, print_heading, print_rows, time_rows

LOAD = """import sys, numpy as np
shape = [int(word) for word in sys.argv[3:]]
cube = np.fromfile(sys.argv[1], "f4").reshape(shape).transpose(1, 2, 0).astype("f8", order="C")
"""
SPECTRAL = """import spectral
spectral.settings.show_progress = False
spectral.rx(cube, window=(5, 21)).astype("f8").tofile(sys.argv[2])
"""
MIN_COV_DET = """from sklearn.covariance import MinCovDet
fit = MinCovDet(support_fraction=0.75, random_state=0).fit(cube.reshape(-1, shape[0]))
fit.raw_covariance_.tofile(sys.argv[2])
"""


def compare(arguments: argparse.Namespace, folder: Path) -> bool:
    cube, bands = folder / "mnf.img", arguments.components
    subprocess.run([arguments.hsicov, "mnf", arguments.scene, "-q", "-k", str(bands), "-o", cube], check=True)
    lines, samples, _ = open_cube(arguments.scene).shape

    def hsicov(words: str, name: str) -> Row:
        command = [arguments.hsicov, *words.split(), cube, "-o", folder / name]
        return Row(f"hsicov `{words}`", Kind.HSICOV, command, False)

    def peer(title: str, program: str, name: str) -> Row:
        shape = map(str, (bands, lines, samples))
        command = [arguments.peers, "-c", LOAD + program, cube, folder / name, *shape]
        return Row(title, Kind.PEER, command, False)

    local = [hsicov("detect --window 5,21", "rx.img"), peer("Spectral Python", SPECTRAL, "rx")]
    local += [hsicov(f"detect --window {window}", "other.img") for window in ("3,11", "15,61")]
    trimmed = [hsicov("--trim 0.25 --ddof 0", "trim.json"), peer("MinCovDet", MIN_COV_DET, "mcd")]
    print_heading()
    for rows in local, trimmed:
        time_rows(rows, arguments.repeats, lambda: None, lambda: 0)
        print_rows(f"{lines} x {samples} x {bands}", 0, rows)
    if any(row.failure for row in local + trimmed):
        return False
    difference = abs(np.fromfile(folder / "rx.img", "f4") / np.fromfile(folder / "rx") - 1).max()
    print(f"\nLocal RX differs by at most {difference:.2g} of a score.")
    ours = np.linalg.slogdet(json.loads((folder / "trim.json").read_text())["covariance"])[1]
    theirs = np.linalg.slogdet(np.fromfile(folder / "mcd").reshape(bands, bands))[1]
    print(f"The log determinant, which both try to lower, is {ours:.4f} against MinCovDet's {theirs:.4f}.")
    return bool(difference <= 1e-5)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path, help="the header of an ENVI cube with no invalid pixels")
    add_program_option(parser)
    parser.add_argument("--peers", default=sys.executable, help="a Python with spectral and scikit-learn")
    parser.add_argument("--components", type=int, default=30, help="of MNF, which all the rows are given")
    parser.add_argument("--repeats", type=int, default=3)
    with tempfile.TemporaryDirectory() as folder:
        return int(not compare(parser.parse_args(), Path(folder)))


if __name__ == "__main__":
    sys.exit(main())

"""Files that version 1 wrote still open, with the right values. Never make those in tests/formats again."""

import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from cubes import FILL, read_header, write
from oracle import check_groups, check_matrix, column_labels, statistics
from program import ROOT, refused, result, run, run_page

FORMATS = ROOT / "tests" / "formats"
CUBE = (np.arange(6 * 4 * 3).reshape(6, 4, 3) ** 3 % 2003 - 900).astype("i2")
CUBE[1, 2, 0] = FILL
LABELS = np.array([[3, 3, 0, 8], [8, 3, 8, 8]] * 3, "u1")
HEADER = {"fill": FILL, "wavelength": [450, 550, 650], "reflectance_scale_factor": 100}


def test_exact_sums():
    found = result(f"merge '{FORMATS}/exact-v1.hcs'")
    check_groups(found, CUBE, LABELS, fill=FILL)
    assert (found["wavelengths"], found["rejected"], found["input"]) == ([450, 550, 650], 1, "cube.hdr")


def test_float_sums():
    scaled = np.where(CUBE == FILL, np.nan, CUBE / 100)
    check_groups(result(f"merge '{FORMATS}/float-v1.hcs'"), scaled, column_labels(CUBE, 2), noise="lower")


def test_old_sums_still_know_their_cube():
    write("cube", CUBE, **HEADER)
    write("labels", LABELS)
    run("cube.hdr --classes labels.hdr -o new.hcs")
    refused(f"merge new.hcs '{FORMATS}/exact-v1.hcs' -o c.bin", 1, "counted twice")


def test_settings_and_matrix():
    write("cube", CUBE, **HEADER)
    Path("run.cfg").write_bytes((FORMATS / "run-v1.cfg").read_bytes())
    run("-c run.cfg")
    old = FORMATS / "matrix-v1.bin"
    check_matrix(np.fromfile(old, "<f8").reshape(2, 2), statistics(CUBE[1:5, :, ::2], FILL, ddof=0))
    assert Path("matrix-v1.bin").read_bytes() == old.read_bytes()
    assert read_header("matrix-v1.bin").items() >= read_header(old).items()


def test_a_later_version_is_named():
    body = bytearray((FORMATS / "exact-v1.hcs").read_bytes()[:-4])
    body[8] = 2
    Path("next.hcs").write_bytes(body + struct.pack("<I", zlib.crc32(body)))
    refused("merge next.hcs -o c.bin", 1, "version 2")


def test_the_manual_describes_the_bytes():
    os.symlink(FORMATS / "exact-v1.hcs", "sums.hcs")
    expected = statistics(CUBE, FILL, group=LABELS == 3)
    printed = [float(word) for word in run_page("sums-format.md").split()]
    assert printed == pytest.approx([expected.count, expected.covariance[1, 0]], rel=1e-15)

"""Files that a release wrote still open, with the right values. Never make those in tests/formats again."""

import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from cubes import FILL, read_header, write
from oracle import check, check_groups, check_matrix, column_labels, statistics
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


def test_sums_of_version_2():
    """A trimmed pool of two cubes that differ in scale, with a bad band that has fill of its own."""
    found = result(f"merge '{FORMATS}/pooled-v2.hcs'")
    assert (found["count"], found["trimmed"], found["dead_bands"], found["scaled"]) == (44, 4, [1], True)
    pixels = np.vstack([CUBE[..., 1:] / 100, CUBE[..., 1:] / 50]).reshape(-1, 2)
    z = pixels - found["mean"][1:]
    covariance = np.array(found["covariance"], float)[1:, 1:]
    nearest = np.argsort((z @ np.linalg.inv(covariance) * z).sum(1))[:44]
    np.testing.assert_allclose(covariance, np.cov(pixels[nearest].T), 1e-12)


def test_sums_with_names():
    groups = result(f"merge '{FORMATS}/named-v2.hcs'")["groups"]
    assert [(g["id"], g["name"], g["mean"]) for g in groups] == [(1, "bl\u00e9", [2.5]), (2, "oats", [0.5])]


def test_version_2_is_written_only_where_it_is_needed():
    def version(flags, **keys):
        write("cube", CUBE, **HEADER, **keys)
        run(f"cube.hdr {flags} -o s.hcs")
        return Path("s.hcs").read_bytes()[8]

    gains, bad = {"data_gain_values": [1, 2, 3]}, {"bbl": [0, 1, 1]}
    assert version("--no-scaled") == version("", **gains) == version("--bands all", **bad) == 1
    assert version("--trim 0.1") == version("--no-scaled", **gains) == version("", **bad) == 2


def test_old_sums_still_know_their_cube():
    write("cube", CUBE, **HEADER)
    write("labels", LABELS)
    run("cube.hdr --classes labels.hdr -o new.hcs")
    refused(f"merge new.hcs '{FORMATS}/exact-v1.hcs' -o c.bin", 1, "counted twice")


def test_an_old_shard_of_a_turned_cube_joins_no_new_one():
    """Release 1.1 cut this square cube along its detector, so its first half overlaps today's second."""
    old = FORMATS / "crosstrack-v1.hcs"
    check(result(f"merge '{old}' --partial"), statistics(CUBE[:2, :, 1:]))
    run(f"'{FORMATS}/crosstrack.nc' --shard 2/2 -o new.hcs")
    refused(f"merge '{old}' new.hcs -o c.bin", 1, "sum them alike")


def test_old_columns_are_no_background_for_a_turned_cube():
    cube, old = FORMATS / "crosstrack.nc", FORMATS / "crosstrack-columns-v1.hcs"
    refused(f"detect '{cube}' --columns 2 --stats '{old}' -o rx.img", 1, "across the detector")
    run(f"'{cube}' --columns 2 -o new.hcs")
    run(f"detect '{cube}' --columns 2 --stats new.hcs -o saved.img")
    run(f"detect '{cube}' --columns 2 -o fresh.img")
    assert Path("saved.img").read_bytes() == Path("fresh.img").read_bytes()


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
    body[8] = 3
    Path("next.hcs").write_bytes(body + struct.pack("<I", zlib.crc32(body)))
    refused("merge next.hcs -o c.bin", 1, "version 3")


def test_the_manual_describes_the_bytes():
    os.symlink(FORMATS / "exact-v1.hcs", "sums.hcs")
    expected = statistics(CUBE, FILL, group=LABELS == 3)
    printed = [float(word) for word in run_page("sums-format.md").split()]
    assert printed == pytest.approx([expected.count, expected.covariance[1, 0]], rel=1e-15)

"""Floats that have full rank only because they were rounded."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from cubes import read_raster, scene, write
from program import refused, run

INVERTERS = ["a.hdr --matrix inverse", "detect a.hdr", "mnf a.hdr", "a.hdr --noise right --matrix inverse"]


def fractions(rng, bands, spread=0.2):
    """Divided in float64, so that each band is rounded by itself."""
    cube = 1 + spread * rng.random((60, 50, bands))
    return (cube / cube.sum(2, keepdims=True)).astype("f4")


def normalised(rng, bands):
    """Divided by a sum that was added up in float32, so that a pixel's bands err together."""
    cube = (1 + 0.2 * rng.random((60, 50, bands))).astype("f4")
    return cube / np.cumsum(cube, 2)[..., -1:]


def remainder(rng, bands):
    cube = rng.uniform(500, 900, (60, 50, bands)).astype("f4")
    cube[..., -1] = np.float32(1000 * bands) - cube[..., :-1].sum(2)
    return cube


def report_rank(path):
    data = re.search(r'type="application/json">(.*?)</script>', Path(path).read_text(), re.S)[1]
    return json.loads(data)["groups"][0]["rank"]


def complaint(command):
    said = refused(command, 1)
    assert said.count("singular") == 1
    return said


def cure(said):
    return "--shrinkage " + re.search(r"--shrinkage \D*(1e-[3-6])", said)[1]


@pytest.mark.parametrize("command", INVERTERS)
@pytest.mark.parametrize("make", [fractions, normalised, remainder])
@pytest.mark.parametrize("bands", [4, 60])
def test_a_constant_sum_is_named_and_its_cure_works(rng, command, make, bands):
    write("a", make(rng, bands))
    said = complaint(f"{command} -o c.bin")
    assert f"rank {bands - 1} of {bands} bands" in said
    assert "singular" not in run(f"{command} -o c.bin {cure(said)}").stderr


@pytest.mark.parametrize("spread", [0.2, 1e-2, 1e-4])
def test_the_cure_gives_the_rx_of_the_independent_bands(rng, spread):
    pixels = write("a", fractions(rng, 4, spread))[..., :3].reshape(-1, 3).astype("f8")
    run(f"detect a.hdr -o rx.img {cure(complaint('detect a.hdr -o rx.img'))}")
    centred = pixels - pixels.mean(0)
    expected = np.sum(centred @ np.linalg.inv(np.cov(pixels.T)) * centred, 1)
    assert np.abs(read_raster("rx.img").ravel() - expected).mean() < 0.01 * expected.mean()


def test_the_report_counts_the_rank(rng):
    write("a", fractions(rng, 6, 0.01))
    assert "rank 5 of 6" in complaint("detect a.hdr -o rx.img -o r.html")
    run("a.hdr -o r.html")
    assert report_rank("r.html") == 5


def test_scaling_does_not_change_the_verdict(rng):
    scaling = {"data_gain_values": [1e-3, 1, 1e3, 5], "data_offset_values": [-0.25e-3, -0.25, -250, 1e9]}
    write("a", fractions(rng, 4, 0.01), **scaling)
    assert "rank 3 of 4" in complaint("a.hdr --scaled --matrix inverse -o c.bin")
    write("a", scene(rng, (60, 50, 4), "f4"), **scaling)
    assert "singular" not in run("a.hdr --scaled --matrix inverse -o c.bin").stderr


def test_saved_sums_are_taken_for_float32(rng):
    write("a", fractions(rng, 6, 0.01))
    run("a.hdr -o a.hcs")
    run("a.hdr --noise lowerright -o n.hcs")
    for command in ["merge a.hcs --matrix inverse", "detect a.hdr --stats a.hcs"]:
        assert "may be singular to within the rounding of float32" in complaint(f"{command} -o c.bin")
    assert "noise covariance is singular" in complaint("mnf a.hdr --noise-stats n.hcs -o c.bin")


def test_a_pool_has_the_rounding_of_its_coarsest_cube(rng):
    write("a", fractions(rng, 6, 0.01).astype("f8"))
    write("b", fractions(rng, 6, 0.01))
    assert "singular" not in run("a.hdr --matrix inverse -o c.bin").stderr
    assert "float32: rank 5 of 6" in complaint("a.hdr b.hdr --pool --matrix inverse -o c.bin")


def test_such_a_group_is_nan(rng):
    cube = fractions(rng, 4, 0.01)
    cube[:, :10] = scene(rng, (60, 10, 4), "f4")
    write("a", cube)
    assert "column 11: the covariance is" in run("detect a.hdr --columns 10 -o rx.img").stderr
    assert (np.isnan(read_raster("rx.img")[..., 0]) == (np.arange(50) >= 10)).all()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_band_that_only_flickers_is_named(rng, dtype):
    cube = scene(rng, (60, 50, 5), dtype)
    cube[..., 2] = 1 + np.finfo(dtype).eps * rng.integers(2, size=(60, 50))
    write("a", cube)
    assert "such as band 3" in complaint("detect a.hdr --bands 2-5 -o rx.img")


@pytest.mark.parametrize(("dtype", "offset"), [("f4", 0), ("f4", 1e7), ("f8", 1e13), ("i4", 2e9)])
def test_a_large_mean_alone_is_no_cause(rng, dtype, offset):
    write("a", (scene(rng, (60, 50, 40), "f8") + offset).astype(dtype))
    run("a.hdr -o a.hcs")
    for command in [*INVERTERS, "merge a.hcs --matrix inverse"]:
        assert "singular" not in run(f"{command} -o c.bin -o r.html").stderr
        assert report_rank("r.html") == 40

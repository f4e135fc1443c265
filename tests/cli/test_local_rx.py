"""`detect --window`."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from cubes import AXES, FILL, read_header, read_raster, scene, with_fill, write
from program import cpu_only, least_memory, refused, run
from robust import local_rx

pytestmark = cpu_only


def scores(flags, cube="a.hdr"):
    said = run(f"detect {cube} {flags} -o rx.img").stderr
    return read_raster("rx.img"), said


def check(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-9)


def floats(cube):
    return np.where(cube == FILL, np.nan, cube.astype(float))


@pytest.mark.parametrize(("interleave", "bands"), list(zip(AXES, [3, 8, 13], strict=True)))
def test_any_blocks_give_the_same_bits(rng, interleave, bands):
    cube = with_fill(rng, scene(rng, (35, 70, bands), "f4"))
    write("a", cube, interleave, fill=FILL)
    found, _ = scores("--window 3,9 --threads 3")
    check(found, local_rx(floats(cube), (3, 9)))
    least = least_memory("detect a.hdr --window 3,9", "rx.img")
    np.testing.assert_array_equal(scores(f"--window 3,9 {least}")[0], found)


def test_blocks_of_many_tiles_and_a_stream_give_the_same_bits(rng):
    write("a", scene(rng, (150, 200, 4)))
    found, _ = scores("--window 1,5 --threads 1")
    np.testing.assert_array_equal(scores("--window 1,5 --threads 40")[0], found)
    Path("a.img").write_bytes(gzip.compress(Path("a.img").read_bytes(), 1))
    Path("a.hdr").write_text(Path("a.hdr").read_text() + "file compression = 1\n")
    np.testing.assert_array_equal(scores("--window 1,5")[0], found)


@pytest.mark.parametrize("statistic", ["covariance", "mean"])
def test_components(rng, statistic):
    cube = scene(rng, (21, 40, 6))
    cube[..., 4] = cube[..., 1]
    write("a", cube)
    variances, vectors = np.linalg.eigh(np.cov(cube.reshape(-1, 6).T))
    covariance = np.diag(variances[-3:]) if statistic == "mean" else None
    expected = local_rx(cube @ vectors[:, -3:], (5, 21), covariance=covariance)
    check(scores(f"--window 5,21 -k 3 --local {statistic}")[0], expected)


def test_an_outlier_leaves_no_trace_in_the_running_sums(rng):
    cube = rng.normal(1e6, 1, (30, 30, 3))
    cube[4, 4, 0] = 1e17
    write("a", cube)
    check(scores("--window 3,7")[0], local_rx(cube, (3, 7)))


def test_thin_and_singular_windows_are_counted_once(rng):
    cube = scene(rng, (40, 40, 4))
    cube[25:, :14, 2] = 77
    cube[:12, 28:][rng.random((12, 12)) < 0.9] = FILL
    write("a", cube, fill=FILL)
    found, said = scores("--window 1,5 --nodata-bands any")
    expected = local_rx(floats(cube), (1, 5))
    check(found, expected)
    lost = np.isnan(expected).sum() - (cube == FILL).any(axis=2).sum()
    assert lost > 100 and said.count("NaN") == 1 and f" {lost} pixels are NaN" in said


def test_pixels_out_of_the_statistics_are_scored_on_the_map(rng):
    cube, out = scene(rng, (20, 40, 4)), rng.random((20, 40)) < 0.2
    write("a", cube, map_info="{UTM, 1, 1, 500000, 4000000, 30, 30, 11, North, WGS-84}")
    write("out", out.astype("u1"))
    Path("run.cfg").write_text("window = [3, 7];\n")
    check(scores("-c run.cfg --stats-exclude out.hdr")[0], local_rx(floats(cube), (3, 7), ~out))
    assert "500000" in read_header("rx.img")["map info"]


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        *[(f"--window {text}", "two odd sizes") for text in ("4,9", "9,9", "9", "3,257", "3,9,11")],
        ("--window 3,21", "does not fit"),
        ("--window 1,3", "too few"),
        ("--window 3,9 --columns 4", "--columns"),
        ("--window 3,9 --classes a.hdr", "--classes"),
        ("--window 3,9 --method mf --target a.hdr", "is for rx"),
        ("--window 3,9 --device gpu", "CPU only"),
        ("--window 3,9 --trim 0.1", "--trim is of no use"),
        ("--local mean", "needs a window"),
    ],
)
def test_refusals(rng, flags, phrase):
    write("a", scene(rng, (20, 30, 8)))
    refused(f"detect a.hdr {flags} -o rx.img", 2, phrase)


def test_the_window_needs_scores_and_is_recorded_with_them(rng):
    write("a", scene(rng, (20, 30, 8)))
    refused("detect a.hdr --window 3,9 -o rx.json", 2, "--window is of no use")
    run("detect a.hdr --window 3,9 -o rx.html")
    scores("--window 3,9 --local mean --trim 0.125")
    assert read_header("rx.img")["description"].endswith("a.hdr; window 3,9, local mean; trim 0.125}")


def test_saved_sums_in_groups_are_refused(rng):
    write("a", scene(rng, (20, 30, 4)))
    run("a.hdr --columns 10 -o a.hcs")
    refused("detect a.hdr --stats a.hcs --window 3,9 --local mean -o rx.img", 1, "each group")

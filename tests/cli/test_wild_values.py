"""A few huge values, and flat ground, must not spoil the rest of a map."""

import resource

import numpy as np
import pytest
from cubes import read_raster, scene, write
from program import PROGRAM, cpu_only, refused, run


@pytest.mark.parametrize("bands", [2, slice(None)])
@pytest.mark.parametrize("command", ["pca -k 3", "pca -k 6 --denoise", "mnf -k 3 --denoise"])
def test_components_refuse_a_huge_value_and_name_the_cure(rng, command, bands):
    cube = scene(rng, (40, 30, 6), "f4")
    cube[3, 4] = np.nan
    write("clean", cube)
    cube[3, 4] = cube[0, 0]
    cube[3, 4, bands] = 1e15
    write("hot", cube)
    run(f"{command} hot.hdr -o hot.tmp.img", status=1)
    run(f"{command} hot.hdr --valid-max 1e9 -o a.img")
    run(f"{command} clean.hdr -o b.img")
    assert np.allclose(read_raster("a.img"), read_raster("b.img"), atol=1e-2, equal_nan=True)


def test_the_refusal_names_the_pixel(rng):
    cube = scene(rng, (40, 30, 6), "f4")
    cube[3, 4] = 1e15
    write("hot", cube)
    refused("pca hot.hdr -k 2 -o a.img", 1, "line 4, sample 5", "--valid-max")


@pytest.mark.parametrize(("value", "is_refused"), [(3e6, False), (3e8, True)])
def test_a_detector_in_components_is_right_beside_a_huge_value_or_refused(rng, value, is_refused):
    pixels = 1000 + 100 * rng.normal(size=(10000, 4)) @ rng.normal(size=(4, 30))
    pixels = (pixels + 3 * rng.normal(size=pixels.shape)).astype("f4")
    pixels[77, 7] = value
    write("a", pixels.reshape(100, 100, 30))
    command = "detect a.hdr -k 10 -o rx.img"
    if is_refused:
        refused(command, 1, "lost in the rounding", "--valid-max")
    run(command + " --valid-max 1e6" * is_refused)
    used = (np.arange(10000) != 77) | (not is_refused)
    kept = pixels[used].astype(float)
    axes = np.linalg.svd(kept - kept.mean(0), full_matrices=False)[0][:, :10]
    np.testing.assert_allclose(read_raster("rx.img").ravel()[used], (axes**2).sum(1) * (len(kept) - 1), 1e-5)


def ring_distance(cube, line, sample):
    ring = np.ones((9, 9), bool)
    ring[3:6, 3:6] = False
    around = cube[line - 4 : line + 5, sample - 4 : sample + 5][ring].astype(float)
    offset = cube[line, sample] - around.mean(0)
    return offset @ np.linalg.solve(np.cov(around.T), offset)


@cpu_only
def test_local_rx_beside_a_hot_pixel_and_flat_ground(rng):
    cube = scene(rng, (40, 50, 4), "f4")
    cube[5, 5] = 1e13
    cube[25:, :, 1] = 4095
    write("a", cube)
    run("detect a.hdr --window 3,9 -o rx.img")
    scores = read_raster("rx.img")[..., 0]
    assert np.isnan(scores[29:]).all()
    for place in ((5, 12), (15, 30), (28, 20)):
        assert scores[place] == pytest.approx(ring_distance(cube, *place), rel=1e-5)


@cpu_only
@pytest.mark.skipif(b"__asan_init" in PROGRAM.read_bytes(), reason="a sanitizer maps terabytes")
def test_a_limit_on_the_address_space_costs_only_threads(rng):
    write("a", scene(rng, (60, 32, 5), "f4"))
    run("detect a.hdr --columns 1 --threads 1 -o one.img")
    limit = (1 << 30,) * 2
    run(
        "detect a.hdr --columns 1 --threads 32 -o many.img",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit),
    )
    assert np.allclose(read_raster("one.img"), read_raster("many.img"))

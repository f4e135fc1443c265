"""`--trim`."""

import json
import os

import numpy as np
import oracle
import pytest
from cubes import FILL, read_raster, scene, with_fill, write
from program import PROGRAM, execute, least_memory, refused, result, run, words
from robust import kept

WITH_FAKE_GPU = PROGRAM.parent / "tests/gpu/hsicov-handover"


def spoilt(rng, shape=(60, 50, 5), dtype="i2"):
    cube = scene(rng, shape, dtype)
    cube[rng.random(shape[:2]) < 0.05, 1] += 3000
    return with_fill(rng, cube)


def expected(cube, share, group=True):
    counted = oracle.validity(cube, FILL)[0] & group
    return oracle.statistics(cube, FILL, group=kept(cube.astype(float), counted, share))


@pytest.mark.parametrize("dtype", ["i2", "f4"])
@pytest.mark.parametrize("share", [0.1, 0.5])
def test_covariance_under_the_least_budget(rng, dtype, share):
    cube = spoilt(rng, (100, 90, 5), dtype)
    write("a", cube, fill=FILL)
    command = f"a.hdr --trim {share}"
    found = result(f"{command} {least_memory(command)}")
    oracle.check(found, expected(cube, share))
    assert "warning" not in found["said"]


@pytest.mark.parametrize("interleave", ["bil", "bip"])
@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
def test_a_threshold_that_wanders_off_its_shortlist(dtype, interleave):
    """In a square of even density the kept ellipse drifts for many steps. Bytes have many equal distances."""
    cube = np.random.default_rng(0).uniform(0, 250, (150, 160, 3)).astype(dtype)
    cube[..., 1] = 255
    write("a", cube, interleave, fill=255)
    found = result("a.hdr --trim 0.5 -v")
    inside = kept(cube[..., ::2].astype(float), np.ones((150, 160), bool), 0.5)
    oracle.check(found, oracle.statistics(cube, 255, group=inside))
    assert found["said"].count("copying the pixels near the threshold") > 1


@pytest.mark.skipif(not WITH_FAKE_GPU.exists(), reason="needs the build's tests")
def test_on_the_fake_gpu(rng):
    cube = spoilt(rng)
    write("a", cube, fill=FILL)
    arguments = words("a.hdr --trim 0.2 --device gpu -o -", WITH_FAKE_GPU)
    found = json.loads(execute(arguments, env=os.environ | {"MOVE_AFTER": "0", "FAILING_CALL": "0"}).stdout)
    oracle.check(found, expected(cube, 0.2))
    assert found["device"] == "gpu:0"


@pytest.mark.parametrize(("share", "count"), [(0.29, 71), (0.7, 30), (0.295, 71), (0.001, 100)])
def test_the_count_is_exact_among_equal_pixels(rng, share, count):
    cube = np.tile(scene(rng, (2, 10, 2)), (5, 1, 1))
    write("a", cube)
    found = result(f"a.hdr --trim {share}")
    assert found["count"] == count
    oracle.check(found, expected(cube, share))


def test_of_equal_distances_the_first_is_kept():
    write("a", np.array([[9, -1, 0, 1, -9]], "i2"))
    assert result("a.hdr --trim 0.2")["mean"] == [2.25]


def test_a_pool_is_ranked_as_one(rng):
    cubes = spoilt(rng), spoilt(rng, (20, 31, 5))
    for name, cube in zip("ab", cubes, strict=True):
        write(name, cube, fill=FILL)
    oracle.check(result("a.hdr b.hdr --pool --trim 0.1"), expected(oracle.side_by_side(*cubes), 0.1))


def test_each_group_by_itself_in_turns(rng):
    cube = with_fill(rng, rng.normal(900, 80, (40, 203, 30)).astype("i2"))[:, 3:]
    write("a", cube, fill=FILL)
    command = "a.hdr --columns 2 --trim 0.1"
    found = result(f"{command} {least_memory(command)}")
    assert len(found["groups"]) == 100
    for group in found["groups"]:
        oracle.check(group, expected(cube, 0.1, oracle.column_labels(cube, 2) == group["id"]))


def test_a_singular_class_keeps_nothing(rng):
    cube, labels = spoilt(rng), np.ones((60, 50), "u1")
    labels[30, 10:14] = 2
    write("a", cube, fill=FILL)
    write("labels", labels)
    found = result("a.hdr --classes labels.hdr --trim 0.1")
    oracle.check(found["groups"][0], expected(cube, 0.1, labels == 1))
    assert found["groups"][1]["count"] == 0 and found["said"].count("class 2: --trim keeps none") == 1


@pytest.mark.parametrize(("command", "method"), [("pca", "pca"), ("mnf", "mnf"), ("detect", "rx")])
def test_trimmed_pixels_are_still_scored(rng, command, method):
    cube = spoilt(rng)
    write("a", cube, fill=FILL)
    run(f"{command} a.hdr --trim 0.1 -o scores.img")
    noise = oracle.statistics(cube, FILL, noise="lowerright") if command == "mnf" else None
    scores = oracle.scores(cube, expected(cube, 0.1), method, FILL, noise=noise)
    oracle.check_scores(read_raster("scores.img"), scores)


@pytest.mark.parametrize("flags", ["--shard 1/2", "--checkpoint c.hcs", "--noise right"])
def test_refusals(rng, flags):
    write("a", scene(rng, (20, 30, 4)))
    refused(f"a.hdr --trim 0.1 {flags} -o a.hcs", 2, "--trim", flags.split()[0])


def test_trimmed_sums_say_so_and_join_no_others(rng):
    write("a", spoilt(rng), fill=FILL)
    write("b", spoilt(rng), fill=FILL)
    found = result("a.hdr --trim 0.1 -o a.hcs")
    saved = result("merge a.hcs")
    assert all(saved[key] == found[key] for key in ("count", "trimmed", "rejected", "covariance"))
    assert "trim:         0.1" in run("info a.hcs").stdout
    for flags in ("", "--trim 0.1"):
        run(f"b.hdr {flags} -o b.hcs")
        refused("merge b.hcs a.hcs -o c.npy", 1, "--trim", "--pool")

"""`auto` moves from the CPU to a GPU halfway. The GPU is the fake one: see tests/gpu/handover.c."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from cubes import AXES, FILL, read_raster, scene, with_fill, write
from oracle import (
    check,
    check_groups,
    check_matrix,
    check_scores,
    column_labels,
    scores,
    side_by_side,
    statistics,
)
from program import PROGRAM, execute, words

MOVER = PROGRAM.parent / "tests/gpu/hsicov-handover"
LINES = 400

pytestmark = pytest.mark.skipif(not MOVER.exists(), reason="needs the build's tests")


def long_cube(rng, name, dtype="i2", **keys):
    return write(
        name, with_fill(rng, np.tile(scene(rng, (40, 100, 5), dtype), (10, 1, 1))), fill=FILL, **keys
    )


def moved(command, after=3, failing_call=0):
    """The messages of a run in blocks of about 10 lines."""
    settings = {"MOVE_AFTER": str(after), "FAILING_CALL": str(failing_call)}
    arguments = words(f"{command} --device auto --threads 2 -v", MOVER)
    return execute(arguments, env=os.environ | settings).stderr


def result(command, **settings):
    said = moved(f"{command} -o c.json", **settings)
    return json.loads(Path("c.json").read_text()) | {"said": said}


def pause(said):
    """The cube and the line at which the GPU took over."""
    ((name, line),) = re.findall(r"(\w+)\.hdr: pausing before line (\d+)", said)
    assert 1 < int(line) <= LINES
    return name, int(line)


@pytest.mark.parametrize("interleave", AXES)
def test_each_pixel_counts_once(rng, interleave):
    cube = long_cube(rng, "a", interleave=interleave)
    found = result("a.hdr")
    check(found, statistics(cube, FILL))
    assert pause(found["said"]) and found["device"] == "gpu:0"
    assert found["count"] + found["rejected"] == LINES * 100 and found["bytes"] == cube.nbytes


def test_noise_reaches_across_the_move(rng):
    cube = long_cube(rng, "a")
    found = result("a.hdr --noise lowerleft --lines 11-390")
    check(found, statistics(cube[10:390], FILL, noise="lowerleft"))
    assert pause(found["said"])


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_mnf_takes_both_sums_to_the_gpu(rng, dtype):
    cube = long_cube(rng, "a", dtype)
    said = moved("mnf a.hdr -k 2 -o out.img")
    noise = statistics(cube, FILL, noise="lowerright")
    check_scores(read_raster("out.img"), scores(cube, statistics(cube, FILL), "mnf", FILL, None, noise, 2))
    assert "plan: gpu" in said and ("pausing" in said) == (dtype == "i2")


def test_a_band_comes_alive_after_the_move(rng):
    cube = long_cube(rng, "a")
    cube[..., 1] = cube[:350, :, 3] = FILL
    write("a", cube, fill=FILL)
    found = result("a.hdr")
    check(found, statistics(cube, FILL))
    assert pause(found["said"])[1] < 350


def test_pool_with_a_checkpoint(rng):
    cubes = [long_cube(rng, name) for name in "ab"]
    found = result("a.hdr b.hdr --pool --checkpoint k.hcs --checkpoint-seconds 0", after=50)
    check(found, statistics(side_by_side(*cubes), FILL))
    assert pause(found["said"])[0] == "b" and not Path("k.hcs").exists()


def test_a_batch_stays_on_the_gpu(rng):
    cubes = {name: long_cube(rng, name) for name in "ab"}
    said = moved("a.hdr b.hdr -o {name}.npy")
    for name, cube in cubes.items():
        check_matrix(np.load(f"{name}.npy"), statistics(cube, FILL))
    assert pause(said)[0] == "a" and said.count("plan: gpu") == 1


def test_groups_gzip_and_floats_do_not_move(rng):
    cube, floats = long_cube(rng, "a"), long_cube(rng, "f", "f4")
    write("z", cube, fill=FILL, file_compression=1)
    grouped, zipped, real = result("a.hdr --columns 50"), result("z.hdr"), result("f.hdr")
    check_groups(grouped, cube, column_labels(cube, 50), fill=FILL)
    check(zipped, statistics(cube, FILL))
    check(real, statistics(floats, FILL))
    assert "plan: cpu" not in grouped["said"] + zipped["said"] + real["said"]


@pytest.mark.parametrize("call", [1, 3, 10, 30])
def test_a_failing_gpu_leaves_it_to_the_cpu(rng, call):
    cube = long_cube(rng, "a")
    found = result("a.hdr", failing_call=call)
    check(found, statistics(cube, FILL))
    assert found["device"] == "cpu" and "the CPU" in found["said"]
    assert found["count"] + found["rejected"] == LINES * 100


def test_a_tight_budget_does_not_move(rng):
    cube = long_cube(rng, "a")
    found = result("a.hdr --memory 64M")
    check(found, statistics(cube, FILL))
    assert found["said"].count("plan:") == 1


def test_denoising_and_reduced_detectors_project_on_the_gpu(rng):
    cube = long_cube(rng, "a")
    for command, method, choices in [
        ("pca --denoise", "pca", {"components": 2, "denoise": True}),
        ("detect", "rx", {"reduced": 2}),
    ]:
        said = moved(f"{command} a.hdr -k 2 -o out.img")
        assert "longest launch" in said.split("projecting took")[1]
        check_scores(read_raster("out.img"), scores(cube, statistics(cube, FILL), method, FILL, **choices))


def test_mnf_reads_twice_on_a_card_that_holds_one_set_of_sums(rng):
    cube = long_cube(rng, "a", "f4")
    said = moved("mnf a.hdr -k 2 -o out.img --gpu-memory 120M")
    noise = statistics(cube, FILL, noise="lowerright")
    check_scores(read_raster("out.img"), scores(cube, statistics(cube, FILL), "mnf", FILL, None, noise, 2))
    assert said.count("summing took") == 2 and "cpu" not in said.lower()

"""Many cubes, each with its own result."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from cubes import FILL, noise, scene, with_fill, write
from oracle import check, check_matrix, statistics
from program import refused, result, run

ALL = "a.hdr b.hdr c.hdr d.hdr e.hdr"


@pytest.fixture(autouse=True)
def cubes(scratch, rng):
    """Unlike enough that a buffer or a sum kept from one would spoil the next."""
    os.mkdir("out")
    dead = with_fill(rng, scene(rng, (40, 30, 6)))
    dead[..., 2] = FILL
    return {
        "a": write("a", dead, fill=FILL),
        "b": write("b", scene(rng, (9, 11, 6)), "bip", fill=FILL),
        "c": write("c", scene(rng, (70, 80, 6)), "bsq", fill=FILL),
        "d": write("d", noise(rng, (20, 20, 9), "f4"), fill=FILL),
        "e": write("e", noise(rng, (30, 20, 9), "f4"), fill=FILL),
    }


def check_outputs(cubes, names):
    assert sorted(os.listdir("out")) == [f"{name}.npy" for name in names]
    for name in names:
        check_matrix(np.load(f"out/{name}.npy"), statistics(cubes[name], FILL))


def test_batch(cubes):
    assert "5 cubes" in run(f"{ALL} -o out/{{name}}.npy").stderr.splitlines()[-1]
    check_outputs(cubes, "abcde")


def test_lists(cubes):
    os.mkdir("lists")
    Path("lists/list.txt").write_text("../a.hdr\r\n\r\n ../b.img \r\n")
    Path("lists/run.cfg").write_text('input = ["../d.hdr", "../e.hdr"]; output = "../out/{name}.npy";\n')
    run("--list lists/list.txt -o out/{name}.npy")
    run("--list - -o out/{name}.npy", input="c.hdr\n")
    run("-c lists/run.cfg")
    check_outputs(cubes, "abcde")


def test_bad_cubes_are_named_and_skipped(cubes):
    os.truncate("b.img", 100)
    os.remove("d.hdr")
    done = run(f"{ALL} -o out/{{name}}.npy -o -", 1)
    check_outputs(cubes, "ace")
    assert "b.img" in done.stderr and "d.hdr" in done.stderr and "2 of 5 cubes failed" in done.stderr
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["input"] for line in lines] == ALL.split()
    assert [line.get("status") for line in lines] == [None, 1, None, 1, None]
    check(lines[2], statistics(cubes["c"]))


def test_options_that_suit_no_cube_are_wrong_options():
    refused(f"{ALL} -o out/{{name}}.npy --memory 1K", 2, "the minimum is")
    assert "3 of 5 cubes failed" in run(f"{ALL} -o out/{{name}}.npy --bands 9", 1).stderr


def test_clashes_are_refused_at_the_start(cubes):
    os.mkdir("other")
    write("other/a", cubes["b"])
    refused("b.hdr a.hdr other/a.hdr -o out/{name}.npy", 2, "other/a.hdr", "out/a.npy")
    refused("a.hdr b.hdr -o c.npy", 2, "--pool")
    refused("a.hdr b.hdr --pool -o {name}.npy", 2, "{name}")


def test_skip_existing(cubes):
    run("a.hdr b.hdr -o out/{name}.bin")
    Path("out/a.bin").write_text("kept")
    os.remove("out/b.bin.hdr")
    assert "2 cubes (1 more" in run("a.hdr b.hdr c.hdr -o out/{name}.bin --skip-existing").stderr
    assert Path("out/a.bin").read_text() == "kept" and len(os.listdir("out")) == 6


@pytest.mark.parametrize("command", ["", "pca", "detect"])
def test_skip_existing_with_one_cube(command):
    run(f"{command} c.hdr -o x.img --skip-existing")
    Path("x.img").write_text("kept")
    assert "skipped, as" in run(f"{command} c.hdr -o x.img --skip-existing").stderr
    assert Path("x.img").read_text() == "kept"


def test_a_mask_for_each_cube(cubes, rng):
    masks = {name: write(f"{name}_mask", rng.integers(0, 2, cubes[name].shape[:2], "u1")) for name in "bc"}
    run("b.hdr c.hdr --mask {name}_mask.hdr -o out/{name}.npy")
    for name, mask in masks.items():
        check_matrix(np.load(f"out/{name}.npy"), statistics(cubes[name], chosen=mask[..., 0] > 0))


def test_a_shard_of_a_batch_is_whole_cubes(cubes):
    run(f"{ALL} -o out/{{name}}.npy --shard 2/3")
    check_outputs(cubes, "be")
    run(f"{ALL} -o out/{{name}}.npy --shard 7/7")
    check_outputs(cubes, "be")


def test_a_sharded_batch_that_happens_to_have_one_cube(cubes):
    for shard in (1, 2):
        run(f"c.hdr -o out/{{name}}.npy --shard {shard}/2")
        run(f"--list - -o {{name}}.hcs --shard {shard}/2", input="c.hdr\n")
    check_outputs(cubes, "c")
    check(result("merge c.hcs"), statistics(cubes["c"]))


@pytest.mark.parametrize("command", ["pca -k 2", "mnf -k 2", "detect"])
def test_models_are_sharded_by_whole_cubes(command):
    run(f"{command} b.hdr c.hdr d.hdr --shard 2/2 -o out/{{name}}.img")
    run(f"{command} d.hdr --shard 2/2 -o out/{{name}}.img")
    assert sorted(os.listdir("out")) == ["c.img", "c.img.hdr"]
    run(f"{command} c.hdr -o c-alone.img")
    assert Path("out/c.img").read_bytes() == Path("c-alone.img").read_bytes()
    refused(f"{command} c.hdr --shard 1/2 -o part.img", 2, "cannot split one cube")


def test_options_without_effect_are_named():
    said = run("b.hdr --ddof 0 --checkpoint-seconds 5 -o b.hcs").stderr
    assert "--ddof has no effect on the sums" in said and "--checkpoint-seconds has no effect" in said
    assert "--device has no effect" in run("merge b.hcs --device gpu -o b.npy").stderr
    assert "--variable has no effect" in run("pca --stats b.hcs --variable v -o b.json").stderr
    assert "--bands has no effect" in run("info b.hcs --bands 1-2").stderr
    assert "--components has no effect" in run("detect b.hdr -k 2 -o b.json").stderr
    assert "no effect" not in run("b.hdr --ddof 0 -o b.hcs -o b.npy").stderr
    assert "integer kernel plain" in run("devices --cpu-kernel plain").stdout

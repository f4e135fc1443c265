"""Thousands of cubes, and as many labels as the limit allows."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from cubes import FILL, scene, write
from oracle import check, check_groups, side_by_side, statistics
from program import least_memory, refused, result, run

LIMIT = 1 << 20


def megabytes(command):
    return int(least_memory(command).split()[1][:-1])


def test_labels_in_any_order_and_far_apart(rng):
    cube = write("a", scene(rng, (40, 60, 2)))
    names = rng.choice(1 << 40, 600, replace=False) - (1 << 39)
    labels = write("k", rng.permutation(np.repeat(names, 4)).reshape(40, 60).astype("f8"))[..., 0]
    check_groups(result("a.hdr --classes k.hdr"), cube, labels)


def test_the_limit_on_labels():
    labels = np.arange(1, LIMIT + 1025, dtype="i4").reshape(-1, 1024)
    write("a", np.ones(labels.shape, "u1"))
    write("k", labels)
    refused("a.hdr --classes k.hdr -o c.npy", 1, "k.hdr", f"limit of {LIMIT}")
    write("k", np.minimum(labels, LIMIT))
    assert f"{LIMIT}" in run("info a.hdr --classes k.hdr").stdout
    assert megabytes("a.hdr --classes k.hdr") > 24, "the table that finds them takes this much"
    plan = run(f"info a.hdr --classes k.hdr {least_memory('a.hdr --classes k.hdr')}").stdout
    assert int(re.search(r"passes: (\d+)", plan)[1]) < 20


def test_a_pool_cannot_pass_the_limit_on_labels():
    labels = np.arange(1, LIMIT // 2 + 1025, dtype="i4").reshape(-1, 1024)
    for name, sign in ("a", 1), ("b", -1):
        write(name, np.ones(labels.shape, "u1"))
        write(f"{name}-k", sign * labels)
    refused("a.hdr b.hdr --pool --classes {name}-k.hdr -o c.hcs", 1, "b.hdr", f"limit of {LIMIT}")


def test_each_cube_brings_labels_of_its_own(rng):
    cubes = [write(f"c{i}", scene(rng, (6, 8, 2), "f4" if i == 7 else "i2")) for i in range(12)]
    labels = [write(f"c{i}-k", np.tile(rng.integers(1, 40, 8, "u1"), (6, 1))) for i in range(12)]
    inputs = " ".join(f"c{i}.hdr" for i in range(12)) + " --classes {name}-k.hdr"
    run(f"{inputs} -o {{name}}.hcs")
    for command in f"{inputs} --pool", "merge " + " ".join(f"c{i}.hcs" for i in range(12)):
        check_groups(result(command), np.hstack(cubes), np.hstack(labels)[..., 0])


@pytest.mark.parametrize("merged", [False, True])
def test_the_minimum_counts_each_cube(rng, merged):
    count, bands = 600, 200
    cube = write("a", scene(rng, (1, 2, bands)))
    for number in range(count):
        os.link("a.img", f"{number}.img")
        os.link("a.hdr", f"{number}.hdr")
    Path("list").write_text("".join(f"{number}.hdr\n" for number in range(count)))
    one, many = "a.hdr", "--list list --pool"
    if merged:
        run(f"{one} -o one.hcs")
        run(f"{many} -o many.hcs")
        one, many = "merge one.hcs", "merge many.hcs"
    assert megabytes(many) > megabytes(one)
    check(result(f"{many} {least_memory(many)}"), statistics(side_by_side(*[cube] * count)))


@pytest.mark.parametrize("least", [False, True])
def test_a_failed_group_is_not_blamed_on_invalid_values(rng, least):
    cube = scene(rng, (20, 40, 60), "f8") * 1e30
    cube[0, 20, 1] = FILL
    write("a", cube, fill=FILL)
    command = "a.hdr --columns 1 --precision single --cpu-kernel plain"
    said = refused(f"{command} -o c.npy {least_memory(command) if least else ''}", 1, "overflow")
    assert "cost" not in said

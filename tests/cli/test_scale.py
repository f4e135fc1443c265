"""Scales that differ are applied, and a target is taken in the units that it fits."""

import numpy as np
import pytest
from cubes import read_raster, scene, write
from oracle import check, check_groups, check_scores, column_labels, scores, side_by_side, statistics
from program import least_memory, refused, result, run

SHAPE = (70, 300, 6)
GAINS = np.array([0.02, 0.02, 0.02, 0.005, 0.005, 0.005])


@pytest.fixture
def pool(rng):
    """The scaled values of three cubes, each with a scale of its own."""
    a = write("a", scene(rng, SHAPE), reflectance_scale_factor=10000) / 10000
    b = write("b", scene(rng, SHAPE, "u2") // 4, data_gain_values=[4e-4] * 6) * 4e-4
    keys = {"data_gain_values": GAINS / 100, "data_offset_values": [0.1] * 6}
    return a, b, write("c", scene(rng, SHAPE, "f4"), **keys) * (GAINS / 100) + 0.1


def test_only_the_chosen_bands_must_differ(rng):
    cube = write("a", scene(rng, SHAPE), data_gain_values=GAINS)
    run("a.hdr -o a.hcs")
    for command in "a.hdr", "merge a.hcs":
        found = result(command)
        check(found, statistics(cube * GAINS))
        assert found["scaled"]
        found = result(f"{command} --bands 1-3")
        check(found, statistics(cube[..., :3]))
        assert not found["scaled"] and "in stored units" in found["said"]
        check(result(f"{command} --no-scaled"), statistics(cube))
    run("a.hdr --no-scaled -o a.hcs")
    check(result("merge a.hcs"), statistics(cube))


@pytest.mark.parametrize("flags", ["", "--checkpoint s.hcs --checkpoint-seconds 0 --memory 2M"])
def test_a_pool_of_different_scales(pool, flags):
    found = result(f"a.hdr b.hdr c.hdr --pool {flags}")
    check(found, statistics(side_by_side(*pool)))
    assert found["scaled"]


def test_its_groups_in_any_budget(pool):
    cube, command = np.vstack(pool), "a.hdr b.hdr c.hdr --pool --columns 7"
    for budget in "", least_memory(command):
        check_groups(result(f"{command} {budget}"), cube, column_labels(cube, 7))


def test_its_sums_merge_in_any_order(pool):
    run("a.hdr b.hdr c.hdr -o {name}.hcs")
    run("b.hdr a.hdr --pool -o both.hcs")
    for parts in "a.hcs b.hcs c.hcs", "c.hcs both.hcs", "both.hcs c.hcs":
        check(result(f"merge {parts}"), statistics(side_by_side(*pool)))
        check(result(f"merge {parts} --bands 2,5"), statistics(side_by_side(*pool)[..., [1, 4]]))
    refused("merge a.hcs b.hcs --no-scaled -o c.npy", 1, "differ in scale")


@pytest.mark.parametrize("method", ["pca", "mnf"])
def test_its_model_fits_each_cube(pool, method):
    run(f"{method} a.hdr b.hdr c.hdr --pool -k 2 -o {{name}}-out.img")
    gap = np.full((1, *SHAPE[1:]), np.nan)
    whole = np.vstack([pool[0], gap, pool[1], gap, pool[2]])
    noise = statistics(whole, noise="lowerright") if method == "mnf" else None
    for name, cube in zip("abc", pool, strict=True):
        expected = scores(cube, statistics(whole), method, noise=noise, components=2)
        check_scores(read_raster(f"{name}-out.img"), expected)


def test_its_trimming_is_that_of_the_scaled_values(pool):
    write("whole", np.vstack(pool[:2]))
    expected, found = result("whole.hdr --trim 0.02"), result("a.hdr b.hdr --pool --trim 0.02")
    np.testing.assert_allclose(found["covariance"], expected["covariance"], 1e-9)


def test_a_cube_with_no_scale_is_not_guessed_at(pool):
    write("plain", pool[1])
    refused("a.hdr plain.hdr --pool -o c.npy", 1, "only one of them declares", "--scaled")
    check(result("a.hdr plain.hdr --pool --scaled"), statistics(side_by_side(*pool[:2])))
    refused("a.hdr b.hdr --pool --no-scaled -o c.npy", 1, "--no-scaled")


@pytest.mark.parametrize("flags", ["", "--scaled", "--columns 300"])
@pytest.mark.parametrize("gains", [GAINS / 100, np.full(6, 1e-4)])
def test_a_target_in_either_unit(rng, flags, gains):
    cube = write("a", scene(rng, SHAPE), data_gain_values=gains, data_offset_values=[-0.1] * 6)
    target = cube[3, 4] * rng.uniform(0.9, 1.1, 6)
    for values in target, target * gains - 0.1:
        np.savetxt("t.txt", values)
        run(f"detect a.hdr --method mf --target t.txt {flags} -o mf.img")
        check_scores(read_raster("mf.img"), scores(cube, statistics(cube), "mf", target=target))
    refused("detect a.hdr --method mf --target t.txt --no-scaled -o x.img", 1, "times smaller", "--no-scaled")
    np.savetxt("t.txt", target * 100)
    refused("detect a.hdr --method mf --target t.txt -o x.img", 1, "times larger", "units")


def test_a_target_that_fits_both_units_is_scaled(rng):
    cube = write("a", scene(rng, SHAPE), data_gain_values=[0.25] * 6)
    np.savetxt("t.txt", cube[3, 4] / 2)
    run("detect a.hdr --method mf --target t.txt -o mf.img")
    check_scores(read_raster("mf.img"), scores(cube, statistics(cube), "mf", target=cube[3, 4] * 2.0))


def test_a_target_whose_units_are_in_doubt(rng):
    cube = write("a", scene(rng, SHAPE), data_gain_values=[0.1] * SHAPE[2])
    for units, factor in ("stored", 1), ("scaled", 0.1):
        np.savetxt(f"{units}.txt", factor * cube[3, 4])
        run(f"detect a.hdr --method mf --target {units}.txt --target-units {units} -o m.img")
        assert read_raster("m.img")[3, 4, 0] == pytest.approx(1)
    refused("detect a.hdr --method mf --target stored.txt -o m.img", 1, "--target-units stored")


def test_a_very_dark_target(rng):
    cube = write("a", scene(rng, SHAPE))
    np.savetxt("t.txt", cube[3, 4] / 40)
    command = "detect a.hdr --method mf --target t.txt -o m.img"
    refused(command, 1, "--target-units stored")
    run(f"{command} --target-units stored")
    check_scores(read_raster("m.img"), scores(cube, statistics(cube), "mf", target=cube[3, 4] / 40))


def test_its_sums_are_no_background_for_a_cube_with_no_scale(pool):
    run("a.hdr b.hdr --pool -o pool.hcs")
    write("c", pool[0].astype("f4"))
    refused("detect c.hdr --stats pool.hcs -o m.img", 1, "c.hdr", "give --scaled if")

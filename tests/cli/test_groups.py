"""Classes, columns, noise, and the matrices that follow from a covariance."""

import numpy as np
import pytest
from cubes import AXES, FILL, noise, scene, with_fill, write
from oracle import STEPS, check, check_groups, check_matrix, column_labels, statistics
from program import least_memory, refused, result, run


def stacked(a, b):
    """One cube, in which a line of fill keeps the two from being neighbours."""
    return np.concatenate([a, np.full_like(a[:1], FILL), b])


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_classes(rng, dtype):
    cube = write("a", with_fill(rng, scene(rng, (40, 50, 5), dtype)), fill=FILL)
    labels = rng.choice(np.array([0, -3, 2, 70000], "i4"), (40, 50))
    labels[0, 0], labels[20, 20] = 5, 6
    write("labels", labels)
    found = result("a.hdr --classes labels.hdr --threads 3 -o c.npy -o c.bin -o c.csv")
    check_groups(found, cube, labels, fill=FILL)
    assert "class 5" in found["said"] and "class 6" in found["said"]
    matrices = np.array([group["covariance"] for group in found["groups"]], float)
    np.testing.assert_array_equal(np.load("c.npy"), matrices)
    np.testing.assert_array_equal(np.fromfile("c.bin").reshape(5, 5, 5), matrices)
    np.testing.assert_array_equal(np.loadtxt("c.csv", delimiter=",").reshape(5, 5, 5), matrices)


@pytest.mark.parametrize("ids", [[3, 4, 5], [1, 2, 4], [-1, 1]])
def test_classes_with_no_gap_or_one(rng, ids):
    cube = write("a", scene(rng, (12, 10, 3), "i2"))
    labels = rng.choice(np.array([0, *ids], "i2"), (12, 10))
    write("labels", labels)
    check_groups(result("a.hdr --classes labels.hdr"), cube, labels)


@pytest.mark.parametrize(("interleave", "width"), [("bil", 1), ("bsq", 7), ("bip", 99)])
def test_columns_of_a_window(rng, interleave, width):
    cube = write("a", with_fill(rng, scene(rng, (40, 50, 5))), interleave, fill=FILL)[:, 2:47]
    found = result(f"a.hdr --columns {width} --samples 3-47 --threads 3")
    check_groups(found, cube, column_labels(cube, width, 3), fill=FILL)


@pytest.mark.parametrize("grouping", ["--columns 2", "--classes labels.hdr"])
@pytest.mark.parametrize("direction", [None, "lowerleft"])
def test_several_passes(rng, grouping, direction):
    cube = with_fill(rng, scene(rng, (30, 60, 100)))
    # Dead in the first passes' columns only, and dead everywhere.
    cube[:, :40, 7] = cube[..., 9] = FILL
    write("a", cube, fill=FILL)
    labels = write("labels", column_labels(cube, 2).astype("u1"))[..., 0]
    command = f"a.hdr {grouping} --noise {direction or 'none'}"
    found = result(f"{command} {least_memory(command)} -v -o c.hcs")
    check_groups(found, cube, labels, fill=FILL, noise=direction)
    assert found["dead_bands"] == [10]
    assert "passes: 1," not in found["said"]
    merged = result("merge c.hcs")
    assert (merged["groups"], merged["rejected"]) == (found["groups"], found["rejected"])
    assert found["rejected"] == result(command)["rejected"]


def test_classes_pool_and_merge(rng):
    a, b = (write(name, with_fill(rng, scene(rng, (30, 40, 5))), fill=FILL) for name in "ab")
    labels = [
        write(f"{name}_labels", rng.choice(np.array(ids, "u1"), (30, 40)))
        for name, ids in (("a", [0, 2, 5]), ("b", [1, 5, 9]))
    ]
    both, all_labels = np.concatenate([a, b]), np.concatenate(labels)[..., 0]
    command = "a.hdr b.hdr --classes {name}_labels.hdr"
    check_groups(result(f"{command} --pool"), both, all_labels, fill=FILL)
    run(f"{command} -o {{name}}.hcs")
    check_groups(result("merge b.hcs a.hcs"), both, all_labels, fill=FILL)


def test_columns_of_a_pool_of_two_widths(rng):
    a, b = write("a", scene(rng, (20, 9, 100))), write("b", scene(rng, (20, 40, 100)))
    both = np.concatenate([np.pad(a, ((0, 0), (0, 31), (0, 0)), constant_values=FILL), b])
    command = "a.hdr b.hdr --pool --columns 2"
    check_groups(result(f"{command} {least_memory(command)}"), both, column_labels(both, 2), fill=FILL)


@pytest.mark.parametrize("direction", STEPS)
def test_noise_across_block_edges(rng, direction):
    cubes = [noise(rng, (6, 1300, 5), dtype) for dtype in ("u2", "i2", "u1", "f4", "u8")]
    for number, (cube, interleave) in enumerate(zip(cubes, [*AXES, *AXES], strict=False)):
        cube[rng.random(cube.shape) < 0.01] = 7
        write(f"{number}", cube, interleave, fill=7)
    run(f"0.hdr 1.hdr 2.hdr 3.hdr 4.hdr --noise {direction} --threads 16 -o {{name}}.npy")
    for number, cube in enumerate(cubes):
        check_matrix(np.load(f"{number}.npy"), statistics(cube, 7, noise=direction))


@pytest.mark.parametrize("direction", STEPS)
def test_noise_across_shards_and_cubes(rng, direction):
    a, b = (write(name, with_fill(rng, scene(rng, (17, 30, 5))), fill=FILL) for name in "ab")
    for shard in (1, 2, 3):
        run(f"a.hdr b.hdr --pool --noise {direction} --shard {shard}/3 -o {shard}.hcs")
    check(result("merge 3.hcs 1.hcs 2.hcs"), statistics(stacked(a, b), FILL, noise=direction))


def test_noise_pairs_lie_within_the_mask(rng):
    cube, mask = write("a", scene(rng, (30, 40, 5))), write("m", (rng.random((30, 40)) < 0.7).astype("u1"))
    expected = statistics(cube, chosen=mask[..., 0] > 0, noise="lowerright")
    check(result("a.hdr --noise lowerright --mask m.hdr"), expected)
    check(result("a.hdr --noise lowerright --mask m.hdr --precision single"), expected, 1e-5)
    refused("a.hdr --noise lower --lines 3-3 -o c.bin", 1, "pair")


@pytest.mark.parametrize("shrinkage", [0, 0.25])
def test_derived_matrices(rng, shrinkage):
    cube = scene(rng, (30, 40, 6))
    cube[..., 1], cube[..., 4] = FILL, 12
    write("a", cube, fill=FILL)
    used = np.ix_([0, 2, 3, 5], [0, 2, 3, 5])
    plain = statistics(cube, FILL).covariance[used]
    shrunk = (1 - shrinkage) * plain + shrinkage * np.diag(np.diag(plain))
    sigma = np.sqrt(np.diag(shrunk))
    run("a.hdr -o a.hcs")
    for command, name, expected in (
        ("a.hdr", "covariance", shrunk),
        ("a.hdr", "correlation", shrunk / np.outer(sigma, sigma)),
        ("merge a.hcs", "inverse", np.linalg.inv(shrunk)),
    ):
        matrix = np.array(result(f"{command} --matrix {name} --shrinkage {shrinkage}")[name], float)
        np.testing.assert_array_equal(matrix, matrix.T)
        np.testing.assert_allclose(matrix[used], expected, rtol=1e-11)
        assert np.isnan(matrix).sum() == (11 if name == "covariance" else 20)


@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("command", ["a.hdr --matrix inverse", "detect a.hdr", "mnf a.hdr"])
def test_singular_matrix_is_not_inverted(rng, command, precision):
    cube = scene(rng, (90, 90, 5))
    cube[..., 4] = cube[..., 0] + cube[..., 1] - cube[..., 2]
    write("a", cube)
    refused(f"{command} --precision {precision} -o c.bin", 1, "singular", "rank 4", "--shrinkage")
    run(f"{command} --precision {precision} -o c.bin --shrinkage {1e-6 if precision == 'double' else 1e-4}")


def test_a_singular_group_is_nan(rng):
    cube = scene(rng, (30, 4, 3))
    cube[:, 2, 1] = cube[:, 2, 0]
    write("a", cube)
    found = result("a.hdr --columns 1 --matrix inverse")
    assert [group["inverse"][0][0] is None for group in found["groups"]] == [False, False, True, False]
    assert "column 3" in found["said"]

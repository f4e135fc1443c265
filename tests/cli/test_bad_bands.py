"""Bands that a file marks bad are in no model, and cost a matrix no pixel."""

import numpy as np
import pytest
from cubes import AXES, FILL, read_raster, scene, write
from oracle import check, check_groups, check_scores, column_labels, scores, side_by_side, statistics
from program import least_memory, mpirun, needs_mpi, refused, result, run

SHAPE = (90, 400, 8)
GOOD = np.array([1, 0, 1, 1, 0, 1, 0, 1])


def flawed(rng, dtype="i2"):
    """Band 2 is loud, band 5 has fill of its own near the end, and band 7 only where a good band has."""
    cube = scene(rng, SHAPE, dtype)
    cube[..., 1] = rng.integers(0, 30000, SHAPE[:2])
    cube[80:, 390:, 4] = cube[:3] = cube[50, :9, 5:7] = FILL
    return cube


def without(cube, *bands):
    """A copy in which these bands, from 0, are dead."""
    cube = cube.copy()
    cube[..., bands] = FILL
    return cube


@pytest.mark.parametrize("interleave", AXES)
@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_a_matrix_keeps_the_rows_that_cost_no_pixel(rng, interleave, dtype):
    cube = write("a", flawed(rng, dtype), interleave, fill=FILL, bbl=GOOD)
    for budget in "--threads 3", least_memory("a.hdr"):
        found = result(f"a.hdr {budget}")
        check(found, statistics(without(cube, 4), FILL))
        assert found["dead_bands"] == [5]
    check(result("a.hdr --noise lowerleft"), statistics(without(cube, 4), FILL, noise="lowerleft"))
    check(result("a.hdr --bands all"), statistics(cube, FILL))


def test_a_band_is_not_spoilt_by_pixels_that_a_late_band_rejects(rng):
    cube = scene(rng, SHAPE)
    cube[:60, :, 0] = cube[:30, :200, 4] = FILL
    write("a", cube, fill=FILL, bbl=GOOD)
    for budget in "--threads 3", least_memory("a.hdr"):
        check(result(f"a.hdr {budget}"), statistics(cube, FILL))


@pytest.mark.parametrize("width", [1, 100])
def test_the_first_groups_know_of_fill_in_the_last(rng, width):
    cube = write("a", flawed(rng), fill=FILL, bbl=GOOD)
    command = f"a.hdr --columns {width}"
    for budget in "", least_memory(command):
        check_groups(result(f"{command} {budget}"), without(cube, 4), column_labels(cube, width), fill=FILL)


def test_shards_and_pools_agree(rng):
    cube = write("a", flawed(rng), fill=FILL, bbl=GOOD)
    for shard in 1, 2, 3:
        run(f"a.hdr --shard {shard}/3 -o {shard}.hcs")
    check(result("merge 1.hcs 2.hcs 3.hcs"), statistics(without(cube, 4), FILL))
    check(result("merge 1.hcs 2.hcs 3.hcs --bands good"), statistics(cube[..., GOOD > 0], FILL))
    other = write("b", scene(rng, SHAPE), fill=FILL)
    both = side_by_side(cube, other)
    check(result("b.hdr a.hdr --pool"), statistics(without(both, 4), FILL))
    run("detect b.hdr a.hdr --pool -o {name}-rx.img")
    check_scores(read_raster("b-rx.img"), scores(other, statistics(without(both, 1, 4, 6), FILL), "rx", FILL))


@needs_mpi
def test_ranks_agree(rng):
    cube = write("a", flawed(rng), fill=FILL, bbl=GOOD)
    mpirun("a.hdr -o c.npy")
    np.testing.assert_array_equal(np.load("c.npy"), statistics(without(cube, 4), FILL).covariance)


@pytest.mark.parametrize("method", ["pca", "mnf", "rx", "mf"])
@pytest.mark.parametrize("background", ["", "--stats marked.hcs", "--stats unmarked.hcs"])
def test_models_leave_them_out(rng, method, background):
    cube = flawed(rng)
    if "unmarked" in background:
        cube[80:, 390:, 4] = 0
    write("a", cube, fill=FILL, bbl=GOOD)
    run("a.hdr -o marked.hcs")
    run("a.hdr --bands all -o unmarked.hcs")
    target = np.where(GOOD, np.linspace(7500, 8600, 8), np.nan)
    np.savetxt("t.txt", target)
    command = {"rx": "detect", "mf": "detect --method mf --target t.txt"}.get(method, f"{method} -k 3")
    run(f"{command} a.hdr {background} -o out.img")
    good = without(cube, 1, 4, 6)
    noise = statistics(good, FILL, noise="lowerright") if method == "mnf" else None
    check_scores(read_raster("out.img"), scores(cube, statistics(good, FILL), method, FILL, target, noise, 3))


def test_each_column_leaves_them_out(rng):
    cube = write("a", flawed(rng), fill=FILL, bbl=GOOD)
    run("detect a.hdr --columns 1 -o rx.img")
    good = without(cube, 1, 4, 6)[:, 395:396]
    check_scores(read_raster("rx.img")[:, 395:396], scores(good, statistics(good, FILL), "rx", FILL))


def test_saved_sums_remember_them(rng):
    write("a", flawed(rng), fill=FILL, bbl=GOOD)
    run("a.hdr -o a.hcs")
    assert "bad bands:    2,5,7" in run("info a.hcs").stdout
    loadings = np.array(result("pca --stats a.hcs -k 2")["components"])
    assert not loadings[:, GOOD == 0].any() and loadings[:, GOOD > 0].all()
    assert np.array(result("pca --stats a.hcs -k 1 --bands all")["components"])[0, 1] > 0.99


def test_a_list_that_cannot_be_used_stops_only_a_model(rng):
    cube = scene(rng, (30, 30, 8))
    for marks, cause in ((GOOD[:7], "7 values"), (0 * GOOD, "marked bad")):
        write("a", cube, bbl=marks)
        check(result("a.hdr"), statistics(cube))
        refused("pca a.hdr -o out.img", 1, cause, "--bands all")
        run("pca a.hdr --bands all -o out.img")

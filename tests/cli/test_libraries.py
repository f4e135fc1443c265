"""Many targets in one reading, CEM, whitened components and noise by regression."""

import numpy as np
import pytest
from cubes import read_header, read_raster, scene, write
from oracle import check_scores, scores, statistics
from program import refused, result, run

WAVELENGTHS = np.linspace(450, 1150, 8)
DETECT = "detect a.hdr --target t.csv -o out.img --method"


@pytest.fixture
def cube(rng):
    return write("a", scene(rng, (30, 32, 8)), wavelength=list(WAVELENGTHS))


def write_library(spectra):
    titles = ",".join(["nm", *(f"rock {i}" for i in range(len(spectra)))])
    np.savetxt("t.csv", np.c_[WAVELENGTHS, spectra.T], delimiter=",", header=titles, comments="")
    return spectra


def expected_scores(cube, method, targets, background=None):
    pixels = cube.astype(float)
    if method == "sam":
        lengths = np.linalg.norm(pixels, axis=2)[..., None] * np.linalg.norm(targets, axis=1)
        return np.arccos(pixels @ targets.T / lengths)
    if method == "cem":
        table = pixels.reshape(-1, 8)
        filters = np.linalg.solve(table.T @ table, targets.T)
        return pixels @ filters / (targets.T * filters).sum(0)
    return np.dstack([scores(cube, background or statistics(cube), method, target=t) for t in targets])


@pytest.mark.parametrize("count", [3, 40])
@pytest.mark.parametrize("method", ["mf", "ace", "cem", "sam"])
def test_each_target_has_a_band_and_the_best_wins(rng, cube, method, count):
    expected = expected_scores(cube, method, write_library(cube[3, 4] * rng.uniform(0.8, 1.2, (count, 8))))
    run(f"{DETECT} {method}")
    check_scores(read_raster("out.img"), expected)
    assert "rock 2" in read_header("out.img")["band names"]
    run(f"{DETECT} {method} --best")
    numbers, best = np.moveaxis(read_raster("out.img"), 2, 0)
    wanted = expected.min(2) if method == "sam" else expected.max(2)
    chosen = np.take_along_axis(expected, numbers.astype(int)[..., None] - 1, 2)[..., 0]
    np.testing.assert_allclose([best, chosen], [wanted, wanted], atol=1e-6)


@pytest.mark.parametrize("method", ["mf", "ace"])
def test_targets_go_with_columns(rng, cube, method):
    targets = write_library(cube[3, 4] * rng.uniform(0.8, 1.2, (3, 8)))
    run(f"{DETECT} {method} --columns 16")
    for half in (np.s_[:, :16], np.s_[:, 16:]):
        check_scores(read_raster("out.img")[half], expected_scores(cube[half], method, targets))


def test_only_best_leaves_out_a_spectrum_with_gaps(rng, cube):
    targets = cube[3, 4] * rng.uniform(0.8, 1.2, (3, 8))
    targets[0, 5:] = np.nan
    write_library(targets)
    refused(f"{DETECT} mf", 1, "rock 0")
    assert "rock 0" in run(f"{DETECT} mf --best").stderr
    expected = expected_scores(cube, "mf", targets[1:]).argmax(2) + 2
    np.testing.assert_array_equal(read_raster("out.img")[..., 0], expected)


def test_whitened_components(cube):
    run("pca a.hdr -k 3 --whiten -o out.img")
    plain = scores(cube, statistics(cube), "pca", components=3)
    check_scores(read_raster("out.img"), plain / plain.std((0, 1), ddof=1))


def test_noise_by_regression_is_the_residual_variance(cube):
    table = np.c_[cube.reshape(-1, 8), np.ones(30 * 32)]
    squares = [np.linalg.lstsq(np.delete(table, band, 1), table[:, band], None)[1][0] for band in range(8)]
    run("a.hdr -o sums.hcs")
    for source in ("a.hdr", "merge sums.hcs"):
        found = result(f"{source} --noise regression")["covariance"]
        np.testing.assert_allclose(found, np.diag(squares) / (len(table) - 8), rtol=1e-9)


def test_one_spectrum_in_other_units_is_refused(rng, cube):
    write_library(cube[3, 4] * rng.uniform(0.8, 1.2, (4, 8)) * [[1], [1], [1e-4], [1]])
    refused(f"{DETECT} ace --best", 1, "target 3", "--target-units")


@pytest.mark.parametrize("turned", [False, True])
def test_an_array_may_have_more_spectra_than_bands(rng, cube, turned):
    targets = cube[3, 4] * rng.uniform(0.8, 1.2, (30, 8))
    np.save("t.npy", targets.T if turned else targets)
    run("detect a.hdr --target t.npy --method mf -o out.img")
    check_scores(read_raster("out.img"), expected_scores(cube, "mf", targets))


def test_saved_sums_give_mnf_its_noise_by_regression(cube):
    refused("a.hdr --noise regression -o noise.hcs", 2, "--stats")
    run("a.hdr -o sums.hcs")
    covariance = statistics(cube).covariance
    noise = (30 * 32 - 1) / (30 * 32 - 8) / np.diag(np.linalg.inv(covariance))
    expected = np.linalg.eigvalsh(covariance / np.sqrt(np.outer(noise, noise)))[::-1]
    np.testing.assert_allclose(result("mnf --stats sums.hcs --noise regression")["eigenvalues"], expected)

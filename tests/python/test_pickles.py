"""What release 1.1 pickled still works. Never make the files in tests/formats again."""

import pickle
import warnings
from pathlib import Path

import hsicov
import numpy as np
import pytest
from numpy.testing import assert_allclose

FORMATS = Path(__file__).parents[1] / "formats"
CUBE = (np.arange(6 * 4 * 3).reshape(6, 4, 3) ** 3 % 2003 - 900).astype("i2")
PIXELS = CUBE.reshape(-1, 3)


def load(name):
    return pickle.loads((FORMATS / f"{name}-v1.pickle").read_bytes())


def test_stats():
    assert_allclose((load("stats") + hsicov.stats(CUBE[:2])).cov(), np.cov(np.r_[PIXELS, PIXELS[:8]].T))


def test_labelled_stats():
    pytest.importorskip("xarray")
    matrix = load("labelled").cov()
    assert_allclose(matrix, np.cov(PIXELS.T))
    assert list(matrix["band"].values) == ["blue", "green", "red"]


def test_a_dead_band_that_is_now_bad_costs_no_pixels():
    """Release 1.1 ignored the marks of a DataArray, as bands="all" does."""
    xarray = pytest.importorskip("xarray")
    values = np.where([True, False, True], CUBE, np.nan)
    cube = xarray.DataArray(values, {"good_wavelengths": ("band", [1, 0, 1])}, ("y", "x", "band"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", hsicov.HsicovWarning)
        old, new = hsicov.stats(cube, bands="all"), hsicov.stats(cube)
        for first, second in ((old, new), (new, old)):
            with pytest.raises(ValueError, match='bands="all"'):
                first + second
        assert (old + old).count == (new + new).count == 2 * len(PIXELS)


def test_pca():
    pca = load("pca")
    variances = np.linalg.eigvalsh(np.cov(PIXELS.T))[:0:-1]
    assert_allclose(pca.transform(PIXELS).var(axis=0, ddof=1), variances, 1e-5)
    assert not pca.get_params()["whiten"]


def test_mnf_keeps_its_noise():
    mnf = load("mnf").partial_fit(CUBE[::-1])
    both = np.array([CUBE, CUBE[::-1]], float)
    noise = np.cov((both[:, :-1, :-1] - both[:, 1:, 1:]).reshape(-1, 3).T) / 2
    ratios = np.linalg.eigvals(np.linalg.solve(noise, np.cov(both.reshape(-1, 3).T)))
    assert_allclose(mnf.eigenvalues_, np.sort(ratios)[::-1])

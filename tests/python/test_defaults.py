"""With no keywords, Python gives the right result or refuses, as the command does."""

import pickle

import hsicov
import numpy as np
import pytest

GAINS = np.array([1, 2, 3, 5, 8, 13.0])


def covariance(cube):
    return np.cov(cube.reshape(-1, cube.shape[-1]).T)


def distances(cube, background=None):
    background = cube.reshape(-1, cube.shape[-1]) if background is None else background
    z = cube - background.mean(axis=0)
    return (z @ np.linalg.inv(covariance(background)) * z).sum(axis=-1)


def test_models_leave_out_the_bad_bands_of_a_file(scene, envi):
    cube = scene()
    path = envi(cube, extra="bbl = {1, 0, 1, 1, 1, 1}")
    stats = pickle.loads(pickle.dumps(hsicov.stats(path)))
    np.testing.assert_allclose(stats.cov(), covariance(cube))
    for found in hsicov.rx(path), hsicov.rx(cube, stats=stats):
        np.testing.assert_allclose(found, distances(np.delete(cube, 1, 2)), 1e-5)
    np.testing.assert_allclose(hsicov.rx(path, bands="all"), distances(cube), 1e-5)
    assert not hsicov.PCA().fit(path).components_[:, 1].any()


@pytest.mark.parametrize(("keywords", "gains"), [({}, GAINS), ({"scaled": False}, 1)])
def test_gains_that_differ_outlast_pickling_and_adding(scene, keywords, gains):
    cube = scene()
    parts = [hsicov.stats(part, gains=GAINS, **keywords) for part in (cube[:9], cube[9:])]
    total = pickle.loads(pickle.dumps(parts[0])) + parts[1]
    np.testing.assert_allclose(total.cov(), covariance(cube * gains))


def test_a_target_in_either_unit(scene, envi):
    cube = scene()
    path = envi(cube, extra="reflectance scale factor = 1000")
    for target in cube[3, 4], cube[3, 4] / 1000:
        assert hsicov.matched_filter(path, target)[3, 4] == pytest.approx(1)
    with pytest.raises(ValueError, match="convert the target"):
        hsicov.matched_filter(cube, cube[3, 4] / 1000)


def test_the_cure_for_fill_is_given_as_keywords(scene):
    cube = scene()
    cube[0, :9], cube[1, :9] = -9999, -32768
    with pytest.raises(ValueError, match=r"nodata=\[-32768, -9999\]"):
        hsicov.cov(cube)
    kept = cube[cube[..., 0] >= 0]
    np.testing.assert_allclose(hsicov.cov(cube, nodata=[-9999, -32768]), covariance(kept))
    np.testing.assert_allclose(hsicov.cov(cube, nodata="none"), covariance(cube))


def test_exclude_belongs_to_one_cube(scene, envi):
    cube, cloud = scene(), scene(seed=1)[..., :1] > 66
    path, mask = envi(cube), envi(cloud.astype(np.int16), "cloud")
    with pytest.raises(ValueError, match="give it to fit"):
        hsicov.PCA(exclude=mask).fit(path)
    pca = hsicov.PCA(2)
    np.testing.assert_array_equal(np.isnan(pca.fit_transform(path, exclude=mask)[..., :1]), cloud)
    np.testing.assert_allclose(pca.mean_, cube[~cloud[..., 0]].mean(axis=0))
    np.testing.assert_allclose(
        hsicov.rx(path, stats_exclude=mask), distances(cube, cube[~cloud[..., 0]]), 1e-5
    )


def test_the_valid_range_of_floats(scene):
    xarray = pytest.importorskip("xarray")
    cube = scene(np.float32)
    cube[2, 3, 1] = 500
    labelled = xarray.DataArray(cube, dims=("y", "x", "band"), attrs={"valid_range": np.float32([0, 200])})
    labelled.encoding["dtype"] = cube.dtype  # as if it had been read from a file
    np.testing.assert_allclose(hsicov.cov(labelled), covariance(cube[cube[..., 1] < 500]))
    tripled = xarray.DataArray(3 * cube, dims=labelled.dims, attrs=labelled.attrs)
    with pytest.raises(ValueError, match="valid_max="):
        hsicov.cov(tripled)
    np.testing.assert_allclose(hsicov.cov(tripled, valid_max=600), covariance(3 * cube[cube[..., 1] < 500]))


def test_saving_spares_a_cube(scene, tmp_path):
    cube, path = scene(), tmp_path / "cube.npy"
    np.save(path, cube)
    with pytest.raises(ValueError, match="overwrite=True"):
        hsicov.stats(cube).save(path)
    np.testing.assert_array_equal(np.load(path), cube)
    hsicov.stats(cube).save(path, overwrite=True)
    np.testing.assert_allclose(np.load(path), covariance(cube))

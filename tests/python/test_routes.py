"""One file gives one answer, whichever way it comes; and rasters go from Python into files."""

import warnings

import hsicov
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

xr = pytest.importorskip("xarray")
netCDF4 = pytest.importorskip("netCDF4")
pd = pytest.importorskip("pandas")


def write_at_random(path, cube, random):
    """Returns the pixels that count, in their scaled values."""
    valid = np.ones(cube.shape[:2], bool)
    fill = random.choice([None, -9999, -1])
    order = random.permutation(3)
    dims = ("y", "x", random.choice(["band", "bands", "wavelength"]))
    with netCDF4.Dataset(path, "w") as file:
        for dim, size in zip(dims, cube.shape, strict=True):
            file.createDimension(dim, size)
        variable = file.createVariable("v", cube.dtype, [dims[axis] for axis in order], fill_value=fill)
        variable.set_auto_maskandscale(False)
        if fill:
            cube[2:5, 3, random.integers(6)] = fill
            valid[2:5, 3] = False
        if random.random() < 0.5:
            variable.valid_range = np.array([40, 85], cube.dtype)
            valid &= ((cube >= 40) & (cube <= 85)).all(2)
        gain, offset = (0.25, 3.0) if cube.dtype.kind == "i" and random.random() < 0.6 else (1, 0)
        if gain != 1:
            variable.scale_factor, variable.add_offset = gain, offset
        variable[:] = cube.transpose(order)
    return cube[valid] * gain + offset


@pytest.mark.parametrize("seed", range(24))
def test_every_route_gives_the_same_matrix(scene, tmp_path, seed):
    random, path = np.random.default_rng(seed), tmp_path / "cube.nc"
    expected = np.cov(write_at_random(path, scene(random.choice(["i2", "i4", "f4"]), seed=seed), random).T)
    routes = [path, hsicov.open(path)]
    for decoded in (True, False):
        routes += [xr.open_dataarray(path, mask_and_scale=decoded, chunks=chunks) for chunks in (None, 11)]
    for x in routes:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", hsicov.HsicovWarning)
            assert_allclose(hsicov.cov(x, scaled=True), expected, rtol=1e-9, atol=1e-9)


def test_open_gives_the_stored_values_with_their_labels(scene, envi):
    cube = scene()
    opened = hsicov.open(envi(cube, extra="wavelength = {400, 500, 600, 700, 800, 900}"))
    assert opened.dims == ("y", "x", "band")
    assert_array_equal(opened[3:20:4, ::-1, 1:4], cube[3:20:4, ::-1, 1:4])
    assert_array_equal(opened.wavelength, np.arange(400, 1000, 100))


def test_a_map_is_streamed_to_a_file_and_never_over_its_input(scene, envi, tmp_path):
    cube = scene()
    header, cloud = envi(cube), np.arange(24)[:, None] < np.full(30, 5)
    assert hsicov.rx(header, exclude=cloud, output=tmp_path / "rx.img") is None
    table = cube[5:].reshape(-1, 6)
    centred = table - table.mean(0)
    found = np.fromfile(tmp_path / "rx.img", "<f4")
    assert np.isnan(found[:150]).all()
    assert_allclose(found[150:], (centred @ np.linalg.inv(np.cov(table.T)) * centred).sum(1), rtol=1e-6)
    with pytest.raises((ValueError, OSError), match="cube"):
        hsicov.rx(header, output=tmp_path / "cube.img")
    assert_array_equal(hsicov.open(header), cube)


def test_a_band_axis_in_doubt_is_refused(scene):
    with pytest.raises(ValueError, match="dim="):
        hsicov.cov(xr.DataArray(scene(), dims=("a", "b", "c")))


def test_the_labels_of_pandas_are_never_ignored(scene):
    frame = pd.DataFrame(scene().reshape(-1, 6), columns=list("abcdef"))
    assert_allclose(hsicov.cov(frame), frame.cov())
    with pytest.raises(ValueError, match="differ"):
        hsicov.rx(frame[list("fedcba")], hsicov.stats(frame))


def test_an_empty_tile_adds_nothing(scene):
    cube = scene()
    assert_array_equal((hsicov.stats(cube[:0]) + hsicov.stats(cube)).cov(), hsicov.cov(cube))
    by = np.arange(24)[:, None] % np.full(30, 2)
    with pytest.raises(ValueError, match="no label"):
        hsicov.stats(cube[:0], by=by[:0])


def test_published_moments_join_pixels(scene):
    first, second = scene("f8").reshape(2, -1, 6)
    published = hsicov.Stats.from_moments(len(first), first.mean(0), np.cov(first.T))
    assert_allclose((published + hsicov.stats(second)).std(), np.r_[first, second].std(0, ddof=1))


def test_columns_that_only_count_keep_their_order(scene):
    frame = pd.DataFrame(scene().reshape(-1, 6))
    with pytest.raises(ValueError, match="order"):
        hsicov.rx(frame[frame.columns[::-1]], hsicov.stats(frame))
    with pytest.raises(ValueError, match="order"):
        hsicov.ace(frame, frame.iloc[3, ::-1])


def map_info(rotation=0):
    return f"map info = {{UTM, 1, 1, 500000, 4000000, 30, 30, 11, North, WGS-84, rotation={rotation}}}"


def test_a_mask_in_a_file_follows_the_grid_of_a_data_array(scene, envi):
    cube, kept = scene(), np.arange(24)[:, None] < np.full(30, 9)
    opened = hsicov.open(envi(cube, extra=map_info()))
    mask = envi(kept[..., None].astype("i2"), "mask", f"{map_info()}\ndata ignore value = 0")
    assert_allclose(hsicov.cov(opened.sortby("y"), where=mask), np.cov(cube[kept].T))
    assert_allclose(hsicov.cov(opened, exclude=hsicov.open(mask)), np.cov(cube[~kept].T))


def test_a_part_of_a_rotated_cube_keeps_its_place(scene, envi, tmp_path):
    def corner(x, line, sample):
        return np.array(x.spatial_ref.GeoTransform.split(), float).reshape(2, 3) @ [1, sample, line]

    opened = hsicov.open(envi(scene(), extra=map_info(25)))
    hsicov.rx(opened[4:, 6::2], output=tmp_path / "rx.tif")
    written = hsicov.open(tmp_path / "rx.tif")
    assert_allclose(corner(written, 3.5, 2.5), corner(opened, 7.5, 10.5), atol=1e-6, rtol=0)
    with pytest.raises(ValueError, match="overwrite"):
        hsicov.rx(written, output=tmp_path / "rx.tif")


def test_an_array_that_has_lost_its_crs_is_not_written(scene, envi, tmp_path):
    opened = hsicov.open(envi(scene(), extra=map_info(0)))
    lost = opened.drop_vars("spatial_ref").assign_attrs(grid_mapping="spatial_ref")
    with pytest.raises(ValueError, match="decode_coords"):
        hsicov.rx(lost, output=tmp_path / "rx.tif")
    assert_allclose(hsicov.rx(lost), hsicov.rx(opened))


def test_the_scale_factor_of_envi_comes_through_rioxarray(scene):
    x = xr.DataArray(scene(), dims=("y", "x", "band"), attrs={"reflectance_scale_factor": 100.0})
    assert_allclose(hsicov.cov(x, scaled=True), np.cov(scene().reshape(-1, 6).T / 100))


def test_a_model_passes_between_a_path_and_its_data_array(scene, envi):
    path = envi(scene(), extra="reflectance scale factor = 10000")
    assert_allclose(hsicov.PCA(2).fit(hsicov.open(path)).transform(path), hsicov.PCA(2).fit_transform(path))


def test_like_booleans_in_a_corner_are_data():
    cube = np.random.default_rng(0).random((30, 30, 3)) < 0.5
    cube[:2, :2] = True
    assert_allclose(hsicov.cov(cube), np.cov(cube.reshape(-1, 3).T))

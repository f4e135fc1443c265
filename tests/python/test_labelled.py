"""xarray and dask."""

import os
import signal

import hsicov
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

xr = pytest.importorskip("xarray")
da = pytest.importorskip("dask.array")


def labelled(x):
    """As rioxarray opens a GeoTIFF: with the bands first."""
    coords = {
        "band": np.arange(1, 7),
        "wavelength": ("band", np.linspace(0.4, 0.9, 6), {"units": "um"}),
        "y": np.arange(24) * -30.0,
        "x": np.arange(30) * 30.0,
        "spatial_ref": ((), 0, {"crs_wkt": "a WKT"}),
    }
    cube = xr.DataArray(x.transpose(2, 0, 1), dims=("band", "y", "x"), coords=coords, attrs={"units": "DN"})
    cube.encoding["grid_mapping"] = "spatial_ref"
    return cube


def test_statistics_are_labelled(scene):
    x = scene()
    cube = labelled(x)
    matrix = hsicov.cov(cube, wavelength_range=(450, 750))
    assert matrix.dims == ("band", "band_2") and matrix.band_2.values.tolist() == [2, 3, 4]
    assert_array_equal(matrix, hsicov.cov(x[..., 1:4]))
    assert hsicov.cov(cube, dim="x").shape == (30, 30)
    s = hsicov.stats(cube, where=(cube[0] > 55).T, by=cube.y < -300)
    assert s.mean.dims == ("group", "band")
    assert_allclose(s[1].mean, x[11:][x[11:, :, 0] > 55].mean(0))
    with pytest.raises(ValueError, match="grid"):
        hsicov.cov(cube, where=(cube[0] > 55)[::-1])


@pytest.mark.parametrize("lazy", [False, True])
def test_maps_keep_the_grid(scene, lazy):
    x = scene()
    cube = labelled(x).chunk(band=4, y=7, x=16) if lazy else labelled(x)
    mnf, plain = hsicov.MNF(2).fit(cube), hsicov.MNF(2).fit(x)
    scores = mnf.transform(cube)
    cases = [
        (scores, ("component", "y", "x"), plain.transform(x)),
        (mnf.inverse_transform(scores), cube.dims, plain.denoise(x)),
        (mnf.denoise(cube), cube.dims, plain.denoise(x)),
        (hsicov.rx(cube, window=(3, 9)), ("y", "x"), hsicov.rx(x, window=(3, 9))),
        (hsicov.ace(cube, x[0, 0], columns=10), ("y", "x"), hsicov.ace(x, x[0, 0], columns=10)),
    ]
    for result, dims, expected in cases:
        assert result.dims == dims and isinstance(result.data, da.Array) == lazy
        assert result.spatial_ref.crs_wkt == "a WKT" and result.encoding["grid_mapping"] == "spatial_ref"
        assert result.x.equals(cube.x) and ("wavelength" in result.coords) == ("band" in dims)
        assert_allclose(result.transpose("y", "x", ...), expected, rtol=1e-4, atol=1e-4)


def test_packed_integers_stay_exact(scene):
    x = scene()
    x[0, :3] = -9999
    packed = labelled(x).assign_attrs(scale_factor=0.25, add_offset=3.0, _FillValue=np.int16(-9999))
    exact = hsicov.cov(x, nodata=-9999)
    assert_array_equal(hsicov.cov(packed), exact)
    assert_array_equal(hsicov.cov(packed, scaled=True), exact / 16)
    decoded = xr.decode_cf(packed.to_dataset(name="cube")).cube
    assert_allclose(hsicov.stats(decoded).mean, hsicov.stats(packed, scaled=True).mean)


@pytest.mark.parametrize(
    ("attributes", "keywords", "least", "most"),
    [
        ({"valid_range": np.int16([40, 80])}, {}, 40, 80),
        (
            {"valid_range": np.float32([1.4, 1.8]), "scale_factor": np.float32(0.01), "add_offset": 1},
            {},
            40,
            80,
        ),
        ({"valid_min": -8.06, "scale_factor": -0.1}, {}, 0, 80),
        ({"valid_min": 40, "valid_max": 80}, {"valid_min": 30, "valid_max": 75}, 40, 75),
        ({"valid_max": 80}, {"nodata": "none"}, 0, 120),
        ({"nodata": 0}, {"nodata": "header"}, 1, 120),
    ],
)
def test_integers_are_valid_as_their_attributes_say(scene, attributes, keywords, least, most):
    x = scene()
    x[3, 3:7, 0] = 0, 40, 80, 81
    counted = hsicov.stats(labelled(x).assign_attrs(attributes), **keywords).count
    assert counted == ((x >= least) & (x <= most)).all(-1).sum()


@pytest.mark.parametrize("lazy", [False, True])
def test_the_fill_of_a_layer_marks_no_pixel(scene, lazy):
    x = scene()
    layer = xr.DataArray(np.where(x[..., 0] > 60, 1, 255), dims=("y", "x"), attrs={"_FillValue": 255})
    for cube in (x, labelled(x).chunk(7) if lazy else labelled(x)):
        for keyword in ("where", "by"):
            s = hsicov.stats(cube, **{keyword: layer.chunk(9) if lazy else layer})
            assert np.sum(s.count) == (x[..., 0] > 60).sum()


def test_scaled_values_lose_their_scale(scene):
    packed = labelled(scene()).assign_attrs(scale_factor=0.25)
    denoised = hsicov.PCA().fit(hsicov.stats(packed, scaled=True)).denoise(packed)
    assert_allclose(denoised, packed / 4, rtol=1e-5)
    assert "scale_factor" not in denoised.attrs
    assert hsicov.PCA().fit(packed).denoise(packed).scale_factor == 0.25


def test_bands_with_other_labels_are_refused(scene):
    x = scene()
    cube = labelled(x).drop_vars("wavelength")
    s, target = hsicov.stats(cube), cube[:, 2, 3]
    assert_array_equal(hsicov.ace(cube, target[1:4], bands=[1, 2, 3]), hsicov.ace(x[..., 1:4], x[2, 3, 1:4]))
    for call in (
        lambda: s + hsicov.stats(cube[::-1]),
        lambda: hsicov.rx(cube[::-1], s),
        lambda: hsicov.PCA().fit(cube[:3]).transform(cube[3:]),
        lambda: hsicov.ace(cube, target[::-1]),
        lambda: hsicov.ace(cube, target[:3], bands=[1, 2, 3]),
    ):
        with pytest.raises(ValueError, match="'band'"):
            call()
    with pytest.raises(ValueError, match="list of"):
        hsicov.cov([cube, cube])


@pytest.mark.parametrize("chunks", [(5, 30, 6), (24, 7, 2), ((1, 0, 22, 1), 29, 5)])
@pytest.mark.parametrize("noise", [None, "lowerright", "lowerleft", "right", "lower"])
def test_chunks_give_the_same_bits(scene, chunks, noise):
    x = np.ma.array(scene())
    x[:5, :, 1] = x[9, 9, 3] = np.ma.masked
    where, by = scene(seed=1)[..., 0] > 50, np.arange(30) // 10
    whole = hsicov.stats(x, where=where, by=by, noise=noise)
    parts = hsicov.stats(da.from_array(x, chunks), where=da.from_array(where, 11), by=by, noise=noise)
    assert_array_equal(parts.count, whole.count)
    assert_array_equal(parts.cov(), whole.cov())


def test_a_band_that_is_dead_in_one_chunk(scene):
    x = scene(float)
    x[:4, :, 2] = x[4:8] = np.nan
    lazy = da.from_array(x, (4, 30, 6))
    assert_allclose(hsicov.cov(lazy), np.cov(x[8:].reshape(-1, 6).T))
    assert_allclose(hsicov.rx(lazy).compute(), hsicov.rx(x), rtol=1e-5)


def test_a_transform_reads_nothing_until_it_is_computed(scene):
    def refuse(chunk):
        raise RuntimeError

    x = scene()
    unreadable = da.from_array(x, 8).map_blocks(refuse, meta=x[:0, :0, :0])
    assert hsicov.PCA(2).fit(x).transform(unreadable).shape == (24, 30, 2)


def test_a_cluster_that_loses_a_worker(scene, tmp_path):
    distributed = pytest.importorskip("distributed")

    def kill_once(chunk, block_id=None):
        if block_id == (3, 0, 0) and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    x = scene()
    lazy = da.from_array(x, (4, 10, 6)).map_blocks(kill_once, meta=x[:0, :0, :0])
    addresses = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, local_directory=tmp_path, **addresses
    )
    with cluster, distributed.Client(cluster):
        assert_array_equal(hsicov.cov(lazy), hsicov.cov(x))
        assert_allclose(hsicov.rx(lazy).compute(), hsicov.rx(x), rtol=1e-5)
        with pytest.raises(ValueError, match="give nodata=-9999"):
            hsicov.cov(da.from_array(np.where(x > 70, -9999, x), (12, 15, 6)))
        with pytest.warns(hsicov.HsicovWarning, match="can hold") as caught:
            hsicov.cov(da.from_array(x, (12, 15, 6)), nodata=99999)
        assert len(caught) == 1
    assert (tmp_path / "killed").exists()


NM = np.array([450.1, 500.2, 550.3, 600.4, 650.5, 700.6])
FLAGS = np.uint8([1, 1, 0, 1, 1, 1])
BANDS_LAST = ("y", "x", "band")
F32 = np.float32


def along_bands(name, values, dim="band", **attributes):
    return {name: (dim, values, attributes)}


def answers(x, **keywords):
    """What a user can see of the meaning of the attributes."""
    try:
        s = hsicov.stats(x, **keywords)
    except (ValueError, OSError) as error:
        return str(error).partition(";")[2]
    wavelengths = None if s.wavelengths is None else np.asarray(s.wavelengths).tolist()
    left_out = np.flatnonzero(hsicov.PCA(1).fit(s).components_[0] == 0).tolist()
    return s.count, np.asarray(s.mean).round(3).tolist(), wavelengths, left_out


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("dtype", "described", "keywords"),
    [
        ("i2", {"attrs": {"Data_Ignore_Value": 40}}, {}),
        ("i2", {"attrs": {"data_ignore_value": "40"}}, {}),
        ("i2", {"attrs": {"missing_value": "none"}}, {}),
        ("i2", {"attrs": {"missing_value": np.int16(40)}}, {"nodata": ["header", 41]}),
        ("i2", {"attrs": {"valid_range": [1, 2, 3]}}, {}),
        ("i2", {"attrs": {"valid_range": "40 80"}}, {}),
        ("i2", {"attrs": {"valid_range": F32([40, 80]), "scale_factor": 0.5}}, {}),
        ("f4", {"attrs": {"valid_range": [20.0, 40.0], "scale_factor": 0.5}}, {}),
        ("u1", {"attrs": {"_Unsigned": "false"}}, {}),
        ("i8", {"attrs": {"_Unsigned": "true"}}, {}),
        ("i2", {"attrs": {"Scale_Factor": 100.0}}, {"scaled": True}),
        ("i2", {"attrs": {"scale_factor": NM}}, {}),
        ("i2", {"attrs": {"scale_factor": np.nan}}, {}),
        ("i2", {"attrs": {"bbl": FLAGS}}, {}),
        ("i2", {"coords": along_bands("good_wavelengths", FLAGS)}, {}),
        ("i2", {"attrs": {"wavelengths": NM / 1e9, "wavelengths_units": "m"}}, {}),
        ("i2", {"coords": along_bands("wavelength", F32(NM))}, {}),
        ("i2", {"coords": along_bands("wavelength", NM / 10)}, {}),
        ("i2", {"coords": along_bands("WVL", 1e7 / NM, units="cm-1")}, {}),
        ("i2", {"coords": along_bands("wavelength", NM, units="furlongs")}, {}),
        ("i2", {"coords": along_bands("wavelength", NM) | along_bands("wl", NM + 1)}, {}),
        ("i2", {"coords": along_bands("band", NM, units="nm")}, {}),
        ("i2", {"dims": ("y", "number_of_bands", "x")}, {}),
        ("i2", {"dims": ("variable", "y", "x")}, {}),
    ],
)
def test_a_file_gives_one_answer_by_path_and_through_xarray(scene, tmp_path, dtype, described, keywords):
    pytest.importorskip("netCDF4")
    x, path = scene().astype(np.int64), tmp_path / "cube.nc"
    x[2, 2, 2] = -3
    xr.DataArray(x.astype(dtype), **{"dims": BANDS_LAST, **described}, name="cube").to_netcdf(path)
    assert answers(xr.load_dataarray(path, mask_and_scale=False), **keywords) == answers(path, **keywords)


@pytest.mark.parametrize(
    ("dtype", "attributes"),
    [
        ("i2", {"valid_range": np.int16([40, 80]), "scale_factor": F32(-0.01), "add_offset": F32(7)}),
        ("i2", {"valid_range": F32([0.4, 0.8]), "scale_factor": F32(0.01)}),
        ("f4", {"valid_range": F32([40, 80]), "scale_factor": F32(0.01)}),
        ("i1", {"valid_range": np.int8([40, -6]), "_Unsigned": "true"}),
    ],
)
def test_a_range_cuts_the_same_pixels_after_decoding(scene, tmp_path, dtype, attributes):
    pytest.importorskip("netCDF4")
    x, path = scene().astype(dtype), tmp_path / "cube.nc"
    x[3, 3:7, 0] = 39, 40, 80, 81
    xr.DataArray(x, dims=BANDS_LAST, attrs=attributes, name="cube").to_netcdf(path)
    assert hsicov.stats(xr.load_dataarray(path)).count == hsicov.stats(path).count < 720


def test_unwritten_floats_of_netcdf_are_invalid(scene, tmp_path):
    x, path = scene(F32), tmp_path / "cube.nc"
    x[0, 0, 1] = pytest.importorskip("netCDF4").default_fillvals["f4"]
    xr.DataArray(x, dims=BANDS_LAST, name="cube").to_netcdf(path, encoding={"cube": {"_FillValue": None}})
    assert hsicov.stats(xr.load_dataarray(path)).count == 719


def test_two_spectral_dimensions_need_a_choice(scene):
    cube = xr.DataArray(scene(), dims=("channel", "x", "band"))
    with pytest.raises(ValueError, match="give dim="):
        hsicov.cov(cube)
    assert hsicov.cov(cube, dim="band").shape == (6, 6)


def test_keywords_replace_the_lists_of_the_attributes(scene):
    x = scene()
    cube = labelled(x).assign_attrs(scale_factor=NM)
    s = hsicov.stats(cube, gains=NM, wavelengths=NM)
    assert_array_equal(s.wavelengths, NM)
    assert_allclose(s.mean, x.mean((0, 1)) * NM)


def test_a_detector_leaves_out_the_bad_bands_of_its_cube(scene):
    x = scene()
    cube = xr.DataArray(x, dims=BANDS_LAST, coords=along_bands("good_wavelengths", FLAGS))
    assert_allclose(hsicov.rx(cube, hsicov.stats(x)), hsicov.rx(x[..., FLAGS == 1]), rtol=1e-5)


def test_float16_holds_its_fill_rounded(scene):
    x = scene(np.float16)
    x[0, 0, 1] = -9999
    assert hsicov.stats(labelled(x).assign_attrs(_FillValue=-9999.0)).count == 719


def test_columns_follow_the_detector():
    rng = np.random.default_rng(0)
    x, clear = rng.integers(0, 999, (20, 20, 3), "i2"), rng.random((20, 20)) < 0.9
    cube = xr.DataArray(x.transpose(1, 2, 0), dims=("crosstrack", "band", "downtrack"))
    assert_array_equal(hsicov.cov(cube, columns=1, where=clear.T), hsicov.cov(x, columns=1, where=clear))
    scores = hsicov.rx(cube, columns=1)
    assert scores.dims == ("crosstrack", "downtrack")
    assert_allclose(scores.T, hsicov.rx(x, columns=1), 1e-5)
    assert hsicov.PCA(2).fit(cube).denoise(cube).dims == cube.dims

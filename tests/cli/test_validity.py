"""Which values count: what each format declares, what the flags say, and fill that nobody declared."""

import json
from pathlib import Path

import numpy as np
import pytest
from cubes import noise, read_raster, scene, to_geotiff, write
from oracle import check, check_groups, column_labels, statistics
from program import execute, needs_gdal, refused, result, run

SHAPE = (21, 17, 5)


def check_valid(found, cube, valid, **settings):
    """`valid` marks values, or pixels."""
    marked = np.where(np.atleast_3d(valid), cube.astype(np.longdouble), np.nan)
    check(found, statistics(marked, **settings), 1e-12)


def is_quiet(found):
    return found["said"].count("\n") == 1  # the summary


def sprinkle(rng, cube, *values):
    for value in values:
        cube[rng.random(cube.shape) < 0.02] = value
    return cube


def with_corner(cube, spectrum):
    cube[-6:, :5] = spectrum
    return cube


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "i8", "f4", "f8"])
def test_lists_and_ranges(rng, interleave, dtype):
    # Wide enough for a row to be marked in parts.
    cube = rng.integers(0, 120, (5, 1100, 7)).astype(dtype)
    cube[::2, ::3] = 7
    cube[..., 2] = 3  # a dead band
    write("cube", cube, interleave, fill=[1, 2, 3, 4, 5, 6, 7])
    chosen = [1, 2, 3, 6]
    own = (cube != np.arange(1, 8))[..., chosen]
    check_valid(result("cube.hdr --bands 2-4,7"), cube[..., chosen], own)
    check_valid(result("cube.hdr --nodata 9,3,100"), cube, ~np.isin(cube, (3, 9, 100)))
    within = (cube >= 3) & (cube <= 110)
    found = result("cube.hdr --nodata 50 --valid-min 2.5 --valid-max 110 --noise right")
    check_valid(found, cube, within & (cube != 50), noise="right")
    found = result("cube.hdr --nodata 7,3 --nodata-bands all --valid-max 117")
    check_valid(found, cube, (cube <= 117) & ~np.isin(cube, (3, 7)).all(axis=2, keepdims=True))


def test_the_flags_in_a_settings_file(rng):
    cube = write("cube", sprinkle(rng, scene(rng, SHAPE), -1, -2, 30000), fill=[-1, -2])
    check_valid(result("cube.hdr"), cube, cube >= 0)
    Path("run.cfg").write_text('nodata = [-2, -1]; valid_max = 20000; nodata_bands = "any";')
    Path("again.cfg").write_text(run("-c run.cfg --print-config").stdout)
    check_valid(result("cube.hdr -c again.cfg"), cube, (cube >= 0) & (cube < 30000))
    assert "-2, -1" in run("info cube.hdr").stdout


def test_bad_flags():
    write("cube", np.ones(SHAPE, "i2"))
    refused("cube.hdr --valid-min 5 --valid-max 4 -o c.npy", 2, "--valid-min", "--valid-max")
    refused("cube.hdr --valid-min nan -o c.npy", 2, "not a number")
    refused("cube.hdr --nodata 1,,2 -o c.npy", 2, "not a number")
    refused(f"cube.hdr --nodata {','.join(map(str, range(17)))} -o c.npy", 2, "over 16")
    refused("cube.hdr --valid-min 2 -o c.npy", 1, "no pixel")


@pytest.mark.parametrize("flags", ["--nodata 1,2", "--valid-min 0", "--nodata-bands all"])
def test_shards_must_agree(rng, flags):
    write("cube", scene(rng, SHAPE), fill=1)
    run("cube.hdr --shard 1/2 -o 1.hcs")
    run(f"cube.hdr --shard 2/2 {flags} -o 2.hcs")
    refused("merge 1.hcs 2.hcs -o c.npy", 1, "--nodata")


def test_stored_units_are_noticed(rng):
    write("plain", scene(rng, SHAPE))
    write("packed", scene(rng, SHAPE), reflectance_scale_factor=10000)
    assert result("plain.hdr --scaled")["scaled"] is False
    assert "stored units" in result("packed.hdr")["said"]
    assert is_quiet(result("packed.hdr --matrix correlation"))
    found = result("packed.hdr --scaled")
    assert found["scaled"] is True and is_quiet(found)


def write_netcdf(cube, form="NETCDF4", fill=None, **attributes):
    """Returns what the netCDF4 package takes for valid."""
    netcdf = pytest.importorskip("netCDF4")
    with netcdf.Dataset("cube.nc", "w", format=form) as file:
        for name, size in zip(("y", "x", "band"), cube.shape, strict=True):
            file.createDimension(name, size)
        variable = file.createVariable("data", cube.dtype, ("y", "x", "band"), fill_value=fill)
        variable.set_auto_maskandscale(False)
        variable.setncatts(attributes)
        variable[:] = cube
    with netcdf.Dataset("cube.nc") as file:
        return ~np.ma.getmaskarray(file["data"][:])


@pytest.mark.parametrize(
    "attributes",
    [
        {"fill": -5, "missing_value": np.int16(30000)},
        {"missing_value": np.array([30000, -5], "i2")},
        {"valid_range": np.array([0, 20000], "i2"), "scale_factor": np.float32(1e-4)},
        {"fill": -5, "valid_max": np.int16(29999)},
        {"valid_min": np.int16(-4), "valid_max": np.int16(29999)},
    ],
)
def test_netcdf_conventions(rng, attributes):
    cube = sprinkle(rng, scene(rng, SHAPE), -5, 30000)
    valid = write_netcdf(cube, **attributes)
    assert (valid == ~np.isin(cube, (-5, 30000))).all()
    check_valid(result("cube.nc"), cube, valid)
    check_valid(result("cube.nc --nodata -5"), cube, cube != -5)
    check(result("cube.nc --nodata none"), statistics(cube))


@pytest.mark.filterwarnings("ignore:WARNING. valid_range")
@pytest.mark.parametrize("gain", [1e-4, -1e-4])
def test_a_range_in_scaled_units(rng, gain):
    cube = sprinkle(rng, scene(rng, SHAPE), 999, 1000, 16000, 16001)
    ends = np.sort(np.array([1000, 16000]) * gain + 0.3).astype("f4")
    write_netcdf(cube, scale_factor=np.float32(gain), add_offset=np.float32(0.3), valid_range=ends)
    check_valid(result("cube.nc"), cube, (cube >= 1000) & (cube <= 16000))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_unsigned_values_in_classic_netcdf(rng, dtype):
    top, signed = np.iinfo(dtype).max, dtype.replace("u", "i")
    cube = sprinkle(rng, noise(rng, SHAPE, dtype), top, top - 1)
    write_netcdf(
        cube.view(signed), "NETCDF3_CLASSIC", -1, _Unsigned="true", valid_range=np.array([0, -3], signed)
    )
    check_valid(result("cube.nc"), cube, cube < top - 1)


def test_signed_bytes_stored_as_unsigned(rng):
    cube = with_corner(rng.integers(-50, 50, SHAPE).astype("i1"), -128)
    write_netcdf(cube.view("u1"), "NETCDF4", 128, _Unsigned="false")
    check_valid(result("cube.nc"), cube, cube != -128)


def test_the_default_fill_of_netcdf(rng):
    cube = with_corner(scene(rng, SHAPE, "f4"), 9.969209968386869e36)
    valid = write_netcdf(cube)
    assert not valid.all()
    check_valid(result("cube.nc"), cube, valid)
    cube = with_corner(scene(rng, SHAPE), -32767)
    valid = write_netcdf(cube)
    refused("cube.nc -o c.npy", 1, "where nothing was written", "--nodata -32767")
    check_valid(result("cube.nc --nodata -32767"), cube, valid)


def test_a_faulty_range_is_refused(rng):
    write_netcdf(scene(rng, SHAPE), valid_range=np.array([9000, 7000], "i2"))
    refused("cube.nc -o c.npy", 1, "valid range", "--nodata")
    assert result("cube.nc --nodata none")["count"] == SHAPE[0] * SHAPE[1]


def write_zarr(cube, fill, **attributes):
    folder = Path("cube.zarr/data")
    folder.mkdir(parents=True)
    Path("cube.zarr/.zgroup").write_text('{"zarr_format": 2}')
    layout = {"shape": cube.shape, "chunks": cube.shape, "dtype": cube.dtype.str, "order": "C"}
    rest = {"zarr_format": 2, "compressor": None, "filters": None, "fill_value": fill}
    (folder / ".zarray").write_text(json.dumps(layout | rest))
    (folder / ".zattrs").write_text(json.dumps({"_ARRAY_DIMENSIONS": ["y", "x", "band"]} | attributes))
    cube.tofile(folder / "0.0.0")


def test_zarr_fill_and_scale(rng):
    cube = sprinkle(rng, scene(rng, SHAPE), -5)
    write_zarr(cube, -5, scale_factor=0.25, add_offset=3.0)
    check_valid(result("cube.zarr --scaled"), cube / 4 + 3, cube != -5)


def test_zeros_in_zarr_are_data(rng):
    cube = sprinkle(rng, scene(rng, SHAPE), 0)
    write_zarr(cube, 0)
    found = result("cube.zarr")
    check(found, statistics(cube))
    assert "fill_value" in found["said"] and "--nodata 0" in found["said"]


def translate(arguments):
    execute(["gdal_translate", "-q", *arguments.split()])


def masked_scene(rng, at):
    """Writes a cube with one more band, at index `at`, that is 0 where there is no data."""
    cube, valid = scene(rng, (40, 35, 5), "u2"), rng.random((40, 35)) < 0.8
    write("both", np.insert(cube, at, valid * 255, axis=2), "bsq")
    return cube, valid


@needs_gdal
@pytest.mark.parametrize(("at", "interleave"), [(5, "PIXEL"), (5, "BAND"), (3, "PIXEL")])
def test_an_alpha_band(rng, at, interleave):
    cube, valid = masked_scene(rng, at)
    layout = (
        f"-co INTERLEAVE={interleave} -co COMPRESS=DEFLATE -co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=16"
    )
    translate(f"-colorinterp_{at + 1} alpha {layout} both.img cube.tif")
    found = result("cube.tif")
    check_valid(found, cube, valid)
    assert f"band {at + 1} is marked as alpha" in found["said"]
    check_valid(result("cube.tif --bands 2,5 --noise lower"), cube[..., [1, 4]], valid, noise="lower")
    check(result("cube.tif --nodata none"), statistics(cube))
    marked = np.where(valid[..., None], cube, np.nan)
    check_groups(result("cube.tif --columns 4"), marked, column_labels(cube, 4))
    run("detect cube.tif -o rx.img")
    assert (np.isnan(read_raster("rx.img")[..., 0]) == ~valid).all()


@needs_gdal
@pytest.mark.parametrize("inside", ["YES", "NO"])
def test_a_mask_band(rng, inside):
    cube, valid = masked_scene(rng, 5)
    translate(f"-b 1 -b 2 -b 3 -b 4 -b 5 -mask 6 --config GDAL_TIFF_INTERNAL_MASK {inside} both.img cube.tif")
    assert Path("cube.tif.msk").exists() == (inside == "NO")
    check_valid(result("cube.tif --lines 3-40 --samples 4-30"), cube[2:, 3:30], valid[2:, 3:30])
    check(result("cube.tif --nodata 1"), statistics(cube))


@needs_gdal
def test_a_mask_file_beside_an_envi_cube(rng):
    cube, valid = masked_scene(rng, 5)
    translate("-of ENVI -b 1 -b 2 -b 3 -b 4 -b 5 -mask 6 both.img cube.img")
    for reader in "auto", "gdal":
        found = result(f"cube.hdr --reader {reader} --lines 3-40 --samples 4-30")
        check_valid(found, cube[2:, 3:30], valid[2:, 3:30])
    translate("-of GTiff -b 6 -ot Byte -srcwin 0 0 5 5 both.img cube.img.msk")
    refused("cube.hdr -o o.npy", 1, "cube.img.msk: is not one band of bytes with the size")
    check(result("cube.hdr --nodata none"), statistics(cube))


@needs_gdal
def test_alpha_in_a_mask_is_not_paint(rng):
    cube = write("cube", scene(rng, SHAPE))
    paint, opaque = rng.random((2, *SHAPE[:2])) < 0.7
    write("picture", (np.dstack([paint, paint, paint, opaque]) * 255).astype("u1"))
    translate("-of PNG picture.img mask.png")
    check(result("cube.hdr --mask mask.png"), statistics(cube, chosen=paint & opaque))


@needs_gdal
def test_each_band_of_a_stack_has_its_own_nodata(rng):
    cube = rng.integers(0, 20, (*SHAPE[:2], 3)).astype("u1")
    for band in range(3):
        write(f"b{band}", cube[..., band], fill=band)
        to_geotiff(f"b{band}")
    execute(["gdalbuildvrt", "-q", "-separate", "cube.vrt", "b0.tif", "b1.tif", "b2.tif"])
    check_valid(result("cube.vrt"), cube, cube != np.arange(3))


@needs_gdal
@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_special_pixels_of_isis(rng, dtype):
    codes = (
        [0, 1, 2, 65534, 65535] if dtype == "u2" else np.arange(0xFF7FFFFB, 0xFF800000, dtype="u4").view("f4")
    )
    cube = sprinkle(rng, scene(rng, SHAPE, dtype), *codes)
    cube[..., 1] = codes[0]
    write("raw", cube)
    translate("-of ISIS3 raw.img cube.cub")
    check_valid(result("cube.cub"), cube, ~np.isin(cube, codes))

"""Rasters keep their place on the ground, or get one from a geometry look-up table."""

import json
from pathlib import Path

import numpy as np
import pytest
from cubes import read_header, read_raster, scene, translate, write
from oracle import check_scores, scores, statistics
from program import execute, least_memory, needs_gdal, refused, run

SHAPE = (20, 17, 4)
MAP_INFO = ["UTM", 1, 1, 500000, 4100000, 30, 30, 11, "North", "WGS-84"]


def turned_table(cube_shape, size):
    """Samples and lines from 1, as if the scene were flown at an angle; 0 outside it."""
    y, x = np.indices((size, size)) - size / 2
    line = np.floor(0.8 * y + 0.6 * x + cube_shape[0] / 2) + 1
    sample = np.floor(0.8 * x - 0.6 * y + cube_shape[1] / 2) + 1
    inside = (line >= 1) & (line <= cube_shape[0]) & (sample >= 1) & (sample <= cube_shape[1])
    return (np.dstack([sample, line]) * inside[..., None]).astype("i4")


def through(table, raster):
    return np.pad(raster, [(1, 0), (1, 0), (0, 0)], constant_values=np.nan)[
        abs(table[..., 1]), abs(table[..., 0])
    ]


def info(path):
    return json.loads(execute(["gdalinfo", "-json", "-mdd", "all", path]).stdout)


@pytest.fixture
def cube(rng):
    return write("a", scene(rng, SHAPE))


@pytest.mark.parametrize("interleave", ["bil", "bip"])
def test_a_table_with_signs_and_fill(rng, cube, interleave):
    table = turned_table(SHAPE, 28)
    signed = table * rng.choice([-1, 1], (28, 28, 1))
    signed[:5][table[:5] == 0] = -9999
    write("a_glt", signed.astype("i2"), interleave, map_info=MAP_INFO, fill=-9999)
    run("pca a.hdr -o plain.img")
    said = run("pca a.hdr --glt {name}_glt.hdr -o x.img -o y.img").stderr
    assert "warning" not in said
    for name in ("x.img", "y.img"):
        np.testing.assert_array_equal(read_raster(name), through(table, read_raster("plain.img")))
    assert "500000, 4100000, 30, 30, 11" in read_header("x.img")["map info"]


def test_a_window_keeps_the_grid_of_the_table(cube):
    table = write("glt", turned_table(SHAPE, 28), map_info=MAP_INFO)
    run("detect a.hdr --lines 3-15 --samples 2-16 --glt glt.hdr -o x.img")
    expected = np.full((*SHAPE[:2], 1), np.nan)
    expected[2:15, 1:16] = scores(cube[2:15, 1:16], statistics(cube[2:15, 1:16]), "rx")
    check_scores(read_raster("x.img"), through(table, expected))
    assert "500000, 4100000" in read_header("x.img")["map info"]


@pytest.mark.parametrize("kind", ["turned", "scattered", "wide"])
def test_tables_of_many_strips(rng, kind):
    shape = (20000, 21, 2) if kind == "wide" else (700, 650, 2)
    write("a", scene(rng, shape))
    size = (2, 270000) if kind == "wide" else (600, 500)
    scattered = np.dstack([rng.integers(0, shape[axis] + 1, size, "i4") for axis in (1, 0)])
    if kind == "wide":
        scattered[..., 1].sort()
    table = write("glt", turned_table(shape, 900) if kind == "turned" else scattered)
    run("pca a.hdr -o plain.img")
    command = "pca a.hdr --glt glt.hdr"
    run(f"{command} -o x.img {least_memory(command, 'x.img') if kind == 'turned' else '--threads 2'}")
    np.testing.assert_array_equal(read_raster("x.img"), through(table, read_raster("plain.img")))


@pytest.mark.parametrize("step", [1, 9])
def test_a_long_line_that_runs_east(rng, step):
    write("a", scene(rng, (40000, 150 // step, 2)))
    table = write("glt", np.dstack(np.mgrid[1 : 150 // step + 1, 1:40001:step]).astype("i4"))
    run("pca a.hdr -k 1 -o plain.img")
    run("pca a.hdr -k 1 --glt glt.hdr -o x.img")
    np.testing.assert_array_equal(read_raster("x.img"), through(table, read_raster("plain.img")))


@needs_gdal
def test_a_cube_on_the_map_is_not_put_there_again(rng):
    place = "{{UTM, 1, 1, {}, 4100000, 5, 5, 11, North, WGS-84}}".format
    write("a", scene(rng, (9, 8, 2)), map_info=place(500000.004))
    write("glt", np.ones((9, 8, 2), "i4"), map_info=place(500000))
    refused("pca a.hdr --glt glt.hdr -o x.img", 1, "orthorectified")


def test_bad_tables(cube):
    table = write("glt", turned_table(SHAPE, 28))
    write("swapped", table[..., ::-1])
    write("halves", table / 2)
    write("empty", table * 0)
    refused("pca a.hdr --glt swapped.hdr -o x.img", 1, "swapped.hdr", "samples 1 to 17")
    refused("pca a.hdr --glt halves.hdr -o x.img", 1, "halves.hdr", ".5")
    refused("pca a.hdr --glt a.hdr -o x.img", 1, "two bands")
    refused("pca a.hdr --ortho -o x.img", 1, "--glt")
    refused("pca a.hdr --ortho --glt glt.hdr -o x.img", 2, "choose one")
    refused("pca a.hdr --glt glt.hdr -o x.json", 2, "no raster")
    assert "glt.hdr: has no georeferencing" in run("pca a.hdr --glt glt.hdr -o x.img").stderr
    write("table", table, map_info=MAP_INFO)
    write("mapped", through(table, cube.astype("f4")), map_info=MAP_INFO)
    refused(
        "pca mapped.hdr --glt table.hdr -o x.img", 1, "on the grid of table.hdr already", "leave out --glt"
    )
    assert "names no pixel" in run("pca a.hdr --glt empty.hdr -o x.img").stderr


@needs_gdal
def test_emit_without_clouds_on_the_map(rng):
    netcdf = pytest.importorskip("netCDF4")
    cube, table = scene(rng, SHAPE, "f4"), turned_table(SHAPE, 28)
    mask = (rng.random((*SHAPE[:2], 8)) < 0.1).astype("f4")
    mask[..., 5:7] = 0.4
    grid = [-115, 0.0005, 0, 37, 0, -0.0005]
    for path, name, values in [("rfl.nc", "reflectance", cube), ("mask.nc", "mask", mask)]:
        with netcdf.Dataset(path, "w") as file:
            axes = ("downtrack", "crosstrack", "bands", "ortho_y", "ortho_x")
            for axis, size in zip(axes, (*values.shape, 28, 28), strict=True):
                file.createDimension(axis, size)
            file.geotransform = grid
            file.spatial_ref = execute(["gdalsrsinfo", "-o", "wkt1", "EPSG:4326"]).stdout.strip()
            file.createVariable(name, "f4", axes[:3], fill_value=-9999)[...] = values
            for band, own in enumerate(["glt_x", "glt_y"]):
                file.createVariable(f"location/{own}", "i4", axes[3:], zlib=True, fill_value=0)[...] = table[
                    ..., band
                ]

    run("pca rfl.nc -k 3 --exclude mask.nc#mask#1-2 --ortho -o pca.tif")
    clear = ~mask[..., :2].any(axis=2)
    expected = scores(cube, statistics(cube, chosen=clear), "pca", components=3)
    execute(
        [
            "gdal_translate",
            "-q",
            "-of",
            "ENVI",
            "-co",
            "SUFFIX=ADD",
            "-co",
            "INTERLEAVE=BSQ",
            "pca.tif",
            "pca.img",
        ]
    )
    check_scores(read_raster("pca.img"), through(table, np.where(clear[..., None], expected, np.nan)))
    assert info("pca.tif")["geoTransform"] == grid and "4326" in info("pca.tif")["coordinateSystem"]["wkt"]

    refused("rfl.nc --exclude mask.nc -o x.bin", 1, "FILE#NAME", "/mask")
    refused("rfl.nc --exclude mask.nc#cloud -o x.bin", 1, "no array named 'cloud'", "/mask")
    assert "--ortho" in run("pca rfl.nc -o swath.img").stderr
    write("a", cube)
    run("pca a.hdr --glt rfl.nc -o x.img")
    np.testing.assert_allclose(read_raster("x.img"), through(table, read_raster("swath.img")), rtol=1e-5)


POINTS = [(0, 0, -117.25, 37.5), (17, 0, -117.125, 37.5), (0.5, 20, -117.25, 37.25), (17, 20, -117, 37.125)]


def points_of(path):
    return [
        tuple(point[key] for key in ("pixel", "line", "x", "y")) for point in info(path)["gcps"]["gcpList"]
    ]


@needs_gdal
@pytest.mark.parametrize("extension", ["tif", "img"])
def test_control_points(cube, extension):
    given = [str(word) for point in POINTS for word in ("-gcp", *point)]
    execute(["gdal_translate", "-q", "-a_srs", "EPSG:4326", *given, "a.img", "a.tif"])
    assert "warning" not in run(f"pca a.tif --lines 4-20 --samples 2-17 -o x.{extension}").stderr
    run(f"detect x.{extension} -o again.tif")
    for path in (f"x.{extension}", "again.tif"):
        assert points_of(path) == [(sample - 1, line - 3, x, y) for sample, line, x, y in POINTS]
    assert "4326" in info("again.tif")["gcps"]["coordinateSystem"]["wkt"]

    execute(["gdal_translate", "-q", "-a_srs", "EPSG:32611", *given, "a.img", "utm.tif"])
    said = run(f"pca utm.tif -o x.{extension}", 2 * (extension == "img")).stderr
    assert ("coordinate system" in said) == (extension == "img")


@needs_gdal
@pytest.mark.parametrize("extension", ["tif", "img"])
def test_rpcs(rng, cube, extension):
    axes = ["LINE", "SAMP", "LAT", "LONG", "HEIGHT"]
    rpc = {f"{axis}_{what}": rng.integers(5, 50, 1) for what in ("OFF", "SCALE") for axis in axes}
    rpc |= {f"{axis}_{what}_COEFF": rng.normal(size=20) for axis in axes[:2] for what in ("NUM", "DEN")}
    items = "".join(f'<MDI key="{key}">{" ".join(map(str, values))}</MDI>' for key, values in rpc.items())
    vrt = Path(translate("a.img", "a.vrt"))
    vrt.write_text(vrt.read_text().replace(">", f'><Metadata domain="RPC">{items}</Metadata>', 1))
    run(f"pca {translate('a.vrt', 'a.tif')} --lines 4-20 --samples 2-17 -o x.{extension}")
    run(f"detect x.{extension} -o again.tif")
    rpc["LINE_OFF"] -= 3
    rpc["SAMP_OFF"] -= 1
    for path in (f"x.{extension}", "again.tif"):
        for key, values in rpc.items():
            np.testing.assert_allclose(
                np.array(info(path)["metadata"]["RPC"][key].split(), float), values, 1e-13
            )


@needs_gdal
def test_arrays_of_latitude_and_longitude_get_a_warning(cube):
    netcdf = pytest.importorskip("netCDF4")
    with netcdf.Dataset("a.nc", "w") as file:
        for axis, size in zip(("scan", "pixel", "bands"), SHAPE, strict=True):
            file.createDimension(axis, size)
        for name in ("lat", "lon"):
            file.createVariable(name, "f4", ("scan", "pixel"))[...] = cube[..., 0] / 1000
        file.createVariable("radiance", "i2", ("scan", "pixel", "bands"))[...] = cube
        file["radiance"].coordinates = "lon lat"
    assert "no georeferencing" in run("pca a.nc -o x.tif").stderr

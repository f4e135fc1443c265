"""Masks and classes: parts of files, other grids, and vector files."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from containers import write_zarr
from cubes import read_raster, scene, translate, write
from oracle import check, check_groups, check_scores, scores, statistics
from program import PROGRAM, ROOT, cpu_only, execute, least_memory, needs_gdal, refused, result, run, words
from server import serving

SHAPE = (30, 41, 5)
EAST, NORTH, STEP = 500000, 4100000, 30
LINE, SAMPLE = np.indices(SHAPE[:2])
X, Y = EAST + STEP * (SAMPLE + 0.5), NORTH - STEP * (LINE + 0.5)  # the pixels' centres


def map_info(east=EAST, north=NORTH, step=STEP, zone=11):
    return ["UTM", 1, 1, east, north, step, step, zone, "North", "WGS-84"]


def to_tiff(name, values, *corners, system="EPSG:32611"):
    """`corners` are the outer ones of the first and the last pixel."""
    write(f"{name}-plain", values)
    place = ["-a_srs", system, "-a_ullr", *map(str, corners)]
    execute(["gdal_translate", "-q", "-co", "COMPRESS=DEFLATE", *place, f"{name}-plain.img", f"{name}.tif"])


def to_degrees(x, y):
    command = ["gdaltransform", "-s_srs", "EPSG:32611", "-t_srs", "OGC:CRS84", "-output_xy"]
    text = "".join(f"{a} {b}\n" for a, b in zip(np.ravel(x), np.ravel(y), strict=True))
    return np.loadtxt(execute(command, input=text).stdout.splitlines()).reshape(*np.shape(x), 2)


def flags(rng, shape=SHAPE[:2], share=0.5):
    return (rng.random(shape) < share).astype("u1")


@pytest.fixture
def cube(rng):
    return write("a", scene(rng, SHAPE), map_info=map_info())


def test_bands_and_repeats(rng, cube):
    many = write("many", flags(rng, (*SHAPE[:2], 6), 0.1), "bip")
    other = write("other", flags(rng, share=0.2))
    chosen = many[..., :3].any(axis=2) & ~many[..., [3, 5]].any(axis=2) & ~other.any(axis=2)
    given = "--mask many.hdr#1-3 --exclude many.img#4,6 --exclude other.hdr"
    check(result(f"a.hdr {given}"), statistics(cube, chosen=chosen))
    check_groups(result("a.hdr --classes many.hdr#2"), cube, many[..., 1])

    Path("runs").mkdir()
    Path("runs/x.cfg").write_text('mask = "../many.hdr#1-3"; exclude = ["../many.img#4,6", "../other.hdr"];')
    check(result("a.hdr -c runs/x.cfg"), statistics(cube, chosen=chosen))
    replaced = many[..., :3].any(axis=2) & ~other.any(axis=2)
    check(result("a.hdr -c runs/x.cfg --exclude other.hdr"), statistics(cube, chosen=replaced))


def test_a_file_with_that_very_name_wins(rng, cube):
    write("m", flags(rng))
    odd = write("odd", flags(rng, (*SHAPE[:2], 2)))
    os.rename("odd.img", "m.img#1")
    os.rename("odd.hdr", "m.img#1.hdr")
    check(result("a.hdr --mask m.img#1"), statistics(cube, chosen=odd.any(axis=2)))
    check(result("a.hdr --mask m.img#1#2"), statistics(cube, chosen=odd[..., 1] > 0))


def test_arrays_of_the_cubes_own_file(rng, cube):
    h5py = pytest.importorskip("h5py")
    cloud, quality = flags(rng, share=0.2), flags(rng, (3, *SHAPE[:2]))
    with h5py.File("a.h5", "w") as file:
        file.update({"radiance": cube, "flags/cloud": cloud, "quality": quality})
    found = result(
        "a.h5 --variable radiance --band-axis 3 --exclude a.h5#flags/cloud --mask a.h5#quality#2-3"
    )
    check(found, statistics(cube, chosen=(cloud == 0) & quality[1:].any(axis=0)))


@needs_gdal
def test_an_array_with_the_cubes_dimensions_in_the_other_order(rng):
    cube, mask = scene(rng, (20, 20, 5)), flags(rng, (20, 20))
    write_zarr("a.zarr", {"cube": cube, "mask": mask.T}, {"cube": ["y", "x", "band"], "mask": ["x", "y"]})
    check(result("a.zarr --mask a.zarr#mask"), statistics(cube, chosen=mask > 0))


def test_an_array_with_its_bands_first(rng, cube):
    mask = flags(rng, (2, *SHAPE[:2]))
    np.save("m.npy", mask)
    check(result("a.hdr --mask m.npy#2"), statistics(cube, chosen=mask[1] > 0))


def write_on_degrees(name, values, latitudes, longitudes):
    """As CF has it: coordinates with units, and no coordinate system."""
    axes = {"values": ["lat", "lon", "band"][: values.ndim], "lat": ["lat"], "lon": ["lon"]}
    write_zarr(name, {"values": values, "lat": latitudes, "lon": longitudes}, axes)
    Path(name, ".zmetadata").unlink()
    for axis, units in ("lat", "degrees_north"), ("lon", "degrees_east"):
        Path(name, axis, ".zattrs").write_text(json.dumps({"_ARRAY_DIMENSIONS": [axis], "units": units}))


@needs_gdal
@pytest.mark.parametrize(("dtype", "shift"), [("f4", 0), ("f8", 360)])
def test_rounded_coordinates_and_longitudes_past_180(rng, dtype, shift):
    cube, mask, step = scene(rng, SHAPE), flags(rng), 0.0005
    latitudes = (34.5 + step * (LINE[:, 0] + 0.5)).astype(dtype)
    longitudes = (shift - 117.5 + step * (SAMPLE[0] + 0.5)).astype(dtype)
    corners = (-117.5, 34.5 + step * SHAPE[0], -117.5 + step * SHAPE[1], 34.5)
    for name, values in ("cube", cube), ("mask", mask):
        write_on_degrees(f"{name}.zarr", values, latitudes, longitudes)
        to_tiff(name, values[::-1], *corners, system="EPSG:4326")
    for given in "cube.zarr --mask mask.tif", "cube.tif --mask mask.zarr":
        check(result(given), statistics(cube, chosen=mask > 0))


@needs_gdal
def test_uneven_coordinates_must_be_the_cubes(rng):
    cube, mask = scene(rng, SHAPE), flags(rng)
    latitudes, longitudes = 30 + (LINE[:, 0] / 30) ** 2, 10 + SAMPLE[0] / 40
    write_on_degrees("cube.zarr", cube, latitudes, longitudes)
    write_on_degrees("same.zarr", mask, latitudes.astype("f4"), longitudes)
    write_on_degrees("flipped.zarr", mask, latitudes[::-1], longitudes)
    write_on_degrees("even.zarr", mask, 30 + LINE[:, 0] / 30, longitudes)
    for given in "same.zarr", "flipped.zarr --no-align":
        check(result(f"cube.zarr --mask {given}"), statistics(cube, chosen=mask > 0))
    for name in "flipped.zarr", "even.zarr":
        refused(f"cube.zarr --mask {name} -o x.bin", 1, f"{name}: its coordinates are not those of cube.zarr")


def write_paletted(name, indices, *colours):
    write("indices", indices, classes=len(colours), class_lookup=np.ravel(colours))
    return translate("indices.img", name)


@needs_gdal
def test_a_palette_that_contradicts_its_indices(rng):
    cube, mask = write("a", scene(rng, SHAPE)), flags(rng)
    black, white, red = (0, 0, 0), (255, 255, 255), (255, 0, 0)
    for name in "m.png", "m.tif":
        refused(
            f"a.hdr --mask {write_paletted(name, mask, white, black)} -o c.npy",
            1,
            "mark other pixels",
            f"{name}#1",
        )
    check_groups(result("a.hdr --classes m.tif"), cube, mask)
    plain, coloured = write_paletted("p.png", mask, black, white), write_paletted("c.tif", mask, white, red)
    refused(f"a.hdr --mask {coloured} -o c.npy", 1, "index 0 is not black")
    for name in "m.png#1", plain, f"{coloured}#1":
        check(result(f"a.hdr --mask {name}"), statistics(cube, chosen=mask > 0))


@needs_gdal
def test_degrees_with_no_coordinate_system_on_a_projected_cube(rng, cube):
    degrees, mask, step = to_degrees(X, Y), flags(rng, (40, 40)), 0.001
    west, south = degrees.min(axis=(0, 1)) - step / 3
    centres = step * (np.arange(40) + 0.5)
    write_on_degrees("m.zarr", mask, south + centres, west + centres)
    samples, lines = np.moveaxis((degrees - (west, south)) // step, 2, 0).astype(int)
    check(result("a.hdr --mask m.zarr"), statistics(cube, chosen=mask[lines, samples] > 0))


def test_bad_names(rng, cube):
    write("m", flags(rng, (*SHAPE[:2], 2)))
    refused("a.hdr --mask m.hdr#3 -o x.bin", 2, "m.hdr#3", "only 2")
    for bands in ("0", "2-1", "1-", "1,,2", "1-2-3"):
        refused(f"a.hdr --mask m.hdr#{bands} -o x.bin", 2, "not a list of bands")
    refused("a.hdr --mask m.hdr# -o x.bin", 2, "nothing follows")
    refused("a.hdr --mask m.hdr#cloud -o x.bin", 1, "no array cloud")
    refused("a.hdr --mask missing.hdr#1 -o x.bin", 1, "missing.hdr:")
    refused("a.hdr --classes m.hdr -o x.json", 1, "2 bands")
    for flag in ("--mask", "--exclude", "--stats-exclude", "--glt"):
        refused(f"pca a.hdr {flag} m.hdr#1-2 -o m.img", 2, "would overwrite")


@pytest.mark.parametrize(("dtype", "fill"), [("u1", 255), ("i2", -9999), ("f4", np.nan)])
def test_nodata_is_zero_in_a_mask_alone(rng, cube, dtype, fill):
    kind = rng.integers(3, size=SHAPE[:2])
    write("m", np.choose(kind, [0, 1, fill]).astype(dtype), fill=fill)
    check(result("a.hdr --mask m.hdr"), statistics(cube, chosen=kind == 1))
    check(result("a.hdr --exclude m.hdr"), statistics(cube, chosen=kind == 0))


@pytest.mark.parametrize("method", ["pca", "mnf", "rx"])
def test_stats_exclude(rng, cube, method):
    left_out, unused = (write(name, flags(rng, share=0.1))[..., 0] > 0 for name in "se")
    command = "detect" if method == "rx" else method
    run(f"{command} a.hdr --stats-exclude s.hdr --exclude e.hdr -o x.img")
    chosen = ~left_out & ~unused
    noise = statistics(cube, chosen=chosen, noise="lowerright") if method == "mnf" else None
    expected = scores(cube, statistics(cube, chosen=chosen), method, noise=noise)
    check_scores(read_raster("x.img"), np.where(unused[..., None], np.nan, expected))


def test_stats_exclude_by_columns(rng, cube):
    left_out = write("s", flags(rng, share=0.1))[..., 0] > 0
    run("detect a.hdr --stats-exclude s.hdr --columns 2 -o x.img")
    strips = [np.s_[:, first : first + 2] for first in range(0, SHAPE[1], 2)]
    expected = [scores(cube[at], statistics(cube[at], chosen=~left_out[at]), "rx") for at in strips]
    check_scores(read_raster("x.img"), np.concatenate(expected, axis=1))


def test_stats_exclude_needs_statistics_to_change(rng, cube):
    write("s", flags(rng))
    run("a.hdr -o a.hcs")
    refused("detect a.hdr --stats a.hcs --stats-exclude s.hdr -o x.img", 2, "--stats-exclude")
    assert (
        result("a.hdr --stats-exclude s.hdr")["covariance"] == result("a.hdr --exclude s.hdr")["covariance"]
    )


@cpu_only
@pytest.mark.parametrize(("own", "other"), [(True, True), (True, False), (False, True)])
def test_envi_on_one_grid_needs_no_gdal(rng, own, other):
    cube = write("a", scene(rng, SHAPE), **{"map_info": map_info()} if own else {})
    mask = write("m", flags(rng), **{"map_info": map_info()} if other else {})
    alone = shutil.copy(PROGRAM, "hsicov")  # with no module beside it
    done = execute(
        words("a.hdr --mask m.hdr -o -", Path(alone).resolve()), env=os.environ | {"LD_DEBUG": "files"}
    )
    check(json.loads(done.stdout), statistics(cube, chosen=mask[..., 0] > 0))
    assert "gdal" not in done.stderr.replace(os.getcwd(), "")


def test_sums_of_the_first_release_still_join():
    """The stored half was made by 1.0.0, with the same flags and --lines 1-24."""
    os.symlink(ROOT / "data", "data")
    given = "data/example.hdr --bands 1-3 --mask data/classes.hdr --classes data/classes.hdr"
    run(f"{given} --lines 25-48 -o rest.hcs")
    assert result(f"merge {ROOT}/tests/formats/layers-v1.hcs rest.hcs")["groups"] == result(given)["groups"]


@needs_gdal
def test_one_grid_in_other_words_is_not_resampled(rng, cube):
    write("m", flags(rng) * 7, map_info=map_info())
    run("a.hdr --mask m.hdr --shard 1/2 -o 1.hcs")
    run(f"a.hdr --mask {translate('m.img', 'm.tif')} --shard 2/2 -o 2.hcs")
    assert result("merge 1.hcs 2.hcs")["covariance"] == result("a.hdr --mask m.hdr")["covariance"]


@needs_gdal
def test_flipped(rng, cube):
    mask = flags(rng)
    to_tiff("m", mask, EAST, NORTH - 30 * STEP, EAST + 41 * STEP, NORTH)
    found = result("a.hdr --mask m.tif")
    check(found, statistics(cube, chosen=mask[::-1] > 0))
    assert "warning" not in found["said"]
    check(result("a.hdr --mask m.tif --no-align"), statistics(cube, chosen=mask > 0))


@pytest.mark.parametrize("step", [100, 15, 0.7])
def test_coarser_and_finer(rng, cube, step):
    """At 15 m the centres lie on edges. At 0.7 m the labels do not fit in memory at once."""
    size = int(1500 / step)
    labels = rng.integers(-1, 3, (size, size)).astype("i2")
    write("m", labels, map_info=map_info(EAST - 60, NORTH + 90, step), fill=2)
    laid = labels[((NORTH + 90 - Y) / step + 1e-6).astype(int), ((X - EAST + 60) / step + 1e-6).astype(int)]
    command = "a.hdr --classes m.hdr"
    check_groups(result(f"{command} {least_memory(command)}"), cube, np.where(laid == 2, 0, laid))
    refused(f"{command} --no-align -o x.json", 1, "sizes must match")


@pytest.mark.parametrize("flag", ["mask", "exclude"])
def test_partly_covered(rng, cube, flag):
    mask = write("m", flags(rng), map_info=map_info(EAST + 4 * STEP, NORTH - 3 * STEP))[..., 0]
    chosen = np.zeros(SHAPE[:2], bool)
    chosen[3:, 4:] = mask[:-3, :-4] == (flag == "mask")
    found = result(f"a.hdr --{flag} m.hdr")
    check(found, statistics(cube, chosen=chosen))
    assert f"m.hdr: does not cover {30 * 41 - 27 * 37} of the 1230 pixels" in found["said"]
    assert "cover" not in result(f"a.hdr --{flag} m.hdr --lines 4-30 --samples 5-41")["said"]
    refused(f"a.hdr --{flag} m.hdr --lines 1-3 -o x.bin", 1, "m.hdr: covers none")


def test_another_zone(rng, cube):
    write("m", flags(rng), map_info=map_info(zone=12))
    refused("a.hdr --exclude m.hdr -o x.bin", 1, "m.hdr: covers none", "--no-align")


def test_arbitrary_coordinates_are_no_place(rng, cube):
    mask = write("m", flags(rng), map_info=["Arbitrary", 1, 1, 0, 0, 1, 1, 0, "North"])
    found = result("a.hdr --mask m.hdr")
    check(found, statistics(cube, chosen=mask[..., 0] > 0))
    write("m", mask, map_info=["Arbitrary", 1, 1, 9000, 0, 30, 30, 0, "North"])
    refused("a.hdr --mask m.hdr -o c.npy", 1, "covers none", "--no-align")
    check(result("a.hdr --mask m.hdr --no-align"), statistics(cube, chosen=mask[..., 0] > 0))


def test_a_cube_of_many_tiles_and_a_turned_layer(rng):
    cube = write("a", scene(rng, (140, 1100, 2)), map_info=map_info())
    turned = write("m", flags(rng, (1100, 140)))[..., 0]
    Path("m.vrt").write_text(
        f'<VRTDataset rasterXSize="140" rasterYSize="1100"><SRS>EPSG:32611</SRS>'
        f"<GeoTransform>{EAST},0,{STEP},{NORTH},{-STEP},0</GeoTransform>"
        '<VRTRasterBand dataType="Byte" band="1"><SimpleSource><SourceFilename>m.img</SourceFilename>'
        "</SimpleSource></VRTRasterBand></VRTDataset>"
    )
    check(result("a.hdr --mask m.vrt --threads 3"), statistics(cube, chosen=turned.T > 0))


@needs_gdal
def test_reprojected(rng, cube):
    mask = flags(rng, (100, 100))
    to_tiff("m", mask, -117.01, 37.06, -116.97, 37.02, system="EPSG:4326")
    longitude, latitude = to_degrees(X, Y).transpose(2, 0, 1)
    laid = mask[((37.06 - latitude) / 0.0004).astype(int), ((longitude + 117.01) / 0.0004).astype(int)]
    check(result("a.hdr --mask m.tif"), statistics(cube, chosen=laid > 0))


def write_polygons(name, *features):
    """Each is (its corners as samples and lines, its fields)."""
    spelt = []
    for corners, fields in features:
        sample, line = np.array([*corners, corners[0]]).T
        ring = to_degrees(EAST + STEP * sample, NORTH - STEP * line).tolist()
        geometry = {"type": "Polygon", "coordinates": [ring]}
        spelt.append({"type": "Feature", "properties": fields, "geometry": geometry})
    Path(name).write_text(json.dumps({"type": "FeatureCollection", "features": spelt}))


@pytest.fixture
def fields():
    """A triangle and a rectangle, and the labels that they give."""
    triangle = [(0, 0), (20.5, 0), (0, 20.5)], {"crop": 7, "name": "wheat"}
    rectangle = [(22.7, 3.2), (50, 3.2), (50, 19.6), (22.7, 19.6)], {"crop": 70000, "name": "rye"}
    write_polygons("f.geojson", triangle, rectangle)
    return 7 * (SAMPLE + LINE < 20) + 70000 * ((SAMPLE >= 23) & (LINE >= 3) & (LINE < 20))


@needs_gdal
@pytest.mark.parametrize("name", ["f.geojson", "f.gpkg", "f.shp"])
def test_vector_files(cube, fields, name):
    if name != "f.geojson":
        execute(["ogr2ogr", "-t_srs", "EPSG:3857" if name == "f.shp" else "EPSG:4326", name, "f.geojson"])
    check(result(f"a.hdr --mask {name}"), statistics(cube, chosen=fields > 0))
    check(result(f"a.hdr --exclude {name}"), statistics(cube, chosen=fields == 0))
    check_groups(result(f"a.hdr --classes {name}#crop"), cube, fields)


@needs_gdal
@pytest.mark.parametrize("name", ["f.geojson", "f.gpkg"])
def test_a_shape_of_many_vertices_names_its_budget(cube, name):
    edge = [(sample, 0) for sample in np.linspace(0, 20.5, 20_000 if name == "f.geojson" else 150_000)]
    write_polygons("f.geojson", ([*edge, (0, 20.5)], {"note": 'a "}" or ['}))
    if name == "f.gpkg":
        execute(["ogr2ogr", "--config", "OGR_GEOJSON_MAX_OBJ_SIZE", "0", name, "f.geojson"])
    command = f"a.hdr --mask {name}"
    refused(f"{command} --memory 16M -o c.npy", 2, name, "vertices")
    check(result(f"{command} {least_memory(command)}"), statistics(cube, chosen=SAMPLE + LINE < 20))


def write_boxes(*boxes):
    """Each is (west, south, east, north), and is labelled with its number from 1."""
    rings = [[[w, s], [e, s], [e, n], [w, n], [w, s]] for w, s, e, n in boxes]
    features = [
        {"type": "Feature", "properties": {"n": n}, "geometry": {"type": "Polygon", "coordinates": [ring]}}
        for n, ring in enumerate(rings, 1)
    ]
    Path("f.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))


@needs_gdal
@pytest.mark.parametrize("shift", [0, 360])
def test_borders_far_longer_than_the_scene(cube, shift):
    write_boxes(
        (shift - 180, -90, shift + 180, 90), (shift - 125, 37.042, shift - 100, 45), (-30, -5, -20, 5)
    )
    check_groups(result("a.hdr --classes f.geojson#n"), cube, 1 + (to_degrees(X, Y)[..., 1] > 37.042))


def test_many_polygons_over_many_windows_across_the_antimeridian(rng):
    shape = (600, 1000)
    grid = ["Geographic Lat/Lon", 1, 1, 175, 6, 0.01, 0.01, "WGS-84"]
    cube = write("a", scene(rng, (*shape, 2)), map_info=grid)
    wests = (175 + np.arange(20) / 2 + 180) % 360 - 180
    write_boxes(*((west, 5.8 - row / 5, west + 0.5, 6 - row / 5) for row in range(30) for west in wests))
    found = result("a.hdr --classes f.geojson#n")["groups"]
    means = cube.reshape(30, 20, 20, 50, 2).mean(axis=(1, 3)).reshape(-1, 2)
    np.testing.assert_allclose([group["mean"] for group in found], means, rtol=1e-13)


@needs_gdal
@pytest.mark.parametrize("name", ["f.geojson", "f.gpkg", "f.shp"])
def test_the_later_of_overlapping_features_wins(rng, name):
    """There are enough of them for a GeoPackage's spatial index to list them in another order."""
    grid = ["Geographic Lat/Lon", 1, 1, 0, 60, 1, 1, "WGS-84"]
    cube = write("a", scene(rng, (60, 60, 2)), map_info=grid)
    corners = rng.integers(0, 50, (300, 2)).tolist()
    write_boxes(*((left, 50 - top, left + 10, 60 - top) for top, left in corners), (170, 0, 171, 1))
    if name != "f.geojson":
        execute(["ogr2ogr", name, "f.geojson"])
    labels = np.zeros((60, 60), int)
    for label, (top, left) in enumerate(corners, 1):
        labels[top : top + 10, left : left + 10] = label
    found = result(f"a.hdr --classes {name}#n --ddof 0")["groups"]
    means = [cube[labels == label].mean(axis=0) for label in np.unique(labels[labels > 0])]
    np.testing.assert_allclose([group["mean"] for group in found], means, rtol=1e-13)


@needs_gdal
def test_a_circle_of_arcs(cube):
    points = [(EAST + 15 + east, NORTH - 465) for east in (290, 910, 290)]
    ring = ",".join(f"{x} {y}" for x, y in points)
    Path("f.csv").write_text(f'n,WKT\n1,"CURVEPOLYGON(CIRCULARSTRING({ring}))"\n')
    execute(["ogr2ogr", "-a_srs", "EPSG:32611", "f.gpkg", "f.csv"])
    check(
        result("a.hdr --mask f.gpkg"),
        statistics(cube, chosen=np.hypot(X - EAST - 615, Y - NORTH + 465) < 310),
    )


@needs_gdal
def test_parts_of_urls(rng, cube, fields, monkeypatch):
    many = write("many", flags(rng, (*SHAPE[:2], 3)))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        url = f"http://127.0.0.1:{server.server_port}"
        found = result(f"a.hdr --exclude {url}/many.hdr#2 --classes {url}/f.geojson#crop")
    check_groups(found, cube, fields, chosen=many[..., 1] == 0)


@needs_gdal
def test_a_geopackage_of_several_layers(cube, fields):
    execute(["ogr2ogr", "-nln", "all", "f.gpkg", "f.geojson"])
    execute(["ogr2ogr", "-update", "-nln", "wheat", "-where", "crop = 7", "f.gpkg", "f.geojson"])
    refused("a.hdr --mask f.gpkg -o x.bin", 1, "all, wheat")
    check(result("a.hdr --mask f.gpkg#wheat"), statistics(cube, chosen=fields == 7))
    check_groups(result("a.hdr --classes f.gpkg#all#crop"), cube, fields)


@needs_gdal
def test_bad_vector_files(cube, fields):
    refused("a.hdr --classes f.geojson -o x.json", 1, "FILE#FIELD", "crop, name")
    refused("a.hdr --classes f.geojson#kind -o x.json", 1, "no field kind", "crop, name")
    refused("a.hdr --mask f.geojson#name -o x.json", 1, '"wheat"')
    refused("a.hdr --mask f.geojson --no-align -o x.bin", 2, "--no-align")
    write("swath", cube)
    refused("swath.hdr --mask f.geojson -o x.bin", 1, "swath.hdr has no georeferencing")
    Path("cut.geojson").write_text(Path("f.geojson").read_text()[:-99])
    refused("a.hdr --exclude cut.geojson -o x.bin", 1, "cut.geojson")

    write_polygons("far.geojson", ([(100, 0), (110, 0), (100, 10)], {}))
    refused("a.hdr --mask far.geojson -o x.bin", 1, "far.geojson: no chosen pixel")
    found = result("a.hdr --exclude far.geojson")
    check(found, statistics(cube))
    assert "leaves out nothing" in found["said"]


@needs_gdal
@pytest.mark.parametrize("coordinate", ["null", "NaN", '"east"'])
def test_a_vertex_that_is_no_number(cube, fields, coordinate):
    collection = json.loads(Path("f.geojson").read_text())
    collection["features"][1]["geometry"]["coordinates"][0][2][0] = "gap"
    Path("f.geojson").write_text(json.dumps(collection).replace('"gap"', coordinate))
    refused("a.hdr --mask f.geojson -o x.bin", 1, "f.geojson", "not a number")


@needs_gdal
def test_an_area_that_is_drawn_as_a_line(cube, fields):
    execute(["ogr2ogr", "-nlt", "LINESTRING", "lines.gpkg", "f.geojson"])
    refused("a.hdr --mask lines.gpkg -o x.bin", 1, "closed line", "-nlt POLYGON")
    execute(["ogr2ogr", "-nlt", "POLYGON", "areas.gpkg", "lines.gpkg"])
    check(result("a.hdr --mask areas.gpkg"), statistics(cube, chosen=fields > 0))


@needs_gdal
@pytest.mark.parametrize(("name", "settings"), [("m.jpg", []), ("m.tif", ["COMPRESS=JPEG"])])
def test_a_lossy_mask(rng, cube, name, settings):
    write("plain", 255 * flags(rng))
    translate("plain.img", name, *settings)
    refused(f"a.hdr --mask {name} -o x.bin", 1, name, "lossy", f"{name}#1")
    check(result(f"a.hdr --mask {name}#1"), statistics(cube, chosen=read_raster(name)[..., 0] > 0))


def test_a_mask_of_another_swath(rng):
    def write_swath(name, values, north):
        arrays = {"values": values, "lat": north - (LINE + SAMPLE / 5) / 1e3, "lon": 10 + SAMPLE / 1e3}
        dimensions = {key: ["y", "x", "band"][: array.ndim] for key, array in arrays.items()}
        write_zarr(name, arrays, dimensions)

    cube, mask = scene(rng, SHAPE), flags(rng)
    write_swath("a.zarr", cube, 50)
    write_swath("own.zarr", mask, 50)
    write_swath("other.zarr", mask, 51)
    check(result("a.zarr --mask own.zarr#values"), statistics(cube, chosen=mask > 0))
    refused("a.zarr --mask other.zarr#values -o x.bin", 1, "other.zarr", "--no-align")
    check(result("a.zarr --mask other.zarr#values --no-align"), statistics(cube, chosen=mask > 0))

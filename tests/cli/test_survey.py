"""The plume survey, its lists and outlines, the air mass, and masks on a swath."""

import csv
import json
import shutil
from pathlib import Path

import gas
import numpy as np
import pytest
import survey
from cubes import AXES, FILL, read_raster, write
from program import cpu_only, execute, least_memory, needs_gdal, refused, result, run
from survey import NM, K

pytestmark = cpu_only

SURVEY = "plume a.hdr --absorption k.txt --pixel-size 60 --wind 3"
FIELDS = ["plume", "line", "sample", "pixels", "peak_ppm_m", "mass_kg", "mass_error_kg", "rate_kg_h"]
FWHM = np.full(len(NM), 12.0)
UTM = "{UTM, 1, 1, 600000, 3550000, 60, 60, 13, North, WGS-84}"


def write_cube(cube, interleave="bil", **keys):
    return write("a", cube, interleave, wavelength=NM, fwhm=FWHM, fill=FILL, **keys)


@pytest.fixture
def cube(rng):
    np.savetxt("k.txt", np.c_[NM, K])
    return write_cube(survey.scene(rng)[0])


def read_list(path="p.csv"):
    with open(path) as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


def check(command, maps, rows):
    run(f"{command} -o e.img -o p.csv")
    np.testing.assert_allclose(read_raster("e.img"), maps, rtol=2e-4, atol=0.02)
    assert len(rows) >= 2
    np.testing.assert_allclose([[row[key] for key in FIELDS] for row in read_list()], rows, rtol=1e-4)


@pytest.mark.parametrize("interleave", AXES)
def test_survey(cube, interleave):
    write_cube(cube, interleave)
    check(SURVEY, *survey.run(cube))
    assert [list(row) for row in read_list()] == [FIELDS] * 2
    listed = result(f"{SURVEY} --filter survey")["plumes"]
    assert listed == [pytest.approx(row) for row in read_list()]


def test_fill_masks_and_a_wild_value(rng, cube):
    valid, eligible = rng.random((2, *cube.shape[:2])) > 0.05
    masked = ~valid & (rng.random(valid.shape) < 0.5)
    cube[~valid & ~masked, 5] = FILL
    cube[100, 3, 2], valid[100, 3], eligible[100, 3] = 1e20, False, True
    write_cube(cube)
    write("cloud", masked.astype("u1"))
    write("known", (~eligible).astype("u1"))
    check(f"{SURVEY} --exclude cloud.hdr --stats-exclude known.hdr", *survey.run(cube, valid, eligible))


def test_a_window_counts_in_the_cube(cube):
    maps, rows = survey.run(cube[10:140, 2:38])
    rows[:, 1:3] += (10, 2)
    check(f"{SURVEY} --lines 11-140 --samples 3-38", maps, rows)


def test_threads_and_memory_change_nothing(rng, cube):
    write_cube(survey.scene(rng, 400, 70)[0])
    run(f"{SURVEY} --threads 3 -o one.img -o one.csv")
    least = least_memory(f"{SURVEY} --filter survey", "two.img")
    assert "70 of 70" not in run(f"{SURVEY} {least} -v -o two.img -o two.csv").stderr
    for kind in ("img", "csv"):
        assert Path(f"one.{kind}").read_bytes() == Path(f"two.{kind}").read_bytes()


def transmittance(table):
    fine = np.linspace(2000, 2600, 3000)
    radiances = np.exp(-4 * np.log(2) * ((fine - NM[:, None]) / FWHM[:, None]) ** 2) @ table
    return (radiances / radiances[:, :1]).T


def write_lines(rng, name="t"):
    """A table whose strong lines saturate."""
    gas.write_table(rng, name)
    depths = rng.exponential(1, 3000) ** 2 * np.interp(np.linspace(2000, 2600, 3000), NM, -K) / 1e5
    table = np.exp(-np.outer(depths, gas.LEVELS))
    table.tofile(f"{name}.lut")
    return table


def test_a_table_saturates_and_follows_the_air_mass(rng):
    table = write_lines(rng)
    depths = np.log(table[:, :1] / table[:, 4:5]) / 4000
    longer = transmittance(table * np.exp(-depths * (3 / 2.1 - 1) * (gas.LEVELS + 15000)))
    cube, ppmm = survey.scene(
        rng, transmit=lambda c: np.dstack([np.interp(c, gas.LEVELS, t) for t in longer.T])
    )
    write_cube(cube)
    command = "plume a.hdr --absorption t.hdr --pixel-size 60 --wind 3 --sun-zenith 60"
    check(command, *survey.run(cube, transmittance=longer))
    true = survey.KG * 16.04 * 3600 * ppmm[read_raster("e.img")[..., 2] > 0].sum()
    assert sum(row["mass_kg"] for row in read_list()) == pytest.approx(true, rel=0.05)
    assert "air mass of 3.000 from the options" in Path("e.img.hdr").read_text()
    run("plume a.hdr --absorption t.hdr --filter classic --sun-zenith 60 --wavelengths 2000-2500 -o c.img")
    k = 1e5 * np.polyfit(gas.LEVELS, np.log(longer), 1)[0]
    expected = gas.filtered(cube[:, 12].astype(float), k, "classic")
    np.testing.assert_allclose(read_raster("c.img")[:, 12], expected, atol=0.01)


def test_an_invented_gas(rng):
    """It is too weak for methane, and its file ends before the cube does."""
    write_cube(survey.scene(rng, transmit=lambda c: np.exp(c[..., None] * K / 1e5))[0])
    np.savetxt("k.txt", np.c_[NM, K / 20][3:])
    refused(f"{SURVEY} -o p.csv", 1, "too weak")
    found = result(f"{SURVEY} --molar-mass 44 -o e.img -o p.csv")
    assert found["bands"] == list(range(4, 24))
    true = survey.KG * 44 * 3600 * 20 * survey.scene(rng)[1][read_raster("e.img")[..., 2] > 0].sum()
    assert sum(row["mass_kg"] for row in read_list()) == pytest.approx(true, rel=0.05)


@pytest.mark.parametrize("trouble", ["dead elements", "dead band", "empty column", "short", "integers"])
def test_the_mass_survives(rng, cube, trouble):
    cube, ppmm = survey.scene(rng, 100 if trouble == "short" else 150)
    if trouble == "dead elements":
        cube[:, 12, 15], cube[:, 13, 4], cube[:, 28, 17] = np.nan, FILL, 0.25
    if trouble == "dead band":
        cube[..., 15] = FILL
    if trouble == "empty column":
        cube[3:, 20] = FILL
    write_cube(cube)
    if trouble == "integers":
        write_cube(
            (cube * 8000 + 100).astype("u2"),
            data_gain_values=[1 / 8000] * 23,
            data_offset_values=[-1 / 80] * 23,
        )
    run(f"{SURVEY} -o e.img -o p.csv")
    labels = read_raster("e.img")[..., 2]
    assert np.flatnonzero(np.isnan(labels).any(axis=0)).tolist() == [20] * (trouble == "empty column")
    true = [survey.KG * 16.04 * 3600 * ppmm[labels == number].sum() for number in (1, 2)]
    assert [row["mass_kg"] for row in read_list()] == pytest.approx(true, rel=0.1)


def test_a_plume_that_fills_its_columns_has_no_mass(cube):
    refused(f"{SURVEY} --lines 15-64 -o p.csv", 1, "at least 100 --lines")
    cube[64:, :20] = cube[:14, :20] = FILL
    write_cube(cube)
    assert [plume["mass_kg"] is None for plume in result(f"{SURVEY} -o p.csv")["plumes"]] == [True, False]


def test_no_plume_is_an_empty_list(rng, cube):
    write_cube(survey.scene(rng, transmit=lambda _: 1)[0])
    run(f"{SURVEY} -o p.csv")
    assert Path("p.csv").read_text() == ",".join(FIELDS) + "\n"
    if shutil.which("ogrinfo"):
        write_table()
        run(f"{SURVEY} --glt glt.hdr -o p.geojson")
        run(f"{SURVEY} --glt glt.hdr -o p.geojson -o p.gpkg")
        assert json.loads(Path("p.geojson").read_text())["features"] == []
        assert "Feature Count: 0" in execute(["ogrinfo", "-so", "-al", "p.gpkg"]).stdout


def test_refusals(rng, cube):
    plain = "plume a.hdr --absorption k.txt"
    refused(f"{plain} -o p.csv", 2, "--pixel-size")
    refused(f"{SURVEY} --filter classic -o p.csv", 2, "must be survey")
    refused(f"{SURVEY} -o e.img", 2, "--wind")
    refused(f"{SURVEY} --columns 4 -o p.csv", 2, "--columns")
    refused(f"{SURVEY} --lines 1-9 -o p.csv", 1, "--lines")
    refused(f"{plain} --sun-zenith 30 -o e.img", 2, "radiance table")
    refused("plume a.hdr --molar-mass 44 -o e.img", 2, "--absorption")
    write_lines(rng)
    refused("plume a.hdr --absorption t.hdr --view-zenith 9 -o e.img", 2, "--sun-zenith")
    refused("plume a.hdr --absorption t.hdr --geometry a.hdr -o e.img", 1, "OBS")


def write_table():
    """The swath turned by 25 degrees. Returns the line and the sample that each pixel of the map shows."""
    y, x = np.mgrid[-80:80, -55:55] + 0.5
    line, sample = np.floor([0.906 * y - 0.423 * x + 75, 0.423 * y + 0.906 * x + 20]).astype(int)
    shown = (line >= 0) & (line < 150) & (sample >= 0) & (sample < 40)
    write("glt", (np.dstack([sample + 1, line + 1]) * shown[..., None]).astype("i4"), map_info=UTM)
    return line, sample, shown


def utm_to_degrees(line, sample):
    point = f"{600000 + 60 * (sample + 0.5)} {3550000 - 60 * (line + 0.5)}"
    said = execute(["gdaltransform", "-s_srs", "EPSG:32613", "-t_srs", "EPSG:4326"], input=point).stdout
    return [float(word) for word in said.split()[:2]]


@needs_gdal
@pytest.mark.parametrize("path", ["p.geojson", "p.gpkg"])
@pytest.mark.parametrize("flags", ["--glt glt.hdr --pixel-size 60", "--columns 1"])
def test_outlines_are_the_rasters(cube, path, flags):
    refused(f"{SURVEY} -o {path}", 2, "--glt")
    write_table()
    if "glt" not in flags:
        write_cube(cube, map_info=UTM)
    run(f"plume a.hdr --absorption k.txt {flags} -o {path}")
    rows = result(f"plume a.hdr --absorption k.txt {flags} -o e.img -o p.csv")
    assert rows["pixel_size"] == pytest.approx(60, rel=1e-3)
    maps = read_raster("e.img")
    write("drawn", np.zeros(maps.shape[:2], "f4"), "bsq", map_info=UTM)
    execute(f"ogr2ogr -t_srs EPSG:32613 utm.gpkg {path}".split())
    execute(["gdal_rasterize", "-q", "-a", "plume", "utm.gpkg", "drawn.img"])
    np.testing.assert_array_equal(np.fromfile("drawn.img", "f4"), np.nan_to_num(maps[..., 2]).ravel())
    first = read_list()[0]
    peak = np.unravel_index(np.nanargmax(maps[..., 0]), maps.shape[:2])
    assert [first["lon"], first["lat"]] == pytest.approx(utm_to_degrees(*peak), abs=1e-7)


@needs_gdal
@pytest.mark.parametrize("mask", ["north.hdr", "north.geojson"])
def test_a_mask_on_the_map_is_laid_on_the_swath(cube, mask):
    write_table()
    write(
        "north",
        np.repeat([1, 0], [30 * 60, 60 * 60]).reshape(90, 60).astype("u1"),
        map_info=UTM.replace("60, 60", "120, 120"),
    )
    ring = [utm_to_degrees(*corner) for corner in ((-9, -9), (-9, 120), (59.5, 120), (59.5, -9), (-9, -9))]
    Path("north.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    found = result(f"{SURVEY} --glt glt.hdr --exclude {mask} -o e.img -o p.csv")
    y, x = np.mgrid[-75:75, -20:20] + 0.5
    assert found["masked"] == pytest.approx((0.906 * y + 0.423 * x < -20).sum(), abs=15)
    scored = ~np.isnan(read_raster("e.img")[..., 0])
    assert not scored[:59].any() and (scored[61:] == write_table()[2][61:]).all()
    assert [round(plume["line"], -1) for plume in found["plumes"]] in ([100], [110])


def write_emit(path, name, values, **attributes):
    """A granule that lies across the date line."""
    y, x = np.mgrid[:150, :40]
    with pytest.importorskip("netCDF4").Dataset(path, "w") as file:
        file.setncatts(attributes)
        for axis, size in zip(("downtrack", "crosstrack", "bands"), values.shape, strict=True):
            file.createDimension(axis, size)
        arrays = {
            name: values,
            "location/lon": (179.988 + x / 1000 + 180) % 360 - 180,
            "location/lat": 40 - y / 2000,
        }
        arrays |= {"location/glt_x": (x + 1).astype("i4"), "location/glt_y": (y + 1).astype("i4")}
        for key, array in arrays.items():
            file.createVariable(key, array.dtype, ("downtrack", "crosstrack", "bands")[: array.ndim])[:] = (
                array
            )
        for key, array in {"wavelengths": NM, "fwhm": FWHM}.items() if name == "radiance" else ():
            file.createVariable(f"sensor_band_parameters/{key}", "f8", "bands")[:] = array


@needs_gdal
def test_emit_needs_no_flags(rng, cube):
    write_lines(rng)
    # At this solstice the sun is 23.44 degrees south, and crosses the date line 2 minutes before midnight.
    write_emit("rad.nc", "radiance", cube, time_coverage_start="2023-12-21T23:58:00+0000")
    command = "plume rad.nc --absorption t.hdr"
    found = result(f"{command} -o p.geojson")
    assert found["air_mass"]["sun_zenith"] == pytest.approx(39.9625 + 23.44, abs=0.02)
    assert found["pixel_size"] == 60
    for plume in found["plumes"]:
        assert plume["lon"] % 360 == pytest.approx(179.988 + (plume["sample"] - 1) / 1000)
        assert plume["lat"] == pytest.approx(40 - (plume["line"] - 1) / 2000)
    parts = json.loads(Path("p.geojson").read_text())["features"][0]["geometry"]["coordinates"]
    assert {round(np.array(part[0])[:, 0].mean()) for part in parts} == {-180, 180}
    assert result(f"{command} --no-air-mass")["air_mass"] is None
    write_emit("obs.nc", "obs", np.broadcast_to(np.arange(11, dtype="f4") * 10, (150, 40, 11)))
    given = result(f"{command} --geometry obs.nc")["air_mass"]
    assert given == {"value": pytest.approx(2.369585), "sun_zenith": 40, "view_zenith": 20, "from": "obs.nc"}
    write_emit("rad.nc", "radiance", cube, time_coverage_start="2023-12-21T12:00:00+0000")
    refused(f"{command} -o e.img", 1, "--sun-zenith", "--no-air-mass")


@needs_gdal
def test_other_products_say_where_the_sun_was(rng, cube):
    h5py = pytest.importorskip("h5py")
    write_lines(rng)
    y, x = np.mgrid[:150, :40]
    with h5py.File("prisma.he5", "w") as file:
        swath = file.create_group("HDFEOS/SWATHS/PRS_L1_HCO")
        swath["Data Fields/SWIR_Cube"] = (cube * 8000 + 9).astype("u2").transpose(1, 2, 0)
        swath["Geolocation Fields/Longitude_SWIR"], swath["Geolocation Fields/Latitude_SWIR"] = (
            x.T / 100,
            y.T / 100,
        )
        file.attrs.update(
            List_Cw_Swir=NM,
            List_Fwhm_Swir=FWHM,
            ScaleFactor_Swir=8000.0,
            Offset_Swir=0.0,
            Sun_zenith_angle=50.0,
        )
    with h5py.File("tanager.h5", "w") as file:
        swath = file.create_group("HDFEOS/SWATHS/HYP")
        swath["Data Fields/toa_radiance"] = cube.transpose(2, 0, 1)
        swath["Data Fields/toa_radiance"].attrs.update(wavelengths=NM, fwhm=FWHM)
        swath["Data Fields/sun_zenith"], swath["Data Fields/sensor_zenith"] = x * 0 + 50.0, x * 0 + 12.0
        swath["Geolocation Fields/Longitude"], swath["Geolocation Fields/Latitude"] = x / 100, y / 100
    execute(["gdal_translate", "-q", "a.img", "ENMAP01-L1B-SPECTRAL_IMAGE_SWIR.TIF"])
    band = "<bandID><wavelengthCenterOfBand>{}</wavelengthCenterOfBand><FWHMOfBand>12</FWHMOfBand></bandID>"
    bands = "".join(map(band.format, NM))
    angles = "<sunElevationAngle><center>40</center></sunElevationAngle>"
    angles += "<acrossOffNadirAngle><center>-12</center></acrossOffNadirAngle>"
    xml = f"<specific>{angles}<bandCharacterisation>{bands}</bandCharacterisation></specific>"
    Path("ENMAP01-L1B-METADATA.XML").write_text(f"<level_X>{xml}</level_X>")
    products = {
        "prisma.he5": (0, 30),
        "tanager.h5": (12, 1109.4),
        "ENMAP01-L1B-SPECTRAL_IMAGE_SWIR.TIF": (12, 30),
    }
    for path, (view, size) in products.items():
        found = result(f"plume {path} --absorption t.hdr --filter survey")
        assert (found["air_mass"]["sun_zenith"], found["air_mass"]["view_zenith"]) == (50, view)
        assert found["pixel_size"] == pytest.approx(size, rel=1e-3)
        first = found["plumes"][0]
        if "ENMAP" not in path:
            assert (first["lon"], first["lat"]) == pytest.approx(
                ((first["sample"] - 1) / 100, (first["line"] - 1) / 100)
            )


@pytest.mark.parametrize("path", ["fields.geojson", "fields.gpkg"])
def test_the_layers_of_others_are_not_replaced(cube, path):
    Path(path).write_text('{"type": "FeatureCollection", "features": []}')
    refused(f"{SURVEY} -o {path}", 2, "--overwrite")

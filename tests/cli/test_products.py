"""Products open with no flags. Each writer here makes a stand-in: the maker's layout, with made-up pixels."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from cubes import scene, write, write_header
from oracle import check, statistics
from program import execute, needs_gdal, refused, result, run

h5py = pytest.importorskip("h5py")
netCDF4 = pytest.importorskip("netCDF4")
pytestmark = needs_gdal

LINES, SAMPLES = 13, 11
NM = np.array([420, 680, 940, 1400, 1900, 2300], "f4")
FWHM = np.array([5, 6, 7, 8, 9, 10], "f4")
GOOD = np.array([1, 1, 1, 0, 0, 1], "u1")
GRID = [600000, 30, 0, 7000000, 0, -30]  # in UTM zone 33 south
EPSG = 32733


@dataclass
class Expected:
    path: str
    product: str
    values: np.ndarray  # scaled, with NaN for fill
    wavelengths: np.ndarray = field(default_factory=NM.copy)
    good: np.ndarray | None = None
    mapped: bool = False
    has_widths: bool = True
    flags: str = ""


def stored(rng, dtype, fill):
    """A cube with fill in a corner, and the same with NaN there."""
    cube = scene(rng, (LINES, SAMPLES, len(NM)), dtype)
    values = cube.astype("f8")
    cube[:3, :4], values[:3, :4] = fill, np.nan
    return cube, values


def wkt():
    return execute(["gdalsrsinfo", "-o", "wkt1", "--single-line", f"EPSG:{EPSG}"]).stdout.strip()


def write_netcdf(path, variables, **attributes):
    """Each variable is (its dimensions' names, its values, its attributes)."""
    with netCDF4.Dataset(path, "w") as file:
        file.setncatts(attributes)
        for name, (dimensions, values, own) in variables.items():
            for dimension, size in zip(dimensions.split(), np.shape(values), strict=True):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, size)
            variable = file.createVariable(name, values.dtype, dimensions.split(), fill_value=own.get("fill"))
            variable.set_auto_maskandscale(False)
            variable.setncatts({key: value for key, value in own.items() if key != "fill"})
            variable[...] = values


def write_hdf5(path, arrays, attributes):
    with h5py.File(path, "w") as file:
        file.update(arrays)
        for owner, own in attributes.items():
            file[owner].attrs.update(own)


def emit(rng):
    cube, values = stored(rng, "f4", -9999)
    table = ("ortho_y ortho_x", np.ones((4, 5), "i4"), {"fill": 0})
    variables = {
        "reflectance": ("downtrack crosstrack bands", cube, {"fill": -9999}),
        "sensor_band_parameters/wavelengths": ("bands", NM, {"units": "nm"}),
        "sensor_band_parameters/fwhm": ("bands", FWHM, {"units": "nm"}),
        "sensor_band_parameters/good_wavelengths": ("bands", GOOD, {}),
        "location/glt_x": table,
        "location/glt_y": table,
    }
    write_netcdf("emit.nc", variables, geotransform=np.array(GRID, "f8"), spatial_ref=wkt())
    return Expected("emit.nc", "EMIT L2A", values, good=GOOD)


def airborne(rng, mapping):
    cube, values = stored(rng, "f4", -9999)
    own = {"fill": -9999, "grid_mapping": mapping}
    variables = {
        mapping: ("", np.int8(0), {"spatial_ref": wkt(), "GeoTransform": " ".join(map(str, GRID))}),
        "reflectance/reflectance": ("wavelength northing easting", cube.transpose(2, 0, 1), own),
        "reflectance/wavelength": ("wavelength", NM, {}),
        "reflectance/fwhm": ("wavelength", FWHM, {}),
    }
    write_netcdf("flight.nc", variables)
    return values


def aviris(rng):
    return Expected(
        "flight.nc", "AVIRIS-3 or AVIRIS-NG L2A", airborne(rng, "transverse_mercator"), mapped=True
    )


def hytools(rng):
    return Expected("flight.nc", "HyTools", airborne(rng, "projection"), mapped=True)


def neon(rng):
    cube, values = stored(rng, "i2", -9999)
    top = "HARV/Reflectance"
    arrays = {
        f"{top}/Reflectance_Data": cube,
        f"{top}/Metadata/Ancillary_Imagery/Weather_Quality_Indicator": cube[..., :3],
        f"{top}/Metadata/Spectral_Data/Wavelength": NM,
        f"{top}/Metadata/Spectral_Data/FWHM": FWHM,
        f"{top}/Metadata/Coordinate_System/Map_Info": "UTM, 1, 1, 600000, 7000000, 30, 30, 33, South, WGS-84",
    }
    attributes = {
        top: {"Band_Window_1_Nanometers": [1340, 1445], "Band_Window_2_Nanometers": [1790, 1955]},
        f"{top}/Reflectance_Data": {"Data_Ignore_Value": -9999.0, "Scale_Factor": 10000.0},
    }
    attributes[f"{top}/Reflectance_Data"]["Dimension_Labels"] = "Line, Sample, Wavelength"
    attributes[f"{top}/Metadata/Spectral_Data/FWHM"] = {"Dimension_Labels": "Wavelength"}
    write_hdf5("neon.h5", arrays, attributes)
    return Expected("neon.h5", "NEON", values / 10000, good=GOOD, mapped=True)


def tanager(rng):
    cube, values = stored(rng, "f4", -9999)
    name = "HDFEOS/GRIDS/HYP/Data Fields/surface_reflectance"
    corners = "UpperLeftPointMtrs=(600000.0,7000000.0)\nLowerRightMtrs=(600330.0,6999610.0)"
    index = f"GROUP=GridStructure\nGROUP=GRID_1\n{corners}\nProjection=HE5_GCTP_UTM\nZoneCode=-33\n"
    arrays = {
        name: cube.transpose(2, 0, 1),
        f"{name}_uncertainty": cube.transpose(2, 0, 1) / 9,
        "HDFEOS INFORMATION/StructMetadata.0": np.bytes_(
            f"{index}END_GROUP=GRID_1\nEND_GROUP=GridStructure\nEND"
        ),
    }
    own = {"_FillValue": np.float32(-9999), "wavelengths": NM, "fwhm": FWHM, "good_wavelengths": GOOD > 0}
    write_hdf5("tanager.h5", arrays, {name: own})
    return Expected("tanager.h5", "Tanager", values, good=GOOD, mapped=True)


def prisma(rng, level, **attributes):
    """Returns the stored values of both detectors, and their wavelengths."""
    cube, values = stored(rng, "u2", 0)
    cube[5:8, :, 1] = values[5:8, :, 1] = 0  # dark, not missing
    cube[9, :, 2:] = values[9, :, 2:] = 0
    cube[..., 2] = 0  # unused
    values[..., 2] *= 0
    wavelengths = np.array([680, 420, 0, 2300, 1900, 1400], "f4")
    fields = f"HDFEOS/SWATHS/PRS_{level}_HCO/Data Fields"
    axes = (0, 2, 1) if level == "L2D" else (1, 2, 0)  # a swath has the detector first
    flags = (cube[..., :2] % 5 == 1).astype("u1")
    arrays = {f"{fields}/VNIR_PIXEL_L2_ERR_MATRIX": flags.transpose(axes)}
    arrays[f"{fields}/Cloud_Mask"] = flags[..., 0] if level == "L2D" else flags[..., 0].T
    for detector, bands in (("Vnir", slice(2)), ("Swir", slice(2, 6))):
        arrays[f"{fields}/{detector.upper()}_Cube"] = cube[..., bands].transpose(axes)
        attributes |= {f"List_Cw_{detector}": wavelengths[bands], f"List_Fwhm_{detector}": FWHM[bands]}
    write_hdf5("prisma.he5", arrays, {"/": attributes})
    return values, wavelengths


def prisma_l1(rng):
    values, nm = prisma(
        rng, "L1", ScaleFactor_Vnir=100.0, ScaleFactor_Swir=50.0, Offset_Vnir=0.0, Offset_Swir=2.0
    )
    scaled = values / np.repeat([100, 50], [2, 4]) - np.repeat([0, 2], [2, 4])
    return Expected("prisma.he5", "PRISMA L1", scaled, nm, nm > 0)


def prisma_l2d(rng):
    scales = {"L2ScaleVnirMin": 0.0, "L2ScaleVnirMax": 1.0, "L2ScaleSwirMin": 0.25, "L2ScaleSwirMax": 0.75}
    place = {"Product_ULcorner_easting": 600015.0, "Product_ULcorner_northing": 6999985.0, "Epsg_Code": EPSG}
    values, nm = prisma(rng, "L2D", **scales, **place)
    scaled = values / 65535 * np.repeat([1, 0.5], [2, 4]) + np.repeat([0, 0.25], [2, 4])
    return Expected("prisma.he5", "PRISMA L2D", scaled, nm, nm > 0, mapped=True)


def pace_l1b(rng):
    variables = {}
    for shift, part in ((-40, "blue"), (-20, "red"), (0, "SWIR")):
        cube, values = stored(rng, "f4", -32767)
        own = {"fill": -32767}
        variables[f"observation_data/rhot_{part}"] = (
            f"{part}_bands scans pixels",
            cube.transpose(2, 0, 1),
            own,
        )
        variables[f"sensor_band_parameters/{part}_wavelength"] = (
            f"{part}_bands",
            NM + shift,
            {"units": "nm"},
        )
    variables["sensor_band_parameters/SWIR_bandpass"] = ("SWIR_bands", FWHM, {"units": "nm"})
    write_netcdf("pace.nc", variables)
    return Expected("pace.nc", "PACE OCI L1B", values, flags="--variable rhot_SWIR")


def pace_l2(rng):
    cube, values = stored(rng, "i2", -32767)
    axes, own = "number_of_lines pixels_per_line wavelength_3d", {"fill": -32767, "scale_factor": 0.5}
    variables = {
        "geophysical_data/Rrs_unc": (axes, cube // 9, own),
        "geophysical_data/Rrs": (axes, cube, own),
        "sensor_band_parameters/wavelength": ("number_of_bands", NM + 1, {"units": "nm"}),
        "sensor_band_parameters/wavelength_3d": ("wavelength_3d", NM, {"units": "nm"}),
    }
    write_netcdf("pace.nc", variables)
    return Expected("pace.nc", "PACE OCI L2", values / 2, has_widths=False)


def write_tiff(path, cube, nodata=None, band=lambda _: ""):
    """`band` gives the XML of a band's metadata."""
    write("raw", cube)
    source = (
        "<SimpleSource><SourceFilename>raw.img</SourceFilename><SourceBand>{}</SourceBand></SimpleSource>"
    )
    kind = {"i": "Int16", "u": "UInt16", "f": "Float32"}[cube.dtype.kind]
    fill = "" if nodata is None else f"<NoDataValue>{nodata}</NoDataValue>"
    bands = "".join(
        f'<VRTRasterBand dataType="{kind}">{fill}{band(i)}{source.format(i + 1)}</VRTRasterBand>'
        for i in range(cube.shape[2])
    )
    place = f"<SRS>EPSG:{EPSG}</SRS><GeoTransform>{str(GRID)[1:-1]}</GeoTransform>"
    size = f'rasterXSize="{SAMPLES}" rasterYSize="{LINES}"'
    execute(["gdal_translate", "-q", f"<VRTDataset {size}>{place}{bands}</VRTDataset>", path])


def write_dlr_xml(path, element, names, rows, fill):
    bands = ""
    for row in rows:
        values = "".join(f"<{name}>{value}</{name}>" for name, value in zip(names, row, strict=True))
        bands += f"<{element}>{values}</{element}>"
    specific = (
        f"<backgroundValue>{fill}</backgroundValue><bandCharacterisation>{bands}</bandCharacterisation>"
    )
    Path(path).write_text(f'<?xml version="1.0"?><root><specific>{specific}</specific></root>')


GAINS = np.arange(1, 7) / 64
ENMAP_NAMES = ("wavelengthCenterOfBand", "FWHMOfBand", "GainOfBand", "OffsetOfBand")


def enmap(rng, path="ENMAP01-L1C-SPECTRAL_IMAGE_COG.TIF", before=()):
    cube, values = stored(rng, "u2", 0)
    write_tiff(path, cube)
    rows = [*before, *zip(NM, FWHM, GAINS, GAINS * 3, strict=True)]
    write_dlr_xml(path.split("SPECTRAL")[0] + "METADATA.XML", "bandID", ENMAP_NAMES, rows, 0)
    return Expected(path, "EnMAP", (values + 3) * GAINS, mapped=True)


def enmap_l1b(rng):
    return enmap(rng, "ENMAP01-L1B-SPECTRAL_IMAGE_SWIR.TIF", [(400, 1, 1, 0)] * 3)


def desis(rng):
    cube, values = stored(rng, "i2", -32768)
    write_tiff("DESIS-HSI-L2A-SPECTRAL_IMAGE.tif", cube)
    names = ("wavelengthCenterOfBand", "wavelengthWidthOfBand", "gainOfBand")
    write_dlr_xml("DESIS-HSI-L2A-METADATA.xml", "band", names, zip(NM, FWHM, GAINS, strict=True), -32768)
    return Expected("DESIS-HSI-L2A-SPECTRAL_IMAGE.tif", "DESIS", values * GAINS, mapped=True)


def wyvern(rng):
    cube, values = stored(rng, "u2", 65535)
    tags = '<Metadata><MDI key="wavelength">{}</MDI><MDI key="FWHM">{}</MDI></Metadata>'
    write_tiff("wyvern_dragonette_l2a.tiff", cube, 65535, lambda i: tags.format(NM[i], FWHM[i]))
    return Expected("wyvern_dragonette_l2a.tiff", "Wyvern", values / 10000, mapped=True)


def pixxel(rng):
    cube, values = stored(rng, "u2", 0)
    write_tiff("FF02_000001_L2A_006.tif", cube)
    write_header("FF02_000001_L2A_006", cube.shape, "u2", wavelength=NM, fwhm=FWHM, bbl=GOOD, fill=0)
    return Expected("FF02_000001_L2A_006.tif", "Pixxel", values / 50000, good=GOOD, mapped=True)


def place_of(command):
    run(f"{command} -o scores.tif")
    found = json.loads(execute(["gdalinfo", "-json", "scores.tif"]).stdout)
    return found.get("geoTransform"), found.get("coordinateSystem", {}).get("wkt", "")


ARRAYS = [emit, aviris, hytools, neon, tanager, prisma_l1, prisma_l2d, pace_l1b, pace_l2]


@pytest.mark.parametrize("make", [*ARRAYS, enmap, enmap_l1b, desis, wyvern, pixxel])
def test_a_product_needs_no_flags(rng, make):
    expected = make(rng)
    cube = f"{expected.path} {expected.flags}"
    info = run(f"info {cube}").stdout
    assert f"product:      {expected.product}" in info
    assert ("5 to 10 nm wide" in info) == expected.has_widths
    found = result(f"{cube} --scaled")
    check(found, statistics(expected.values), 1e-12)
    assert found["wavelengths"] == list(expected.wavelengths)
    if expected.good is not None:
        found = result(f"{cube} --scaled --bands good")
        check(found, statistics(expected.values[..., expected.good > 0]), 1e-12)
    transform, system = place_of(f"detect {cube}")
    assert transform == (GRID if expected.mapped else None)
    assert ("33S" in system) == expected.mapped


def test_one_of_prismas_cubes(rng):
    values = prisma_l2d(rng).values
    found = result("prisma.he5 --variable VNIR_Cube --scaled")
    check(found, statistics(values[..., :2]), 1e-12)
    values[9] = np.nan  # where all of the second detector is 0
    check(result("prisma.he5 --variable SWIR_Cube --scaled"), statistics(values[..., 2:]), 1e-12)
    check(result("prisma.he5 --bands 4-6 --scaled"), statistics(values[..., 3:]), 1e-12)


@pytest.mark.parametrize("level", ["L1", "L2C", "L2D"])
def test_prismas_columns_and_masks_follow_the_detector(rng, level):
    values, _ = prisma(rng, level)
    check(result("prisma.he5 --no-scaled --samples 6-7"), statistics(values[:, 5:7]))
    check(result("prisma.he5 --no-scaled --variable VNIR_Cube --lines 5-9"), statistics(values[4:9, :, :2]))
    for mask, bands in (("Cloud_Mask", 1), ("VNIR_PIXEL_L2_ERR_MATRIX", 2)):
        clear = ~(values[..., :bands] % 5 == 1).any(2)
        check(result(f"prisma.he5 --no-scaled --exclude prisma.he5#{mask}"), statistics(values[clear][None]))


def test_crosstrack_before_downtrack(rng):
    cube = scene(rng, (LINES, LINES, 3))
    cloud = (cube[..., 0] % 3 == 0).astype("u1")
    variables = {
        "cube": ("band crosstrack downtrack", cube.T, {}),
        "alike": ("crosstrack downtrack", cloud.T, {}),
        "unlike": ("downtrack crosstrack", cloud, {}),
    }
    write_netcdf("swath.nc", variables)
    for mask in ("swath.nc#alike", "swath.nc#unlike", "cloud.npy"):
        np.save("cloud.npy", cloud)
        found = result(f"swath.nc --samples 2-6 --exclude {mask}")
        check(found, statistics(cube[:, 1:6][cloud[:, 1:6] == 0][None]))
        assert ("transpose it" in found["said"]) == (mask == "cloud.npy")


def test_an_esri_header_names_its_cube(rng):
    cube = scene(rng, (LINES, SAMPLES, 3))
    cube.transpose(0, 2, 1).tofile("a.bil")
    keys = f"nrows {LINES}\nncols {SAMPLES}\nnbands 3\nnbits 16\npixeltype signedint\nbyteorder I\n"
    Path("a.hdr").write_text(keys)
    check(result("a.hdr"), statistics(cube))
    refused("a.hdr -o a.bin -o a.bil", 2, "a.bil")
    Path("a.bil").write_bytes(Path("a.bil").read_bytes()[:-2])
    refused("a.hdr -o c.npy", 1, "a.bil")


def test_pace_has_three_cubes(rng):
    pace_l1b(rng)
    refused("pace.nc -o c.npy", 2, "--variable", "rhot_blue", "rhot_red")


def test_enmaps_xml_must_fit(rng):
    path = enmap(rng, before=[(400, 1, 1, 0)]).path
    refused(f"{path} -o c.npy", 1, "its gains are in", "--no-scaled")
    assert "lists 7 bands" in result(f"{path} --no-scaled --nodata 0")["said"]
    Path("ENMAP01-L1C-METADATA.XML").write_text("<root><specific>")
    refused(f"{path} --no-scaled --wavelengths 400-900 -o c.npy", 1, "METADATA.XML")


def test_sums_made_without_the_scale_are_not_joined_with_it(rng):
    expected, xml = enmap(rng), Path("ENMAP01-L1C-METADATA.XML")
    cube = f"{expected.path} --nodata 0"
    xml.rename("away")
    run(f"{cube} --no-scaled --shard 1/2 -o without.hcs")
    Path("away").rename(xml)
    run(f"{cube} --shard 2/2 -o with.hcs")
    refused("merge without.hcs with.hcs -o c.npy", 1, "differs from")


def test_a_header_beside_a_tiff(rng):
    cube, values = stored(rng, "i2", -1)
    write_tiff("cube.tif", cube)
    keys = {"wavelength": NM / 1000, "fill": -1, "data_gain_values": GAINS}
    write_header("cube", cube.shape, "i2", **keys)
    check(result("cube.tif --scaled --wavelengths 400-1000"), statistics((values * GAINS)[..., :3]), 1e-12)
    # These describe another type, other bands and another file.
    write_header("cube", cube.shape, "f4", **keys)
    check(result("cube.tif --wavelengths 400-1000 --nodata none"), statistics(cube[..., :3]))
    write_header("cube", (LINES, SAMPLES, 7), "i2", **keys)
    refused("cube.tif --nodata -1 -o c.npy", 1, "not used", "--no-scaled")
    assert "not used" in result("cube.tif --nodata -1 --no-scaled")["said"]
    write("cube", cube, **keys)
    refused("cube.tif --wavelengths 400-1000 -o c.npy", 1, "no wavelengths")


@pytest.mark.parametrize("spelling", ["{:g} Nanometers", "Band 3 ({:g} nm)", "10m_{:g}nm", "{:g}e-3"])
def test_wavelengths_in_band_names(rng, spelling):
    cube, names = stored(rng, "i2", 1)[0], [spelling.format(nm) for nm in NM]
    write("named", cube, band_names=names)
    write_tiff("cube.tif", cube, band=lambda i: f"<Description>{names[i]}</Description>")
    for path in ("named.hdr", "cube.tif"):
        assert result(f"{path} --nodata 1").get("wavelengths") == (None if "e-3" in spelling else list(NM))


@pytest.mark.parametrize("fill", [9.969209968386869e36, np.nan, 0.0])
def test_coordinates_that_were_never_written(rng, fill):
    variables = {
        "data": ("y x band", stored(rng, "f4", np.nan)[0], {"grid_mapping": "crs"}),
        "crs": ("", np.int8(0), {"crs_wkt": wkt(), "GeoTransform": "500 2 0 900 0 -2"}),
        "x": ("x", np.full(SAMPLES, fill), {"axis": "X"}),
        "y": ("y", np.full(LINES, fill), {"axis": "Y"}),
    }
    write_netcdf("cube.nc", variables)
    assert place_of("detect cube.nc")[0] == [500, 2, 0, 900, 0, -2]


def test_x_before_y(rng):
    cube = stored(rng, "f4", np.nan)[0]
    variables = {
        "data": ("x y band", cube, {"grid_mapping": "crs"}),
        "crs": ("", np.int8(0), {"crs_wkt": wkt(), "GeoTransform": "0 1 0 0 0 -1"}),
        "x": ("x", 600015.0 + 30 * np.arange(LINES), {"axis": "X"}),
        "y": ("y", 6999985.0 - 30 * np.arange(SAMPLES), {"axis": "Y"}),
    }
    write_netcdf("cube.nc", variables)
    transform, system = place_of("detect cube.nc")
    assert transform == [600000, 0, 30, 7000000, -30, 0] and "33S" in system
    variables["y"][1][-1] -= 500
    write_netcdf("cube.nc", variables)
    assert place_of("detect cube.nc")[0] is None

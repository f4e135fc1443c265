"""Which pixels and bands count, and the flags that choose them."""

import numpy as np
import pytest
from cubes import AXES, FILL, scene, to_geotiff, with_fill, write
from oracle import check, statistics
from program import least_memory, needs_gdal, refused, result

SHAPE = (50, 61, 7)


@pytest.mark.parametrize("interleave", AXES)
@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_fill_and_dead_bands(rng, dtype, interleave):
    cube = with_fill(rng, scene(rng, SHAPE, dtype))
    cube[..., [0, 4]] = FILL
    if dtype == "f4":
        cube[9, 9, 1], cube[10, 9, 2], cube[11, 9, 6], cube[20:, :, 4] = np.nan, np.inf, -np.inf, np.nan
    write("a", cube, interleave, fill=FILL)
    found = result("a.hdr --threads 4")
    check(found, statistics(cube, FILL))
    assert found["dead_bands"] == [1, 5] and "dead bands 1,5" in found["said"]
    assert found["count"] + found["rejected"] == 50 * 61
    assert found["bytes"] == cube.nbytes


@pytest.mark.parametrize("dtype", ["i2", "f8"])
@pytest.mark.parametrize("threads", [1, 6])
def test_bands_that_come_alive_late(rng, dtype, threads):
    cube = scene(rng, (400, 300, 5), dtype)
    cube[:390, :, 1] = cube[:200, :, 3] = FILL
    write("a", cube, fill=FILL)
    command = f"a.hdr --threads {threads}"
    found = result(f"{command} {least_memory(command) if threads == 1 else ''}")
    check(found, statistics(cube, FILL))
    assert found["count"] == 3000 and "bands 2,4 cost" in found["said"]


def test_bands_that_are_never_valid_together(rng):
    cube = scene(rng, SHAPE)
    cube[:25, :, 1] = cube[25:, :, 2] = FILL
    write("a", cube, fill=FILL)
    refused("a.hdr -o c.bin --threads 6", 1, "no pixel that is valid in every band", "2-3")


def test_nodata_flag(rng):
    cube = write("a", with_fill(rng, scene(rng, SHAPE)), fill=8000)
    check(result("a.hdr --nodata header,none"), statistics(cube, 8000))
    check(result("a.hdr --nodata -9999"), statistics(cube, FILL))
    for value in ("none", "55537,none", "8000.5,none"):
        found = result(f"a.hdr --nodata {value}")
        check(found, statistics(cube))
        assert "values are -9999" not in found["said"]
        assert ("warning" in found["said"]) == ("matches nothing" in found["said"]) == (value != "none")


def test_data_near_the_ignore_value_are_not_taken_for_fill(rng):
    cube = rng.normal(8000, 5, SHAPE).astype("f4")
    cube[..., 2] = 8000
    write("a", cube, fill=8000)
    assert "--nodata" not in result("a.hdr")["said"]


def test_few_pixels(rng):
    cube = write("a", scene(rng, SHAPE))
    assert "7 pixels are no more than the 7 bands" in result("a.hdr --lines 1-1 --samples 1-7")["said"]
    assert "warning" not in result("a.hdr --lines 1-1 --samples 1-8")["said"]
    refused("a.hdr -o c.bin --lines 2-2 --samples 3-3", 1, "only one valid pixel")
    check(result("a.hdr --lines 2-2 --samples 3-3 --ddof 0"), statistics(cube[1:2, 2:3], ddof=0))
    write("a", np.full(SHAPE, FILL, "i2"), fill=FILL)
    refused("a.hdr -o c.bin", 1, "no pixel")


@pytest.mark.parametrize(
    ("flags", "bands"),
    [
        ("--bands 7,2-3", [2, 3, 7]),
        ("--bands good", [1, 2, 4, 5, 7]),
        ("--wavelengths 500-700,1000-1000", [2, 3, 4, 7]),
        ("--bands good --wavelengths 450-850", [2, 4, 5]),
    ],
)
def test_bands(rng, flags, bands):
    cube = with_fill(rng, scene(rng, SHAPE))
    write("a", cube, fill=FILL, wavelength=[0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0], bbl=[1, 1, 0, 1, 1, 0, 1])
    found = result(f"a.hdr {flags}")
    expected = statistics(cube[..., np.array(bands) - 1], FILL)
    if "--bands" not in flags:  # band 3 is bad, and has fill of its own
        cube[..., 2] = FILL
        expected = statistics(cube[..., np.array(bands) - 1], FILL)
    check(found, expected)
    assert found["bands"] == bands
    assert found["wavelengths"] == pytest.approx([300 + 100 * band for band in bands])
    assert ("bad band 3" in found["said"]) == ("--bands" not in flags)


@pytest.mark.parametrize("interleave", AXES)
def test_window(rng, interleave):
    cube = scene(rng, SHAPE)
    cube[4:40, :, 2] = FILL
    write("a", cube, interleave, fill=FILL)
    found = result("a.hdr --lines 5-40 --samples 11-61 --bands 2-3,6 --threads 3")
    check(found, statistics(cube[4:40, 10:, [1, 2, 5]], FILL))
    assert found["dead_bands"] == [3] and found["bytes"] == 36 * 51 * 3 * 2


@pytest.mark.parametrize(
    ("flags", "status", "phrase"),
    [
        ("--bands 8", 2, "band 8"),
        ("--lines 1-51", 2, "50 lines"),
        ("--samples 62-62", 2, "61 samples"),
        ("--bands good", 1, "bbl"),
        ("--wavelengths 1-2", 1, "no wavelengths"),
        ("--mask small.hdr", 1, "49 lines"),
        ("--exclude a.hdr", 1, "no valid pixel is left"),
        ("--classes a.hdr", 1, "one band"),
    ],
)
def test_choices_that_cannot_be_met(rng, flags, status, phrase):
    write("a", scene(rng, SHAPE))
    write("small", np.ones((49, 61), "u1"))
    refused(f"a.hdr -o c.bin {flags}", status, phrase)


@pytest.mark.parametrize("extension", ["hdr", pytest.param("tif", marks=needs_gdal)])
def test_masks(rng, extension):
    cube = with_fill(rng, scene(rng, SHAPE))
    mask = write("mask", (rng.random((50, 61, 3)) < 0.3).astype("f4") * -0.25, "bip")
    cloud = write("cloud", (rng.random((50, 61)) < 0.2).astype("u2") * 256)
    chosen = mask.any(axis=2) & ~cloud.any(axis=2)
    cube[chosen, 3] = FILL
    write("a", cube, fill=FILL)
    if extension == "tif":
        to_geotiff("mask")
        to_geotiff("cloud")
    found = result(f"a.hdr --mask mask.{extension} --exclude cloud.{extension} --samples 2-60 --threads 4")
    check(found, statistics(cube[:, 1:60], FILL, chosen[:, 1:60]))
    assert found["dead_bands"] == [4] and found["count"] + found["rejected"] == chosen[:, 1:60].sum()


@pytest.mark.parametrize("direction", [None, "lower"])
def test_scaled(rng, direction):
    cube, gains, offsets = scene(rng, SHAPE), rng.uniform(-2, 2, 7), rng.uniform(-99, 99, 7)
    write("a", cube, data_gain_values=gains, data_offset_values=offsets, reflectance_scale_factor=1000)
    flags = f"--bands 2-7 --noise {direction or 'none'}"
    scaled = (cube * gains + offsets) / 1000
    check(result(f"a.hdr --scaled {flags}"), statistics(scaled[..., 1:], noise=direction))
    check(result(f"a.hdr {flags}"), statistics(scaled[..., 1:], noise=direction))
    check(result(f"a.hdr --no-scaled {flags}"), statistics(cube[..., 1:], noise=direction))


@pytest.mark.parametrize("kind", [*AXES, *(pytest.param(k, marks=needs_gdal) for k in ("PIXEL", "BAND"))])
def test_compressed_inputs(rng, kind):
    cube = with_fill(rng, scene(rng, (70, 900, 7)))
    if kind in AXES:
        write("a", cube, kind, fill=FILL, file_compression=1)
    else:
        write("a", cube, fill=FILL)
        to_geotiff("a", f"INTERLEAVE={kind}")
    name = "a.hdr" if kind in AXES else "a.tif"
    check(result(name), statistics(cube, FILL))
    command = f"{name} --noise lowerleft --lines 6-69 --samples 20-890 --bands 2-4,7"
    expected = statistics(cube[5:69, 19:890, [1, 2, 3, 6]], FILL, noise="lowerleft")
    check(result(f"{command} {least_memory(command)}"), expected)
    check(result(f"{command} --threads 100"), expected)


def test_an_ignore_value_that_cannot_match_is_pointed_out(rng):
    cube = scene(rng, SHAPE, "u2")
    write("a", cube, fill=-1)
    got = result("a.hdr")
    assert got["rejected"] == 0 and "-1 is not one that uint16 can hold" in got["said"]
    assert "can hold" not in result("a.hdr --nodata 65535")["said"]


@pytest.mark.parametrize(
    ("value", "flags", "advice"),
    [
        (7, "--valid-max 6", "--valid-min and --valid-max"),
        (7, "--nodata 7", "--nodata"),
        (np.nan, "--nodata none", "for NaN and infinities"),
        (np.nan, "", "for NaN, and for values that it declares as no data"),
    ],
)
def test_the_advice_for_no_valid_pixel_fits_the_flags(value, flags, advice):
    write("a", np.full((4, 5, 3), value, "f4"))
    refused(f"a.hdr {flags} -o c.bin", 1, f"valid in every band; check {advice}\n")

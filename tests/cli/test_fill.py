"""Fill that a file does not declare is refused, and the advice of the refusal gives the right result."""

import re
from pathlib import Path

import numpy as np
import pytest
from cubes import AXES, FILL, noise, scene, write
from oracle import check, statistics
from program import execute, least_memory, needs_gdal, refused, result, run

SHAPE = (60, 50, 9)
CORNER = np.add.outer(np.arange(60), np.arange(50)) < 20


def follow(command, *phrases):
    """The results of the refusal's two cures: if the values are fill, and if they are data."""
    said = refused(f"{command} -o c.npy", 1, *phrases)
    cures = re.search(r"give (--nodata .*) if (?:that is|they are) fill, or (--nodata .*) if", said).groups()
    return [result(f"{command} {cure}") for cure in cures]


def check_cures(cube, valid, *phrases, command="a.hdr", fill=None):
    as_fill, as_data = follow(command, *phrases)
    check(as_fill, statistics(cube, fill, valid))
    assert as_data["count"] == statistics(cube, fill).count


@pytest.mark.parametrize("interleave", AXES)
@pytest.mark.parametrize(
    ("dtype", "value"), [("i2", FILL), ("f4", FILL), ("u2", 0), ("u2", 65535), ("f8", -1)]
)
def test_a_corner(rng, interleave, dtype, value):
    cube = scene(rng, SHAPE, dtype)
    cube[CORNER[::-1]] = value
    cube[30, 30, 4] = 0  # a dark value, which stays data
    check_cures(write("a", cube, interleave), ~CORNER[::-1], str(value))


@pytest.mark.parametrize(("dtype", "value"), [("i2", 0), ("i2", -32768), ("f4", -3.4e38), ("i4", -99999)])
def test_a_lost_line(rng, dtype, value):
    cube = scene(rng, SHAPE, dtype)
    cube[31] = value
    check_cures(write("a", cube), np.ones(SHAPE[:2], bool) & (np.arange(60) != 31)[:, None], "in every band")


@pytest.mark.parametrize(("dtype", "count"), [("i2", 3), ("f4", 1)])
def test_a_few_values_among_millions(rng, dtype, count):
    cube = np.tile(scene(rng, SHAPE, dtype), (8, 8, 1))
    cube[100 : 100 + count, 77, 5] = FILL
    write("a", cube)
    check_cures(cube, (cube != FILL).all(2), f"{count} of its values")
    refused(f"a.hdr {least_memory('a.hdr')} -o c.npy", 1, "--nodata -9999")


def test_fill_that_was_multiplied_by_each_bands_gain(rng):
    cube = scene(rng, SHAPE, "f4")
    cube[CORNER] = -50 * rng.uniform(0.9, 1.1, 9)
    check_cures(write("a", cube), ~CORNER, "one spectrum")


@pytest.mark.parametrize(
    ("dtype", "declared", "stored"),
    [
        ("f4", FILL, -9999.9),
        ("f4", -3.4e38, np.finfo("f4").min),
        ("f4", -1.7e308, np.finfo("f4").min),
        ("f8", -0.01, np.float32(-0.01)),
        ("u2", -1, 65535),
        ("i2", -9999.5, FILL),
    ],
)
def test_fill_that_the_ignore_value_misses(rng, dtype, declared, stored):
    cube = scene(rng, SHAPE, dtype)
    cube[20:25, :, 2:] = stored
    write("a", cube, fill=declared)
    check_cures(cube, (cube != cube[20, 0, 2]).all(2), "the ignore value")


def test_two_kinds_of_fill_at_once(rng):
    cube = scene(rng, SHAPE)
    cube[CORNER], cube[40, :, 3] = 0, FILL
    check_cures(write("a", cube), (cube > 0).all(2), "-9999,0")
    check_cures(write("a", cube, fill=FILL), (cube > 0).all(2), "-9999,none", fill=FILL)


def test_nodata_that_only_aux_xml_has(rng):
    cube = write("a", scene(rng, SHAPE))
    band = '<PAMRasterBand band="1"><NoDataValue>-7</NoDataValue></PAMRasterBand>'
    Path("a.img.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    check(result("a.hdr"), statistics(cube))
    cube[rng.random(SHAPE) < 0.01] = -7
    check_cures(write("a", cube), (cube > 0).all(2), "a.img.aux.xml")


@pytest.mark.parametrize("command", ["--noise lowerleft", "--columns 1", "--shard 1/2", "--checkpoint s.hcs"])
def test_every_way_of_summing_refuses_it(rng, command):
    cube = scene(rng, SHAPE, "u2")
    cube[CORNER] = 7
    write("a", cube)
    refused(f"a.hdr {command} -o c.hcs", 1, "--nodata 7")


def test_what_is_data_is_not_refused(rng):
    resampled = scene(rng, (10, 10, 9)).repeat(5, 0).repeat(5, 1)
    saturated, black = scene(rng, SHAPE), noise(rng, (60, 50, 3), "u1")
    saturated[CORNER], black[20:40, 20:40] = 4095, 0
    around = (FILL + rng.normal(0, 30, SHAPE)).astype("i2")
    for cube in resampled, saturated, black, around, around.astype("f4"), noise(rng, (600, 300, 9)):
        write("a", cube)
        check(result("a.hdr"), statistics(cube))


def test_fill_that_a_mask_leaves_out_is_not_refused(rng):
    cube = scene(rng, SHAPE)
    cube[CORNER] = FILL
    write("a", cube)
    write("m", CORNER.astype("u1"))
    check(result("a.hdr --exclude m.hdr"), statistics(cube, FILL))


def test_an_alpha_band_in_envi(rng):
    cube = scene(rng, SHAPE, "u2")
    write("named", cube, band_names=["Alphabet", "b", "Alpha", *"defghi"])
    refused("named.hdr -o c.npy", 1, "band 3 is named Alpha", "--bands 1-2,4-9 --mask named.hdr#3")
    check(result("named.hdr --bands all"), statistics(cube))
    opaque = np.broadcast_to(np.arange(50) > 1, SHAPE[:2])
    write("warped", np.insert(cube, 9, opaque * 65535, axis=2))
    cure = re.search(r"give (.*) if it is the cube's mask", refused("warped.hdr -o c.npy", 1, "band 10"))[1]
    check(result(f"warped.hdr {cure}"), statistics(cube, chosen=opaque))
    refused("named.hdr --bands all --mask warped.hdr -o c.npy", 1, "warped.hdr#1")


@needs_gdal
def test_a_fourth_band_that_gdal_took_for_alpha(rng):
    cube = write("a", noise(rng, (60, 50, 4), "u1"))
    execute(["gdal_translate", "-q", "-colorinterp", "red,green,blue,alpha", "a.img", "a.tif"])
    refused("a.tif -o c.npy", 1, "--bands 1-4")
    check(result("a.tif --bands 1-4"), statistics(cube))
    check(result("a.tif --bands 1-3"), statistics(cube[..., :3], chosen=cube[..., 3] > 0))


def write_zarr(cube, chunk_bands):
    """Zarr 2, by hand, in chunks of 20 lines."""
    array = Path("a.zarr/x")
    array.mkdir(parents=True)
    Path("a.zarr/.zgroup").write_text('{"zarr_format": 2}')
    (array / ".zattrs").write_text('{"_ARRAY_DIMENSIONS": ["y", "x", "band"]}')
    (array / ".zarray").write_text(
        f'{{"zarr_format": 2, "shape": [60, 50, 9], "chunks": [20, 50, {chunk_bands}], "dtype": "<i2",'
        '"compressor": null, "filters": null, "fill_value": 0, "order": "C"}'
    )
    for line, band in np.ndindex(3, 9 // chunk_bands):
        chunk = cube[20 * line :, :, chunk_bands * band :][:20, :, :chunk_bands]
        if chunk.any():
            (array / f"{line}.0.{band}").write_bytes(chunk.tobytes())


@needs_gdal
@pytest.mark.parametrize("chunk_bands", [3, 9])
def test_a_lost_chunk_of_zarr(rng, chunk_bands):
    cube = scene(rng, SHAPE)
    cube[20:40, :, :chunk_bands] = 0
    write_zarr(cube, chunk_bands)
    check_cures(cube, (cube > 0).all(2), "lacks 1 of the chunks", command="a.zarr")


@needs_gdal
def test_bands_of_zarr_that_were_never_stored_are_constant(rng):
    cube = scene(rng, SHAPE)
    cube[..., 3:6] = 0
    write_zarr(cube, 3)
    run("a.zarr -o c.npy")
    np.testing.assert_array_equal(np.load("c.npy"), statistics(cube).covariance)


def test_the_cure_takes_a_value_that_is_never_data_from_any_band(rng):
    cube = scene(rng, SHAPE)
    cube[:3] = cube[9, 4:8, 2] = -32768
    write("a", cube)
    check_cures(cube, (cube != -32768).all(axis=2))


def test_the_cure_keeps_a_dark_zero_beside_a_declared_fill(rng):
    cube = scene(rng, SHAPE)
    cube[0], cube[7], cube[9, 4:8, 2] = -9999, 0, 0
    write("a", cube, fill=-9999)
    check_cures(cube, cube[..., 0] > 0, fill=-9999)

"""The program without its GDAL module, as pip builds it where there is no GDAL."""

import re
import shutil
from pathlib import Path

import gas
import numpy as np
import pytest
from cubes import noise, read_header, read_raster, write
from program import PROGRAM, execute, run, words

MAP_INFO = ["UTM", 1, 1, 500000, 4200000, 30, 30, 11, "North", "WGS-84"]
SHIFTED = [*MAP_INFO[:3], 500060, *MAP_INFO[4:]]


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    program = Path(shutil.copy(PROGRAM, tmp_path_factory.mktemp("bare")))
    return lambda command, status=0: execute(words(f"{command} --device cpu", program), status).stderr


@pytest.fixture
def cube(rng):
    return write("a", noise(rng, (12, 10, 3)), map_info=MAP_INFO)


def map_info(path):
    return re.findall(r"[^{}, ]+", read_header(path)["map info"])


def test_other_formats_name_the_ways_to_read_them(bare):
    Path("a.nc").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(200))
    said = bare("a.nc -o c.npy", 1)
    assert all(part in said for part in ("a.nc: needs GDAL", "xarray", "gdal_translate", "libgdal-dev"))


def test_a_geotiff_is_not_written(bare, cube):
    assert "rx.tif: needs GDAL" in bare("detect a.hdr -o rx.tif", 1)
    assert not Path("rx.tif").exists()


def test_map_info_is_copied(bare, cube):
    assert "warning" not in bare("detect a.hdr -o rx.img")
    run("detect a.hdr --device cpu -o full.img")
    assert map_info("rx.img") == list(map(str, MAP_INFO))
    np.testing.assert_array_equal(read_raster("rx.img"), read_raster("full.img"))


@pytest.mark.parametrize("window", ["--lines 2-12", "--samples 2-10"])
def test_map_info_is_not_copied_to_another_place(bare, cube, window):
    assert "map info cannot be moved" in bare(f"detect a.hdr {window} -o rx.img", 1)
    assert not Path("rx.img").exists()


def test_a_mask_must_lie_on_the_cubes_grid(bare, cube, rng):
    used = rng.random((12, 10)) < 0.7
    write("same", used.astype("u1"), map_info=MAP_INFO)
    write("shifted", used.astype("u1"), map_info=SHIFTED)
    assert "shifted.hdr: needs GDAL" in bare("a.hdr --mask shifted.hdr -o c.npy", 1)
    for flags in ("--mask same.hdr", "--mask shifted.hdr --no-align"):
        bare(f"a.hdr {flags} -o c.npy")
        np.testing.assert_allclose(np.load("c.npy"), np.cov(cube[used].T))


def test_a_look_up_table_gives_its_map_info(bare, cube):
    lines, samples = np.mgrid[12:0:-1, 1:11]
    write("glt", np.dstack([samples, lines]).astype("i4"), map_info=SHIFTED)
    bare("detect a.hdr -o rx.img")
    assert "warning" not in bare("detect a.hdr --glt glt.hdr -o map.img")
    assert map_info("map.img") == list(map(str, SHIFTED))
    np.testing.assert_array_equal(read_raster("map.img"), read_raster("rx.img")[::-1])


def test_plume_refuses_a_cube_on_a_map(bare, rng):
    np.savetxt("k.txt", np.c_[gas.WAVELENGTHS, gas.ABSORPTION])
    write("a", gas.radiance(rng, 120, 4).astype("f4"), wavelength=gas.WAVELENGTHS, map_info=MAP_INFO)
    assert "has map coordinates" in bare("plume a.hdr --absorption k.txt -o e.img", 1)

"""What only an installed wheel can show. scripts/build-wheel runs these."""

import ctypes
import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import hsicov
import numpy as np
import pytest
import rasterio
from rasterio.transform import xy
from rasterio.warp import transform
from samples import COVARIANCE, CUBE, GRID, WRITERS, write_netcdf, write_swath, write_tiff

ROOT = Path(__file__).resolve().parents[2]
NATIVE = Path(hsicov.__file__).parent / "_native"
COMMAND = Path(sys.executable).with_name("hsicov")
# Those of another GDAL and PROJ, which the wheel's must not heed.
FOREIGN = dict.fromkeys(["GDAL_DATA", "GDAL_DRIVER_PATH", "PROJ_DATA", "PROJ_LIB"], "/nonexistent/other")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0):
    words = [COMMAND, *command.split()]
    done = subprocess.run(words, env=os.environ | FOREIGN, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def test_the_command_is_of_the_wheels_version():
    assert importlib.metadata.version("hsicov") in run("--version")


@pytest.mark.parametrize("dtype", ["i2", "f8"])
def test_the_command_agrees_with_numpy(dtype):
    cube = np.random.default_rng(1).normal(0, 300, (30, 20, 9)).astype(dtype)
    np.save("a.npy", cube)
    run("a.npy -o c.npy")
    run("detect a.npy -o rx.img")
    pixels = cube.reshape(-1, 9)
    centred, covariance = pixels - pixels.mean(axis=0), np.cov(pixels.T)
    np.testing.assert_allclose(np.load("c.npy"), covariance, atol=1e-7)
    rx = np.sum(centred * np.linalg.solve(covariance, centred.T).T, axis=1)
    np.testing.assert_allclose(np.fromfile("rx.img", "f4"), rx, rtol=1e-5)


def test_the_methane_table_is_found():
    cube = np.random.default_rng(1).normal(1, 0.01, (200, 2, 12))
    cube.tofile("a.img")
    Path("a.hdr").write_text(
        "ENVI\nlines = 200\nsamples = 2\nbands = 12\ndata type = 5\ninterleave = bip\nbyte order = 0\n"
        f"wavelength = {{{', '.join(map(str, range(2250, 2370, 10)))}}}\nfwhm = {{{', '.join(['8'] * 12)}}}\n"
    )
    run("plume a.hdr --filter classic -o e.img")
    assert np.fromfile("e.img", "f4").std() > 0


def test_the_readmes_examples_run():
    cube = np.fromfile(ROOT / "data/example.img", "i2").reshape(48, 36, 40).transpose(0, 2, 1)
    Path("lines").mkdir()
    for name in ("cube", "lines/a", "lines/b"):
        for ending in (".hdr", ".img"):
            shutil.copy(ROOT / f"data/example{ending}", name + ending)
    write_swath("EMIT_L1B_RAD.nc")
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)
    commands = [line for _, block in blocks for line in block.splitlines() if line.startswith("hsicov ")]
    assert len(commands) >= 6
    for command in commands:
        subprocess.run(command, shell=True, check=True, timeout=120, env={"PATH": COMMAND.parent})
    for language, block in blocks:
        if language == "python":
            exec(block, {"cube": "cube.hdr"})
    np.testing.assert_allclose(np.load("cov.npy"), np.cov(cube[(cube != -9999).all(axis=2)].T), atol=1e-6)
    for name, code in {"mnf.tif": 32611, "rx.tif": 32611, "ch4.tif": 4326}.items():
        with rasterio.open(name) as raster:
            assert raster.crs.to_epsg() == code and np.nanstd(raster.read(1)) > 0


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_read(name):
    WRITERS[name](name)
    assert "HDF5-DIAG" not in run(f"{name} -o c.npy")
    np.testing.assert_allclose(np.load("c.npy"), COVARIANCE)


def test_a_cfg_file_is_read():
    run(f"--config {ROOT}/data/example.cfg -o c.npy")
    assert np.load("c.npy").shape == (32, 32)


def test_a_polygon_is_projected_by_the_wheels_database():
    write_tiff("a.tif")
    corners = xy(rasterio.Affine(*GRID), [3, 3, 20, 20, 3], [2, 12, 12, 2, 2], offset="ul")
    ring = list(zip(*transform("EPSG:32611", "EPSG:4326", *corners), strict=True))
    Path("a.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    run("a.tif --mask a.geojson -o c.npy")
    np.testing.assert_allclose(np.load("c.npy"), np.cov(CUBE[3:20, 2:12].reshape(-1, 5).T))


def test_hdf5_itself_is_asked_for_unwritten_chunks():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("cube", CUBE.shape, CUBE.dtype, chunks=(10, 20, 5))[:10] = CUBE[:10]
    assert "--nodata" in run("a.h5 --band-axis 3 -o c.npy", 1)


def test_only_the_c_library_comes_from_the_system():
    write_netcdf("a.nc")
    done = subprocess.run(
        [NATIVE / "hsicov", "a.nc", "--device", "cpu", "-o", "c.npy"],
        env={"LD_DEBUG": "files"},
        capture_output=True,
        text=True,
        check=True,
        timeout=120,
    )
    loaded = {Path(path).resolve() for path in re.findall(r"calling init: (.*)", done.stderr)}
    assert NATIVE.resolve() / "bundle/plugins/gdal_netCDF.so" in loaded
    for path in loaded:
        assert NATIVE.resolve() in path.parents or re.match(
            r"ld-linux|lib(c|dl|gcc_s|m|pthread|resolv|rt|z)\.so", path.name
        )


def test_envi_does_not_load_gdal():
    code = f"import hsicov; hsicov.cov('{ROOT}/data/example.hdr'); print(open('/proc/self/maps').read())"
    maps = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120)
    assert set(re.findall(r"/bundle/(\w+)", maps)) <= {"libconfig", "libz"} and "hsicov-gdal" not in maps


def test_the_bundles_openmp_does_not_pin_the_caller(monkeypatch):
    write_tiff("a.tif")
    monkeypatch.setenv("OMP_PROC_BIND", "true")
    code = "import hsicov, os; hsicov.cov('a.tif'); print(len(os.sched_getaffinity(0)))"
    assert int(subprocess.check_output([sys.executable, "-c", code], timeout=120)) == len(
        os.sched_getaffinity(0)
    )


def test_the_bundle_shares_no_symbol_with_other_libraries():
    listing = subprocess.check_output(["nm", "-D", "--defined-only", *NATIVE.glob("bundle/*.so*")], text=True)
    names = re.findall(r"^\w+ [^A] (\S+)", listing, re.M)
    assert names and [name for name in names if not name.startswith("hsicov_own_")] == []


def test_the_licences_are_there():
    files = importlib.metadata.files("hsicov")
    owners = {file.parts[2] for file in files if file.parts[1:2] == ("licenses",) and len(file.parts) > 3}
    assert owners >= {"libgdal-core", "proj", "hdf5", "libnetcdf", "libconfig", "libmatio", "libstdcxx"}
    assert (NATIVE / "methane/LICENSE").exists()


def test_the_wheels_own_blas_keeps_to_one_thread():
    assert ctypes.CDLL(str(NATIVE / "libhsicov.so")).scipy_openblas_get_num_threads() == 1

"""The wheel lives in one process with others that bring their own GDAL, PROJ, HDF5 and C++ library.

Run as a program, this imports and uses the packages that it is given, in that order and then again.
"""

import ctypes.util
import importlib.util
import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import COVARIANCE, CUBE, WRITERS


def environment():
    """As C sees it, for os.environ misses what a library sets."""
    return list(
        itertools.takewhile(bool, ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ"))
    )


def use_hsicov():
    before = environment()
    import hsicov

    for name in ("a.tif", "a.nc", "a.h5"):
        np.testing.assert_allclose(hsicov.cov(name), COVARIANCE)
    # The polygon is in degrees, so it needs PROJ's database.
    np.testing.assert_allclose(hsicov.cov("a.tif", where="all.geojson"), COVARIANCE)
    with pytest.raises((OSError, ValueError)):
        hsicov.cov("cut.nc")
    assert environment() == before


def use_rasterio():
    import rasterio.warp

    with rasterio.open("a.tif") as file:
        assert file.crs.to_epsg() == 32611 and (file.read(1) == CUBE[..., 0]).all()
    np.testing.assert_allclose(
        rasterio.warp.transform("EPSG:4326", "EPSG:32611", [-117], [0]), [[5e5], [0]], atol=1e-3
    )


def use_netcdf4():
    import netCDF4

    held.append(netCDF4.Dataset("a.nc"))
    assert (held[-1]["cube"][...] == CUBE).all()


def use_h5py():
    import h5py

    held.append(h5py.File("a.h5"))
    assert (held[-1]["cube"][...] == CUBE).all()
    with pytest.raises(KeyError):
        held[-1]["absent"]


def use_torch():
    import torch

    np.testing.assert_allclose(torch.cov(torch.tensor(CUBE.reshape(-1, 5).T).double()).numpy(), COVARIANCE)


def use_system_gdal():
    """Loads it so that its symbols come before all others."""
    ctypes.CDLL(ctypes.util.find_library("gdal"), os.RTLD_GLOBAL).GDALAllRegister()


held = []


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("neighbours")
    for name in ("a.tif", "a.nc", "a.h5"):
        WRITERS[name](folder / name)
    (folder / "cut.nc").write_bytes((folder / "a.nc").read_bytes()[:3000])
    ring = [[-118, 37], [-116, 37], [-116, 39], [-118, 39], [-118, 37]]
    (folder / "all.geojson").write_text(f'{{"type": "Polygon", "coordinates": [{ring}]}}')
    return folder


def run(folder, order):
    words = [sys.executable, Path(__file__), *order]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and not done.stderr, done.stderr


@pytest.mark.parametrize(
    "order", list(itertools.permutations(["hsicov", "rasterio", "netcdf4", "h5py"])), ids="-".join
)
def test_any_order_of_import(folder, order):
    run(folder, order)


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
@pytest.mark.parametrize("order", list(itertools.permutations(["hsicov", "torch", "rasterio"])), ids="-".join)
def test_beside_torch(folder, order):
    run(folder, [*order, "netcdf4", "h5py"])


@pytest.mark.skipif(not ctypes.util.find_library("gdal"), reason="needs a system's GDAL")
@pytest.mark.parametrize("order", list(itertools.permutations(["hsicov", "system_gdal"])), ids="-".join)
def test_beside_a_gdal_that_is_loaded_globally(folder, order):
    run(folder, order)


if __name__ == "__main__":
    for package in sys.argv[1:] * 2:
        globals()[f"use_{package}"]()
    assert all((file["cube"][...] == CUBE).all() for file in held)

"""Arrays that lie on the disk, or in chunks, give what they give in memory."""

import hsicov
import numpy as np
import pytest
from hsicov import _stored


@pytest.fixture
def cube(monkeypatch):
    monkeypatch.setattr(_stored, "LEAST_SLAB_BYTES", 2000)
    return np.random.default_rng(0).integers(1000, 2000, (37, 20, 5), np.int16)


def open_hdf5(path, values):
    h5py = pytest.importorskip("h5py")
    with h5py.File(path, "w") as file:
        file.create_dataset("cube", data=values, chunks=tuple(min(4, side) for side in values.shape))
    return h5py.File(path)["cube"]


@pytest.mark.parametrize("shape", [(37, 20, 5), (740, 5), (2, 37, 10, 5)])
def test_an_array_of_h5py(cube, tmp_path, shape):
    values = cube.reshape(shape)
    stored, where = open_hdf5(tmp_path / "a.h5", np.moveaxis(values, -1, 0)), values[..., 0] > 1200
    assert np.allclose(hsicov.cov(stored, 0, where=where), np.cov(values[where].T), rtol=1e-12)
    assert np.allclose(hsicov.rx(stored, axis=0), hsicov.rx(values))
    assert np.allclose(hsicov.MNF(2, axis=0).fit(stored).eigenvalues_, hsicov.MNF(2).fit(values).eigenvalues_)


def test_a_window_of_a_masked_variable(cube, tmp_path):
    netcdf = pytest.importorskip("netCDF4")
    cube[20:23, 4, 1] = -1
    with netcdf.Dataset(tmp_path / "a.nc", "w") as file:
        dims = [file.createDimension(name, size).name for name, size in zip("yxb", cube.shape, strict=True)]
        file.createVariable("cube", "i2", dims, fill_value=-1)[:] = cube
    with netcdf.Dataset(tmp_path / "a.nc") as file:
        found = hsicov.cov(file["cube"], lines=range(3, 30))
    assert np.allclose(found, np.cov(cube[3:30][(cube[3:30] >= 0).all(-1)].T), rtol=1e-12)


def test_the_failure_of_a_read_is_raised(cube, tmp_path, monkeypatch):
    def fail(*_):
        raise TimeoutError("the disk has gone")

    monkeypatch.setattr(_stored.Slabs, "window", fail)
    with pytest.raises(TimeoutError, match="the disk has gone"):
        hsicov.cov(open_hdf5(tmp_path / "a.h5", cube))


def test_local_rx_across_the_chunks_of_dask(cube):
    lazy = pytest.importorskip("dask.array").from_array(cube, (6, 9, 2))
    assert np.allclose(hsicov.rx(lazy, window=(3, 9)).compute(), hsicov.rx(cube, window=(3, 9)), rtol=1e-5)


def test_true_is_one_whatever_its_byte(cube):
    flags = cube > 1500
    assert np.allclose(hsicov.cov((flags * np.uint8(255)).view(bool)), np.cov(flags.reshape(-1, 5).T))


def test_columns_count_from_zero_in_messages(cube):
    values = cube.astype(float)
    values[:, 0] = np.nan
    with pytest.warns(hsicov.HsicovWarning, match="column 0: has no valid pixel"):
        hsicov.rx(values, columns=1)

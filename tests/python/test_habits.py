"""What a long call does to the process around it."""

import doctest
import importlib
import pkgutil
import signal
import subprocess
import sys

import hsicov
import numpy as np
import pytest

# It would take hours, but has only one line in memory.
ENDLESS = "numpy.broadcast_to(numpy.arange(64_000, dtype='i2').reshape(1000, 64), (2**30, 1000, 64))"


def python(code, **streams):
    return subprocess.Popen([sys.executable, "-c", f"import hsicov, numpy\n{code}"], text=True, **streams)


def test_ctrl_c_cancels_while_other_threads_run():
    code = f"""
import signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.2, print, ["running"], {{"flush": True}}).start()
try:
    hsicov.cov({ENDLESS}, progress=False)
except KeyboardInterrupt:
    print(hsicov.cov([[1], [3]]))
"""
    with python(code, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == ("[[2.]]\n", "")
        finally:
            process.kill()


def test_a_long_call_shows_a_bar():
    pytest.importorskip("tqdm")
    code = f"hsicov._handle.SECONDS_BEFORE_BAR = 0\nhsicov.cov({ENDLESS})"
    with python(code, stderr=subprocess.PIPE) as process:
        shown = process.stderr.read(14)
        process.kill()
    assert "hsicov:   0%" in shown


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_cube_is_not_copied():
    code = """
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
x = numpy.ones((50, 1000, 1000), ">i2")[::-1, :, 1:]
before = peak()
hsicov.cov(x, axis=0, nodata="none", memory="16M")
print((peak() - before) / x.nbytes)
"""
    assert float(python(code, stdout=subprocess.PIPE).communicate(timeout=60)[0]) < 0.3


def test_blas_keeps_its_threads(scene):
    threadpoolctl = pytest.importorskip("threadpoolctl")

    def threads():
        return {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}

    before = threads()
    hsicov.cov(scene(float))
    assert threads() == before


def test_numpy_is_the_only_import():
    code = "import sys\nprint({'dask', 'sklearn', 'tqdm', 'xarray'} & set(sys.modules))"
    assert python(code, stdout=subprocess.PIPE).communicate(timeout=60)[0] == "set()\n"


def test_the_examples_in_the_docstrings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    modules = [
        importlib.import_module(f"hsicov.{name}") for _, name, _ in pkgutil.iter_modules(hsicov.__path__)
    ]
    results = [
        doctest.testmod(module, extraglobs={"hsicov": hsicov, "np": np}) for module in [hsicov, *modules]
    ]
    assert sum(result.attempted for result in results) > 5
    assert not any(result.failed for result in results)


@pytest.fixture
def netcdf(tmp_path):
    """Code that names a deflated netCDF-4 file `path`, and its covariance `expected`."""
    netcdf4, path = pytest.importorskip("netCDF4"), str(tmp_path / "a.nc")
    cube = np.random.default_rng(0).integers(0, 999, (40, 30, 5), "i2")
    with netcdf4.Dataset(path, "w") as file:
        for name, size in zip(("y", "x", "band"), cube.shape, strict=True):
            file.createDimension(name, size)
        file.createVariable("cube", "i2", ("y", "x", "band"), zlib=True, chunksizes=(10, 10, 5))[:] = cube
    try:
        hsicov.cov(path)
    except OSError as error:
        if "needs GDAL" not in str(error):
            raise
        pytest.skip("needs GDAL")
    return f"path, expected = {path!r}, numpy.array({hsicov.cov(cube).tolist()})"


@pytest.mark.parametrize("library", ["h5py", "netCDF4"])
def test_another_hdf5_is_left_alone(netcdf, library):
    pytest.importorskip(library)
    code = f"import {library}\n{netcdf}\nprint((hsicov.cov(path) == expected).all())"
    with python(code, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        assert child.communicate(timeout=60)[0] == "True\n"


def test_a_fork_while_another_thread_reads(netcdf):
    code = f"""
import os, signal, threading, time
{netcdf}
def is_right():
    return (hsicov.cov(path, progress=False) == expected).all()
def keep_reading():
    while is_right():
        pass
    os._exit(2)
is_right()
threading.Thread(target=keep_reading, daemon=True).start()
for _ in range(20):
    time.sleep(0.01)
    if not os.fork():
        signal.alarm(20)
        os._exit(int(not is_right()))
    if os.wait()[1]:
        os._exit(1)
os._exit(0)
"""
    with python(code) as child:
        assert child.wait(120) == 0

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

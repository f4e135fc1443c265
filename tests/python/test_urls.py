"""Each call sees a server's files as they are then, and Ctrl-C ends one that a server keeps waiting."""

import signal
import subprocess
import sys
import threading
from pathlib import Path

import hsicov
import numpy as np
import pytest

sys.path.append(str(Path(__file__).parents[1] / "cli"))
from server import serving


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as running:
        try:
            hsicov.cov(f"{running.url}/absent.npy")
        except OSError as error:
            if "needs GDAL" in str(error):
                pytest.skip("needs GDAL")
        yield running


def test_nothing_outlasts_a_call(server, scene, envi):
    url = f"{server.url}/cube.hdr"
    with pytest.raises(OSError, match="No such file"):
        hsicov.cov(url)
    for seed in range(2):
        cube = scene(seed=seed)
        envi(cube)
        np.testing.assert_array_equal(hsicov.cov(url), hsicov.cov(cube))
        server.trouble = lambda request: 403
        with pytest.raises(OSError, match="status 403"):
            hsicov.cov(url)
        server.trouble = lambda request: None


@pytest.mark.parametrize("call", ["cov(url)", "rx(url)", "cov(numpy.ones((900, 900, 1)), where=url)"])
@pytest.mark.parametrize("start", [0, 2 << 20])
def test_ctrl_c_while_the_server_stalls(server, envi, call, start):
    envi(np.random.default_rng(0).random((900, 900, 1), np.float32))
    waiting, over = threading.Event(), threading.Event()

    def stall(request):
        if int(request.headers["Range"].partition("-")[2] or 1 << 30) > start:
            waiting.set()
            over.wait()

    server.trouble = stall
    code = f"import hsicov, numpy\nurl = '{server.url}/cube.hdr'\n"
    code += f"try: hsicov.{call}\nexcept KeyboardInterrupt: print('stopped')"
    with subprocess.Popen(
        [sys.executable, "-c", code],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        try:
            assert waiting.wait(30)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=2)[0] == b"stopped\n" and child.returncode == 0
        finally:
            child.kill()
            over.set()

"""pip builds the last commit of $HSICOV_CHECKOUT with no library, and refusals say how to get them."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import COVARIANCE, CUBE, write_tiff


@pytest.mark.skipif("HSICOV_CHECKOUT" not in os.environ, reason="needs a checkout")
def test_a_build_that_finds_no_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(tmp_path))
    monkeypatch.delenv("PKG_CONFIG_PATH", raising=False)
    url = f"git+file://{os.environ['HSICOV_CHECKOUT']}"
    flags = ["--no-deps", "--target=site", "--config-settings=cmake.define.HSICOV_CUDA=OFF"]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, url], check=True, timeout=1200)

    def run(command):
        words = ["site/hsicov/_native/hsicov", *command.split()]
        return subprocess.run(words, capture_output=True, text=True, timeout=120).stderr

    np.save("a.npy", CUBE)
    write_tiff("a.tif")
    Path("a.cfg").write_text("ddof = 0;\n")
    run("a.npy -o c.npy")
    np.testing.assert_allclose(np.load("c.npy"), COVARIANCE)
    for command, package in {"a.tif -o c.npy": "libgdal-dev", "--config a.cfg": "libconfig-dev"}.items():
        said = run(command)
        assert package in said and "wheel" in said and "--no-cache-dir" in said

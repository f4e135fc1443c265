"""A remote cube is fetched once, in few requests."""

import os
from pathlib import Path

import numpy as np
import pytest
from cubes import noise, read_raster, translate, write, write_netcdf
from program import needs_gdal, result, run
from server import serving

SHAPE = (200, 400, 40)  # 6.4 MB


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("CPL_VSIL_CURL_CACHE_SIZE", "3000000")  # or GDAL's own cache would hold the cube
    with serving() as running:
        yield running


@needs_gdal
@pytest.mark.parametrize("kind", ["img", "tif", "nc", "vrt"])
def test_two_passes_fetch_once(rng, server, kind):
    cube = write("cube", noise(rng, SHAPE), "bsq")
    if kind == "nc":
        write_netcdf(
            "cube", cube, "bip", "ARRAY:COMPRESS=DEFLATE", "ARRAY:BLOCKSIZE=50,50,10", "ARRAY:ZLEVEL=1"
        )
    elif kind != "img":
        translate("cube.img", "cube.tif", "COMPRESS=DEFLATE", "ZLEVEL=1", "INTERLEAVE=BAND")
        translate("cube.tif", "cube.vrt")
    run("pca -k 2 cube.img -o near.img")
    run(f"pca -k 2 --threads 1 {server.root}/cube.{kind} -o far.img")
    np.testing.assert_allclose(read_raster("far.img"), read_raster("near.img"), atol=0.1)
    assert server.requests < 20
    assert server.sent < 1.2 * cube.nbytes


def test_without_room_it_is_read_directly(rng, server):
    write("cube", noise(rng, (20, 30, 4)), "bsq")
    run(f"{server.root}/cube.img -o far.bin", env=os.environ | {"TMPDIR": "absent"})
    assert np.fromfile("far.bin").reshape(4, 4).tolist() == result("cube.img")["covariance"]


@needs_gdal
def test_the_secrets_of_a_url_are_in_nothing_that_is_written_or_said(rng, server):
    write("cube", noise(rng, (20, 30, 4)), "bsq")
    translate("cube.img", "cube.tif")
    host = f"127.0.0.1:{server.server_port}"
    url = f"http://hush-user:hush-word@{host}/cube.tif?signature=hush-{'x' * 3000}"
    outputs = "-o {name}-1.img -o {name}-2.tif -o r.json -o r.hcs -o r.html"
    runs = [run(f"pca -v -k 2 {url} {outputs}"), run(f"info {url}"), run("info r.hcs")]
    runs += [run(f"{url} -o r.bin --print-config"), run(f"{url.replace('cube', 'absent')} -o -", 1)]
    for done in runs:
        assert host in done.stdout + done.stderr and "hush" not in done.stdout + done.stderr
    for path in Path().iterdir():
        assert b"hush" not in path.read_bytes() + path.name.encode()

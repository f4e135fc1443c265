"""A read that failed is never data: whatever a server does, a result is right or the run is refused."""

import ctypes
import json
import os
import re
import sys
import time
from collections import Counter
from pathlib import Path

import containers
import numpy as np
import oracle
import pytest
from cubes import noise, scene, to_geotiff, translate, write, write_netcdf
from program import execute, needs_gdal, refused, result, run
from server import serving

SHAPE = (16, 16, 3)
pytestmark = needs_gdal


@pytest.fixture
def server(monkeypatch):
    with serving() as running:
        settings = {"no_proxy": "127.0.0.1", "GDAL_HTTP_RETRY_DELAY": "0.001", "GDAL_HTTP_MAX_RETRY": "2"}
        settings |= {"AWS_S3_ENDPOINT": f"127.0.0.1:{running.server_port}", "AWS_HTTPS": "NO"}
        settings |= {
            "AWS_VIRTUAL_HOSTING": "NO",
            "AWS_NO_SIGN_REQUEST": "YES",
            "CPL_AWS_AUTODETECT_EC2": "NO",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield running


def stack(path, members, raw=False):
    """A VRT with a band for each member."""
    text = f'<VRTDataset rasterXSize="{SHAPE[1]}" rasterYSize="{SHAPE[0]}">'
    for member in members:
        name = f'<SourceFilename relativeToVRT="{int("/" not in member)}">{member}</SourceFilename>'
        inside = f' subClass="VRTRawRasterBand">{name}' if raw else f"><SimpleSource>{name}</SimpleSource>"
        text += f'<VRTRasterBand dataType="Int16"{inside}</VRTRasterBand>'
    Path(path).write_text(f"{text}</VRTDataset>")


def make(case, rng):
    """Writes the files of a case. Each is needed for the right result."""
    cube = scene(rng, SHAPE)
    cube[3:6, 4:9] = 77
    write("source", cube)
    write("mask", (cube[..., 0] != 77).astype("u1") * 255)
    if case == "c.hdr":
        write("c", cube)
        translate("mask.img", "mask.tif")
        os.rename("mask.tif", "c.img.msk")
    elif case == "gzip.img":
        write("gzip", cube, file_compression=1)
    elif case == "c.npy":
        np.save(case, cube)
    elif case == "c.nc":
        write_netcdf("c", cube, "bip", "ARRAY:COMPRESS=DEFLATE", fill=77)
    elif case == "c.mat":
        containers.write_mat73(case, {"cube": cube})
    elif case == "c.zarr":
        containers.write_zarr(case, {"cube": cube}, ["y", "x", "band"])
    elif case == "aux.tif":
        translate("source.img", case)
        band = '<PAMRasterBand band="{}"><NoDataValue>77</NoDataValue></PAMRasterBand>'
        Path(f"{case}.aux.xml").write_text(f"<PAMDataset>{''.join(map(band.format, '123'))}</PAMDataset>")
    elif case == "header.tif":
        write("header", cube, fill=77, file_type="TIFF")
        translate("source.img", case, "COMPRESS=LZW")
    elif case == "masked.tif":
        command = "gdal_translate -q --config GDAL_TIFF_INTERNAL_MASK NO -mask 1 source.img"
        write("source", np.where(cube == 77, 0, cube))
        execute([*command.split(), case])
    elif case == "c.geojson":
        shape = {"type": "Polygon", "coordinates": [[[10, 10], [10.1, 10], [10.1, 9.9], [10, 10]]]}
        Path(case).write_text(json.dumps({"type": "Feature", "properties": {}, "geometry": shape}))
        write("source", cube, map_info=["Geographic Lat/Lon", 1, 1, 10, 10, 0.01, 0.01, "WGS-84"])
    elif case.endswith(".vrt"):
        for band in range(2):
            write(f"b{band}", cube[..., band])
            to_geotiff(f"b{band}")
        raw = case == "raw.vrt"
        stack(case, [f"b{band}.{'img' if raw else 'tif'}" for band in range(2)], raw)


class Saboteur:
    """Fails the Nth request in the folder _N, and if it is `lasting` each later one for that file."""

    def __init__(self, trouble, lasting):
        self.trouble, self.lasting, self.counts, self.hit = trouble, lasting, Counter(), {}

    def __call__(self, request):
        folder = re.search(r"_(\d+)", request.path)
        if not folder:
            return None
        number = int(folder[1])
        self.counts[number] += 1
        if self.counts[number] == number:
            self.hit[number] = request.path
        again = self.lasting and self.hit.get(number) == request.path
        return self.trouble if self.counts[number] == number or again else None


def batch(case, base, numbers, status):
    """The results of one run in which each number has a folder on the server."""
    flags, names = "", [f"{base}/_{number}/{case}" for number in numbers]
    if case in ("mask.hdr", "c.geojson"):
        flags, names = f"--mask {base}/_{{name}}/{case}", [f"{number}.img" for number in numbers]
        for name in names:
            Path(name).write_bytes(Path("source.img").read_bytes())
            Path(f"{name}.hdr").write_bytes(Path("source.hdr").read_bytes())
    elif case == "local.vrt":
        names = [f"{number}.vrt" for number in numbers]
        for number in numbers:
            stack(f"{number}.vrt", [f"{base}/_{number}/b0.tif", f"/vsicurl/{base}/_{number}/b1.tif"])
    done = run(f"{' '.join(names)} {flags} --threads 2 -o -", status)
    assert "/vsi" not in done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


CASES = "c.hdr gzip.img c.npy c.nc c.mat c.zarr aux.tif header.tif masked.tif raw.vrt tiffs.vrt local.vrt"


@pytest.mark.parametrize("case", [*CASES.split(), "mask.hdr", "c.geojson", "s3:c.zarr", "s3:masked.tif"])
def test_each_request_fails_in_turn(rng, server, case):
    base, case = ("s3:/", case[3:]) if case.startswith("s3:") else (server.url, case)
    make(case, rng)
    right = result(f"source.hdr --mask {case}" if case in ("mask.hdr", "c.geojson") else case)
    server.trouble = counter = Saboteur(None, False)
    batch(case, base, [1000, 1001], 0)
    numbers = [*range(1, counter.counts[1000] + 1), 1000]
    for trouble, lasting in ((403, False), (500, True), (429, False), ("cut", False)):
        server.trouble = Saboteur(trouble, lasting)
        outcomes = batch(case, base, numbers, 1 if trouble in (403, 500) else 0)
        assert len(outcomes) == len(numbers)
        for number, found in zip(numbers, outcomes, strict=True):
            if "error" in found:
                assert trouble in (403, 500) and f"{base}/_{number}/" in found["error"]
                assert f"status {trouble}" in found["error"] or "did not list" in found["error"]
            else:
                assert (found["count"], found["covariance"]) == (right["count"], right["covariance"])


@pytest.mark.parametrize("status", [403, 500])
def test_a_target_and_a_late_block(rng, server, status):
    write("c", noise(rng, (200, 400, 20)))
    np.savetxt("t.txt", np.arange(20))
    server.trouble = lambda request: status if not request.headers["Range"].startswith("bytes=0-") else None
    refused(f"{server.url}/c.hdr -o c.npy", 1, f"hsicov: {server.url}/c.img:", f"status {status}")
    server.trouble = lambda request: status
    refused(
        f"detect c.hdr --method mf --target {server.url}/t.txt -o s.img",
        1,
        f"{server.url}/t.txt",
        f"status {status}",
    )


def test_the_waits_grow_and_end(rng, server, monkeypatch):
    monkeypatch.setenv("GDAL_HTTP_RETRY_DELAY", "0.05")
    write("c", scene(rng, SHAPE))
    times = []
    server.trouble = lambda request: times.append(time.monotonic()) or "hang up"
    refused(f"--mask {server.url}/m.tif c.hdr -o c.npy", 1, f"{server.url}/m.tif: cannot be read")
    assert 3 <= len(times) <= 9 and times[-1] - times[-2] >= 0.1


@pytest.mark.parametrize("scheme", ["http", "s3"])
def test_a_file_that_is_replaced_in_mid_run(rng, server, scheme):
    for name in ("c", "new"):
        write(name, noise(rng, (200, 400, 20)))

    def replace(request):
        if request.headers.get("Range", "").startswith(f"bytes={2 << 20}-") and Path("new.img").exists():
            os.replace("new.img", "c.img")

    server.trouble = replace
    url = f"{server.url if scheme == 'http' else 's3://_b'}/c.img"
    assert f"{url}: changed during the run" in run(f"{url} -o -", 1).stderr


@pytest.mark.parametrize("place", ["local", "http", "s3"])
def test_an_uncompressed_chunk_that_is_too_long(rng, server, place):
    cube = scene(rng, SHAPE)
    containers.write_zarr("c.zarr", {"cube": cube}, ["y", "x", "band"], compressed=False)
    store = {"local": "", "http": f"{server.url}/", "s3": "s3://_b/"}[place] + "c.zarr"
    oracle.check(result(store), oracle.statistics(cube))
    Path("c.zarr/cube/1.0.0").write_text("<html>Please log in.</html>".ljust(1000))
    refused(f"{store} -o c.npy", 1, "c.zarr/cube/1.0.0: has 1000 bytes", "has 384")


@pytest.mark.parametrize("scheme", ["http", "s3"])
@pytest.mark.parametrize("change", ["rewritten", "emptied"])
def test_a_zarr_store_that_changes_in_mid_run(rng, server, scheme, change):
    for name in ("c.zarr", "new.zarr"):
        containers.write_zarr(name, {"cube": scene(rng, SHAPE)}, ["y", "x", "band"])
    asked = set()

    def replace(request):
        asked.update(re.findall(r"cube/\d\.\d\.0", request.path))
        for chunk in Path("new.zarr/cube").glob("[01]*") if len(asked) == 4 else ():
            os.replace(chunk, f"c.zarr/cube/{chunk.name}")
            if change == "emptied":
                os.remove(f"c.zarr/cube/{chunk.name}")

    server.trouble = replace
    url = f"{server.url if scheme == 'http' else 's3://_b'}/c.zarr"
    assert "changed during the run" in run(f"{url} --threads 1 --nodata none -o c.npy", 1).stderr
    assert not Path("c.npy").exists()


def test_a_zarr_chunk_that_is_younger_than_the_run(rng, server):
    cube = scene(rng, SHAPE)
    containers.write_zarr("c.zarr", {"cube": cube}, ["y", "x", "band"])
    waits = [2.1]

    def write_late(request):
        if request.path.endswith(".zmetadata") and waits:
            time.sleep(waits.pop())
        return "just written" if request.path.endswith("1.1.0") else None

    server.trouble = write_late
    refused(f"{server.url}/c.zarr -o c.npy", 1, "1.1.0: changed during the run")


def test_a_server_that_ignores_ranges(rng, server):
    small, _ = write("small", noise(rng, (100, 100, 4))), write("large", noise(rng, (200, 400, 20)))
    server.trouble = lambda request: "whole"
    oracle.check(result(f"{server.url}/small.hdr"), oracle.statistics(small))
    refused(f"{server.url}/large.hdr -o c.npy", 1, "does not serve byte ranges")


def test_a_server_that_refuses_what_it_lacks(rng, server, monkeypatch):
    cube = write("c", scene(rng, SHAPE))
    to_geotiff("c")
    monkeypatch.setenv("GDAL_HTTP_HEADERS", "X-Key: open")
    server.trouble = lambda request: (
        None if request.path in ("/c.tif", "/c.tif?key=a.b") and request.headers["X-Key"] == "open" else 403
    )
    oracle.check(result(f"{server.url}/c.tif?key=a.b"), oracle.statistics(cube))
    refused(f"{server.url}/c.tif -o c.npy", 1, "status 403", "CPL_VSIL_CURL_ALLOWED_EXTENSIONS")
    monkeypatch.setenv("CPL_VSIL_CURL_ALLOWED_EXTENSIONS", ".tif")
    oracle.check(result(f"{server.url}/c.tif"), oracle.statistics(cube))


def test_a_member_of_a_remote_archive_and_of_a_nested_vrt(rng, server):
    make("tiffs.vrt", rng)
    execute([sys.executable, "-m", "zipfile", "-c", "b.zip", "b0.tif"])
    stack("inner.vrt", [f"/vsizip//vsicurl/{server.url}/b.zip/b0.tif"])
    stack("outer.vrt", ["inner.vrt", "b1.tif"])
    assert result("outer.vrt")["covariance"] == result("tiffs.vrt")["covariance"]
    server.trouble = lambda request: 500
    refused("outer.vrt -o c.npy", 1, f"{server.url}/b.zip", "status 500")


def heed_permissions():
    """Takes from root the two capabilities that override them."""
    for capability in (1, 2):
        ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs prctl")
@pytest.mark.parametrize("part", ["c.zarr/cube/1.0.0", "c.img.msk", "masked.tif.msk", "aux.tif.aux.xml"])
def test_a_local_part_that_may_not_be_read(rng, part):
    case = re.match(r"\w+\.\w+", part)[0].replace(".img", ".hdr")
    make(case, rng)
    os.chmod(part, 0)
    assert "Permission denied" in run(f"{case} -o -", 1, preexec_fn=heed_permissions).stderr

"""What a result says of its making, and what `info` and `--help` say."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from cubes import FILL, read_raster, scene, translate, write
from program import PROGRAM, execute, needs_gdal, result, run
from server import serving


@pytest.fixture(autouse=True)
def cubes(scratch, rng):
    dead = scene(rng, (20, 15, 5))
    dead[..., 2] = FILL
    write("dead", dead, fill=FILL)
    write("m", np.zeros((20, 15), "u1"))
    return write("plain", scene(rng, (20, 15, 5)), wavelength=[400, 500, 600, 700, 800], bbl=[1, 0, 1, 1, 1])


def version():
    return execute([str(PROGRAM), "--version"]).stdout.split()[1]


def keys_of(raster):
    """As GDAL reads them."""
    domains = json.loads(execute(["gdalinfo", "-json", "-mdd", "ENVI", raster]).stdout)["metadata"]
    items = domains.get("ENVI", domains.get("")).items()
    return {key[7:]: value.strip("{}") for key, value in items if key.startswith("hsicov_")}


def report_of(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', Path(path).read_text(), re.S)[1])


@needs_gdal
def test_every_kind_of_result():
    flags = "--shrinkage 0.125 --bands 1-3,5 --exclude m.hdr --no-align --ddof 1 --method rx --no-scaled"
    said = run(f"detect dead.hdr {flags} --device auto -o o.img -o o.tif -o o.json -o o.html").stderr
    (warning,) = re.findall("hsicov: warning: (.*)", said)
    settings = {"shrinkage": 0.125, "bands": "1-3,5", "exclude": ["m.hdr"], "no_align": True, "scaled": False}
    for record in (json.loads(Path("o.json").read_text()), report_of("o.html")):
        assert (record["version"], record["command"]) == (version(), "detect")
        assert (record["settings"], record["warnings"]) == (settings, [warning])
    keys = {
        "shrinkage": "0.125",
        "bands": "1-3,5",
        "exclude_1": "m.hdr",
        "no_align": "true",
        "scaled": "false",
    }
    keys |= {"version": version(), "command": "detect", "warning_1": warning}
    assert keys_of("o.tif") == keys_of("o.img") == keys
    assert np.array_equal(read_raster("o.tif"), read_raster("o.img"))
    run(f"dead.hdr {flags.replace('--method rx', '')} --device auto -q -o o.bin")
    assert keys_of("o.bin").keys() == keys.keys()


def test_warnings_stay_with_their_cube():
    lines = run("dead.hdr plain.hdr dead.img -q -o -").stdout.splitlines()
    assert [len(json.loads(line)["warnings"]) for line in lines] == [1, 0, 1]


def test_a_name_cannot_break_a_header():
    name = "m}\nlines = 1{"
    write(name, np.zeros((20, 15), "u1"))
    run(f"detect plain.hdr --exclude '{name}.hdr' -o o.img -o o.json")
    assert read_raster("o.img").shape == (20, 15, 1)
    assert "\nlines = 1" not in Path("o.img.hdr").read_text()
    assert json.loads(Path("o.json").read_text())["settings"]["exclude"] == [f"{name}.hdr"]


@needs_gdal
def test_a_url_is_as_typed_without_its_secrets(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("dead", "m"):
        translate(f"{name}.img", f"{name}.tif")
    with serving() as server:
        host = f"127.0.0.1:{server.server_port}"
        cube, mask = (f"'http://me:hush@{host}/{name}.tif?key=hush'" for name in ("dead", "m"))
        run(f"detect {cube} --exclude {mask} -o o.img -o o.tif -o o.json -o o.html -o sums.hcs")
        texts = [run(f"info {what}").stdout for what in (cube, f"{cube} -o -", "sums.hcs", "sums.hcs -o -")]
    for text in texts + [path.read_text("latin-1") for path in Path().glob("o.*") if path.suffix != ".img"]:
        assert f"http://{host}/dead." in text and "hush" not in text and "/vsi" not in text
    assert keys_of("o.tif")["exclude_1"] == f"http://{host}/m.tif"


def test_info():
    said = result("info plain.hdr --lines 3-9 --bands auto --wavelengths 450-750 --nodata 7")
    wanted = {
        "lines": 20,
        "samples": 15,
        "band_count": 5,
        "bands": [2, 3, 4],
        "bad_bands": [2],
        "nodata": [7],
    }
    wanted |= {"wavelengths": [400, 500, 600, 700, 800], "window": {"lines": [3, 9], "samples": [1, 15]}}
    wanted |= {"type": "int16", "bytes": 3000, "input": "plain.hdr", "valid_min": None}
    assert {key: said[key] for key in wanted} == wanted and said["plan"]
    run("plain.hdr --shard 1/2 -o half.hcs")
    lines = [
        json.loads(line) for line in run("info half.hcs dead.hdr absent.hdr -o -", 1).stdout.splitlines()
    ]
    assert lines[0]["count"] == 150 and lines[0]["partial"]
    assert lines[0]["parts"][0]["window"]["lines"] == [1, 10]
    assert lines[1]["nodata"] == [FILL] and lines[2]["status"] == 1


def test_help_keeps_tuning_for_all():
    short, whole, same = (run(f"pca {flag}").stdout for flag in ("--help", "--help all", "--help=all"))
    assert "--components" in short and "--gpu-route" not in short and "--help all" in short
    assert "--components" in whole and "--gpu-route" in whole and whole == same

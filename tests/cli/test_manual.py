"""The commands of the manual work as they stand, and its links lead somewhere."""

import doctest
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cubes import read_raster
from program import HANG_SECONDS, PROGRAM, ROOT, execute, needs_gdal, run, run_page

ANOMALIES = "[[12, 29], [26, 13], [39, 22]]"
GUIDE = (ROOT / "docs/guide.md").read_text()
GUIDE_FOR_COMMANDS, GUIDE_FOR_PYTHON = GUIDE.split("\n## Python\n")
REFUSED_OUTPUTS = {"careless.npy": 1, "few.img": 1}  # with the status of the command that names each


def blocks(text, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S))


def portable(printed):
    """Leaves out what differs between machines: devices, times and the last digits of long numbers."""
    printed = re.sub(r"^plan:.*\n|, \S+, \S+ s, \S+ GB/s", "", printed, flags=re.M)
    return re.sub(r"\d+\.\d{4,}", lambda number: f"{float(number[0]):.3g}", printed)


def test_the_guides_commands_print_what_it_shows():
    os.symlink(ROOT / "data", "data")
    environment = os.environ | {
        "PATH": f"{PROGRAM.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    }
    for example in re.split(r"^\$ ", blocks(GUIDE, "console"), flags=re.M)[1:]:
        command, shown = example.split("\n", 1)
        status = REFUSED_OUTPUTS.get(command.split()[-1], 0)
        printed = execute(["bash", "-c", f"exec 2>&1; {command}"], status, env=environment).stdout
        assert command == "hsicov devices" or portable(printed) == portable(shown), command

    session = doctest.DocTestParser().get_doctest(blocks(GUIDE_FOR_COMMANDS, "python"), {}, "guide", None, 0)
    result = doctest.DocTestRunner().run(session)
    assert result.attempted > 20 and not result.failed

    pictures = set(re.findall(r'src="pictures/(.*?)"', GUIDE))
    assert pictures == {path.name for path in ROOT.glob("docs/pictures/*")}
    for name in pictures:
        # A PNG's size and kind are in its first bytes. The rest may differ with zlib's version.
        assert Path(name).read_bytes()[:26] == (ROOT / "docs/pictures" / name).read_bytes()[:26]


def test_the_guides_python():
    # scripts/test keeps a Python with xarray and scikit-learn beside the program.
    python = next(
        path for path in (PROGRAM.parent / "python-venv/bin/python", Path(sys.executable)) if path.exists()
    )
    library = PROGRAM.with_name("libhsicov.so")
    if not library.exists() or re.search(rb"__[at]san_init", library.read_bytes()):
        pytest.skip("needs a library that Python can load")
    if subprocess.run([python, "-c", "import sklearn, xarray"], timeout=HANG_SECONDS).returncode:
        pytest.skip("needs xarray and scikit-learn")
    os.symlink(ROOT / "data", "data")
    Path("session.txt").write_text(blocks(GUIDE_FOR_PYTHON, "python"))
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python"), "HSICOV_LIBRARY": str(library)}
    command = [python, "-B", "-m", "doctest", "session.txt"]
    subprocess.run(command, env=environment, check=True, timeout=HANG_SECONDS)


@needs_gdal
def test_the_guides_emit_command_on_a_stand_in():
    from test_products import GRID, wkt, write_netcdf

    execute([sys.executable, str(ROOT / "data/make_radiance.py")])
    radiance = np.fromfile("radiance.img", "<f4").reshape(240, 120, 36)
    line, sample = np.indices((240, 120), "i4") + 1
    variables = {
        "radiance": ("downtrack crosstrack bands", radiance, {}),
        "sensor_band_parameters/wavelengths": ("bands", np.arange(2100.0, 2451, 10), {"units": "nm"}),
        "sensor_band_parameters/fwhm": ("bands", np.full(36, 10.0), {"units": "nm"}),
        "location/glt_x": ("ortho_y ortho_x", sample, {"fill": 0}),
        "location/glt_y": ("ortho_y ortho_x", line, {"fill": 0}),
    }
    write_netcdf("EMIT_L1B_RAD.nc", variables, geotransform=np.array(GRID, "f8"), spatial_ref=wkt())
    run(re.search(r"^hsicov (plume EMIT.*)", GUIDE, re.M)[1])
    assert len(json.loads(Path("plumes.geojson").read_text())["features"]) == 2


def test_models():
    run_page("models.md")
    rebuilt, clean = np.load("rebuilt.npy"), read_raster("clean.img")
    good = np.array(json.loads(Path("pca.json").read_text())["bands"]) - 1
    np.testing.assert_allclose(clean[..., good], rebuilt, 1e-6)


def test_detection():
    run_page("detection.md")
    for name in ("local.img", "robust.img"):
        assert np.nanmax(read_raster(name)) > 3 * np.nanmedian(read_raster(name))


def test_classify():
    run_page("classify.md")
    assert (
        set(np.fromfile("map.img", "u1")) >= {1, 2, 3} and '"confusion":' in Path("report.html").read_text()
    )


def test_pixels():
    run_page("pixels.md")
    assert Path("classes.json").exists()


def test_pipelines():
    cutting = re.search(r"^\$ mkdir -p lines out\n(\$ .*\n)+", GUIDE, re.M)[0]
    os.symlink(ROOT / "data", "data")
    execute(["bash", "-ec", cutting.replace("$ ", "")])
    run("data/example.hdr -o whole.bin")
    os.remove("data")  # run_page makes its own link
    run_page("pipelines.md")
    whole = Path("whole.bin").read_bytes()
    for name in ("pooled", "joined", "sharded", "resumed"):
        assert Path(f"{name}.bin").read_bytes() == whole
    for optional in Path().glob("by-*.bin"):
        assert optional.read_bytes() == whole
    assert np.fromfile("out/north.bin").shape == (36 * 36,)
    assert Path("south-mnf.tif").exists() and np.loadtxt("vnir.csv", delimiter=",").shape[0] == 5


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"

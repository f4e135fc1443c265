"""The commands of the manual work as they stand, and its links lead somewhere."""

import json
import re
from pathlib import Path

import numpy as np
from cubes import read_raster
from program import ROOT, run_page

ANOMALIES = "[[12, 29], [26, 13], [39, 22]]"


def test_tutorial():
    printed = run_page("tutorial.md")
    assert f"rx {ANOMALIES}" in printed and f"ace {ANOMALIES}" in printed
    assert "(32, 32)" in printed and Path("report.html").exists()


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

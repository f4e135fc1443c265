"""--preview, and what the reports of each command show."""

import base64
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import gas
import numpy as np
import pytest
import survey
from cubes import FILL, read_raster, scene, translate, write
from program import HANG_SECONDS, cpu_only, execute, least_memory, needs_gdal, refused, result, run

pytestmark = needs_gdal

SHAPE = (40, 30, 8)
PLUME = "plume gas.hdr --absorption k.txt"
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.fixture
def cube(rng):
    values = scene(rng, SHAPE)
    values[3, 4] = values[20, 10:15] = FILL
    return write("a", values, fill=FILL)


@pytest.fixture
def radiance(rng):
    """Its fifth column is dead."""
    np.savetxt("k.txt", np.c_[gas.WAVELENGTHS, gas.ABSORPTION])
    values = gas.radiance(rng, 120, 12).astype("f4")
    values[:, 4] = 1
    return write("gas", values, wavelength=gas.WAVELENGTHS, fwhm=gas.FWHM)


def read_png(path):
    """Red, green, blue and alpha, as GDAL decodes them."""
    has_palette = Path(path).read_bytes()[25] == 3
    execute(f"gdal_translate -q -of ENVI {'-expand rgba' * has_palette} {path} decoded.img".split())
    header = Path("decoded.hdr").read_text()
    lines, samples = (int(re.search(rf"{key}\s*= (\d+)", header)[1]) for key in ("lines", "samples"))
    values = np.fromfile("decoded.img", "u1").astype(int)
    if "bsq" in header:
        return np.moveaxis(values.reshape(4, lines, samples), 0, 2)
    return values.reshape(lines, samples, 4)


def report_data(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', Path(path).read_text(), re.S)[1])


def shades_of(band):
    return np.array([list(base64.b64decode(row)) for row in band["shades"]])


def stretched(scores, ends=None):
    low, high = ends or np.nanpercentile(scores, [2, 98], method="nearest")
    return np.nan_to_num(1 + 254 * np.clip((scores - low) / (high - low), 0, 1))


def check_lighter_where_higher(picture, scores):
    valid = ~np.isnan(scores)
    np.testing.assert_array_equal(picture[..., 3], 255 * valid)
    lightness = picture[valid][np.argsort(scores[valid]), :3] @ [0.3, 0.6, 0.1]
    assert np.diff(lightness).min() >= 0 and lightness[-1] - lightness[0] > 200


@pytest.mark.parametrize("command", ["pca", "mnf"])
def test_components_are_colours(cube, command):
    run(f"{command} a.hdr --lines 2-39 --samples 3-30 -o x.img --preview x.png")
    scores, picture = read_raster("x.img"), read_png("x.png")
    for channel in range(3):
        np.testing.assert_allclose(picture[..., channel], stretched(scores[..., channel]), atol=0.51)
    np.testing.assert_array_equal(picture[..., 3], 255 * ~np.isnan(scores[..., 0]))
    run(f"{command} a.hdr --lines 2-39 --samples 3-30 --preview alone.png")
    assert Path("alone.png").read_bytes() == Path("x.png").read_bytes()


def test_a_denoised_cube_is_in_false_colour(cube):
    run("mnf a.hdr -k 3 --denoise -o x.img --preview x.png")
    denoised, picture = read_raster("x.img"), read_png("x.png")
    for channel, band in enumerate([6, 4, 1]):
        np.testing.assert_allclose(picture[..., channel], stretched(denoised[..., band]), atol=0.51)


@pytest.mark.parametrize("command", ["detect", "detect --columns 10", "pca -k 1"])
def test_one_score_goes_through_a_palette(cube, command):
    run(f"{command} a.hdr -o x.img --preview x.png")
    check_lighter_where_higher(read_png("x.png"), read_raster("x.img")[..., 0])


@pytest.mark.parametrize("shape", [(6200, 7, 4), (7, 6200, 4)])
def test_shrinking_keeps_one_odd_pixel(rng, shape):
    values = rng.normal(0, 1, shape).astype("f4")
    values[5, 6] = 30
    values[:4, :4] = values[4, 4] = np.nan
    write("a", values)
    run(f"detect a.hdr --preview rx.png {least_memory('detect a.hdr --preview rx.png')}")
    picture = read_png("rx.png")
    assert sorted(picture.shape[:2]) == [2, 1550]
    assert np.argwhere(picture[..., 3] == 0).tolist() == [[0, 0]]
    assert np.argwhere(picture[..., :3].sum(2) > 600).tolist() == [[1, 1]]

    run("pca a.hdr -o x.img --preview x.png")
    scores = np.pad(
        read_raster("x.img")[..., 0], [(0, -side % 4) for side in shape[:2]], constant_values=np.nan
    )
    squares = scores.reshape(-1, 4, scores.shape[1] // 4, 4).swapaxes(1, 2).reshape(*picture.shape[:2], 16)
    extreme = np.take_along_axis(squares, np.nan_to_num(abs(squares)).argmax(2)[..., None], 2)[..., 0]
    np.testing.assert_allclose(read_png("x.png")[..., 0], stretched(extreme), atol=0.51)


def test_pictures_count_in_the_budget(rng):
    write("a", rng.integers(0, 99, (1200, 1200, 3), "u1"))
    plain, shown = (
        int(least_memory(f"pca a.hdr {flags}", "x.img")[9:-1]) for flags in ("", "--preview x.png")
    )
    assert shown - plain in (16, 17, 18)  # three planes of floats


def test_a_look_up_table_puts_them_on_the_map(cube):
    lines, samples = np.indices(SHAPE[:2]) + 1
    write("glt", np.pad(np.dstack([samples.T, lines.T]), [(2, 0), (0, 1), (0, 0)]).astype("i2"))
    run("pca a.hdr --preview plain.png")
    run("pca a.hdr --glt glt.hdr --preview map.png -o map.html")
    expected = np.pad(read_png("plain.png").swapaxes(0, 1), [(2, 0), (0, 1), (0, 0)])
    np.testing.assert_array_equal(read_png("map.png"), expected)
    np.testing.assert_array_equal(shades_of(report_data("map.html")["scores"]["bands"][0]), expected[..., 0])


@pytest.mark.parametrize("pool", ["", "--pool"])
def test_batches(cube, pool):
    write("b", cube[:25], fill=FILL)
    command = f"detect a.hdr b.hdr {pool} -o {{name}}_rx.img --preview {{name}}.png --skip-existing"
    run(command)
    assert read_png("b.png").shape == (25, 30, 4)
    Path("a.png").write_bytes(b"kept")
    Path("b.png").unlink()
    run(command)
    assert Path("a.png").read_bytes() == b"kept"
    check_lighter_where_higher(read_png("b.png"), read_raster("b_rx.img")[..., 0])
    refused(f"detect a.hdr b.hdr {pool} --preview x.png", 2, "x.png", "{name}")


def test_refusals(cube):
    write("mask", np.ones((*SHAPE[:2], 1), "u1"))
    translate("mask.img", "mask.png")
    refused("pca a.hdr --mask mask.png --preview mask.png", 2, "mask.png")
    refused("pca a.hdr -o x.png --preview ./x.png", 2, "x.png")
    refused("pca a.hdr --preview x.jpg", 2, "x.jpg", ".png")
    refused("pca a.hdr -o x.img --preview nowhere/x.png", 1, "nowhere")
    refused("pca a.hdr --preview x.png -o nowhere/x.json", 1, "nowhere")
    refused("a.hdr -o x.npy --preview x.png", 2, "--preview")
    run("a.hdr -o a.hcs")
    refused("pca --stats a.hcs --preview x.png", 2, "no input")
    assert "--preview" in run("pca a.hdr -o x.png").stderr


def test_the_report_of_mnf_holds_its_own_results(cube):
    model = result("mnf a.hdr -k 7 -o x.img -o x.html")
    page = report_data("x.html")
    assert page["model"] == "MNF"
    assert page["groups"][0]["components"] == {
        "kept": 7,
        "eigenvalues": model["eigenvalues"],
        "loadings": model["components"],
    }
    values = np.where(cube == FILL, np.nan, cube)
    differences = (values[:-1, :-1] - values[1:, 1:]).reshape(-1, SHAPE[2])
    np.testing.assert_allclose(page["noise_variance"], np.nanvar(differences, 0, ddof=1) / 2)
    assert [band["name"] for band in page["scores"]["bands"]] == [f"MNF {i}" for i in range(1, 7)]
    for band, scores in zip(page["scores"]["bands"], np.moveaxis(read_raster("x.img"), 2, 0), strict=False):
        np.testing.assert_allclose(shades_of(band), stretched(scores), atol=0.51)


@pytest.mark.parametrize("command", ["pca", "detect"])
def test_other_models_take_the_noise_from_a_regression(cube, command):
    run(f"{command} a.hdr -o x.html")
    pixels = cube[(cube != FILL).all(2)].astype(float)
    pixels -= pixels.mean(0)
    residuals = [np.linalg.lstsq(np.delete(pixels, i, 1), pixels[:, i], rcond=None)[1][0] for i in range(8)]
    found = report_data("x.html")["groups"][0]["unexplained"]
    np.testing.assert_allclose(found, np.divide(residuals, len(pixels) - 1))


@pytest.mark.parametrize(
    ("flags", "masked"),
    [
        ("", 50),
        ("--lines 11-40", 25),
        ("--columns 2", 50),
        ("--noise right", 10 * 6),
        ("--noise lowerleft", 2 * 50 - 9 * 4),
        ("--noise lower --samples 1-12", 11 * 2),
    ],
)
def test_masked_pixels_are_counted(cube, flags, masked):
    hole = np.zeros((*SHAPE[:2], 1), "u1")
    hole[5:15, 10:15] = 1
    write("hole", hole)
    run(f"a.hdr --exclude hole.hdr {flags} -o x.html")
    assert [part["masked"] for part in report_data("x.html")["parts"]] == [masked]


def test_a_report_does_not_repeat_warnings(cube):
    cube[:, 7] = FILL
    write("a", cube, fill=FILL)
    assert run("detect a.hdr --columns 1 -o x.html").stderr.count("column 8:") == 1
    assert not shades_of(report_data("x.html")["scores"]["bands"][0])[:, 7].any()


@cpu_only
def test_plume(radiance):
    write("hole", np.pad(np.ones((3, 2, 1), "u1"), [(0, 117), (0, 10), (0, 0)]))
    found = result(f"{PLUME} --filter classic --exclude hole.hdr -o x.img -o x.html --preview x.png")
    scores = read_raster("x.img")[..., 0]
    check_lighter_where_higher(read_png("x.png"), scores)
    assert (found["filter"], found["columns"], found["absorption"]) == ("classic", 1, "k.txt")
    assert (found["count"], found["rejected"], found["masked"]) == (11 * 120 - 6, 120, 6)
    assert [(group["id"], group["count"]) for group in found["groups"][1:3]] == [(2, 117), (3, 120)]
    noise = np.array([group["noise"] for group in found["groups"]], float)
    np.testing.assert_allclose(noise, np.ma.masked_invalid(scores).std(0, ddof=1).filled(np.nan), rtol=1e-4)
    page = report_data("x.html")
    assert page["groups"] == found["groups"]
    band = page["scores"]["bands"][0]
    np.testing.assert_allclose(shades_of(band), stretched(scores, band["range"]), atol=0.51)
    refused(f"{PLUME} -o y.png", 2, "--preview")


# Goes before a report's own script. It points at the middle of each chart, and tells the parent what it read.
PROBE = """<script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("load", () => {
  const tips = {};
  for (const frame of document.querySelectorAll(".frame")) {
    const box = frame.getBoundingClientRect();
    const place = { clientX: box.x + 0.51 * box.width, clientY: box.y + 0.51 * box.height };
    frame.dispatchEvent(new PointerEvent("pointermove", place));
    tips[frame.parentNode.id] = document.getElementById("tooltip").textContent;
  }
  for (const node of document.querySelectorAll("svg *")) {
    const drawn = [...node.attributes].filter(({ name }) => name !== "href").map(({ value }) => value);
    if (/NaN|undefined|Infinity/.test(drawn)) errors.push(node.outerHTML);
  }
  parent.postMessage({ page: name, errors, tips, text: document.body.innerText.replace(/\\s+/g, " ") }, "*");
});
</script>"""

FRAMES = """<script>
const found = {};
onmessage = ({ data }) => {
  found[data.page] = data;
  document.querySelector("pre").textContent = JSON.stringify(found);
};
</script><pre></pre>"""


def browse(names):
    """Loads all the reports in one browser, as it is slow to start."""
    frames = ""
    for name in names:
        page = Path(f"{name}.html")
        page.write_text(page.read_text().replace("<body>", f"<body>{PROBE}"))
        frames += f'<iframe name="{name}" src="{page}" width="1400" height="900"></iframe>'
    Path("all.html").write_text(FRAMES + frames)
    # Chromium's sandbox does not start as root or in most containers.
    flags = "--headless --no-sandbox --disable-gpu --user-data-dir=profile --disable-background-networking"
    offline = "--host-resolver-rules=MAP * ~NOTFOUND"
    command = [BROWSER, *flags.split(), offline, "--virtual-time-budget=20000", "--dump-dom"]
    done = subprocess.run(
        [*command, Path("all.html").resolve().as_uri()],
        env=os.environ | {"HOME": os.getcwd()},
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
        check=True,
    )
    return json.loads(html.unescape(re.search(r"<pre>(.*)</pre>", done.stdout, re.S)[1]))


def test_trimmed_pixels_are_not_called_invalid(cube):
    assert "1075 pixels used, 119 trimmed, 6 skipped" in run("a.hdr --trim 0.1 -o a.npy").stderr
    assert "1194 pixels used, 6 skipped" in run("detect a.hdr --trim 0.1 -o a.html").stderr
    report = report_data("a.html")
    assert (report["count"], report["trimmed"], report["rejected"]) == (1075, 119, 6)
    assert report["parts"][0]["masked"] == 0


@cpu_only
@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_each_kind_loads_in_a_browser(rng, cube, radiance):
    markup = "<i>b&amp;"
    write(markup, cube[:25], fill=FILL)
    write("labels", np.repeat(np.arange(4, dtype="u1"), 300).reshape(*SHAPE[:2], 1))
    write("wide", rng.normal(0, 1, (3, 3000, 2)).astype("f4"))
    np.savetxt("target.txt", cube[9, 9])
    write("two", survey.scene(rng)[0], wavelength=survey.NM)
    np.savetxt("two.txt", np.c_[survey.NM, survey.K])
    commands = {
        "pca": "pca wide.hdr",
        "mnf": "mnf a.hdr -k 4",
        "local": "detect a.hdr --window 3,9 --local mean --trim 0.1",
        "mf": "detect a.hdr --method mf --target target.txt --stats-exclude labels.hdr",
        "classes": "a.hdr --classes labels.hdr",
        "pool": f"pca a.hdr '{markup}.hdr' --pool",
        "plume": f"{PLUME} --shrinkage auto",
        "survey": "plume two.hdr --absorption two.txt --filter survey --pixel-size 60",
    }
    for name, command in commands.items():
        run(f"{command} -o {name}.html")
    model, plume = result("mnf a.hdr -k 4"), result(f"{PLUME} --shrinkage auto")
    pages = browse(commands)
    assert {name: page["errors"] for name, page in pages.items()} == {name: [] for name in commands}
    charts = {
        name: set(page["tips"]) - {"heatmap", "spectrum", "eigenvalues"} for name, page in pages.items()
    }
    assert charts == {
        "pca": {"map", "loadings", "noise", "snr"},
        "mnf": {"map", "loadings", "noise", "snr"},
        "local": {"map", "noise", "snr"},
        "mf": {"map", "noise", "snr"},
        "classes": {"means", "noise", "snr"},
        "pool": {"loadings", "noise", "snr"},
        "plume": {"map", "noise", "shrinkage"},
        "survey": {"map", "noise"},
    }
    assert re.search(r"Plumes 2 .*Peak, ppm m kg \S+ 1 3\d 1\d ", pages["survey"]["text"])
    assert "most extreme of 6" in pages["pca"]["text"]
    assert (
        "Minimum noise fraction" in pages["mnf"]["text"] and "MNF eigenvalues 4 kept" in pages["mnf"]["text"]
    )
    assert f"eigenvalue {model['eigenvalues'][4]:.5g}\ncomponent 5" in pages["mnf"]["tips"]["eigenvalues"]
    assert "line 21, sample 16" in pages["mnf"]["tips"]["map"]
    assert f"target: {cube[9, 9, 4]}\n" in pages["mf"]["tips"]["spectrum"]
    assert "Pixels not in the statistics 900 75% of all" in pages["mf"]["text"]
    assert "local windows of 3 and 9 pixels" in pages["local"]["text"]
    assert "Pixels trimmed 119 " in pages["local"]["text"] and "Pixels skipped 6 " in pages["local"]["text"]
    assert "Pixels masked 300 25% of all" in pages["classes"]["text"]
    assert f"class 3: {cube[30:, :, 4].mean():.5g}\n" in pages["classes"]["tips"]["means"]
    assert f"Used a.hdr 1,200 0 6 1,194 {markup}.hdr 750 0 6 744" in pages["pool"]["text"]
    assert "Columns 11 of 12 no result: 5" in pages["plume"]["text"]
    assert f"noise {plume['groups'][6]['noise']:.4g} ppm m" in pages["plume"]["tips"]["noise"]

"""pca, mnf and detect."""

import json
from pathlib import Path

import numpy as np
import pytest
from cubes import AXES, FILL, read_raster, scene, with_fill, write, write_endless
from oracle import check_scores, scores, statistics
from program import cpu_only, execute, least_memory, needs_gdal, refused, result, run

COMMANDS = {
    "pca": "pca -k 3",
    "mnf": "mnf -k 3",
    "rx": "detect",
    "mf": "detect --method mf --target t.txt",
    "ace": "detect --method ace --target t.txt",
}
TARGET = np.linspace(7500, 8600, 8)
each_method = pytest.mark.parametrize("method", COMMANDS)


@pytest.fixture(autouse=True)
def target(scratch):
    np.savetxt("t.txt", TARGET)


def awkward(rng, dtype="i2", shape=(40, 45, 8)):
    """Has a fill border, a dead band and a constant one."""
    cube = scene(rng, shape, dtype)
    cube[..., 5] = 77
    cube[..., 1] = FILL
    return with_fill(rng, cube)


def expect(method, cube, background=None, fill=FILL, target=TARGET, noise=None, chosen=None):
    if method == "mnf" and not noise:
        noise = statistics(cube, fill, chosen, noise="lowerright")
    return scores(cube, background or statistics(cube, fill, chosen), method, fill, target, noise, 3)


def apply(method, flags):
    run(f"{COMMANDS[method]} {flags} -o out.img")
    return read_raster("out.img")


@each_method
@pytest.mark.parametrize(("dtype", "interleave"), list(zip(["i2", "f4", "f8"], AXES, strict=True)))
def test_scores(rng, method, dtype, interleave):
    cube = write("a", awkward(rng, dtype), interleave, fill=FILL)
    check_scores(apply(method, "a.hdr --threads 3"), expect(method, cube))


@pytest.mark.parametrize("direction", ["lowerright", "lowerleft", "right", "lower"])
@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_mnf_sums_signal_and_noise_in_one_reading(rng, dtype, direction):
    cube = awkward(rng, dtype, (30, 1400, 8))
    cube[:20, :, 3] = FILL  # comes alive late
    write("a", cube, fill=FILL)
    said = run(f"mnf a.hdr -k 3 --noise {direction} --threads 64 -v -o out.img").stderr
    check_scores(read_raster("out.img"), expect("mnf", cube, noise=statistics(cube, FILL, noise=direction)))
    assert said.count("summing took") == 1


@cpu_only
def test_mnf_reads_twice_where_one_set_of_sums_fills_the_budget(rng):
    cube = write("a", scene(rng, (40, 45, 300), "f4"))
    said = run(f"mnf a.hdr -k 3 {least_memory('mnf a.hdr -k 3', 'out.img')} -v -o out.img").stderr
    check_scores(read_raster("out.img"), expect("mnf", cube))
    assert said.count("summing took") == 2


@each_method
def test_window_mask_bands_and_scaling(rng, method):
    cube, gains, offsets = awkward(rng, shape=(12, 1400, 8)), rng.uniform(0.5, 2, 8), rng.uniform(-99, 99, 8)
    write(
        "a", cube, fill=FILL, data_gain_values=gains, data_offset_values=offsets, reflectance_scale_factor=50
    )
    chosen = write("m", (rng.random((12, 1400)) < 0.8).astype("u1"))[3:11, 9:1390, 0] > 0
    scaled = np.where(cube == FILL, np.nan, (cube * gains + offsets) / 50)[3:11, 9:1390, :7]
    np.savetxt("t.txt", TARGET / 50)
    expected = expect(method, scaled, target=TARGET[:7] / 50, chosen=chosen)
    expected[~chosen] = np.nan
    flags = "a.hdr --scaled --lines 4-11 --samples 10-1390 --bands 1-7 --mask m.hdr --threads 20"
    check_scores(apply(method, flags), expected)


@each_method
def test_statistics_of_another_cube(rng, method):
    a, b = write("a", awkward(rng), fill=FILL), write("b", with_fill(rng, scene(rng, (20, 30, 8))), fill=FILL)
    run("a.hdr --bands 1-7 -o a.hcs")
    np.savetxt("t.txt", TARGET)
    noise = statistics(b[..., :7], FILL, noise="right") if method == "mnf" else None
    expected = expect(method, b[..., :7], statistics(a[..., :7], FILL), target=TARGET[:7], noise=noise)
    check_scores(apply(method, "b.hdr --stats a.hcs" + (" --noise right" if noise else "")), expected)


@pytest.mark.parametrize("direction", [None, "lower"])
def test_noise_from_a_dark_frame(rng, direction):
    cube, dark = write("a", awkward(rng), fill=FILL), write("dark", scene(rng, (30, 30, 8)))
    run(f"dark.hdr --noise {direction or 'none'} -o dark.hcs")
    expected = expect("mnf", cube, noise=statistics(dark, noise=direction))
    check_scores(apply("mnf", "a.hdr --noise-stats dark.hcs"), expected)
    command = "mnf a.hdr --noise-stats dark.hcs -o out.img --noise"
    run(f"{command} {direction or 'none'}")
    refused(f"{command} right", 2, f"with --noise {direction or 'none'}, not --noise right")


def test_options_that_cannot_change_saved_sums(rng):
    write("a", scene(rng, (30, 30, 8)))
    run("a.hdr -o a.hcs")
    for flag in ("--lines 1-9", "--samples 1-9", "--mask a.hdr", "--exclude a.hdr", "--nodata 0"):
        refused(f"pca a.hdr --stats a.hcs {flag} -o out.json", 2, f"{flag.split()[0]} cannot change")
    said = result("mnf a.hdr --stats a.hcs --lines 1-9 --precision single")["said"]
    assert "a.hcs: was summed with --precision double" in said


def test_statistics_with_their_own_scaling(rng):
    a = write("a", scene(rng, (30, 30, 8)), reflectance_scale_factor=100)
    b = write("b", scene(rng, (30, 30, 8)) * np.int16(2), reflectance_scale_factor=200)
    run("a.hdr -o a.hcs")
    refused("detect b.hdr --stats a.hcs -o out.img", 1, "--scaled")
    check_scores(apply("pca", "b.hdr --stats a.hcs --scaled"), expect("pca", b / 200, statistics(a / 100)))


def test_faulty_gains_are_not_taken_for_ones(rng):
    write("good", scene(rng, (30, 30, 8)), data_gain_values=[2] * 8)
    write("faulty", scene(rng, (30, 30, 8)), data_gain_values=[2] * 7)
    run("good.hdr --scaled -o good.hcs")
    refused("detect faulty.hdr --stats good.hcs -o out.img", 1, "has 7 values")
    refused("faulty.hdr -o faulty.hcs", 1, "has 7 values", "--no-scaled")
    run("faulty.hdr --no-scaled -o faulty.hcs")
    run("merge faulty.hcs -o stored.npy")
    refused("merge faulty.hcs --scaled -o out.npy", 1, "cannot be scaled")
    refused("detect good.hdr --stats faulty.hcs --scaled -o out.img", 1, "cannot be scaled")
    refused("mnf good.hdr --noise-stats faulty.hcs --scaled -o out.img", 1, "cannot be scaled")


@pytest.mark.parametrize("method", ["rx", "mf", "ace"])
@pytest.mark.parametrize("saved", [False, True])
def test_each_column_has_its_own_background(rng, method, saved):
    cube = write("a", awkward(rng, shape=(90, 47, 70)), fill=FILL)
    target = np.linspace(7500, 8600, 70)
    np.savetxt("t.txt", target)
    expected = np.full((90, 47, 1), np.nan)
    for first in range(3, 47, 3):
        part = cube[:, first : first + 3]
        expected[:, first : first + 3] = expect(method, part, target=target)
    flags = "a.hdr --columns 3"
    if saved:
        run(f"{flags} -o a.hcs")
        flags += " --stats a.hcs --samples 8-46"
        expected = expected[:, 7:46]
    check_scores(apply(method, f"{flags} {least_memory(f'{COMMANDS[method]} {flags}', 'out.img')}"), expected)


@pytest.mark.parametrize(
    ("making", "using", "phrase"),
    [
        ("--noise lower", "pca", "--noise-stats"),
        ("--columns 9", "detect", "detect --columns"),
        ("", "detect --columns 9", "--columns 9"),
        ("--columns 9 --samples 1-18", "detect --columns 9", "column 19"),
        ("--bands 1-4", "pca --bands 2-5", "bands"),
    ],
)
def test_unfit_statistics(rng, making, using, phrase):
    write("a", scene(rng, (30, 30, 8)))
    run(f"a.hdr {making} -o a.hcs")
    refused(f"{using} a.hdr --stats a.hcs -o out.img", 1, "a.hcs", phrase)


def test_refusals(rng):
    write("a", awkward(rng), fill=FILL)
    write("b", scene(rng, (30, 30, 8)))
    run("b.hdr -o b.hcs")
    refused("pca a.hdr --stats b.hcs -o out.img", 1, "dead bands, 2")
    refused("pca a.hdr -k 7 -o out.img", 2, "-k 6")
    refused("detect a.hdr -o out.csv", 2, "raster")
    refused("detect a.hdr --method mf --target none.txt -o out.img", 1, "none.txt")


def test_a_bad_target_is_found_before_the_cube_is_read():
    write_endless("big")
    assert "t.txt" in run("detect big.hdr --method mf --target t.txt -o out.img", 1).stderr


@pytest.mark.parametrize("method", ["pca", "mnf"])
def test_model_and_pictures(rng, method):
    cube = write("a", awkward(rng), fill=FILL)
    model = result(f"{method} a.hdr -k 3 -o out.img -o r.html -o r.png")
    weights, mean = np.array(model["components"], float), np.array(model["mean"], float)
    found = read_raster("out.img")
    valid = ~np.isnan(found[..., 0])
    again = np.nan_to_num(cube[valid] - mean) @ np.nan_to_num(weights).T
    np.testing.assert_allclose(found[valid], again, atol=1e-5 * np.ptp(again))
    np.testing.assert_allclose(again.var(axis=0, ddof=1), model["eigenvalues"][:3], rtol=1e-9)
    assert "</html>" in Path("r.html").read_text() and Path("r.png").read_bytes().startswith(b"\x89PNG")


@needs_gdal
def test_output_lies_on_its_input(rng):
    place = ["UTM", 1, 1, 500000, 4200000, 30, 30, 11, "North", "WGS-84", "units=Meters"]
    write("a", awkward(rng), fill=FILL, map_info=place)
    run("pca a.hdr -k 2 --lines 3-30 --samples 5-44 -o out.img -o out.tif")
    for name in ("out.img", "out.tif"):
        info = json.loads(execute(["gdalinfo", "-json", name]).stdout)
        assert info["size"] == [40, 28] and info["geoTransform"] == [500120, 30, 0, 4199940, 0, -30]
        assert "UTM zone 11N" in info["coordinateSystem"]["wkt"]
        assert [str(band["noDataValue"]).lower() for band in info["bands"]] == ["nan", "nan"]
    execute(["gdal_translate", "-q", "-of", "ENVI", "-co", "INTERLEAVE=BSQ", "out.tif", "back.img"])
    np.testing.assert_array_equal(np.fromfile("back.img", "<f4"), np.fromfile("out.img", "<f4"))


def test_undeclared_fill_is_refused(rng):
    cube = scene(rng, (40, 45, 8), "i2")
    write("clean", cube)
    cube[:, :5] = FILL
    write("cube", cube)
    run("clean.hdr -o all.hcs")
    for flags in ("", "--stats all.hcs"):
        refused(f"detect cube.hdr {flags} -o rx.img", 1, "values are -9999")

"""One model for many cubes, models of saved sums, and the ways to choose and undo components."""

import json
from pathlib import Path

import numpy as np
import pytest
from cubes import AXES, FILL, read_raster, scene, with_fill, write
from oracle import check, check_scores, scores, side_by_side, statistics
from program import least_memory, refused, result, run

COMMANDS = {"pca": "pca -k 3", "mnf": "mnf -k 3", "rx": "detect", "mf": "detect --method mf --target t.txt"}
TARGET = np.linspace(7500, 8600, 8)
WAVELENGTHS = {"wavelength": 400 + 100 * np.arange(8), "wavelength_units": "Nanometers"}
each_method = pytest.mark.parametrize("method", COMMANDS)


@pytest.fixture
def campaign(rng):
    """Three cubes of one sensor."""
    np.savetxt("t.txt", TARGET)
    return {
        name: write(name, with_fill(rng, scene(rng, (lines, 30, 8))), fill=FILL, **WAVELENGTHS)
        for name, lines in zip("abc", (20, 31, 25), strict=True)
    }


def stacked(cubes):
    """A line of fill keeps the cubes from being each other's neighbours."""
    return np.concatenate([part for cube in cubes for part in (cube, np.full_like(cube[:1], FILL))])


def expect(method, cube, fitted_to, target=TARGET):
    noise = statistics(fitted_to, FILL, noise="lowerright") if method == "mnf" else None
    return scores(cube, statistics(fitted_to, FILL), method, FILL, target, noise, 3)


@each_method
def test_each_cube_has_its_own_model(campaign, method):
    printed = run(f"{COMMANDS[method]} a.hdr b.hdr c.hdr -o {{name}}-out.img -o -").stdout
    for line, (name, cube) in zip(printed.splitlines(), campaign.items(), strict=True):
        check(json.loads(line), statistics(cube, FILL))
        check_scores(read_raster(f"{name}-out.img"), expect(method, cube, cube))


@each_method
def test_one_model_for_a_pool(campaign, method):
    Path("cubes.txt").write_text("a.hdr\nb.hdr\nc.hdr\n")
    command = f"{COMMANDS[method]} --list cubes.txt --pool -o {{name}}-out.img"
    found = result(f"{command} {least_memory(command)}")
    assert found["input"] == ["a.hdr", "b.hdr", "c.hdr"]
    check(found, statistics(side_by_side(*campaign.values()), FILL))
    for name, cube in campaign.items():
        check_scores(read_raster(f"{name}-out.img"), expect(method, cube, stacked(campaign.values())))


def test_a_pool_takes_the_bands_of_saved_sums(campaign):
    run("c.hdr --bands 2-7 -o c.hcs")
    run("mnf a.hdr b.hdr --pool --stats c.hcs -k 3 -o {name}-out.img")
    a, b, c = (cube[..., 1:7] for cube in campaign.values())
    noise = statistics(stacked([a, b]), FILL, noise="lowerright")
    check_scores(read_raster("b-out.img"), scores(b, statistics(c, FILL), "mnf", FILL, None, noise, 3))


def test_pooled_columns(campaign):
    run("detect a.hdr b.hdr --pool --columns 15 -o {name}-out.img")
    a, b = campaign["a"], campaign["b"]
    halves = [expect("rx", b[:, half], stacked([a, b])[:, half]) for half in (slice(15), slice(15, 30))]
    check_scores(read_raster("b-out.img"), np.concatenate(halves, axis=1))


@pytest.mark.parametrize("flags", ["", "--stats a.hcs", "--stats a.hcs --pool"])
def test_a_cube_that_fails_does_not_stop_the_others(campaign, flags):
    run("a.hdr -o a.hcs")
    Path("b.hdr").write_text("ENVI\n")
    said = run(f"pca a.hdr b.hdr c.hdr {flags} -o {{name}}-out.img", 1).stderr
    assert "b.hdr" in said and "1 of 3 cubes failed" in said
    assert sorted(path.name for path in Path().glob("*-out.img")) == ["a-out.img", "c-out.img"]


@pytest.mark.parametrize("pool", ["", "--pool"])
def test_skip_existing(campaign, pool):
    command = f"pca a.hdr b.hdr c.hdr {pool} -o {{name}}-out.img --skip-existing"
    run(command)
    expected = Path("b-out.img").read_bytes()
    Path("a-out.img").write_text("kept")
    Path("b-out.img").unlink()
    assert "2 more were done already" in run(command).stderr
    assert Path("a-out.img").read_text() == "kept" and Path("b-out.img").read_bytes() == expected
    assert "summing" not in run(f"{command} -v").stderr


def test_outputs_that_do_not_suit_many_cubes(campaign):
    refused("pca a.hdr b.hdr -o out.img", 2, "{name}")
    refused("pca a.hdr b.hdr --pool -o out.img", 2, "{name}")
    refused("pca a.hdr b.hdr --pool -o {name}.json", 2, "no meaning")
    refused("pca a.hdr ./a.hdr --pool -o out.json", 1, "a.hdr")


@each_method
def test_saved_sums_need_no_cube(campaign, method):
    run("a.hdr -o a.hcs")
    run("a.hdr --noise lower -o noise.hcs")
    command = f"{COMMANDS[method]} --stats a.hcs" + " --noise-stats noise.hcs" * (method == "mnf")
    alone, with_cube = result(f"{command} {least_memory(command)}"), result(f"{command} b.hdr")
    check(alone, statistics(campaign["a"], FILL))
    assert alone.get("components") == with_cube.get("components")
    refused(f"{command} -o out.img", 2, "no input")
    refused("mnf --stats a.hcs -o out.json", 2, "--noise-stats")


@pytest.mark.parametrize("dtype", ["i2", "f4"])
@pytest.mark.parametrize("choice", ["--bands 2-4,6", "--wavelengths 500-700,850-950"])
def test_saved_sums_are_cut_to_fewer_bands(rng, dtype, choice):
    cube = scene(rng, (30, 30, 8), dtype)
    cube[..., 6] = FILL
    cut = write("a", cube, fill=FILL, **WAVELENGTHS)[..., [1, 2, 3, 5]]
    for shard in (1, 2):
        run(f"a.hdr --bands 2-8 --shard {shard}/2 -o {shard}.hcs")
    run("merge 1.hcs 2.hcs -o a.hcs")
    run(f"merge 1.hcs 2.hcs {choice} -o cut.hcs")
    for command in ("merge cut.hcs", f"merge 2.hcs 1.hcs {choice}", f"pca --stats a.hcs {choice}"):
        found = result(command)
        assert found["bands"] == [2, 3, 4, 6] and found["wavelengths"] == [500, 600, 700, 900]
        check(found, statistics(cut))
    run("a.hdr --noise lowerright -o noise.hcs")
    run(f"mnf a.hdr --stats a.hcs --noise-stats noise.hcs {choice} -k 3 -o out.img")
    check_scores(read_raster("out.img"), expect("mnf", cut, cut))


def test_bands_that_saved_sums_lack(rng):
    cube = scene(rng, (30, 30, 8))
    cube[4, 4, 7] = FILL
    write("a", cube, fill=FILL, **WAVELENGTHS)
    run("a.hdr --bands 2-8 -o a.hcs")
    for command in ("merge a.hcs", "pca --stats a.hcs", "pca a.hdr --stats a.hcs"):
        refused(f"{command} --bands 1-4 -o out.json", 1, "a.hcs", "band 1")
        found = result(f"{command} --wavelengths 300-700")
        assert found["bands"] == [2, 3, 4] and "still missing" in found["said"]
    refused("merge a.hcs --bands good -o out.json", 1, "list the bands")
    refused("merge a.hcs --wavelengths 1-2 -o out.json", 2, "no band")


@pytest.fixture
def layered(rng):
    """Components of falling strength over white noise, with a dead band and a constant one."""
    lines, samples = np.indices((40, 45))
    waves = [900 / (i + 1) ** 2 * np.sin((lines + i * samples) / 25 + i) for i in range(4)]
    cube = np.stack(waves, axis=2) @ rng.normal(size=(4, 10)) + rng.normal(8000, 12, (40, 45, 10))
    cube[..., 1], cube[..., 5] = FILL, 77
    return write("a", with_fill(rng, cube.astype("i2")), fill=FILL)


CHOICES = [
    ("pca", "--variance 0.99", {"variance": 0.99}),
    ("pca", "--variance 1", {}),
    ("pca", "--matrix correlation -k 3", {"standardised": True, "components": 3}),
    ("pca", "--matrix correlation --variance 0.9", {"standardised": True, "variance": 0.9}),
    ("mnf", "--snr 2", {"snr": 2}),
]


def expect_choice(cube, method, choices):
    noise = statistics(cube, FILL, noise="lowerright") if method == "mnf" else None
    return scores(cube, statistics(cube, FILL), method, FILL, noise=noise, **choices)


@pytest.mark.parametrize(("method", "flags", "choices"), CHOICES)
def test_choosing_components_and_going_back(layered, method, flags, choices):
    model = result(f"{method} a.hdr {flags} -o out.img -o loadings.csv")
    found = read_raster("out.img")
    check_scores(found, expect_choice(layered, method, choices))
    assert (found.shape[2] < 8) == bool(choices)
    loadings, mean = np.loadtxt("loadings.csv", delimiter=",", ndmin=2), np.array(model["mean"], float)
    np.testing.assert_array_equal(loadings, model["components"])
    valid = ~np.isnan(found[..., 0])
    np.testing.assert_allclose(np.nan_to_num(layered - mean)[valid] @ loadings.T, found[valid], 1e-6)
    rebuilt = expect_choice(layered, method, choices | {"denoise": True})
    np.testing.assert_allclose(mean + found @ model["spectra"], rebuilt, 1e-6)


def test_no_component_is_good_enough(layered):
    refused("mnf a.hdr --snr 1e9 -o out.img", 1, "a.hdr", "lower --snr")


def test_mnf_says_which_noise_it_used(layered):
    run("a.hdr --noise right -o right.hcs")
    for flags, expected in {
        "": ("lowerright", None),
        "--noise lower": ("lower", None),
        "--noise-stats right.hcs": ("right", "right.hcs"),
    }.items():
        found = result(f"mnf a.hdr {flags}")
        assert (found["noise"], found["noise_stats"]) == expected


@pytest.mark.parametrize("method", ["rx", "mf", "ace"])
@pytest.mark.parametrize(("dtype", "interleave"), [("i2", "bil"), ("f4", "bip")])
def test_first_components_cure_a_singular_matrix(rng, method, dtype, interleave):
    cube = scene(rng, (30, 30, 8), dtype)
    cube[..., 7], cube[..., 2], cube[..., 4] = cube[..., 0], FILL, 5
    write("a", cube, interleave, fill=FILL)
    np.savetxt("t.txt", TARGET)
    command = f"detect a.hdr --method {method} -o out.img" + " --target t.txt" * (method != "rx")
    refused(command, 1, "rank 5 of 6", "-k")
    refused(f"{command} -k 6", 1, "use -k 5 or less")
    refused(f"{command} -k 9", 2, "lower -k")
    for count in (2, 5):
        assert "singular" not in run(f"{command} -k {count}").stderr
        expected = scores(cube, statistics(cube, FILL), method, FILL, TARGET, reduced=count)
        check_scores(read_raster("out.img"), expected)


@pytest.mark.parametrize(("method", "flags", "choices"), CHOICES)
def test_denoising(layered, method, flags, choices):
    run(f"{method} a.hdr {flags} --denoise -o out.img")
    expected = expect_choice(layered, method, choices | {"denoise": True})
    np.testing.assert_allclose(read_raster("out.img"), expected, 1e-6)


@pytest.mark.parametrize("interleave", AXES)
@pytest.mark.parametrize("scaled", ["", "--no-scaled"])
def test_bands_left_out_pass_through(rng, interleave, scaled):
    cube, gains = scene(rng, (50, 900, 8)), rng.uniform(0.5, 2, 8)
    cube[rng.random(cube.shape) < 0.01] = FILL
    write("a", cube, interleave, fill=FILL, data_gain_values=gains, reflectance_scale_factor=50)
    chosen = write("m", (rng.random((50, 900)) < 0.8).astype("u1"))[2:, 5:, 0] > 0
    expected = (np.where(cube == FILL, np.nan, cube) * (1 if scaled else gains / 50))[2:, 5:]
    kept = expected[..., 1:6]
    kept[:] = scores(kept, statistics(kept, None, chosen), "pca", components=2, denoise=True)
    expected[~chosen | np.isnan(kept[..., 0])] = np.nan
    command = f"pca a.hdr -k 2 --denoise --bands 2-6 --lines 3-50 --samples 6-900 --mask m.hdr {scaled}"
    for budget in ("--threads 3", least_memory(command, "out.img")):
        run(f"{command} {budget} -o out.img")
        np.testing.assert_allclose(read_raster("out.img"), expected, 1e-6)


def test_a_band_that_passes_through_keeps_its_own_mask(rng):
    cube = write("a", scene(rng, (12, 10, 6)).astype("f4"))
    shown = write("m", 255 * (rng.random(cube.shape) < 0.9).astype("u1")) > 0
    source = "<SimpleSource><SourceFilename>{}.img</SourceFilename><SourceBand>{}</SourceBand></SimpleSource>"
    bands = "".join(
        f'<VRTRasterBand dataType="Float32" band="{band}">{source.format("a", band)}<MaskBand>'
        f'<VRTRasterBand dataType="Byte">{source.format("m", band)}</VRTRasterBand>'
        "</MaskBand></VRTRasterBand>"
        for band in range(1, 7)
    )
    Path("a.vrt").write_text(f'<VRTDataset rasterXSize="10" rasterYSize="12">{bands}</VRTDataset>')
    run("pca a.vrt --bands 1-3 --denoise -o out.img")
    scored = shown[..., :3].all(axis=2, keepdims=True)
    np.testing.assert_allclose(read_raster("out.img"), np.where(shown & scored, cube, np.nan), 1e-6)


@pytest.mark.parametrize("output", ["out.img", "out.tif"])
@pytest.mark.parametrize("scaled", ["", "--scaled"])
def test_a_denoised_cube_stands_in_for_its_source(rng, output, scaled):
    keys = {"fwhm": [9.5] * 8, "bbl": [1, 0] + [1] * 6, "data_offset_values": np.arange(8)}
    write("a", scene(rng, (30, 30, 8)), reflectance_scale_factor=50, **keys, **WAVELENGTHS)
    run(f"mnf a.hdr --denoise {scaled} -o {output}")
    found, expected = (result(f"{name} --scaled --bands good") for name in (output, "a.hdr"))
    assert found["wavelengths"] == expected["wavelengths"]
    np.testing.assert_allclose(found["mean"], expected["mean"], 1e-6)
    assert b"fwhm" in Path("out.img.hdr" if output == "out.img" else output).read_bytes()
    refused("mnf a.hdr --denoise -o out.json", 2, "no raster")


@pytest.mark.parametrize("method", ["rx", "mf"])
@pytest.mark.parametrize("saved", [False, True])
def test_each_class_has_its_own_background(rng, method, saved):
    cube = write("a", with_fill(rng, scene(rng, (120, 110, 70))), fill=FILL)
    labels = write("labels", rng.integers(0, 41, (120, 110), "u1"))[..., 0]
    target = np.linspace(7500, 8600, 70)
    np.savetxt("t.txt", target)
    expected = np.full((120, 110, 1), np.nan)
    for label in range(1, 41):
        part = cube[labels == label][None]
        expected[labels == label] = expect(method, part, part, target)[0]
    run("a.hdr --classes labels.hdr -o a.hcs")
    command = f"{COMMANDS[method]} a.hdr --classes labels.hdr" + " --stats a.hcs" * saved
    for budget in ("", least_memory(command, "out.img")):
        said = run(f"{command} {budget} -v -o out.img").stderr
        assert (said.count("projecting took") > 1) == bool(budget)
        check_scores(read_raster("out.img"), expected)


def test_classes_that_have_no_background(campaign):
    a, labels = campaign["a"], np.ones((20, 30), "u1")
    labels[10:] = 2
    write("two", labels)
    labels[5, 5:9] = 3
    write("three", labels)
    write("other", labels + np.uint8(5))
    assert "class 3" in run("detect a.hdr --classes three.hdr -o own.img").stderr
    run("a.hdr --classes two.hdr -o a.hcs")
    assert "class 3" in run("detect a.hdr --classes three.hdr --stats a.hcs -o saved.img").stderr
    for found in map(read_raster, ("own.img", "saved.img")):
        assert np.isnan(found[labels == 3]).all()
        check_scores(found[10:], expect("rx", a[10:], a[10:]))
    refused("detect a.hdr --classes other.hdr --stats a.hcs -o out.img", 1, "any class")
    refused("detect a.hdr --stats a.hcs -o out.img", 1, "detect --classes")
    run("a.hdr -o whole.hcs")
    refused("detect a.hdr --classes two.hdr --stats whole.hcs -o out.img", 1, "not summed with --classes")

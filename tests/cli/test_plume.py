"""`hsicov plume` against the filters as numpy computes them."""

import re
from pathlib import Path

import gas
import numpy as np
import pytest
from cubes import AXES, FILL, write
from gas import ABSORPTION, FWHM, WAVELENGTHS, WINDOW
from oracle import column_labels
from program import PROGRAM, cpu_only, least_memory, refused, run

pytestmark = cpu_only

LINES, SAMPLES = 120, 12
PLUME = "plume a.hdr --absorption k.txt"
METHANE = PROGRAM.parent / "methane/ch4.hdr"


def write_cube(cube, name="a", interleave="bil", **keys):
    return write(name, cube, interleave, **({"wavelength": WAVELENGTHS, "fwhm": FWHM, "fill": FILL} | keys))


@pytest.fixture
def cube(rng):
    np.savetxt("k.txt", np.c_[np.arange(1, 16), WAVELENGTHS, ABSORPTION])
    return write_cube(gas.radiance(rng, LINES, SAMPLES).astype("f4"))


def check(
    cube,
    labels=None,
    k=ABSORPTION[WINDOW],
    kind="sparse",
    excluded=None,
    path="e.img",
    bands=WINDOW,
    **settings,
):
    """Pixels with the label 0 must be NaN."""
    labels = column_labels(cube, 1) if labels is None else labels
    found = np.moveaxis(np.fromfile(path, "f4").reshape(-1, *labels.shape), 0, 2)
    assert np.isnan(found[labels == 0]).all()
    for label in set(labels.flat) - {0}:
        used = labels == label
        background = None if excluded is None else ~excluded[used]
        expected = gas.filtered(cube[used][:, bands].astype(float), k, kind, background, **settings)
        assert expected[:, 0].max() > 500
        np.testing.assert_allclose(found[used][:, 0], expected[:, 0], atol=0.01)
        np.testing.assert_allclose(found[used][:, 1:], expected[:, 1:], rtol=1e-6)


@pytest.mark.parametrize("interleave", AXES)
def test_sparse(cube, interleave):
    write_cube(cube, interleave=interleave)
    assert "warning" not in run(f"{PLUME} -o e.img").stderr
    check(cube)
    header = Path("e.img.hdr").read_text()
    assert re.search(r"band names = {\s*enhancement,\s*albedo\s*}", header)
    assert "sparse filter, 30 iterations" in header and "k.txt" in header


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("--iterations 3 --no-albedo", {"iterations": 3, "albedo": False}),
        ("--shrinkage 1e-5", {"shrinkage": 1e-5}),
        ("--shrinkage auto", {"shrinkage": "auto"}),
        ("--filter classic", {"kind": "classic"}),
        (
            "--filter classic --albedo --shrinkage auto",
            {"kind": "classic", "albedo": True, "shrinkage": "auto"},
        ),
    ],
)
def test_settings(cube, flags, settings):
    run(f"{PLUME} {flags} -o e.img")
    check(cube, **settings)


def test_uncertainty_and_sensitivity(cube):
    model = np.array([[2000, 0.002, 0.5, 0.001, 0], [2300, 0.004, -0.4, 0, 0], [2500, 0.003, 0.1, -0.002, 0]])
    np.savetxt("noise.txt", model, header="wvl a b c rmse")
    run(f"{PLUME} --filter classic --noise-model noise.txt -o e.img")
    check(
        cube,
        kind="classic",
        noise=[np.interp(WAVELENGTHS[WINDOW], model[:, 0], model[:, i]) for i in (1, 2, 3)],
    )


@pytest.mark.parametrize(
    ("title", "columns"),
    [("", "1nabc"), (",wvl,a,b,c,rmse", "0nabcb"), ("nm,C,B,A", "ncba"), ("c,b,a,wavelength", "cban")],
)
def test_the_columns_of_a_noise_model(cube, rng, title, columns):
    a, b, c = rng.uniform(0.001, 0.01, (3, 15))
    table = {"0": np.arange(15), "1": np.arange(1, 16), "n": WAVELENGTHS, "a": a, "b": b, "c": c}
    np.savetxt("n.csv", np.transpose([table[name] for name in columns]), "%s", ",", header=title, comments="")
    run(f"{PLUME} --filter classic --noise-model n.csv -o e.img")
    check(cube, kind="classic", noise=[a[WINDOW], b[WINDOW], c[WINDOW]])


@pytest.mark.parametrize(("first_band", "decimals", "step"), [(1, 0, 1), (1, 1, 1), (235, 3, 1), (1, 2, -1)])
def test_an_absorption_that_was_rounded_cut_or_turned(cube, first_band, decimals, step):
    wavelengths = WAVELENGTHS + 0.4444
    write_cube(cube, wavelength=wavelengths)
    np.savetxt("k.txt", np.c_[first_band + np.arange(15), wavelengths.round(decimals), ABSORPTION][::step])
    run(f"{PLUME} -o e.img")
    check(cube)


def test_lognormal_takes_only_positive_pixels(cube):
    cube[5, 2, 9], cube[6, 3, 4], cube[7, 4, 0] = 0, -1, -1
    write_cube(cube)
    assert "2 skipped" in run(f"{PLUME} --filter lognormal -o e.img").stderr
    check(cube, column_labels(cube, 1) * (cube[..., WINDOW] > 0).all(axis=2), kind="lognormal")


@pytest.mark.parametrize("flag", ["", "--scaled"])
def test_scaled_integers(cube, flag):
    gains, offsets = np.linspace(2e-4, 1e-4, 15), np.linspace(0, 0.1, 15)
    stored = write_cube(
        ((cube - offsets) / gains).astype("i4"), data_gain_values=gains, data_offset_values=offsets
    )
    run(f"{PLUME} {flag} -o e.img")
    check(stored * gains + offsets)


def test_no_scaled_is_refused_where_the_scale_changes_the_map(cube):
    for scale in ({"data_offset_values": [0.1] * 15}, {"data_gain_values": np.linspace(1, 2, 15)}):
        write_cube(cube, **scale)
        refused(f"{PLUME} --no-scaled -o e.img", 2, "a.hdr", "leave out --no-scaled")
    write_cube(cube, data_gain_values=[4] * 15)
    run(f"{PLUME} --no-scaled -o e.img")
    check(cube)


@pytest.mark.parametrize("grouping", ["--columns 5", "--columns 0", "--classes labels.hdr"])
def test_groups_and_masks(cube, rng, grouping):
    labels = write("labels", rng.choice(np.array([0, 3, 9], "u1"), (LINES, SAMPLES)))[..., 0]
    if "columns" in grouping:
        labels = column_labels(cube, int(grouping[-1]) or SAMPLES)
    cloud, flare = (
        write(name, (rng.random((LINES, SAMPLES)) < 0.1).astype("u1"))[..., 0] > 0
        for name in ("cloud", "flare")
    )
    brightest = float(np.quantile(cube[..., 3], 0.99))
    masks = f"--exclude cloud.hdr --stats-exclude flare.hdr --valid-max {brightest}"
    run(f"{PLUME} {grouping} {masks} --threads 3 -o e.img")
    check(cube, labels * ~cloud * (cube[..., WINDOW] <= np.float32(brightest)).all(axis=2), excluded=flare)


def test_bad_columns_and_bands_spoil_nothing(cube):
    cube[:, 1], cube[5:, 4], cube[:, 7, 8], cube[..., 6] = FILL, FILL, cube[:, 7, 9], FILL
    write_cube(cube)
    said = run(f"{PLUME} -o e.img").stderr
    assert said.count("3 of 12 groups") == 1 and "column 2" in said and "dead band 7" in said
    bands = WINDOW & (np.arange(15) != 6)
    check(
        cube, column_labels(cube, 1) * ~np.isin(np.arange(SAMPLES), [1, 4, 7]), ABSORPTION[bands], bands=bands
    )
    refused(f"{PLUME} --lines 1-9 --columns 1 -o f.img", 1, "no group has a result")


def test_short_columns_share_a_filter(cube):
    write_cube(cube[-35:])
    assert "each filter is of 12 columns" in run(f"{PLUME} -o e.img").stderr
    check(cube[-35:], column_labels(cube[-35:], 12))
    refused(f"{PLUME} --lines 1-2 -o e.img", 1, "only 24 valid pixels", "--wavelengths")


def test_a_column_with_few_pixels_left_is_nan(cube):
    cube[30:, 5] = FILL
    write_cube(cube)
    assert "has only 30 valid pixels" in run(f"{PLUME} -o e.img").stderr
    check(cube, column_labels(cube, 1) * (np.arange(SAMPLES) != 5))


def test_bad_bands_are_left_out(cube):
    good = np.arange(15) != 6
    cube[::2, :, 6] = FILL
    write_cube(cube, bbl=good * 1)
    run(f"{PLUME} -o e.img")
    check(cube, column_labels(cube, 1), ABSORPTION[WINDOW & good], bands=WINDOW & good)


def test_warnings_of_few_pixels(cube):
    assert "warning" not in run(f"{PLUME} --lines 1-36 -o e.img").stderr
    said = run(f"{PLUME} --lines 1-35 --columns 1 -o e.img").stderr
    assert "in 12 of the groups there are under 3 pixels" in said
    cube[40:, :, 8] = np.nan
    write_cube(cube)
    assert "band 9 cost 67%" in run(f"{PLUME} -o e.img").stderr
    cube[::2, :, 8], cube[1::2, :, 9] = 0, 0
    write_cube(cube)
    refused(f"{PLUME} --filter lognormal -o f.img", 1, "above 0 in every band")


def test_a_long_line_in_the_least_memory(cube, rng):
    cube = write_cube(gas.radiance(rng, 20000, 3).astype("f4"))
    command = f"{PLUME} --iterations 2"
    said = run(f"{command} {least_memory(command, 'e.img')} -o e.img -v").stderr
    assert "passes: 3" in said
    check(cube, iterations=2)


@pytest.mark.parametrize("lines", [2000, 2300, 2600])
def test_the_least_memory_is_enough(cube, rng, lines):
    write_cube(gas.radiance(rng, lines, 25).astype("f4"))
    command = f"{PLUME} --filter classic --columns 0 --threads 5"
    run(f"{command} {least_memory(command, 'e.img')} -o e.img")


def test_a_batch(cube, rng):
    other = write_cube(gas.radiance(rng, 90, 4).astype("f4"), "b")
    run(f"{PLUME} -o a_gas.img")
    assert "1 cube (1 more" in run(f"{PLUME} b.hdr -o {{name}}_gas.img --skip-existing").stderr
    check(other, path="b_gas.img")


def test_a_radiance_table(cube, rng):
    gas.write_table(rng, "table")
    run("plume a.hdr --absorption table.lut --filter classic -o e.img")
    k = gas.unit_absorption(Path("table.hdr"), WAVELENGTHS[WINDOW], FWHM[WINDOW])
    found = np.fromfile("e.img", "f4").reshape(LINES, SAMPLES)[:, 0]
    expected = gas.filtered(cube[:, 0, WINDOW].astype(float), k, "classic")[:, 0]
    np.testing.assert_allclose(found, expected, atol=1e-6 * abs(expected).max())
    write("a", cube, wavelength=WAVELENGTHS)
    refused("plume a.hdr --absorption table.hdr -o f.img", 1, "a.hdr", "fwhm")
    for factor in (1000, 0.001):
        write_cube(cube, fwhm=FWHM * factor)
        refused("plume a.hdr --absorption table.hdr -o f.img", 1, "a.hdr", "same unit")
    write_cube(cube, wavelength=WAVELENGTHS - 1000)
    refused("plume a.hdr --absorption table.hdr --wavelengths all -o f.img", 1, "covers 2000 to 2600 nm")
    refused("plume a.hdr --absorption a.hdr --wavelengths all -o f.img", 1, "not a radiance table")


@pytest.mark.skipif(not METHANE.exists(), reason="needs the methane table")
def test_the_installed_table(cube):
    run("plume a.hdr --filter classic -o e.img")
    check(cube, k=gas.unit_absorption(METHANE, WAVELENGTHS[WINDOW], FWHM[WINDOW]), kind="classic")


def test_bad_input(cube):
    for name, k in (("short", ABSORPTION[:9]), ("positive", -ABSORPTION), ("none", ABSORPTION * 0)):
        np.savetxt(f"{name}.txt", np.c_[WAVELENGTHS[: len(k)], k])
    refused("plume a.hdr --absorption short.txt -o e.img", 1, "short.txt")
    refused("plume a.hdr --absorption positive.txt -o e.img", 1, "positive.txt", "wrong sign")
    refused("plume a.hdr --absorption none.txt -o e.img", 1, "none.txt", "no absorption")
    refused(f"{PLUME} --filter classic --noise-model k.txt -o e.img", 1, "k.txt", "nm, a, b and c")
    np.savetxt("hole.txt", np.delete(np.c_[WAVELENGTHS, ABSORPTION], [8, 9], axis=0))
    refused("plume a.hdr --absorption hole.txt -o e.img", 1, "hole.txt", "does not cover band 9")
    np.savetxt("numbered.txt", np.c_[np.arange(1, 16), np.full((15, 3), 0.01)])
    refused(f"{PLUME} --filter classic --noise-model numbered.txt -o e.img", 1, "nm, a, b and c")
    refused(f"{PLUME} --filter lognormal --albedo -o e.img", 2, "--albedo", "lognormal")
    refused(f"{PLUME} --noise-model k.txt -o e.img", 2, "--filter classic")
    refused(f"{PLUME} --device gpu -o e.img", 2, "CPU only")
    refused("detect a.hdr --shrinkage auto -o e.img", 2, "plume only")
    Path("k.dat").write_text(Path("k.txt").read_text())
    refused("plume a.hdr --absorption k.dat -o k.dat", 2, "overwrite")
    write("a", cube)
    refused(f"{PLUME} -o e.img", 1, "a.hdr", "no wavelengths")
    write_cube(cube, wavelength=WAVELENGTHS - 1000)
    refused(f"{PLUME} -o e.img", 1, "a.hdr", "2122 to 2485")


def test_the_wrong_kind_of_cube(cube):
    write_cube(cube / cube.mean(axis=(0, 1)) / 4)
    assert "looks like reflectance" in run(f"{PLUME} -o e.img").stderr
    write_cube(cube, map_info="{UTM, 1, 1, 600000, 3550000, 60, 60, 13, North, WGS-84}")
    refused(f"{PLUME} -o e.img", 1, "is orthorectified", "--columns 0")
    assert "warning" not in run(f"{PLUME} --columns 0 -o e.img").stderr
    cube[np.add.outer(np.arange(LINES), 5 * np.arange(SAMPLES)) < 50] = FILL
    write_cube(cube)
    assert "if it is orthorectified" in run(f"{PLUME} -o e.img").stderr


@pytest.mark.parametrize("wild", [3e38, -1e9, 1e4])
def test_a_wild_value_costs_only_its_pixel(cube, wild):
    cube[5, 4, 6] = wild
    write_cube(cube)
    assert "1 of its pixels are NaN" in run(f"{PLUME} -o e.img").stderr
    labels = column_labels(cube, 1).copy()
    labels[5, 4] = 0
    check(cube, labels)


@pytest.mark.parametrize("interleave", AXES)
@pytest.mark.parametrize(("kind", "value"), [("sparse", np.nan), ("classic", FILL), ("lognormal", 0)])
@pytest.mark.parametrize("width", [1, 3])
def test_a_dead_element_costs_its_group_only_that_band(cube, interleave, kind, value, width):
    cube[:, 4, 9] = value
    cube[7, 4, 5] = cube[9, 8, 5] = FILL
    write_cube(cube, interleave=interleave)
    run(f"{PLUME} --filter {kind} --columns {width} -o e.img")
    labels = np.where(cube[..., 5] == FILL, 0, column_labels(cube, width))
    found = np.fromfile("e.img", "f4").reshape(-1, LINES, SAMPLES)[0]
    assert (np.isnan(found) == (labels == 0)).all()
    for column in (4, 8):
        used, bands = labels == labels[0, column], WINDOW & ((np.arange(15) != 9) | (column != 4))
        expected = gas.filtered(cube[used][:, bands].astype(float), ABSORPTION[bands], kind)
        np.testing.assert_allclose(found[used], expected[:, 0], atol=0.01)

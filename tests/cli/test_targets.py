"""Targets in each kind of file, and the warnings about them."""

from pathlib import Path

import gas
import numpy as np
import pytest
from containers import write_mat5
from cubes import read_raster, scene, write, write_header
from oracle import check_scores, scores, statistics
from program import cpu_only, needs_gdal, refused, run
from server import serving

WAVELENGTHS = np.linspace(450, 1150, 8)
TARGET = np.array([7500, 8100, 7700, 8600, 7900, 8300, 7600, 8000.0])
DETECT = "detect a.hdr --method mf -o out.img --target"


def write_library():
    write_header(
        "lib",
        (2, 8, 1),
        "f4",
        "bsq",
        1,
        file_type="ENVI Spectral Library",
        wavelength=list(WAVELENGTHS / 1000),
        spectra_names=["grass", "roof"],
    )
    np.array([TARGET[::-1], TARGET], ">f4").tofile("lib.sli")


def check(name, cube, *targets):
    assert "warning" not in run(f"{DETECT} {name}").stderr
    expected = [scores(cube, statistics(cube), "mf", target=target) for target in targets]
    check_scores(read_raster("out.img"), np.dstack(expected))


@pytest.mark.parametrize(
    ("array", "pick"),
    [
        (TARGET, ""),
        (TARGET.astype("i2")[None], ""),
        (np.c_[WAVELENGTHS, TARGET], ""),
        (np.array([WAVELENGTHS / 1000, TARGET], "f4"), ""),
        (np.array([TARGET[::-1], TARGET]), "#2"),
        (np.c_[WAVELENGTHS, TARGET[::-1], TARGET], "#2"),
    ],
)
def test_an_array(rng, array, pick):
    cube = write("a", scene(rng, (30, 30, 8)), wavelength=list(WAVELENGTHS))
    np.save("t.npy", array)
    check(f"t.npy{pick}", cube, TARGET)


@pytest.mark.parametrize("titles", ["Glycine max,Zea mays", "good leaf,bad leaf"])
def test_a_spectrum_named_like_a_statistic_is_still_one(rng, titles):
    cube = write("a", scene(rng, (30, 30, 8)), wavelength=list(WAVELENGTHS))
    np.savetxt(
        "t.csv", np.c_[WAVELENGTHS, TARGET, TARGET[::-1]], delimiter=",", header=f"nm,{titles}", comments=""
    )
    check("t.csv", cube, TARGET, TARGET[::-1])


def test_a_statistic_of_a_named_spectrum_is_passed_over(rng):
    cube = write("a", scene(rng, (30, 30, 8)), wavelength=list(WAVELENGTHS))
    titles = "nm,leaf std,leaf,Standard deviation"
    np.savetxt(
        "t.csv", np.c_[WAVELENGTHS, TARGET / 9, TARGET, TARGET / 9], delimiter=",", header=titles, comments=""
    )
    check("t.csv", cube, TARGET)


def test_a_library_is_read_and_never_overwritten(rng):
    cube = write("a", scene(rng, (30, 30, 8)), wavelength=list(WAVELENGTHS))
    write_library()
    check("lib.sli#roof", cube, TARGET)
    check("lib.sli", cube, TARGET[::-1], TARGET)
    refused(f"{DETECT} lib.sli#tile", 1, "#1 grass, #2 roof")
    Path("lib.hdr").rename("lib.img.hdr")
    Path("lib.sli").rename("lib.img")
    refused("detect a.hdr --method mf --target lib.img.hdr#roof -o lib.img", 2, "lib.img")
    np.savetxt("t.json", np.c_[WAVELENGTHS, TARGET])
    refused(f"{DETECT} t.json#1 -o t.json", 2, "t.json")


def test_a_matlab_file(rng):
    cube = write("a", scene(rng, (30, 30, 8)), wavelength=list(WAVELENGTHS))
    write_mat5("one.mat", {"data": cube, "d": TARGET[:, None]})
    write_mat5("two.mat", {"d": TARGET[None], "E": np.c_[TARGET[::-1], TARGET, TARGET + 9]})
    for name in ("one.mat#d", "two.mat#d", "two.mat#E#2"):
        check(name, cube, TARGET)
    refused(f"{DETECT} one.mat", 1, "FILE#NAME")
    check("two.mat#E", cube, TARGET[::-1], TARGET, TARGET + 9)


@needs_gdal
def test_a_url(rng, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    cube = write("a", scene(rng, (30, 30, 8)), wavelength=list(WAVELENGTHS))
    write_library()
    np.savetxt("t.txt", TARGET)
    with serving() as server:
        for name in ("t.txt", "lib.sli#roof"):
            check(f"http://127.0.0.1:{server.server_port}/{name}", cube, TARGET)


def test_a_fine_spectrum_is_averaged_over_the_widths_of_the_bands(rng):
    cube = write("a", scene(rng, (30, 30, 8)), wavelength=list(WAVELENGTHS), fwhm=[40] * 8)
    fine = np.arange(250, 1350.0)
    values = 8000 + 900 * np.sin(fine / 17)
    np.savetxt("t.txt", np.c_[fine, values])
    weights = np.exp(-4 * np.log(2) * ((fine - WAVELENGTHS[:, None]) / 40) ** 2)
    check("t.txt", cube, weights @ values / weights.sum(1))


def test_an_absorption_is_no_target(rng):
    write("a", scene(rng, (30, 30, 8)))
    for values in ([0, -0.1, -1.4, -0.3, 0, 0, -0.2, 0], [9, -900, -9000, -2000, 5, 0, -900, 0]):
        np.savetxt("t.txt", values)
        refused(f"{DETECT} t.txt", 1, "hsicov plume")


@pytest.mark.parametrize(
    ("title", "columns"),
    [(",0", [range(8)]), (",0", [WAVELENGTHS]), (",0,1", [range(8), WAVELENGTHS])],
)
def test_nameless_columns_from_pandas(rng, title, columns):
    cube = write("a", scene(rng, (30, 30, 8)), wavelength=list(WAVELENGTHS))
    np.savetxt("t.csv", np.transpose([*columns, TARGET]), "%g", ",", header=title, comments="")
    check("t.csv", cube, TARGET)


@cpu_only
@pytest.mark.parametrize(("factor", "wrong"), [(1, False), (0.01, True), (1e5, True)])
def test_an_absorption_in_other_units_is_refused(rng, factor, wrong):
    write("a", gas.radiance(rng, 60, 2).astype("f4"), wavelength=gas.WAVELENGTHS)
    np.savetxt("k.txt", np.c_[gas.WAVELENGTHS, gas.ABSORPTION * factor])
    assert (
        "1e5 ppm m" in run("plume a.hdr --absorption k.txt --filter classic -o e.img", wrong).stderr
    ) == wrong


@pytest.mark.parametrize("interleave", ["bsq", "bip"])
@pytest.mark.parametrize(
    "scale", [{}, {"data_gain_values": list(np.linspace(1, 3, 8))}, {"data_offset_values": [500] * 8}]
)
def test_the_spectral_angle(rng, interleave, scale):
    cube = scene(rng, (9, 11, 8))
    write("a", cube, interleave, **scale)
    values = cube * np.array(scale.get("data_gain_values", 1)) + np.array(scale.get("data_offset_values", 0))
    target = values[3, 4] * (1 if scale else 1e-4)
    np.savetxt("t.txt", target)
    run("detect a.hdr --method sam --target t.txt -o out.img" + " --target-units scaled" * bool(scale))
    cosines = values @ target / np.linalg.norm(values.astype(float), axis=2) / np.linalg.norm(target)
    assert np.allclose(read_raster("out.img")[..., 0], np.arccos(cosines.clip(-1, 1)), rtol=1e-6, atol=1e-7)
    refused("detect a.hdr --method sam --target t.txt -k 3 -o more.img", 2, "no background")

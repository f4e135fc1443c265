"""find_plumes, and wavelengths for each column."""

import hsicov
import numpy as np
import pytest

NM = np.arange(2130.0, 2440.0, 15.0)


def absorption(nm):
    return -np.exp(-(((nm - 2330) / 90) ** 2)) * (1.1 + np.cos(nm / 6)) / 2


@pytest.fixture
def gas(tmp_path):
    fine = np.arange(2100.0, 2500.0, 0.5)
    np.savetxt(tmp_path / "gas.txt", np.c_[fine, absorption(fine)])
    return tmp_path / "gas.txt"


def scene(nm=NM):
    random = np.random.default_rng(0)
    x = random.uniform(1, 2, (150, 20, 1)) * np.geomspace(1, 0.1, len(NM))
    x[60:66, 8:12] *= np.exp(np.broadcast_to(absorption(nm), (20, len(NM)))[8:12] * 0.03)
    return (x + random.normal(0, 0.0005, x.shape)).astype("f4")


def test_find_plumes(envi, gas):
    maps, table = hsicov.find_plumes(scene(), NM, absorption=gas, pixel_size=30, wind=2)
    assert list(maps) == ["enhancement", "uncertainty", "plume"] and table["plume"].tolist() == [1]
    assert (
        table["mass_kg"][0] == pytest.approx(24 * 3000 * 900 * 6.78e-7, rel=0.05)
        and table["rate_kg_h"][0] > 0
    )
    header = envi(scene(), extra=f"wavelength = {{{', '.join(map(str, NM))}}}\nwavelength units = nm")
    for x, facts in ((scene(), [NM]), (header, [])):
        maps, table = hsicov.find_plumes(x, *facts, absorption=gas, pixel_size=30, lines=range(20, 140))
        assert maps["enhancement"][table["line"], table["sample"]] == table["peak_ppm_m"]
    assert hsicov.find_plumes(scene()[70:], NM, absorption=gas, pixel_size=30).table["mass_kg"].shape == (0,)
    with pytest.raises(ValueError, match="pixel_size="):
        hsicov.find_plumes(scene(), NM, absorption=gas)


def test_each_column_has_its_own_wavelengths(gas):
    smile = NM + np.linspace(-5, 4.5, 20)[:, None]
    x = scene(smile)
    found = hsicov.plume(x, smile, absorption=gas, filter="classic")
    for column in (0, 9, 19):
        pixels = x[:, column].astype(float)
        target = absorption(smile[column]) * pixels.mean(axis=0)
        weights = np.linalg.solve(np.cov(pixels.T), target)
        expected = 1e5 * (pixels - pixels.mean(axis=0)) @ weights / (target @ weights)
        np.testing.assert_allclose(found[:, column], expected, atol=0.01)
    part = hsicov.plume(x, smile, absorption=gas, filter="classic", samples=range(5, 12))
    np.testing.assert_array_equal(part, found[:, 5:12])
    table = hsicov.find_plumes(x, smile, absorption=gas, pixel_size=30).table
    assert table["mass_kg"] == pytest.approx([24 * 3000 * 900 * 6.78e-7], rel=0.05)
    with pytest.raises(ValueError, match="a row for each sample"):
        hsicov.plume(x, smile[1:], absorption=gas)


def test_an_opened_product_keeps_its_sun(tmp_path):
    xarray, netcdf = pytest.importorskip("xarray"), pytest.importorskip("netCDF4")
    fine = np.linspace(2000, 2600, 1000)
    np.exp(np.outer(absorption(fine), [0, 500, 1000, 2000, 4000, 8000, 16000]) / 1e5).tofile(
        tmp_path / "t.lut"
    )
    keys = "samples = 7\nlines = 1\nbands = 1000\ndata type = 5\ninterleave = bsq\nbyte order = 0"
    (tmp_path / "t.hdr").write_text(f"ENVI\n{keys}\nwavelength = {{{', '.join(map(str, fine))}}}\n")
    path, x, axes = tmp_path / "emit.nc", scene(), ("downtrack", "crosstrack", "bands")
    with netcdf.Dataset(path, "w") as file:
        file.time_coverage_start = "2023-03-20T16:00:00+0000"
        for axis, size in zip(axes, x.shape, strict=True):
            file.createDimension(axis, size)
        file.createVariable("radiance", "f4", axes)[:] = x
        for name in ("lon", "lat", "glt_x", "glt_y"):
            file.createVariable(f"location/{name}", "i4", axes[:2])[:] = 0
        file.createVariable("sensor_band_parameters/wavelengths", "f8", "bands")[:] = NM
        file.createVariable("sensor_band_parameters/fwhm", "f8", "bands")[:] = 10
    options = {"absorption": tmp_path / "t.hdr", "filter": "classic"}
    expected = hsicov.plume(path, **options)
    assert hsicov.plume(path, no_air_mass=True, **options).max() > 1.3 * expected.max()
    np.testing.assert_allclose(hsicov.plume(hsicov.open(path), **options), expected, atol=0.01)
    with xarray.open_dataset(path) as opened:
        np.testing.assert_allclose(hsicov.plume(opened["radiance"], NM, 10, **options), expected, atol=0.01)

"""Writes radiance.hdr/.img, a scene with two plumes of methane, in the current folder. Needs numpy."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

LINES, SAMPLES, PIXEL_METRES = 240, 120, 30
WAVELENGTHS, FWHM = np.arange(2100.0, 2451.0, 10.0), 10
PLUMES = [(60, 25, 4000), (170, 60, 2000)]  # the source's line and sample from 0, and its ppm m
KG_PER_PPM_M = 6.78e-7 * PIXEL_METRES**2  # of methane over one pixel

# Each band's optical depth for 1 ppm m, from the radiance table of mag1c 1.2.0 at 2000 ppm m.
DEPTHS = 1e-7 * np.array([
    0, 0, 0, 1, 2, 5, 8, 10, 8, 6, 51, 17, 21, 37, 54, 68, 80, 78,
    81, 100, 122, 64, 124, 76, 131, 159, 87, 143, 98, 80, 63, 38, 28, 25, 14, 11,
])  # fmt: skip


def plume(source_line: int, source_sample: int, peak: float) -> NDArray[np.float64]:
    """The ppm m of gas that widens and thins as the wind carries it to the right."""
    line, sample = np.indices((LINES, SAMPLES))
    downwind = sample - source_sample
    width = 1.5 + 0.1 * abs(downwind)
    along = np.exp(-((downwind / np.where(downwind < 0, 1.5, 25)) ** 2))
    return np.asarray(peak * 1.5 / width * along * np.exp(-0.5 * ((line - source_line) / width) ** 2))


def main() -> None:
    random = np.random.default_rng(1)
    # Three kinds of ground are mixed in each pixel, under sunlight that fades with the wavelength.
    grounds = 1 + np.cumsum(random.normal(0, 0.02, (3, len(WAVELENGTHS))), axis=1)
    sunlight = np.geomspace(0.8, 0.3, len(WAVELENGTHS))
    radiance = random.uniform(0.3, 0.7, (LINES, SAMPLES, 3)) @ grounds * sunlight

    for source in PLUMES:
        gas = plume(*source)
        radiance *= np.exp(-gas[..., None] * DEPTHS)
        print(f"{gas.sum() * KG_PER_PPM_M:.0f} kg from line {source[0] + 1}, sample {source[1] + 1}")

    # Each column is seen by its own elements of the detector, whose gains differ a little.
    radiance *= random.normal(1, 0.003, (SAMPLES, len(WAVELENGTHS)))
    random.normal(radiance, 0.002).astype("<f4").tofile("radiance.img")
    header = [
        "ENVI",
        "description = {Generated radiance, with two plumes of methane}",
        f"samples = {SAMPLES}",
        f"lines = {LINES}",
        f"bands = {len(WAVELENGTHS)}",
        "data type = 4",
        "interleave = bip",
        "byte order = 0",
        "wavelength units = Nanometers",
        "wavelength = {" + ", ".join(f"{w:g}" for w in WAVELENGTHS) + "}",
        "fwhm = {" + ", ".join(f"{FWHM}" for _ in WAVELENGTHS) + "}",
    ]
    Path("radiance.hdr").write_text("\n".join(header) + "\n")


if __name__ == "__main__":
    main()

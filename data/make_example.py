"""Writes the example cube, with its labels, polygons and spectra, beside this script. Needs numpy."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).parent
LINES, SAMPLES = 48, 40
WAVELENGTHS = np.arange(400.0, 2501.0, 60.0)
SCALE, FILL = 10000, -9999
ANOMALIES = [(11, 28), (25, 12), (38, 21)]  # line and sample, from 0
MAP_INFO = "map info = {UTM, 1, 1, 500000, 4200000, 30, 30, 11, North, WGS-84, units=Meters}"
TRAINING = [("vegetation", 4, 4), ("soil", 4, 16), ("water", 36, 26)]  # first line and sample, from 0


def dip(centre: float, width: float, depth: float) -> NDArray[np.float64]:
    return np.asarray(1 - depth * np.exp(-(((WAVELENGTHS - centre) / width) ** 2)))


def ground_spectra() -> NDArray[np.float64]:
    """Reflectance of vegetation, soil and water."""
    leaf = np.interp(WAVELENGTHS, [400, 550, 680, 760, 1100, 2500], [0.03, 0.1, 0.04, 0.48, 0.5, 0.1])
    soil = np.interp(WAVELENGTHS, [400, 800, 1700, 2500], [0.08, 0.27, 0.42, 0.33])
    water = 0.015 + 0.06 * np.exp(-(WAVELENGTHS - 400) / 220)
    return np.array([leaf * dip(1450, 90, 0.6) * dip(1940, 110, 0.75), soil * dip(1920, 80, 0.2), water])


def abundances() -> NDArray[np.float64]:
    """Fields and bare ground, with a lake in one corner."""
    line, sample = np.indices((LINES, SAMPLES))
    fields = 3 * np.sin(line / 6) * np.cos(sample / 7)
    lake = 12 - np.hypot(line - 40, sample - 33)
    weights: NDArray[np.float64] = np.exp(np.stack([fields, -fields, lake], axis=-1))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def write_header(name: str, description: str, bands: int, data_type: int, *more: str) -> None:
    lines = [
        "ENVI",
        f"description = {{{description}}}",
        f"samples = {SAMPLES}",
        f"lines = {LINES}",
        f"bands = {bands}",
        "header offset = 0",
        "file type = ENVI Standard",
        f"data type = {data_type}",
        "interleave = bil",
        "byte order = 0",
        MAP_INFO,
        *more,
    ]
    (FOLDER / name).write_text("\n".join(lines) + "\n")


def write_training() -> None:
    """Squares of 7 x 7 pixels, in the cube's coordinates, such as a user would draw in a GIS."""
    features = []
    for cover, line, sample in TRAINING:
        corners = [(0, 0), (0, 7), (7, 7), (7, 0), (0, 0)]
        ring = [(500000 + 30 * (sample + x), 4200000 - 30 * (line + y)) for x, y in corners]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "properties": {"cover": cover}, "geometry": geometry})
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32611"}}
    collection = {"type": "FeatureCollection", "crs": crs, "features": features}
    (FOLDER / "training.geojson").write_text(json.dumps(collection) + "\n")


def main() -> None:
    random = np.random.default_rng(1)
    shares = abundances()
    cube = shares @ ground_spectra() * random.normal(1, 0.04, (LINES, SAMPLES, 1))
    mineral = (
        np.interp(WAVELENGTHS, [400, 900, 2500], [0.2, 0.4, 0.38]) * dip(2200, 70, 0.5) * dip(940, 90, 0.3)
    )
    for pixel in ANOMALIES:
        cube[pixel] = 0.3 * cube[pixel] + 0.7 * mineral

    # Water vapour leaves little signal in these bands.
    bad = (abs(WAVELENGTHS - 1390) < 50) | (abs(WAVELENGTHS - 1870) < 50)
    stored = np.rint(SCALE * cube + random.normal(0, np.where(bad, 300, 15), cube.shape)).astype("<i2")
    line, sample = np.indices((LINES, SAMPLES))
    border = (sample < 4 - line // 12) | (sample >= SAMPLES - 1 - line // 12)
    stored[border] = FILL

    stored.transpose(0, 2, 1).tofile(FOLDER / "example.img")
    write_header(
        "example.hdr",
        "A generated scene of vegetation, soil and water, with three pixels of a mineral",
        len(WAVELENGTHS),
        2,
        f"data ignore value = {FILL}",
        f"reflectance scale factor = {SCALE}",
        "wavelength units = Nanometers",
        "wavelength = {" + ", ".join(f"{w:g}" for w in WAVELENGTHS) + "}",
        "bbl = {" + ", ".join("0" if b else "1" for b in bad) + "}",
    )
    np.where(border, 0, shares.argmax(axis=-1) + 1).astype("u1").tofile(FOLDER / "classes.img")
    write_header("classes.hdr", "Labels for example.hdr: 1 vegetation, 2 soil, 3 water", 1, 1)
    rows = (f"{w:g},{SCALE * value:.0f}\n" for w, value in zip(WAVELENGTHS, mineral, strict=True))
    (FOLDER / "target.csv").write_text("wavelength,value\n" + "".join(rows))
    library = np.column_stack([WAVELENGTHS, *ground_spectra(), mineral])
    titles = "wavelength,vegetation,soil,water,mineral"
    np.savetxt(FOLDER / "library.csv", library, "%.4g", ",", header=titles, comments="")
    write_training()


if __name__ == "__main__":
    main()

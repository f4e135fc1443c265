"""Makes cubes and reads rasters. An array is (lines, samples, bands)."""

import gzip
import re
from pathlib import Path

import numpy as np
from program import execute

TYPES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "u2": 12, "u4": 13, "i8": 14, "u8": 15}
AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}
FILL = -9999


def noise(rng, shape, dtype="i2"):
    """Independent values over an integer type's whole range."""
    if dtype[0] == "f":
        return rng.normal(100, 30, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def scene(rng, shape, dtype="i2"):
    """Positive, correlated bands, whose components have distinct variances and smoothness."""
    lines, samples, bands = shape
    waves = np.sin(np.add.outer(np.arange(lines), np.arange(samples))[..., None] / rng.uniform(1, 9, bands))
    sources = (rng.normal(size=shape) + waves * np.linspace(0, 4, bands)) * np.geomspace(20, 200, bands)
    return (8000 + sources @ np.linalg.qr(rng.normal(size=(bands, bands)))[0]).astype(dtype)


def with_fill(rng, cube):
    """Adds a border, and stray invalid values."""
    cube[:2] = cube[:, :3] = FILL
    cube[rng.random(cube.shape) < 0.03 / cube.shape[2]] = FILL
    return cube


def write_header(name, shape, dtype, interleave="bil", order=0, **keys):
    lines, samples, bands = shape
    fields = {"lines": lines, "samples": samples, "bands": bands, "data_type": TYPES[dtype]}
    text = "ENVI\n"
    for key, value in (fields | {"interleave": interleave, "byte_order": order} | keys).items():
        spelt = "{" + ", ".join(map(str, value)) + "}" if np.ndim(value) else value
        text += f"{'data ignore value' if key == 'fill' else key.replace('_', ' ')} = {spelt}\n"
    Path(f"{name}.hdr").write_text(text)


def write(name, cube, interleave="bil", order=0, **keys):
    """Writes NAME.hdr and NAME.img. In the header's `keys`, _ is a space and `fill` the ignore value."""
    cube = np.atleast_3d(cube)
    write_header(name, cube.shape, cube.dtype.str[1:], interleave, order, **keys)
    stored = cube.transpose(AXES[interleave]).astype(cube.dtype.newbyteorder("<>"[order])).tobytes()
    Path(f"{name}.img").write_bytes(gzip.compress(stored, 1) if keys.get("file_compression") else stored)
    return cube


def write_endless(name):
    """A sparse file that takes minutes to sum."""
    write_header(name, (1 << 18, 512, 512), "u1")
    with open(f"{name}.img", "wb") as file:
        file.truncate(1 << 36)


def to_geotiff(name, *settings):
    options = ["TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16", "COMPRESS=DEFLATE", *settings]
    execute(["gdal_translate", "-q", *(w for o in options for w in ("-co", o)), f"{name}.img", f"{name}.tif"])


def read_header(path):
    return dict(re.findall(r"^(.+?) *= *(\{[^}]*\}|.*)", Path(f"{path}.hdr").read_text(), re.M))


def read_raster(path):
    header = read_header(path)
    shape = [int(header[key]) for key in ("bands", "lines", "samples")]
    return np.fromfile(path, "<f4").reshape(shape).transpose(1, 2, 0)

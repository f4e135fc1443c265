"""Makes cubes and reads rasters. An array is (lines, samples, bands)."""

import gzip
import re
import shutil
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


def translate(source, target, *settings, program="gdal_translate"):
    execute([program, "-q", *(word for setting in settings for word in ("-co", setting)), source, target])
    return target


def to_geotiff(name, *settings):
    tiles = ["TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16", "COMPRESS=DEFLATE"]
    return translate(f"{name}.img", f"{name}.tif", *tiles, *settings)


def write_netcdf(name, cube, interleave, *settings, fill=None):
    """Writes NAME.nc, by way of a VRT that stacks the planes of an ENVI file."""
    stored = cube.transpose(AXES[interleave])
    write(f"{name}-planes", stored.transpose(1, 2, 0))
    axes = [("downtrack", "crosstrack", "bands")[axis] for axis in AXES[interleave]]
    kind = {"u1": "Byte"}.get(cube.dtype.str[1:], cube.dtype.name)
    text = '<VRTDataset><Group name="/">'
    for axis, size in zip(axes, stored.shape, strict=True):
        text += f'<Dimension name="{axis}" size="{size}"/>'
    text += f'<Array name="radiance"><DataType>{kind}</DataType>'
    text += "".join(f'<DimensionRef ref="{axis}"/>' for axis in axes)
    text += "" if fill is None else f"<NoDataValue>{fill}</NoDataValue>"
    for plane in range(len(stored)):
        text += f"<Source><SourceFilename>{name}-planes.img</SourceFilename>"
        text += f"<SourceBand>{plane + 1}</SourceBand><SourceTranspose>-1,0,1</SourceTranspose>"
        text += f'<DestSlab offset="{plane},0,0"/></Source>'
    Path(f"{name}-planes.vrt").write_text(text + "</Array></Group></VRTDataset>")
    return translate(f"{name}-planes.vrt", f"{name}.nc", *settings, program="gdalmdimtranslate")


def write_anyhow(rng, name, cube, **keys):
    """Writes a container drawn from those that can hold `keys`, and returns its path.

    It is always ENVI where GDAL's programs are missing.
    """
    rng = np.random.default_rng(rng.integers(2**32))  # so that the caller's draws do not depend on that
    kind = rng.choice(["envi", "gzip", "tiles", "strips", "vrt", "netcdf"], p=[0.5, 0.14] + [0.09] * 4)
    interleave, order = rng.choice(list(AXES)), rng.integers(2)
    if kind == "gzip":
        keys["file_compression"] = 1
    write(name, cube, interleave, order, **keys)
    # GDAL drops the scale factor, and only new versions read ENVI's 64-bit integers.
    only_envi = "reflectance_scale_factor" in keys or cube.dtype.str[1:] in ("i8", "u8")
    if kind in ("envi", "gzip") or only_envi or not shutil.which("gdal_translate"):
        return f"{name}.hdr"
    if kind == "netcdf" and set(keys) <= {"fill"}:
        cube = np.atleast_3d(cube)
        chunk = ",".join(
            str(rng.integers(cube.shape[axis] // 4, cube.shape[axis]) + 1) for axis in AXES[interleave]
        )
        settings = [f"ARRAY:BLOCKSIZE={chunk}", "ARRAY:COMPRESS=DEFLATE"]
        return write_netcdf(name, cube, interleave, *settings[: rng.integers(3)], **keys)
    if kind == "vrt":
        return translate(f"{name}.img", f"{name}.vrt")
    settings = [
        f"COMPRESS={rng.choice(['NONE', 'DEFLATE', 'LZW'])}",
        f"INTERLEAVE={rng.choice(['BAND', 'PIXEL'])}",
    ]
    if kind == "tiles":
        settings += ["TILED=YES", f"BLOCKXSIZE={16 * rng.integers(1, 4)}", "BLOCKYSIZE=16"]
    else:
        settings += [f"BLOCKYSIZE={rng.integers(1, len(cube) + 1)}"]
    return translate(f"{name}.img", f"{name}.tif", *settings)


def read_header(path):
    return dict(re.findall(r"^(.+?) *= *(\{[^}]*\}|.*)", Path(f"{path}.hdr").read_text(), re.M))


def read_raster(path):
    if not Path(f"{path}.hdr").exists():  # it is in another format than ENVI
        execute(
            ["gdal_translate", "-q", "-of", "ENVI", "-ot", "Float32", "-co", "SUFFIX=ADD", path, "read.img"]
        )
        path = "read.img"
    header = read_header(path)
    shape = [int(header[key]) for key in ("bands", "lines", "samples")]
    return np.fromfile(path, "<f4").reshape(shape).transpose(1, 2, 0)

"""Writes MATLAB files, Zarr stores and many-page TIFFs by hand, from their specifications."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np
from program import execute

# The class of an array, and the type of its stored values.
MATLAB_CODES = {"f8": (6, 9), "f4": (7, 7), "i1": (8, 1), "u1": (9, 2), "i2": (10, 3), "u2": (11, 4)}
MATLAB_CODES |= {"i4": (12, 5), "u4": (13, 6), "i8": (14, 12), "u8": (15, 13)}


def matlab_header(version, order="<"):
    return b"MATLAB MAT-file".ljust(124) + struct.pack(f"{order}HH", version, 0x4D49)


def element(kind, data, order):
    return struct.pack(f"{order}II", kind, len(data)) + data + bytes(-len(data) % 8)


def matrix(name, value, order, as_double):
    if isinstance(value, dict):
        flags, shape = 2, (1, 1)
        body = struct.pack(f"{order}II", 4 << 16 | 5, 32)
        body += element(1, b"".join(field.encode().ljust(32, b"\0") for field in value), order)
        body += b"".join(matrix("", field, order, as_double) for field in value.values())
    else:
        logical, shape = value.dtype == bool, value.shape
        code = "u1" if logical else value.dtype.str[1:]
        flags = (6 if as_double else MATLAB_CODES[code][0]) | 0x200 * logical
        body = element(MATLAB_CODES[code][1], value.astype(order + code).tobytes("F"), order)
    head = element(6, struct.pack(f"{order}II", flags, 0), order)
    head += element(5, np.array(shape, f"{order}i4").tobytes(), order) + element(1, name.encode(), order)
    return element(14, head + body, order)


def write_mat5(path, variables, compress=False, order="<", as_double=False):
    """A dict is a structure. With `as_double`, doubles are stored in a narrower type, as MATLAB does."""
    data = matlab_header(0x100, order)
    for name, value in variables.items():
        stored = matrix(name, value, order, as_double)
        packed = zlib.compress(stored)
        data += struct.pack(f"{order}II", 15, len(packed)) + packed if compress else stored
    Path(path).write_bytes(data)


def write_zarr(path, arrays, dimensions=None, compressed=True):
    """Version 2, in chunks of up to 8 a side. `dimensions` are those of all arrays, or of each by name."""
    Path(path).mkdir()
    Path(path, ".zgroup").write_text('{"zarr_format": 2}')
    for name, array in arrays.items():
        folder = Path(path, name)
        folder.mkdir()
        chunks = [min(size, 8) for size in array.shape]
        layout = {"shape": array.shape, "chunks": chunks, "dtype": array.dtype.str, "order": "C"}
        compressor = {"id": "zlib", "level": 1} if compressed else None
        coding = {"compressor": compressor, "filters": None, "fill_value": None}
        (folder / ".zarray").write_text(json.dumps({"zarr_format": 2} | layout | coding))
        names = dimensions or [f"{name}{axis}" for axis in range(array.ndim)]
        names = names[name] if isinstance(names, dict) else names
        (folder / ".zattrs").write_text(json.dumps({"_ARRAY_DIMENSIONS": names}))
        padded = np.pad(array, [(0, -size % chunk) for size, chunk in zip(array.shape, chunks, strict=True)])
        for index in np.ndindex(*np.floor_divide(padded.shape, chunks)):
            part = padded[tuple(slice(i * n, i * n + n) for i, n in zip(index, chunks, strict=True))]
            stored = zlib.compress(part.tobytes()) if compressed else part.tobytes()
            (folder / ".".join(map(str, index))).write_bytes(stored)
    metadata = {str(file.relative_to(path)): json.loads(file.read_text()) for file in Path(path).rglob(".z*")}
    Path(path, ".zmetadata").write_text(json.dumps({"zarr_consolidated_format": 1, "metadata": metadata}))


def write_mat73(path, variables):
    """An HDF5 file with each array's axes reversed, after a block of 512 bytes."""
    write_zarr(f"{path}.zarr", {name: value.T for name, value in variables.items()})
    execute(["gdalmdimtranslate", "-q", "-of", "netCDF", f"{path}.zarr", f"{path}.nc"])
    Path(path).write_bytes(matlab_header(0x200).ljust(512, b"\0") + Path(f"{path}.nc").read_bytes())


def write_tiff_pages(path, pages):
    """Each page is one strip of uint16."""
    data = b"II*\0" + struct.pack("<I", 8)
    for number, page in enumerate(pages, 1):
        pixels = page.astype("<u2").tobytes()
        start = len(data) + 2 + 8 * 12 + 4
        lines, samples = page.shape
        tags = {256: samples, 257: lines, 258: 16, 259: 1, 262: 1, 273: start, 278: lines, 279: len(pixels)}
        entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        following = start + len(pixels) if number < len(pages) else 0
        data += struct.pack("<H", len(tags)) + entries + struct.pack("<I", following) + pixels
    Path(path).write_bytes(data)

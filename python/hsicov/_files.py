"""Opens any cube that the command reads as a lazy DataArray. Importing this imports xarray."""

from __future__ import annotations

import math
import os
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray
from xarray.core import indexing

from . import _options
from ._handle import Handle
from ._library import TYPES, CDescription, CPart, address
from ._xarray import STEPS

DTYPES = {code: np.dtype(name) for name, code in TYPES.items() if name != "b1"}
FILE_ORDERS = (2, 0, 1), (0, 2, 1), (0, 1, 2)  # of lines, samples and bands, for BSQ, BIL and BIP
READ_BYTES = 1 << 25  # each read opens the file, so it should be long
KEYWORDS = "variable", "band_axis", "nodata", "nodata_bands", "valid_min", "valid_max", "scaled", "reader"


class FileArray(xarray.backends.BackendArray):  # type: ignore[misc]
    """It holds no open file, so it can be pickled, and read from any thread."""

    def __init__(self, path: str, options: dict[str, str], described: CDescription) -> None:
        self._path, self._options, self._stamp = path, options, described.stamp
        self._order, self._stored = FILE_ORDERS[described.interleave], DTYPES[described.type]
        self._flagged = bool(described.needs_flags)
        self.shape = tuple(described.shape)
        self.dtype = np.result_type(self._stored, np.float32) if self._flagged else self._stored
        line_bytes = self.shape[1] * self.shape[2] * self.dtype.itemsize
        self.lines_at_once = (
            math.ceil(READ_BYTES / line_bytes / described.chunk_lines) * described.chunk_lines
        )

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(
            key, self.shape, indexing.IndexingSupport.BASIC, self._index
        )

    def _index(self, key: tuple[int | slice, ...]) -> Any:
        picks = [range(size)[item] for size, item in zip(self.shape, key, strict=True)]
        lines, samples, bands = (pick if isinstance(pick, range) else range(pick, pick + 1) for pick in picks)
        step = max(1, self.lines_at_once // lines.step)
        if not (lines and samples and bands):
            values = np.empty((len(lines), len(samples), len(bands)), self.dtype)
        elif len(lines) <= 2 * step:
            values = self._read(lines, samples, bands)
        else:
            values = np.empty((len(lines), len(samples), len(bands)), self.dtype)
            for at in range(0, len(lines), step):
                values[at : at + step] = self._read(lines[at : at + step], samples, bands)
        return values[(*(slice(None) if isinstance(pick, range) else 0 for pick in picks), ...)]

    def _read(self, lines: range, samples: range, bands: range) -> NDArray[Any]:
        # Whether a value is fill may depend on the pixel's other bands.
        read = np.array(range(self.shape[2]) if self._flagged else bands, np.int64)
        sizes = lines[-1] + 1 - lines[0], samples[-1] + 1 - samples[0], len(read)
        values = np.empty([sizes[axis] for axis in self._order], self._stored)
        invalid = np.zeros(values.shape, bool) if self._flagged else None
        window = lines[0], sizes[0], samples[0], sizes[1]
        part = CPart(window, address(read), len(read), self._stamp, address(values))
        part.invalid, part.keeps_alive = (
            None if invalid is None else address(invalid),
            (read, values, invalid),
        )
        Handle(self._options).run("read", [(_options.encode(self._path), part)], "://" in self._path, False)
        if invalid is not None:
            values = values.astype(self.dtype, copy=False)
            values[invalid] = np.nan
        kept = slice(bands.start, bands.stop, bands.step) if self._flagged else slice(None)
        return values.transpose(np.argsort(self._order))[:: lines.step, :: samples.step, kept]


def _describe_validity(described: CDescription, dtype: np.dtype[Any]) -> dict[str, Any]:
    validity = described.validity
    if described.needs_flags:
        return {}
    held = (
        (lambda value: True)
        if dtype.kind == "f"
        else (lambda value: value.is_integer() and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max)
    )
    fill = [dtype.type(value) for value in validity.fill[: validity.fill_count] if held(value)]
    attributes: dict[str, Any] = {"_FillValue": fill[0]} if fill else {}
    if fill[1:]:
        attributes["missing_value"] = np.array(fill[1:])
    # A bound in the stored type is in stored units.
    for name, bound, inwards in (("valid_min", validity.min, np.ceil), ("valid_max", validity.max, np.floor)):
        if np.isfinite(bound) and held(whole := bound if dtype.kind == "f" else float(inwards(bound))):
            attributes[name] = dtype.type(whole)
    return attributes


def _describe_bands(described: CDescription, attributes: dict[str, Any]) -> dict[Hashable, Any]:
    """Lists are coordinates, so that they follow their bands when those are chosen or sorted."""
    table = np.ctypeslib.as_array(described.band_list, (described.shape[2], 5)).T.copy()
    coords: dict[Hashable, Any] = {}
    for name, values in (("wavelength", table[0]), ("fwhm", table[1])):
        if not np.isnan(values).all():
            coords[name] = "band", values, {"units": "nm"}
    if not table[4].all():
        coords["good_wavelengths"] = "band", table[4].astype(np.uint8)
    for one, each, values, plain in (
        ("scale_factor", "scales", table[2], 1),
        ("add_offset", "offsets", table[3], 0),
    ):
        if (values != values[0]).any():
            coords[each] = "band", values
        elif values[0] != plain:
            attributes[one] = float(values[0])
    return coords


def _describe_grid(described: CDescription) -> dict[Hashable, Any]:
    """By the conventions of rioxarray."""
    if not described.has_transform:
        return {}
    x, x_step, x_shear, y, y_shear, y_step = described.transform
    mapping = {"GeoTransform": " ".join(map(repr, described.transform))}
    if described.wkt:
        mapping |= dict.fromkeys(("crs_wkt", "spatial_ref"), described.wkt.decode(errors="replace"))
    coords: dict[Hashable, Any] = {"spatial_ref": ((), 0, mapping)}
    if x_shear == y_shear == 0:
        coords["y"] = y + y_step * (np.arange(described.shape[0]) + 0.5)
        coords["x"] = x + x_step * (np.arange(described.shape[1]) + 0.5)
    else:
        for name, dim, size in zip(STEPS, "yx", described.shape, strict=False):
            coords[name] = dim, np.arange(size) + 0.5
    return coords


def open_file(path: str | os.PathLike[str], keywords: dict[str, Any]) -> Any:
    for name in keywords.keys() - KEYWORDS:
        raise ValueError(f"{name}= is not an argument of open; index the result, or give it to a function")
    path, options = os.fspath(path), _options.spell(keywords)
    handle, described = Handle(options), CDescription()
    handle.run("describe", [(_options.encode(path), described)], "://" in path, False)
    handle.report()
    # The working folder may change before the pixels are read.
    array = FileArray(os.path.abspath(path) if os.path.exists(path) else path, options, described)
    attributes = _describe_validity(described, array.dtype)
    coords = _describe_bands(described, attributes) | _describe_grid(described)
    encoding = {"dtype": array.dtype, "preferred_chunks": {"y": array.lines_at_once}}
    # plume looks there for the sun. Under xarray's own name, "source", it would also change what is fill.
    encoding["product"] = os.path.abspath(path)
    if "spatial_ref" in coords:
        encoding["grid_mapping"] = "spatial_ref"
    lazy = indexing.MemoryCachedArray(indexing.CopyOnWriteArray(indexing.LazilyIndexedArray(array)))
    cube = xarray.DataArray(xarray.Variable(("y", "x", "band"), lazy, attributes), coords)
    cube.attrs, cube.encoding = attributes, encoding
    return cube

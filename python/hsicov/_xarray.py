"""Takes the labels off a DataArray, and puts them on results. xarray is imported only if the caller has."""

from __future__ import annotations

import numbers
import re
import sys
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

BAND_DIMS = ("band", "bands", "wavelength", "wavelengths", "wl", "channel")
BAND_COORDS = {"wavelengths": ("wavelength", "wavelengths", "wl"), "fwhm": ("fwhm",)}
GRID_ATTRIBUTES = ("grid_mapping", "crs", "crs_wkt", "spatial_ref", "transform", "AREA_OR_POINT")
FILL_ATTRIBUTES = ("_FillValue", "missing_value", "nodata")
SCALING_ATTRIBUTES = {"scale_factor": "gains", "add_offset": "offsets"}
RANGE_KEYWORDS = ("valid_min", "valid_max")
MICROMETRES = re.compile("[uµμ]m|microns?|micromet(er|re)s?")


def is_labelled(value: object) -> bool:
    module = sys.modules.get("xarray")
    if module is not None and isinstance(value, module.Dataset):
        raise ValueError(f"give one variable of the Dataset, which has {list(value.data_vars)}")
    return module is not None and isinstance(value, module.DataArray)


def find_axis(x: Any, axis: int | None, dim: Hashable) -> int:
    if dim is not None and axis not in (None, -1):
        raise ValueError("dim= and axis= both name the bands; give one")
    if dim is not None and dim not in x.dims:
        raise ValueError(f"dim={dim!r}, but x has {x.dims}")
    if dim is None and axis is not None:
        if axis not in range(-x.ndim, x.ndim):
            raise ValueError(f"axis={axis!r}, but x has {x.dims}")
        return axis
    likely = [dim] if dim is not None else [name for name in x.dims if str(name).lower() in BAND_DIMS]
    return int(x.dims.index(likely[0])) if likely else -1


def _band_facts(x: Any, dim: Hashable) -> dict[str, Any]:
    """In nm. Wavelengths with no units are taken for micrometres if they are all under 100."""
    facts = {}
    factor = 1.0
    for keyword, names in BAND_COORDS.items():
        coordinate = next((x.coords[name] for name in names if name in x.coords), None)
        if coordinate is None or coordinate.dims != (dim,) or coordinate.dtype.kind not in "iuf":
            continue
        units = str(coordinate.attrs.get("units", "")).lower()
        if units:
            factor = 1000.0 if MICROMETRES.fullmatch(units) else 1.0
        elif keyword == "wavelengths" and coordinate.max() < 100:
            factor = 1000.0
        if np.isfinite(coordinate.values).all():
            facts[keyword] = coordinate.values.astype(np.float64) * factor
    return facts


def _is_unsigned(x: Any) -> bool:
    """netCDF 3 has only signed integers, and says by an attribute that they stand for unsigned ones."""
    return bool(str(x.attrs.get("_Unsigned")).lower() == "true" and x.dtype.kind == "i")


def _stored_values(x: Any) -> Any:
    return x.data.view(x.dtype.str.replace("i", "u")) if _is_unsigned(x) else x.data


def _as_stored(x: Any, value: Any) -> Any:
    return int(value) % 256**x.dtype.itemsize if _is_unsigned(x) else value


def _fill_values(x: Any) -> list[Any]:
    """xarray leaves them among the attributes only where it has not decoded them."""
    declared = [x.attrs[name] for name in FILL_ATTRIBUTES if x.attrs.get(name) is not None]
    return [_as_stored(x, value) for values in declared for value in np.ravel(values)]


def _unpacked_bound(x: Any, name: str, opposite: str, bound: Any) -> dict[str, Any]:
    """A bound of floats. If it is an integer, it is of the packed values that xarray has made them from."""
    scale, offset = x.encoding.get("scale_factor", 1), x.encoding.get("add_offset", 0)
    if not isinstance(bound, numbers.Integral) or (scale, offset) == (1, 0):
        return {name: bound}
    # Half a step further out, no rounding can cost the value at the very end.
    beyond = int(bound) + (0.5 if name == "valid_max" else -0.5)
    return {name if scale > 0 else opposite: beyond * float(scale) + float(offset)}


def _valid_range(x: Any) -> dict[str, Any]:
    """In the units of the values, which xarray may have unpacked while it kept the attributes."""
    bounds = np.ravel(x.attrs.get("valid_range", []))
    if len(bounds) != 2:
        bounds = np.array([x.attrs.get("valid_min"), x.attrs.get("valid_max")], object)
    scale, offset = x.attrs.get("scale_factor"), x.attrs.get("add_offset", 0)
    stored = {}
    for name, opposite, bound in zip(RANGE_KEYWORDS, reversed(RANGE_KEYWORDS), bounds, strict=True):
        if not isinstance(bound, numbers.Real) or not np.isfinite(float(bound)):
            continue
        if x.dtype.kind == "f":
            stored.update(_unpacked_bound(x, name, opposite, bound))
        elif isinstance(bound, numbers.Integral) or not scale:
            stored[name] = _as_stored(x, bound)
        else:  # floats are in unpacked units, and their rounding must not cost the value at the very end
            stored[name if scale > 0 else opposite] = round((float(bound) - offset) / scale, 1)
    return stored


def _check_range_holds(x: Any, bounds: Mapping[str, Any], keywords: Mapping[str, Any]) -> None:
    """Arithmetic keeps the attributes of a file's floats, and may change their units."""
    for name, beyond in (("valid_min", np.less), ("valid_max", np.greater)):
        if name in bounds and name not in keywords and beyond(x.data, bounds[name]).any():
            raise ValueError(
                f"x has values beyond the valid range of its attributes, which may be in other units; give "
                f'{name}= if they are invalid, or nodata="none" if they are data'
            )


def _with_validity(x: Any, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """As for a file, nodata= replaces what the attributes declare, and a range narrows it."""
    nodata = keywords.get("nodata", "header")
    if not isinstance(nodata, str) or nodata != "header":
        return dict(keywords)
    declared = _valid_range(x)
    if x.dtype.kind == "f" and "dtype" not in x.encoding:
        _check_range_holds(x, {name: declared.pop(name) for name in list(declared)}, keywords)
    for name, narrower in (("valid_min", max), ("valid_max", min)):
        if name in declared and name in keywords:
            declared[name] = narrower(declared[name], keywords[name])
    return {**keywords, **declared, "nodata": ["header", *_fill_values(x)]}


def layer_values(layer: Any) -> Any:
    """Of a mask or of labels. Their fill is NaN, as if xarray had decoded it."""
    values = _stored_values(layer)
    fill = np.array(_fill_values(layer), float)
    return np.where(np.isin(values, fill), np.nan, values) if fill.size else values


def _same_places(a: Any, b: Any) -> bool:
    if set(a.dims) != set(b.dims) or not a.dtype.kind == b.dtype.kind == "f":
        return True
    corners = {name: [0, -1] for name in a.dims}
    return bool(np.allclose(a.transpose(*b.dims).isel(corners), b.isel(corners), 2e-7, equal_nan=True))


def _align(name: str, layer: Any, x: Any, dim: Hashable) -> Any:
    if not is_labelled(layer):
        return layer
    import xarray

    pixel_dims = [other for other in x.dims if other != dim]
    if not set(layer.dims) <= set(pixel_dims):
        raise ValueError(
            f"{name}= has the dimensions {layer.dims}, but the pixels of x have {tuple(pixel_dims)}"
        )
    try:
        xarray.align(x, layer, join="exact", copy=False)
    except ValueError as error:
        raise ValueError(f"{name}= does not lie on the grid of x: {error}") from None
    # A swath's latitudes and longitudes are no index, so xarray does not compare them.
    for key, own in layer.coords.items():
        if own.ndim > 1 and key in x.coords and not _same_places(own, x.coords[key]):
            raise ValueError(f"{name}= does not lie on the grid of x, as they differ in {key!r}")
    return layer_values(layer.variable.set_dims(pixel_dims))


def unwrap(
    x: Any, axis: int, layers: Mapping[str, Any], keywords: Mapping[str, Any]
) -> tuple[Any, dict[str, Any], dict[str, Any]]:
    """The plain array, the layers in the order of its axes, and the keywords that its labels stand for."""
    dim = x.dims[axis]
    aligned = {name: _align(name, layer, x, dim) for name, layer in layers.items()}
    scaling = {keyword: x.attrs[name] for name, keyword in SCALING_ATTRIBUTES.items() if name in x.attrs}
    return _stored_values(x), aligned, {**scaling, **_band_facts(x, dim), **_with_validity(x, keywords)}


def check_target(target: Any, x: Any, axis: int, chosen: NDArray[np.int64]) -> None:
    """A labelled spectrum is taken in its order, so it must lie on all the bands of `x`, or on the chosen."""
    labels = BandLabels.of(x, axis)
    for name, (values, _) in labels.coords.items():
        if name not in target.coords or target[name].ndim != 1:
            continue
        given, wanted = target[name].values, values if len(target) == len(values) else values[chosen]
        floats = given.dtype.kind == wanted.dtype.kind == "f" and given.shape == wanted.shape
        if not (
            np.allclose(given, wanted, 1e-3, equal_nan=True) if floats else np.array_equal(given, wanted)
        ):
            raise ValueError(f"target and x differ in {name!r}; select or interpolate it to the bands of x")


def label_raster(values: Any, x: Any, axis: int, dim: Hashable, coords: Mapping[Hashable, Any]) -> Any:
    """Gives `values` the grid and the CRS of `x`. `dim` replaces its bands, unless it is None."""
    import xarray

    dims = [*x.dims[:axis], *([] if dim is None else [dim]), *x.dims[axis + 1 :]]
    kept = {name: coordinate for name, coordinate in x.coords.items() if x.dims[axis] not in coordinate.dims}
    attributes = {name: x.attrs[name] for name in GRID_ATTRIBUTES if name in x.attrs}
    result = xarray.DataArray(values, dims=dims, coords={**kept, **coords}, attrs=attributes)
    result.encoding = {name: x.encoding[name] for name in GRID_ATTRIBUTES if name in x.encoding}
    result.name = None  # a dask array would lend its key
    return result


def label_rebuilt(values: Any, x: Any, scaled: bool) -> Any:
    """A copy of `x` with other values, which are floats, and NaN where they are invalid."""
    result = x.copy(deep=False, data=values)
    outdated = {*FILL_ATTRIBUTES, "_Unsigned", "valid_range", *RANGE_KEYWORDS}
    if scaled:
        outdated.update(SCALING_ATTRIBUTES)
    result.attrs = {name: value for name, value in x.attrs.items() if name not in outdated}
    result.encoding = {name: x.encoding[name] for name in GRID_ATTRIBUTES if name in x.encoding}
    return result


@dataclass(frozen=True)
class BandLabels:
    """The name of a cube's dimension of bands, and the coordinates along it, of all its bands."""

    dim: Hashable
    coords: dict[Hashable, tuple[NDArray[Any], dict[str, Any]]]

    @classmethod
    def of(cls, x: Any, axis: int) -> BandLabels:
        dim = x.dims[axis]
        along = {name: coordinate for name, coordinate in x.coords.items() if coordinate.dims == (dim,)}
        return cls(dim, {name: (coordinate.values, coordinate.attrs) for name, coordinate in along.items()})

    def check_against(self, name: str, other: BandLabels | None) -> None:
        """The library compares wavelengths, within a tolerance. This is for the bands' numbers or names."""
        if other is None or self.dim not in self.coords or self.dim not in other.coords:
            return
        ours, theirs = self.coords[self.dim][0], other.coords[self.dim][0]
        if len(ours) == len(theirs) and ours.dtype.kind != "f" and not np.array_equal(ours, theirs):
            raise ValueError(f"{name} and the statistics have different coordinates along {self.dim!r}")

    def coords_for(self, bands: NDArray[np.int64], suffix: str = "") -> dict[Hashable, Any]:
        def rename(name: Hashable) -> Hashable:
            return f"{name}{suffix}" if suffix else name

        return {
            rename(name): ((rename(self.dim),), values[bands], attributes)
            for name, (values, attributes) in self.coords.items()
        }

    def label(self, values: NDArray[Any], bands: NDArray[np.int64], groups: NDArray[np.int64] | None) -> Any:
        """Of a vector or a matrix, or of one for each group. A matrix's second dimension ends in _2."""
        import xarray

        dims, coords = [self.dim], self.coords_for(bands)
        if groups is not None:
            dims, coords["group"] = ["group", self.dim], groups
        if values.ndim > len(dims):
            dims.append(f"{self.dim}_2")
            coords.update(self.coords_for(bands, "_2"))
        return xarray.DataArray(values, dims=dims, coords=coords)

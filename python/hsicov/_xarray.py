"""Takes the labels off a DataArray, and puts them on results. xarray is imported only if the caller has."""

from __future__ import annotations

import re
import sys
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._attributes import Attribute, Attributes, band_axis, is_spatial, topic_of
from ._library import ATTRIBUTE, COORDINATE, ENCODING, TOPIC_BANDS, TOPIC_FILL, TOPIC_RANGE, TOPIC_SCALE

COLUMNS = "columns"  # the dimension of the bands of a data frame
STEPS = ("grid_line", "grid_sample")  # the centres of pixels, where hsicov.open finds a rotated grid
GRID_ATTRIBUTES = ("grid_mapping", "crs", "crs_wkt", "spatial_ref", "transform", "AREA_OR_POINT")


def is_labelled(value: object) -> bool:
    module = sys.modules.get("xarray")
    if module is not None and isinstance(value, module.Dataset):
        raise ValueError(
            f"give one variable of the Dataset, which has {list(value.data_vars)}; or if each is a band, "
            "stack them with to_dataarray()"
        )
    return module is not None and isinstance(value, module.DataArray)


def is_stored(x: Any) -> bool:
    """Whether xarray has only opened it, without dask."""
    return x.chunks is None and not x.variable._in_memory


def find_axis(x: Any, axis: int | None, dim: Hashable) -> int:
    if dim is not None and axis not in (None, -1):
        raise ValueError("dim= and axis= both name the bands; give one")
    if dim is not None and dim not in x.dims:
        raise ValueError(f"dim={dim!r}, but x has {x.dims}")
    if dim is None and axis is not None:
        if axis not in range(-x.ndim, x.ndim):
            raise ValueError(f"axis={axis!r}, but x has {x.dims}")
        return axis
    found = int(x.dims.index(dim)) if dim is not None else band_axis(x.dims, x.shape)
    if found < 0:
        listed = {
            along.dims
            for name, along in x.coords.items()
            if along.ndim == 1 and topic_of(name) == TOPIC_BANDS
        }
        if len(listed) != 1:
            raise ValueError(f"x has the dimensions {x.dims}, whose names do not show the bands; give dim=")
        return int(x.dims.index(listed.pop()[0]))
    return found


def check_image_is_last(x: Any, axis: int) -> None:
    """Lines and samples are the last two of the other dimensions."""
    others = [name for name in x.dims if name != x.dims[axis]]
    spatial = [name for name in others if is_spatial(name)]
    if len(spatial) == 2 and spatial != others[-2:]:
        raise ValueError(
            f"x has the dimensions {x.dims}; give x.transpose(..., {spatial[0]!r}, {spatial[1]!r})"
        )


def _transform_of(coords: Mapping[Hashable, Any], dims: list[Hashable], declared: Any) -> NDArray[Any]:
    swapped = str(dims[0]).lower() in ("x", "lon", "longitude", "easting")
    transform = np.zeros(6)
    for origin, step, dim in zip(
        (0, 3) if swapped else (3, 0), (2, 4) if swapped else (5, 1), dims, strict=True
    ):
        centres = coords[dim].values.astype(float)
        size = (centres[-1] - centres[0]) / (len(centres) - 1) if len(centres) > 1 else declared[step]
        if not np.allclose(np.diff(centres), size, 0.05, 0):
            raise ValueError(f"x is not evenly spaced along {dim!r}, so no raster can be laid on it")
        transform[[origin, step]] = centres[0] - size / 2, size
    return transform


def check_has_its_crs(x: Any) -> None:
    """xarray leaves the variable that holds the CRS behind in the Dataset, unless it is told otherwise."""
    name = x.attrs.get("grid_mapping")
    if name and name not in x.coords:
        raise ValueError(
            f"x lacks its grid mapping {name!r}, so output= would have no CRS; open it with "
            'decode_coords="all" or hsicov.open, or delete x.attrs["grid_mapping"]'
        )


def place_of(x: Any, axis: int) -> dict[str, Any]:
    """What puts a raster of `x` on the map. Coordinates come first, as slicing keeps them true."""
    name = x.encoding.get("grid_mapping") or x.attrs.get("grid_mapping") or "spatial_ref"
    mapping = x.coords[name].attrs if name in x.coords else {}
    place = {"crs_wkt": wkt} if (wkt := mapping.get("crs_wkt") or mapping.get("spatial_ref")) else {}
    transform = np.array(mapping.get("GeoTransform", "nan " * 6).split(), float)
    dims = [dim for dim in x.dims if dim != x.dims[axis]]
    kinds = "fiu" if mapping else "f"
    if len(dims) == 2 and {"xc", "yc"} <= set(x.coords):  # rioxarray's, for a rotated grid
        centres = np.array([x[name].transpose(*dims)[:2, :2] for name in ("xc", "yc")])
        if centres.shape != (2, 2, 2):
            raise ValueError("x is rotated and only one pixel wide, so it cannot be placed on the map")
        across, down = centres[:, 0, 1] - centres[:, 0, 0], centres[:, 1, 0] - centres[:, 0, 0]
        transform = np.c_[centres[:, 0, 0] - (across + down) / 2, across, down].ravel()
    elif len(dims) == 2 and all(name in x.coords and x[name].ndim == 1 for name in STEPS):
        # The numbers of its pixels place the part in the whole, and that is on the map.
        part = _transform_of(
            {dim: x[name] for name in STEPS for dim in x[name].dims}, dims, (0, 1, 0, 0, 0, 1)
        )
        transform = (transform.reshape(2, 3) @ np.r_[1, 0, 0, part].reshape(3, 3)).ravel()
    elif len(dims) == 2 and all(dim in x.coords and x[dim].dtype.kind in kinds for dim in dims):
        transform = _transform_of(x.coords, dims, transform)
    return place | {"GeoTransform": transform} if np.isfinite(transform).all() else {}


def detector_first(x: Any, axis: int) -> tuple[Hashable, ...]:
    """The last two spatial dimensions, if the first is across the track. io/common/axes.c has the names."""
    pair = [name for name in x.dims if name != x.dims[axis]][-2:]
    patterns = "cross_?track|xtrack", "(down|along)_?track"
    found = [name for name, like in zip(pair, patterns, strict=False) if re.search(like, str(name).lower())]
    return tuple(found) if len(found) == 2 else ()


def exchange(x: Any, pair: tuple[Hashable, ...]) -> Any:
    other = dict(zip(pair, pair[::-1], strict=True))
    return x.transpose(*(other.get(name, name) for name in x.dims)) if pair else x


def _list_own(x: Any) -> list[Attribute]:
    """The attributes and the encoding, as far as the library has a use for them."""
    encoding = dict(x.encoding)
    if "dtype" in encoding:
        encoding["dtype"] = np.empty(0, encoding["dtype"])
    return [
        Attribute.of(name, place, value)
        for place, entries in ((ATTRIBUTE, x.attrs), (ENCODING, encoding))
        for name, value in entries.items()
        if topic_of(name) and value is not None
    ]


def _list_attributes(x: Any, dim: Hashable) -> Attributes:
    coordinates = [
        Attribute.of(name, COORDINATE, along.values, along.attrs.get("units") or along.attrs.get("Units"))
        for name, along in x.coords.variables.items()
        if along.dims == (dim,) and along.dtype.kind in "biuf" and (name == dim or topic_of(name))
    ]
    return Attributes((*_list_own(x), *coordinates), dim)


def _has_topic(x: Any, topic: int) -> bool:
    return any(topic_of(name) == topic for name in x.attrs)


def _check_range_holds(x: Any, attributes: Attributes, keywords: Mapping[str, Any]) -> None:
    """Arithmetic keeps the attributes of a file's floats, and may change their units."""
    if x.dtype.kind != "f" or not _has_topic(x, TOPIC_RANGE):
        return
    validity = attributes.validity(x.dtype)
    if not validity.range_in_doubt:
        return
    for name, bound, beyond in (
        ("valid_min", validity.min, np.less),
        ("valid_max", validity.max, np.greater),
    ):
        if name not in keywords and np.isfinite(bound) and beyond(x.data, bound).any():
            raise ValueError(
                f"x has values beyond the valid range of its attributes, which may be in other units; give "
                f'{name}= if they are invalid, or nodata="none" if they are data'
            )


def layer_values(name: str, layer: Any) -> Any:
    """The values of a mask or of labels. Their fill becomes NaN, as if xarray had decoded it."""
    values = layer.data
    if layer.dtype == bool or not _has_topic(layer, TOPIC_FILL):  # a comparison keeps the attributes
        return values
    validity = Attributes(tuple(_list_own(layer))).validity(layer.dtype)
    if validity.other_sign:
        values = values.view(layer.dtype.str.translate(str.maketrans("iu", "ui")))
    # As in a file, a fill of 0 excludes nothing.
    fill = [value for value in validity.fill[: validity.fill_count] if value or "exclude" not in name]
    return np.where(np.isin(values, fill), np.nan, values) if fill else values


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
    layer = layer.squeeze(
        [other for other in layer.dims if other not in pixel_dims and layer.sizes[other] == 1], drop=True
    )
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
    return layer_values(name, layer.variable.set_dims(pixel_dims))


def unwrap(
    x: Any, axis: int, layers: Mapping[str, Any], keywords: dict[str, Any]
) -> tuple[Attributes, dict[str, Any]]:
    """What describes the values of `x`, and the layers in the order of its axes."""
    dim = x.dims[axis]
    aligned = {name: _align(name, layer, x, dim) for name, layer in layers.items()}
    attributes = _list_attributes(x, dim)
    nodata = keywords.get("nodata", "header")
    if "header" in str(nodata).lower():
        _check_range_holds(x, attributes, keywords)
        if x.dtype in ("<f2", ">f2"):  # the library sees float32, so the fill is rounded with nodata=
            validity = attributes.validity(x.dtype)
            given = nodata if isinstance(nodata, list | tuple) else [nodata]
            keywords["nodata"] = [given[0], *validity.fill[: validity.fill_count], *given[1:]]
    return attributes, aligned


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


def in_place_of(x: Any, values: Any) -> Any:
    """An array with all that describes the empty `x`."""
    kept = {name: along for name, along in x.coords.items() if along.size}
    result = type(x)(values, kept, x.dims, attrs=x.attrs)
    result.encoding = x.encoding
    return result


def label_rebuilt(values: Any, x: Any, scaled: bool) -> Any:
    """A copy of `x` with other values, which are floats, and NaN where they are invalid."""
    result = x.copy(deep=False, data=values)
    outdated = {TOPIC_FILL, TOPIC_RANGE, TOPIC_SCALE} if scaled else {TOPIC_FILL, TOPIC_RANGE}
    result.attrs = {name: value for name, value in x.attrs.items() if topic_of(name) not in outdated}
    result = result.drop_vars([name for name in x.coords if topic_of(name) in outdated])
    result.encoding = {name: x.encoding[name] for name in GRID_ATTRIBUTES if name in x.encoding}
    return result


def _same_labels(a: NDArray[Any], b: NDArray[Any]) -> bool:
    if (
        a.shape != b.shape
        or not {a.dtype.kind, b.dtype.kind} <= set("iuf")
        or "f" not in a.dtype.kind + b.dtype.kind
    ):
        return np.array_equal(a, b)
    # Neighbouring bands may lie closer than the tolerance.
    return np.allclose(a, b, 1e-3, equal_nan=True) and np.array_equal(
        a.argsort(kind="stable"), b.argsort(kind="stable")
    )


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

    @classmethod
    def of_pandas(cls, index: Any) -> BandLabels:
        """An index that only counts from 0 is no label."""
        counts = index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index)))
        return cls(COLUMNS, {} if counts else {COLUMNS: (index.to_numpy(), {})})

    def _is_shuffle_of(self, other: BandLabels) -> bool:
        """Whether one index only counts from 0, and the other has those numbers in another order."""
        labels = [side.coords[COLUMNS][0] for side in (self, other) if COLUMNS in side.coords]
        if not self.dim == other.dim == COLUMNS or len(labels) != 1 or labels[0].dtype.kind != "i":
            return False
        return np.array_equal(np.sort(labels[0]), np.arange(len(labels[0])))

    def check_against(self, name: str, other: BandLabels | None) -> None:
        """The library compares wavelengths. This is for the bands' own coordinate, whatever it holds."""
        if other is not None and self._is_shuffle_of(other):
            raise ValueError(f"{name} and the statistics have their columns in another order")
        if other is None or self.dim not in self.coords or self.dim not in other.coords:
            return
        ours, theirs = self.coords[self.dim][0], other.coords[self.dim][0]
        if len(ours) == len(theirs) and not _same_labels(ours, theirs):
            raise ValueError(
                f"{name} and the statistics have different coordinates along {self.dim!r}, or another order"
            )

    def check_target(self, target: BandLabels, chosen: NDArray[np.int64]) -> None:
        """A labelled spectrum is taken in its order, so it must lie on all the bands, or on the chosen."""

        def matches(given: NDArray[Any], name: Hashable) -> bool:
            values = self.coords[name][0]
            return _same_labels(given, values if len(given) == len(values) else values[chosen])

        if self._is_shuffle_of(target):
            raise ValueError("target and x differ in the order of their bands; reindex it")
        for name, (given, _) in target.coords.items():
            if name in self.coords and not matches(given, name):
                raise ValueError(f"target and x differ in {name!r}; give it the bands of x, in their order")
            # The index of pandas may stand for any coordinate.
            if (
                COLUMNS in (name, self.dim)
                and self.coords
                and not any(matches(given, own) for own in self.coords)
            ):
                raise ValueError("target and x differ in the names or the order of their bands; reindex it")

    def coords_for(self, bands: NDArray[np.int64], suffix: str = "") -> dict[Hashable, Any]:
        def rename(name: Hashable) -> Hashable:
            return f"{name}{suffix}" if suffix else name

        return {
            rename(name): ((rename(self.dim),), values[bands], attributes)
            for name, (values, attributes) in self.coords.items()
        }

    def label(self, values: NDArray[Any], bands: NDArray[np.int64], groups: NDArray[np.int64] | None) -> Any:
        """Of a vector or a matrix, or of one for each group. A matrix's second dimension ends in _2."""
        if self.dim == COLUMNS:
            return values
        import xarray

        dims, coords = [self.dim], self.coords_for(bands)
        if groups is not None:
            dims, coords["group"] = ["group", self.dim], groups
        if values.ndim > len(dims):
            dims.append(f"{self.dim}_2")
            coords.update(self.coords_for(bands, "_2"))
        return xarray.DataArray(values, dims=dims, coords=coords)

"""What a caller gives as `x`, in one form."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _card, _foreign, _options, _xarray
from ._attributes import Attribute, Attributes
from ._card import CardArray
from ._library import ATTRIBUTE, TYPES
from ._stored import StoredArray, is_stored

Floats = NDArray[np.float64]
LAYERS = ("where", "by", "exclude", "stats_exclude")
BAND_FACTS = ("wavelengths", "fwhm", "gains", "offsets")
OF_ARRAYS = {"lines", "samples", *BAND_FACTS}  # keywords that are no options where x is an array
NUMBERS = {np.dtype(code) for code in TYPES if code != "b1"}
BOOL = np.dtype(bool)
INTEGERS = (int, np.integer)
MOST_BANDS = 16384
LARGE_PRODUCTS = 4e9  # a covariance of so many takes some tens of milliseconds
# Options under which each pixel is worked on many times.
REPEATING = {"window", "trim", "iterations"}
# Options for which it matters where in the image a pixel lies.
POSITIONAL = {"noise", "columns", "window", "exclude", "stats-exclude", "mask", "classes", "config", "output"}
# Options that name a raster or polygons, which must be laid on the pixels.
PLACED = {"exclude", "stats-exclude", "mask", "classes", "output"}


class Cube(NamedTuple):
    """Files, or an array with its bands last. Its two axes before those are the lines and the samples."""

    options: dict[str, str]
    paths: tuple[str, ...] = ()
    is_list: bool = False  # of paths, and so is the result
    values: Any = None  # numpy's, masked or not, or dask's, or a StoredArray or a CardArray

    where: Any = None  # these three have the shape of the pixels
    by: Any = None
    stats_exclude: Any = None
    class_names: tuple[str, ...] = ()  # of the labels in `by`, from 1
    band_facts: Mapping[str, Floats] = {}
    attributes: Attributes | None = None  # of the DataArray
    axis: int = -1  # where the bands were
    labelled: Any = None  # the DataArray, if x was one
    turned: tuple[Hashable, ...] = ()  # its two dimensions that were exchanged, to follow the detector
    band_labels: _xarray.BandLabels | None = None  # of a DataArray or a data frame
    progress: bool = True
    keeps_geometry: bool = False  # it matters where a pixel lies, though no option says so

    @property
    def is_lazy(self) -> bool:
        return is_dask(self.values)

    @property
    def is_one_image(self) -> bool:
        """Whether one call of the library can take it whole."""
        return len(self.paths) == 1 if self.paths else self.values.ndim <= 3 and not self.is_lazy

    @property
    def is_positional(self) -> bool:
        return self.keeps_geometry or not POSITIONAL.isdisjoint(self.options)

    @property
    def is_large(self) -> bool:
        """Whether a pass over it may last long enough to be interrupted."""
        values = self.values
        if self.paths or type(values) is StoredArray or not REPEATING.isdisjoint(self.options):
            return True
        bands: int = values.shape[-1]
        return type(values) is not CardArray and values.size * (bands + 200) > LARGE_PRODUCTS

    def without(self, *options: str) -> Cube:
        if self.options.keys().isdisjoint(options):
            return self
        return Cube({name: value for name, value in self.options.items() if name not in options}, *self[1:])

    def with_options(self, options: dict[str, str]) -> Cube:
        return Cube(self.options | options, *self[1:])


def is_dask(value: object) -> bool:
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(value, module.Array)


def _names_files(x: object) -> bool:
    return _options.is_path(x) or (isinstance(x, (list, tuple)) and bool(x) and all(map(_options.is_path, x)))


def _carries_more_than_values(item: object) -> bool:
    return isinstance(item, np.ma.MaskedArray) or is_dask(item) or _xarray.is_labelled(item)


def _as_numbers(name: str, given: Any) -> Any:
    """An array of a type that the library reads. Any other type is converted, and so copied."""
    if type(given) is np.ndarray and given.dtype in NUMBERS:
        return given
    given = _card.on_host(given)
    if _xarray.is_labelled(given):  # a layer
        given = _xarray.layer_values(name, given.variable)
    if _foreign.is_frame(given) or _foreign.is_series(given):
        given = _foreign.pandas_values(given)
    if hasattr(given, "toarray"):
        raise ValueError(f"{name} is sparse, which is not supported; give {name}.toarray()")
    if isinstance(given, list | tuple) and any(map(_carries_more_than_values, given)):
        raise ValueError(
            f"{name} is a list of masked, dask or labelled arrays; join them with their own library, or add "
            "their hsicov.stats"
        )
    array = given if is_dask(given) else np.asanyarray(given)  # a variable of netCDF4 gives a masked array
    if isinstance(array, np.ndarray) and not isinstance(array, np.ma.MaskedArray):
        array = np.asarray(array)
    if array.dtype == object and not array.ndim:
        raise ValueError(f"{name} is a {type(given).__name__}; give an array, a path or a list of paths")
    if array.dtype == bool and not is_dask(array) and np.ma.getdata(array).view(np.uint8).max(initial=0) > 1:
        return array.view(np.uint8) != 0  # Pillow stores True as 255
    if f"{array.dtype.kind}{array.dtype.itemsize}" in TYPES:
        return array
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} is {array.dtype}")
    if array.dtype.kind not in "fO":
        raise ValueError(f"{name} holds {array.dtype}, and not numbers")
    return array.astype(np.float32 if array.dtype.itemsize == 2 else np.float64)


def _as_values(x: Any) -> Any:
    """The same for a cube, which stays on the disk if it is there."""
    if type(x) is np.ndarray:
        return _as_numbers("x", x)
    if _card.is_on_card(x):
        return CardArray(x)
    if _xarray.is_labelled(x) and not _xarray.is_stored(x) and _card.is_on_card(x.data):
        raise ValueError("x is a DataArray on a GPU; give x.data, with axis=")
    convert = partial(_as_numbers, "x")
    if _xarray.is_labelled(x) and _xarray.is_stored(x):
        chunks = x.encoding.get("preferred_chunks", {})
        return StoredArray.of(x.variable, convert, [chunks.get(dim, 1) for dim in x.dims])
    if is_stored(x):
        return StoredArray.of(x, convert, x.chunking() if hasattr(x, "chunking") else x.chunks)
    return convert(x.data if _xarray.is_labelled(x) else x)


def _allow_dead_bands(values: Any) -> Any:
    """The mask of integers costs whole pixels. Floats have NaN, with which a wholly masked band is dead."""
    mask = np.ma.getmask(values)
    if mask is np.ma.nomask or values.dtype.kind == "f" or not mask[(0,) * (mask.ndim - 1)].any():
        return values
    dead = mask.all(tuple(range(mask.ndim - 1)))
    return (
        values.astype(np.result_type(values.dtype, np.float32)) if dead.any() and not dead.all() else values
    )


def _marked(layer: Any) -> Any:
    """As in a file that excludes, a missing value counts as marked."""
    return (layer if is_dask(layer) else np.ma.filled(layer, 1)) != 0


def leave_out(where: Any, layer: Any) -> Any:
    """`where`, less the pixels that `layer` marks."""
    if layer is None:
        return where
    return ~_marked(layer) if where is None else where * ~_marked(layer)


def _fold_layers(layers: dict[str, Any]) -> dict[str, Any]:
    if "exclude" in layers:
        layers["where"] = leave_out(layers.get("where"), layers.pop("exclude"))
    if "stats_exclude" in layers:
        layers["stats_exclude"] = _marked(layers["stats_exclude"])
    return layers


def _fit_layer(name: str, layer: Any, shape: tuple[int, ...], axis: int) -> Any:
    layer = _as_numbers(name, layer)
    if any(map(math.isnan, (*layer.shape, *shape))):
        raise ValueError(f"dask does not know the size of x or of {name}; call compute_chunk_sizes() on both")
    if layer.ndim == len(shape) + 1 and layer.shape[axis] == 1:
        layer = layer.squeeze(axis)
    if layer.shape == shape:
        return layer
    try:
        if isinstance(layer, np.ma.MaskedArray):
            return np.ma.array(np.broadcast_to(layer.data, shape), mask=np.broadcast_to(layer.mask, shape))
        return np.broadcast_to(layer, shape)
    except ValueError:
        raise ValueError(f"{name} has the shape {layer.shape}, but the pixels of x have {shape}") from None


def _turn_layer(name: str, layer: Any, x: Any, axis: int) -> Any:
    """A layer without labels lies as `x` does."""
    if _xarray.is_labelled(layer):
        return layer
    axis %= x.ndim
    return _fit_layer(f"{name}=", layer, x.shape[:axis] + x.shape[axis + 1 :], axis).swapaxes(-1, -2)


def _band_fact(name: str, values: Any, bands: int) -> Floats:
    array = np.asarray(values, np.float64)
    if array.shape not in ((), (bands,)) or not np.isfinite(array).all():
        raise ValueError(f"{name}= needs a finite number for each of the {bands} bands of x")
    return np.ascontiguousarray(np.broadcast_to(array, bands))


def _check_shape(values: Any, axis: int) -> None:
    if values.ndim < 2:
        raise ValueError(
            f"x has the shape {values.shape}, and needs an axis of bands and one of pixels. "
            "Reshape your data: x[None] is one pixel"
        )
    if not isinstance(axis, INTEGERS) or not -values.ndim <= axis < values.ndim:
        raise ValueError(f"axis={axis!r}, but x has {values.ndim} axes; name the axis of the bands")
    if not values.size:
        lacking = "sample" if values.shape[axis] else "feature"  # as scikit-learn calls pixels and bands
        raise ValueError(f"x has 0 {lacking}(s) (shape={values.shape}) while a minimum of 1 is required.")
    if values.shape[axis] > MOST_BANDS:
        raise ValueError(
            f"x has {values.shape[axis]} bands along axis={axis}, and the limit is {MOST_BANDS}; name the "
            "axis of the bands"
        )


def _as_slice(keyword: str, span: Any, size: int) -> slice:
    if span is None or isinstance(span, slice):
        return span or slice(None)
    if not isinstance(span, range) or not span or span.step < 0 or span[0] < 0 or span[-1] >= size:
        raise ValueError(f"{keyword}={span!r}: give a slice, or a rising range within range(0, {size})")
    return slice(span.start, span.stop, span.step)


def _take_window(keywords: dict[str, Any], pixel_shape: tuple[int, ...]) -> tuple[slice, ...]:
    """An index of the pixels for lines= and samples=."""
    lines, samples = keywords.pop("lines", None), keywords.pop("samples", None)
    if lines is None and samples is None:
        return ()
    if len(pixel_shape) < 2:
        raise ValueError("lines= and samples= are for an image, and x is a table of pixels")
    if samples is not None and keywords.get("columns"):
        # The library would number the columns from the window's edge, and so mistake them for others.
        raise ValueError("samples= and columns= go together only for a file; slice x instead")
    *images, line_count, sample_count = pixel_shape
    window = _as_slice("lines", lines, line_count), _as_slice("samples", samples, sample_count)
    return (*[slice(None)] * len(images), *window)


def _as_half(nodata: Any, brain: bool) -> Any:
    """16-bit floats are read as float32, but hold a rounded fill: -9999 is -10000 in float16."""
    if isinstance(nodata, list | tuple):
        return [_as_half(item, brain) for item in nodata]
    if isinstance(nodata, str):
        return nodata
    return _card.as_bfloat16(nodata) if brain else np.asarray(nodata).astype(np.float16)


def _open_array(x: Any, axis: int, layers: dict[str, Any], keywords: dict[str, Any], labelled: Any) -> Cube:
    if "variable" in keywords or "band_axis" in keywords:
        raise ValueError("variable= and band_axis= are for files; the bands of an array are along axis=")
    values = _as_values(x)
    if "output" in keywords and is_dask(values):  # a file is written now, so there is nothing to put off
        values = StoredArray.of(values, lambda part: _as_numbers("x", part.compute()), values.chunksize)
    _check_shape(values, axis)
    if "nodata" in keywords:
        card_type = values.type if isinstance(values, CardArray) else None
        if card_type in ("f2", "bf2") or (not card_type and getattr(x, "dtype", None) in ("<f2", ">f2")):
            keywords["nodata"] = _as_half(keywords["nodata"], card_type == "bf2")
    if getattr(values, "dtype", None) is BOOL:
        keywords.setdefault("nodata", "none")  # like spectra are common among booleans, and are no fill
    axis %= values.ndim
    if axis != values.ndim - 1:
        values = values.transpose(*range(axis), *range(axis + 1, values.ndim), axis)
    if isinstance(values, np.ma.MaskedArray):
        values = _allow_dead_bands(values)
    if not layers and OF_ARRAYS.isdisjoint(keywords):
        return Cube(_options.spell(keywords, values.shape[-1]), values=values, axis=axis, labelled=labelled)
    layers = {name: _fit_layer(f"{name}=", layer, values.shape[:-1], axis) for name, layer in layers.items()}
    if window := _take_window(keywords, values.shape[:-1]):
        values, layers = values[window], {name: layer[window] for name, layer in layers.items()}
        _check_shape(values, -1)
        if labelled is not None:
            labelled = labelled[(*window[:axis], slice(None), *window[axis:])]
    if not is_dask(values):
        layers = {name: layer.compute() if is_dask(layer) else layer for name, layer in layers.items()}
    bands = values.shape[-1]
    facts = {name: _band_fact(name, keywords.pop(name), bands) for name in BAND_FACTS if name in keywords}
    options = _options.spell(keywords, bands)
    return Cube(
        options, values=values, band_facts=facts, axis=axis, labelled=labelled, **_fold_layers(layers)
    )


def _open_foreign(x: Any, axis: int, layers: dict[str, Any], keywords: dict[str, Any]) -> Cube:
    cube = _open_array(x, axis, layers, keywords, labelled=None)
    if not _foreign.is_frame(x):
        return cube._replace(attributes=_foreign.spectral_attributes(x))
    for name, layer in layers.items():
        _foreign.check_rows(name, layer, x if cube.axis else x.T)
    return cube._replace(band_labels=_xarray.BandLabels.of_pandas(x.axes[cube.axis]))


def _on_file_grid(name: str, layer: Any, x: Any, keywords: dict[str, Any]) -> Any:
    """A layer with map coordinates must have those of each file."""
    if not _xarray.is_labelled(layer):
        return layer
    from ._files import KEYWORDS, open_file

    layer = layer.squeeze([dim for dim in layer.dims if layer.sizes[dim] == 1 and layer.ndim > 2], drop=True)
    if set(layer.dims) != {"y", "x"}:
        return layer
    layer = layer.transpose("y", "x")
    for path in [x] if _options.is_path(x) else x:
        grid = open_file(path, {key: keywords[key] for key in KEYWORDS if key in keywords})
        for dim in {"y", "x"} & set(grid.coords) & set(layer.coords):
            own, given = grid[dim].values, layer[dim].values
            if own.shape != given.shape or np.abs(own - given).max() > 0.1 * np.ptp(own) / len(own):
                raise ValueError(f"{name}= does not lie on the grid of x, as they differ in {dim!r}")
    return layer


def _open_files(x: Any, layers: dict[str, Any], keywords: dict[str, Any]) -> Cube:
    for name in BAND_FACTS:
        if name in keywords:
            raise ValueError(f"{name}= is for arrays, as a file has its own; wavelength_range= chooses bands")
    layers = {
        name: np.asanyarray(_as_numbers(f"{name}=", _on_file_grid(name, layer, x, keywords)))
        for name, layer in layers.items()
    }
    shapes = {layer.shape for layer in layers.values()}
    if len(shapes) > 1 or any(len(shape) != 2 for shape in shapes):
        raise ValueError(f"{'= and '.join(layers)}= must have the shape (lines, samples) where x is a file")
    paths = tuple(map(os.fspath, [x] if _options.is_path(x) else x))
    return Cube(_options.spell(keywords), paths, not _options.is_path(x), **_fold_layers(layers))


def given_keywords(keywords: dict[str, Any]) -> dict[str, Any]:
    """Drops those that are None. Like the flag, wavelengths= may also be a range, as text or in pairs."""
    given = {name: value for name, value in keywords.items() if value is not None}
    if "wavelengths" in given and (
        isinstance(given["wavelengths"], str) or np.ndim(given["wavelengths"]) == 2
    ):
        given["wavelength_range"] = given.pop("wavelengths")
    return given


def with_one_unused_pixel(x: Any, axis: int | None, keywords: dict[str, Any]) -> Any:
    """Stands in for a tile that has no pixels. `keywords` then choose none of it."""
    labelled = _xarray.is_labelled(x)
    axis = _xarray.find_axis(x, axis, keywords.get("dim")) if labelled else -1 if axis is None else axis
    if x.ndim < 2 or not x.shape[axis]:
        return x
    keywords.update(dict.fromkeys(LAYERS) | {"where": False, "by": None if keywords.get("by") is None else 0})
    zeros = np.zeros([max(1, size) for size in x.shape], x.dtype if hasattr(x, "dtype") else float)
    return _xarray.in_place_of(x, zeros) if labelled else zeros


def _check_not_source(x: Any, output: str | None) -> None:
    for source in (x.encoding.get("product"), x.encoding.get("source")) if output else ():
        # An ENVI cube may have been opened by its header.
        for path in (output, f"{output}.hdr") if source and os.path.exists(source) else ():
            if path and os.path.exists(path) and os.path.samefile(source, path):
                raise ValueError(f"{output}: writing it would overwrite the file of x; choose another output")


def open_cube(x: Any, axis: int | None, keywords: dict[str, Any]) -> Cube:
    """Sorts out `x` and the keywords that every function takes. It reads no pixels."""
    keywords = given_keywords(keywords)
    progress = bool(keywords.pop("progress", True))
    dim = keywords.pop("dim", None)
    # Layers that are files stay among the keywords.
    layers = {}
    for name in LAYERS if keywords else ():
        if name in keywords and not _names_files(keywords[name]):
            layers[name] = keywords.pop(name)
    is_plain = type(x) is np.ndarray
    x = x if is_plain else _foreign.spectral_path(x)
    if not is_plain and _xarray.is_labelled(x):
        axis = _xarray.find_axis(x, axis, dim)
        if turned := _xarray.detector_first(x, axis):
            layers = {name: _turn_layer(name, layer, x, axis) for name, layer in layers.items()}
            x = _xarray.exchange(x, turned)
        attributes, layers = _xarray.unwrap(x, axis, layers, keywords)
        cube = _open_array(x, axis, layers, keywords, labelled=x)
        _check_not_source(x, cube.options.get("output"))
        if "output" in cube.options:
            _xarray.check_has_its_crs(x)
        if not PLACED.isdisjoint(cube.options):
            place = _xarray.place_of(cube.labelled, cube.axis)
            more = (Attribute.of(name, ATTRIBUTE, value) for name, value in place.items())
            attributes = Attributes((*attributes.entries, *more), attributes.band_dim)
        cube = cube._replace(turned=turned, attributes=attributes, band_labels=_xarray.BandLabels.of(x, axis))
    elif dim is not None:
        raise ValueError("dim= is for an xarray.DataArray; use axis=")
    elif is_plain:
        cube = _open_array(x, -1 if axis is None else axis, layers, keywords, labelled=None)
    elif not _names_files(x):
        cube = _open_foreign(x, -1 if axis is None else axis, layers, keywords)
    elif axis in (None, -1):
        cube = _open_files(x, layers, keywords)
    else:
        raise ValueError("axis= is for arrays; if a file does not say where its bands are, use band_axis=")
    return cube if progress else cube._replace(progress=False)

"""Gas plumes."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from . import _dask, _images, _library, _options, _raster
from ._cube import Cube, Floats, open_cube
from ._library import CGas, TableAllocator, address

WHOLE_FIELDS = ("plume", "line", "sample", "pixels")


class Survey(NamedTuple):
    maps: dict[str, Any]
    table: dict[str, Any]


class _Table:
    values: Any = np.empty((0, 0))
    names: tuple[str, ...] = ()


def _make_table(table: _Table, rows: int, fields: int, names: Any) -> int:
    room = np.empty((rows + 1, fields))  # an empty array may have no address
    table.values, table.names = room[:rows], tuple(name.decode() for name in names[:fields])
    return address(room)


_table_allocator = TableAllocator(_make_table)


def _has_smile(values: Any) -> bool:
    """Pairs are ranges of wavelengths."""
    return values is not None and np.ndim(values) == 2 and np.shape(values)[1] != 2


def _open(x: Any, axis: int | None, keywords: dict[str, Any]) -> tuple[Cube, Callable[[], CGas]]:
    """Also gives what makes the library's description of the sensor."""
    smile = {
        name: np.asarray(keywords[name], np.float64)
        for name in ("wavelengths", "fwhm")
        if _has_smile(keywords[name])
    }
    means = {name: values.mean(axis=0) for name, values in smile.items()}
    cube = open_cube(x, axis, keywords | means)._replace(keeps_geometry=True)
    has_classes = cube.by is not None or "classes" in cube.options
    if (
        not cube.paths
        and cube.values.ndim < 3
        and cube.options.get("columns", "0" if has_classes else "1") != "0"
    ):
        raise ValueError("x has no lines and samples; give an image, or columns=0")
    for name, values in smile.items():
        window = keywords.get("samples")
        smile[name] = np.ascontiguousarray(values if window is None else values[window])
        if smile[name].shape != cube.values.shape[-2:]:
            raise ValueError(f"{name}= has the shape {values.shape}, and needs a row for each sample of x")
    encoding = {} if cube.labelled is None else cube.labelled.encoding
    source = encoding.get("product", encoding.get("source"))
    origin = _options.encode(source) if isinstance(source, str) and os.path.isfile(source) else None
    return cube, partial(_describe, smile, origin)


def _describe(smile: dict[str, Floats], origin: bytes | None) -> CGas:
    gas = CGas(origin=origin, **{name: address(values) for name, values in smile.items()})
    gas.keeps_alive = smile
    return gas


def _map_gas(cube: Cube, gas: CGas) -> _raster.Rasters:
    rasters = _raster.compute(cube, _library.PLUME, "map_gas", lambda _, image: (image, gas))
    if not rasters.arrays and "output" not in cube.options:
        raise ValueError(_images.NO_LABELS)
    return rasters


def _map_chunk(describe: Callable[[], CGas], cube: Cube) -> Any:
    return _map_gas(cube, describe()).arrays[0]


def _band(rasters: _raster.Rasters, cube: Cube, index: int) -> Any:
    planes = [np.ascontiguousarray(array[..., index : index + 1]) for array in rasters.arrays]
    return _raster.like_input(planes if cube.paths else planes[0], cube, None)


def _bands(rasters: _raster.Rasters, cube: Cube) -> dict[str, Any]:
    return {name: _band(rasters, cube, index) for index, name in enumerate(rasters.names)}


def plume(
    x: Any,
    wavelengths: Any = None,
    fwhm: Any = None,
    *,
    axis: int | None = None,
    all_bands: bool = False,
    **options: Any,
) -> Any:
    """The enhancement of methane in ppm m, from radiance in the sensor's own lines and samples.

    An array needs the centres and widths of its bands in nm, unless it has them as coordinates. For a
    sensor with smile they may be samples x bands. The options
    are those of the command, such as ``filter="classic"``, ``columns=0`` and ``absorption=path``, and
    ``wavelength_range=(2122, 2485)``. With `all_bands` the result is a dict that also has the albedo, the
    uncertainty and the sensitivity, where the options ask for them.

    >>> w = np.arange(2125.0, 2485.0, 10.0)
    >>> np.savetxt("gas.txt", np.c_[w, -np.sin(w) ** 2])
    >>> radiance = np.random.default_rng(0).normal(np.geomspace(1.0, 0.1, len(w)), 0.001, (400, 3, len(w)))
    >>> hsicov.plume(radiance, wavelengths=w, absorption="gas.txt").shape
    (400, 3)
    """
    cube, describe = _open(x, axis, {**options, "wavelengths": wavelengths, "fwhm": fwhm})
    if cube.is_lazy:
        if all_bands:
            raise ValueError("all_bands= is not lazy; give x.compute()")
        lazy = _dask.map_chunks(cube, partial(_map_chunk, describe), 1, whole_images=True)
        return _raster.like_input(lazy, cube, None)
    rasters = _map_gas(cube, describe())
    if "output" in cube.options:
        return None
    return _bands(rasters, cube) if all_bands else _band(rasters, cube, 0)


def find_plumes(
    x: Any, wavelengths: Any = None, fwhm: Any = None, *, axis: int | None = None, **options: Any
) -> Survey:
    """Finds, outlines and weighs the plumes of one scene. Returns `maps` and `table`, each a dict.

    The maps are the enhancement and its uncertainty in ppm m, and each pixel's plume, or 0. The table has an
    array for each field, and ``pandas.DataFrame`` takes it as it is. Its lines and samples count from 0, as
    indices of the maps. An array needs ``pixel_size=`` in metres, and ``wind=`` in m/s adds the rates. With
    ``output=`` the maps go to that raster instead. See `plume` for the other arguments.

    >>> w = np.arange(2125.0, 2485.0, 10.0)
    >>> np.savetxt("gas.txt", np.c_[w, -np.sin(w) ** 2])
    >>> radiance = np.random.default_rng(0).normal(np.geomspace(1.0, 0.1, len(w)), 0.001, (200, 30, len(w)))
    >>> radiance[90:96, 10:14] *= np.exp(-0.02 * np.sin(w) ** 2)
    >>> maps, table = hsicov.find_plumes(radiance, w, absorption="gas.txt", pixel_size=60)
    >>> table["plume"].tolist(), int(maps["plume"][92, 12])
    ([1], 1)
    """
    cube, describe = _open(x, axis, {"filter": "survey", **options, "wavelengths": wavelengths, "fwhm": fwhm})
    if cube.is_lazy:
        raise ValueError("a survey is not lazy; give x.compute(), or the path of its file")
    if not cube.is_one_image:
        raise ValueError("x holds several scenes; give one at a time")
    table, gas = _Table(), describe()
    gas.allocate_table, gas.user = _table_allocator, table
    maps = _bands(_map_gas(cube, gas), cube)
    columns = zip(table.names, table.values.T, strict=True)
    fields: dict[str, Any] = {
        name: column.astype(np.int64 if name in WHOLE_FIELDS else np.float64) for name, column in columns
    }
    for name in ("line", "sample"):  # the library counts in the whole file
        fields[name] -= int(cube.options.get(f"{name}s", "1").split("-")[0]) - 1
    return Survey(maps, fields)

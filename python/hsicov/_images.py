"""Describes a cube to the library, as files or as images that it reads in place."""

from __future__ import annotations

from functools import lru_cache
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _options, _xarray
from ._card import CODES, LEGACY_STREAM, CardArray
from ._cube import Cube
from ._handle import Handle
from ._library import TYPES, CArray, CCube, address, library
from ._stored import Slabs, StoredArray

NO_LABELS = "by= has no label for any pixel that is used"

ARRAY_FIELDS = Struct("Pii3q")  # those of hsicov_array
Arrays = dict[str, NDArray[Any]]  # by the fields of hsicov_cube


def _layers(cube: Cube) -> Arrays:
    """A pixel whose label is masked or NaN is not used."""
    arrays = {} if cube.where is None else {"mask": np.ma.filled(cube.where, 0)}
    if cube.by is None:
        return arrays
    labels = arrays["labels"] = np.asarray(np.ma.getdata(cube.by))
    if labels.dtype.kind == "f" or np.ma.is_masked(cube.by):
        missing = np.ma.getmaskarray(cube.by) | np.isnan(labels)
        if missing.any():
            arrays["mask"] = np.where(missing, False, arrays.get("mask", True))
    return arrays


def _find_ids(arrays: Arrays) -> NDArray[np.int64]:
    labels, mask = arrays["labels"], arrays.get("mask")
    if mask is not None:
        labels = labels[(mask != 0) & ~np.isnan(mask)]
    # Counting takes a small part of the time that sorting does.
    if labels.dtype.kind in "iu" and labels.size and labels.min() >= 0 and labels.max() < labels.size:
        return np.flatnonzero(np.bincount(labels.ravel().astype(np.intp, copy=False))).astype(
            np.int64, copy=False
        )
    found = np.unique(labels).astype(np.float64)
    if not (np.abs(found) < 2**53).all() or (found != np.floor(found)).any():
        raise ValueError("by= must hold whole numbers under 2**53")
    return found.astype(np.int64)


def _merge_axes(arrays: Arrays) -> Arrays:
    """Leaves as few images as can be had without a copy."""

    def can_merge(array: NDArray[Any], axis: int) -> bool:
        step, inner_step = array.strides[axis : axis + 2]
        return 1 in array.shape[axis : axis + 2] or step == inner_step * array.shape[axis + 1]

    axis = 0
    while (ndim := arrays["pixels"].ndim) > 3 and axis < ndim - 2:
        if all(can_merge(array, axis) for array in arrays.values()):
            arrays = {
                name: array.reshape(*array.shape[:axis], -1, *array.shape[axis + 2 :])
                for name, array in arrays.items()
            }
        else:
            axis += 1
    return arrays


def _in_memory_order(arrays: Arrays) -> Arrays:
    pixels = arrays["pixels"]
    if pixels.ndim == 3 and pixels.strides[0] > pixels.strides[1] > 0:
        return arrays
    order = sorted(
        range(pixels.ndim - 1), key=lambda axis: (pixels.shape[axis] > 1, -abs(pixels.strides[axis]))
    )
    ordered = {
        name: array.transpose(*order, *range(len(order), array.ndim)) for name, array in arrays.items()
    }
    return _merge_axes(ordered)


@lru_cache
def _code_of(dtype: np.dtype[Any]) -> tuple[int, bool]:
    return TYPES[f"{dtype.kind}{dtype.itemsize}"], not dtype.isnative


def as_struct(array: NDArray[Any] | CardArray) -> CArray:
    """Packing the fields takes a third of the time that ctypes needs to set them."""
    if isinstance(array, CardArray):
        return CArray(array.address, CODES[array.type], False, array.strides)
    strides = (*array.strides, 0)[:3]
    return CArray.from_buffer_copy(ARRAY_FIELDS.pack(address(array), *_code_of(array.dtype), *strides))


def _split_mask(values: Any) -> Arrays:
    if type(values) in (np.ndarray, CardArray):
        return {"pixels": values}
    mask = np.ma.getmask(values)
    return {"pixels": np.asarray(np.ma.getdata(values))} | ({} if mask is np.ma.nomask else {"masked": mask})


def _describe(arrays: Arrays, cube: Cube, ids: NDArray[np.int64] | None, path: str | None = None) -> CCube:
    sized = arrays.get("pixels") if path is None else next(iter(arrays.values()), None)
    described = CCube(None if path is None else _options.encode(path), *getattr(sized, "shape", ()))
    for name, array in arrays.items():
        setattr(described, name, as_struct(array))
    for name, values in cube.band_facts.items():
        setattr(described, name, values.ctypes.data)
    if ids is not None:
        described.ids, described.id_count = address(ids), len(ids)
    described.keeps_alive = arrays, cube, ids
    return described


def _describe_stored(
    arrays: Arrays, cube: Cube, ids: NDArray[np.int64] | None, handle: Handle
) -> list[CCube]:
    """The library asks for their windows, and knows each image by the address of its sample."""
    images, stored = [], {}
    values = cube.values[None] if cube.values.ndim == 2 else cube.values
    for index in np.ndindex(values.shape[:-3]):
        sample = values[index][:2, :2].read().copy("K")
        if np.ma.isMaskedArray(sample):
            sample.mask = np.ma.getmaskarray(sample)
        layers = {name: array.reshape(values.shape[:-1])[index] for name, array in arrays.items()}
        images.append(_describe(_split_mask(sample) | layers, cube, ids))
        images[-1].lines, images[-1].samples = values.shape[-3:-1]
        stored[images[-1].pixels.values] = values[index]
    slabs_of = lru_cache(1)(lambda token: Slabs(stored[token]))

    def lend(token: int, window: Any, lent: Any) -> None:
        for place, array in enumerate(_split_mask(slabs_of(token).window(*window[:4])).values()):
            lent[place] = as_struct(array)

    handle.borrow_from(lend)
    return images


def _keep_out(pixels: NDArray[Any], handle: Handle) -> None:
    if pixels.ndim > 2:
        raise ValueError("stats_exclude= takes an array for only one image at a time here")
    handle.kept_out = pixels = np.atleast_2d(pixels)
    library.hsicov_keep_out(handle.pointer, as_struct(pixels))


def describe(cube: Cube, handle: Handle, any_order: bool = False) -> list[CCube]:
    """One description for each file or image; none if by= labels no pixel. `handle` gets the attributes.

    With `any_order` the pixels may be taken as they lie in memory.
    """
    if type(cube.values) is CardArray:
        library.hsicov_on_gpu(handle.pointer, cube.values.card, LEGACY_STREAM)
    if cube.class_names:
        handle.give_class_names(cube.class_names)
    if cube.attributes:
        cube.attributes.give_to(handle)
    if cube.labelled is not None and cube.is_positional:
        _xarray.check_image_is_last(cube.labelled, cube.axis)
    if cube.stats_exclude is not None:
        _keep_out(cube.stats_exclude, handle)
        cube = cube._replace(keeps_geometry=True)
    arrays = _layers(cube)
    ids = _find_ids(arrays) if "labels" in arrays else None
    if ids is not None and not ids.size:
        return []
    if cube.paths and cube.stats_exclude is not None:  # which tells the library the size of the layers
        arrays.setdefault("mask", np.broadcast_to(True, cube.stats_exclude.shape))
    if cube.paths:
        return [_describe(arrays, cube, ids, path) for path in cube.paths]
    if isinstance(cube.values, StoredArray):
        return _describe_stored(arrays, cube, ids, handle)
    arrays |= _split_mask(cube.values)
    if cube.values.ndim == 2:
        arrays = {name: array[None] for name, array in arrays.items()}
    elif (any_order or cube.values.ndim > 3) and not cube.is_positional:
        arrays = _in_memory_order(arrays) if any_order else _merge_axes(arrays)
    if arrays["pixels"].ndim == 3:
        return [_describe(arrays, cube, ids)]
    images = np.ndindex(arrays["pixels"].shape[:-3])
    return [_describe({name: array[image] for name, array in arrays.items()}, cube, ids) for image in images]

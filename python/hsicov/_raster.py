"""Results that have values for each pixel."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from ctypes import pointer
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _images, _xarray
from ._card import CardArray, permute
from ._cube import Cube, Floats
from ._handle import Handle
from ._library import PLUME, Allocator, CCube, CTraining, address

MANY_BANDS = 1000  # A fit in more than these may last long enough to be interrupted.


class Rasters:
    """Gives the library room for the result of each file, or of each image of an array."""

    def __init__(self, cube: Cube) -> None:
        self._pixel_shape = None if cube.paths else cube.values.shape[:-1]
        self._on_card = cube.values if isinstance(cube.values, CardArray) else None
        self.failure: Exception | None = None
        self._next = 0  # the address of the next image
        self.arrays: list[NDArray[np.float32]] = []
        self.names: list[str] = []

    def make_room(self, lines: int, samples: int, bands: int, names: Any) -> int:
        if self._pixel_shape is None or not self.arrays:
            shape = (*(self._pixel_shape or (lines, samples)), bands)
            self.arrays.append(
                self._on_card.new_scores(shape) if self._on_card else np.empty(shape, np.float32)
            )
            self._next = CardArray(self.arrays[-1]).address if self._on_card else address(self.arrays[-1])
            self.names = [name.decode(errors="replace") for name in names[:bands]] if names else []
        start = self._next
        self._next += 4 * lines * samples * bands
        return start


def _allocate(rasters: Rasters, lines: int, samples: int, bands: int, names: Any) -> int | None:
    try:
        return rasters.make_room(lines, samples, bands, names)
    except Exception as failure:
        rasters.failure = failure
        return None


_allocator = Allocator(_allocate)


def compute(
    cube: Cube, task: int, function: str, arguments: Callable[[Handle, CCube], tuple[object, ...]]
) -> Rasters:
    """Calls hsicov_FUNCTION for each image, with its `arguments` and then room for the result."""
    handle, rasters = Handle(cube.options, task), Rasters(cube)
    images, output = _images.describe(cube, handle), cube.options.get("output")
    if output and len(images) > 1 and not (cube.paths and "{" in output):
        raise ValueError("output= takes one image, or a list of paths and a name with {name} in it")
    if output and not images:
        raise ValueError(_images.NO_LABELS)
    steps = [(*arguments(handle, image), Allocator() if output else _allocator, rasters) for image in images]
    try:
        long = cube.is_large or task == PLUME or cube.values.shape[-1] > MANY_BANDS
        handle.run(function, steps, long, cube.progress)
    except MemoryError as refusal:
        raise refusal from rasters.failure
    handle.report()
    return rasters


def fit_and_score(cube: Cube, task: int, targets: Floats | None) -> tuple[Any, list[str]]:
    """For one image, whose model is not kept. Gives the scores, in a list for a file, and their names."""

    def training(handle: Handle, image: CCube) -> tuple[CTraining]:
        described = CTraining(cube=pointer(image))
        handle.give_targets(described, targets)
        return (described,)

    rasters = compute(cube, task, "map", training)
    if "output" in cube.options:
        return None, []
    if not rasters.arrays:
        raise ValueError(_images.NO_LABELS)
    return rasters.arrays if cube.paths else rasters.arrays[0], rasters.names


def bands_back(values: Any, axis: int) -> Any:
    """Moves the last axis to where the bands were."""
    last = values.ndim - 1
    return values if axis in (-1, last) else permute(values, (*range(axis), last, *range(axis, last)))


def like_input(values: Any, cube: Cube, dim: Hashable, coords: Mapping[Hashable, Any] | None = None) -> Any:
    """Moves the last axis to where the bands were and names it `dim`, or drops it if that is None."""
    if values is None:  # it was written to a file
        return None
    if isinstance(values, list):
        rasters = [like_input(raster, cube, dim) for raster in values]
        return rasters if cube.is_list else rasters[0]
    values = values[..., 0] if dim is None else bands_back(values, cube.axis)
    if cube.labelled is None:
        return values
    labelled = _xarray.label_raster(values, cube.labelled, cube.axis, dim, coords or {})
    return _xarray.exchange(labelled, cube.turned)

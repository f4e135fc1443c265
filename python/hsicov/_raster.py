"""Results that have values for each pixel."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _images, _xarray
from ._cube import Cube
from ._handle import Handle
from ._library import Allocator


class Rasters:
    """Gives the library room for the result of each file, or of each image of an array."""

    def __init__(self, cube: Cube) -> None:
        self._pixel_shape = None if cube.paths else cube.values.shape[:-1]
        self._used = 0
        self.arrays: list[NDArray[np.float32]] = []
        self.names: list[str] = []

    def allocate(self, user: int, lines: int, samples: int, bands: int, names: Any) -> int | None:
        if self._pixel_shape is None or not self.arrays:
            try:
                self.arrays.append(np.empty((*(self._pixel_shape or (lines, samples)), bands), np.float32))
            except MemoryError:
                return None
            self._used = 0
            self.names = [name.decode(errors="replace") for name in names[:bands]] if names else []
        start = self._used
        self._used += lines * samples * bands
        return int(self.arrays[-1].reshape(-1)[start:].ctypes.data)


def compute(cube: Cube, task: int, function: str, *model: object) -> Rasters:
    """Calls hsicov_apply or hsicov_plume for each image."""
    handle = Handle(cube.options, task)
    rasters = Rasters(cube)
    allocate = Allocator(rasters.allocate)
    steps = [(*model, image, allocate, None) for image in _images.describe(cube, handle)]
    handle.run(function, steps, cube.is_large, cube.progress)
    handle.report()
    return rasters


def like_input(values: Any, cube: Cube, dim: Hashable, coords: Mapping[Hashable, Any] | None = None) -> Any:
    """Moves the last axis to where the bands were and names it `dim`, or drops it if that is None."""
    if isinstance(values, list):
        rasters = [like_input(raster, cube, dim) for raster in values]
        return rasters if cube.is_list else rasters[0]
    values = values[..., 0] if dim is None else np.moveaxis(values, -1, cube.axis)
    if cube.labelled is None:
        return values
    labelled = _xarray.label_raster(values, cube.labelled, cube.axis, dim, coords or {})
    return _xarray.exchange(labelled, cube.turned)

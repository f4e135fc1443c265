"""Arrays that their own library has only opened, such as those of h5py, Zarr, netCDF4 and xarray."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

LIBRARIES = {"h5py", "h5netcdf", "netCDF4", "zarr"}
LEAST_SLAB_BYTES = 1 << 23
MOST_SLAB_BYTES = 1 << 28


def is_stored(x: Any) -> bool:
    return type(x).__module__.partition(".")[0] in LIBRARIES and bool(getattr(x, "shape", ()))


@dataclass(frozen=True)
class StoredArray:
    """A view that reads nothing until `read` is called."""

    source: Any
    convert: Callable[[Any], NDArray[Any]]  # from what indexing the source gives
    chunks: tuple[int, ...]  # along the source's axes
    picks: tuple[int | range, ...]  # likewise
    axes: tuple[int | None, ...]  # the source's axis for each of the view's, or None for a new one
    dtype: Any

    @classmethod
    def of(cls, source: Any, convert: Callable[[Any], NDArray[Any]], chunks: Any) -> StoredArray:
        shape = source.shape
        sizes = tuple(chunks) if isinstance(chunks, Sequence) and len(chunks) == len(shape) else None
        dtype = convert(source[(slice(1),) * len(shape)]).dtype
        sizes = sizes or (1,) * len(shape)
        return cls(source, convert, sizes, tuple(map(range, shape)), tuple(range(len(shape))), dtype)

    def _range(self, axis: int | None) -> range:
        pick = range(1) if axis is None else self.picks[axis]
        assert isinstance(pick, range)
        return pick

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(self._range(axis)) for axis in self.axes)

    @property
    def ndim(self) -> int:
        return len(self.axes)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def transpose(self, *order: int) -> StoredArray:
        return replace(self, axes=tuple(self.axes[axis] for axis in order))

    def __getitem__(self, index: tuple[int | slice, ...] | None) -> StoredArray:
        if index is None:
            return replace(self, axes=(None, *self.axes))
        picks = list(self.picks)
        for axis, item in zip(self.axes, index, strict=False):
            if axis is not None:
                picks[axis] = self._range(axis)[item]
        axes = tuple(axis for axis in self.axes if axis is None or isinstance(picks[axis], range))
        return replace(self, picks=tuple(picks), axes=axes)

    def read(self) -> NDArray[Any]:
        index = (slice(at.start, at.stop, at.step) if isinstance(at, range) else at for at in self.picks)
        kept = [axis for axis in self.axes if axis is not None]
        values = self.convert(self.source[tuple(index)]).transpose(np.argsort(np.argsort(kept)))
        return values[None] if None in self.axes else values

    def slab_end(self, axis: int, start: int) -> int:
        """Where a read along this axis had best stop: after some megabytes, and at the edge of a chunk."""
        source_axis, step_bytes = self.axes[axis], self.size // self.shape[axis] * self.dtype.itemsize
        chunk = 1 if source_axis is None else self.chunks[source_axis]
        end = start + max(1, LEAST_SLAB_BYTES // step_bytes)
        end += -(self._range(source_axis).start + end) % chunk
        return int(min(end, start + max(1, MOST_SLAB_BYTES // step_bytes), self.shape[axis]))


class Slabs:
    """Gives the windows of an image of lines, samples and bands, from the last slab that it read."""

    def __init__(self, image: StoredArray) -> None:
        self._image = image
        self._axis = 0 if image.shape[0] > 1 else 1  # a table of pixels is one long line
        self._start = self._end = 0
        self._slab: Any = None

    def window(self, line: int, lines: int, sample: int, samples: int) -> NDArray[Any]:
        index = [slice(line, line + lines), slice(sample, sample + samples)]
        start, end = index[self._axis].start, index[self._axis].stop
        if start < self._start or end > self._end:
            self._start, self._end = start, max(end, self._image.slab_end(self._axis, start))
            self._slab = None  # so that two slabs are never held
            self._slab = self._image[(*[slice(None)] * self._axis, slice(start, self._end))].read()
        index[self._axis] = slice(start - self._start, end - self._start)
        window: NDArray[Any] = self._slab[tuple(index)]
        return window

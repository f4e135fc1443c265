"""Works through a dask array chunk by chunk. dask is imported only if the caller has."""

from __future__ import annotations

import math
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ._cube import Cube
from ._options import FILE_OPTIONS, keyword_for
from ._stats import Stats, join

BRANCHES = 8
MOST_CHUNK_BYTES = 1 << 28
# How many lines and samples a chunk needs of the next, to hold each pair of neighbours that starts in it.
NOISE_REACH = {"lowerright": (1, 1), "lowerleft": (1, 1), "right": (0, 1), "lower": (1, 0)}
# Files that lie on the grid of the whole image, and what else cannot be done a chunk at a time.
WHOLE_IMAGE_OPTIONS = ("mask", "classes", "exclude", "stats-exclude", "trim", "config")


def _split(cube: Cube, whole_images: bool = False) -> tuple[Cube, dict[str, Any]]:
    """What a task needs to know, and the arrays, in like chunks that hold all the bands."""
    import dask.array

    for name in WHOLE_IMAGE_OPTIONS:
        if name in cube.options:
            what = f"a file for {keyword_for(name)}=" if name in FILE_OPTIONS else f"{name}="
            raise ValueError(f"{what} needs the whole image, and x is a dask array; give x.compute()")
    values, ndim = cube.values, cube.values.ndim
    joined = {ndim - 1}
    if whole_images or "columns" in cube.options:
        joined.add(ndim - 2)
    if whole_images and ndim > 2:
        joined.add(ndim - 3)
    if any(values.numblocks[axis] > 1 for axis in joined):
        # Joining chunks along one axis must not make them too large, so the others may be cut anew.
        pieces = math.prod(values.numblocks[axis] for axis in joined)
        others = "auto" if values.nbytes / values.npartitions * pieces > MOST_CHUNK_BYTES else None
        values = values.rechunk(tuple(-1 if axis in joined else others for axis in range(ndim)))
    arrays = {"values": values}
    for name, layer in (("where", cube.where), ("by", cube.by), ("stats_exclude", cube.stats_exclude)):
        if layer is not None:
            arrays[name] = dask.array.asanyarray(layer).rechunk(values.chunks[:-1])
    options = {"threads": "1", **cube.options}  # dask runs a task on each core
    plain = cube._replace(
        options=options, values=None, where=None, by=None, stats_exclude=None, labelled=None, progress=False
    )
    return plain, arrays


def _reach_for_noise(arrays: dict[str, Any], noise: str) -> dict[str, Any]:
    import dask.array

    pixel_axes = arrays["values"].ndim - 1
    reach = zip((pixel_axes - 2, pixel_axes - 1), NOISE_REACH[noise], strict=True)
    depth = {
        axis: (0, 1)
        for axis, reaches in reach
        if reaches and axis >= 0 and arrays["values"].numblocks[axis] > 1
    }
    if not depth:
        return arrays
    return {name: dask.array.overlap.overlap(array, depth, "none") for name, array in arrays.items()}


def _sum_chunk(sum_cube: Callable[[Cube], Stats | None], plain: Cube, **chunks: Any) -> Stats | None:
    return sum_cube(plain._replace(**chunks)) if chunks["values"].size else None


def _join(*parts: Stats | None) -> Stats | None:
    present = [part for part in parts if part is not None]
    return join(present) if present else None


def reduce(cube: Cube, sum_cube: Callable[[Cube], Stats | None]) -> Stats | None:
    """Sums each chunk, and joins the sums in a tree whose order is fixed."""
    from dask.delayed import delayed

    plain, arrays = _split(cube)
    noise = cube.options.get("noise", "none").lower()
    if noise in NOISE_REACH:
        arrays = _reach_for_noise(arrays, noise)
    task = delayed(partial(_sum_chunk, sum_cube, plain))
    chunks = zip(*(array.to_delayed().flat for array in arrays.values()), strict=True)
    level = [task(**dict(zip(arrays, chunk, strict=True))) for chunk in chunks]
    while len(level) > 1:
        level = [delayed(_join)(*level[at : at + BRANCHES]) for at in range(0, len(level), BRANCHES)]
    total: Stats | None = level[0].compute()
    return total


def _reach_for_windows(arrays: dict[str, Any], window: str) -> tuple[dict[str, Any], dict[int, int]]:
    """Gives each chunk the halo of local RX, and a line more for a window that slides in at an edge."""
    import dask.array

    values, reach = arrays["values"], int(window.rpartition(",")[2]) // 2 + 1
    axes = range(max(0, values.ndim - 3), values.ndim - 1)
    depth = {axis: min(reach, values.shape[axis]) for axis in axes if values.numblocks[axis] > 1}
    return {name: dask.array.overlap.overlap(array, depth, "none") for name, array in arrays.items()}, depth


def _map_chunk(
    function: Callable[[Cube], Any], plain: Cube, names: tuple[str, ...], outputs: int, *chunks: Any
) -> Any:
    if not chunks[0].size:
        return np.empty((*chunks[0].shape[:-1], outputs), np.float32)
    return function(plain._replace(**dict(zip(names, chunks, strict=True))))[..., :outputs]


def map_chunks(
    cube: Cube, function: Callable[[Cube], Any], outputs: int, whole_images: bool, dtype: Any = np.float32
) -> Any:
    """A lazy array of the first `outputs` values that `function` gives for each pixel."""
    import dask.array

    plain, arrays = _split(cube, whole_images)
    ndim, depth = cube.values.ndim, dict[int, int]()
    if "window" in cube.options:
        arrays, depth = _reach_for_windows(arrays, cube.options["window"])
    indexed = [item for array in arrays.values() for item in (array, tuple(range(array.ndim)))]
    mapped = dask.array.blockwise(
        partial(_map_chunk, function, plain, tuple(arrays), outputs),
        tuple(range(ndim)),
        *indexed,
        adjust_chunks={ndim - 1: outputs},
        align_arrays=False,
        name=f"hsicov-{uuid.uuid4().hex}",
        meta=np.empty((0,) * ndim, dtype),
    )
    return dask.array.overlap.trim_internal(mapped, depth, "none") if depth else mapped

"""A fitted model of the library."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_void_p, memmove, pointer
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from . import _dask, _images, _options, _raster
from ._card import CardArray
from ._cube import Cube, Floats
from ._handle import Handle
from ._library import CComponents, CTraining, address, library
from ._stats import Stats
from ._stored import StoredArray

# These act when a model is fitted or applied, and have no part in the sums.
MODEL_OPTIONS = (
    "components",
    "variance",
    "snr",
    "matrix",
    "shrinkage",
    "ddof",
    "method",
    "target",
    "target-units",
    "window",
    "local",
    "best",
    "whiten",
)
# These shape the sums alone, and so can do nothing for sums that are given.
SUMMING_OPTIONS = ("trim", "stats-exclude", "noise")
LARGE_VALUES = 1 << 25


class Training(NamedTuple):
    task: int
    options: Mapping[str, str]
    stats: Stats
    noise: Stats | None = None
    target: Floats | None = None
    cube: Cube | None = None  # to whose bands the file of a target is resampled
    names: Sequence[str] = ()  # of a classifier's labels, from 1


class Components(NamedTuple):
    mean: Floats
    eigenvalues: Floats  # of all the components, kept or not
    weights: Floats
    scaled: bool


def _copy(values: Any, *shape: int) -> Floats:
    array = np.empty(shape)
    memmove(address(array), values, array.nbytes)
    return array


class Model:
    """It is pickled as what it was fitted to."""

    def __init__(self, training: Training, quiet: bool = False) -> None:
        self.training = training
        self._pointer = c_void_p()
        stats, noise, target, cube = training.stats, training.noise, training.target, training.cube
        described = CTraining(stats._handle.pointer, noise._handle.pointer if noise else None)
        handle = Handle(training.options, training.task)
        handle.give_targets(described, target)
        handle.give_class_names(training.names)
        if cube is not None:
            described.cube = pointer(_images.describe(cube, handle)[0])
        described.keeps_alive = self  # and so its sums, should the call outlast a Ctrl-C
        with stats._lock, noise._lock if noise else contextlib.nullcontext():
            handle.run("fit", [(described, byref(self._pointer))], long=stats.__sizeof__() > 1 << 22)
        if not quiet:
            handle.report()

    @property
    def _as_parameter_(self) -> c_void_p:
        """ctypes passes this, so that a call's arguments keep the model alive."""
        return self._pointer

    def __del__(self, free: Callable[[c_void_p], None] = library.hsicov_model_free) -> None:
        free(self._pointer)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.training, True)

    @property
    def outputs(self) -> int:
        return int(library.hsicov_model_outputs(self))

    def components(self) -> Components:
        table = CComponents()
        Handle().call("get_components", self._pointer, byref(table))
        return Components(
            _copy(table.mean, table.bands),
            _copy(table.eigenvalues, table.eigenvalue_count),
            _copy(table.weights, table.count, table.bands),
            bool(table.scaled),
        )

    def _apply_eagerly(self, cube: Cube) -> Any:
        arrays = _raster.compute(cube, self.training.task, "apply", lambda _, image: (self, image)).arrays
        if "output" in cube.options:
            return None
        if cube.paths and not arrays:
            raise ValueError(_images.NO_LABELS)
        if cube.paths:
            return arrays
        if not arrays and isinstance(cube.values, CardArray):
            return cube.values.new_scores((*cube.values.shape[:-1], self.outputs), np.nan)
        return (
            arrays[0]
            if arrays
            else np.full((*cube.values.shape[:-1], max(2, self.outputs)), np.nan, np.float32)
        )

    def apply(self, cube: Cube, outputs: int) -> Any:
        """`outputs` values for each pixel, along the last axis. Files give a list."""
        if cube.band_labels:
            cube.band_labels.check_against("x", self.training.stats._band_labels)
        if cube.stats_exclude is not None and "window" not in cube.options:
            cube = cube._replace(stats_exclude=None)
        # The windows of local RX are summed as the cube is scored.
        cube = cube.without("trim", "noise") if "window" in cube.options else cube.without(*SUMMING_OPTIONS)
        if cube.is_lazy:
            return _dask.map_chunks(cube, self._apply_eagerly, outputs, whole_images=False)
        values = self._apply_eagerly(cube)
        return values[..., :outputs] if isinstance(values, np.ndarray) else values

    def _rebuild_eagerly(self, dtype: Any, cube: Cube) -> Any:
        scores = cube.values.read() if isinstance(cube.values, StoredArray) else cube.values
        scores = np.ma.filled(scores.astype(dtype, copy=not scores.flags.aligned), np.nan)
        values = np.empty((*scores.shape[:-1], self.training.stats._band_count), dtype)
        rows = scores.reshape(-1, 1, scores.shape[-1])
        table = _images.as_struct(rows)
        table.keeps_alive = rows, values
        step = self, table, values.size // values.shape[-1], address(values)
        Handle().run("rebuild_pixels", [step], values.size > LARGE_VALUES, cube.progress)
        return values

    def rebuild(self, scores: Cube) -> Any:
        if isinstance(scores.values, CardArray):
            raise ValueError(
                "X lies on a GPU, but inverse_transform runs only on the host; copy it there first"
            )
        dtype = np.float32 if scores.values.dtype == np.float32 else np.float64
        function = partial(self._rebuild_eagerly, dtype)
        if scores.is_lazy:
            return _dask.map_chunks(scores, function, len(self.training.stats.bands), False, dtype)
        return function(scores)


def for_summing(cube: Cube) -> Cube:
    """The cube without the options that belong to its model."""
    summed = cube.without(*MODEL_OPTIONS, *_options.WRITING)
    if "trim" in cube.options and "shrinkage" in cube.options:  # the distances that it ranks need an inverse
        return summed.with_options({"shrinkage": cube.options["shrinkage"]})
    return summed


def refuse_beside_stats(options: Mapping[str, str], *names: str) -> None:
    for name in (*SUMMING_OPTIONS, *names):
        if name in options:
            raise ValueError(f"{_options.keyword_for(name)}= cannot change a Stats; give it to hsicov.stats")

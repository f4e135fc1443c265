"""The sums of a set of pixels, and what is read from them."""

from __future__ import annotations

import contextlib
import html
import numbers
import operator
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, create_string_buffer
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _blas, _images, _library, _messages, _options
from ._cube import open_cube
from ._handle import Handle
from ._messages import Message
from ._xarray import BandLabels

# The options that act when a result is read.
DEFAULTS = {"ddof": "1", "matrix": "covariance", "shrinkage": "0"}
NO_BLAS = contextlib.nullcontext()
PUBLISHED_ERROR = 1e-5  # of a correlation that was rounded for print


class Stats:
    """The count, mean and covariance of some pixels, from `hsicov.stats` or `hsicov.load`.

    They never change. `s + t` is of the pixels of both, and they can be pickled. With groups, `s[label]`
    is one group's, and `count`, `mean`, `cov` and `corr` have a first axis that follows `labels`.

    >>> s = hsicov.stats([[1, 2], [3, 6], [5, 7]])
    >>> s.mean.tolist(), s.cov().tolist()
    ([3.0, 5.0], [[4.0, 5.0], [5.0, 7.0]])
    >>> (s + hsicov.stats([[0, 1], [2, 2], [4, 9]])).count
    6
    """

    def __init__(
        self, handle: Handle, band_labels: BandLabels | None = None, unreported: Iterable[Message] = ()
    ) -> None:
        if not isinstance(handle, Handle):
            raise TypeError("Stats come from hsicov.stats and hsicov.load")
        self._handle = handle
        self._band_labels = band_labels
        # Warnings travel with the sums of chunks, as none from a cluster's worker would reach the caller.
        self._unreported = _messages.one_of_each_kind(unreported) if unreported else []
        self._lock = threading.RLock()  # a handle serves one thread at a time
        bands, groups, grouping = c_int64(), c_int64(), c_int()
        handle.call("shape", byref(bands), byref(groups))
        handle.call("grouped_by", byref(grouping))
        self._band_count, self._group_count, self._grouping = bands.value, groups.value, grouping.value

    def _for_each_group(self, function: str) -> NDArray[np.int64]:
        numbers, number = np.empty(self._group_count, np.int64), c_int64()
        with self._lock:
            for group in range(self._group_count):
                self._handle.call(function, group, byref(number))
                numbers[group] = number.value
        return numbers

    def _band_table(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        numbers, wavelengths = np.empty(self._band_count, np.int64), np.empty(self._band_count)
        with self._lock:
            self._handle.call("bands", numbers.ctypes.data, wavelengths.ctypes.data, self._band_count)
        return numbers, wavelengths

    @property
    def bands(self) -> NDArray[np.int64]:
        """The indices in the cube of the bands that were chosen."""
        return self._band_table()[0]

    @property
    def wavelengths(self) -> NDArray[np.float64] | None:
        """Of those bands, in nm."""
        wavelengths = self._band_table()[1]
        return None if np.isnan(wavelengths).all() else wavelengths

    @property
    def labels(self) -> NDArray[np.int64] | None:
        """The labels of `by=`, or the first column of each group of `columns=`."""
        return None if self._grouping == _library.UNGROUPED else self._labels.copy()

    @property
    def names(self) -> list[str] | None:
        """The name of each of `labels`, where ``by="FILE#FIELD"`` gave them names."""
        names, name = [], c_char_p()
        with self._lock:
            for group in range(self._group_count):
                self._handle.call("group_name", group, byref(name))
                if name.value is None:
                    return None
                names.append(os.fsdecode(name.value))
        return names

    @cached_property
    def _labels(self) -> NDArray[np.int64]:
        return self._for_each_group("group_id") - int(self._grouping == _library.BY_COLUMNS)

    @property
    def count(self) -> Any:
        """The number of pixels that are valid in every band."""
        return self._pixel_count if self._grouping == _library.UNGROUPED else self._for_each_group("count")

    @cached_property
    def _pixel_count(self) -> int:
        return sum(self._for_each_group("count").tolist())

    @property
    def mean(self) -> Any:
        """The mean spectrum. A band with no valid value is NaN."""
        return self._read("mean", (self._band_count,), {})

    def cov(self, ddof: int = 1, shrinkage: float = 0, noise: str | None = None) -> Any:
        """The covariance C, divided by `count - ddof`, or (1 - shrinkage) C + shrinkage diag(C).

        With ``noise="regression"`` it is the diagonal matrix of the noise that regression finds in C.
        """
        if noise not in (None, "regression"):
            raise ValueError(f"noise={noise!r} needs the pixels; give it to hsicov.stats")
        return self._matrix(_options.spell({"ddof": ddof, "shrinkage": shrinkage, "noise": noise}))

    def std(self, ddof: int = 1) -> Any:
        """The standard deviation of each band, from squares that are divided by `count - ddof`."""
        deviations = np.sqrt(np.diagonal(np.asarray(self.cov(ddof)), 0, -2, -1))
        return (
            self._band_labels.label(deviations, self.bands, self.labels) if self._band_labels else deviations
        )

    @classmethod
    def from_moments(cls, count: int, mean: Any, cov: Any, wavelengths: Any = None) -> Stats:
        """The statistics of `count` pixels with this `mean`, and this covariance `cov` with ddof 1.

        `wavelengths` are those of the bands, in nm.

        >>> hsicov.Stats.from_moments(100, [1, 2], [[4, 1], [1, 9]]).std().tolist()
        [2.0, 3.0]
        """
        mean, cov = np.array(mean, np.float64), np.array(cov, np.float64, order="C")
        if (
            mean.ndim != 1
            or cov.shape != mean.shape * 2
            or not (np.isfinite(mean).all() and np.isfinite(cov).all())
        ):
            raise ValueError("mean needs a finite value for each band, and cov for each pair of bands")
        sizes = np.sqrt(np.abs(np.diagonal(cov))) + (np.diagonal(cov) == 0)
        scaled = cov / np.outer(sizes, sizes)
        if np.abs(scaled - scaled.T).max() > PUBLISHED_ERROR or np.linalg.eigvalsh(scaled)[
            0
        ] < -PUBLISHED_ERROR * len(mean):
            raise ValueError("cov is not a covariance: it must be symmetric, with no negative eigenvalue")
        handle = Handle()
        (like,) = _images.describe(open_cube(mean[None], None, {"wavelengths": wavelengths}), handle)
        handle.call("add_moments", like, operator.index(count), _library.address(mean), _library.address(cov))
        return cls(handle)

    def corr(self) -> Any:
        """The correlation matrix."""
        return self._matrix({"matrix": "correlation"})

    def _matrix(self, options: dict[str, str]) -> Any:
        return self._read("matrix", (self._band_count, self._band_count), options)

    def _read(self, function: str, shape: tuple[int, ...], options: dict[str, str]) -> Any:
        values = np.empty((self._group_count, *shape))
        failures = {}
        size, start = values.size // self._group_count, _library.address(values)
        with self._lock, _blas.one_thread if options else NO_BLAS:
            self._set(options)
            for group in range(self._group_count):
                try:
                    self._handle.call(function, group, start + 8 * size * group, size)
                except ValueError as failure:
                    failures[group] = str(failure)
                    values[group] = np.nan
            self._handle.report()
        if failures:
            first = next(iter(failures.values()))
            if len(failures) == self._group_count:
                raise ValueError(first)
            _messages.warn(f"{len(failures)} of the groups are NaN, such as {first}")
        if self._grouping == _library.UNGROUPED:
            values = values[0]
        return self._band_labels.label(values, self.bands, self.labels) if self._band_labels else values

    def _set(self, options: dict[str, str]) -> None:
        if options or self._handle.has_options:
            for name, default in (*DEFAULTS.items(), ("noise", "none")):
                self._handle.set(name, options.get(name, default), default)

    def _oddities(self) -> list[Message]:
        with self._lock:
            self._handle.call("review")
            return self._handle.take_messages()

    def _review(self) -> Stats:
        """Warns of what is odd about a finished result."""
        unreported, self._unreported = self._unreported, []
        if messages := self._oddities() + unreported:
            _messages.report(_messages.one_of_each_kind(messages))
        return self

    def __getitem__(self, label: int) -> Stats:
        if self._grouping == _library.UNGROUPED:
            raise KeyError("these stats have no groups")
        labels = self._labels
        place = (
            int(np.searchsorted(labels, label)) if isinstance(label, numbers.Real | np.bool_) else len(labels)
        )
        if place == len(labels) or labels[place] != label:
            raise KeyError(f"{label!r}: the groups are {labels}")
        handle = Handle()
        with self._lock:
            handle.call("take_group", self._handle.pointer, place)
        return Stats(handle, self._band_labels)

    def __iter__(self) -> Iterator[int]:
        labels = self.labels
        if labels is None:
            raise TypeError("these stats have no groups")
        return map(int, labels)

    def __add__(self, other: Stats) -> Stats:
        return join([self, other]) if isinstance(other, Stats) else NotImplemented

    def __radd__(self, other: int) -> Stats:
        """Lets `sum` start from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Writes the sums as .hcs, or the covariance as .npy, .csv, .json, .bin, .png or .html.

        A raster that hsicov did not write is replaced only with `overwrite`.
        """
        with self._lock:
            self._set({})
            self._handle.set("overwrite", "true" if overwrite else "false", "false")
            self._handle.run("save", [(_options.encode(path),)])
            self._handle.take_messages()  # they were given when the sums were made

    def __reduce__(self) -> tuple[Any, ...]:
        size = c_size_t()
        with self._lock:
            self._handle.call("to_bytes", None, 0, byref(size))
            buffer = create_string_buffer(size.value)
            self._handle.call("to_bytes", buffer, size, byref(size))
        return _from_bytes, (buffer.raw, self._band_labels, self._unreported)

    def __sizeof__(self) -> int:
        """dask plans by this."""
        return 8 * self._group_count * (self._band_count + 1) * (self._band_count + 2)

    def __repr__(self) -> str:
        groups = f" in {self._group_count} groups" if self._grouping != _library.UNGROUPED else ""
        return f"<hsicov.Stats of {np.sum(self.count)} pixels{groups}, {self._band_count} bands>"

    def _repr_html_(self) -> str | None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "report.html")
            try:
                self.save(path)
            except (ValueError, OSError):
                return None
            page = html.escape(path.read_text("utf-8"))
        style = "width: 100%; height: 40em; border: 0"
        return f'<iframe sandbox="allow-scripts" title="hsicov" style="{style}" srcdoc="{page}"></iframe>'


def _from_bytes(sums: bytes, band_labels: BandLabels | None, unreported: list[Message]) -> Stats:
    handle = Handle()
    handle.call("from_bytes", sums, len(sums))
    return Stats(handle, band_labels, unreported)


def join(parts: Sequence[Stats]) -> Stats:
    handle = Handle()
    band_labels = next((part._band_labels for part in parts if part._band_labels), None)
    for part in parts:
        with part._lock:
            handle.call("extend", part._handle.pointer)
        if band_labels:
            band_labels.check_against("x", part._band_labels)
    return Stats(handle, band_labels, (message for part in parts for message in part._unreported))


def load(*paths: str | os.PathLike[str], partial: bool = False, scaled: bool | None = None) -> Stats:
    """Reads and joins .hcs files, which `Stats.save` and the command write.

    With `partial`, results can be read although some of the command's shards are missing.
    With ``scaled=False`` they are in stored units although the bands differ in scale.

    >>> hsicov.stats(np.array([[1], [3], [8]], np.int16)).save("sums.hcs")
    >>> hsicov.load("sums.hcs").mean.tolist()
    [4.0]
    """
    if not paths:
        raise ValueError("load needs the path of an .hcs file")
    handle = Handle(_options.spell({"partial": partial, "scaled": scaled}))
    handle.run("load", [(_options.encode(path),) for path in paths])
    return Stats(handle)

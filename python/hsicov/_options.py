"""Spells keywords as the library's options."""

from __future__ import annotations

import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

# The options whose keywords are not their own names.
KEYWORDS = {
    "mask": "where",
    "classes": "by",
    "k": "n_components",
    "components": "n_components",
    "wavelengths": "wavelength_range",
}
OPTIONS = {keyword: option for option, keyword in KEYWORDS.items() if option != "k"}
FILE_OPTIONS = {
    "mask",
    "classes",
    "exclude",
    "stats-exclude",
    "target",
    "absorption",
    "noise-model",
    "geometry",
    "config",
    "output",
    "glt",
}
# The options that concern a raster which is written.
WRITING = {"output", "glt", "ortho", "overwrite", "sync"}
# Options of the command that an argument, a method or the result stands for here.
NOT_KEYWORDS = {
    "input": "give the cube as x",
    "list": "give a list of paths as x",
    "pool": "a list of paths is always pooled",
    "mask": "use where=",
    "classes": "use by=",
    "k": "use n_components=",
    "method": "call the function of that name, such as hsicov.ace",
    "denoise": "use the method denoise of PCA or MNF",
    "stats": "it is for the detectors, and PCA and MNF fit a Stats in place of x",
    "noise_stats": "give a Stats as noise= to the method fit of MNF",
    "quiet": "use the warnings module",
    "verbose": "notices go to logging.getLogger('hsicov')",
    **dict.fromkeys(("shard", "checkpoint", "checkpoint_seconds"), "sum the parts with lines=, and add them"),
    **dict.fromkeys(("preview", "skip_existing"), "it is for the command"),
}


def keyword_for(option: str) -> str:
    return KEYWORDS.get(option, option.replace("-", "_"))


def is_path(value: object) -> bool:
    return isinstance(value, str) or hasattr(value, "__fspath__")


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} has a null character")
    return encoded


def _spell_bands(bands: Any, count: int | None) -> str:
    if isinstance(bands, str):
        if bands in ("good", "all"):
            return bands
        raise ValueError(f'bands={bands!r}: give indices from 0, such as numpy.r_[0:100, 120], or "good"')
    if isinstance(bands, slice):
        if count is None and (bands.stop is None or min(bands.start or 0, bands.stop) < 0):
            raise ValueError("bands= needs a slice with a stop, and none below 0, where x is a file")
        bands = range(*bands.indices(bands.stop if count is None else count))
    indices = np.atleast_1d(bands)
    if indices.dtype == bool and indices.ndim == 1:
        if count not in (None, len(indices)):
            raise ValueError(f"bands= has {len(indices)} flags, but x has {count} bands")
        indices = np.flatnonzero(indices)
    if indices.ndim != 1 or not indices.size or indices.dtype.kind not in "iu":
        raise ValueError("bands= takes one or more indices, a slice, or a flag for each band")
    indices = np.where(indices < 0, indices.astype(np.int64) + (count or 0), indices).astype(np.int64)
    if indices[0] < 0 or (np.diff(indices) <= 0).any():
        raise ValueError("bands= must rise from 0, with each band once")
    return ",".join(str(index + 1) for index in indices)


def _spell_span(keyword: str, span: Any) -> str:
    if isinstance(span, slice | range) and span.step in (None, 1) and span.stop is not None:
        start = span.start or 0
        if 0 <= start < span.stop:
            return f"{start + 1}-{span.stop}"
    raise ValueError(f"{keyword}={span!r}: give a range that is not empty, such as range(0, 100)")


def _spell_intervals(intervals: Any) -> str:
    if isinstance(intervals, str):
        return intervals
    pairs = np.atleast_2d(np.asarray(intervals, float))
    if pairs.shape[1:] != (2,):
        raise ValueError("wavelength_range= takes (low, high) in nm, or a list of such pairs")
    return ",".join(f"{low!r}-{high!r}" for low, high in pairs.tolist())


def _spell_value(value: Any) -> str:
    if type(value) is int:
        return str(value)
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | tuple):
        return ",".join(map(_spell_value, value))
    return os.fspath(value) if is_path(value) else repr(value)


def _spell_option(keyword: str, option: str, value: Any, band_count: int | None) -> str:
    if keyword in NOT_KEYWORDS:
        raise ValueError(f"{keyword}= is not an argument; {NOT_KEYWORDS[keyword]}")
    if option in FILE_OPTIONS and not is_path(value):
        raise ValueError(f"{keyword}= takes one path")
    if option == "bands":
        return _spell_bands(value, band_count)
    if option in ("lines", "samples"):
        return _spell_span(keyword, value)
    if option == "wavelengths":
        return _spell_intervals(value)
    if option == "band-axis":
        if value not in range(-3, 3):
            raise ValueError(f"band_axis={value!r}: give 0, 1 or 2")
        return str(value % 3 + 1)
    if option in ("memory", "gpu-memory") and isinstance(value, numbers.Real):
        return f"{float(value) / 1024:f}K"
    return _spell_value(value)


def spell(keywords: Mapping[str, Any], band_count: int | None = None) -> dict[str, str]:
    """Leaves out those that are None. Indices count from 0 here, and from 1 in the library."""
    options = {}
    for keyword, value in keywords.items():
        if value is not None:
            option = OPTIONS.get(keyword) or keyword.replace("_", "-")
            options[option] = _spell_option(keyword, option, value, band_count)
    return options

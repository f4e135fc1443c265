"""Hands a labelled array's attributes to the library, which decides what they mean."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from ctypes import byref, c_char_p, c_int64
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._handle import Handle
from ._library import TYPES, CAttribute, CValidity, library


def _encode(text: object) -> bytes:
    return text if isinstance(text, bytes) else str(text).encode(errors="replace")


def _type_of(dtype: np.dtype[Any]) -> int | None:
    return TYPES.get(f"{dtype.kind}{dtype.itemsize}")


@lru_cache(maxsize=4096)
def topic_of(name: Hashable) -> int:
    """What an attribute of this name is about, or 0 if the library has no use for it."""
    return int(library.hsicov_topic_of(_encode(name)))


def band_axis(dims: Sequence[Hashable], shape: Sequence[int]) -> int:
    """Negative if the names do not tell."""
    names = (c_char_p * len(dims))(*map(_encode, dims))
    return int(library.hsicov_band_axis(names, (c_int64 * len(shape))(*shape), len(dims)))


def is_spatial(dim: Hashable) -> bool:
    """Beside two spatial dimensions, the library takes any third for the bands."""
    return band_axis((dim, "x", ""), (2, 2, 2)) == 2


@dataclass(frozen=True)
class Attribute:
    name: bytes
    place: int
    value: bytes | NDArray[Any]
    units: bytes | None

    @classmethod
    def of(cls, name: Hashable, place: int, value: Any, units: Any = None) -> Attribute:
        """Numbers keep their type, which can tell their units. Anything else becomes text."""
        array = np.asarray(value)
        if array.dtype.kind == "f" and not _type_of(array.dtype):
            array = array.astype(np.float32 if array.dtype.itemsize == 2 else np.float64)
        if _type_of(array.dtype) and not isinstance(value, bool | np.bool_):
            value = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
        else:
            value = _encode("\n".join(map(str, array.flat)) if array.ndim else value)
        return cls(_encode(name), place, value, None if units is None else _encode(units))

    def as_struct(self) -> CAttribute:
        if isinstance(self.value, bytes):
            return CAttribute(self.name, self.place, self.value, units=self.units)
        numbers = self.value.ctypes.data, _type_of(self.value.dtype), self.value.size
        return CAttribute(self.name, self.place, None, *numbers, self.units)


@dataclass(frozen=True)
class Attributes:
    entries: tuple[Attribute, ...] = ()
    band_dim: Hashable = ""

    def give_to(self, handle: Handle) -> None:
        if count := len(self.entries):
            structs = (CAttribute * count)(*(entry.as_struct() for entry in self.entries))
            handle.call("set_attributes", _encode(self.band_dim), structs, count)

    def validity(self, dtype: np.dtype[Any]) -> CValidity:
        """What they declare invalid among values of this type."""
        handle, validity = Handle(), CValidity()
        self.give_to(handle)
        handle.call("get_validity", _type_of(dtype) or TYPES["f8"], byref(validity))
        return validity

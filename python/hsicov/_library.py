"""Loads libhsicov, and declares what hsicov.h declares."""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p, py_object
from pathlib import Path
from typing import Any

ERROR_DATA, ERROR_OPTIONS, ERROR_GPU, ERROR_CANCELLED, ERROR_MEMORY = 1, 2, 3, 4, 5
REASON_FILE = 1
LEVEL_WARNING, LEVEL_NOTICE = 1, 2
UNGROUPED, BY_LABELS, BY_COLUMNS = 0, 1, 2
PCA, MNF, DETECT, PLUME, CLASSIFY = 1, 2, 3, 4, 5
ATTRIBUTE, COORDINATE, ENCODING = 0, 1, 2
TOPIC_FILL, TOPIC_RANGE, TOPIC_SCALE, TOPIC_BANDS = 1, 2, 3, 4

TERM_FLAG, TERM_POSITIONS = 1, 2
# By numpy's kind and size.
TYPES = {
    "b1": 1,
    "u1": 1,
    "i2": 2,
    "i4": 3,
    "f4": 4,
    "f8": 5,
    "u2": 12,
    "u4": 13,
    "i8": 14,
    "u8": 15,
    "i1": 100,
}


class CArray(ctypes.Structure):
    _fields_ = (("values", c_void_p), ("type", c_int), ("swapped", c_int), ("strides", c_int64 * 3))


class CCube(ctypes.Structure):
    _fields_ = (
        ("path", c_char_p),
        ("lines", c_int64),
        ("samples", c_int64),
        ("bands", c_int64),
        ("pixels", CArray),
        ("masked", CArray),
        ("wavelengths", c_void_p),
        ("fwhm", c_void_p),
        ("gains", c_void_p),
        ("offsets", c_void_p),
        ("mask", CArray),
        ("labels", CArray),
        ("ids", c_void_p),
        ("id_count", c_int64),
    )


class CAttribute(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("place", c_int),
        ("text", c_char_p),
        ("numbers", c_void_p),
        ("type", c_int),
        ("count", c_int64),
        ("units", c_char_p),
    )


class CValidity(ctypes.Structure):
    _fields_ = (
        ("other_sign", c_int),
        ("fill_count", c_int),
        ("fill", c_double * 16),
        ("min", c_double),
        ("max", c_double),
        ("range_in_doubt", c_int),
    )


class CDescription(ctypes.Structure):
    _fields_ = (
        ("shape", c_int64 * 3),
        ("type", c_int),
        ("interleave", c_int),
        ("chunk_lines", c_int64),
        ("stamp", ctypes.c_uint64),
        ("has_transform", c_int),
        ("needs_flags", c_int),
        ("transform", c_double * 6),
        ("validity", CValidity),
        ("wkt", c_char_p),
        ("band_list", POINTER(c_double)),
    )


class CPart(ctypes.Structure):
    _fields_ = (
        ("window", c_int64 * 4),
        ("bands", c_void_p),
        ("band_count", c_int64),
        ("stamp", ctypes.c_uint64),
        ("values", c_void_p),
        ("invalid", c_void_p),
    )


class CTerm(ctypes.Structure):
    _fields_ = (("kind", c_int), ("start", c_size_t), ("end", c_size_t))


class CTraining(ctypes.Structure):
    _fields_ = (
        ("sums", c_void_p),
        ("noise", c_void_p),
        ("target", c_void_p),
        ("target_size", c_size_t),
        ("cube", POINTER(CCube)),
    )


class CComponents(ctypes.Structure):
    _fields_ = (
        ("count", c_int64),
        ("bands", c_int64),
        ("eigenvalue_count", c_int64),
        ("mean", POINTER(c_double)),
        ("eigenvalues", POINTER(c_double)),
        ("weights", POINTER(c_double)),
        ("scaled", c_int),
    )


Allocator = CFUNCTYPE(c_void_p, py_object, c_int64, c_int64, c_int64, POINTER(c_char_p))
ProgressCallback = CFUNCTYPE(c_int, py_object, c_double)
MessageCallback = CFUNCTYPE(None, py_object, c_int, c_char_p)
Lender = CFUNCTYPE(c_int, c_void_p, POINTER(c_int64), POINTER(CArray))
TableAllocator = CFUNCTYPE(c_void_p, py_object, c_int64, c_int64, POINTER(c_char_p))


class CGas(ctypes.Structure):
    _fields_ = (
        ("wavelengths", c_void_p),
        ("fwhm", c_void_p),
        ("origin", c_char_p),
        ("allocate_table", TableAllocator),
        ("user", py_object),
    )


# The result, and then the arguments.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "new": (c_void_p,),
    "free": (None, c_void_p),
    "message": (c_char_p, c_void_p),
    "terms": (POINTER(CTerm), c_void_p, POINTER(c_size_t)),
    "last_reason": (c_int, c_void_p),
    "set": (c_int, c_void_p, c_char_p, c_char_p),
    "on_progress": (None, c_void_p, ProgressCallback, py_object),
    "on_message": (None, c_void_p, MessageCallback, py_object),
    "cancel": (None, c_void_p),
    "on_window": (None, c_void_p, Lender),
    "on_gpu": (None, c_void_p, c_int, c_void_p),
    "free_gpu_memory": (None,),
    "omit_details": (None, c_void_p),
    "add_cube": (c_int, c_void_p, POINTER(CCube)),
    "add_with_noise": (c_int, c_void_p, c_void_p, POINTER(CCube)),
    "extend": (c_int, c_void_p, c_void_p),
    "take_group": (c_int, c_void_p, c_void_p, c_int64),
    "load": (c_int, c_void_p, c_char_p),
    "save": (c_int, c_void_p, c_char_p),
    "to_bytes": (c_int, c_void_p, c_void_p, c_size_t, POINTER(c_size_t)),
    "from_bytes": (c_int, c_void_p, c_char_p, c_size_t),
    "shape": (c_int, c_void_p, POINTER(c_int64), POINTER(c_int64)),
    "bands": (c_int, c_void_p, c_void_p, c_void_p, c_size_t),
    "grouped_by": (c_int, c_void_p, POINTER(c_int)),
    "review": (c_int, c_void_p),
    "group_id": (c_int, c_void_p, c_int64, POINTER(c_int64)),
    "count": (c_int, c_void_p, c_int64, POINTER(c_int64)),
    "mean": (c_int, c_void_p, c_int64, c_void_p, c_size_t),
    "matrix": (c_int, c_void_p, c_int64, c_void_p, c_size_t),
    "set_attributes": (c_int, c_void_p, c_char_p, POINTER(CAttribute), c_size_t),
    "topic_of": (c_int, c_char_p),
    "get_validity": (c_int, c_void_p, c_int, POINTER(CValidity)),
    "band_axis": (c_int, POINTER(c_char_p), POINTER(c_int64), c_int),
    "describe": (c_int, c_void_p, c_char_p, POINTER(CDescription)),
    "read": (c_int, c_void_p, c_char_p, POINTER(CPart)),
    "keep_out": (None, c_void_p, POINTER(CArray)),
    "new_for": (c_void_p, c_int),
    "fit": (c_int, c_void_p, POINTER(CTraining), POINTER(c_void_p)),
    "set_target_count": (None, c_void_p, c_int64),
    "set_class_names": (c_int, c_void_p, c_void_p, c_size_t),
    "group_name": (c_int, c_void_p, c_int64, c_void_p),
    "model_outputs": (c_int64, c_void_p),
    "add_moments": (c_int, c_void_p, POINTER(CCube), c_int64, c_void_p, c_void_p),
    "model_free": (None, c_void_p),
    "get_components": (c_int, c_void_p, c_void_p, POINTER(CComponents)),
    "rebuild_pixels": (c_int, c_void_p, c_void_p, POINTER(CArray), c_int64, c_void_p),
    "map": (c_int, c_void_p, POINTER(CTraining), Allocator, py_object),
    "apply": (c_int, c_void_p, c_void_p, POINTER(CCube), Allocator, py_object),
    "map_gas": (c_int, c_void_p, POINTER(CCube), POINTER(CGas), Allocator, py_object),
}


def address(array: Any) -> int:
    """Of an array's first value. The first way takes a third of the time, and suits most arrays."""
    if array.flags.carray and array.size:
        return ctypes.addressof(ctypes.c_char.from_buffer(array))
    return int(array.ctypes.data)


def _load() -> ctypes.CDLL:
    name = "libhsicov.dylib" if sys.platform == "darwin" else "libhsicov.so"
    path = os.environ.get("HSICOV_LIBRARY") or str(Path(__file__).parent / "_native" / name)
    try:
        loaded = ctypes.CDLL(path)
        for function, (result, *arguments) in PROTOTYPES.items():
            declared = getattr(loaded, f"hsicov_{function}")
            declared.restype, declared.argtypes = result, arguments
    except (OSError, AttributeError) as error:
        raise ImportError(
            f"{error}; install hsicov with pip, or set HSICOV_LIBRARY to this version's {name}"
        ) from None
    return loaded


library = _load()

functions = {name: getattr(library, f"hsicov_{name}") for name in PROTOTYPES}

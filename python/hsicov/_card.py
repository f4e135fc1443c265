"""Arrays that lie on a CUDA device, as DLPack describes them. No package of theirs is imported."""

from __future__ import annotations

import contextlib
import copy
import ctypes
import math
import sys
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_void_p
from typing import Any

import numpy as np

from ._library import TYPES, library

CUDA = 2  # among DLPack's devices
LEGACY_STREAM = 1  # CUDA's handle and DLPack's number alike
KINDS = {0: "i", 1: "u", 2: "f", 4: "bf", 6: "b"}  # by DLPack's codes
CODES = TYPES | {"f2": 101, "bf2": 102}


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("kind", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


_unwrap = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def is_on_card(x: Any) -> bool:
    return type(x) is not np.ndarray and hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] == CUDA


def _detached(x: Any) -> Any:
    """torch exports no tensor that has a gradient."""
    return x.detach() if getattr(x, "requires_grad", False) else x


def on_host(x: Any) -> Any:
    """For masks, labels and targets, which the host works on. Anything else stays as it is."""
    if not is_on_card(x):
        return x
    x = _detached(x)
    return np.asarray(x.cpu() if hasattr(x, "cpu") else x.get() if hasattr(x, "get") else x)


class CardArray:
    """A view with the few methods of numpy's that the package uses on pixels. It never reads them."""

    def __init__(self, x: Any) -> None:
        self.owner, self.card = x, int(x.__dlpack_device__()[1])
        # The producer makes that stream wait for its own. The capsule keeps the memory until it is dropped.
        self._capsule = _detached(x).__dlpack__(stream=LEGACY_STREAM)
        tensor = DLTensor.from_address(_unwrap(self._capsule, b"dltensor"))
        self.type = f"{KINDS.get(tensor.kind)}{tensor.bits // 8}"
        if self.type not in CODES or tensor.lanes != 1:
            raise ValueError(f"x holds {x.dtype}, which hsicov does not read")
        self.address: int = (tensor.data or 0) + tensor.byte_offset
        self.shape: tuple[int, ...] = tuple(tensor.shape[: tensor.ndim])
        dense = (math.prod(self.shape[axis + 1 :]) for axis in range(tensor.ndim))
        steps = tensor.strides[: tensor.ndim] if tensor.strides else dense
        # CuPy divides a negative stride as if it had no sign, which the product undoes as it wraps round.
        self.strides = tuple(c_int64(step * (tensor.bits // 8)).value for step in steps)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __array__(self, *_: object, **__: object) -> Any:
        raise ValueError(
            f"x lies on gpu:{self.card}, but this call runs only on the host; copy it there first"
        )

    def _view(self, axes: list[tuple[int, int]], offset: int = 0) -> CardArray:
        view = copy.copy(self)
        view.shape, view.strides = tuple(size for size, _ in axes), tuple(step for _, step in axes)
        view.address += offset
        return view

    def transpose(self, *order: int) -> CardArray:
        return self._view([(self.shape[axis], self.strides[axis]) for axis in order])

    def reshape(self, *shape: int) -> CardArray:
        """Only merges two axes that lie evenly, where `shape` has its -1."""
        axis, axes = shape.index(-1), list(zip(self.shape, self.strides, strict=True))
        outer, inner = axes[axis : axis + 2]
        axes[axis : axis + 2] = [(outer[0] * inner[0], inner[1] if inner[0] > 1 else outer[1])]
        return self._view(axes)

    def __getitem__(self, index: tuple[int | slice, ...] | None) -> CardArray:
        axes, offset = list(zip(self.shape, self.strides, strict=True)), 0
        if index is None:
            return self._view([(1, self.shape[0] * self.strides[0]), *axes])
        kept = []
        for part, (size, step) in zip(index, axes, strict=False):
            chosen = range(size)[part]
            offset += step * (chosen if isinstance(chosen, int) else chosen.start)
            kept += [] if isinstance(chosen, int) else [(len(chosen), step * chosen.step)]
        return self._view(kept + axes[len(index) :], offset)

    def new_scores(self, shape: tuple[int, ...], fill: float | None = None) -> Any:
        """float32 of the owner's kind, on its card."""
        owner = self.owner
        has_api = hasattr(owner, "__array_namespace__")
        package: Any = owner.__array_namespace__() if has_api else None
        modules = (sys.modules.get(kind.__module__.partition(".")[0]) for kind in type(owner).__mro__)
        package = package or next(module for module in modules if hasattr(module, "empty"))
        # CuPy has a current device in place of the keyword.
        is_current = package.__name__ == "cupy"
        keywords = {"dtype": package.float32} | ({} if is_current else {"device": owner.device})
        with owner.device if is_current else contextlib.nullcontext():
            return package.empty(shape, **keywords) if fill is None else package.full(shape, fill, **keywords)


def permute(array: Any, order: tuple[int, ...]) -> Any:
    return array.permute(order) if hasattr(array, "permute") else array.transpose(order)


def as_bfloat16(value: float) -> float:
    bits = int(np.float32(value).view(np.uint32))
    return float(np.uint32((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32))


def free_gpu_memory() -> None:
    """Gives back the working memory that calls on GPU arrays keep on the card for the next call.

    Examples
    --------
    >>> hsicov.free_gpu_memory()
    """
    library.hsicov_free_gpu_memory()

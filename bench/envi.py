"""Plain ENVI files, as far as the benchmark needs them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
# The order in which each interleave stores lines (0), samples (1) and bands (2).
AXES = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}


@dataclass(frozen=True)
class Cube:
    header: Path
    data: Path
    shape: tuple[int, int, int]  # lines, samples, bands
    dtype: np.dtype[Any]
    interleave: str
    fill: float | None = None
    offset: int = 0

    @property
    def bytes(self) -> int:
        return self.shape[0] * self.shape[1] * self.shape[2] * self.dtype.itemsize

    def stored(self) -> Array:
        """Maps the file, with its axes in the file's order."""
        shape = tuple(self.shape[axis] for axis in AXES[self.interleave])
        return np.asarray(np.memmap(self.data, self.dtype, "r", self.offset, shape))

    def pixels(self) -> Array:
        """Maps the file as lines x samples x bands."""
        return self.stored().transpose(np.argsort(AXES[self.interleave]))

    def write_header(self) -> None:
        code = next(code for code, name in TYPES.items() if self.dtype == name)
        lines, samples, bands = self.shape
        self.header.write_text(
            f"ENVI\nsamples = {samples}\nlines = {lines}\nbands = {bands}\nheader offset = 0\n"
            f"data type = {code}\ninterleave = {self.interleave}\nbyte order = 0\n"
            + ("" if self.fill is None else f"data ignore value = {self.fill}\n")
        )


def open_cube(header: Path) -> Cube:
    text = re.sub(r"\{[^}]*\}", "", header.read_text(errors="replace").lower())
    keys = dict(re.findall(r"(?m)^\s*(\w[\w ]*?) *= *(\S+)", text))
    names = (header.with_suffix(suffix) for suffix in ("", ".img", ".dat", ".bil", ".bip", ".bsq", ".raw"))
    data = next((name for name in names if name.is_file()), None)
    if data is None:
        raise FileNotFoundError(f"{header}: no data file is beside it")
    return Cube(
        header,
        data,
        (int(keys["lines"]), int(keys["samples"]), int(keys["bands"])),
        np.dtype("<>"[int(keys.get("byte order", 0))] + TYPES[int(keys["data type"])]),
        keys["interleave"],
        float(keys["data ignore value"]) if "data ignore value" in keys else None,
        int(keys.get("header offset", 0)),
    )


def header_of(output: Path) -> Path:
    return output.with_name(output.name + ".hdr")


def save(pixels: Array, path: Path) -> Cube:
    """Writes lines x samples x bands, with the header named as hsicov names it."""
    lines, samples, bands = pixels.shape
    cube = Cube(header_of(path), path, (lines, samples, bands), pixels.dtype, "bip")
    np.ascontiguousarray(pixels).tofile(path)
    cube.write_header()
    return cube

"""The options that functions take as keywords, for editors and type checkers. The manual describes each."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Covariance", "Detecting", "Reading", "Summing", "Unpack", "Writing"]

Path = str | PathLike[str]


class Writing(TypedDict, total=False):
    """How a raster goes to a file."""

    output: Path | None
    glt: Path
    ortho: bool
    overwrite: bool
    sync: bool


class Reading(TypedDict, total=False):
    """Which values are read, what they mean, and what works on them."""

    bands: Any
    wavelength_range: Any
    lines: range | slice
    samples: range | slice
    nodata_bands: Literal["any", "all"]
    valid_min: float
    valid_max: float
    exclude: Any
    stats_exclude: Any
    no_align: bool
    variable: str
    band_axis: int
    reader: Literal["auto", "gdal"]
    scaled: bool
    gains: Sequence[float] | Any
    offsets: Sequence[float] | Any
    columns: int
    shrinkage: float | Literal["auto"] | None
    partial: bool
    config: Path
    memory: int | str
    gpu_memory: int | str
    gpu_route: Literal["auto", "int8", "fp64"]
    max_launch_ms: float
    cpu_kernel: str | None
    progress: bool


class Summing(Reading, total=False):
    wavelengths: Any
    fwhm: Any
    trim: float
    precision: Literal["double", "single"]


class Covariance(Summing, total=False):
    by: Any
    noise: str
    matrix: Literal["covariance", "correlation", "inverse"]
    device: str
    threads: int


class Detecting(Summing, Writing, total=False):
    dim: Hashable
    nodata: Any
    where: Any
    by: Any
    n_components: int
    ddof: Literal[0, 1]
    local: Literal["covariance", "mean"]
    target_units: Literal["auto", "stored", "scaled"]
    best: bool
    device: str
    threads: int

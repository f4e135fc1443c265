"""What pandas and Spectral Python give. Neither is imported unless the caller has."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._attributes import Attribute, Attributes
from ._library import ATTRIBUTE

# The keys of an ENVI header, and the attributes that mean the same.
HEADER_KEYS = {
    "wavelength": "wavelength",
    "wavelength units": "wavelength_units",
    "fwhm": "fwhm",
    "bbl": "bbl",
    "data gain values": "scales",
    "data offset values": "offsets",
}


def _is_instance(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_frame(value: object) -> bool:
    return _is_instance(value, "pandas", "DataFrame")


def is_series(value: object) -> bool:
    return _is_instance(value, "pandas", "Series")


def pandas_values(table: Any) -> NDArray[Any]:
    """A missing value of a nullable column becomes NaN."""
    values: NDArray[Any] = table.to_numpy()
    if values.dtype == object:
        values = table.astype("Float64").to_numpy(np.float64, na_value=np.nan)
    return values


def check_rows(name: str, layer: Any, x: Any) -> None:
    if is_frame(x) and is_series(layer) and not layer.index.equals(x.index):
        raise ValueError(f"{name}= and x differ in their index; give {name}.reindex(x.index)")


def spectral_path(x: Any) -> Any:
    """An image that Spectral Python has only opened becomes its path, and anything else stays."""
    if not _is_instance(x, "spectral", "SpyFile"):
        return x
    if type(x).__name__ not in ("BilFile", "BipFile", "BsqFile"):
        raise ValueError(f"x is a {type(x).__name__} of Spectral Python; give the whole image, or an array")
    return x.filename


def spectral_attributes(x: Any) -> Attributes | None:
    """Those of an image that Spectral Python has loaded."""
    if not _is_instance(x, "spectral.image", "ImageArray"):
        return None
    header = getattr(x, "metadata", {})
    found = {name: header[key] for key, name in HEADER_KEYS.items() if key in header}
    if "data ignore value" in header:
        # Loading divides by the scale factor, unless it is told not to.
        fill, factor = float(header["data ignore value"]), float(header.get("reflectance scale factor", 1))
        found["_FillValue"] = [fill, (np.array([fill], np.result_type(x.dtype, np.float32)) / factor)[0]]
    return Attributes(tuple(Attribute.of(name, ATTRIBUTE, value) for name, value in found.items()))

"""The band covariance of hyperspectral cubes of any size, and what is made from it."""

import os
from typing import TYPE_CHECKING, Any

from ._card import free_gpu_memory
from ._detectors import ace, cem, matched_filter, rx, sam
from ._library import library as _native_library
from ._messages import HsicovWarning
from ._plumes import find_plumes, plume
from ._reduce import cov, stats
from ._stats import Stats, load

if TYPE_CHECKING:
    from ._classifier import GaussianClassifier
    from ._components import MNF, PCA

__version__: str = _native_library.hsicov_version().decode()
__all__ = [
    "MNF",
    "PCA",
    "GaussianClassifier",
    "HsicovWarning",
    "Stats",
    "ace",
    "cem",
    "cov",
    "find_plumes",
    "free_gpu_memory",
    "load",
    "matched_filter",
    "open",
    "plume",
    "rx",
    "sam",
    "stats",
]


def open(path: str | os.PathLike[str], **options: Any) -> Any:
    """Any cube that the command reads, as a lazy xarray.DataArray with the dimensions y, x and band.

    It holds the stored values, and carries the file's fill, wavelengths, good bands, scale and CRS. Where
    attributes cannot say what is invalid, as with a mask band, the values are floats with NaN.

    Parameters
    ----------
    path : path or URL
    variable, band_axis : optional
        The array of a container, and its axis of bands, where the file leaves that in doubt.
    nodata, nodata_bands, valid_min, valid_max, scaled, reader : optional
        As for `stats`.

    Examples
    --------
    >>> np.save("cube.npy", np.arange(24).reshape(2, 3, 4))
    >>> hsicov.open("cube.npy")[1, 2].values.tolist()
    [20, 21, 22, 23]
    """
    from ._files import open_file

    return open_file(path, options)


def __getattr__(name: str) -> Any:
    """The estimators come late, as scikit-learn takes a second to import."""
    if name not in ("GaussianClassifier", "MNF", "PCA"):
        raise AttributeError(f"module 'hsicov' has no attribute {name!r}")
    from ._classifier import GaussianClassifier
    from ._components import MNF, PCA

    globals().update(GaussianClassifier=GaussianClassifier, MNF=MNF, PCA=PCA)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

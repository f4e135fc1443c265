"""The band covariance of hyperspectral cubes of any size, and what is made from it."""

from typing import TYPE_CHECKING, Any

from ._detectors import ace, matched_filter, plume, rx, sam
from ._library import library as _native_library
from ._messages import HsicovWarning
from ._reduce import cov, stats
from ._stats import Stats, load

if TYPE_CHECKING:
    from ._components import MNF, PCA

__version__: str = _native_library.hsicov_version().decode()
__all__ = [
    "MNF",
    "PCA",
    "HsicovWarning",
    "Stats",
    "ace",
    "cov",
    "load",
    "matched_filter",
    "plume",
    "rx",
    "sam",
    "stats",
]


def __getattr__(name: str) -> Any:
    """PCA and MNF come late, as scikit-learn takes a second to import."""
    if name not in ("MNF", "PCA"):
        raise AttributeError(f"module 'hsicov' has no attribute {name!r}")
    from . import _components

    return getattr(_components, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

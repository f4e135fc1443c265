"""From a cube to its statistics."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from . import _dask, _images, _options
from ._cube import Cube, leave_out, open_cube, with_one_unused_pixel
from ._handle import Handle
from ._stats import DEFAULTS, Stats

if TYPE_CHECKING:
    from ._keywords import Covariance, Summing, Unpack


def _add_images(cube: Cube, function: str, *others: Handle) -> Stats | None:
    handle = Handle(cube.options)
    images = _images.describe(cube, handle, any_order=not others)
    if len(images) > 1 and "trim" in cube.options:
        raise ValueError("trim= ranks all the pixels together, and so takes one image; concatenate them")
    steps = [(*others, image) for image in images]
    handle.run(function, steps, cube.is_large, cube.progress)
    handle.stop_borrowing()
    return Stats(handle, unreported=handle.take_messages()) if images else None


def _sum_eagerly(cube: Cube) -> Stats | None:
    return _add_images(cube, "add_cube")


def _labelled_like(cube: Cube, total: Stats | None) -> Stats:
    if total is None:
        raise ValueError(_images.NO_LABELS)
    total._band_labels = cube.band_labels
    return total


def _summed_part(cube: Cube) -> Cube:
    if cube.stats_exclude is None:
        return cube
    return cube._replace(where=leave_out(cube.where, cube.stats_exclude), stats_exclude=None)


def sum_cube(cube: Cube) -> Stats:
    cube = _summed_part(cube)
    return _labelled_like(cube, _dask.reduce(cube, _sum_eagerly) if cube.is_lazy else _sum_eagerly(cube))


def sum_with_noise(cube: Cube, direction: str) -> tuple[Stats, Stats]:
    """The sums of the pixels and of their differences: from one reading, unless x is lazy or trimmed."""
    if cube.is_lazy or "trim" in cube.options:
        return sum_cube(cube), sum_cube(cube.without("trim").with_options({"noise": direction}))
    cube, noise = _summed_part(cube), Handle({"noise": direction})
    pixels = _labelled_like(cube, _add_images(cube._replace(keeps_geometry=True), "add_with_noise", noise))
    return pixels, _labelled_like(cube, Stats(noise))


def stats(
    x: Any,
    axis: int | None = None,
    nodata: Any = None,
    where: Any = None,
    by: Any = None,
    noise: str | None = None,
    device: str = "auto",
    threads: int | None = None,
    *,
    dim: Hashable = None,
    **options: Unpack[Summing],
) -> Stats:
    """Sums the pixels of `x` in one pass, with no copy of it.

    Parameters
    ----------
    x : array, masked array, dask array, DataArray, DataFrame, path, or list of paths
        A pixel is left out if a band of it is NaN, infinite or masked.
    axis, dim
        Where the bands are. The default is an array's last axis, or a dimension named like "band".
    nodata : number or list of numbers
        Values that are not data, in place of those that a file declares. "none" turns those off.
    where : array of the pixels' shape, or path
        True for the pixels to use.
    by : array of the pixels' shape, or path
        Whole numbers that put the pixels into groups. In a file, 0 is no group.
    noise : "lowerright", "lowerleft", "right" or "lower"
        Estimate the noise instead, from the differences to this neighbour.
    device : "auto", "cpu", "gpu", "gpu:0,1" or "gpu:all"
    threads : int
    **options
        The command's flags, such as ``bands=range(100)``, ``scaled=True``, ``columns=1`` or
        ``memory="64M"``. Indices count from 0. ``progress=False`` hides the bar of a long call.

    Examples
    --------
    >>> x = np.array([[1], [3], [5], [9], [-9999]], np.int16)
    >>> s = hsicov.stats(x, nodata=-9999, by=[0, 0, 7, 7, 7])
    >>> s.labels.tolist(), s[7].count, s[7].mean.tolist()
    ([0, 7], 2, [7.0])
    """
    for name in DEFAULTS:
        if name in options and not (name == "shrinkage" and options.get("trim")):  # trimming needs an inverse
            raise ValueError(f"{name}= is for reading a result; give it to hsicov.cov, or see Stats.cov")
    if noise == "regression":
        raise ValueError('noise="regression" is for reading a result; give it to hsicov.cov or Stats.cov')
    keywords: dict[str, Any] = {
        "nodata": nodata,
        "where": where,
        "by": by,
        "noise": noise,
        "threads": threads,
        "dim": dim,
    }
    if device != "auto":
        keywords["device"] = device
    keywords |= options
    for name in options.keys() & _options.WRITING:
        raise ValueError(f"{name}= is for a raster; Stats.save writes sums and matrices")
    if 0 in getattr(x, "shape", ()):
        x = with_one_unused_pixel(x, axis, keywords)
    return sum_cube(open_cube(x, axis, keywords))._review()


def cov(
    x: Any,
    axis: int | None = None,
    ddof: int = 1,
    nodata: Any = None,
    where: Any = None,
    *,
    dim: Hashable = None,
    **keywords: Unpack[Covariance],
) -> Any:
    """The covariance of the bands, over every other axis. For 8- and 16-bit integers it is exact.

    Parameters
    ----------
    ddof : 0 or 1
        The sums are divided by the number of pixels less this.
    x, axis, nodata, where, dim, **keywords
        As for `stats`, and ``shrinkage=``, ``matrix=`` and ``noise="regression"`` as for the command.

    Examples
    --------
    >>> cube = np.random.default_rng(0).integers(0, 4096, (50, 60, 8), np.int16)
    >>> np.allclose(hsicov.cov(cube), np.cov(cube.reshape(-1, 8), rowvar=False))
    True
    """
    options: dict[str, Any] = dict(keywords)
    reading = {}
    if ddof != 1 or not options.keys().isdisjoint(DEFAULTS):
        reading = _options.spell({name: options.pop(name, None) for name in DEFAULTS} | {"ddof": ddof})
        Handle(reading)  # refuses a wrong value before the cube is read
    if options.get("noise") == "regression":
        reading["noise"] = options.pop("noise")
    if options.get("trim"):
        options["shrinkage"] = reading.get("shrinkage")
    return stats(x, axis, nodata, where, dim=dim, **options)._matrix(reading)

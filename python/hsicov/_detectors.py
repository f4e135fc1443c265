"""Anomalies, targets and gas plumes: one map of a cube each."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _dask, _foreign, _images, _library, _options, _raster, _xarray
from ._cube import Cube, Floats, open_cube
from ._model import MODEL_OPTIONS, Model, Training, for_summing, refuse_beside_stats
from ._reduce import sum_cube
from ._stats import Stats, load
from ._xarray import BandLabels


def _bands_alone(cube: Cube) -> Cube:
    values = None if cube.paths else np.zeros((1, cube.values.shape[-1]), cube.values.dtype)
    return cube._replace(values=values, where=None, by=None, stats_exclude=None, labelled=None)


def _as_spectrum(target: Any) -> Floats:
    if type(target) is not np.ndarray:
        target = np.ma.filled(np.ma.asarray(target, np.float64), np.nan)
    spectrum = np.ascontiguousarray(target, np.float64)
    if target.ndim != 1:
        raise ValueError(f"target has the shape {np.shape(target)}, and must be one spectrum or its path")
    return spectrum


def _labels_of(target: Any) -> BandLabels | None:
    if _foreign.is_series(target) or _foreign.is_frame(target):
        return BandLabels.of_pandas(target.axes[-1])
    return BandLabels.of(target, -1) if _xarray.is_labelled(target) else None


def _check_options(cube: Cube) -> None:
    if "window" in cube.options and (cube.by is not None or "columns" in cube.options):
        raise ValueError("window= and groups both say where the background lies; choose one")
    if "noise" in cube.options:
        raise ValueError("noise= is of no use to a detector")


def _background(cube: Cube, stats: Any, method: str) -> Stats:
    options = cube.options
    if stats is None:
        summed = sum_cube(for_summing(cube))
        return summed if method == "sam" else summed._review()
    refuse_beside_stats(options)
    if "window" in options and options.get("local") != "mean" and "components" not in options:
        raise ValueError('stats= is of no use where window= gives all the statistics; add local="mean"')
    if _options.is_path(stats):
        return load(stats, partial=options.get("partial") == "true")
    if not isinstance(stats, Stats):
        raise ValueError("stats= takes the result of hsicov.stats, or the path of an .hcs file")
    return stats


def _detect(method: str, x: Any, target: Any, stats: Any, axis: int | None, keywords: dict[str, Any]) -> Any:
    spectrum, target_labels = None, _labels_of(target)
    if _options.is_path(target):
        keywords["target"] = target
    elif method != "rx":
        spectrum = _as_spectrum(target)
    cube = open_cube(x, axis, keywords)
    if method != "rx":
        cube = cube.with_options({"method": method})
    _check_options(cube)
    if stats is None and cube.is_one_image and not (target_labels and cube.band_labels):
        return _raster.like_input(_raster.fit_and_score(cube, _library.DETECT, spectrum), cube, None)
    given, stats = stats is not None, _background(cube, stats, method)
    needed = (*MODEL_OPTIONS, "trim", "scaled", "threads", "variable", "band-axis", "nodata")
    options = {name: value for name, value in cube.options.items() if name in needed}
    if cube.options.get("bands", "good") != "good":
        options["bands"] = "all"  # those that are named are data, though a file marks them bad
    # A file or a labelled array may mark bands bad that the statistics do not.
    sensor = (
        _bands_alone(cube) if "target" in options or ((cube.paths or cube.attributes) and given) else None
    )
    model = Model(Training(_library.DETECT, options, stats, target=spectrum, cube=sensor))
    if cube.band_labels and target_labels:
        cube.band_labels.check_target(target_labels, stats.bands)
    return _raster.like_input(model.apply(cube, 1), cube, None)


def rx(
    x: Any,
    stats: Stats | None = None,
    window: tuple[int, int] | None = None,
    *,
    axis: int | None = None,
    **options: Any,
) -> Any:
    """How anomalous each pixel is: its squared Mahalanobis distance from the background, as float32.

    The background is `stats`, or else all of `x`, or with ``window=(inner, outer)`` the ring around the
    pixel. ``by=`` and ``columns=`` give each group its own. ``n_components=`` and ``shrinkage=`` cure a
    singular covariance. The other arguments are those of `hsicov.stats`. An invalid pixel is NaN.

    >>> x = np.random.default_rng(0).normal(size=(20, 30, 5))
    >>> x[4, 7] += 9
    >>> divmod(int(hsicov.rx(x).argmax()), 30)
    (4, 7)
    """
    return _detect("rx", x, None, stats, axis, {**options, "window": window})


def matched_filter(
    x: Any, target: Any, stats: Stats | None = None, *, axis: int | None = None, **options: Any
) -> Any:
    """How much of `target` each pixel holds: 0 at the background's mean, and 1 at the target.

    `target` has a value for each band, or is the path of a spectrum. See `rx` for the rest.

    >>> x = np.random.default_rng(0).normal(size=(20, 30, 5)) + 10
    >>> float(hsicov.matched_filter(x, x[4, 7])[4, 7].round(3))
    1.0
    """
    return _detect("mf", x, target, stats, axis, options)


def ace(x: Any, target: Any, stats: Stats | None = None, *, axis: int | None = None, **options: Any) -> Any:
    """How like `target` each pixel is in direction, from 0 to 1: the adaptive cosine estimator.

    The arguments are those of `matched_filter`.

    >>> x = np.random.default_rng(0).normal(size=(20, 30, 5)) + 10
    >>> divmod(int(hsicov.ace(x, x[4, 7]).argmax()), 30)
    (4, 7)
    """
    return _detect("ace", x, target, stats, axis, options)


def sam(x: Any, target: Any, *, axis: int | None = None, **options: Any) -> Any:
    """The angle between each pixel and `target`, in radians. Small is near, and a pixel of zeros is NaN.

    >>> hsicov.sam([[2, 0], [3, 3], [0, 5]], [1, 0]).round(2).tolist() == np.float32([0, 0.79, 1.57]).tolist()
    True
    """
    for name in ("stats", "by", "columns", "stats_exclude", "window"):
        if options.get(name) is not None:
            raise ValueError(f"{name}= is of no use to a detector with no background; leave it out")
    return _detect("sam", x, target, None, axis, options)


def _map_gas(cube: Cube) -> _raster.Rasters:
    rasters = _raster.compute(cube, _library.PLUME, "plume", lambda image: (image,))
    if not rasters.arrays:
        raise ValueError(_images.NO_LABELS)
    return rasters


def _map_chunk(cube: Cube) -> Any:
    return _map_gas(cube).arrays[0]


def plume(
    x: Any,
    wavelengths: Any = None,
    fwhm: Any = None,
    *,
    axis: int | None = None,
    all_bands: bool = False,
    **options: Any,
) -> Any:
    """The enhancement of methane in ppm m, from radiance in the sensor's own lines and samples.

    An array needs the centres and widths of its bands in nm, unless it has them as coordinates. The options
    are those of the command, such as ``filter="classic"``, ``columns=0`` and ``absorption=path``, and
    ``wavelength_range=(2122, 2485)``. With `all_bands` the result is a dict that also has the albedo, the
    uncertainty and the sensitivity, where the options ask for them.

    >>> w = np.arange(2125.0, 2485.0, 10.0)
    >>> np.savetxt("gas.txt", np.c_[w, -np.sin(w) ** 2])
    >>> radiance = np.random.default_rng(0).normal(np.geomspace(1.0, 0.1, len(w)), 0.001, (400, 3, len(w)))
    >>> hsicov.plume(radiance, wavelengths=w, absorption="gas.txt").shape
    (400, 3)
    """
    cube = open_cube(x, axis, {**options, "wavelengths": wavelengths, "fwhm": fwhm})._replace(
        keeps_geometry=True
    )
    has_classes = cube.by is not None or "classes" in cube.options
    if (
        not cube.paths
        and cube.values.ndim < 3
        and cube.options.get("columns", "0" if has_classes else "1") != "0"
    ):
        raise ValueError("x has no lines and samples; give an image, or columns=0")
    if cube.is_lazy:
        if all_bands:
            raise ValueError("all_bands= is not lazy; give x.compute()")
        return _raster.like_input(_dask.map_chunks(cube, _map_chunk, 1, whole_images=True), cube, None)
    if "output" in cube.options:
        _raster.compute(cube, _library.PLUME, "plume", lambda image: (image,))
        return None
    rasters = _map_gas(cube)

    def band(index: int) -> Any:
        planes = [np.ascontiguousarray(array[..., index : index + 1]) for array in rasters.arrays]
        return _raster.like_input(planes if cube.paths else planes[0], cube, None)

    return {name: band(index) for index, name in enumerate(rasters.names)} if all_bands else band(0)

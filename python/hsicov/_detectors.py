"""Anomalies and targets: one map of a cube each."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _card, _foreign, _library, _options, _raster, _xarray
from ._cube import Cube, Floats, open_cube
from ._model import MODEL_OPTIONS, Model, Training, for_summing, refuse_beside_stats
from ._reduce import sum_cube
from ._stats import Stats, load
from ._xarray import BandLabels

if TYPE_CHECKING:
    from ._keywords import Detecting, Unpack


def _bands_alone(cube: Cube) -> Cube:
    values = None if cube.paths else np.zeros((1, cube.values.shape[-1]), cube.values.dtype)
    return cube._replace(values=values, where=None, by=None, stats_exclude=None, labelled=None)


def _as_spectrum(target: Any) -> Floats:
    if _foreign.is_frame(target) or _foreign.is_series(target):
        target = _foreign.pandas_values(target)
    if type(target) is not np.ndarray:
        target = np.ma.filled(np.ma.asarray(target, np.float64), np.nan)
    spectrum = np.ascontiguousarray(target, np.float64)
    if target.ndim not in (1, 2) or not target.size:
        raise ValueError(
            f"target has the shape {np.shape(target)}, and must be a spectrum, a row for each, or a path"
        )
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


def _as_maps(values: Any, outputs: int, cube: Cube, target: Any, names: list[str]) -> Any:
    """Several targets lie along the last axis, wherever the bands were."""
    if outputs == 1 and (target is None or np.ndim(target) != 2):
        return _raster.like_input(values, cube, None)
    coords: dict[Hashable, Any] = {}
    if cube.options.get("best") == "true":
        coords["target"] = ["number", "score"]
    elif _foreign.is_frame(target):
        coords["target"] = target.index.to_numpy()
    elif _xarray.is_labelled(target) and target.dims[0] in target.coords:
        coords["target"] = target[target.dims[0]].values
    elif _options.is_path(target) and names:
        coords["target"] = names
    if not cube.paths:
        last = None if cube.labelled is None else cube.labelled.transpose(..., cube.labelled.dims[cube.axis])
        cube = cube._replace(axis=cube.values.ndim - 1, labelled=last)
    return _raster.like_input(values, cube, "target", coords)


def _detect(
    method: str, x: Any, target: Any, stats: Any, axis: int | None, options: Mapping[str, Any]
) -> Any:
    keywords, target = dict(options), _card.on_host(target)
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
        values, names = _raster.fit_and_score(cube, _library.DETECT, spectrum)
        return _as_maps(values, len(names), cube, target, names)
    given, stats = stats is not None, _background(cube, stats, method)
    needed = (*MODEL_OPTIONS, "trim", "scaled", "threads", "variable", "band-axis", "nodata")
    fitting = {name: value for name, value in cube.options.items() if name in needed}
    if cube.options.get("bands", "good") != "good":
        fitting["bands"] = "all"  # those that are named are data, though a file marks them bad
    # A file or a labelled array may mark bands bad that the statistics do not.
    sensor = (
        _bands_alone(cube) if "target" in fitting or ((cube.paths or cube.attributes) and given) else None
    )
    model = Model(Training(_library.DETECT, fitting, stats, target=spectrum, cube=sensor))
    if cube.band_labels and target_labels:
        cube.band_labels.check_target(target_labels, stats.bands)
    outputs = 2 if cube.options.get("best") == "true" else model.outputs
    return _as_maps(model.apply(cube, outputs), outputs, cube, target, [])


def rx(
    x: Any,
    stats: Stats | None = None,
    window: tuple[int, int] | None = None,
    *,
    axis: int | None = None,
    **options: Unpack[Detecting],
) -> Any:
    """How anomalous each pixel is: its squared Mahalanobis distance from the background, as float32.

    Parameters
    ----------
    x, axis
        The cube and its axis of bands, as for `hsicov.stats`. An invalid pixel is NaN.
    stats : Stats or path, optional
        The background. The default is all of `x`; ``by=`` and ``columns=`` give each group its own.
    window : (inner, outer), optional
        The background is instead the ring between two squares of these odd sizes.
    **options
        Those of `hsicov.stats`. ``n_components=`` and ``shrinkage=`` cure a singular covariance. With
        ``output=path`` the map is streamed to that raster, and None is returned.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(20, 30, 5))
    >>> x[4, 7] += 9
    >>> divmod(int(hsicov.rx(x).argmax()), 30)
    (4, 7)
    """
    return _detect("rx", x, None, stats, axis, {**options, "window": window})


def matched_filter(
    x: Any, target: Any, stats: Stats | None = None, *, axis: int | None = None, **options: Unpack[Detecting]
) -> Any:
    """How much of `target` each pixel holds: 0 at the background's mean, and 1 at the target.

    Parameters
    ----------
    target : spectrum, table or path
        A value for each band. With a row for each of several targets, the result has a last axis of targets.
    x, stats, axis, **options
        As for `rx`. With ``best=True`` the last axis holds the best target's number, from 1, and its score.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(20, 30, 5)) + 10
    >>> float(hsicov.matched_filter(x, x[4, 7])[4, 7].round(3))
    1.0
    """
    return _detect("mf", x, target, stats, axis, options)


def ace(
    x: Any, target: Any, stats: Stats | None = None, *, axis: int | None = None, **options: Unpack[Detecting]
) -> Any:
    """How like `target` each pixel is in direction, from 0 to 1: the adaptive cosine estimator.

    Parameters
    ----------
    x, target, stats, axis, **options
        As for `matched_filter`.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(20, 30, 5)) + 10
    >>> divmod(int(hsicov.ace(x, x[4, 7]).argmax()), 30)
    (4, 7)
    """
    return _detect("ace", x, target, stats, axis, options)


def cem(
    x: Any, target: Any, stats: Stats | None = None, *, axis: int | None = None, **options: Unpack[Detecting]
) -> Any:
    """Constrained energy minimisation: the filter that gives `target` 1, and the scene the least energy.

    Parameters
    ----------
    x, target, stats, axis, **options
        As for `matched_filter`.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(20, 30, 5)) + 10
    >>> hsicov.cem(x, x[4, 7:9]).shape
    (20, 30, 2)
    """
    return _detect("cem", x, target, stats, axis, options)


def sam(x: Any, target: Any, *, axis: int | None = None, **options: Unpack[Detecting]) -> Any:
    """The angle between each pixel and `target`, in radians. Small is near, and a pixel of zeros is NaN.

    Parameters
    ----------
    x, target, axis, **options
        As for `matched_filter`, except that there is no background.

    Examples
    --------
    >>> np.degrees(hsicov.sam([[2, 0], [3, 3], [0, 5]], [1, 0])).round().tolist()
    [0.0, 45.0, 90.0]
    """
    for name in ("stats", "by", "columns", "stats_exclude", "window"):
        if options.get(name) is not None:
            raise ValueError(f"{name}= is of no use to a detector with no background; leave it out")
    return _detect("sam", x, target, None, axis, options)

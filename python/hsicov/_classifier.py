"""The Gaussian and Mahalanobis classifiers."""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _foreign, _library, _messages, _options, _raster, _xarray
from ._components import Learner, column_names
from ._cube import Cube, is_dask
from ._estimator import Classifier
from ._model import MODEL_OPTIONS, Model, Training, for_summing
from ._reduce import sum_cube
from ._stats import Stats

if TYPE_CHECKING:
    from ._keywords import Unpack, Writing

MOST_LABEL = 65535


def _is_missing(values: Any) -> Any:
    if values.dtype.kind == "f":
        return np.isnan(values)
    if values.dtype != object:
        return np.zeros(values.shape, bool)
    if pandas := sys.modules.get("pandas"):  # it has a missing value of its own
        return pandas.isna(values)
    missing = [item is None or (isinstance(item, float) and math.isnan(item)) for item in values.flat]
    return np.reshape(missing, values.shape)


def _as_row(y: Any, x: Any) -> Any:
    """scikit-learn's classifiers take a column of labels for a table, and warn of it."""
    checks = sys.modules.get("sklearn.utils.validation")
    if checks and type(y) is np.ndarray and y.shape[1:] == (1,) and getattr(x, "ndim", 0) == 2:
        return checks.column_or_1d(y, warn=True)
    return y


def _encode(y: Any) -> tuple[Any, Any, Any]:
    """The classes, their labels in a map, and `y` as those labels, in its own kind of array."""
    given = np.asanyarray(y.values if _xarray.is_labelled(y) else y)
    values = np.asarray(np.ma.getdata(given))
    missing = np.ma.getmaskarray(given) | _is_missing(values)
    classes, places = np.unique(values[~missing], return_inverse=True)
    if classes.dtype.kind == "f" and not (np.isfinite(classes) & (classes == np.floor(classes))).all():
        raise ValueError("Unknown label type: y is continuous; give names or whole numbers")
    if values.ndim > 1 and classes.dtype.kind in "iuf" and 2 * (values[~missing] == 0).sum() > places.size:
        raise ValueError(
            "y is mostly 0, which in a map usually means no label; give numpy.ma.masked_equal(y, 0), "
            "or y + 1 if 0 is a class"
        )
    fit_a_map = classes.dtype.kind in "iuf" and ((classes >= 1) & (classes <= MOST_LABEL)).all()
    labels = classes.astype(np.int64) if fit_a_map else np.arange(1, len(classes) + 1)
    codes = np.full(values.shape, np.nan, np.float32)
    codes[~missing] = labels[places]
    if _xarray.is_labelled(y):
        return classes, labels, type(y)(codes, y.coords, y.dims)
    return classes, labels, type(y)(codes, y.index) if _foreign.is_series(y) else codes


def _decode(classes: Any, labels: Any, found: Any) -> Any:
    """What lies under the mask is no class, should a caller drop the mask."""
    missing = np.isnan(found)
    table = np.zeros(labels[-1] + 1, classes.dtype)
    table[labels] = classes
    if not missing.any():
        return table[found.astype(np.intp)]
    if classes.dtype == object:
        table[0] = None
    elif classes.dtype.kind in "iuf" and 0 in classes:
        table[0] = np.setdiff1d(np.arange(-1, len(classes)).astype(classes.dtype), classes)[0]
    return np.ma.array(table[np.where(missing, 0, found).astype(np.intp)], mask=missing, fill_value=table[0])


class GaussianClassifier(Learner, Classifier):
    """Gives each pixel the class under whose Gaussian it is most likely, with equal priors.

    Parameters
    ----------
    n_components : int
        Work in so many principal components of the training pixels. The default is all the bands.
    method : "gaussian" or "mahalanobis"
        The second pools the classes' covariances, and so needs far fewer pixels.
    shrinkage : float
        Use (1 - shrinkage) C + shrinkage diag(C) for each class's covariance C.
    axis, dim, nodata, bands, **options
        As for `hsicov.stats`.

    Attributes
    ----------
    classes_
        The classes, sorted.
    labels_
        The number that stands for each in a raster that is written.
    stats_
        The Stats that were fitted, with a group for each of those numbers.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(60, 3)) + np.repeat([[0], [9]], 30, 0)
    >>> model = hsicov.GaussianClassifier().fit(x, ["water"] * 30 + ["soil"] * 30)
    >>> model.predict([[8, 9, 9], [0, 1, 0]]).tolist()
    ['soil', 'water']
    """

    _task = _library.CLASSIFY

    def __init__(
        self,
        n_components: int | None = None,
        *,
        method: str = "gaussian",
        shrinkage: float | None = None,
        axis: int | None = None,
        dim: Hashable = None,
        nodata: Any = None,
        bands: Any = None,
        **options: Any,
    ) -> None:
        self.n_components, self.method, self.shrinkage = n_components, method, shrinkage
        self.axis, self.dim, self.nodata, self.bands = axis, dim, nodata, bands
        self._keep_options(options)

    def _keywords(self) -> dict[str, Any]:
        return {name: value for name, value in super()._keywords().items() if name != "method"}

    def fit(self, X: Any, y: Any = None, *, where: Any = None, exclude: Any = None) -> GaussianClassifier:
        """Learns from the pixels of `X` that have a label in `y`, and that `where` and `exclude` leave.

        `y` has a name or a whole number for each pixel. None, NaN or a masked value is no label; 0 is one.
        An image that is mostly 0 is refused, as that is more likely a map with unlabelled pixels.
        `y` may also be a raster or ``"FILE#FIELD"``, in which 0 is no label. `X` may be a Stats of classes.
        """
        masks, classes, names = {"where": where, "exclude": exclude}, None, []
        cube: Cube | None = None
        if isinstance(X, Stats):
            stats, options = X, self._options_beside_stats({**masks, "y": y})
        else:
            if y is None:
                raise ValueError("GaussianClassifier requires y to be passed, but the target y is None")
            if not _options.is_path(y):
                classes, labels, y = _encode(_as_row(y, X))
                names = [] if classes.tolist() == labels.tolist() else [str(name) for name in classes]
            cube = self._open(X, {**masks, "by": y}, False)._replace(class_names=tuple(names))
            stats, options = sum_cube(for_summing(cube)), cube.options
            # The fit refuses a class that is too small for it, so no warning need say so.
            messages = stats._oddities() + stats._unreported
            _messages.report(_messages.one_of_each_kind(m for m in messages if "is singular" not in m[1]))
        needed = {name: options[name] for name in (*MODEL_OPTIONS, "scaled", "threads") if name in options}
        if options.get("bands") == "all":
            needed["bands"] = "all"
        if classes is not None and not names and len(stats._labels) < len(classes):
            lost = np.setdiff1d(labels, stats._labels)[0]
            raise ValueError(f"class {lost}: has no pixel that is used; remove it from y")
        self._model = Model(Training(self._task, {**needed, "method": self.method}, stats, names=names))
        self.stats_, self.labels_ = stats, stats._labels.copy()
        self.classes_ = np.array(stats.names or self.labels_) if classes is None else classes
        self._describe_features(
            None if cube is None or cube.paths else cube.values.shape[-1], column_names(X)
        )
        return self

    def predict(self, X: Any, *, where: Any = None, exclude: Any = None, **writing: Unpack[Writing]) -> Any:
        """The class of each pixel. If one is invalid or not chosen, the result is a masked array.

        With ``output=path`` the map is streamed to that raster, with its names and colours.
        """
        model, cube = self._fitted(), self._open(X, {"where": where, "exclude": exclude, **writing}, True)
        found, decode = model.apply(cube, 1), partial(_decode, self.classes_, self.labels_)
        if isinstance(found, list):
            found = [decode(raster) for raster in found]
        elif found is not None:
            found = found.map_blocks(decode, dtype=self.classes_.dtype) if is_dask(found) else decode(found)
        return _raster.like_input(found, cube, None)

"""Principal components and the minimum noise fraction."""

from __future__ import annotations

import inspect
import numbers
import os
from collections.abc import Callable, Hashable
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from . import _library, _options, _raster, _xarray
from ._cube import BAND_FACTS, Cube, given_keywords, open_cube
from ._estimator import Base, Estimator, NotFittedError
from ._model import MODEL_OPTIONS, Model, Training, for_summing, refuse_beside_stats
from ._reduce import sum_cube, sum_with_noise
from ._stats import Stats

if TYPE_CHECKING:
    from ._keywords import Unpack, Writing

Self = TypeVar("Self", bound="Transformer")
COMPONENT = "component"  # the dimension of labelled scores


def column_names(x: Any) -> Any:
    """Of a data frame. Like scikit-learn, it takes only text for a name."""
    names = list(getattr(x, "columns", ()))
    return np.array(names, object) if names and all(isinstance(name, str) for name in names) else None


@cache
def _parameter_names(constructor: Callable[..., None]) -> tuple[str, ...]:
    """get_params looks at the signature in every call, which takes longer than scoring a small array."""
    parameters = list(inspect.signature(constructor).parameters.values())[1:]
    names = (each.name for each in parameters if each.kind != each.VAR_KEYWORD)
    return tuple(name for name in names if name not in ("n_components", "axis"))


class Learner(Base):
    """What the transformers share with the classifier: their keywords, and the checks of X."""

    _task: ClassVar[int]
    _model: Model
    n_components: float | None
    axis: int | None
    stats_: Stats

    def _keep_options(self, options: dict[str, Any]) -> None:
        self._option_names = tuple(options)
        vars(self).update(options)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**super().get_params(deep), **{name: getattr(self, name) for name in self._option_names}}

    def _keywords(self) -> dict[str, Any]:
        names, wanted = _parameter_names(type(self).__init__) + self._option_names, self.n_components
        keywords = {name: value for name in names if (value := getattr(self, name)) is not None}
        if not keywords.get("whiten", True):
            del keywords["whiten"]
        for name in ("where", "output"):
            if name in keywords:
                raise ValueError(f"{name}= belongs to one X, so give it to the method that takes X")
        exclude = keywords.get("exclude")
        if exclude is not None and not (_options.is_path(exclude) and "{name}" in os.fspath(exclude)):
            raise ValueError(
                "exclude= belongs to one X, so give it to fit and transform, or use stats_exclude="
            )
        if wanted is None or isinstance(wanted, (int, numbers.Integral)):
            return {"components": wanted, **keywords}
        if self._task == _library.PCA and isinstance(wanted, numbers.Real) and 0 < float(wanted) < 1:
            return {"variance": wanted, **keywords}
        share = ", or a share of the variance below 1" if self._task == _library.PCA else ""
        share = "; or use snr=" if self._task == _library.MNF else share
        raise ValueError(f"n_components={wanted!r}: give a whole number{share}")

    def _open(self, x: Any, masks: dict[str, Any], fitted: bool) -> Cube:
        cube = open_cube(x, self.axis, self._keywords() | given_keywords(masks))
        expected = getattr(self, "n_features_in_", None) if fitted else None
        if not cube.paths and expected not in (None, cube.values.shape[-1]):
            raise ValueError(
                f"X has {cube.values.shape[-1]} features, but {type(self).__name__} is expecting {expected} "
                "features as input: the bands that it was fitted to"
            )
        names = column_names(x) if fitted else None
        if names is not None and not np.array_equal(names, getattr(self, "feature_names_in_", names)):
            raise ValueError("The feature names should match those that were passed during fit, in order")
        return cube

    def _options_beside_stats(self, masks: dict[str, Any]) -> dict[str, str]:
        of_arrays = dict.fromkeys(("dim", "progress", *BAND_FACTS))
        options = _options.spell({**given_keywords(self._keywords()), **of_arrays})
        refuse_beside_stats(
            {name: value for name, value in options.items() if value != "regression"},
            "wavelengths",
            *(() if options.get("bands") == "all" else ("bands",)),
        )
        for name in given_keywords(masks):
            raise ValueError(f"{name}= cannot change a Stats; give it to hsicov.stats")
        return options

    def _describe_features(self, count: int | None, names: Any) -> None:
        """scikit-learn wants an attribute to be absent where it is not known."""
        for attribute, value in (("n_features_in_", count), ("feature_names_in_", names)):
            vars(self).pop(attribute, None)
            if value is not None:
                setattr(self, attribute, value)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _fitted(self) -> Model:
        if not hasattr(self, "_model"):
            raise NotFittedError(
                f"this {type(self).__name__} is not fitted yet; call fit with enough valid pixels"
            )
        return self._model


class Transformer(Learner, Estimator):
    _noise: Stats | None  # of partial_fit, until there are enough pixels for a model

    def _noise_direction(self, cube: Cube | None) -> str | None:
        return None

    def _fit(self: Self, x: Any, masks: dict[str, Any], noise: Stats | None, adding: bool) -> Self:
        if noise is not None and (self._task != _library.MNF or not isinstance(noise, Stats)):
            raise ValueError("noise= of fit is for MNF, and takes a Stats; MNF(noise=) names a neighbour")
        cube = None if isinstance(x, Stats) else self._open(x, masks, adding and hasattr(self, "_model"))
        options = self._options_beside_stats(masks) if cube is None else cube.options
        if adding and hasattr(self, "stats_") and "trim" in options:
            raise ValueError("trim= ranks all the pixels together, so partial_fit cannot add to them")
        direction = None if noise else self._noise_direction(cube)
        if cube is None:
            stats = x
        elif direction not in (None, "regression"):
            stats, noise = sum_with_noise(for_summing(cube.without("noise")), str(direction))
        else:
            stats = sum_cube(for_summing(cube.without("noise")))
        if adding and hasattr(self, "stats_"):
            stats = self.stats_ + stats
            earlier_noise = self._model.training.noise if hasattr(self, "_model") else self._noise
            if earlier_noise and noise and noise is not earlier_noise:
                noise = earlier_noise + noise
        if (
            adding
            and not hasattr(self, "_model")
            and min(stats._pixel_count, (noise or stats)._pixel_count) < self._fewest_pixels(stats)
        ):
            self.stats_, self._noise = stats, noise
            return self
        if stats._pixel_count == 1:
            raise ValueError("X has 1 sample, or valid pixel, and a covariance needs two")
        if direction == "regression" and stats._band_count == 1:
            raise ValueError("X has 1 feature(s), or band, and noise by regression needs two")
        if cube is not None:
            stats._review()
        needed = {
            name: options[name] for name in (*MODEL_OPTIONS, "noise", "scaled", "threads") if name in options
        }
        if self._task == _library.MNF and noise is None:
            needed["noise"] = "regression"
        if options.get("bands") == "all":
            needed["bands"] = "all"
        model = Model(Training(self._task, needed, stats, noise))
        self._describe(model)
        self._describe_features(
            None if cube is None or cube.paths else cube.values.shape[-1], column_names(x)
        )
        return self

    def _fewest_pixels(self, stats: Stats) -> int:
        """Until it has so many, partial_fit only keeps the sums."""
        return stats._band_count + 1 if self._task == _library.MNF else 2

    def _describe(self, model: Model) -> None:
        self._model = model
        self.stats_ = model.training.stats
        self.mean_, self.eigenvalues_, self.components_, self._scaled = model.components()
        self.n_components_ = self._n_features_out = len(self.components_)
        self.n_samples_ = self.stats_.count
        self.explained_variance_ = self.eigenvalues_[: self.n_components_]
        self.explained_variance_ratio_ = self.explained_variance_ / self.eigenvalues_.sum()

    def fit(
        self: Self,
        X: Any,
        y: Any = None,
        *,
        where: Any = None,
        exclude: Any = None,
        noise: Stats | None = None,
    ) -> Self:
        """Fits the pixels of `X` that `where` marks, and that `exclude` does not. Each is an array or a path.

        `X` is anything that `hsicov.stats` takes or returns.

        `noise` is for MNF: the Stats of a dark frame, or of ``hsicov.stats(x, noise="lowerright")``.
        """
        return self._fit(X, {"where": where, "exclude": exclude}, noise, adding=False)

    def partial_fit(
        self: Self,
        X: Any,
        y: Any = None,
        *,
        where: Any = None,
        exclude: Any = None,
        noise: Stats | None = None,
    ) -> Self:
        """Adds more pixels, as if all were fitted at once. MNF pairs no neighbours across two calls."""
        return self._fit(X, {"where": where, "exclude": exclude}, noise, adding=True)

    def transform(self, X: Any, *, where: Any = None, exclude: Any = None, **writing: Unpack[Writing]) -> Any:
        """The scores of `X`, as float32, in place of its bands. A pixel that is invalid or not chosen is NaN.

        `where` and `exclude` are as for `fit`. With ``output=path`` the scores are streamed to that raster.
        """
        model, cube = self._fitted(), self._open(X, {"where": where, "exclude": exclude, **writing}, True)
        coords: dict[Hashable, Any] = {COMPONENT: range(self.n_components_)}
        return _raster.like_input(model.apply(cube, self.n_components_), cube, COMPONENT, coords)

    def fit_transform(
        self, X: Any, y: Any = None, *, where: Any = None, exclude: Any = None, noise: Stats | None = None
    ) -> Any:
        """`fit`, and then `transform`, with the same arguments."""
        return self.fit(X, where=where, exclude=exclude, noise=noise).transform(
            X, where=where, exclude=exclude
        )

    def inverse_transform(self, X: Any) -> Any:
        """The chosen bands, rebuilt from scores."""
        model = self._fitted()
        named = _xarray.is_labelled(X) and COMPONENT in X.dims
        scores = open_cube(X, None if named else self.axis, {"dim": COMPONENT if named else None})
        if scores.paths or scores.values.shape[-1] != self.n_components_:
            raise ValueError(f"X must be an array with the scores of {self.n_components_} components")
        labels = self.stats_._band_labels
        dim, coords = (
            (labels.dim, labels.coords_for(self.stats_.bands))
            if labels and scores.labelled is not None
            else ("band", {})
        )
        return _raster.like_input(model.rebuild(scores), scores, dim, coords)

    def denoise(self, X: Any, *, where: Any = None, exclude: Any = None, **writing: Unpack[Writing]) -> Any:
        """`X` as float32, rebuilt from the kept components. Bands that have no part in them pass through.

        The arguments are those of `transform`.
        """
        model, cube = (
            self._fitted(),
            self._open(X, {"where": where, "exclude": exclude, **writing}, True).with_options(
                {"denoise": "true"}
            ),
        )
        values = model.apply(cube, 0 if cube.paths else cube.values.shape[-1])
        if cube.labelled is None or values is None:
            return _raster.like_input(values, cube, "band")
        rebuilt = _xarray.label_rebuilt(_raster.bands_back(values, cube.axis), cube.labelled, self._scaled)
        return _xarray.exchange(rebuilt, cube.turned)


class PCA(Transformer):
    """Principal components, from the exact covariance of all the pixels.

    Parameters
    ----------
    n_components : int, or float below 1
        How many to keep, or the share of the variance that they must hold. The default is all.
    whiten : bool
        Give the scores a variance of 1.
    matrix : "correlation"
        Standardise the bands first.
    axis, dim, nodata, bands, **options
        As for `hsicov.stats`.

    Attributes
    ----------
    components_, explained_variance_, explained_variance_ratio_, mean_, n_components_
        As in scikit-learn, in the chosen bands.
    eigenvalues_, stats_
        The variances of all the components, and the Stats that were fitted.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> cube = random.normal(size=(40, 50, 2)) @ random.normal(size=(2, 30))
    >>> pca = hsicov.PCA(0.999).fit(cube)
    >>> scores = pca.transform(cube)
    >>> scores.shape, np.allclose(pca.inverse_transform(scores), cube, atol=1e-5)
    ((40, 50, 2), True)
    """

    _task = _library.PCA
    whiten = False  # for a PCA that 1.1 pickled

    def __init__(
        self,
        n_components: float | None = None,
        *,
        whiten: bool = False,
        matrix: str | None = None,
        axis: int | None = None,
        dim: Hashable = None,
        nodata: Any = None,
        bands: Any = None,
        shrinkage: float | None = None,
        **options: Any,
    ) -> None:
        self.n_components, self.whiten, self.matrix = n_components, whiten, matrix
        self.axis, self.dim, self.nodata, self.bands, self.shrinkage = axis, dim, nodata, bands, shrinkage
        self._keep_options(options)


class MNF(Transformer):
    """The minimum noise fraction: components in the order of their signal-to-noise ratio.

    The noise of an image comes from the differences between neighbours. That of a table of pixels comes from
    regressing each band on the others.

    Parameters
    ----------
    n_components : int
    snr : float
        Instead, keep the components whose eigenvalue is at least 1 + snr.
    noise : "lowerright", "lowerleft", "right", "lower" or "regression"
        The default is "lowerright", or "regression" for a table.

    The other parameters and the attributes are those of `PCA`.

    Examples
    --------
    >>> clean = np.linspace(0, 9, 40)[:, None, None] * np.ones((50, 8))
    >>> cube = clean + np.random.default_rng(0).normal(size=clean.shape)
    >>> denoised = hsicov.MNF(1).fit(cube).denoise(cube)
    >>> float(np.std(cube - clean).round(1)), float(np.std(denoised - clean).round(1))
    (1.0, 0.4)
    """

    _task = _library.MNF

    def __init__(
        self,
        n_components: int | None = None,
        *,
        snr: float | None = None,
        noise: str | None = None,
        axis: int | None = None,
        dim: Hashable = None,
        nodata: Any = None,
        bands: Any = None,
        shrinkage: float | None = None,
        **options: Any,
    ) -> None:
        self.n_components, self.snr, self.noise = n_components, snr, noise
        self.axis, self.dim, self.nodata, self.bands, self.shrinkage = axis, dim, nodata, bands, shrinkage
        self._keep_options(options)

    def _noise_direction(self, cube: Cube | None) -> str | None:
        if cube is None and self.noise == "regression":
            return self.noise
        if cube is None:
            raise ValueError(
                'a Stats has no neighbours; fit with noise=hsicov.stats(x, noise="lowerright") too, or use '
                'MNF(noise="regression")'
            )
        direction = cube.options.get(
            "noise", "regression" if not cube.paths and cube.values.ndim == 2 else "lowerright"
        )
        if direction == "none":
            raise ValueError('noise="none" leaves MNF with no noise; name a neighbour, or use PCA')
        return direction

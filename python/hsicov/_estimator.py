"""The bases of PCA, MNF and the classifier: those of scikit-learn where that is installed."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any


class Standalone:
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        parameters = inspect.signature(type(self)).parameters.values()
        return {each.name: getattr(self, each.name) for each in parameters if each.kind != each.VAR_KEYWORD}


if TYPE_CHECKING:
    Base = Standalone
    Estimator = Standalone
    Classifier = Standalone
    NotFittedError = ValueError
else:
    try:
        from sklearn.base import (
            BaseEstimator,
            ClassifierMixin,
            ClassNamePrefixFeaturesOutMixin,
            TransformerMixin,
        )
        from sklearn.exceptions import NotFittedError
    except ImportError:
        Base = Estimator = Classifier = Standalone
        NotFittedError = ValueError
    else:
        Base = BaseEstimator

        class Classifier(ClassifierMixin, BaseEstimator):
            def __sklearn_tags__(self):
                tags = super().__sklearn_tags__()
                tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
                return tags

        class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
            def __sklearn_tags__(self):
                tags = super().__sklearn_tags__()
                tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
                tags.transformer_tags.preserves_dtype = ["float32"]
                return tags

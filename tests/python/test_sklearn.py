import subprocess
import sys

import hsicov
import numpy as np
import pytest
from numpy.testing import assert_allclose

pytest.importorskip("sklearn")
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["PCA", "MNF", "GaussianClassifier"])
def test_check_estimator(kind):
    results = check_estimator(getattr(hsicov, kind)(), on_fail=None)
    assert len(results) > 30
    assert not [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"]


def test_pca_is_scikit_learns(scene):
    x = scene(float).reshape(-1, 6)
    ours, theirs = hsicov.PCA(0.9).fit(x), PCA(0.9).fit(x)
    for name in ("components_", "explained_variance_", "explained_variance_ratio_", "mean_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-9)
    assert_allclose(ours.transform(x), theirs.transform(x), atol=1e-4)


@pytest.mark.parametrize("kind", ["PCA", "MNF"])
def test_a_search_over_a_pipeline(scene, kind):
    x = scene().reshape(-1, 6)
    step = getattr(hsicov, kind)(threads=1)
    assert clone(step).get_params()["threads"] == 1
    search = GridSearchCV(
        make_pipeline(step, LogisticRegression()), {f"{kind.lower()}__n_components": [1, 6]}, cv=2
    )
    search.fit(x, x[:, 0] > np.median(x[:, 0]))
    assert search.best_score_ > 0.9


def test_the_columns_of_a_frame_must_keep_their_order(scene):
    frame = pytest.importorskip("pandas").DataFrame(scene().reshape(-1, 6), columns=list("abcdef"))
    pca = hsicov.PCA(2).fit(frame)
    assert list(pca.feature_names_in_) == list("abcdef") and pca.transform(frame).shape == (720, 2)
    with pytest.raises(ValueError, match="feature names"):
        pca.transform(frame[list("bacdef")])


def test_without_scikit_learn():
    code = """
import sys
sys.modules["sklearn"] = None
import hsicov
print(hsicov.PCA(1, threads=1).fit([[0, 0], [1, 0], [2, 0]]).transform([[5, 0]]))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "[[4.]]\n"

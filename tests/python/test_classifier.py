import pickle

import hsicov
import numpy as np
import pytest

NAMES = np.array(["water", "oak", "road"])


@pytest.fixture
def field():
    """A cube, each pixel's class from 0, and the class that a plain Gaussian classifier gives it."""
    random = np.random.default_rng(5)
    truth = random.integers(0, 3, (20, 30))
    cube = random.normal(size=(20, 30, 4)) * (1 + truth[..., None]) + random.normal(size=(3, 4))[truth]
    costs = []
    for label in range(3):
        z, covariance = cube - cube[truth == label].mean(0), np.cov(cube[truth == label].T)
        costs.append(np.log(np.linalg.det(covariance)) + (z @ np.linalg.inv(covariance) * z).sum(2))
    return cube, truth, np.argmin(costs, 0)


@pytest.mark.parametrize("classes", [NAMES, NAMES.astype(object), [0, -5, 70000], [9, 300, 2], [2.0, 0, 1]])
def test_labels_come_back_as_they_were_given(field, classes):
    (cube, truth, want), classes = field, np.array(classes)
    model = pickle.loads(pickle.dumps(hsicov.GaussianClassifier().fit(cube, classes[truth])))
    got = model.predict(cube)
    assert type(got) is np.ndarray and got.dtype == classes.dtype and (got == classes[want]).all()
    cube[3, 4, 1] = np.nan
    got = model.predict(cube)
    assert np.argwhere(got.mask).tolist() == [[3, 4]] and got.data[3, 4] not in classes.tolist()


def test_missing_labels_are_not_learnt(field):
    cube, truth, want = field
    taller = np.concatenate([cube, cube + 50])
    labels = np.concatenate([NAMES.astype(object)[truth], np.full(truth.shape, None)])
    assert (hsicov.GaussianClassifier().fit(taller, labels).predict(cube) == NAMES[want]).all()


def test_a_small_class_is_named(field):
    cube, truth, _ = field
    labels = NAMES[truth]
    labels[0, :3] = "elm"
    with pytest.raises(ValueError, match=r'class "elm".*n_components=2'):
        hsicov.GaussianClassifier().fit(cube, labels)
    assert len(hsicov.GaussianClassifier(method="mahalanobis").fit(cube, labels).classes_) == 4
    with pytest.raises(ValueError, match='class "elm"'):
        hsicov.GaussianClassifier().fit(cube, labels, where=labels != "elm")


def test_files_and_stats(field, tmp_path):
    cube, truth, want = field
    np.save(tmp_path / "a.npy", cube)
    model = hsicov.GaussianClassifier().fit(hsicov.stats(cube, by=truth + 1))
    assert (model.predict(tmp_path / "a.npy") == want + 1).all()
    model = hsicov.GaussianClassifier().fit(tmp_path / "a.npy", NAMES[truth])
    assert model.predict(cube, output=tmp_path / "m.img") is None
    assert "{Unclassified, oak, road, water}" in (tmp_path / "m.img.hdr").read_text()
    assert (model.classes_[np.fromfile(tmp_path / "m.img", "u1") - 1] == NAMES[want].ravel()).all()


def test_labelled_and_lazy_arrays(field):
    xarray, _ = pytest.importorskip("xarray"), pytest.importorskip("dask")
    cube, truth, want = field
    x = xarray.DataArray(cube, dims=("y", "x", "band"))
    model = hsicov.GaussianClassifier().fit(x, xarray.DataArray(NAMES[truth].T, dims=("x", "y")))
    got = model.predict(x.chunk(y=7))
    assert got.dims == ("y", "x") and got.chunks and (got.values == NAMES[want]).all()


def test_its_components_are_those_of_the_training(field):
    pytest.importorskip("sklearn")
    from sklearn.decomposition import PCA
    from sklearn.model_selection import cross_val_score

    x, y = field[0].reshape(-1, 4), NAMES[field[1].ravel()]
    scores = PCA(2).fit_transform(x)
    want = hsicov.GaussianClassifier().fit(scores, y).predict(scores)
    assert (hsicov.GaussianClassifier(2).fit(x, y).predict(x) == want).all()
    assert cross_val_score(hsicov.GaussianClassifier(threads=1), x, y, cv=2).min() > 0.5


def test_the_fitted_sums_keep_the_names_of_their_classes():
    x = np.random.default_rng(0).normal(size=(60, 3)) + np.repeat([[0], [9]], 30, 0)
    sums = hsicov.GaussianClassifier().fit(x, ["water"] * 30 + ["soil"] * 30).stats_
    assert hsicov.GaussianClassifier().fit(sums).predict(x[[0, 59]]).tolist() == ["water", "soil"]


def test_a_map_whose_zeros_are_unlabelled_is_refused():
    truth = np.repeat([1, 2], 200).reshape(20, 20)
    cube = np.random.default_rng(0).normal(size=(20, 20, 3)) + 20 * truth[..., None]
    labels = truth * (np.arange(20) < 4)
    with pytest.raises(ValueError, match="mostly 0"):
        hsicov.GaussianClassifier().fit(cube, labels)
    assert (hsicov.GaussianClassifier().fit(cube, np.ma.masked_equal(labels, 0)).predict(cube) == truth).all()
    assert (hsicov.GaussianClassifier().fit(cube, truth - 1).predict(cube) == truth - 1).all()

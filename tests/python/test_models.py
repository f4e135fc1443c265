import pickle

import hsicov
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def table(x):
    return x.reshape(-1, x.shape[-1]).astype(float)


def close(scores, expected):
    assert scores.shape == expected.shape
    assert_allclose(scores, expected, rtol=1e-4, atol=1e-4)


def distances(x, background):
    centred = x - background.mean(0)
    return np.einsum("...i,ij,...j", centred, np.linalg.inv(np.cov(background.T)), centred)


def test_pca(scene):
    x = scene()
    values, vectors = np.linalg.eigh(np.cov(table(x).T))
    vectors = vectors.T[::-1][:3]
    vectors *= np.sign(vectors[range(3), abs(vectors).argmax(1)])[:, None]
    pca = hsicov.PCA(3).fit(x)
    close(pca.components_, vectors)
    close(pca.explained_variance_, values[::-1][:3])
    scores = (x - table(x).mean(0)) @ vectors.T
    close(pca.transform(x), scores)
    close(pca.inverse_transform(scores), scores @ vectors + table(x).mean(0))
    close(pca.denoise(x), scores @ vectors + table(x).mean(0))
    close(pca.transform(np.stack([x, x[::-1]]).swapaxes(1, 2))[1], scores[::-1].swapaxes(0, 1))
    close(hsicov.PCA(3, axis=0, threads=1).fit_transform(x.transpose(2, 0, 1)), scores.transpose(2, 0, 1))
    share = np.cumsum(values[::-1]) / values.sum()
    assert hsicov.PCA(0.9).fit(x).n_components_ == np.searchsorted(share, 0.9) + 1


def test_pca_in_parts_from_stats_and_pickled(scene, envi):
    x = scene()
    whole = hsicov.PCA(2).fit(x)
    parts = hsicov.PCA(2).partial_fit(x[:9]).partial_fit(x[9:])
    for other in (parts, hsicov.PCA(2).fit(hsicov.stats(x)), hsicov.PCA(2).fit(envi(x))):
        assert_array_equal(other.components_, whole.components_)
        assert_array_equal(pickle.loads(pickle.dumps(other)).transform(x), whole.transform(x))
    close(whole.transform(envi(x)), whole.transform(x))
    close(whole.transform([envi(x), envi(x[:5], "short")])[1], whole.transform(x[:5]))


def test_invalid_pixels_are_nan_and_other_bands_pass_through(scene):
    x = scene()
    x[3, 4, 1] = -9999
    pca = hsicov.PCA(nodata=-9999, bands=range(4)).fit(x)
    assert np.argwhere(np.isnan(pca.transform(x)).any(-1)).tolist() == [[3, 4]]
    close(pca.denoise(x)[4:], x[4:])
    assert np.isnan(pca.denoise(x[3:4, 4:5])).all()


def test_mnf(scene):
    x = scene(float) + np.linspace(0, 50, 24)[:, None, None] * np.arange(6)
    noise, signal = np.cov(table(x[:-1, :-1] - x[1:, 1:]).T) / 2, np.cov(table(x).T)
    values = np.sort(np.linalg.eigvals(np.linalg.solve(noise, signal)).real)[::-1]
    mnf = hsicov.MNF().fit(x)
    close(mnf.components_ @ noise @ mnf.components_.T, np.eye(6))
    close(np.cov(table(mnf.transform(x)).T), np.diag(values))
    close(mnf.inverse_transform(mnf.transform(x)), x)
    assert hsicov.MNF(snr=1).fit(x).n_components_ == 1
    given = hsicov.MNF().fit(hsicov.stats(x), noise=hsicov.stats(x, noise="lowerright"))
    close(given.components_, mnf.components_)
    parts = hsicov.MNF().partial_fit(x[:12]).partial_fit(x[12:])
    assert_allclose(parts.eigenvalues_, hsicov.MNF().fit(x.reshape(2, 12, 30, 6)).eigenvalues_)


def test_detectors(scene, envi, tmp_path):
    x, other = scene(), scene(seed=1)
    close(hsicov.rx(x), distances(x, table(x)))
    close(hsicov.rx(envi(x), hsicov.stats(other)), distances(x, table(other)))
    target = np.array([80, 70, 60, 50, 40, 30])
    mean = table(x).mean(0)
    weights = np.linalg.solve(np.cov(table(x).T), target - mean)
    along, length = (x - mean) @ weights, (target - mean) @ weights
    close(hsicov.matched_filter(x, target), along / length)
    close(hsicov.ace(x, target), along**2 / length / distances(x, table(x)))
    np.savetxt(tmp_path / "target.txt", target)
    close(hsicov.matched_filter(x, tmp_path / "target.txt"), along / length)
    close(hsicov.ace(x, target, bands=[0, 2, 3]), hsicov.ace(x[..., [0, 2, 3]], target[[0, 2, 3]]))


def test_a_background_for_each_group(scene):
    x = scene()
    by = np.arange(24)[:, None] // 12
    close(hsicov.rx(x, by=by)[:12], distances(x[:12], table(x[:12])))
    close(hsicov.rx(x, columns=1)[:, 5], distances(x[:, 5], table(x[:, 5])))
    close(hsicov.rx(x, hsicov.stats(x, by=by)[1]), distances(x, table(x[12:])))


def test_local_rx(scene):
    x = scene()
    ring = np.zeros((24, 30), bool)
    ring[6:15, 11:20] = True
    ring[9:12, 14:17] = False
    scores = hsicov.rx(x, window=(3, 9))
    close(scores[10, 15], distances(x[10, 15], table(x[ring])))
    close(hsicov.rx(np.stack([x[::-1], x]), window=(3, 9))[1], scores)


def test_trim_is_the_commands(scene, envi, command, tmp_path):
    x = scene()
    x[5:9, 5:9] += 40
    command(envi(x), "--trim", 0.1, "-o", tmp_path / "c.npy")
    assert_array_equal(hsicov.cov(x, trim=0.1), np.load(tmp_path / "c.npy"))
    command("mnf", envi(x), "--trim", 0.1, "-k", 1, "-o", tmp_path / "mnf.img")
    close(hsicov.MNF(1, trim=0.1).fit_transform(x).ravel(), np.fromfile(tmp_path / "mnf.img", np.float32))


def test_plume_is_the_commands(envi, command, tmp_path):
    wavelengths, absorption = np.linspace(2100, 2450, 12), -np.abs(np.sin(np.arange(12.0))) - 0.01
    random = np.random.default_rng(0)
    x = (random.uniform(1, 2, (150, 4, 1)) + random.normal(0, 0.002, (150, 4, 12))).astype(np.float32)
    x *= np.geomspace(1, 0.05, 12)
    x[70, 2] *= np.exp(absorption * 0.03)
    table = tmp_path / "gas.txt"
    np.savetxt(table, np.c_[wavelengths, absorption])
    header = envi(x, extra=f"wavelength = {{{', '.join(map(str, wavelengths))}}}\nwavelength units = nm")
    command("plume", header, "--absorption", table, "-o", tmp_path / "map.img")
    expected = np.fromfile(tmp_path / "map.img", np.float32).reshape(2, 150, 4)
    assert expected[0, 70, 2] == pytest.approx(3000, rel=0.2)
    close(hsicov.plume(np.asfortranarray(x), wavelengths, absorption=table), expected[0])
    close(hsicov.plume(header, absorption=table, all_bands=True)["albedo"], expected[1])
    by = np.broadcast_to(np.arange(4), (150, 4))
    close(hsicov.plume(x, wavelengths, absorption=table, by=by), expected[0])
    with pytest.raises(ValueError, match="wavelengths"):
        hsicov.plume(x, absorption=table)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: hsicov.PCA(7).fit(x), "use n_components=6 or less"),
        (lambda x: hsicov.PCA(1.5).fit(x), "n_components=1.5"),
        (lambda x: hsicov.PCA().transform(x), "not fitted"),
        (lambda x: hsicov.PCA().fit(x).transform(x[..., :4]), "expecting 6"),
        (lambda x: hsicov.PCA(bands=[0, 1]).fit(hsicov.stats(x)), "bands= cannot change a Stats"),
        (lambda x: hsicov.PCA().fit(hsicov.stats(x, columns=5)), "groups"),
        (lambda x: hsicov.PCA(wavelengths="1-9").fit(hsicov.stats(x)), "cannot change a Stats"),
        (lambda x: hsicov.stats(x, bands=[1]) + hsicov.stats(x, bands=[4]), "band 4 is chosen in place of 1"),
        (lambda x: hsicov.PCA(noise="right").fit(x), "noise="),
        (lambda x: hsicov.MNF().fit(hsicov.stats(x)), "noise="),
        (lambda x: hsicov.rx(x[..., [0, 1, 1]]), "singular.*shrinkage="),
        (lambda x: hsicov.rx(x[..., :4], hsicov.stats(x)), "bands"),
        (lambda x: hsicov.rx(x, hsicov.stats(x, columns=5)), "columns=5"),
        (lambda x: hsicov.rx(x, hsicov.stats(x), window=(3, 9)), "stats= is of no use"),
        (lambda x: hsicov.rx(x, window=(2, 9)), "window="),
        (lambda x: hsicov.cov(np.stack([x, x])[:, ::5], trim=0.1), "one image"),
        (lambda x: hsicov.PCA(where=x[..., 0] > 60).fit(x), "belongs to one X"),
        (lambda x: hsicov.MNF().fit(x, noise="lower"), "takes a Stats"),
        (lambda x: hsicov.matched_filter(x, x[0, 0], method="ace"), "hsicov.ace"),
        (lambda x: hsicov.matched_filter(x, None), "must be a spectrum"),
        (lambda x: hsicov.rx(x, local="mean"), r"window=\(inner, outer\)"),
        (lambda x: hsicov.plume(x, absorption=np.ones(6)), "absorption= takes one path"),
        (lambda x: hsicov.ace(x, [1, 2]), "target has 2 values"),
        (lambda x: hsicov.ace(x, [1, np.nan, 3, 4, 5, 6]), "band 1"),
    ],
)
def test_errors_speak_of_arguments(scene, call, message):
    with pytest.raises(ValueError, match=message) as caught:
        call(scene())
    assert "--" not in str(caught.value)


@pytest.mark.parametrize("kernel", ["auto", "avx2"])
@pytest.mark.parametrize("signals", [5, 60])
def test_scores_in_float32_keep_to_their_bound(kernel, signals):
    random = np.random.default_rng(signals)
    spectra = random.normal(size=(signals, 101)) * np.geomspace(1000, 30, signals)[:, None]
    background = random.normal(size=(17000, signals)) @ spectra + random.normal(5000, 1, (17000, 101))
    background[:, 7] = 3
    x = background.copy()
    x[:101] += 1e4 * np.eye(101)
    x[101:104] = background.mean(0) + np.array([[1e-11], [1e17], [1e25]]) * spectra[0]
    varying = np.arange(101) != 7
    stats = hsicov.stats(background)
    whitener = np.linalg.inv(np.linalg.cholesky(np.cov(background[:, varying].T)))
    y = (x - stats.mean)[:, varying] @ whitener.T
    try:
        ace = hsicov.ace(x, x[200], stats, cpu_kernel=kernel, nodata="none")
    except ValueError as error:
        assert "cannot run" in str(error)
        pytest.skip("this processor lacks AVX2")
    rx = hsicov.rx(x, stats, cpu_kernel=kernel, nodata="none")
    energy = (y * y).sum(1)
    assert np.allclose(rx[energy < 1e38], energy[energy < 1e38], 1e-6, 0)
    assert np.allclose(ace, (y @ y[200]) ** 2 / energy / energy[200], 1e-6, 1e-9)


def test_a_few_components_are_those_of_the_whole_decomposition():
    x = np.random.default_rng(0).normal(size=(500, 40)) * np.linspace(1, 9, 40)
    values, vectors = np.linalg.eigh(np.cov(x.T))
    model = hsicov.PCA(5).fit(x)
    assert np.allclose(model.eigenvalues_, values[::-1])
    assert np.allclose(np.abs(model.components_), np.abs(vectors.T[:-6:-1]))

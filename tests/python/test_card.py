"""Arrays on a GPU. CARD_PACKAGE names torch or cupy for a real one. Otherwise the device is the fake one."""

import importlib
import os
import shutil
import subprocess
import sys
import types
from pathlib import Path

import hsicov
import numpy as np
import pytest

PACKAGE = os.environ.get("CARD_PACKAGE")
on_a_card = pytest.mark.skipif(not PACKAGE, reason="needs a GPU, or is run below on the fake one")
with_torch = pytest.mark.skipif(PACKAGE != "torch", reason="needs torch and a GPU")


class Fake:
    """The host's memory, which the fake device takes for its own."""

    device = 0

    def __init__(self, array):
        self.array, self.shape, self.ndim, self.dtype = array, array.shape, array.ndim, array.dtype

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        return self.array.__dlpack__()

    def __array_namespace__(self):
        return types.SimpleNamespace(
            __name__="fake",
            float32=np.float32,
            empty=lambda shape, dtype, device: Fake(np.full(shape, 7, dtype)),
        )

    def __getitem__(self, index):
        return Fake(self.array[index])

    def transpose(self, order):
        return Fake(self.array.transpose(order))

    def get(self):
        return self.array


def to_card(array):
    if PACKAGE == "fake":
        return Fake(array.copy("K"))
    package = importlib.import_module(PACKAGE)
    return package.asarray(array) if PACKAGE == "cupy" else package.from_numpy(array.copy("K")).cuda()


def to_host(array):
    assert array.__dlpack_device__()[0] == 2
    return array.cpu().numpy() if PACKAGE == "torch" else array.get()


def check(found, pixels):
    expected = np.cov(pixels.reshape(-1, pixels.shape[-1]).astype(np.longdouble).T)
    spread = np.sqrt(np.diag(expected))
    assert (np.abs(found - expected) <= 1e-12 * np.outer(spread, spread)).all()


def distances(pixels, background):
    centred = pixels - background.mean(0, dtype=float)
    return np.einsum("...i,ij,...j", centred, np.linalg.inv(np.cov(background.T)), centred)


@pytest.mark.skipif(bool(PACKAGE) or "HSICOV_LIBRARY" not in os.environ, reason="runs the others")
def test_on_the_fake_device(tmp_path):
    library = Path(os.environ["HSICOV_LIBRARY"])
    shutil.copy(library.parent / "fake/hsicov-gpu.so", tmp_path)
    environment = os.environ | {"CARD_PACKAGE": "fake", "HSICOV_LIBRARY": shutil.copy(library, tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    subprocess.run(command, env=environment, check=True, timeout=240)


@on_a_card
@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "u2", "i4", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_every_type_and_order(scene, dtype, axis):
    cube = scene(dtype, (21, 37, 19))
    found = hsicov.cov(to_card(np.moveaxis(cube, 2, axis).copy()), axis=axis)
    check(found, cube)
    if dtype in ("u1", "i1", "i2", "u2"):
        assert np.array_equal(found, hsicov.cov(cube, device="cpu"))


@on_a_card
def test_views_windows_and_bands(scene):
    cube = scene(shape=(3, 40, 50, 12))
    x = to_card(cube)
    check(hsicov.cov(x), cube)
    check(hsicov.cov(x[:, 3::2, 5:40:3, 1::2]), cube[:, 3::2, 5:40:3, 1::2])
    check(hsicov.cov(x[1], lines=range(4, 30), bands=[1, 2, 7]), cube[1, 4:30][..., [1, 2, 7]])
    check(hsicov.cov(x[0, 0]), cube[0, 0])
    if PACKAGE != "torch":
        check(hsicov.cov(x[2, ::-1, ::-1, ::-1]), cube[2, ..., ::-1])


@on_a_card
@pytest.mark.parametrize("axis", [0, 2])
@pytest.mark.parametrize("dtype", ["i2", "f2", "f4"])
def test_invalid_pixels_dead_bands_masks_and_groups(scene, dtype, axis):
    random = np.random.default_rng(1)
    cube = scene(dtype, (300, 310, 10))
    lost = random.random(cube.shape) < 0.01
    cube[lost] = -9999 if dtype == "i2" else random.choice([-9999, np.nan, np.inf], lost.sum())
    cube[..., 4], cube[:9] = -9999, -9999
    live = np.arange(10) != 4
    valid = ~lost[..., live].any(2) & (np.arange(300) >= 9)[:, None]
    where, by = random.random(valid.shape) < 0.7, random.integers(0, 3, valid.shape)
    x = to_card(np.moveaxis(cube, 2, axis).copy())
    with pytest.warns(hsicov.HsicovWarning):
        groups = hsicov.stats(x, axis, -9999, to_card(where), to_card(by), gpu_memory="84M")
    for label in range(3):
        assert groups[label].count == (valid & where & (by == label)).sum()
        assert np.isnan(groups[label].cov()[4]).all()
        check(groups[label].cov()[np.ix_(live, live)], cube[valid & where & (by == label)][:, live])


@on_a_card
def test_ranges_and_fill_in_all_bands(scene):
    cube = scene()
    cube[3, 4], cube[5, 6, 2] = 0, 0
    check(hsicov.cov(to_card(cube), nodata=0, nodata_bands="all"), cube[cube.any(2)])
    check(
        hsicov.cov(to_card(cube), valid_min=45, nodata=[70, 71]),
        cube[((cube >= 45) & ~np.isin(cube, [70, 71])).all(2)],
    )


@on_a_card
@pytest.mark.parametrize(
    ("place", "value", "nodata"),
    [
        (np.s_[5, 7:12, 3], -9999, None),
        (np.s_[20], 0, None),
        (np.s_[:9, :9], 17, None),
        (np.s_[4:9, :, 2], -9999.5, -9999),
    ],
)
def test_undeclared_fill_is_refused(scene, place, value, nodata):
    cube = scene("f4", (40, 40, 12))
    cube[place] = value
    with pytest.raises(ValueError, match=f"nodata=.*{value}"):
        hsicov.cov(to_card(cube), nodata=nodata)


@on_a_card
@pytest.mark.parametrize("axis", [0, 2])
def test_maps_and_scores_stay_on_the_card(scene, axis):
    cube = scene("f4", (130, 140, 20))
    cube[:40], cube[50, 60, 1] = np.nan, np.nan
    valid = ~np.isnan(cube).any(2)
    x = to_card(np.moveaxis(cube, 2, axis).copy())
    found = hsicov.rx(x, axis=axis, gpu_memory="84M")
    assert type(found) is type(x)
    np.testing.assert_allclose(to_host(found), distances(cube, cube[valid]), rtol=1e-6)
    for detect in (hsicov.matched_filter, hsicov.ace, hsicov.cem, hsicov.sam):
        expected = detect(cube, cube[70, :3], device="cpu")
        np.testing.assert_allclose(to_host(detect(x, to_card(cube[70, :3]), axis=axis)), expected, atol=1e-5)
    for kind in (hsicov.PCA, hsicov.MNF):
        scores = to_host(kind(3, axis=axis).fit_transform(x))
        np.testing.assert_allclose(np.moveaxis(scores, axis, 2), kind(3).fit_transform(cube), atol=1e-4)


@on_a_card
def test_each_group_has_its_own_background(scene):
    cube, by = scene(), np.arange(30) // 10 * np.ones((24, 1), int)
    for keywords in ({"by": by}, {"columns": 10}):
        found = to_host(hsicov.rx(to_card(cube), **keywords))
        for label in range(3):
            np.testing.assert_allclose(found[by == label], distances(*[cube[by == label]] * 2), rtol=1e-6)


@on_a_card
@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda x: hsicov.plume(x, np.linspace(2150, 2400, 6), np.full(6, 9)), "plume"),
        (lambda x: hsicov.rx(x, window=(3, 9)), "local RX"),
        (lambda x: hsicov.PCA(2).fit(x).denoise(x), "denoising"),
        (lambda x: hsicov.PCA(6).fit(x).inverse_transform(x), "inverse_transform"),
        (lambda x: hsicov.ace(x, np.eye(6) * 9 + 60, best=True), "best="),
        (lambda x: hsicov.cov(x, trim=0.1), "trim="),
        (lambda x: hsicov.cov(x, device="cpu"), "device="),
    ],
)
def test_what_cannot_run_there_is_refused_by_name(scene, call, name):
    with pytest.raises(ValueError, match=name):
        call(to_card(scene()))
    hsicov.free_gpu_memory()


@with_torch
def test_bfloat16_and_gradients(scene):
    x = to_card(scene("f4")).bfloat16()
    cube = to_host(x.float())
    x[2, 3, 1] = -9999
    check(hsicov.cov(x.requires_grad_(), nodata=-9999), np.delete(cube.reshape(-1, 6), 63, 0))


@with_torch
def test_the_producers_stream_comes_first(scene):
    torch = importlib.import_module("torch")
    cube = scene("f4")
    source, x = to_card(cube), to_card(cube * 0 + cube[::-1] ** 2)
    hsicov.cov(x)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        x.copy_(source)
        check(hsicov.cov(x), cube)

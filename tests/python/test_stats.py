import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import hsicov
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def reference(pixels, ddof=1):
    return np.cov(pixels.reshape(-1, pixels.shape[-1]).astype(float), rowvar=False, ddof=ddof)


def close(matrix, expected):
    assert_allclose(matrix, expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("dtype", [*"bBhHiIqQefdg", ">i2", ">u4", ">f4", ">f8"])
def test_every_type(scene, dtype):
    x = scene(dtype)
    close(hsicov.cov(x), reference(x))
    close(hsicov.cov(x, ddof=0), reference(x, 0))


def test_flags_and_lists_are_numbers(scene):
    x = scene() > 60
    close(hsicov.cov(x), reference(x))
    close(hsicov.cov(x.tolist()), reference(x))


def test_any_view_gives_the_commands_bits(scene, envi, command, tmp_path):
    x = scene()
    command(envi(x), "-o", tmp_path / "c.npy")
    expected = np.load(tmp_path / "c.npy")
    for order in itertools.permutations(range(3)):
        stored = np.ascontiguousarray(x.transpose(order))
        assert_array_equal(hsicov.cov(stored, axis=order.index(2)), expected)
        assert_array_equal(hsicov.cov(stored.transpose(np.argsort(order))[::-1, ::-1]), expected)
    records = np.zeros(x.shape, [("flag", "u1"), ("value", ">i2")])
    records["value"] = x
    assert_array_equal(hsicov.cov(records["value"]), expected)
    assert_array_equal(hsicov.cov(x.reshape(-1, 6).T, axis=0), expected)
    assert_array_equal(hsicov.cov(x[..., ::-1]), expected[::-1, ::-1])
    assert_array_equal(
        hsicov.cov(np.memmap(tmp_path / "cube.img", np.int16, "r", shape=(24, 6, 30)), 1), expected
    )


@pytest.mark.parametrize("seed", range(25))
def test_random_views_of_many_axes(seed):
    random = np.random.default_rng(seed)
    ndim = int(random.integers(2, 6))
    whole = random.integers(0, 999, random.integers(6, 10, ndim)).astype(random.choice(["i2", "f4"]))
    x = whole[tuple(slice(None, None, random.choice([1, 1, -1, 2])) for _ in range(ndim))]
    x = x.transpose(random.permutation(ndim))
    axis = int(random.integers(ndim))
    pixels = np.moveaxis(x, axis, -1)
    where = random.random(pixels.shape[:-1]) < 0.8
    where.flat[:3] = True
    with pytest.warns() if where.sum() <= x.shape[axis] else np.errstate():
        close(hsicov.cov(x, axis, where=where), reference(pixels[where]))


@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_masked_values_and_nodata(scene, dtype):
    x = np.ma.array(scene(dtype))
    x[2, 3:9, 1] = x[5, :, 4] = np.ma.masked
    x[7, 7, 0] = -9999
    kept = ~x.mask.any(-1) & (x.data != -9999).all(-1)
    close(hsicov.cov(x, nodata=-9999), reference(x.data[kept]))
    kept = ~x.mask[..., 1]
    close(hsicov.cov(x, bands=[1, 2]), reference(x.data[kept][:, 1:3]))


def test_an_object_that_gives_a_masked_array_keeps_its_mask(scene):
    x = np.ma.masked_greater(scene(), 75)

    class Variable:  # as of netCDF4
        def __array__(self, dtype=None, copy=None):
            return x

    close(hsicov.cov(Variable()), reference(x.data[~x.mask.any(-1)]))


def test_float16_holds_its_fill_rounded(scene):
    x = scene(np.float16)
    x[0] = -9999
    close(hsicov.cov(x, nodata=-9999), reference(x[1:]))


def test_nan_is_invalid_and_a_dead_band_is_named_from_0(scene):
    x = scene(np.float32)
    x[..., 2] = x[0, :5, 0] = np.nan
    with pytest.warns(hsicov.HsicovWarning, match="x: dead band 2:") as caught:
        matrix = hsicov.cov(x)
    assert caught[0].filename == __file__
    assert np.isnan(matrix[2]).all()
    close(matrix[3:, 3:], reference(x.reshape(-1, 6)[5:, 3:]))


def test_groups(scene):
    x = scene()
    by = np.random.default_rng(1).integers(-1, 3, x.shape[:2]).astype(float)
    by[0] = np.nan
    s = hsicov.stats(x, by=by)
    assert list(s) == [-1, 0, 1, 2]
    for group, label in enumerate(s):
        assert s[label].count == s.count[group] == (by == label).sum()
        close(s[label].mean, x[by == label].mean(0))
        close(s.cov()[group], reference(x[by == label]))
    assert_array_equal((s[0] + s[2]).cov(), hsicov.cov(x, where=(by == 0) | (by == 2)))
    with pytest.raises(KeyError):
        s[5]
    columns = hsicov.stats(x, columns=10)
    assert list(columns) == [0, 10, 20]
    close(columns[10].cov(), reference(x[:, 10:20]))


def test_a_group_of_one_pixel_is_nan(scene):
    by = np.zeros((24, 30), int)
    by[0, 0] = 4
    with pytest.warns(hsicov.HsicovWarning, match="class 4.*ddof=1"):
        matrices = hsicov.cov(scene(), by=by)
    assert np.isfinite(matrices[0]).all() and np.isnan(matrices[1]).all()


def test_noise_and_other_options(scene):
    x = scene()
    close(hsicov.stats(x, noise="lowerright").cov(), reference(x[:-1, :-1] - x[1:, 1:]) / 2)
    close(hsicov.stats(np.asfortranarray(x), noise="right").cov(), reference(x[:, :-1] - x[:, 1:]) / 2)
    close(
        hsicov.cov(x, lines=range(2, 9), samples=slice(5, 30), bands=slice(1, None)),
        reference(x[2:9, 5:, 1:]),
    )
    close(hsicov.cov(x, matrix="inverse"), np.linalg.inv(reference(x)))
    close(hsicov.stats(x).corr(), np.corrcoef(x.reshape(-1, 6).T))
    s = hsicov.stats(x, wavelengths=np.arange(400, 1000, 100), wavelength_range=(450, 700))
    assert s.bands.tolist() == [1, 2, 3] and s.wavelengths.tolist() == [500, 600, 700]


def test_sums_add_pickle_and_save(scene, command, tmp_path):
    x = scene()
    whole = hsicov.cov(x)
    first, second = hsicov.stats(x[:10]), pickle.loads(pickle.dumps(hsicov.stats(x[10:])))
    total = sum([first, second])
    assert_array_equal(total.cov(), whole)
    assert first.count == 300 and (first + first).count == 600
    close((first + hsicov.stats(x[10:].astype(np.float32))).cov(), whole)
    total.save(tmp_path / "all.hcs")
    assert_array_equal(hsicov.load(tmp_path / "all.hcs").cov(), whole)
    command("merge", tmp_path / "all.hcs", "-o", tmp_path / "c.npy")
    assert_array_equal(np.load(tmp_path / "c.npy"), whole)
    assert total._repr_html_().startswith("<iframe") and "720 pixels" in repr(total)
    with ThreadPoolExecutor(4) as pool:
        for ddof, matrix in enumerate(pool.map(total.cov, [0, 1] * 20)):
            close(matrix, reference(x, ddof % 2))


def test_paths(scene, envi):
    x, y = scene(), scene(seed=1)
    paths = [envi(x, "a"), str(envi(y, "b"))]
    assert_array_equal(hsicov.cov(paths), hsicov.cov(np.stack([x, y])))
    where = y[..., 0] > 60
    close(hsicov.cov(paths[0], where=where, lines=range(3, 24)), reference(x[3:][where[3:]]))
    close(hsicov.cov(x, where=envi(where[..., None].astype(np.int16), "mask")), reference(x[where]))
    s = hsicov.stats(paths[0])
    with pytest.raises(ValueError, match="twice"):
        s + pickle.loads(pickle.dumps(s))
    with pytest.raises(ValueError):
        (s + hsicov.stats(paths[1])).save(paths[0].with_suffix(".img"))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"axis": 3}, "axis=3"),
        ({"ddof": 2}, "ddof"),
        ({"bands": [6]}, "bands= names band 6, but the cube has 6"),
        ({"bands": [2, 1]}, "must rise"),
        ({"bands": "1-3"}, "indices from 0"),
        ({"where": np.ones(7, bool)}, r"where= has the shape \(7,\)"),
        ({"where": np.zeros((24, 30), bool)}, "no valid pixel"),
        ({"by": np.full((24, 30), 0.5)}, "whole numbers"),
        ({"by": np.ones((24, 30)), "columns": 1}, "by= forms groups, and so does columns="),
        ({"valid_min": 5, "valid_max": 1}, "valid_min= is above valid_max="),
        ({"valid_mim": 5}, "unknown argument valid_mim=; did you mean valid_min"),
        ({"nodata_bands": "some"}, 'nodata_bands="some" is not one of'),
        ({"memory": 4096}, "memory=.* minimum"),
        ({"method": "rx"}, "method="),
        ({"memory": "1K"}, "memory="),
        ({"mask": "m.img"}, "where="),
        ({"dim": "band"}, "axis="),
        ({"axis": (0, 1)}, "axis of the bands"),
        ({"band_axis": 0}, "along axis="),
        ({"lines": range(25)}, r"within range\(0, 24\)"),
        ({"lines": range(-3, 24)}, "rising range"),
        ({"samples": range(4, 20), "columns": 4}, "slice x"),
        ({"n_components": 2}, "n_components= is of no use"),
        ({"preview": "a.png"}, "for the command"),
        ({"where": "m.npy\0"}, "null"),
    ],
)
def test_errors_speak_of_arguments(scene, keywords, message):
    with pytest.raises(ValueError, match=message) as caught:
        hsicov.cov(scene(), **keywords)
    assert "--" not in str(caught.value)


@pytest.mark.parametrize(
    "x",
    [
        [1, 2, 3],
        np.zeros((0, 3)),
        np.ones((4, 2), complex),
        [["a"]],
        [[1, 2]],
        iter(["a.hdr"]),
        "a.hdr\0",
        [np.ma.masked_equal(np.eye(3), 0)] * 2,
    ],
)
def test_what_is_no_cube(x):
    with pytest.raises(ValueError):
        hsicov.cov(x)


def test_files_that_fail(scene, envi, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"band 3 --bands\.hdr"):
        hsicov.cov(tmp_path / "band 3 --bands.hdr")
    with pytest.raises(FileNotFoundError, match="clouds"):
        hsicov.cov(scene(), where=tmp_path / "clouds.hdr")
    header = envi(scene())
    header.with_suffix(".img").write_bytes(b"short")
    with pytest.raises(OSError, match="cube"):
        hsicov.cov(header)
    with pytest.raises(OSError, match="hcs"):
        hsicov.load(header)


def test_the_lines_of_a_header_count_from_1(scene, envi):
    with pytest.raises(OSError, match="on line 8"):
        hsicov.cov(envi(scene(), extra="samples = 7"))


def test_undeclared_fill_names_the_keyword(scene):
    x = scene()
    x[:4] = -9999
    with pytest.raises(ValueError, match="give nodata=-9999"):
        hsicov.stats(x)


def test_a_cure_names_bands_from_0(scene, envi):
    x = scene()
    x[..., 2] = -9999
    paths = [envi(cube, name, "data ignore value = -9999") for name, cube in (("a", x), ("b", scene()))]
    with pytest.raises(ValueError, match=r"lines 0-23 .* \(2\);.* bands=numpy.r_\[0:2,3:6\]"):
        hsicov.cov(paths)

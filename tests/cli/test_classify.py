"""Maps of classes, against numpy."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from cubes import FILL, read_header, write
from program import PROGRAM, execute, least_memory, needs_gdal, refused, result, run, words

SHAPE = (36, 47, 9)
MAP_INFO = ["UTM", 1, 1, 500000, 4100000, 10, 10, 11, "North", "WGS-84"]
STRIPES = np.arange(SHAPE[0])[:, None] // 9 + np.zeros(SHAPE[1], int)


def overlapping(rng, ids=(1, 2, 3, 4)):
    """Four classes with covariances of their own, and labels for an uneven share of each."""
    bands = SHAPE[2]
    mixing, means = rng.normal(0, 40, (4, bands, bands)), rng.normal(3000, 40, (4, bands))
    cube = means[STRIPES] + np.einsum("lsb,lsbc->lsc", rng.normal(size=SHAPE), mixing[STRIPES])
    return cube, np.where(rng.random(SHAPE[:2]) < 0.2 + 0.15 * STRIPES, np.array(ids)[STRIPES], 0)


def expected(training, labels, cube, method="gaussian", k=None, shrinkage=0):
    ids, x = np.unique(labels[labels > 0]), training.astype("f8")
    axes = np.linalg.eigh(np.cov(x[labels > 0].T))[1][:, -k:] if k else np.eye(x.shape[2])
    groups = [x[labels == label] for label in ids]
    plain = [np.cov(group.T) for group in groups]
    covariances = [axes.T @ ((1 - shrinkage) * c + shrinkage * np.diag(np.diag(c))) @ axes for c in plain]
    if method == "mahalanobis":
        covariances = [np.average(covariances, 0, [len(group) for group in groups])] * len(ids)
    costs = []
    for group, covariance in zip(groups, covariances, strict=True):
        z = (cube - group.mean(0)) @ axes
        costs.append(np.linalg.slogdet(covariance)[1] + (z @ np.linalg.inv(covariance) * z).sum(2))
    return ids[np.argmin(costs, 0)]


def read_map(path="m.img"):
    header = read_header(path)
    dtype = {"1": "u1", "12": "<u2"}[header["data type"]]
    return np.fromfile(path, dtype).reshape(int(header["lines"]), int(header["samples"]))


def report(path="r.html"):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', Path(path).read_text(), re.S)[1])


def scene(rng, dtype="i2", ids=(1, 2, 3, 4)):
    cube, labels = overlapping(rng, ids)
    write("k", labels.astype("i4"))
    return write("a", cube.astype(dtype), map_info=MAP_INFO), labels


def polygons(name, fields):
    """Each is a name, and the first and last lines of a strip across the scene."""
    features = []
    for label, first, last in fields:
        top, bottom = 4100000 - 10 * first, 4100000 - 10 * (last + 1)
        ring = [[500000, top], [500470, top], [500470, bottom], [500000, bottom], [500000, top]]
        shape = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "properties": {"crop": label}, "geometry": shape})
    system = {"type": "name", "properties": {"name": "EPSG:32611"}}
    Path(name).write_text(json.dumps({"type": "FeatureCollection", "crs": system, "features": features}))


@pytest.mark.parametrize("method", ["gaussian", "mahalanobis"])
@pytest.mark.parametrize(
    "dtype, k, shrinkage", [("i2", None, 0), ("f4", 6, 0), ("f8", 3, 0), ("u2", None, 0.3)]
)
def test_labels(rng, method, dtype, k, shrinkage):
    cube, labels = scene(rng, dtype, ids=(2, 7, 8, 300 if k else 255))
    flags = f"--method {method} --shrinkage {shrinkage}" + (f" -k {k}" if k else "")
    run(f"classify a.hdr --classes k.hdr {flags} -o m.img")
    assert np.array_equal(read_map(), expected(cube, labels, cube, method, k, shrinkage))


def test_many_bands_and_outputs_that_are_written_again(rng):
    labels = np.where(rng.random(SHAPE[:2]) < 0.6, 200 * (STRIPES + 1), 0)
    cube = rng.normal(500, 50 + STRIPES[..., None], (*SHAPE[:2], 60)).astype("f4")
    cube[4, 9], labels[4, 9] = np.nan, 0
    write("a", cube), write("k", labels.astype("u2"))
    command = "classify a.hdr --classes k.hdr"
    run(f"{command} -o m.img --preview m.png -k 2")
    run(f"{command} -o m.img --preview m.png")
    want = expected(cube, labels, cube) * ~np.isnan(cube[..., 0])
    assert np.array_equal(read_map(), want)
    run(f"{command} -o m.img {least_memory(command, 'm.img')}")
    assert np.array_equal(read_map(), want)


def test_fill_masks_and_idle_bands(rng):
    cube, labels = scene(rng)
    cube[rng.random(SHAPE) < 0.01] = FILL
    valid, cloud = (cube != FILL).all(2), rng.random(SHAPE[:2]) < 0.1
    write("a", np.dstack([np.full(SHAPE[:2], FILL), cube, np.full(SHAPE[:2], 5)]).astype("i2"), fill=FILL)
    write("cloud", cloud.astype("u1"))
    command = "classify a.hdr --classes k.hdr --exclude cloud.hdr"
    run(f"{command} -o m.img {least_memory(command, 'm.img')}")
    used = valid & ~cloud
    assert np.array_equal(read_map(), expected(cube, labels * used, cube) * used)
    assert read_header("m.img")["data ignore value"] == "0"


def test_undeclared_fill_outside_the_training_is_refused(rng):
    cube, labels = scene(rng)
    cube[:5], labels[:5] = FILL, 0
    write("a", cube), write("k", labels.astype("u1"))
    refused("classify a.hdr --classes k.hdr -o m.img", 1, "--nodata")


@pytest.mark.parametrize("method", ["gaussian", "mahalanobis"])
def test_a_distant_class_does_not_blur_the_others(rng, method):
    cube, labels = overlapping(rng)
    cube[STRIPES == 3] += 2e5
    write("a", cube), write("k", labels.astype("u1"))
    run(f"classify a.hdr --classes k.hdr --method {method} -o m.img")
    assert (read_map() != expected(cube, labels, cube, method)).sum() <= 2
    cube[STRIPES == 3] += 1e9
    write("a", cube)
    refused(f"classify a.hdr --classes k.hdr --method {method} -o m.img", 1, "class 1", "too narrow")


def test_saved_sums_label_a_cube_of_another_scale(rng):
    cube, labels = scene(rng)
    write("a", cube, data_gain_values=[2] * 9)
    other = write("b", cube[::-1, 5:30] * np.int16(2), data_gain_values=[1] * 9)
    run("a.hdr --classes k.hdr --scaled -o k.hcs")
    assert Path("k.hcs").read_bytes()[8] == 1
    command = "classify b.hdr --stats k.hcs -k 5"
    run(f"{command} -o m.img {least_memory(command, 'm.img')}")
    assert len(result("classify --stats k.hcs")["groups"]) == 4
    assert np.array_equal(read_map(), expected(cube, labels, other / 2, k=5))


def test_a_pool_and_its_confusion(rng):
    cube, labels = overlapping(rng)
    cube = cube.astype("f4")
    for name, lines in ("a", np.s_[:20]), ("b", np.s_[20:]):
        write(name, cube[lines]), write(f"{name}-k", labels[lines].astype("u1"))
    run("classify a.hdr b.hdr --pool --classes {name}-k.hdr -k 4 -o {name}-map.img -o r.html")
    want = expected(cube, labels, cube, k=4)
    assert np.array_equal(np.vstack([read_map("a-map.img"), read_map("b-map.img")]), want)
    counts = [[int(((labels == i) & (want == j)).sum()) for j in range(1, 5)] for i in range(1, 5)]
    assert report()["confusion"] == counts


def test_the_fake_gpu(rng):
    cube, labels = scene(rng)
    program = PROGRAM.parent / "tests/gpu/hsicov-handover"
    if not program.exists():
        pytest.skip("it is not built")
    execute(words("classify a.hdr --classes k.hdr -k 5 --device gpu -o m.img -o r.html", program))
    want = expected(cube, labels, cube, k=5)
    assert np.array_equal(read_map(), want)
    assert np.trace(report()["confusion"]) == (want == labels).sum()


@needs_gdal
def test_names_reach_every_output(rng):
    cube, _ = scene(rng)
    names = ["<b>rye</b> & {oats}, mixed", "Wald", "bl\u00e9", "12"]
    polygons("f.geojson", [(name, 9 * i, 9 * i + 3) for i, name in enumerate(names)] + [(None, 5, 6)])
    order = sorted(names, key=str.encode)
    labels = np.array([order.index(name) + 1 for name in names])[STRIPES] * (np.arange(36) % 9 < 4)[:, None]
    run("classify a.hdr --classes f.geojson#crop -o m.img -o m.tif -o k.hcs -o r.html --preview m.png")
    want = expected(cube, labels, cube)
    assert np.array_equal(read_map(), want)
    assert [group["name"] for group in report()["groups"]] == order
    assert [group["name"] for group in result("merge k.hcs")["groups"]] == order
    run("classify a.hdr --stats k.hcs --bands 1-8 -o s.tif")
    bands = {
        path: json.loads(execute(["gdalinfo", "-json", "-checksum", path]).stdout)["bands"][0]
        for path in ("m.img", "m.tif", "s.tif", "m.png")
    }
    assert bands["m.tif"]["categories"] == bands["s.tif"]["categories"] == ["Unclassified", *order]
    assert bands["m.img"]["categories"][2] == "<b>rye</b> & _oats__ mixed"
    assert bands["m.tif"]["checksum"] == bands["m.img"]["checksum"] == bands["m.png"]["checksum"]
    assert (bands["m.tif"]["type"], bands["m.tif"]["noDataValue"]) == ("Byte", 0)
    tables = {str(band["colorTable"]["entries"][1:5]) for band in bands.values()}
    assert len(tables) == 1 and len({str(c) for c in bands["m.tif"]["colorTable"]["entries"][1:5]}) == 4
    run("classify a.hdr --classes m.tif -o again.tif")
    run("detect a.hdr -o m.tif")
    assert not Path("m.tif.aux.xml").exists()


@needs_gdal
def test_names_must_agree_and_have_pixels(rng):
    cube, _ = scene(rng)
    write("b", cube + np.int16(1), map_info=MAP_INFO)
    polygons("a.geojson", [("oats", 0, 8), ("rye", 9, 17)])
    polygons("b.geojson", [("rye", 0, 8), ("wheat", 9, 17)])
    refused("classify a.hdr b.hdr --pool --classes {name}.geojson#crop -o {name}-m.img", 1, "names")
    run("a.hdr --classes a.geojson#crop -o a.hcs")
    refused("detect b.hdr --classes b.geojson#crop --stats a.hcs -o m.img", 1, "not named")
    polygons("a.geojson", [("oats", 0, 8), ("rye", 9, 17), ("far", 100, 110)])
    refused("classify a.hdr --classes a.geojson#crop -o m.img", 1, 'class "far"', "no pixel")


@needs_gdal
def test_a_numbered_class_that_gets_no_pixel(rng):
    cube, _ = scene(rng)
    polygons("a.geojson", [(2, 0, 8), (5, 100, 110), (7, 9, 17)])
    refused("classify a.hdr --classes a.geojson#crop -o m.img", 1, "class 5", "no valid pixel")
    found = result("a.hdr --classes a.geojson#crop")
    assert [group["id"] for group in found["groups"]] == [2, 7] and "has class 5" in found["said"]
    # Another cube of a pool may have the class.
    write("b", cube[::-1], map_info=MAP_INFO)
    polygons("b.geojson", [(5, 0, 8)])
    run("classify a.hdr b.hdr --pool --classes {name}.geojson#crop -o {name}-m.img")
    labels = np.vstack([np.array([2, 7, 0, 0])[STRIPES], np.array([5, 0, 0, 0])[STRIPES]])
    assert np.array_equal(read_map("a-m.img"), expected(np.vstack([cube, cube[::-1]]), labels, cube))


def test_classes_that_cannot_be_fitted(rng):
    cube, labels = scene(rng)
    command = "classify a.hdr --classes k.hdr -o m.img"
    labels[0, :5] = 9
    write("k", labels.astype("u1"))
    refused(command, 1, "class 9", "5 valid pixels", "-k 4")
    for cure in "-k 4", "--shrinkage 0.01", "--method mahalanobis":
        assert not re.search("warning", run(f"{command} {cure} -o r.html").stderr)
    labels[0, 1:5] = 0
    write("k", labels.astype("u1"))
    refused(command, 1, "class 9", "only one valid pixel")
    labels[0, 0] = 0
    write("k", labels.astype("u1"))
    cube[labels == 2, 3] = 77
    write("a", cube)
    refused(command, 1, "class 2", "band 4 is constant")
    cube[labels == 2, 3] = cube[labels == 2, 4]
    write("a", cube)
    refused(command, 1, "class 2", "singular", "--shrinkage")
    floats = cube.astype("f4") / 7
    floats[labels == 2, 3] += floats[labels == 2, 5]
    write("a", floats)
    refused(command, 1, "class 2", "--shrinkage")


def test_mistakes(rng):
    _, labels = scene(rng)
    run("a.hdr -o plain.hcs")
    refused("classify a.hdr -o m.img", 2, "--classes")
    refused("classify a.hdr --stats plain.hcs -o m.img", 1, "--classes")
    refused("classify a.hdr --stats plain.hcs --classes k.hdr -o m.img", 2, "choose one")
    refused("classify a.hdr --classes k.hdr --method rx -o m.img", 2, "gaussian")
    refused("classify a.hdr --classes k.hdr -k 10 -o m.img", 2, "-k")
    refused("detect a.hdr --method gaussian -o m.img", 2, "classify")
    for wrong, phrase in (labels > 0, "one class"), (-labels, "class -4"), (labels << 20, "65535"):
        write("k", wrong.astype("i4"))
        refused("classify a.hdr --classes k.hdr -o m.img", 1, phrase)

"""Pools, shards and ranks all give the result of one run over the joined pixels."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from cubes import FILL, noise, scene, to_geotiff, with_fill, write
from oracle import check, check_groups, check_matrix, column_labels, side_by_side, statistics
from program import least_memory, mpirun, needs_gdal, needs_mpi, refused, result, run


def flight_line(rng, name, lines, samples, dtype="i2", interleave="bil"):
    """Has a dead band, and enough fill at the top for an empty shard."""
    cube = with_fill(rng, scene(rng, (lines, samples, 6), dtype))
    cube[: lines // 3 + 1] = cube[..., 3] = FILL
    return write(name, cube, interleave, fill=FILL)


def shards(command, count):
    for shard in range(1, count + 1):
        run(f"{command} --shard {shard}/{count} -o {shard}.hcs")
    return [f"{shard}.hcs" for shard in range(1, count + 1)]


@pytest.mark.parametrize("types", [("i2", "i2"), ("i2", "f4"), ("f8", "i2")])
def test_pool_and_merge(rng, types):
    a, b = flight_line(rng, "a", 40, 31, types[0]), flight_line(rng, "b", 23, 50, types[1], "bsq")
    write("empty", np.full((4, 4, 6), FILL, "i2"), fill=FILL)
    expected = statistics(side_by_side(a, b), FILL)
    found = result("empty.hdr a.hdr b.hdr --pool")
    check(found, expected)
    assert found["input"] == ["empty.hdr", "a.hdr", "b.hdr"] and found["dead_bands"] == [4]
    run("a.hdr b.hdr empty.hdr -o {name}.hcs")
    merged = result("merge b.hcs empty.hcs a.hcs")
    check(merged, expected)
    assert merged["rejected"] == found["rejected"] == 40 * 31 + 23 * 50 + 16 - expected.count


def test_pool_of_signed_and_unsigned(rng):
    cubes = [write(dtype, noise(rng, (20, 30, 5), dtype)) for dtype in ("u1", "i2", "u2")]
    check(result("u1.hdr i2.hdr u2.hdr --pool"), statistics(side_by_side(*cubes), exact=True))


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_shards_in_any_order(rng, dtype):
    a, b = flight_line(rng, "a", 41, 31, dtype), flight_line(rng, "b", 4, 50, dtype, "bip")
    parts = shards("a.hdr b.hdr --pool", 5)
    expected = statistics(side_by_side(a, b), FILL)
    for _ in range(2):
        check(result("merge " + " ".join(rng.permutation(parts))), expected)
    run("merge 4.hcs 1.hcs --partial -o some.hcs")
    found = result("merge 5.hcs some.hcs 2.hcs 3.hcs --ddof 0")
    check(found, statistics(side_by_side(a, b), FILL, ddof=0))
    assert found["input"] == ["a.hdr", "b.hdr"]


def test_missing_and_repeated_shards(rng):
    cube = write("a", scene(rng, (30, 20, 4)))
    shards("a.hdr", 3)
    refused("merge 1.hcs 3.hcs -o c.bin", 1, "lines 11-20 is missing", "--partial")
    refused("merge 1.hcs 2.hcs -o c.hcs", 1, "lines 21-30 is missing")
    refused("merge 1.hcs 2.hcs 3.hcs 2.hcs -o c.bin", 1, "lines 11-20 would be counted twice")
    check(result("merge 3.hcs 1.hcs --partial"), statistics(np.delete(cube, slice(10, 20), 0)))
    refused("pca --stats 1.hcs -o p.json", 1, "missing", "--partial")
    assert result("pca --stats 1.hcs --partial")["count"] == cube[:10, :, 0].size


def test_windows_join(rng):
    cube = write("a", scene(rng, (30, 20, 4)))
    for name, window in (("l", "1-8"), ("r", "9-20"), ("over", "8-20")):
        run(f"a.hdr --samples {window} -o {name}.hcs")
    check(result("merge l.hcs r.hcs"), statistics(cube))
    refused("merge l.hcs over.hcs -o c.bin", 1, "counted twice")


def test_one_cube_by_two_paths(rng):
    write("a", scene(rng, (30, 20, 4)))
    os.mkdir("moved")
    for name in ("a.hdr", "a.img"):
        shutil.copy(name, "moved")
    refused("a.hdr a.img --pool -o c.bin", 1, "counted twice")
    refused("a.hdr moved/a.hdr --pool -o c.bin", 1, "counted twice")


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--bands 1-3", "bands"),
        ("--scaled", "--scaled"),
        ("--precision single", "--precision"),
        ("--noise lower", "--noise"),
        ("--columns 5", "groups"),
        ("--nodata 8000", "--nodata"),
        ("--mask a.hdr", "--mask"),
    ],
)
def test_shards_with_other_settings(rng, flags, phrase):
    write("a", scene(rng, (30, 20, 4)))
    run("a.hdr --shard 1/2 -o 1.hcs")
    run(f"a.hdr --shard 2/2 -o 2.hcs {flags}")
    refused("merge 1.hcs 2.hcs -o c.bin", 1, phrase)


def test_shards_from_before_and_after_a_header_was_mended(rng):
    write("a", scene(rng, (30, 20, 4)))
    header = Path("a.hdr").read_text()
    run("a.hdr --shard 1/2 -o 1.hcs")
    for old, new in (("= bil", "= bip"), ("order = 0", "order = 1"), ("type = 2", "type = 12")):
        Path("a.hdr").write_text(header.replace(old, new))
        run("a.hdr --shard 2/2 -o 2.hcs")
        refused("merge 1.hcs 2.hcs -o c.bin", 1, "header")


@pytest.mark.parametrize(
    ("bands", "keys", "phrase"),
    [
        (5, {}, "bands"),
        (4, {"wavelength": [400, 500, 600, 700]}, "wavelengths"),
        (4, {"reflectance_scale_factor": 100}, "scaling"),
    ],
)
def test_unlike_cubes(rng, bands, keys, phrase):
    write("a", scene(rng, (9, 9, 4)))
    write("b", scene(rng, (9, 9, bands)), **keys)
    refused("a.hdr b.hdr --pool -o c.bin", 1, "a.hdr", "b.hdr", phrase)
    run("a.hdr b.hdr -o {name}.hcs")
    refused("merge a.hcs b.hcs -o c.bin", 1, "a.hcs", "b.hcs", phrase)


def test_unlike_dead_bands_and_their_cure(rng):
    a, b = flight_line(rng, "a", 20, 20), scene(rng, (9, 9, 6))
    b[..., 0] = FILL
    write("b", b, fill=FILL)
    refused("a.hdr b.hdr --pool -o c.bin", 1, "--bands 2-3,5-6")
    run("a.hdr b.hdr -o {name}.hcs")
    refused("merge a.hcs b.hcs -o c.bin", 1, "--bands 2-3,5-6")
    check(
        result("a.hdr b.hdr --pool --bands 2-3,5-6"), statistics(side_by_side(a, b)[..., [1, 2, 4, 5]], FILL)
    )


def test_damage(rng):
    write("a", scene(rng, (9, 9, 4)))
    run("a.hdr -o a.hcs")
    Path("cut.hcs").write_bytes(Path("a.hcs").read_bytes()[:-9])
    refused("merge cut.hcs -o c.bin", 1, "cut.hcs", "damaged")
    refused("merge a.img -o c.bin", 1, "not an .hcs file")
    refused("a.hdr none.hdr --pool -o c.bin", 1, "none.hdr")


@pytest.mark.parametrize("second", ["b.hdr", pytest.param("b.tif", marks=needs_gdal)])
def test_the_named_minimum_suits_every_cube_of_a_pool(rng, second):
    a, b = write("a", noise(rng, (8, 64, 90), "u1")), write("b", noise(rng, (8, 64, 90), "f8"))
    if second == "b.tif":
        to_geotiff("b", "BLOCKXSIZE=64")
    command, both = f"a.hdr {second} --pool --columns 1", np.concatenate([a, b])
    least = int(least_memory(command, "c.npy")[9:-1])
    for memory in (least, least + 1):
        run(f"{command} --memory {memory}M -o c.npy")
        check_matrix(np.load("c.npy")[63], statistics(both[:, 63:]))


@needs_mpi
def test_ranks_share_a_pool(rng):
    a, b = flight_line(rng, "a", 41, 31), flight_line(rng, "b", 2, 50)
    # The second rank sees a dead band here, and the third does not.
    a[:30, :, 1] = FILL
    write("a", a, fill=FILL)
    done = mpirun("a.hdr b.hdr --pool -o - -o c.hcs")
    expected = statistics(side_by_side(a, b), FILL)
    check(json.loads(done.stdout), expected)
    check(result("merge c.hcs"), expected)
    assert done.stderr.count("pixels used") == 1


@needs_mpi
def test_ranks_share_a_batch_with_groups_and_noise(rng):
    cubes = flight_line(rng, "a", 41, 31), flight_line(rng, "b", 20, 50, "f4")
    lines = mpirun("a.hdr b.hdr --columns 16 --noise lowerright -o -").stdout.splitlines()
    for cube, line in zip(cubes, lines, strict=True):
        check_groups(json.loads(line), cube, column_labels(cube, 16), fill=FILL, noise="lowerright")


@needs_mpi
def test_one_failing_rank_ends_the_job(rng):
    write("a", noise(rng, (90, 90, 6)), file_compression=1)
    os.truncate("a.img", os.path.getsize("a.img") - 1000)
    assert result("a.hdr --lines 1-60")["count"] == 5400  # so the first two ranks succeed
    assert "a.img" in mpirun("a.hdr -o c.bin", 1).stderr
    assert sorted(os.listdir()) == ["a.hdr", "a.img"]


@pytest.mark.parametrize("direction", ["lowerright", "lowerleft", "right", "lower"])
def test_noise_sums_count_each_pixel_once(rng, direction):
    cube = write("a", with_fill(rng, scene(rng, (9, 1300, 4))), fill=FILL)
    command = f"a.hdr --noise {direction}"
    run(f"{command} --threads 1 -o whole.hcs")
    run(f"{command} --threads 3 {least_memory(command)} -o cut.hcs")
    run(f"{command} --threads 30 -o many.hcs")
    saved = Path("whole.hcs").read_bytes()
    assert saved == Path("cut.hcs").read_bytes() == Path("many.hcs").read_bytes()
    seen = cube[(cube != FILL).any(axis=2)]
    assert np.array([len(seen), len("a.hdr"), *(seen == FILL).sum(axis=0)], "<i8").tobytes() in saved

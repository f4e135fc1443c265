"""Columns that are taken a strip at a time."""

import re

import numpy as np
import pytest
from cubes import FILL, scene, with_fill, write
from oracle import check_close, check_groups, column_labels
from program import cpu_only, least_memory, result, run

pytestmark = cpu_only

LINES, SAMPLES, BANDS = 300, 150, 41


def in_strips(command, output="-"):
    """The command under the least budget that takes it in strips, and that budget in MiB. A strip is a block
    of all the lines. What the kernels need beside it differs between processors."""
    for memory in range(int(least_memory(command, output)[9:-1]), 20):
        tight = f"{command} --memory {memory}M -v"
        plan = re.search(
            rf"blocks of {LINES} lines x \d+ samples, passes: (\d+)", run(f"{tight} -o {output}").stderr
        )
        if plan and int(plan[1]) > 1:
            return tight, memory
    pytest.fail("no budget gives several strips")


def awkward(rng, dtype):
    """With fill, a column that is all fill, a band that is dead in the first strips, and a dead one."""
    cube = with_fill(rng, scene(rng, (LINES, SAMPLES, BANDS), dtype))
    cube[:, 60] = cube[:, :3, 7] = cube[..., 9] = FILL
    return cube


@pytest.mark.parametrize(
    ("interleave", "dtype", "width"), [("bil", "f8", 4), ("bip", "f4", 3), ("bsq", "i2", 2)]
)
def test_sums(rng, interleave, dtype, width):
    cube = write("a", awkward(rng, dtype), interleave, fill=FILL)[:, 1:]
    command, memory = in_strips(f"a.hdr --columns {width} --samples 2-{SAMPLES} --threads 2")
    found = result(command)
    assert found["peak_bytes"]["host"] <= memory << 20
    check_groups(found, cube, column_labels(cube, width, 2), fill=FILL)
    assert found["dead_bands"] == [10]


def test_a_stream_that_ends_early_leaves_no_thread_waiting(rng):
    """The search for live bands ends at the first block, while other threads may be waiting to read."""
    cube = write("a", rng.integers(0, 9, (LINES, SAMPLES, BANDS)).astype("f4"), "bip", file_compression=1)
    for _ in range(6):
        run("a.hdr --columns 2 --threads 8 -o c.npy")
    np.testing.assert_allclose(np.load("c.npy")[0], np.cov(cube[:, :2].reshape(-1, BANDS).T), atol=1e-11)


@pytest.mark.parametrize(("interleave", "method"), [("bil", "mf"), ("bip", "rx"), ("bsq", "mf")])
def test_scores(rng, interleave, method):
    cube = write("a", awkward(rng, "f4"), interleave, fill=FILL)
    mask = write("m", (rng.random((LINES, SAMPLES)) < 0.9).astype("u1"))[..., 0] > 0
    target = rng.uniform(0, 1000, BANDS)
    np.savetxt("t.txt", target)
    flags = f"--method {method}" + (" --target t.txt" if method == "mf" else "")
    command, _ = in_strips(f"detect a.hdr {flags} --columns 1 --mask m.hdr --threads 2", "s.img")
    done = run(f"{command} -o s.img")
    live = np.arange(BANDS) != 9
    expected = np.full((LINES, SAMPLES), np.nan)
    for column in set(range(3, SAMPLES)) - {60}:
        used = mask[:, column] & (cube[:, column, live] != FILL).all(axis=1)
        pixels = cube[used, column][:, live].astype(float)
        z, d = pixels - pixels.mean(axis=0), target[live] - pixels.mean(axis=0)
        inverse = np.linalg.inv(np.cov(pixels.T))
        rx = np.einsum("pi,ij,pj->p", z, inverse, z)
        expected[used, column] = rx if method == "rx" else z @ inverse @ d / (d @ inverse @ d)
    scores = np.fromfile("s.img", "f4").reshape(LINES, SAMPLES)
    np.testing.assert_allclose(scores, expected, atol=1e-6 * np.nanmax(abs(expected)))
    assert f"{np.isfinite(expected).sum()} pixels used" in done.stderr


@pytest.mark.parametrize(("interleave", "order"), [("bil", 0), ("bsq", 1)])
def test_many_narrow_strips_come_from_a_copy(rng, interleave, order, monkeypatch):
    cube = write("a", with_fill(rng, scene(rng, (LINES, 5000, 12), "f4")), interleave, order, fill=FILL)
    command = "a.hdr --columns 7 --samples 9-4990 --bands 2-5,7-12 --threads 1"
    command += " --memory 3M -v"
    assert "copying it by strips" in run(f"{command} -o copied.npy").stderr
    chosen = np.delete(cube[:, 8:4990], [0, 5], axis=2).astype(float)
    for group, matrix in enumerate(np.load("copied.npy")):
        pixels = chosen[:, 7 * group : 7 * group + 7].reshape(-1, 10)
        check_close(matrix, np.cov(pixels[(pixels != FILL).all(axis=1)].T), 1e-11)
    monkeypatch.setenv("TMPDIR", "missing")
    assert "copying" not in run(f"{command} -o direct.npy").stderr
    np.testing.assert_allclose(np.load("direct.npy"), np.load("copied.npy"), atol=1e-7)

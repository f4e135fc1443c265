"""The covariance of one cube: its values, its formats, its budget and its messages."""

import itertools
import json
import os
import pty
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from cubes import AXES, TYPES, noise, read_header, scene, write, write_endless
from oracle import check, check_matrix, statistics
from program import cpu_only, least_memory, refused, result, run, start


@pytest.mark.parametrize("dtype", TYPES)
def test_every_layout(rng, dtype):
    cube = noise(rng, (23, 37, 19), dtype)
    layouts = list(itertools.product(AXES, (0, 1)))
    for interleave, order in layouts:
        write(f"{interleave}{order}", cube, interleave, order)
    lines = run(" ".join(f"{i}{o}.hdr" for i, o in layouts) + " -o -").stdout.splitlines()
    assert len(lines) == len(layouts)
    for line in lines:
        check(json.loads(line), statistics(cube))


@pytest.mark.parametrize("shape", [(1, 2, 1), (2, 1, 3), (1, 700, 2), (700, 1, 33), (3, 3, 130)])
def test_odd_shapes(rng, shape):
    cube = write("a", noise(rng, shape, "u2"))
    check(result("a.hdr --ddof 0"), statistics(cube, ddof=0))


@pytest.mark.parametrize("interleave", AXES)
def test_same_bits_whatever_the_plan(rng, interleave):
    expected = statistics(write("a", noise(rng, (3, 20000, 40)), interleave))
    for flags in (least_memory("a.hdr"), "--threads 1", "--threads 7", "--cpu-kernel plain"):
        check(result(f"a.hdr {flags}"), expected)


@cpu_only
def test_a_block_can_be_less_than_a_line(rng):
    write("a", noise(rng, (3, 20000, 40)))
    plan = run(f"info a.hdr {least_memory('a.hdr')}").stdout
    assert int(re.search(r"blocks of 1 lines x (\d+) samples", plan)[1]) < 20000


@cpu_only
def test_floats_repeat(rng):
    write("a", noise(rng, (200, 100, 12), "f4"))
    assert result("a.hdr --threads 5")["covariance"] == result("a.hdr --threads 5")["covariance"]


@pytest.mark.parametrize(
    ("dtype", "mean"), [("f4", 1e6), ("f8", 1e14), ("i4", -(2**31) + 9), ("i8", -(2**62)), ("u8", 2**64 - 99)]
)
def test_large_mean(rng, dtype, mean):
    cube = write("a", rng.integers(0, 9, (60, 50, 5)).astype(dtype) + np.array(mean, dtype))
    check(result("a.hdr --threads 3"), statistics(cube))
    check(result("a.hdr --precision single"), statistics(cube), 1e-5)


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_single_precision_with_a_hot_first_pixel(rng, dtype):
    cube = scene(rng, (300, 300, 6), dtype)
    cube[0, 0] = 32000
    check(result_of(cube, "--precision single"), statistics(cube), 1e-5)


def result_of(cube, flags):
    write("a", cube)
    return result(f"a.hdr {flags}")


@pytest.mark.parametrize(("size", "flags"), [(1e30, "--precision single --cpu-kernel plain"), (1e200, "")])
def test_overflow_is_an_error(rng, size, flags):
    write("a", noise(rng, (9, 9, 3), "f8") * size)
    refused(f"a.hdr -o c.bin {flags}", 1, "overflow")


def test_constant_band_is_exactly_zero(rng):
    cube = noise(rng, (40, 40, 3), "f8")
    cube[..., 1] = 0.1
    assert result_of(cube, "--threads 3")["covariance"][1] == [0, 0, 0]


def test_every_format_reads_back(rng):
    expected = statistics(write("a", noise(rng, (9, 9, 4)), wavelength=[400, 500, 600, 700.5]))
    names = ["c.bin", "c.IMG", "c.dat", "c.npy", "c.csv", "c.json", "c.hcs", "c.png", "c.html"]
    run("a.hdr " + " ".join(f"-o {name}" for name in names))
    assert set(os.listdir()) == {"a.hdr", "a.img", "c.bin.hdr", "c.IMG.hdr", "c.dat.hdr", *names}
    for name in names[:3]:
        check_matrix(np.fromfile(name, "<f8").reshape(4, 4), expected)
    check_matrix(np.load("c.npy"), expected)
    check_matrix(np.loadtxt("c.csv", delimiter=","), expected)
    check(result("merge c.hcs"), expected)
    assert Path("c.png").read_bytes().startswith(b"\x89PNG")
    assert "</html>" in Path("c.html").read_text()
    header = read_header("c.bin")
    assert [header[key] for key in ("samples", "lines", "bands", "pixel count")] == ["4", "4", "1", "81"]
    assert [float(value) for value in header["mean"].strip("{}").split(",")] == list(expected.mean)
    found = json.loads(Path("c.json").read_text())
    check(found, expected)
    facts = {"format": 1, "input": "a.hdr", "rejected": 0, "ddof": 1, "dead_bands": [], "bytes": 648}
    assert found == found | facts | {"bands": [1, 2, 3, 4], "wavelengths": [400, 500, 600, 700.5]}


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("a.hdr", "c.html"),
        ("a.hdr --columns 9 --matrix inverse --shrinkage 0.1", "c.npy"),
        ("a.hdr --columns 9 --checkpoint k.hcs", "c.npy"),
        ("a.hdr --noise lower --precision single", "c.npy"),
        ("merge a.hcs", "c.png"),
        ("pca a.hdr", "c.img"),
        ("mnf a.hdr", "c.img"),
        ("mnf a.hdr --stats a.hcs --noise-stats a.hcs", "c.img"),
        ("detect a.hdr --stats a.hcs", "c.tif"),
        ("detect a.hdr --columns 9 --shrinkage 0.1", "c.img"),
    ],
)
def test_the_named_minimum_works(rng, command, output):
    write("a", noise(rng, (20, 27, 380)))
    if "a.hcs" in command:
        run("a.hdr -o a.hcs")
    memory = least_memory(command, output)
    run(f"{command} -o {output} {memory}")
    assert Path(output).stat().st_size > 0


@cpu_only
@pytest.mark.parametrize("bands", [20, 35, 50, 65, 80])
def test_the_named_minimum_works_with_many_threads(rng, bands):
    write("a", noise(rng, (90, 32, bands)))
    command = "detect a.hdr --columns 1 --threads 32"
    assert "32 groups" in run(f"{command} -o c.img {least_memory(command, 'c.img')}").stderr


@cpu_only
def test_peak_memory_is_within_the_budget(rng):
    write("a", noise(rng, (200, 200, 50)))
    assert 0 < result("a.hdr --memory 2M --threads 8")["peak_bytes"]["host"] <= 2 << 20


def test_info_and_devices(rng):
    write("a", noise(rng, (7, 9, 4)), "bsq", fill=-5)
    shown = run("info a.img --bands 1,3-4 --lines 2-3").stdout
    for part in ("7 lines x 9 samples x 4 bands, int16, BSQ", "value: -5", "lines 2-3", "(1,3-4)", "plan:"):
        assert part in shown
    assert re.match(r"cpu: \d+ usable cores, integer kernel \w+, BLAS kernel \w+\n.", run("devices").stdout)


def test_summary_and_quiet(rng):
    cube = noise(rng, (7, 9, 4), "f4")
    cube[0, 0, 0] = np.nan
    write("a", cube)
    done = run("a.hdr -o c.bin")
    summary = r"hsicov: 62 pixels used, 1 skipped, 4 bands, \S+, [\d.]+ s, [\d.]+ GB/s"
    assert re.fullmatch(summary, done.stderr.splitlines()[-1]) and not done.stdout
    assert not run("a.hdr -o c.bin -q --lines 1-1 --samples 2-4").stderr


@pytest.mark.parametrize(
    ("command", "status", "phrase"),
    [
        ("a.hdr", 2, "no output"),
        ("-o c.bin", 2, "no input"),
        ("a.hdr -o c.txt", 2, "c.txt"),
        ("a.hdr -o c.bin --memroy 1G", 2, "--memory"),
        ("b.hdr -o c.bin", 1, "b.hdr"),
        ("a.hdr -o c.bin --device gpu:15", 3, "hsicov: "),
    ],
)
def test_statuses(rng, command, status, phrase):
    write("a", noise(rng, (7, 9, 4)))
    refused(command, status, phrase)


def test_progress_on_a_terminal():
    write_endless("a")
    terminal, device = pty.openpty()
    process = start("a.hdr -o c.bin --threads 1", stderr=device)
    os.close(device)
    shown = b""
    while b"left" not in shown:
        shown += os.read(terminal, 4096)
    process.terminate()
    assert process.wait() == -signal.SIGTERM
    os.close(terminal)
    assert re.search(rb"\rhsicov: +\d+%, \d+:\d\d:\d\d left", shown)

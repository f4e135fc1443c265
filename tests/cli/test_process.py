"""Closed standard streams, signals at any moment, and the order of writes that a power cut needs."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from cubes import scene, write
from program import (
    HANG_SECONDS,
    MPI_ENVIRONMENT,
    MPI_PROGRAM,
    execute,
    needs_mpi,
    refused,
    run,
    snapshot,
    start,
    words,
)

needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


@pytest.fixture(autouse=True)
def cubes(scratch, rng):
    for name in "abc":
        write(name, scene(rng, (60, 60, 12)))


def closing(*streams):
    return {"preexec_fn": lambda: [os.close(stream) for stream in streams]}


@pytest.mark.parametrize("streams", [(0,), (1,), (2,), (1, 2), (0, 1, 2)])
@pytest.mark.parametrize("command", ["a.hdr -o r.bin -o r.hcs -o r.npy", "pca a.hdr -o r.img -o r.tif"])
def test_closed_streams_change_no_output(command, streams):
    run(command)
    expected = snapshot()
    run(f"{command} -v", **closing(*streams))
    assert snapshot() == expected


@pytest.mark.parametrize("command", ["a.hdr -o r.bin -o -", "pca a.hdr -o -", "info a.hdr", "--version"])
def test_closed_standard_output_is_an_error(command):
    refused(command, 1, "standard output", **closing(1))


def test_closed_standard_input_is_no_list():
    refused("--list - -o {name}.bin", 2, "standard input", **closing(0))


@pytest.mark.parametrize(
    "command",
    [
        "a.hdr -o r.npy -o r.hcs",
        "a.hdr --columns 1 -o r.npy",
        "a.hdr b.hdr c.hdr -o r-{name}.npy",
        "a.hdr b.hdr c.hdr -o r-{name}.npy --checkpoint k.hcs",
        "a.hdr b.hdr c.hdr --pool -o r.npy",
        "merge s.hcs -o r.npy",
        "pca a.hdr -o r.img",
        "mnf a.hdr -o r.img",
        "detect a.hdr --columns 2 -o r.img",
        "detect a.hdr --method ace --target t.txt -o r.img",
        "info a.hdr",
        "devices",
    ],
)
def test_signals_at_random_moments(rng, command):
    """The run ends by the signal or in success, and each output is whole or missing."""
    run("a.hdr --columns 1 -o s.hcs")
    Path("t.txt").write_text("8000\n" * 12)
    inputs, began = snapshot(), time.monotonic()
    run(command)
    seconds, whole = time.monotonic() - began, snapshot()
    for moment in rng.uniform(0, seconds, 12):
        for output in set(Path().iterdir()) - set(inputs):
            output.unlink()
        stop = rng.choice([signal.SIGINT, signal.SIGTERM])
        process = start(command, stdout=subprocess.DEVNULL)
        time.sleep(moment)
        process.send_signal(stop)
        assert process.wait(HANG_SECONDS) in (0, -stop), process.stderr.read()
        assert "Sanitizer" not in process.stderr.read()
        found = snapshot()
        found.pop(Path("k.hcs"), None)
        assert found.items() <= whole.items() and (process.returncode or found == whole)


def disk_calls(command):
    """A letter for each call: d syncs data, r renames, f syncs a folder, and u removes."""
    calls = {"fdatasync": "d", "rename": "r", "fsync": "f", "unlink": "u"}
    tracer = ["strace", "-o", "trace", "-e", "trace=/^(f(data)?sync|rename|unlink)"]
    execute([*tracer, *words(command)], env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"})
    return "".join(
        calls[name] for name in re.findall(f"^({'|'.join(calls)})", Path("trace").read_text(), re.M)
    )


@needs_strace
@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("a.hdr -o r.bin -o r.hcs", 3),
        ("merge s.hcs -o r.npy", 1),
        ("pca a.hdr -o r.img -o r.tif -o r.json", 4),
    ],
)
def test_sync_puts_all_data_on_the_disk_before_any_name(command, files):
    run("a.hdr -o s.hcs")
    assert disk_calls(command) == "r" * files
    assert disk_calls(command) == "d" * files + "r" * files
    assert disk_calls(f"{command} --no-sync") == "r" * files
    assert disk_calls(f"{command} --sync") == "d" * files + "rf" * files


@needs_strace
def test_a_checkpoint_is_synced_and_outlasts_the_wait_for_its_outputs():
    assert re.fullmatch("(drf){2,}u", disk_calls("a.hdr -o r.npy --checkpoint k.hcs --checkpoint-seconds 0"))
    assert np.load("r.npy").shape == (12, 12)


@needs_mpi
@needs_compiler
def test_mpi_without_threads_is_refused():
    Path("single.c").write_text("""
        int PMPI_Init_thread(int *, char ***, int, int *);
        int MPI_Init_thread(int *argc, char ***argv, int wanted, int *granted)
        {
            return PMPI_Init_thread(argc, argv, 0, granted);
        }""")
    execute(["cc", "-shared", "-fPIC", "single.c", "-o", "single.so"])
    environment = os.environ | MPI_ENVIRONMENT | {"ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0"}
    rank = ["env", "LD_PRELOAD=./single.so", *words("a.hdr -o r.npy", MPI_PROGRAM)]
    assert "allows no threads" in execute(["mpirun", "-n", "1", *rank], 1, env=environment).stderr
    assert not Path("r.npy").exists()

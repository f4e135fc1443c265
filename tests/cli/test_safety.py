"""No input is changed, and an output appears whole or not at all."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cubes import scene, write, write_endless
from program import HANG_SECONDS, PROGRAM, cpu_only, refused, run, start, start_reading, wait_until, words

STOPS = [signal.SIGINT, signal.SIGTERM]


@pytest.fixture(autouse=True)
def cube(scratch, rng):
    return write("a", scene(rng, (30, 30, 20)))


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(("victim", "name"), [("a.img", "c.bin"), ("a.hdr", "c.bin.hdr"), ("m.img", "c.bin")])
def test_output_that_is_a_link_to_an_input(link, victim, name):
    write("m", np.ones((30, 30), "u1"))
    link(victim, name)
    refused("a.hdr --mask m.hdr -o c.bin", 2, "overwrite the input")


@pytest.mark.parametrize(
    "command",
    [
        "a.hdr -o here/a.img",
        "a.hdr -o {name}.img",
        "a.hdr -o c.bin --checkpoint a.img",
        "a.hdr b.hdr --pool -o b.img",
        "pca a.hdr -o a.img",
        "pca a.hdr --stats s.hcs -o s.hcs",
        "merge s.hcs -o here/s.hcs",
        "--list list.csv -o list.csv",
    ],
)
def test_output_on_an_input(cube, command):
    os.symlink(".", "here")
    write("b", cube[::-1])
    Path("s.hcs").write_text("sums")
    Path("list.csv").write_text("a.hdr\n")
    refused(command, 2, "overwrite the input")


def test_outputs_on_each_other():
    os.symlink("c.npy", "link.csv")
    refused("a.hdr -o c.bin -o ./c.bin", 2, "twice")
    refused("a.hdr -o c.hcs --checkpoint c.hcs", 2, "both")
    refused("a.hdr -o c.npy -o link.csv", 2, "twice")


@pytest.mark.parametrize(
    "command",
    [
        "big.hdr -o c.npy -o none/c.bin",
        "big.hdr -o folder.hcs",
        "big.hdr -o c.bin --checkpoint none/k.hcs",
        "pca big.hdr -o none/c.tif",
        "pca big.hdr -o c.img",
        "mnf big.hdr -o none/c.json",
    ],
)
def test_unwritable_output_is_found_first(command):
    write_endless("big")
    os.mkdir("folder.hcs")
    os.mkdir("c.img.hdr")
    before = set(os.listdir())
    assert "cannot be written" in run(command, 1).stderr
    assert set(os.listdir()) == before


@pytest.mark.parametrize(
    "command",
    [
        "a.hdr -o c.bin",
        "a.hdr -o c.hcs",
        "a.hdr -o c.png -o c.csv",
        "pca a.hdr -o c.img",
        "pca a.hdr -o c.tif",
    ],
)
def test_file_size_limit(command):
    run(f"{command} --lines 1-20")
    refused(command, 1, "c.", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))


def test_full_standard_output():
    with open("/dev/full", "w") as full:
        done = subprocess.run(words("a.hdr -o -"), stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "standard output" in done.stderr


@pytest.mark.parametrize("stop", [*STOPS, signal.SIGKILL])
@pytest.mark.parametrize("command", ["{} -o c.bin -o c.hcs", "pca {} -k 1 -o c.bin"])
def test_signal_leaves_the_earlier_output(command, stop):
    write_endless("big")
    run(command.format("a.hdr"))
    names, earlier = set(os.listdir()), Path("c.bin").read_bytes()
    process = start_reading(command.format("big.hdr"))
    process.send_signal(stop)
    assert process.wait(HANG_SECONDS) == -stop
    assert set(os.listdir()) == names and Path("c.bin").read_bytes() == earlier


@pytest.mark.parametrize("stop", STOPS)
@pytest.mark.parametrize("flags", ["--list pipe", "-c pipe", "--list -"])
def test_signal_while_waiting_for_settings(flags, stop):
    os.mkfifo("pipe")
    process = start(f"{flags} -o c.bin", stdin=subprocess.PIPE)
    # Each of these returns only once the program is at the other end.
    with process.stdin if flags.endswith("-") else open("pipe", "w") as pipe:
        pipe.write("\n" * 100000)
        pipe.flush()
        process.send_signal(stop)
        assert process.wait(HANG_SECONDS) == -stop
    assert set(os.listdir()) == {"a.hdr", "a.img", "pipe"}


@pytest.mark.parametrize("stop", STOPS)
def test_signal_while_standard_output_is_blocked(stop):
    process = start("a.hdr --columns 1 -o - -o c.bin", stdout=subprocess.PIPE)
    assert process.stdout.read(1) == "{"
    process.send_signal(stop)
    assert process.wait(HANG_SECONDS) == -stop
    assert set(os.listdir()) == {"a.hdr", "a.img"}


@pytest.mark.parametrize(
    "command",
    ["pipe.hdr", "pipe.img", "a.hdr --mask pipe.img", "merge pipe.img", "detect a.hdr --stats pipe.img"],
)
def test_a_pipe_is_no_input(command):
    os.mkfifo("pipe.img")
    Path("pipe.hdr").write_text(Path("a.hdr").read_text())
    refused(f"{command} -o c.bin", 1, "pipe")


def test_input_that_shrinks():
    write_endless("big")
    process = start_reading("big.hdr -o c.bin")
    os.truncate("big.img", 1000)
    wait_until(lambda: process.poll() is not None)
    assert process.returncode == 1 and "big.img" in process.stderr.read()
    assert not Path("c.bin").exists()


@pytest.mark.skipif(b"__asan_init" in PROGRAM.read_bytes(), reason="ASan needs terabytes of addresses")
@cpu_only
@pytest.mark.parametrize("command", ["--matrix inverse -o c.npy", "-o c.html", "pca -o c.json"])
def test_algebra_does_not_hang_under_an_address_limit(command):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (150 << 20, 150 << 20))

    assert "ulimit -v" in run(f"{command} a.hdr --threads 1", 1, preexec_fn=limit).stderr

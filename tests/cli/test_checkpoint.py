"""A run that is stopped goes on from its checkpoint. It is stopped on the CPU, and resumed on any device."""

import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from cubes import FILL, scene, with_fill, write
from oracle import check, check_groups, check_matrix, column_labels, side_by_side, statistics
from program import HANG_SECONDS, least_memory, refused, result, run, start, start_reading, wait_until

SAVING = "--checkpoint k.hcs --checkpoint-seconds 0"
SLOWLY = "--device cpu --cpu-kernel plain --threads 2"
CHECKPOINT = Path("k.hcs")
TRIES = 50  # a run may finish before its signal comes


def long_cube(rng, name, dtype="i2", lines=3000):
    """Has a dead band, and one that comes alive after the first checkpoints."""
    cube = with_fill(rng, np.tile(scene(rng, (lines // 10, 100, 32), dtype), (10, 1, 1)))
    cube[..., 5] = cube[: lines // 5, :, 2] = FILL
    return write(name, cube, fill=FILL)


def interrupt(command, ready=CHECKPOINT.exists):
    """Leaves a checkpoint of a run that has not finished."""
    command = f"{command} {SAVING} {SLOWLY}"
    memory = least_memory(command)
    for _ in range(TRIES):
        for output in Path().glob("*.npy"):
            output.unlink()
        process = start(f"{command} {memory}")
        wait_until(lambda process=process: ready() or process.poll() is not None)
        process.terminate()
        assert process.wait(HANG_SECONDS) in (0, -signal.SIGTERM), process.stderr.read()
        if CHECKPOINT.exists():
            return
    pytest.fail("no run left a checkpoint")


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_stopped_at_random_moments(rng, stop):
    a, b = long_cube(rng, "a"), long_cube(rng, "b")
    expected = statistics(side_by_side(a, b), FILL)
    command = "a.hdr b.hdr --pool -o c.npy " + (SAVING if stop == signal.SIGKILL else "--checkpoint k.hcs")
    stops = 0
    while stops < 20:
        process = start_reading(f"{command} {SLOWLY} --memory 2M")
        time.sleep(rng.uniform(0, 0.012))
        process.send_signal(stop)
        assert process.wait(HANG_SECONDS) in (0, -stop), process.stderr.read()
        stops += process.returncode == -stop
        if Path("c.npy").exists():
            check_matrix(np.load("c.npy"), expected)
            os.remove("c.npy")
    found = result(command)
    check(found, expected)
    assert found["count"] + found["rejected"] == 600000 and not CHECKPOINT.exists()


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_nothing_is_read_again(rng, dtype):
    cube = long_cube(rng, "a", dtype, 1500)
    interrupt("a.hdr -o c.npy")
    found = result(f"a.hdr {SAVING}")
    check(found, statistics(cube, FILL))
    saved = int(re.search(r"resuming after (\d+) lines", found["said"])[1])
    assert saved > 0 and found["bytes"] == cube[saved:].nbytes
    assert not CHECKPOINT.exists()


def test_groups_and_noise(rng):
    cube = long_cube(rng, "a", lines=1500)
    command = "a.hdr --columns 40 --noise lowerleft"
    interrupt(f"{command} -o c.npy")
    check_groups(result(f"{command} {SAVING}"), cube, column_labels(cube, 40), fill=FILL, noise="lowerleft")


def test_other_work_is_refused(rng):
    write("b", long_cube(rng, "a", lines=1500)[::-1], fill=FILL)
    interrupt("a.hdr -o c.npy")
    changes = [
        "--bands 1-4",
        "--lines 1-900",
        "--nodata none",
        "--shard 1/2",
        "--noise lower",
        "--columns 50",
    ]
    for command in ["b.hdr", "a.hdr b.hdr --pool", *(f"a.hdr {change}" for change in changes)]:
        refused(f"{command} -o x.npy {SAVING}", 1, "k.hcs", "does not match")
    os.utime("a.img", (1, 1))
    refused(f"a.hdr -o x.npy {SAVING}", 1, "does not match")


@pytest.mark.parametrize("first, then", [("--bands all", ""), ("", "--bands all")])
def test_another_rule_for_bad_bands_is_refused(rng, first, then):
    """Release 1.1 summed as --bands all does. Going on would drop the saved pixels, as band 6 comes alive."""
    cube = write("a", long_cube(rng, "a", lines=1500), fill=FILL, bbl=[int(band != 5) for band in range(32)])
    interrupt(f"a.hdr {first} -o c.npy")
    refused(f"a.hdr {then} -o c.npy {SAVING}", 1, "does not match", "bad bands")
    assert result(f"a.hdr {first} {SAVING}")["count"] == statistics(cube, FILL).count


def test_another_file_is_never_taken_for_a_checkpoint(rng):
    write("a", scene(rng, (9, 9, 3)))
    CHECKPOINT.write_text("notes")
    refused(f"a.hdr -o c.npy {SAVING}", 1, "not an .hcs file")
    run("a.hdr -o c.npy")
    run(f"a.hdr -o c.npy --skip-existing {SAVING}")
    assert CHECKPOINT.read_text() == "notes"


def test_batch_goes_on_from_its_cube(rng):
    cubes = {name: long_cube(rng, name, lines=1500) for name in "abc"}
    command = "a.hdr b.hdr c.hdr -o {name}.npy"
    interrupt(command, lambda: Path("b.npy").exists() and CHECKPOINT.exists())
    first = os.stat("a.npy").st_ino
    assert "were done already" in run(f"{command} {SAVING}").stderr
    assert os.stat("a.npy").st_ino == first and not CHECKPOINT.exists()
    for name, cube in cubes.items():
        check_matrix(np.load(f"{name}.npy"), statistics(cube, FILL))


def test_batch_of_small_cubes_always_keeps_its_place(rng):
    cubes = [write(f"{number}", scene(rng, (9, 9, 3))) for number in range(300)]
    command = " ".join(f"{number}.hdr" for number in range(300)) + " -o {name}.npy --checkpoint k.hcs"
    for done in range(10, 70, 10):
        process = start(f"{command} --device cpu")
        wait_until(Path(f"{done}.npy").exists)
        process.kill()
        process.wait()
        assert CHECKPOINT.exists() or Path("299.npy").exists()
    os.remove("298.hdr")
    assert "1 of 300 cubes failed" in run(command, 1).stderr and not CHECKPOINT.exists()
    for number in (*range(298), 299):
        check_matrix(np.load(f"{number}.npy"), statistics(cubes[number]))


@pytest.mark.parametrize("removed", [False, True])
def test_batch_gets_past_a_bad_cube_that_it_was_stopped_in(rng, removed):
    write("a", np.full((3000, 100, 32), FILL, "i2"), fill=FILL)
    cube = write("b", scene(rng, (9, 9, 3)))
    command = "a.hdr b.hdr -o {name}.npy"
    interrupt(command)
    if removed:
        os.remove("a.img")
    assert "1 of 2 cubes failed" in run(f"{command} {SAVING}", 1).stderr and not CHECKPOINT.exists()
    check_matrix(np.load("b.npy"), statistics(cube))


def test_batch_keeps_a_checkpoint_that_the_options_do_not_suit(rng):
    long_cube(rng, "a")
    long_cube(rng, "b")
    command = "a.hdr b.hdr -o {name}.npy"
    interrupt(command)
    saved = CHECKPOINT.read_bytes()
    for change, status in ("--bands 1-4", 1), ("--memory 1K", 2):
        assert "the batch stops here" in run(f"{command} {SAVING} {change}", status).stderr
        assert CHECKPOINT.read_bytes() == saved

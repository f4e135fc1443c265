"""Runs the program that $HSICOV names. A command is one string, split as a shell would."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ["HSICOV"]).resolve()
MPI_PROGRAM = PROGRAM.with_name("hsicov-mpi")
FLAGS = shlex.split(os.environ.get("HSICOV_TEST_FLAGS", "--device cpu"))
HANG_SECONDS = 120  # only so that a hang ends

cpu_only = pytest.mark.skipif(any("gpu" in flag for flag in FLAGS), reason="makes sense on the CPU only")
needs_gdal = pytest.mark.skipif(not shutil.which("gdal_translate"), reason="needs GDAL's programs")
needs_mpi = pytest.mark.skipif(not (MPI_PROGRAM.exists() and shutil.which("mpirun")), reason="needs MPI")

# Open MPI leaks, and refuses root and more ranks than cores unless it is told otherwise.
MPI_ENVIRONMENT = {
    "ASAN_OPTIONS": "detect_leaks=0",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}

RUNNERS = {"sh": ["bash", "-eo", "pipefail", "-c"], "python": [sys.executable, "-c"]}

started = []


def words(command, program=PROGRAM):
    """The extra flags come first, so that a test's own win."""
    given = shlex.split(command)
    at = int(given[0] in ("info", "pca", "mnf", "detect", "classify", "plume"))
    extra = [] if given[0] in ("merge", "devices") else FLAGS
    return [str(program), *given[:at], *extra, *given[at:]]


def execute(arguments, status=0, **options):
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=HANG_SECONDS, **options)
    assert done.returncode == status, f"{shlex.join(arguments)}\n{done.stderr}"
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def run(command, status=0, **options):
    return execute(words(command), status, **options)


def mpirun(command, status=0, ranks=3):
    arguments = ["mpirun", "-n", str(ranks), *words(command, MPI_PROGRAM)]
    return execute(arguments, status, env=os.environ | MPI_ENVIRONMENT)


def result(command):
    """The JSON of a run, with its messages under "said"."""
    done = run(f"{command} -o -")
    return json.loads(done.stdout) | {"said": done.stderr}


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(command, status, *phrases, **options):
    """Checks that the run fails, says why, and changes no file."""
    before = snapshot()
    said = run(command, status, **options).stderr
    assert said.startswith("hsicov: ")
    for phrase in phrases:
        assert phrase in said
    assert snapshot() == before
    return said


def least_memory(command, output="-"):
    """The flag for the minimum that the program names."""
    said = run(f"{command} -o {output} --memory 1K", 2).stderr
    return "--memory " + re.search(r"the minimum is (\d+M)", said)[1]


def start(command, **options):
    options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True} | options
    started.append(subprocess.Popen(words(command), **options))
    return started[-1]


def start_reading(command, **options):
    """Returns once the outputs are open and the plan is made."""
    process = start(f"{command} -v", **options)
    assert any("plan:" in line for line in process.stderr)
    return process


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def end_started():
    while started:
        with started.pop() as process:
            process.kill()


def run_page(name):
    """Runs the sh and python blocks of a page of the manual, and returns what they print.

    Blocks that need a missing program are left out, and so are Slurm's, which are marked bash.
    """
    os.symlink(ROOT / "data", "data")
    environment = os.environ | MPI_ENVIRONMENT | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    printed = ""
    for language, block in re.findall(
        r"^```(\w*)\n(.*?)^```", (ROOT / "docs" / name).read_text(), re.M | re.S
    ):
        tools = re.findall(r"\b(gdal\w+|mpirun|hsicov-mpi|parallel)\b", block)
        if language in RUNNERS and all(shutil.which(tool, path=environment["PATH"]) for tool in tools):
            printed += execute([*RUNNERS[language], block], env=environment).stdout
    return printed

"""Installs the build into a prefix, moves that, and uses it as other projects would."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["HSICOV_BUILD"])
CUBE = SOURCE / "data" / "example.hdr"


def run(*words, **environment):
    words = [str(word) for word in words]
    done = subprocess.run(words, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def only(prefix, name):
    (path,) = prefix.rglob(name)
    return path


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def pixels():
    values = (
        np.fromfile(CUBE.with_suffix(".img"), "<i2").reshape(48, 36, 40).transpose(0, 2, 1).reshape(-1, 36)
    )
    return values[(values != -9999).all(1)].astype("f8")


def check_variances(text, pixels):
    table = np.loadtxt(text.splitlines())
    np.testing.assert_allclose(table[:, 1:].T, [pixels.mean(0), pixels.var(0, ddof=1)], rtol=1e-13)


def test_the_program_finds_its_modules(prefix, pixels, tmp_path):
    program = prefix / "bin" / "hsicov"
    run(program, CUBE, "-o", tmp_path / "cov.npy")
    np.testing.assert_allclose(np.load(tmp_path / "cov.npy"), np.cov(pixels.T), rtol=1e-9)
    run(program, "pca", CUBE, "-k", "2", "-o", tmp_path / "pca.tif")
    assert ("no GPU module" in run(program, "devices")) != (BUILD / "hsicov-gpu.so").exists()
    assert "gpu\\-memory" in only(prefix, "hsicov.1").read_text()
    assert "--gpu-memory" in only(prefix, "completions/hsicov").read_text()


def test_nothing_looks_for_libraries_in_the_current_folder(prefix):
    files = [*prefix.glob("bin/*"), *prefix.rglob("*.so")]
    for file in files + [BUILD / file.name for file in files]:
        for paths in re.findall(r"R(?:UN)?PATH.*\[(.*)\]", run("readelf", "-d", file)):
            assert all(path.startswith(("/", "$ORIGIN")) for path in paths.split(":")), (file, paths)


def test_a_client_builds_with_pkg_config(prefix, pixels, tmp_path):
    folder = only(prefix, "hsicov.pc").parent
    flags = run("pkg-config", "--cflags", "--libs", "hsicov", PKG_CONFIG_PATH=str(folder)).split()
    source = SOURCE / "examples" / "variances.c"
    run("cc", source, *flags, *os.environ["CFLAGS"].split(), "-o", tmp_path / "variances")
    check_variances(run(tmp_path / "variances", CUBE, LD_LIBRARY_PATH=str(folder.parent)), pixels)


def test_a_client_builds_with_cmake_and_reads_geotiff(prefix, pixels, tmp_path):
    run("cmake", "-S", SOURCE / "examples", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    run("gdal_translate", "-q", CUBE.with_suffix(".img"), tmp_path / "cube.tif")
    check_variances(run(tmp_path / "variances", tmp_path / "cube.tif"), pixels)


def test_the_library_exports_its_header_and_neither_prints_nor_exits(prefix):
    library = only(prefix, "libhsicov.so")
    declared = set(re.findall(r"\b(hsicov_\w+)\(", only(prefix, "hsicov.h").read_text()))
    assert set(re.findall(r" [^A] (\w+)", run("nm", "-D", "--defined-only", library))) == declared
    used = set(re.findall(r" U (\w+)", run("nm", "-D", "--undefined-only", library)))
    assert not used & {
        "stdout",
        "stderr",
        "printf",
        "puts",
        "exit",
        "_exit",
        "setenv",
        "openblas_set_num_threads",
    }


def test_no_package_is_made_without_its_dependencies(tmp_path):
    hidden = ";".join([*os.get_exec_path(), "/bin", "/usr/bin"])
    words = ["cpack", "-G", "DEB", "-B", tmp_path, "-D", f"CMAKE_IGNORE_PATH={hidden}"]
    done = subprocess.run(words, cwd=BUILD, capture_output=True, text=True)
    assert done.returncode and "install dpkg-dev" in done.stderr
    assert not list(tmp_path.glob("*.deb"))

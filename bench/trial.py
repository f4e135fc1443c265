"""Runs hsicov and its peers on one scene."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from measure import Command, Kind, Row, print_rows, time_rows
from oracle import Oracle
from peers import CLASS_COMPONENTS, COMPONENTS, PEERS, RASTER_TASKS, target_of, training_of
from scenes import Scene
from suites import Case, Ceiling

PEER_SCRIPT = Path(__file__).with_name("peers.py")
TASK_WORDS = {
    "covariance": [],
    "columns": ["--columns", "1"],
    "pca": ["pca", "-k", str(COMPONENTS)],
    "rx": ["detect", "--method", "rx"],
    "mf": ["detect", "--method", "mf"],
    "mf-columns": ["detect", "--method", "mf", "--columns", "1"],
    "classify": ["classify", "-k", str(CLASS_COMPONENTS)],
}
# Its arguments are a folder, and then hsicov with its flags.
SHELL_LOOP = 'cd "$1" && shift && for cube in copy*.hdr; do "$@" "$cube" -o "out/{name}.bin" || exit; done'


@dataclass(frozen=True)
class Settings:
    hsicov: Path
    python: str  # runs the peers
    peers: frozenset[str]
    repeats: int
    kernel: str  # the CPU's best for integers
    blas_kernel: str  # the best of OpenBLAS's


class Trial:
    def __init__(self, settings: Settings, case: Case, scene: Scene, folder: Path) -> None:
        self.settings, self.case, self.scene, self.folder = settings, case, scene, folder
        chosen = replace(scene, tile=scene.tile[..., case.first_band - 1 :])
        self.oracle = Oracle(chosen)
        self.task_words = TASK_WORDS[case.task]
        if case.first_band > 1:
            self.task_words = [*self.task_words, "--bands", f"{case.first_band}-{scene.cube.shape[2]}"]
        self.out, self.target = folder / "out", folder / f"target{case.first_band}.txt"
        np.savetxt(self.target, target_of(chosen.tile.shape[2]))
        self.training = folder / "training.npy"
        if case.task == "classify":
            np.save(self.training, training_of(*scene.cube.shape[:2])[..., None])
        self.inputs = [scene.cube.header] if case.copies == 1 else self.copy_scene()
        suffix = ".img" if case.task in RASTER_TASKS else ".bin"
        self.outputs = [self.out / (header.stem.split(".")[0] + suffix) for header in self.inputs]

    def copy_scene(self) -> list[Path]:
        headers = [self.folder / f"copy{i:03}.hdr" for i in range(self.case.copies)]
        for header in headers:
            shutil.copyfile(self.scene.cube.header, header)
            shutil.copyfile(self.scene.cube.data, header.with_suffix(".img"))
        return headers

    def prepare(self) -> None:
        """So that no run pays for replacing an earlier output, or passes on the strength of one."""
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        if self.case.cold:
            with self.scene.cube.data.open("rb") as file:
                os.fsync(file.fileno())  # dirty pages cannot be evicted
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        else:  # some systems drop pages that lie idle
            subprocess.run(self.reading(), check=True)

    def reading(self) -> Command:
        files = [header.with_suffix(self.scene.cube.data.suffix) for header in self.inputs]
        return [sys.executable, "-I", "-S", PEER_SCRIPT.with_name("read_only.py"), *files]

    def error(self) -> float:
        return float(np.max([self.oracle.error(self.case.task, output) for output in self.outputs]))

    def hsicov(self, flags: str) -> Row:
        mask: Command = ["--mask", self.scene.mask.header] if self.scene.mask else []
        output = self.out / "{name}.bin" if self.case.copies > 1 else self.outputs[0]
        target: Command = ["--target", self.target] if "mf" in self.task_words else []
        classes: Command = ["--classes", self.training] if self.case.task == "classify" else []
        words = [
            *self.task_words,
            *target,
            *classes,
            *flags.split(),
            *mask,
            *self.inputs,
            "-o",
            output,
            "-v",
        ]
        return Row(f"hsicov `{flags}`", Kind.HSICOV, [self.settings.hsicov, *words])

    def peer(self, name: str) -> Row:
        mask = [self.scene.mask.header] if self.scene.mask else []
        job: Command = [name, self.case.task, self.scene.cube.header, self.outputs[0], *mask]
        return Row(PEERS[name].title, Kind.PEER, [self.settings.python, PEER_SCRIPT, *job])

    def peers(self) -> list[Row]:
        if self.case.cold:
            dd = ["dd", f"if={self.scene.cube.data}", "of=/dev/null", "bs=4M"]
            return [Row("dd", Kind.PEER, dd, checked=False)]
        if self.case.copies > 1:
            loop: Command = ["sh", "-c", SHELL_LOOP, "sh", self.folder, self.settings.hsicov]
            return [Row("a shell loop", Kind.PEER, [*loop, *self.case.variants[-1].split()])]
        return [
            self.peer(name)
            for name in self.case.peers
            if name in self.settings.peers
            and self.case.task in PEERS[name].tasks
            and (PEERS[name].masks or not self.scene.mask)
        ]

    def ceiling(self, ceiling: Ceiling) -> Row:
        cube, programs = self.scene.cube, self.settings.hsicov.parent / "bench"
        lines, samples, bands = cube.shape
        title, threads = ceiling.value, str(len(os.sched_getaffinity(0)))
        command: Command
        if ceiling is Ceiling.READING:
            command = self.reading()
        elif ceiling is Ceiling.BUS:
            command = [programs / "bus", str(cube.bytes * self.case.copies)]
        elif ceiling in (Ceiling.DSYRK, Ceiling.DSYRK_AVX2):
            kernel = "Haswell" if ceiling is Ceiling.DSYRK_AVX2 else self.settings.blas_kernel
            variables = [f"OPENBLAS_CORETYPE={kernel}", "OPENBLAS_NUM_THREADS=1"]
            command = ["env", *variables, programs / "dsyrk", str(bands), str(lines * samples), threads]
            title = f"dsyrk alone, {kernel}"
        else:
            kernel = "avx2" if ceiling is Ceiling.AVX2 else self.settings.kernel
            products = lines * samples * bands * (bands + 1) // 2
            if cube.dtype == np.float32 and kernel == "amx":
                products *= 4  # 16 products of bytes, where int16 takes 4
            elif cube.dtype.itemsize > 2:
                kernel = "double"
            command = [programs / "multiply", kernel, str(products), threads]
            title = f"multiplying alone, {kernel}"
        return Row(f"*{title}*", Kind.CEILING, command, checked=False)

    def title(self) -> str:
        cube, case = self.scene.cube, self.case
        size = f"{cube.bytes / 1e6:.2g} MB" if cube.bytes < 1e7 else f"{cube.bytes / 1e9:.2g} GB"
        parts = {
            f"{size} {cube.dtype.name} {cube.interleave.upper()}": True,
            f"{case.copies} of them": case.copies > 1,
            f"{cube.shape[2]} bands": cube.shape[2] != 425,
            "fill": cube.fill is not None,
            "mask": self.scene.mask is not None,
            "on disk": case.cold,
            f"`{' '.join(self.task_words)}`": case.task != "covariance",
        }
        return ", ".join(part for part, holds in parts.items() if holds)

    def run(self) -> bool:
        """Prints the rows. False if hsicov failed."""
        case = self.case
        rows = [*map(self.hsicov, case.variants), *self.peers(), *map(self.ceiling, case.ceilings)]
        time_rows(rows, self.settings.repeats, self.prepare, self.error)
        one_pass = case.copies == 1 and case.task in ("covariance", "columns")
        print_rows(self.title(), self.scene.cube.bytes if one_pass else 0, rows)
        return not any(row.failure for row in rows if row.kind is Kind.HSICOV)

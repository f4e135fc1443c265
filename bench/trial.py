"""Runs hsicov and its peers on one scene."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from measure import Command, Row, RunError, print_rows, run_once, time_command
from oracle import Oracle
from peers import COMPONENTS, PEERS
from scenes import Scene
from suites import Case

PEER_SCRIPT = Path(__file__).with_name("peers.py")
TASK_WORDS = {
    "covariance": [],
    "columns": ["--columns", "1"],
    "pca": ["pca", "-k", str(COMPONENTS)],
    "rx": ["detect", "--method", "rx"],
}
# Its arguments are a folder, and then hsicov with its flags.
SHELL_LOOP = 'cd "$1" && shift && for cube in copy*.hdr; do "$@" "$cube" -o "out/{name}.bin" || exit; done'


@dataclass(frozen=True)
class Settings:
    hsicov: Path
    python: str  # runs the peers
    peers: frozenset[str]
    repeats: int


class Trial:
    def __init__(self, settings: Settings, case: Case, scene: Scene, folder: Path) -> None:
        self.settings, self.case, self.scene, self.folder = settings, case, scene, folder
        self.oracle = Oracle(scene)
        self.out = folder / "out"
        self.inputs = [scene.cube.header] if case.copies == 1 else self.copy_scene()
        suffix = ".img" if case.task in ("pca", "rx") else ".bin"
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

    def check(self, row: Row) -> None:
        row.error = float(np.max([self.oracle.error(self.case.task, output) for output in self.outputs]))

    def measure(self, row: Row, command: Command, *steps: Callable[[Row], None]) -> Row:
        try:
            time_command(row, command, self.settings.repeats, self.prepare)
            for step in steps:
                step(row)
        except RunError as error:
            row.failure = str(error)
        return row

    def ask_for_facts(self, command: Command, row: Row) -> None:
        """In runs of their own, as the peers do not have to write the matrix as text."""
        facts = []
        for _ in range(self.settings.repeats):
            self.prepare()
            run_once([*command, "-o", self.out / "facts.json"])
            facts.append(json.loads((self.out / "facts.json").read_text()))
        row.stream_rate = facts[0]["bytes"] / median(run["seconds"]["stream"] for run in facts)
        row.device_bytes = max(run["peak_bytes"]["gpu"] for run in facts)

    def hsicov(self, flags: str) -> Row:
        mask: Command = ["--mask", self.scene.mask.header] if self.scene.mask else []
        batch = self.case.copies > 1
        output = self.out / "{name}.bin" if batch else self.outputs[0]
        command = [self.settings.hsicov, *TASK_WORDS[self.case.task], *flags.split(), *mask, *self.inputs]
        facts = [partial(self.ask_for_facts, command)] if self.case.task == "covariance" and not batch else []
        return self.measure(Row(f"hsicov `{flags}`", False), [*command, "-o", output], self.check, *facts)

    def peer(self, name: str) -> Row:
        mask = [self.scene.mask.header] if self.scene.mask else []
        job: Command = [name, self.case.task, self.scene.cube.header, self.outputs[0], *mask]
        return self.measure(
            Row(PEERS[name].title, True), [self.settings.python, PEER_SCRIPT, *job], self.check
        )

    def baselines(self) -> list[Row]:
        if self.case.cold:
            dd = ["dd", f"if={self.scene.cube.data}", "of=/dev/null", "bs=4M"]
            return [self.measure(Row("dd", True), dd)]
        if self.case.copies > 1:
            loop: Command = ["sh", "-c", SHELL_LOOP, "sh", self.folder, self.settings.hsicov]
            return [
                self.measure(Row("a shell loop", True), [*loop, *self.case.variants[0].split()], self.check)
            ]
        return [
            self.peer(name)
            for name in self.case.peers
            if name in self.settings.peers
            and self.case.task in PEERS[name].tasks
            and (PEERS[name].masks or not self.scene.mask)
        ]

    def title(self) -> str:
        cube, case = self.scene.cube, self.case
        parts = {
            f"{cube.bytes / 1e9:.2g} GB {cube.dtype.name} {cube.interleave.upper()}": True,
            f"{case.copies} of them": case.copies > 1,
            f"{cube.shape[2]} bands": cube.shape[2] != 425,
            "fill": cube.fill is not None,
            "mask": self.scene.mask is not None,
            f"`{' '.join(TASK_WORDS[case.task])}`": case.task != "covariance",
        }
        return ", ".join(part for part, holds in parts.items() if holds)

    def run(self) -> bool:
        """Prints the rows. False if hsicov failed."""
        rows = [self.hsicov(flags) for flags in self.case.variants]
        others = self.baselines()
        if self.case.ceiling:
            files = [header.with_suffix(self.scene.cube.data.suffix) for header in self.inputs]
            reader: Command = [sys.executable, "-I", "-S", PEER_SCRIPT.with_name("read_only.py"), *files]
            others.append(self.measure(Row("reading alone", False), reader))
        print_rows(self.title(), self.scene.cube.bytes * self.case.copies, rows + others)
        return not any(row.failure for row in rows)

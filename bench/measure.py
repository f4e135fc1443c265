"""Times whole processes, and prints them as a Markdown table."""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from statistics import median

Command = Sequence[str | Path]

SLOW_SECONDS = 4  # anything slower runs once
COLUMNS = ("Scene", "Program", "Seconds", "Speed-up", "Streaming GB/s", "Peak MiB", "GPU MiB", "Error")


class Kind(Enum):
    HSICOV = auto()
    PEER = auto()
    CEILING = auto()


@dataclass(frozen=True)
class Run:
    seconds: float
    resident_mib: float
    said: str

    def figure(self, pattern: str) -> float:
        """The last that the program gave, or 0."""
        return float([0, *re.findall(pattern, self.said)][-1])


@dataclass
class Row:
    title: str
    kind: Kind
    command: Command
    checked: bool = True  # writes a result, whose error is measured
    runs: list[Run] = field(default_factory=list)
    error: float | None = None
    failure: str = ""

    @property
    def seconds(self) -> float:
        return median(run.seconds for run in self.runs)


def add_program_option(parser: argparse.ArgumentParser) -> None:
    built = Path(__file__).parents[1] / "build/hsicov"
    parser.add_argument("--hsicov", type=Path, default=built, help="the program")


def run_once(row: Row) -> None:
    launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launch.py"))]
    done = subprocess.run([*launcher, *row.command], capture_output=True, text=True, errors="replace")
    if done.returncode:
        row.failure = ", ".join(done.stderr.strip().splitlines()[-2:])
        return
    seconds, kib = done.stdout.split()
    row.runs.append(Run(float(seconds), int(kib) / 1024, done.stderr))


def time_rows(rows: list[Row], repeats: int, prepare: Callable[[], None], check: Callable[[], float]) -> None:
    """The rows take turns, so that a busy spell of the machine falls on them all."""
    for _ in range(repeats):
        for row in rows:
            if row.failure or (row.runs and row.runs[0].seconds > SLOW_SECONDS):
                continue
            prepare()
            run_once(row)
            if row.checked and not row.failure and row.error is None:
                row.error = check()


def print_heading() -> None:
    print(f"\n| {' | '.join(COLUMNS)} |\n|---|---|{'--:|' * (len(COLUMNS) - 2)}", flush=True)


def cells_of(row: Row, baseline: float, streamed_bytes: int) -> list[str]:
    if row.failure:
        return ["failed", *[""] * (len(COLUMNS) - 3)]
    stream_seconds = median(run.figure(r"stream ([\d.]+) s") for run in row.runs)
    device_mib = max(run.figure(r"([\d.]+) MiB taken") for run in row.runs)
    return [
        f"{row.seconds:.3f}",
        f"{baseline / row.seconds:.2f}" if baseline else "",
        f"{streamed_bytes / stream_seconds / 1e9:.3g}" if stream_seconds and streamed_bytes else "",
        "" if row.kind is Kind.CEILING else f"{max(run.resident_mib for run in row.runs):.0f}",
        f"{device_mib:.0f}" if device_mib else "",
        "" if row.error is None else f"{row.error:.0e}" if row.error else "0",
    ]


def print_rows(scene: str, streamed_bytes: int, rows: list[Row]) -> None:
    baseline = min((row.seconds for row in rows if row.kind is Kind.PEER and not row.failure), default=0)
    for row in rows:
        if row.failure:
            print(f"{scene}: {row.title}: {row.failure}", file=sys.stderr)
        cells = cells_of(row, baseline, streamed_bytes)
        print(f"| {scene if row is rows[0] else ''} | {row.title} | {' | '.join(cells)} |", flush=True)

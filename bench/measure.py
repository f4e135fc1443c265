"""Times whole processes, and prints them as a Markdown table."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

Command = Sequence[str | Path]

SLOW_SECONDS = 4  # anything slower runs once
MIB = 2**20


class RunError(Exception):
    pass


@dataclass
class Row:
    title: str
    is_peer: bool
    seconds: float = 0
    resident_bytes: int = 0
    stream_rate: float | None = None  # bytes a second
    device_bytes: int | None = None
    error: float | None = None
    failure: str = ""


def run_once(command: Command) -> tuple[float, int]:
    """Seconds, and peak resident bytes."""
    launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launch.py"))]
    done = subprocess.run([*launcher, *command], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RunError(", ".join(done.stderr.strip().splitlines()[-2:]))
    seconds, kib = done.stdout.split()
    return float(seconds), int(kib) * 1024


def time_command(row: Row, command: Command, repeats: int, prepare: Callable[[], None]) -> None:
    runs: list[tuple[float, int]] = []
    while len(runs) < repeats and not (runs and runs[0][0] > SLOW_SECONDS):
        prepare()
        runs.append(run_once(command))
    row.seconds = median(seconds for seconds, _ in runs)
    row.resident_bytes = max(resident for _, resident in runs)


def print_heading(title: str) -> None:
    columns = [
        "Scene",
        "Program",
        "Seconds",
        "Speed-up",
        "GB/s",
        "Streaming GB/s",
        "Peak MiB",
        "GPU MiB",
        "Error",
    ]
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|---|---|{'--:|' * (len(columns) - 2)}", flush=True)


def print_rows(scene: str, size: int, rows: list[Row]) -> None:
    done = [row for row in rows if not row.failure]
    baseline = min((row.seconds for row in done if row.is_peer), default=done[0].seconds if done else 0)
    for row in rows:
        cells = [
            f"{row.seconds:.3f}",
            f"{baseline / row.seconds:.2f}" if row.seconds else "",
            f"{size / row.seconds / 1e9:.2f}" if row.seconds else "",
            f"{row.stream_rate / 1e9:.2f}" if row.stream_rate else "",
            f"{row.resident_bytes / MIB:.0f}",
            f"{row.device_bytes / MIB:.0f}" if row.device_bytes else "",
            "" if row.error is None else f"{row.error:.0e}" if row.error else "0",
        ]
        if row.failure:
            cells = ["failed", *[""] * (len(cells) - 1)]
            print(f"{scene}: {row.title}: {row.failure}", file=sys.stderr)
        print(f"| {scene if row is rows[0] else ''} | {row.title} | {' | '.join(cells)} |", flush=True)

"""What is compared with what."""

import os
from dataclasses import dataclass

from scenes import Recipe

CPU_PEERS = ("numpy", "blocks", "spectral", "gdal")
NUMPY_PEERS = ("numpy", "blocks")
GPU_PEERS = ("cupy", "torch")
CPU, GPU = "--device cpu", "--device gpu --gpu-memory 256M"
HALF_GB, EIGHT_GB = 1000, 16000  # lines of int16


@dataclass(frozen=True)
class Case:
    recipe: Recipe
    variants: tuple[str, ...]  # hsicov's flags, one row each
    peers: tuple[str, ...] = ()
    task: str = "covariance"
    copies: int = 1  # more make a batch, beside a shell loop
    cold: bool = False  # out of the page cache, beside dd
    ceiling: bool = False  # beside a program that only reads


def layouts(lines: int) -> list[Recipe]:
    """Scenes of the same size as plain int16 BIL."""
    return [
        Recipe(lines, interleave="bip"),
        Recipe(lines, interleave="bsq"),
        Recipe(lines, border=True),
        Recipe(lines, masked=True),
    ]


def thread_ladder() -> tuple[str, ...]:
    return tuple(f"--threads {n}" for n in (1, 2, 4, 8, 16) if n <= len(os.sched_getaffinity(0)))


def suites(device: str) -> dict[str, list[Case]]:
    """`device` is for the suites that do not name their own."""
    on = f"--device {device}"
    gpu = device != "cpu"
    devices = (CPU, "--device gpu", "--device auto")
    routes = (f"{GPU} --gpu-route fp64", f"{GPU} --max-launch-ms 1")
    applied, apply_peers = (Recipe(EIGHT_GB), ("cupy",)) if gpu else (Recipe(HALF_GB), ("spectral", "blocks"))
    return {
        "cpu": [
            Case(Recipe(HALF_GB), (CPU, f"{CPU} --cpu-kernel avx2"), CPU_PEERS, ceiling=True),
            *(Case(recipe, (CPU,), NUMPY_PEERS) for recipe in layouts(HALF_GB)),
            Case(Recipe(HALF_GB // 2, "float32"), (CPU, f"{CPU} --precision single"), CPU_PEERS),
        ],
        "memory": [Case(Recipe(lines), (CPU, f"{CPU} --memory 32M")) for lines in (HALF_GB, 10 * HALF_GB)],
        "gpu": [
            Case(Recipe(EIGHT_GB), (GPU, *routes, CPU), GPU_PEERS, ceiling=True),
            *(Case(recipe, (GPU,)) for recipe in layouts(EIGHT_GB)),
            Case(Recipe(EIGHT_GB // 2, "float32"), (GPU, f"{GPU} --precision single"), GPU_PEERS),
        ],
        "auto": [
            *(Case(Recipe(lines), devices) for lines in (HALF_GB // 5, 4 * HALF_GB, EIGHT_GB)),
            Case(Recipe(EIGHT_GB // 2, "float32"), devices),
        ],
        "batch": [
            Case(Recipe(64, bands=224, samples=64), (on,), copies=200),
            Case(Recipe(HALF_GB), devices if gpu else (on,), copies=20, ceiling=True),
        ],
        "apply": [Case(applied, (on,), apply_peers, task) for task in ("pca", "rx", "columns")],
        "cliffs": [
            Case(
                Recipe(HALF_GB * 425 // bands, interleave=interleave, bands=bands),
                (on, *(f"{on} {threads}" for threads in thread_ladder())),
            )
            for bands in (30, 224, 2000)
            for interleave in ("bil", "bsq")
        ],
        # With few bands, two cores outrun the disk.
        "cold": [
            Case(Recipe(4 * HALF_GB * 425 // bands, interleave=interleave, bands=bands), (on,), cold=True)
            for bands in (425, 30)
            for interleave in ("bil", "bsq")
        ],
    }

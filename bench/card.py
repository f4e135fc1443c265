"""Times calls on arrays that lie on a GPU, beside torch and CuPy in the same run. It prints Markdown."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import hsicov
import torch

SAMPLES = 1000


def milliseconds(call: Callable[[], Any]) -> float:
    """The median of warm calls, each until the card is idle."""
    times = []
    for _ in range(12):
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[5:])


def make_cube(pixels: int, bands: int, dtype: Any) -> Any:
    torch.manual_seed(0)
    sources = torch.randn(pixels, 8, device="cuda") @ torch.randn(8, bands, device="cuda")
    values = 4000 + 300 * sources + 20 * torch.randn(pixels, bands, device="cuda")
    return values.to(dtype).reshape(-1, SAMPLES, bands)


def torch_cov(table: Any) -> Any:
    return torch.cov(table.double().T)


def torch_rx(table: Any) -> Any:
    centred = table.double()
    centred -= centred.mean(0)
    inverse = torch.linalg.inv(centred.T @ centred / (len(table) - 1))
    return ((centred @ inverse) * centred).sum(1)


def cupy_cov(table: Any) -> Any:
    return cupy.cov(cupy.from_dlpack(table), rowvar=False)


def report(pixels: int, bands: int, dtype: Any, axis: int) -> None:
    x = make_cube(pixels, bands, dtype).movedim(2, axis).contiguous()
    table = x.movedim(axis, 2).flatten(0, 1)
    for name, own, peers in (("cov", hsicov.cov, (torch_cov, cupy_cov)), ("RX", hsicov.rx, (torch_rx,))):
        call = partial(own, x, axis=axis)
        expected = peers[0](table)
        error = (torch.as_tensor(call()).cuda().flatten() - expected.flatten()).abs().max() / expected.max()
        times = [f"{milliseconds(job):.2f}" for job in (call, *(partial(peer, table) for peer in peers))]
        shape = (
            f"{pixels:,} x {bands} {str(dtype).removeprefix('torch.')}, bands {'last' if axis else 'first'}"
        )
        print(f"| {name} | {shape} | {' | '.join([*times, ''][:3])} | {error:.0e} |", flush=True)
    cupy.get_default_memory_pool().free_all_blocks()


def main() -> None:
    print(f"{torch.cuda.get_device_name()}, in ms\n")
    print("| Call | Array | hsicov | torch, float64 | CuPy | Difference |\n|---|---|--:|--:|--:|--:|")
    for axis in (2, 0):
        report(2_353_000, 425, torch.int16, axis)
        report(1_177_000, 425, torch.float32, axis)
    for bands in (50, 224, 425):
        for dtype in (torch.int16, torch.float32):
            report(10_000, bands, dtype, 2)


if __name__ == "__main__":
    main()

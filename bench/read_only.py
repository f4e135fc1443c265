"""Reads the files named on every core, and does nothing with them: the ceiling of any tool."""

import mmap
import os
import sys
from threading import Thread

PIECE = 2**20


def read_share(paths: list[str], index: int, threads: int) -> None:
    buffer = mmap.mmap(-1, PIECE)  # page-aligned, as Zen 3 copies several times slower to other addresses
    for path in paths:
        with open(path, "rb", buffering=0) as file:
            for offset in range(index * PIECE, os.path.getsize(path), threads * PIECE):
                os.preadv(file.fileno(), [buffer], offset)


if __name__ == "__main__":
    cores = len(os.sched_getaffinity(0))
    for core in range(cores):
        Thread(target=read_share, args=(sys.argv[1:], core, cores)).start()

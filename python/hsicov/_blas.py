"""Keeps the library's OpenBLAS to one thread while the library's own threads call it.

numpy from PyPI has a BLAS of its own, which is never touched. Debian's and conda's numpy share this one,
so its setting is put back as soon as the last call ends.
"""

from __future__ import annotations

import os
import threading

from ._library import library

OWN_THREADS = 1  # what openblas_get_parallel says of a build with neither OpenMP nor a single thread


class OneThread:
    def __init__(self) -> None:
        self._needed = (
            hasattr(library, "openblas_get_parallel") and library.openblas_get_parallel() == OWN_THREADS
        )
        self._lock = threading.Lock()
        self._calls = 0
        self._threads = 1
        lock = self._lock
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=self._start_child
        )

    def _start_child(self) -> None:
        """The threads that were in a call are gone."""
        if self._needed and self._calls:
            library.openblas_set_num_threads(self._threads)
        self._calls = 0
        self._lock.release()

    def __enter__(self) -> None:
        with self._lock:
            if self._needed and not self._calls:
                self._threads = library.openblas_get_num_threads()
                library.openblas_set_num_threads(1)
            self._calls += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._calls -= 1
            if self._needed and not self._calls:
                library.openblas_set_num_threads(self._threads)


one_thread = OneThread()

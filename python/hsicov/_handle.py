"""A handle of the library, whose calls raise, warn, show their progress, and stop at Ctrl-C."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from functools import partial
from types import MappingProxyType
from typing import Any

from . import _blas, _messages, _options
from ._library import CTraining, Lender, MessageCallback, ProgressCallback, address, functions, library

SECONDS_BEFORE_BAR = 2.0
SECONDS_BETWEEN_LOOKS = 0.1
SECONDS_TO_STOP = 1.0


def _spell(pointer: int, message: bytes) -> str:
    count = c_size_t()
    terms = library.hsicov_terms(pointer, byref(count))
    return _messages.spell(message, terms[: count.value])


class Listener:
    """Takes the callbacks. It stands apart so that no cycle keeps a handle's memory from being freed."""

    fraction = 0.0  # of the call that is under way
    steps_done = 0
    cancelled = False
    failure: BaseException | None = None  # of the caller's array

    def __init__(self, pointer: int) -> None:
        self.pointer = pointer
        self.messages: list[_messages.Message] = []


def _note_message(listener: Listener, level: int, text: bytes) -> None:
    listener.messages.append((level, _spell(listener.pointer, text)))


def _note_progress(listener: Listener, fraction: float) -> int:
    listener.fraction = fraction
    return listener.cancelled


_on_message, _on_progress = MessageCallback(_note_message), ProgressCallback(_note_progress)


def _open_bar() -> Any:
    try:
        from tqdm.auto import tqdm
    except ImportError:
        return None
    return tqdm(total=1.0, desc="hsicov", leave=False, bar_format="{l_bar}{bar}| {elapsed}<{remaining}")


class Handle:
    pointer = 0
    _may_stall = False  # a mask or a target on a server may keep the smallest call waiting
    _lender = Lender()
    kept_out: Any = None  # the array of hsicov_keep_out

    def __init__(self, options: Mapping[str, str] = MappingProxyType({}), task: int | None = None) -> None:
        self.pointer = library.hsicov_new_for(task) if task else library.hsicov_new()
        if not self.pointer:
            raise MemoryError
        self._options: dict[str, str] = {}
        self._listener = Listener(self.pointer)
        library.hsicov_on_message(self.pointer, _on_message, self._listener)
        library.hsicov_omit_details(self.pointer)
        for name, value in options.items():
            self.set(name, value)

    def __del__(self, free: Callable[[int | None], None] = library.hsicov_free) -> None:
        free(self.pointer)

    @property
    def _as_parameter_(self) -> c_void_p:
        """ctypes passes this, so that a call's arguments keep the handle alive."""
        return c_void_p(self.pointer)

    @property
    def has_options(self) -> bool:
        return bool(self._options)

    def set(self, name: str, value: str, default: str | None = None) -> None:
        if self._options.get(name, default) != value:
            try:
                self.call("set", name.encode(), _options.encode(value))
            except ValueError as error:
                raise ValueError(str(error).replace("=: ", "=", 1)) from None  # the value follows its keyword
        self._options[name] = value
        self._may_stall |= "://" in value or value.startswith("/vsi")

    def give_targets(self, training: CTraining, targets: Any) -> None:
        """One spectrum, or a row for each; or None."""
        if targets is not None:
            training.target, training.target_size, training.targets = (
                address(targets),
                targets.shape[-1],
                targets,
            )
            library.hsicov_set_target_count(self.pointer, targets.size // targets.shape[-1])

    def give_class_names(self, names: Sequence[str]) -> None:
        if encoded := [_options.encode(name) for name in names]:
            self.call("set_class_names", (c_char_p * len(encoded))(*encoded), len(encoded))

    def borrow_from(self, lend: Callable[[int, Any, Any], None]) -> None:
        """Has the library get its pixels from `lend`, whose exception then ends the call."""
        listener = self._listener

        def guarded(token: int, window: Any, lent: Any) -> int:
            try:
                lend(token, window, lent)
            except BaseException as failure:
                listener.failure = failure
            return listener.failure is not None

        self._lender = Lender(guarded)
        library.hsicov_on_window(self.pointer, self._lender)

    def stop_borrowing(self) -> None:
        """Lets go of the caller's array."""
        if self._lender:
            self._lender = Lender()
            library.hsicov_on_window(self.pointer, self._lender)

    def call(self, function: str, *arguments: object) -> None:
        """Calls hsicov_FUNCTION. ctypes releases the GIL meanwhile."""
        status = functions[function](self.pointer, *arguments)
        if status:
            if self._listener.failure:
                raise self._listener.failure
            text = _spell(self.pointer, library.hsicov_message(self.pointer))
            raise _messages.error_for(status, library.hsicov_last_reason(self.pointer), text)

    def take_messages(self) -> list[_messages.Message]:
        """The warnings and notices that calls have gathered, each once."""
        if not self._listener.messages:
            return []
        messages, self._listener.messages = self._listener.messages, []
        return list(dict.fromkeys(messages))

    def report(self) -> None:
        if self._listener.messages:
            _messages.report(self.take_messages())

    def run(
        self, function: str, steps: list[tuple[object, ...]], long: bool = False, progress: bool = True
    ) -> None:
        """Calls a function that computes, once for each tuple of arguments."""
        if (long or self._may_stall) and threading.current_thread() is threading.main_thread():
            self._run_beside(partial(self._take_steps, function, steps), len(steps), progress)
        else:
            self._take_steps(function, steps)

    def _take_steps(self, function: str, steps: list[tuple[object, ...]]) -> None:
        with _blas.one_thread:
            for self._listener.steps_done, arguments in enumerate(steps):
                self.call(function, *arguments)

    def _run_beside(self, work: Callable[[], None], steps: int, progress: bool) -> None:
        # Ctrl-C is raised in the main thread's Python code, and would be lost if that were a callback's.
        failures: list[BaseException] = []
        done = threading.Event()

        def guarded() -> None:
            try:
                work()
            except BaseException as failure:
                failures.append(failure)
            done.set()

        library.hsicov_on_progress(self.pointer, _on_progress, self._listener)
        try:
            threading.Thread(target=guarded, name="hsicov", daemon=True).start()
            self._watch(done, steps, progress)
        except BaseException:
            # A step that cannot stop, such as LAPACK's, is left to end by itself. The thread keeps alive all
            # that it uses, and a handle that was interrupted is never used again.
            self._listener.cancelled = True
            library.hsicov_cancel(self.pointer)
            done.wait(SECONDS_TO_STOP)
            raise
        library.hsicov_on_progress(self.pointer, ProgressCallback(), None)
        if failures:
            raise failures.pop()

    def _watch(self, done: threading.Event, steps: int, progress: bool) -> None:
        if done.wait(SECONDS_BEFORE_BAR):
            return
        bar = _open_bar() if progress else None
        with contextlib.nullcontext() if bar is None else bar:
            while not done.wait(SECONDS_BETWEEN_LOOKS):
                if bar is not None:
                    reached = (self._listener.steps_done + self._listener.fraction) / steps
                    bar.update(max(0.0, min(1.0, reached) - bar.n))

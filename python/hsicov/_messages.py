"""Spells the library's messages for Python, and raises or warns with them."""

from __future__ import annotations

import errno
import inspect
import logging
import os
import warnings
from collections.abc import Iterable

from . import _library
from ._options import keyword_for

PHRASES = {
    "hsicov CUBE -o OUT": "hsicov.stats",
    "hsicov pca": "hsicov.PCA",
    "hsicov mnf": "hsicov.MNF",
    "hsicov detect": "a detector",
    "hsicov plume": "hsicov.plume",
    "hsicov --help lists the options": "the manual lists them",
    "`hsicov info` shows what it has": "choose others",
    "the labels form": "by= forms",
    "the mask or the labels have": "where= or by= has",
    "the library does not print": "a result cannot be printed",
    "set partial": "give partial=True",
    "unknown option": "unknown argument",
}
# The flags that a keyword with their own value does not spell.
FLAGS = {
    "--method mf": "hsicov.matched_filter",
    "--no-align": "no_align=True",
    "--no-scaled": "scaled=False",
    "--overwrite": "overwrite=True",
    "--partial": "partial=True",
    "--scaled": "scaled=True",
    "--window INNER,OUTER": "window=(inner, outer)",
}

Message = tuple[int, str]  # its level and its text


class HsicovWarning(UserWarning):
    """The result stands, but may not be what was meant."""


def _from_zero(number: str) -> str:
    return str(int(number) - 1) if number.isdigit() else number


def _spell_positions(ranges: str) -> str:
    return ",".join("-".join(map(_from_zero, span.split("-"))) for span in ranges.split(","))


def _spell_value(value: str) -> str:
    try:
        float(value)
    except ValueError:
        return f'"{value}"'
    return value


def _spell_slice(span: str) -> str:
    first, dash, last = span.partition("-")
    return f"{_from_zero(first)}:{last}" if dash else _from_zero(first)


def _spell_flag(flag: str) -> str:
    if flag in FLAGS:
        return FLAGS[flag]
    name, _, value = flag.partition(" ")
    keyword, items = keyword_for(name.lstrip("-")), value.split(",")
    if keyword == "bands" and value[:1].isdigit():
        return f"bands=numpy.r_[{','.join(map(_spell_slice, items))}]"
    if keyword == "band_axis":
        return f"band_axis={_from_zero(value)}"
    if len(items) > 1:
        return f"{keyword}=[{', '.join(map(_spell_value, items))}]"
    return f"{keyword}={_spell_value(value) if value else ''}"


def _spell_term(kind: int, text: str) -> str:
    if kind == _library.TERM_FLAG:
        return _spell_flag(text)
    return _spell_positions(text) if kind == _library.TERM_POSITIONS else PHRASES.get(text, text)


def spell(message: bytes, terms: Iterable[_library.CTerm]) -> str:
    """Options become keywords, and positions count from 0."""
    pieces, done = [], 0
    for term in terms:
        pieces.append(os.fsdecode(message[done : term.start]))
        pieces.append(_spell_term(term.kind, os.fsdecode(message[term.start : term.end])))
        done = term.end
    text = "".join(pieces) + os.fsdecode(message[done:])
    return text.replace("pixels in memory", "x").replace("sums in memory", "x")


def error_for(status: int, reason: int, text: str) -> Exception:
    if status == _library.ERROR_MEMORY:
        return MemoryError(text)
    for number in (errno.ENOENT, errno.EACCES, errno.EISDIR, errno.ENOSPC):
        if os.strerror(number).lower() in text.lower():
            return OSError(number, text)  # which picks the subclass, such as FileNotFoundError
    if status == _library.ERROR_GPU or reason == _library.REASON_FILE:
        return OSError(text)
    return ValueError(text)


def warn(text: str) -> None:
    """Points at the line that called the package."""
    frame, depth = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, depth = frame.f_back, depth + 1
    warnings.warn(text, HsicovWarning, stacklevel=depth)


def report(messages: Iterable[Message]) -> None:
    for level, text in messages:
        if level == _library.LEVEL_WARNING:
            warn(text)
        else:
            logging.getLogger("hsicov").info("%s", text)


def one_of_each_kind(messages: Iterable[Message]) -> list[Message]:
    """The first of those that differ only in a percentage."""
    kinds: dict[str, Message] = {}
    for level, text in messages:
        kinds.setdefault(" ".join(word for word in text.split() if not word.endswith("%")), (level, text))
    return list(kinds.values())

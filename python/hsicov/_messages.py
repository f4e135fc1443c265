"""Rewords the library's messages, which speak of flags and count from 1, as errors and warnings."""

from __future__ import annotations

import errno
import inspect
import logging
import os
import re
import warnings
from collections.abc import Collection, Iterable

from . import _library
from ._options import keyword_for

FUNCTIONS = {"pca": "hsicov.PCA", "mnf": "hsicov.MNF", "detect": "a detector", "plume": "hsicov.plume"}
PHRASES = {
    "pixels in memory": "x",
    "sums in memory": "x",
    "`hsicov info` shows what it has": "choose others",
    "the labels form groups": "--by forms groups",
    "the mask or the labels have": "--where or --by has",
    "or set partial": "or give partial=True",
    "use it with hsicov CUBE -o OUT": "use it with hsicov.stats",
    "; hsicov --help lists the options": "; the manual lists them",
    "add --method mf or ace": "call hsicov.matched_filter or hsicov.ace",
    "--window INNER,OUTER": "window=(inner, outer)",
    "give --scaled": "give scaled=True",
    "add --scaled": "add scaled=True",
    "--no-align": "no_align=True",
    "--no-scaled": "scaled=False",
    "with --scaled": "with scaled=True",
    "--overwrite": "overwrite=True",
    "give --partial": "give partial=True",
    "the library does not print; name": "a result cannot be printed; name",
}
WORDS = r"header(?:,[\w.+-]*\w)+|none|all|any|good|lower"
WORDS += "|double|single|classic|sparse|auto|cpu|gdal|mean|fp64|stored|scaled"
FLAG = re.compile(rf"(?<![\w/.-])(?:--([a-z][a-z-]*)|-(k)\b)(?: (?:({WORDS})\b|(-?\d(?:[\w.,+-]*\w)?)))?")
# The lines of a text file, and the bands that FILE#N picks, count from 1 in Python too.
FROM_ONE = r"(?!(?<=on )line |(?<=of )line |(?<=: names )band )"
POSITIONS = re.compile(
    rf"(?<!-)\b{FROM_ONE}((?:bands?|lines?|sample|columns?|as number|in place of) )"
    r"(\d+(?:(?:-|, ?)\d+)*)\b(?! to \d)"
)
DEAD_BANDS = re.compile(r"( \()(\d[\d,-]*)(?=\)(?:;| differ))")

Message = tuple[int, str]  # its level and its text


class HsicovWarning(UserWarning):
    """The result stands, but may not be what was meant."""


def _count_from_zero(match: re.Match[str]) -> str:
    return match[1] + re.sub(r"\d+", lambda number: str(int(number[0]) - 1), match[2])


def _as_keyword(match: re.Match[str]) -> str:
    flag, word, number = match[1] or match[2], match[3], match[4]
    keyword = keyword_for(flag)
    if keyword == "bands" and number:
        ranges = re.sub(r"(?<![\d-])\d+", lambda start: str(int(start[0]) - 1), number).replace("-", ":")
        return f"bands=numpy.r_[{ranges}]"
    if keyword == "nodata" and "," in (items := word or number or ""):
        return f"nodata=[{re.sub(r'(header|none)', lambda word: repr(word[0]), items).replace(',', ', ')}]"
    if word:
        return f'{keyword}="{word}"'
    return f"{keyword}={number or ''}"


def _reword_plain(text: str) -> str:
    for phrase, better in PHRASES.items():
        text = text.replace(phrase, better)
    text = re.sub(r"\bhsicov (pca|mnf|detect|plume)\b", lambda command: FUNCTIONS[command[1]], text)
    text = re.sub(r"^unknown option (?:--)?", "unknown argument --", text)
    text = DEAD_BANDS.sub(_count_from_zero, text)
    return FLAG.sub(_as_keyword, POSITIONS.sub(_count_from_zero, text))


def reword(text: str, paths: Collection[str]) -> str:
    """Leaves the caller's `paths` as they are, whatever they hold."""
    names = sorted((path for path in paths if path), key=len, reverse=True)
    pieces = re.split(f"({'|'.join(map(re.escape, names))})", text) if names else [text]
    pieces[::2] = map(_reword_plain, pieces[::2])
    return "".join(pieces)


def name_keyword(text: str, option: str) -> str:
    """The refusal of an option's value starts with its bare name."""
    start = re.match(rf"{option.replace('-', '[-_]')}: ", text)
    return f"{keyword_for(option)}={text[start.end() :]}" if start else text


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
        kinds.setdefault(re.sub(r"[\d.]+%", "", text), (level, text))
    return list(kinds.values())

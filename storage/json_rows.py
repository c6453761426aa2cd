"""Streams the records of JSON Lines, of a JSON array, or of objects written over several lines."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from mrc_ere.records_mrc_ere import InputError

from .streams import MAX_ROW_LENGTH, PIECE_LENGTH, Row, TextFile, encoding_error, too_long

# Python's own stack gives out at a few hundred levels, in whichever later step first copies or writes the record.
MAX_DEPTH = 100
# Parsed, a list or an object takes twenty times the memory of its brackets.
MAX_BRACKETS = 5_000_000

_NOT_SPACE = re.compile(r"\S")
# A number or an escape that is cut off may look whole, or wrong, this far before the cut.
_CUT_MARGIN = 32


def parse_json_rows(lines: Iterable[str], name: str, start: str = "") -> Iterator[Row]:
    """Each value with its place. A line that is wrong gives a row with the error, and the others go on.

    Args:
        lines: An open file, or any lines.
        name: The file's name, for places.
        start: What the caller has already read of the file.
    """
    encoding = "utf-8"
    if isinstance(lines, TextFile):
        lines.strict, encoding = False, lines.encoding
        # An array of any size may stand on one line.
        lines = _pieces_of(lines)
    else:
        lines = (line if line.endswith(("\n", "\r")) else line + "\n" for line in lines)
    pieces = chain(re.findall(r"[^\n]*\n|[^\n]+", start), lines)
    started = False
    for number, line in enumerate(pieces, 1):
        # Files joined with `cat` keep their byte order marks.
        line = line.removeprefix("\ufeff")
        if not started and (line.lstrip().startswith("[") or line.rstrip() == "{"):
            yield from _Document(chain([line], pieces), name, number, encoding).rows()
            return
        if not line.endswith(("\n", "\r")):
            line = _whole_line(line, pieces, f"{name}, line {number}")
        if line.strip():
            started = True
            _check_brackets(line, f"{name}, line {number}")
            try:
                value = _checked(json.loads(line.rstrip()), line, encoding)
            except (ValueError, RecursionError) as error:
                value = _syntax_error(error)
            yield Row(f"{name}, line {number}", value)


def _pieces_of(file: TextFile) -> Iterator[str]:
    return iter(partial(file.readline, PIECE_LENGTH), "")


def _whole_line(start: str, pieces: Iterator[str], place: str) -> str:
    parts, length = [start], len(start)
    for piece in pieces:
        parts.append(piece)
        length += len(piece)
        if length > MAX_ROW_LENGTH:
            raise too_long(place, "line", MAX_ROW_LENGTH)
        if piece.endswith(("\n", "\r")):
            break
    return "".join(parts)


class _Document:
    """JSON whose values do not keep to lines. Only the part around the current value is held in memory."""

    def __init__(self, pieces: Iterator[str], name: str, line: int, encoding: str) -> None:
        self.pieces, self.name, self.encoding = pieces, name, encoding
        self.text, self.position, self.line, self.column = "", 0, line, 0
        self.decoder = json.JSONDecoder()

    def rows(self) -> Iterator[Row]:
        number, in_array, place = 0, False, f"{self.name}, line {self.line}"
        while mark := self._next_mark():
            if mark in (",]" if in_array else "["):
                in_array = mark != "]"
                self._advance(self.position + 1)
                continue
            number, place = number + 1, f"{self.name}, line {self.line}"
            try:
                value, end = self._decode(place)
            except InputError:
                raise
            except (ValueError, RecursionError) as error:
                if isinstance(error, json.JSONDecodeError):
                    self._advance(error.pos)
                    error.colno = self.column + 1
                message = f"{_syntax_error(error)}. The rest of the file was not read."
                yield Row(f"{self.name}, line {self.line}", InputError(message))
                return
            yield Row(f"{place}, record {number}", _checked(value, self.text[self.position : end], self.encoding))
            self._advance(end)
        if in_array:
            yield Row(place, InputError("not valid JSON: the file ends before the array's closing ]"))

    def _next_mark(self) -> str:
        """Move to the next character that is no space, and give it. It is "" at the end of the file."""
        while not (mark := _NOT_SPACE.search(self.text, self.position)):
            self._advance(len(self.text))
            if not self._read_more():
                return ""
        self._advance(mark.start())
        return mark[0]

    def _decode(self, place: str) -> tuple[Any, int]:
        while True:
            try:
                value, end = self.decoder.raw_decode(self.text, self.position)
                if end < len(self.text) - _CUT_MARGIN or not self._read_more():
                    return value, end
            except json.JSONDecodeError as error:
                may_be_cut = error.pos >= len(self.text) - _CUT_MARGIN or error.msg.startswith("Unterminated")
                if may_be_cut and len(self.text) - self.position > MAX_ROW_LENGTH:
                    raise too_long(place, "record", MAX_ROW_LENGTH) from None
                if not (may_be_cut and self._read_more()):
                    raise

    def _read_more(self) -> bool:
        """Double what is held, so that a long value is parsed only a few times. False at the end of the file."""
        held = len(self.text) - self.position
        wanted, new = max(PIECE_LENGTH, min(held, MAX_ROW_LENGTH - held)), []
        while wanted > 0 and (piece := next(self.pieces, "")):
            new.append(piece)
            wanted -= len(piece)
        if new:
            _check_brackets(self.text[self.position :], f"{self.name}, line {self.line}")
            self.text, self.position = "".join([self.text[self.position :], *new]), 0
        return bool(new)

    def _advance(self, position: int) -> None:
        last_break = self.text.rfind("\n", self.position, position)
        self.column = self.column + position - self.position if last_break < 0 else position - last_break - 1
        self.line += self.text.count("\n", self.position, position)
        self.position = position


def _count_brackets(source: str) -> int:
    return source.count("[") + source.count("{")


def _check_brackets(source: str, place: str) -> None:
    if len(source) > MAX_BRACKETS and _count_brackets(source) > MAX_BRACKETS:
        raise InputError(
            f"{place}: the record has more than the limit of {MAX_BRACKETS:,} lists and objects. Split it."
        )


def _checked(value: Any, source: str, encoding: str) -> Any:
    """The value that was parsed from `source`, or the error that takes its place."""
    if _count_brackets(source) > MAX_DEPTH and _is_too_deep(value):
        return _syntax_error(RecursionError())
    return encoding_error(source, encoding) or value


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        children = chain.from_iterable(parent.values() if type(parent) is dict else parent for parent in level)
        if not (level := [child for child in children if type(child) in (dict, list)]):
            return False
    return True


def _syntax_error(error: Exception) -> InputError:
    if isinstance(error, json.JSONDecodeError):
        return InputError(f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}")
    if isinstance(error, RecursionError):
        return InputError(f"the record is nested too deeply; the limit is {MAX_DEPTH} levels")
    return InputError("not valid JSON: a number is too long")

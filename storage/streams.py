"""Opens files as bytes or as text. Limits are checked here, while reading, so they hold for every reader."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from mrc_ere.records_mrc_ere import InputError

from .signatures import why_not_text

AnyPath = str | os.PathLike[str]

# One line, row or JSON record. The longest text fits, with its entities and relations.
MAX_ROW_LENGTH = 200_000_000
# A spreadsheet can leave 1,048,576 empty lines.
MAX_BLANK_LINES = 1_100_000
PIECE_LENGTH = 1 << 20

_SIGNATURE_LENGTH = 512
# Python's "surrogateescape" puts these in the place of bytes that it cannot decode.
_BAD_BYTE = re.compile("[\udc80-\udcff]")


class Row(NamedTuple):
    """A value from a file. `value` is an `InputError` if it could not be parsed."""

    place: str
    value: Any


class TextFile(io.TextIOWrapper):
    """A text file that refuses endless lines and endless blanks, and names the line of a byte that it cannot decode.

    Attributes:
        strict: Whether such a byte raises. A reader of rows turns this off and asks `encoding_error` about each row,
            so that one bad row does not cost the others.
    """

    def __init__(self, binary: Any, name: str, encoding: str = "utf-8") -> None:
        try:
            codec = codecs.lookup(encoding).name
            super().__init__(binary, "utf-8-sig" if codec == "utf-8" else codec, "surrogateescape", newline="")
        except LookupError:
            raise InputError(f"unknown encoding {encoding!r}. Usual ones are utf-8, cp1252 and utf-16.") from None
        self.strict = True
        self._name, self._line, self._blank_lines, self._blank_length = name, 1, 0, 0
        if problem := why_not_text(binary.peek(_SIGNATURE_LENGTH)[:_SIGNATURE_LENGTH], codec):
            raise InputError(f"{name}: {problem}")

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(PIECE_LENGTH if size < 0 else size)
        if size < 0 and len(line) == PIECE_LENGTH:
            line = self._finish_line(line)
        if line.isspace():
            self._blank_lines += 1
            self._blank_length += len(line)
            if self._blank_lines > MAX_BLANK_LINES or self._blank_length > MAX_ROW_LENGTH:
                raise InputError(
                    f"{self._name}, line {self._line}: the blank lines before this one pass the limit of "
                    f"{MAX_BLANK_LINES:,} lines or {MAX_ROW_LENGTH:,} characters. Remove them."
                )
        else:
            self._blank_lines = self._blank_length = 0
            self._check_bytes(line)
        self._line += line.endswith(("\n", "\r"))
        return line

    def _finish_line(self, start: str) -> str:
        pieces, length = [start], len(start)
        while pieces[-1] and not pieces[-1].endswith(("\n", "\r")):
            pieces.append(super().readline(PIECE_LENGTH))
            length += len(pieces[-1])
            if length > MAX_ROW_LENGTH:
                raise too_long(f"{self._name}, line {self._line}", "line", MAX_ROW_LENGTH)
        return "".join(pieces)

    def read(self, size: int | None = -1, /) -> str:
        if size is None or size < 0:
            return self.read_all(MAX_ROW_LENGTH)
        text = super().read(size)
        self._check_bytes(text)
        self._line += text.count("\n")
        return text

    def read_all(self, limit: int, start: str = "") -> str:
        """`start` and the rest of the file, which together may have `limit` characters."""
        pieces, length = [start], len(start)
        while length <= limit and (piece := self.read(PIECE_LENGTH)):
            pieces.append(piece)
            length += len(piece)
        if length > limit:
            raise too_long(self._name, "text", limit)
        return "".join(pieces)

    def _check_bytes(self, text: str) -> None:
        if self.strict and not text.isascii() and (bad := _BAD_BYTE.search(text)):
            line = self._line + text.count("\n", 0, bad.start())
            raise InputError(f"{self._name}, line {line}: {encoding_error(text, self.encoding)}")


def encoding_error(text: str, encoding: str) -> InputError | None:
    """The error for a part of a `TextFile` that holds a byte which could not be decoded, if it holds one."""
    if text.isascii() or not (bad := _BAD_BYTE.search(text)):
        return None
    name, byte = encoding.removesuffix("-sig").upper(), ord(bad[0]) - 0xDC00
    return InputError(
        f"not {name} text (byte 0x{byte:02X}). Save the file as UTF-8, or name its encoding, as in --encoding cp1252."
    )


def too_long(place: str, what: str, limit: int) -> InputError:
    return InputError(f"{place}: the {what} is longer than the limit of {limit:,} characters. Split it.")


@contextmanager
def open_bytes(path: AnyPath) -> Iterator[Any]:
    """Open a file, gzipped or not, or stdin for "-". A failure to open or to read it becomes an `InputError`."""
    opener: Any = gzip.open if str(path).lower().endswith(".gz") else open
    try:
        if str(path) == "-":
            yield sys.stdin.buffer if hasattr(sys.stdin.buffer, "peek") else io.BufferedReader(sys.stdin.buffer)
        else:
            with opener(path, "rb") as file:
                yield file
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def decode(binary: Any, name: str, encoding: str) -> Iterator[TextFile]:
    """A buffered binary file as text. Line ends stay as they are, since offsets count them."""
    try:
        with TextFile(binary, name, encoding) as file:
            yield file
    except UnicodeError as error:
        raise InputError(f"{name}: not {encoding.upper()} text: {getattr(error, 'reason', error)}") from None


def read_bytes(path: AnyPath, limit: int) -> bytes:
    """The whole file, which may have `limit` bytes once it is unpacked."""
    content = io.BytesIO()
    with open_bytes(path) as file:
        while piece := file.read(PIECE_LENGTH):
            if content.tell() + len(piece) > limit:
                raise InputError(f"{path}: the file is larger than the limit of {limit // 10**6:,} MB. Split it.")
            content.write(piece)
    return content.getvalue()


def decode_bytes(content: bytes, encoding: str) -> str:
    """The text of a file that is already in memory. An error leaves naming the file to the caller."""
    try:
        with decode(io.BufferedReader(io.BytesIO(content)), "", encoding) as file:
            return file.read()
    except InputError as error:
        raise InputError(str(error).lstrip(",: ")) from None

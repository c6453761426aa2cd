"""Reads files as text or as rows, and says where each row stands."""

import gzip
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from mrc_ere.records_mrc_ere import InputError

AnyPath = str | os.PathLike[str]

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
CSV_SUFFIXES = (".csv", ".tsv")

_SPACE = re.compile(r"\s*")


class Row(NamedTuple):
    """A value from a file. `value` is an `InputError` if it could not be parsed."""

    place: str
    value: Any


def suffix_of(path: AnyPath) -> str:
    """The extension in lower case, under any ".gz"."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def files_in(folder: Path) -> list[Path]:
    """Every file under a folder, in sorted order. Hidden files and folders, such as .git, do not count."""

    def refuse(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        # A link to a folder is not followed. It is listed, so that the caller names it as skipped.
        linked = [name for name in folders if Path(parent, name).is_symlink()]
        files += [Path(parent, name) for name in names + linked if not name.startswith(".")]
    return sorted(files)


def _opener(path: AnyPath) -> Any:
    return gzip.open if str(path).lower().endswith(".gz") else open


@contextmanager
def open_text(path: AnyPath) -> Iterator[TextIO]:
    """Open a UTF-8 file, gzipped or not, or stdin for "-". Line ends stay as they are, since offsets count them."""
    try:
        if str(path) == "-":
            yield io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", newline="")
        else:
            with _opener(path)(path, "rt", encoding="utf-8-sig", newline="") as file:
                yield file
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read_text(path: AnyPath) -> str:
    with open_text(path) as file:
        return file.read()


def read_json_rows(path: AnyPath) -> Iterator[Row]:
    with open_text(path) as file:
        yield from parse_json_rows(file, str(path))


def read_parquet_rows(path: AnyPath) -> Iterator[Row]:
    from pyarrow import ArrowException, parquet

    try:
        with _opener(path)(path, "rb") as file:
            batches = parquet.ParquetFile(file).iter_batches(batch_size=256)
            for number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
                yield Row(f"{path}, row {number}", row)
    except (OSError, ArrowException) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def parse_json_rows(lines: Iterable[str], name: str) -> Iterator[Row]:
    """The values of JSON Lines, streamed, or of a JSON array, or of objects written over several lines."""
    lines, started = iter(lines), False
    for number, line in enumerate(lines, 1):
        # Files joined with `cat` keep their byte order marks.
        line = line.removeprefix("\ufeff")
        if not started and (line.lstrip().startswith("[") or line.rstrip() == "{"):
            yield from _parse_document("".join(chain([line], lines)), name, number)
        elif line.strip():
            place, started = f"{name}, line {number}", True
            try:
                yield Row(place, json.loads(line.rstrip()))
            except (ValueError, RecursionError) as error:
                yield Row(place, _syntax_error(error))


def _parse_document(text: str, name: str, first_line: int) -> Iterator[Row]:
    decoder = json.JSONDecoder()
    position, line, counted, number, in_array = 0, first_line, 0, 0, False
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        if text[position] in (",]" if in_array else "["):
            in_array = text[position] != "]"
            position += 1
            continue
        line, counted, number = line + text.count("\n", counted, position), position, number + 1
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            line = first_line + error.lineno - 1 if isinstance(error, json.JSONDecodeError) else line
            yield Row(f"{name}, line {line}", _syntax_error(error))
            return
        yield Row(f"{name}, line {line}, record {number}", value)
    if in_array:
        yield Row(f"{name}, line {line}", InputError("not valid JSON: the file ends before the array's closing ]"))


def _syntax_error(error: Exception) -> InputError:
    if isinstance(error, json.JSONDecodeError):
        return InputError(f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}")
    return InputError("not valid JSON: nested too deeply, or a number is too long")

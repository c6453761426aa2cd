"""Streams the texts to extract from: files, folders, stdin, JSON Lines, and columns of CSV or parquet."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from mrc_ere.records_mrc_ere import MAX_TEXT_LENGTH, InputError
from mrc_ere.storage.csv_files import column_key, read_csv_rows
from mrc_ere.storage.files import (
    CSV_SUFFIXES,
    JSON_SUFFIXES,
    Row,
    open_text,
    parse_json_rows,
    read_json_rows,
    read_parquet_rows,
    suffix_of,
)

_READ_IN_FOLDERS = {".txt", ".text", ".md", ".rst", "", ".parquet", *JSON_SUFFIXES, *CSV_SUFFIXES}
_JSON_START = re.compile(r'\s*(\{\s*("|$)|\[\s*(["{]|$))')


def is_readable(path: Path) -> bool:
    """Whether a file that lies in a folder counts as a document."""
    return suffix_of(path) in _READ_IN_FOLDERS


def read_inputs(path: Path, name: str, text_column: str) -> Iterator[Row]:
    """The file's records, each with a "text". What cannot be read gives a row that holds the error."""
    suffix = suffix_of(path)
    try:
        if suffix == ".parquet":
            rows = read_parquet_rows(path)
        elif suffix in CSV_SUFFIXES:
            expected = f"a column {text_column!r} (name it with --text-column)"
            rows = read_csv_rows(path, lambda header: _find_column(header, text_column) is not None, expected)
        elif suffix in JSON_SUFFIXES:
            rows = read_json_rows(path)
        else:
            yield from _read_text_or_json(path, name, text_column, may_be_json=suffix == "")
            return
        yield from (Row(place, _with_text(value, text_column)) for place, value in rows)
    except InputError as error:
        yield Row("", error)


def _read_text_or_json(path: Path, name: str, text_column: str, may_be_json: bool) -> Iterator[Row]:
    with open_text(path) as file:
        start = [file.readline(MAX_TEXT_LENGTH + 1)]
        while start[-1].isspace():
            start.append(file.readline(MAX_TEXT_LENGTH + 1))
        if may_be_json and _JSON_START.match(start[-1]):
            for place, value in parse_json_rows(chain(start, file), "stdin" if name == "-" else str(path)):
                yield Row(place, _with_text(value, text_column))
            return
        text = "".join(start) + file.read(MAX_TEXT_LENGTH + 1)
    if "\x00" in text or text.startswith("%PDF-"):
        raise InputError(f"{path}: not a text file. Convert it to UTF-8 text first.")
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"{path}: the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters. Split it.")
    yield Row(str(path), {"text": text} if name == "-" else {"id": name, "text": text})


def _find_column(row: Mapping[str, Any], wanted: str) -> str | None:
    return wanted if wanted in row else next((name for name in row if column_key(name) == column_key(wanted)), None)


def _with_text(value: Any, text_column: str) -> Any:
    if isinstance(value, str):
        return {"text": value}
    if not isinstance(value, Mapping):
        return value
    fields, column = dict(value), _find_column(value, text_column)
    if column is None and isinstance(tokens := value.get("tokens"), list):
        return {**fields, "text": " ".join(map(str, tokens))}
    if column is None:
        keys = ", ".join(map(repr, value)) or "none"
        return InputError(f"the record has no {text_column!r}; its keys are {keys}. Name one with --text-column.")
    if column != "text" and "text" in fields:
        fields["original_text"] = fields.pop("text")
    renamed = {column: "text", _find_column(value, "id"): "id"}
    return {renamed.get(name, name): field for name, field in fields.items()}

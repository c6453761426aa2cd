"""Streams the texts to extract from: documents, folders, stdin, JSON Lines, and a column of a table."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from mrc_ere.records_mrc_ere import MAX_TEXT_LENGTH, InputError, Record, check_text
from mrc_ere.storage.files import (
    JSON_SUFFIXES,
    AnyPath,
    Row,
    files_in,
    open_text,
    parse_json_rows,
    read_json_rows,
    read_parquet_rows,
    suffix_of,
)
from mrc_ere.storage.headers import column_key
from mrc_ere.storage.streams import PIECE_LENGTH, read_bytes
from mrc_ere.storage.tables import TABLE_SUFFIXES, read_table_rows

from .formats import FORMATS, TEXT_SUFFIXES, UNREAD_FORMATS, UnreadableDocument, read_document

_READ_IN_FOLDERS = {"", ".parquet", *TEXT_SUFFIXES, *FORMATS, *JSON_SUFFIXES, *TABLE_SUFFIXES}
_JSON_START = re.compile(r'\s*(\{\s*("|$)|\[\s*(["{]|$))')
_HTML_START = re.compile(r"\s*<(!doctype\s+html|html)\b", re.IGNORECASE)


def read_documents(path: AnyPath, text_column: str = "text", encoding: str = "utf-8") -> Iterator[Record]:
    """Read a file, or the files under a folder, as records that can go straight into the pipeline.

    Example:
        >>> for record in extract(read_documents("reports/")):
        ...     print(record["id"], record.get("error") or record["relations"])

    Args:
        path: A document's id is this path, or its path within this folder.
        text_column: Where tables and JSON records have their text.
        encoding: That of text files which do not name their own.

    Returns:
        An iterator that reads as it goes. What cannot be read gives a record with an "error" and an empty "text".
        A warning names each file of a folder that is skipped.
    """
    source = Path(path)
    if not source.exists():
        raise InputError(f"{path}: no such file or folder")
    files = _documents_in(source) if source.is_dir() else [(source, source.as_posix())]
    return (_as_record(row, name) for file, name in files for row in read_inputs(file, name, text_column, encoding))


def _documents_in(folder: Path) -> list[tuple[Path, str]]:
    documents = []
    for file in files_in(folder):
        if is_readable(file) and file.is_file():
            documents.append((file, file.relative_to(folder).as_posix()))
        else:
            warnings.warn(f"skipped {file}: its format is not read", stacklevel=3)
    if not documents:
        raise InputError(f"{folder}: the folder has no file in a format that is read")
    return documents


def _as_record(row: Row, file_id: str) -> Record:
    try:
        if isinstance(row.value, InputError):
            raise row.value
        check_text(row.value)
        return row.value
    except InputError as error:
        return error_record(row, error, file_id)


def error_record(row: Row, error: InputError, file_id: str | None) -> Record:
    """What stands in the place of a row of `read_inputs` that cannot be used."""
    if isinstance(row.value, UnreadableDocument):
        identity = row.value.id
    elif isinstance(row.value, Mapping):
        identity = row.value.get("id")
    else:
        identity = None if row.place else file_id
    message = f"{row.place}: {error}" if row.place else str(error)
    return {**({} if identity is None else {"id": identity}), "error": message, "text": ""}


def is_readable(path: Path) -> bool:
    """Whether a file that lies in a folder counts as a document. Office keeps "~$" files beside those that are open."""
    return suffix_of(path) in _READ_IN_FOLDERS and not path.name.startswith("~$")


def read_inputs(path: Path, name: str, text_column: str, encoding: str = "utf-8") -> Iterator[Row]:
    """The file's records, each with a "text". What cannot be read gives a row that holds the error.

    A row without a place stands for the whole file, or for all that is left of it.
    """
    suffix = suffix_of(path)
    try:
        if suffix in FORMATS:
            yield from read_document(read_bytes(path, FORMATS[suffix].max_size), suffix, str(path), name, encoding)
        elif suffix in UNREAD_FORMATS:
            raise InputError(f"{path}: {suffix} files are not read. {UNREAD_FORMATS[suffix]}.")
        elif suffix in TABLE_SUFFIXES:
            expected = f"a column {text_column!r} (name it with --text-column)"
            rows = read_table_rows(path, lambda row: _find_column(row, text_column) is not None, expected, encoding)
            yield from _with_texts(rows, text_column)
        elif suffix == ".parquet":
            yield from _with_texts(read_parquet_rows(path), text_column)
        elif suffix in JSON_SUFFIXES:
            yield from _with_texts(read_json_rows(path, encoding), text_column)
        else:
            yield from _read_by_content(path, name, text_column, encoding)
    except InputError as error:
        yield Row("", error)


def _read_by_content(path: Path, name: str, text_column: str, encoding: str) -> Iterator[Row]:
    """Plain text, unless the file has no extension, as stdin has none, and starts like JSON or like a web page."""
    place, is_unnamed = "stdin" if name == "-" else str(path), suffix_of(path) == ""
    with open_text(path, encoding) as file:
        lines = [file.readline(PIECE_LENGTH)]
        while lines[-1].isspace():
            lines.append(file.readline(PIECE_LENGTH))
        if is_unnamed and _JSON_START.match(lines[-1]):
            yield from _with_texts(parse_json_rows(file, place, start="".join(lines)), text_column)
            return
        text = file.read_all(MAX_TEXT_LENGTH, start="".join(lines))
    if "\x00" in text:
        raise InputError(f"{place}: not a text file: it holds binary data.")
    if is_unnamed and _HTML_START.match(text):
        yield from read_document(text.encode(), ".html", place, name, "utf-8")
    else:
        yield Row(place, {"text": text} if name == "-" else {"id": name, "text": text})


def _with_texts(rows: Iterable[Row], text_column: str) -> Iterator[Row]:
    return (Row(place, _with_text(value, text_column)) for place, value in rows)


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

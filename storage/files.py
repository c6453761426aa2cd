"""Reads files as text or as rows, and says where each row stands."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from mrc_ere.records_mrc_ere import MAX_TEXT_LENGTH, InputError

from .json_rows import parse_json_rows as parse_json_rows
from .streams import AnyPath as AnyPath
from .streams import Row as Row
from .streams import TextFile, decode, open_bytes

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
CSV_SUFFIXES = (".csv", ".tsv")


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


@contextmanager
def open_text(path: AnyPath, encoding: str = "utf-8") -> Iterator[TextFile]:
    """Open a text file, gzipped or not, or stdin for "-"."""
    with open_bytes(path) as binary, decode(binary, "stdin" if str(path) == "-" else str(path), encoding) as file:
        yield file


def read_text(path: AnyPath, encoding: str = "utf-8") -> str:
    with open_text(path, encoding) as file:
        return file.read_all(MAX_TEXT_LENGTH)


def read_json_rows(path: AnyPath, encoding: str = "utf-8") -> Iterator[Row]:
    with open_text(path, encoding) as file:
        yield from parse_json_rows(file, str(path))


def read_parquet_rows(path: AnyPath) -> Iterator[Row]:
    """Each row as a dict. A `ClassLabel` of the datasets library, which is stored as a number, gives its name."""
    from pyarrow import ArrowException, parquet

    try:
        with open_bytes(path) as file:
            table = parquet.ParquetFile(file)
            features = _stored_features(table.schema_arrow.metadata or {})
            batches = table.iter_batches(batch_size=256)
            for number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
                yield Row(f"{path}, row {number}", with_label_names(row, features))
    except (ArrowException, UnicodeError, OverflowError) as error:
        raise InputError(f"{path}: {error}") from None


def _stored_features(metadata: dict[bytes, bytes]) -> dict[str, Any]:
    """The description of each column that holds a `ClassLabel`."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return {name: feature for name, feature in features.items() if "ClassLabel" in str(feature)}
    except (KeyError, ValueError, TypeError, AttributeError):
        return {}


def with_label_names(value: Any, feature: Any) -> Any:
    """A value of a data set with the name of each `ClassLabel` in place of its number.

    Args:
        value: A row, or a part of one.
        feature: Its description, as `datasets.Features.to_dict` writes it.
    """
    if isinstance(feature, list) and feature:
        feature = {"_type": "List", "feature": feature[0]}
    if not feature or not isinstance(feature, dict):
        return value
    if feature.get("_type") == "ClassLabel" and isinstance(value, int):
        # A row without a label, as in a hidden test set, has -1.
        return feature["names"][value] if 0 <= value < len(feature["names"]) else None
    # A list keeps what it holds under "feature". A `Sequence` of dicts is stored as a dict of lists.
    item = feature.get("feature", feature) if isinstance(feature.get("_type"), str) else feature
    if isinstance(value, list):
        return [with_label_names(each, item) for each in value]
    if isinstance(value, dict):
        return {name: with_label_names(each, item.get(name)) for name, each in value.items()}
    return value

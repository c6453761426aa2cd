"""Recognises the files that mrc-ere writes, so that they are not taken for a user's documents, nor those for them."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from mrc_ere.records_mrc_ere import InputError

from .files import read_json_rows
from .streams import open_bytes

_FIRST_BYTES = 1 << 16
_FIRST_RECORDS = 100
_BEGINNINGS = {
    "csv": rb"document,head,head_type,head_start,",
    "facts": rb"head,relation,tail,status,[^\n]*,head_id,tail_id,",
    "neo4j": rb'"id",[^\n]*,"neo4j_name"\n|// Copy nodes\.csv and edges\.csv ',
    "html": rb"(?s)<!doctype html>\n.{0,500}<title>Entities and relations</title>",
    "table": rb"[^\n]*\n  (?:no relations\r?\n|\S[^\n]*   [^\n]*   [01]\.\d\d\r?\n)",
}


def result_format(path: Path) -> str | None:
    """The format in which an earlier run wrote this file, if one did. Only what can be read as input is looked for."""
    with suppress(InputError):
        with open_bytes(path) as file:
            start = file.read(_FIRST_BYTES).removeprefix(BOM_UTF8)
        for format, beginning in _BEGINNINGS.items():
            if re.match(beginning, start):
                return format
        if start.lstrip().startswith((b"{", b"[")):
            return _format_of_rows([row.value for row in islice(read_json_rows(path), _FIRST_RECORDS)])
    return None


def _format_of_rows(rows: list[Any]) -> str | None:
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        return None
    predictions = rows[0].get("predictions")
    if isinstance(predictions, list) and any(_field(item, "model_version") == "mrc-ere" for item in predictions):
        return "label-studio"
    if not all(isinstance(row.get(kind), list) and "text" in row for row in rows for kind in ("entities", "relations")):
        return None
    # Annotations have the same shape, but no scores. Given entities have none either.
    relations = [relation for row in rows for relation in row["relations"]]
    items = relations or [entity for row in rows for entity in row["entities"]]
    return "jsonl" if all(_field(item, "score") is not None for item in items) else None


def _field(item: Any, name: str) -> Any:
    return item.get(name) if isinstance(item, Mapping) else None

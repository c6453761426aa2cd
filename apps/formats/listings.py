"""Formats that list each mention as it stands, and stream: JSON Lines, a terminal table, and CSV."""

import csv
import json
import math
from collections.abc import Iterable
from typing import Any, TextIO

from mrc_ere.apps.tables import format_table, printable
from mrc_ere.graph.formats.markup import as_cell
from mrc_ere.graph.graph import Graph, document_id, sentences_of
from mrc_ere.records_mrc_ere import Record

_SHOWN_TEXT = 200
_STRICT_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)


def to_json(value: Any) -> str:
    """Fields from a table may be dates, which become text, or NaN, which JSON lacks."""
    try:
        return _STRICT_JSON.encode(value)
    except ValueError:
        return _STRICT_JSON.encode(_without_nan(value))


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_nan, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def other_fields(record: Record) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in ("id", "text", "entities", "relations")}


def write_jsonl(records: Iterable[Record], file: TextIO, graph: Graph) -> None:
    for record in records:
        file.write(to_json(record) + "\n")
        # Another program may be waiting for this answer before it sends the next text.
        file.flush()


def write_table(records: Iterable[Record], file: TextIO, graph: Graph) -> None:
    def named(span: Record) -> str:
        return f"{span['text']} ({span['label']})" if span["label"] else span["text"]

    for record in records:
        text = record.get("error") or record["text"]
        title = (f"[{record['id']}] " if "id" in record else "") + str(text)[:_SHOWN_TEXT]
        file.write(printable(title) + (" …\n" if len(record["text"]) > _SHOWN_TEXT else "\n"))
        rows = []
        for relation in record["relations"]:
            score = f"{relation['score']:.2f}" if "score" in relation else ""
            rows.append([named(relation["head"]), relation["label"], named(relation["tail"]), score])
            rows += [
                [f"? {vote['question']}", "", vote["answer"], f"{vote['score']:.2f}"]
                for vote in relation.get("questions", [])
            ]
        file.write(format_table(rows, text_columns=3, indent="  ") or "  no relations\n")
        related = {named(relation[side]) for relation in record["relations"] for side in ("head", "tail")}
        if others := [name for name in dict.fromkeys(map(named, record["entities"])) if name not in related]:
            file.write(f"  also: {printable(', '.join(others))}\n")
        file.write("\n")


def write_csv(records: Iterable[Record], file: TextIO, graph: Graph) -> None:
    """One row for each relation."""
    writer = csv.writer(file)
    head, tail = ([side, f"{side}_type", f"{side}_start", f"{side}_end"] for side in ("head", "tail"))
    writer.writerow(["document", *head, "relation", *tail, "score", "sentence", "fields"])
    for record in records:
        document, fields = document_id(record), other_fields(record)
        extra = to_json(fields) if fields else ""
        for relation, sentence in zip(record["relations"], sentences_of(record), strict=True):
            head, tail = (
                [relation[side][key] for key in ("text", "label", "start", "end")] for side in ("head", "tail")
            )
            writer.writerow(
                map(as_cell, [document, *head, relation["label"], *tail, relation.get("score"), sentence, extra])
            )

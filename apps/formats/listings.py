"""Formats that list records, statements or facts: JSON Lines, a terminal table, and CSV."""

import csv
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from mrc_ere.apps.tables import format_table, printable
from mrc_ere.graph.citing import citation, one_for_each_document, qualifiers_in_words, qualifiers_of
from mrc_ere.graph.elements import Fact, evidence_of, evidence_types, holds, qualifier_key
from mrc_ere.graph.formats.markup import as_cell
from mrc_ere.graph.graph import Graph
from mrc_ere.graph.statements import page_of, source_of
from mrc_ere.records_mrc_ere import Record

_SHOWN_TEXT = 200
_STATEMENT_COLUMNS = (
    "document head head_type head_start head_end relation tail tail_type tail_start tail_end score sentence fields "
    "head_id head_name tail_id tail_name"
).split()
_FACT_COLUMNS = (
    "head relation tail status documents score head_type tail_type head_id tail_id "
    "sentence document page url date title other_documents"
).split()
# A spreadsheet's cell holds only 32,767 characters.
_LISTED_DOCUMENTS = 20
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
    for record in records:
        text = record.get("error") or record["text"]
        title = (f"[{record['id']}] " if "id" in record else "") + str(text)[:_SHOWN_TEXT]
        file.write(printable(title) + (" …\n" if len(record["text"]) > _SHOWN_TEXT else "\n"))
        rows = [row for relation in record["relations"] for row in _table_rows(record, relation)]
        file.write(format_table(rows, text_columns=4, indent="  ") or "  no relations\n")
        related = {_named(relation[side]) for relation in record["relations"] for side in ("head", "tail")}
        if others := [name for name in dict.fromkeys(map(_named, record["entities"])) if name not in related]:
            file.write(f"  also: {printable(', '.join(others))}\n")
        if source := ", ".join(filter(None, source_of(record))):
            file.write(f"  from: {printable(source)}\n")
        file.write("\n")


def _named(span: Record) -> str:
    return f"{span['text']} ({span['label']})" if span["label"] else span["text"]


def _table_rows(record: Record, relation: Record) -> Iterator[list[str]]:
    def argument(side: str) -> str:
        reference = relation.get(f"{side}_reference")
        return _named(relation[side]) + (f' as "{quote(reference)}"' if reference else "")

    def quote(span: Record) -> str:
        return record["text"][span["start"] : span["end"]]

    status, page = relation.get("status") or None, page_of(record, relation)
    notes = [(name, quote(span)) for name, span in (relation.get("qualifiers") or {}).items() if span]
    yield [
        argument("head"),
        relation["label"] if holds(status) else f"{relation['label']} ({status})",
        argument("tail"),
        qualifiers_in_words([*notes, *([("page", str(page))] if page else [])]),
        "" if relation.get("score") is None else f"{relation['score']:.2f}",
    ]
    for vote in relation.get("questions", []):
        yield [f"? {vote['question']}", "", vote["answer"], "", f"{vote['score']:.2f}"]


def write_csv(records: Iterable[Record], file: TextIO, graph: Graph) -> None:
    """One row for each relation. They are written last, since any record may rename a node or show a namesake."""
    as_written: list[tuple[str, ...]] = []

    def noted(record: Record) -> Record:
        # These lists grow with the text, and every row would repeat them. A row has its own page and references.
        fields = {
            name: value
            for name, value in other_fields(record).items()
            if not (name in ("pages", "references") and isinstance(value, list))
        }
        extra = to_json(fields) if fields else ""
        for relation in record["relations"]:
            head, tail = relation["head"], relation["tail"]
            as_written.append((head["text"], head["label"], tail["text"], tail["label"], extra))
        return record

    def rows() -> Iterator[dict[str, Any]]:
        for identity, cells in zip(identities, as_written, strict=True):
            edge = graph.edges[identity]
            yield {
                **dict(zip(("head", "head_type", "tail", "tail_type", "fields"), cells, strict=True)),
                **evidence_of(edge),
                "head_id": edge.source,
                "head_name": graph.nodes[edge.source].title,
                "tail_id": edge.target,
                "tail_name": graph.nodes[edge.target].title,
            }

    identities = graph.extend(map(noted, records))
    write_rows(file, list(dict.fromkeys([*_STATEMENT_COLUMNS, *evidence_types(graph.edges.values())])), rows())


def write_facts(records: Iterable[Record], file: TextIO, graph: Graph) -> None:
    graph.extend(records)
    write_fact_rows(graph.facts(), file)


def write_fact_rows(facts: Sequence[Fact], file: TextIO) -> None:
    """CSV with one row for each fact, which cites its best statement in full."""
    qualifiers = sorted({qualifier_key(name) for fact in facts for name in fact.qualifiers})
    write_rows(file, [*_FACT_COLUMNS[:4], *qualifiers, *_FACT_COLUMNS[4:]], map(_fact_row, facts))


def _fact_row(fact: Fact) -> dict[str, Any]:
    best, *others = one_for_each_document(fact)
    row: dict[str, Any] = evidence_of(best._replace(qualifiers=tuple(qualifiers_of(fact))))
    for side, node in ("head", fact.head), ("tail", fact.tail):
        row |= {side: node.title, f"{side}_type": node.type, f"{side}_id": node.id}
    cited = [*map(citation, others[:_LISTED_DOCUMENTS]), *(["…"] if len(others) > _LISTED_DOCUMENTS else [])]
    return row | {"status": fact.status, "documents": fact.documents, "other_documents": " | ".join(cited)}


def write_rows(file: TextIO, columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    writer = csv.writer(file)
    writer.writerow(columns)
    writer.writerows([as_cell(row.get(column)) for column in columns] for row in rows)


def write_turtle(records: Iterable[Record], file: TextIO, graph: Graph) -> None:
    graph.extend(records)
    file.writelines(graph.turtle_lines())

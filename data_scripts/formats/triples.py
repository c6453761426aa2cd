"""Formats that give names without offsets: DuIE, CasRel, and a table of sentence, head, relation and tail."""

from collections.abc import Iterator, Mapping
from typing import Any

from mrc_ere.records_mrc_ere import Record, Span
from mrc_ere.storage.csv_files import column_key

from .draft import Draft, Omissions, nearest_pair
from .offsets import find_name

TABLE_COLUMNS = {
    "sentence": ("sentence", "text", "sent", "context"),
    "head": ("head", "subject", "head_entity", "entity1", "entity_1", "e1", "sub_label"),
    "relation": ("relation", "predicate", "relation_type", "label", "rel_label"),
    "tail": ("tail", "object", "tail_entity", "entity2", "entity_2", "e2", "obj_label"),
}
_TYPE_COLUMNS = {
    "head": ("head_type", "subject_type", "head_label"),
    "tail": ("tail_type", "object_type", "tail_label"),
}


def _relate(draft: Draft, head: str, label: str, tail: str, head_type: str | None, tail_type: str | None) -> None:
    heads = [Span(*offsets, head_type or None) for offsets in find_name(draft.text, head)]
    tails = [Span(*offsets, tail_type or None) for offsets in find_name(draft.text, tail)]
    if heads and tails:
        head_span, tail_span = nearest_pair(heads, tails)
        draft.relate(head_span, label, tail_span)
    else:
        draft.omissions["relations whose head or tail is not in the text"] += 1


def read_duie(sentence: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    draft = Draft(sentence["text"], omissions, id=sentence.get("id"))
    for triple in sentence["spo_list"]:
        tail, tail_type = triple["object"], triple.get("object_type")
        # Version 2 wraps the object, beside qualifiers such as a date. Parquet fills the absent ones with null.
        if isinstance(tail, Mapping):
            omissions["qualifiers of DuIE objects"] += sum(value is not None for value in tail.values()) - 1
            tail, tail_type = tail["@value"], tail_type and tail_type["@value"]
        _relate(draft, triple["subject"], triple["predicate"], tail, triple.get("subject_type"), tail_type)
    yield draft.finish()


def read_casrel(sentence: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    draft = Draft(sentence["text"], omissions, id=sentence.get("id"))
    for head, label, tail in sentence["triple_list"]:
        _relate(draft, head, label, tail, None, None)
    yield draft.finish()


def is_table_row(row: Mapping[str, Any]) -> bool:
    keys = set(map(column_key, row))
    return all(keys.intersection(names) for names in TABLE_COLUMNS.values())


class TripleTable:
    """Gathers the rows of each sentence. A table may list any one pair, so its records are partial."""

    def __init__(self, omissions: Omissions) -> None:
        self._omissions = omissions
        self._drafts: dict[str, Draft] = {}

    def add(self, row: Mapping[str, Any]) -> None:
        cells = {column_key(name): value for name, value in row.items()}

        def cell(names: tuple[str, ...]) -> str:
            value = next((cells[name] for name in names if name in cells), None)
            return "" if value is None else str(value).strip()

        text, head, label, tail = map(cell, TABLE_COLUMNS.values())
        if text not in self._drafts:
            self._drafts[text] = Draft(text, self._omissions, complete=False)
        _relate(self._drafts[text], head, label, tail, *map(cell, _TYPE_COLUMNS.values()))

    def finish(self) -> Iterator[Record]:
        return (draft.finish() for draft in self._drafts.values())

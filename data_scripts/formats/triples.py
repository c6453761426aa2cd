"""Formats that give names without offsets: DuIE, CasRel, GLiNER2, and a table of sentence, head, relation and tail."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any

from mrc_ere.records_mrc_ere import InputError, Record, Span
from mrc_ere.storage.headers import column_key

from .attributes import known_status
from .draft import Details, Draft, Drafts, nearest_pair
from .offsets import find_name
from .omissions import UNLABELLED, Omissions

TABLE_COLUMNS = {
    "sentence": ("sentence", "text", "sent", "context"),
    "head": ("head", "subject", "head_entity", "entity1", "entity_1", "e1", "sub_label"),
    "relation": ("relation", "predicate", "relation_type", "label", "rel_label"),
    "tail": ("tail", "object", "tail_entity", "entity2", "entity_2", "e2", "obj_label"),
}
_OPTIONAL_COLUMNS = {
    "head_type": ("head_type", "subject_type", "head_label"),
    "tail_type": ("tail_type", "object_type", "tail_label"),
    "status": ("status",),
}


# A name, and its type if it has one.
_Name = tuple[str, str | None]


def _find(draft: Draft, name: str, label: str | None) -> list[Span]:
    return [Span(*offsets, label or None) for offsets in find_name(draft.text, name)]


def _relate(
    draft: Draft,
    head: _Name,
    label: str,
    tail: _Name,
    qualifiers: Iterable[tuple[str, _Name]] = (),
    status: str | None = None,
) -> None:
    heads, tails = _find(draft, *head), _find(draft, *tail)
    if not (heads and tails):
        draft.omissions["relations whose head or tail is not in the text"] += 1
        return
    head_span, tail_span = nearest_pair(heads, tails)
    found = []
    for key, name in qualifiers:
        if spans := _find(draft, *name):
            found.append((key, nearest_pair([tail_span], spans)[1]))
        else:
            draft.omissions["qualifiers that are not in the text"] += 1
    draft.relate(head_span, label, tail_span, Details(status, tuple(found)))


def read_duie(sentence: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    draft = Draft(sentence["text"], omissions, id=sentence.get("id"))
    for triple in sentence["spo_list"]:
        names, types = triple["object"], triple.get("object_type")
        # Version 2 wraps the object, beside qualifiers such as a date. Parquet fills the absent ones with null.
        if not isinstance(names, Mapping):
            names, types = {"@value": names}, {"@value": types}
        slots = {key: (name, (types or {}).get(key)) for key, name in names.items() if name or key == "@value"}
        tail = slots.pop("@value")
        _relate(draft, (triple["subject"], triple.get("subject_type")), triple["predicate"], tail, slots.items())
    yield draft.finish()


def read_casrel(sentence: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    draft = Draft(sentence["text"], omissions, id=sentence.get("id"))
    for head, label, tail in sentence["triple_list"]:
        _relate(draft, (head, None), label, (tail, None))
    yield draft.finish()


def read_gliner2(example: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    """A listed name is an entity wherever it stands. A row may annotate only entities, or only relations."""
    text, tasks = (example["input"], example["output"]) if "output" in example else (example["text"], example["schema"])
    entities, relations = tasks.get("entities"), tasks.get("relations")
    draft = Draft(text, omissions, id=example.get("id"), complete=False if entities is None else None)
    for task in "classifications", "json_structures":
        omissions[f"GLiNER2 {task}"] += len(tasks.get(task) or [])
    types: dict[str, str] = {}
    for label, names in (entities or {}).items():
        for name in _listed(names):
            types.setdefault(name, label)
            if not [draft.add(span) for span in _find(draft, name, label)]:
                omissions["entities that are not in the text"] += 1
    for label, fields in (item for relation in relations or [] for item in relation.items() if item[1]):
        slots = {key: [(name, types.get(name)) for name in _listed(names)] for key, names in fields.items() if names}
        # The fields may have any names, and then their order says which is the head.
        sides = ["head", "tail"] if {"head", "tail"} <= slots.keys() else list(slots)[:2]
        if len(sides) < 2:
            omissions["relations with one argument"] += 1
            continue
        heads, tails = map(slots.pop, sides)
        omissions["further values of a qualifier"] += sum(len(names) - 1 for names in slots.values())
        for head, tail in product(heads, tails):
            _relate(draft, head, label, tail, [(key, names[0]) for key, names in slots.items()])
    yield draft.finish()


def _listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


def has_columns(row: Mapping[str, Any], *columns: str) -> bool:
    keys = set(map(column_key, row))
    return all(keys.intersection(TABLE_COLUMNS[column]) for column in columns)


def cells_of(row: Mapping[str, Any]) -> dict[str, str]:
    """The row's cells as text, under the first name of their column. A cell that is missing is empty."""
    cells = {column_key(name): value for name, value in row.items()}
    columns = TABLE_COLUMNS | _OPTIONAL_COLUMNS
    values = {column: next((cells[name] for name in names if name in cells), None) for column, names in columns.items()}
    return {column: "" if value is None else str(value).strip() for column, value in values.items()}


def add_table_row(row: Mapping[str, Any], drafts: Drafts) -> None:
    if not has_columns(row, *TABLE_COLUMNS):
        raise InputError("the row has no columns head and tail, and its sentence has no <e1> and <e2> marks")
    cells = cells_of(row)
    if not cells["sentence"]:
        drafts.omissions["rows without a sentence"] += 1
        return
    draft = drafts.of(cells["sentence"])
    if not (cells["head"] or cells["relation"] or cells["tail"]):
        drafts.omissions[UNLABELLED] += 1
        return
    head, tail = ((cells[side], cells[f"{side}_type"]) for side in ("head", "tail"))
    _relate(draft, head, cells["relation"], tail, status=known_status(cells["status"]))

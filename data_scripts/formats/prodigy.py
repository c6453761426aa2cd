"""Prodigy's export."""

from collections.abc import Iterator, Mapping
from typing import Any

from mrc_ere.records_mrc_ere import Record, Span

from .draft import Draft, pick
from .offsets import Stated, recount
from .omissions import Omissions

# In these the annotator answers one question, and cannot add what else the text holds.
_YES_OR_NO_VIEWS = ("ner", "spans", "classification", "choice", "text")


def read_prodigy(example: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    if not _is_accepted(example):
        omissions[f"texts answered with {example['answer']}"] += 1
        omissions["relations in those texts"] += len(example.get("relations") or [])
        return
    is_partial = example.get("_view_id") in _YES_OR_NO_VIEWS
    draft = Draft(example["text"], omissions, id=example.get("id"), complete=False if is_partial else None)
    entities, relations = (list(filter(_is_accepted, example.get(key) or [])) for key in ("spans", "relations"))
    omissions["rejected spans"] += len(example.get("spans") or []) - len(entities)
    omissions["rejected relations"] += len(example.get("relations") or []) - len(relations)

    def argument(relation: Mapping[str, Any], side: str) -> Mapping[str, Any]:
        """Without a span, a relation points to a token, which stands for the entity around it."""
        if relation.get(f"{side}_span"):
            return relation[f"{side}_span"]
        token = pick(example["tokens"], relation[side], "token")
        return next((entity for entity in entities if entity["start"] <= token["start"] < entity["end"]), token)

    items = entities + [argument(relation, side) for relation in relations for side in ("head", "child")]
    found = recount(draft.text, [Stated(item["start"], item["end"], item.get("text")) for item in items])
    spans = [draft.add(Span(*offsets, item.get("label") or None)) for item, offsets in zip(items, found, strict=True)]
    arguments = spans[len(entities) :]
    for relation, head, tail in zip(relations, arguments[::2], arguments[1::2], strict=True):
        draft.relate(head, relation["label"], tail)
    yield draft.finish()


def _is_accepted(item: Mapping[str, Any]) -> bool:
    return item.get("answer") in (None, "accept")

"""Exports of labelling tools: Label Studio, doccano and Prodigy."""

from collections.abc import Iterator, Mapping
from typing import Any

from mrc_ere.records_mrc_ere import InputError, Record, Span

from .draft import Draft, Omissions, casts_doubt, linked, pick
from .offsets import Stated, recount

# Label Studio has no span without a label.
LABEL_STUDIO_UNTYPED = "(no type)"


def read_label_studio(task: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    if "data" not in task:
        raise InputError("Label Studio's JSON-MIN export has no relations. Export as JSON.")
    # An export always has the key. A file without it is one of predictions, made for import.
    attempts = next((task[key] or [] for key in ("annotations", "completions", "predictions") if key in task), [])
    finished = [attempt for attempt in attempts if not attempt.get("was_cancelled")]
    omissions["cancelled annotations"] += len(attempts) - len(finished)
    if not finished:
        omissions["tasks that nobody annotated"] += not attempts
        return
    omissions["further annotations of a task (the ground truth, or else the latest, is kept)"] += len(finished) - 1
    chosen = max(reversed(finished), key=lambda a: (bool(a.get("ground_truth")), a.get("updated_at") or ""))

    regions, links, doubted = [], [], set()
    for item in chosen["result"]:
        value = item.get("value") or {}
        if item["type"] == "relation":
            links.append(item)
        elif item["type"] == "labels" and "startOffset" not in value:
            regions.append(item)
        elif any(casts_doubt(item.get("from_name") or "", choice) for choice in value.get("choices") or []):
            doubted.add(item.get("id") if value.get("start") is not None else None)
        else:
            omissions[f"Label Studio results of the type {item['type']}"] += 1

    text = _task_text(task["data"], regions)
    draft = Draft(text, omissions, id=task["data"].get("id") if task["data"].get("id") is not None else task.get("id"))
    stated = [Stated(item["value"]["start"], item["value"]["end"], item["value"].get("text")) for item in regions]
    spans: dict[str, Span] = {}
    for item, offsets in zip(regions, recount(text, stated), strict=True):
        for label in item["value"].get("labels") or [LABEL_STUDIO_UNTYPED]:
            spans.setdefault(
                item.get("id"), draft.add(Span(*offsets, None if label == LABEL_STUDIO_UNTYPED else label))
            )
    for link in links:
        head, tail = linked(spans, link["from_id"]), linked(spans, link["to_id"])
        pairs = {"right": [(head, tail)], "left": [(tail, head)], "bi": [(head, tail), (tail, head)]}
        for label in link.get("labels") or [None]:
            # None stands for a choice about the whole text.
            if doubted & {link["from_id"], link["to_id"], None}:
                omissions["relations marked as negated or speculated"] += 1
                continue
            for first, second in pairs[link.get("direction") or "right"]:
                draft.relate(first, label, second)
    yield draft.finish()


def _task_text(data: Mapping[str, Any], regions: list[Mapping[str, Any]]) -> str:
    """The export does not say which field was shown. It is the one that holds the labelled words."""
    if len({region.get("to_name") for region in regions}) > 1:
        raise InputError("the task has labels on several texts, and a record holds one")
    texts = {name: value for name, value in data.items() if isinstance(value, str)}
    words = [word for region in regions for word in (region["value"].get("text") or "").replace("\\n", " ").split()]
    holding = {name: text for name, text in texts.items() if all(word in text for word in words)} or texts
    if not holding:
        raise InputError("the task's 'data' has no text")
    shown = regions[0].get("to_name") if regions else None
    return next((holding[name] for name in (shown, "text") if name in holding), max(holding.values(), key=len))


def read_doccano(example: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    """A project with relations has `entities`; one without has `label`, with lists of start, end and label."""
    draft = Draft(example["text"] if "text" in example else example["data"], omissions, id=example.get("id"))
    if "entities" in example:
        entities = [(e["start_offset"], e["end_offset"], e["label"], e.get("id")) for e in example["entities"]]
    else:
        entities = [(start, end, label, None) for start, end, label in example.get("label", example.get("labels"))]
    found = recount(draft.text, [Stated(start, end, None) for start, end, *_ in entities], prefer_utf16=True)
    spans = {key: draft.add(Span(*offsets, label)) for (*_, label, key), offsets in zip(entities, found, strict=True)}
    for relation in example.get("relations") or []:
        draft.relate(linked(spans, relation["from_id"]), relation["type"], linked(spans, relation["to_id"]))
    yield draft.finish()


def read_prodigy(example: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    if not _is_accepted(example):
        omissions[f"texts answered with {example['answer']}"] += 1
        omissions["relations in those texts"] += len(example.get("relations") or [])
        return
    draft = Draft(example["text"], omissions, id=example.get("id"))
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

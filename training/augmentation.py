"""Varies training rows, so that the model meets what real documents hold."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

Row = Mapping[str, Any]


def join_rows(left: Row, right: Row) -> Row:
    """One row of two texts, with no relation between them.

    A headline or list item has no full stop, so in a document it shares a window with what follows. A model that
    has only seen lone sentences relates the names on both sides.
    """
    shift = len(left["context"]) + 1

    right = _move_spans(right, lambda span: {**span, "start": span["start"] + shift, "end": span["end"] + shift})
    groups = {(group["topic"], group["head"]): group for group in left["groups"]}
    for group in right["groups"]:
        head = group["head"] if group["head"] < 0 else group["head"] + len(left["entities"])
        earlier = groups.get((group["topic"], head), {"answers": []})["answers"]
        groups[group["topic"], head] = {**group, "head": head, "answers": earlier + group["answers"]}
    return {
        "context": f"{left['context']} {right['context']}",
        "length": left["length"] + right["length"],
        "complete": left["complete"] and right["complete"],
        "unannotated": sorted({*left["unannotated"], *right["unannotated"]}),
        "entities": left["entities"] + right["entities"],
        "details": left["details"] + right["details"],
        "groups": list(groups.values()),
        "matches": left["matches"],
    }


def collect_names(entity_lists: Iterable[list[Row]]) -> dict[str, list[str]]:
    """The distinct names of each type."""
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for entities in entity_lists:
        for entity in entities:
            if _is_swappable(entity):
                names[entity["label"]][entity["text"]] = None
    return {label: list(texts) for label, texts in names.items()}


def swap_names(row: Row, names: Mapping[str, list[str]], share: float, draw: random.Random) -> Row:
    """Replace some of the row's names by others of the same type, so that context decides and not memory."""
    answers = [answer for group in row["groups"] for answer in group["answers"]]
    extents = {(span["start"], span["end"]) for span in row["entities"] + answers}
    chosen: dict[str, str | None] = {}
    swaps = []
    for entity in row["entities"]:
        alone = sum(start < entity["end"] and entity["start"] < end for start, end in extents) == 1
        if alone and _is_swappable(entity):
            fresh = draw.choice(names[entity["label"]]) if draw.random() < share else None
            if name := chosen.setdefault(entity["text"], fresh):
                swaps.append((entity["start"], entity["end"], name))
    context = row["context"]
    for start, end, name in reversed(swaps):
        context = context[:start] + name + context[end:]

    def moved(span: Row) -> Row:
        start, end = (
            offset + sum(len(name) - (stop - first) for first, stop, name in swaps if stop <= offset)
            for offset in (span["start"], span["end"])
        )
        return {**span, "text": context[start:end], "start": start, "end": end}

    return {**_move_spans(row, moved), "context": context}


def _move_spans(value: Any, moved: Callable[[Row], Row]) -> Any:
    """A copy of a row, or of a part of one, with every span in it moved."""
    if isinstance(value, list):
        return [_move_spans(item, moved) for item in value] if value and isinstance(value[0], Mapping) else value
    if isinstance(value, Mapping):
        return moved(value) if "start" in value else {key: _move_spans(item, moved) for key, item in value.items()}
    return value


def _is_swappable(entity: Row) -> bool:
    # A name that ends in a full stop may also end its sentence.
    return entity["label"] is not None and not entity["is_reference"] and entity["text"][-1].isalnum()

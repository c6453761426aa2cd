"""Strict micro precision, recall and F1."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any

from mrc_ere.records_mrc_ere import InputError, Record, qualifiers_of, stated_triple

# Each item is its label, then whatever else has to match.
Items = set[tuple[str, Hashable]]


def entity_items(record: Record) -> Items:
    return {(span["label"], (span["start"], span["end"])) for span in record["entities"] if span["label"] is not None}


def relation_item(relation: Record, symmetric: Collection[str], typed: bool = True) -> tuple[str, Hashable]:
    head, tail = (span if typed else span.offsets for span in stated_triple(relation)[::2])
    return relation["label"], frozenset([head, tail]) if relation["label"] in symmetric else (head, tail)


def relation_items(record: Record, symmetric: Collection[str], typed: bool = True) -> Items:
    return {relation_item(relation, symmetric, typed) for relation in record["relations"]}


def _named_items(record: Record, symmetric: Collection[str]) -> Items:
    items: Items = set()
    for relation in record["relations"]:
        names = tuple(record["text"][relation[side]["start"] : relation[side]["end"]] for side in ("head", "tail"))
        items.add((relation["label"], frozenset(names) if relation["label"] in symmetric else names))
    return items


def score(gold: Sequence[Record], predicted: Sequence[Record], symmetric: Collection[str] = ()) -> dict[str, Any]:
    """Score predictions against gold records, paired by position.

    An entity is right when its span and type are. A relation is right when its label, direction, both spans and both
    types are; one in `symmetric` has no direction and counts once. In a gold record marked `"complete": false`, a
    prediction that it does not list is not counted, and neither is one with a label in its `"unannotated"`.

    Returns:
        "entities" and "relations", each with `precision`, `recall`, `f1`, the counts, and the same for each label
        under `labels`. Two more are not strict: "relations_ignoring_types", and "relations_by_text", for which any
        mention of the same names counts, as in DuIE and CasRel.
    """
    if len(gold) != len(predicted):
        raise InputError(
            f"there are {len(gold):,} gold records and {len(predicted):,} predicted; they pair by position"
        )
    kinds: dict[str, Callable[[Record], Items]] = {
        "entities": entity_items,
        "relations": lambda record: relation_items(record, symmetric),
        "relations_ignoring_types": lambda record: relation_items(record, symmetric, typed=False),
        "relations_by_text": lambda record: _named_items(record, symmetric),
    }
    scores = {}
    for kind, items_of in kinds.items():
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for gold_record, predicted_record in zip(gold, predicted, strict=True):
            expected, found = items_of(gold_record), items_of(predicted_record)
            if gold_record.get("complete") is False:
                found &= expected
            found -= {item for item in found - expected if item[0] in (gold_record.get("unannotated") or ())}
            for name, items in ("gold", expected), ("predicted", found), ("correct", expected & found):
                for label, _ in items:
                    counts[label][name] += 1
        labels = {label: measures(counts[label]) for label in sorted(counts)}
        scores[kind] = {**measures(sum(counts.values(), Counter())), "labels": labels}
    return scores


def score_follow_ups(
    gold: Sequence[Record], predicted: Sequence[Record], symmetric: Collection[str]
) -> dict[str, float]:
    """Over the relations that are right: how often the status is, and the qualifiers' F1, where those are annotated."""
    statuses, qualifiers = [], Counter[str]()
    for gold_record, record in zip(gold, predicted, strict=True):
        annotated = {relation_item(relation, symmetric): relation for relation in gold_record["relations"]}
        for relation in record["relations"]:
            right = annotated.get(relation_item(relation, symmetric), {})
            if right.get("status"):
                statuses.append(right["status"] == relation.get("status"))
            if right.get("qualifiers") is not None:
                expected, found = qualifiers_of(right).items(), qualifiers_of(relation).items()
                qualifiers.update(gold=len(expected), predicted=len(found), correct=len(expected & found))
    scores = {"status_accuracy": sum(statuses) / len(statuses)} if statuses else {}
    return scores | ({"qualifier_f1": measures(qualifiers)["f1"]} if qualifiers["gold"] else {})


def measures(counts: Counter[str]) -> dict[str, Any]:
    gold, predicted, correct = counts["gold"], counts["predicted"], counts["correct"]
    return {
        "precision": correct / max(1, predicted),
        "recall": correct / max(1, gold),
        "f1": 2 * correct / max(1, gold + predicted),
        "gold": gold,
        "predicted": predicted,
        "correct": correct,
    }


def cut_at(record: Record, threshold: float) -> Record:
    """The record without the relations that score below `threshold`."""
    return {**record, "relations": [r for r in record["relations"] if r.get("score", 1.0) >= threshold]}


def judge(
    gold: Sequence[Record], predicted: Sequence[Record], symmetric: Collection[str]
) -> tuple[int, list[float], list[bool]]:
    """Over the complete records: how many gold relations there are, each prediction's score, and if it is right."""
    total, scores, right = 0, [], []
    for gold_record, record in zip(gold, predicted, strict=True):
        if gold_record.get("complete") is not False:
            expected = relation_items(gold_record, symmetric)
            total += len(expected)
            for relation in record["relations"]:
                hit = relation_item(relation, symmetric) in expected
                if hit or relation["label"] not in (gold_record.get("unannotated") or ()):
                    scores.append(relation["score"])
                    right.append(hit)
    return total, scores, right

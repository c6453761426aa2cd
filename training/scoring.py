"""Strict micro precision, recall and F1, as far as the gold records can support them."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from statistics import fmean, harmonic_mean
from typing import Any

from mrc_ere.data_scripts.schema_inference import references_of
from mrc_ere.records_mrc_ere import InputError, Record, Span, qualifiers_of, stated_triple

# Each item is its label, then whatever else has to match.
Item = tuple[str, Hashable]
Items = set[Item]


def is_partial(gold: Record) -> bool:
    return gold.get("complete") is False


def lists_all(gold: Record, label: str) -> bool:
    """Whether a gold record lists all that its text holds under a label. Only then can a prediction be wrong."""
    return not is_partial(gold) and label not in (gold.get("unannotated") or ())


def marks_references(gold: Sequence[Record]) -> bool:
    return any(map(references_of, gold))


def entity_item(entity: Record) -> Item:
    return entity["label"], (entity["start"], entity["end"])


def entity_items(record: Record) -> Items:
    return {entity_item(entity) for entity in record["entities"] if entity["label"] is not None}


def relation_item(relation: Record, symmetric: Collection[str], typed: bool = True) -> Item:
    head, tail = (span if typed else span.offsets for span in stated_triple(relation)[::2])
    return relation["label"], frozenset([head, tail]) if relation["label"] in symmetric else (head, tail)


def relation_items(record: Record, symmetric: Collection[str], typed: bool = True) -> Items:
    return {relation_item(relation, symmetric, typed) for relation in record["relations"]}


def _named_items(record: Record, symmetric: Collection[str], as_stated: bool) -> Items:
    items: Items = set()
    for relation in record["relations"]:
        spans = stated_triple(relation)[::2] if as_stated else (Span.of(relation[side]) for side in ("head", "tail"))
        names = tuple(span.quote(record["text"]) for span in spans)
        items.add((relation["label"], frozenset(names) if relation["label"] in symmetric else names))
    return items


def score(gold: Sequence[Record], predicted: Sequence[Record], symmetric: Collection[str] = ()) -> dict[str, Any]:
    """Score predictions against gold records, paired by position.

    An entity is right when its span and type are. A relation is right when its label, direction, both spans and both
    types are; one in `symmetric` has no direction and counts once.

    Recall is taken over all gold records. Precision and the count `predicted` leave out the records marked
    `"complete": false`, and the labels in a record's `"unannotated"`. If that leaves no gold item, `precision` and
    `f1` are None. For a kind without any gold item, `recall` is None as well.

    Returns:
        "entities" and "relations", each with `precision`, `recall`, `f1`, the counts, and the same for each label
        under `labels`. Two more are not strict: "relations_ignoring_types", and "relations_by_text", for which any
        mention of the same names counts, as in DuIE and CasRel.
    """
    if len(gold) != len(predicted):
        raise InputError(
            f"there are {len(gold):,} gold records and {len(predicted):,} predicted; they pair by position"
        )
    as_stated = marks_references(gold)
    kinds: dict[str, Callable[[Record], Items]] = {
        "entities": entity_items,
        "relations": lambda record: relation_items(record, symmetric),
        "relations_ignoring_types": lambda record: relation_items(record, symmetric, typed=False),
        "relations_by_text": lambda record: _named_items(record, symmetric, as_stated),
    }
    scores = {}
    for kind, items_of in kinds.items():
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for gold_record, predicted_record in zip(gold, predicted, strict=True):
            expected, found = items_of(gold_record), items_of(predicted_record)
            judged_gold, judged = ({i for i in items if lists_all(gold_record, i[0])} for items in (expected, found))
            tallies = {"gold": expected, "correct": expected & found, "predicted": judged}
            for name, items in (tallies | {"judged_gold": judged_gold, "judged_correct": expected & judged}).items():
                for label, _ in items:
                    counts[label][name] += 1
        total = sum(counts.values(), Counter())
        unmeasured = {} if total["gold"] else {"precision": None, "recall": None, "f1": None}
        labels = {label: _supported_measures(counts[label]) | unmeasured for label in sorted(counts)}
        scores[kind] = {**_supported_measures(total), **unmeasured, "labels": labels}
    return scores


def _supported_measures(counts: Counter[str]) -> dict[str, Any]:
    """As `measures`, where only the "judged" part of the gold items lies in records that list everything."""
    row = measures(counts)
    if counts["judged_gold"] == counts["gold"]:
        return row
    # Complete records without a single gold item show false alarms, but not what share of all predictions they are.
    if not counts["judged_gold"]:
        return row | {"precision": None, "f1": None}
    precision = counts["judged_correct"] / max(1, counts["predicted"])
    return row | {"precision": precision, "f1": harmonic_mean([precision, row["recall"]])}


def mean_reciprocal_rank(
    gold: Sequence[Record], predicted: Sequence[Record], kind: str, symmetric: Collection[str]
) -> float:
    """How well the gold "entities" or "relations" rank among their text's predictions. Partial records suffice.

    Each counts 1 / (1 + the unlisted predictions that score at least as high), or 0 if it was not found.
    """
    ranks = []
    for gold_record, record in zip(gold, predicted, strict=True):
        if kind == "entities":
            expected, found = entity_items(gold_record), {entity_item(e): e for e in record[kind]}
        else:
            expected = relation_items(gold_record, symmetric)
            found = {relation_item(relation, symmetric): relation for relation in record[kind]}
        scores = {item: value.get("score", 1.0) for item, value in found.items()}
        unlisted = sorted(scores[item] for item in scores.keys() - expected)
        for item in expected:
            ranks.append(1 / (1 + len(unlisted) - bisect_left(unlisted, scores[item])) if item in scores else 0.0)
    return fmean(ranks)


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
                expected, found = ({(n, s.offsets) for n, s in qualifiers_of(r).items()} for r in (right, relation))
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
    """Where a prediction can be wrong: the number of gold relations, each prediction's score, and if it is right."""
    total, scores, right = 0, [], []
    for gold_record, record in zip(gold, predicted, strict=True):
        expected = relation_items(gold_record, symmetric)
        total += sum(lists_all(gold_record, label) for label, _ in expected)
        for relation in record["relations"]:
            if lists_all(gold_record, relation["label"]):
                scores.append(relation["score"])
                right.append(relation_item(relation, symmetric) in expected)
    return total, scores, right

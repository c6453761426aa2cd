"""Sorts wrong and missed relations by cause, and checks what the scores mean."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any

from mrc_ere.data_scripts.schema_inference import mentions_of
from mrc_ere.records_mrc_ere import Record, stated_triple

from .scoring import judge, lists_all, relation_item

_SCORE_BINS = (0.0, 0.5, 0.7, 0.85, 0.95, 1.0)
_EXAMPLES_PER_CAUSE = 3


def analyse_errors(
    gold: Sequence[Record],
    predicted: Sequence[Record],
    unpruned: Sequence[Record],
    symmetric: Collection[str],
    predictor_threshold: float,
) -> dict[str, dict[str, Any]]:
    """For "missed" and "wrong" relations, each cause with its `count` and some `examples`.

    Args:
        gold: The annotated records.
        predicted: The model's records.
        unpruned: Its records at threshold 0 with `explain`. Needed only where a relation was missed.
        symmetric: The relations without direction.
        predictor_threshold: The model's.
    """
    errors: dict[str, dict[str, Any]] = {"missed": {}, "wrong": {}}
    for records in zip(gold, predicted, unpruned, strict=True):
        for kind, cause, relation in _find_errors(*records, symmetric, predictor_threshold):
            entry = errors[kind].setdefault(cause, {"count": 0, "examples": []})
            entry["count"] += 1
            if len(entry["examples"]) < _EXAMPLES_PER_CAUSE:
                entry["examples"].append(_example(relation, records[0]["text"]))
    return {kind: dict(sorted(causes.items(), key=lambda item: -item[1]["count"])) for kind, causes in errors.items()}


def _example(relation: Record, text: str) -> dict[str, str]:
    head, label, tail = stated_triple(relation)
    around = text[max(0, min(head.start, tail.start) - 30) : max(head.end, tail.end) + 30]
    return {"head": head.quote(text), "label": label, "tail": tail.quote(text), "text": around}


def _find_errors(
    gold: Record, predicted: Record, unpruned: Record, symmetric: Collection[str], predictor_threshold: float
) -> Iterator[tuple[str, str, Record]]:
    expected, found, candidates = (
        {relation_item(relation, symmetric): relation for relation in record["relations"]}
        for record in (gold, predicted, unpruned)
    )
    for item, relation in expected.items():
        if item not in found:
            cause = _mismatch(relation, predicted, "missed")
            if cause is None and item in candidates:
                pruned = any(vote["predictor"] < predictor_threshold for vote in candidates[item]["questions"])
                cause = "pruned by the predictor" if pruned else "below the threshold"
            yield "missed", cause or "no candidate (not tagged, or outside one window or the schema)", relation
    for item, relation in found.items():
        if item not in expected and lists_all(gold, relation["label"]):
            yield "wrong", _mismatch(relation, gold, "unannotated") or "unrelated pair", relation


def _mismatch(relation: Record, other: Record, absent: str) -> str | None:
    """Why another record lacks a relation, or None if it has both arguments and no link between them."""
    head, _, tail = stated_triple(relation)
    links = set(map(stated_triple, other["relations"]))
    spans = {*mentions_of(other), *(link.tail for link in links)}
    for side, span in ("head", head), ("tail", tail):
        if span not in spans:
            overlapping = [near for near in spans if near.start < span.end and span.start < near.end]
            if any(near[:2] == span[:2] for near in overlapping):
                return "type"
            return "boundary" if overlapping else f"{absent} {side}"
    if (tail, relation["label"], head) in links:
        return "direction"
    return "another label" if any(link[::2] == (head, tail) for link in links) else None


def reliability(
    gold: Sequence[Record], predicted: Sequence[Record], symmetric: Collection[str]
) -> list[dict[str, Any]]:
    """For each range of scores, how many predicted relations fall in it and how many of those are right."""
    counts: Counter[tuple[int, bool]] = Counter()
    total, scores, verdicts = judge(gold, predicted, symmetric)
    # Where no prediction could have been right, the share of right ones says nothing.
    for score, right in zip(scores, verdicts, strict=True) if total else ():
        counts[bisect_right(_SCORE_BINS[1:-1], score), right] += 1
    return [
        {
            "from": low,
            "to": high,
            "predicted": counts[index, True] + counts[index, False],
            "correct": counts[index, True],
        }
        for index, (low, high) in enumerate(pairwise(_SCORE_BINS))
    ]

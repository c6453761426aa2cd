"""The flat names under which training logs its scores, and which of them chooses the best epoch."""

from collections.abc import Mapping, Sequence
from typing import Any

from mrc_ere.records_mrc_ere import Record
from mrc_ere.schema_mrc_ere import Schema

from .scoring import is_partial, mean_reciprocal_rank, score, score_follow_ups

# Each kind of score, with the word that starts the names of its metrics.
KINDS = {"entities": "entity", "relations": "relation"}
MEASURES = ("precision", "recall", "f1")
FOLLOW_UPS = ("status_accuracy", "qualifier_f1")

Summary = dict[str, dict[str, float]]


def compute_metrics(gold: Sequence[Record], predicted: Sequence[Record], schema: Schema) -> dict[str, float]:
    """Every metric that the gold records can support, and no other.

    `f1` is the mean F1 of the kinds that the schema has, and is left out unless each of them has one.
    """
    scores, metrics = score(gold, predicted, schema.symmetric), dict[str, float]()
    for kind, word in KINDS.items():
        metrics |= {f"{word}_{measure}": value for measure, value in supported(scores[kind]).items()}
        if scores[kind]["gold"] and any(map(is_partial, gold)):
            metrics[f"{word}_mrr"] = mean_reciprocal_rank(gold, predicted, kind, schema.symmetric)
    f1 = [scores[kind]["f1"] for kind in KINDS if getattr(schema, kind)]
    if None not in f1:
        metrics["f1"] = sum(f1) / len(f1)
    return metrics | score_follow_ups(gold, predicted, schema.symmetric)


def supported(row: Mapping[str, Any]) -> dict[str, float]:
    """The measures that have a value in one row of `score`."""
    return {measure: float(row[measure]) for measure in MEASURES if row[measure] is not None}


def summarise(metrics: Mapping[str, Any], prefix: str = "") -> Summary:
    """The metrics whose names start with `prefix`, such as "eval_", by kind and measure."""
    names = {kind: {measure: f"{prefix}{word}_{measure}" for measure in MEASURES} for kind, word in KINDS.items()}
    names["follow_ups"] = {measure: f"{prefix}{measure}" for measure in FOLLOW_UPS}
    summary = {
        kind: {measure: float(metrics[name]) for measure, name in own.items() if name in metrics}
        for kind, own in names.items()
    }
    return {kind: row for kind, row in summary.items() if row}


def epoch_metric(gold: Sequence[Record], schema: Schema) -> str | None:
    """The metric that can tell the best epoch on these records, or None if none can.

    Recall alone would favour a model that returns everything, so partial records choose by rank. Entities alone
    would favour an epoch before the relations are learned.
    """
    kind = "relations" if schema.relations else "entities"
    in_partial = sum(len(record[kind]) for record in gold if is_partial(record))
    mostly_partial = 2 * in_partial > sum(len(record[kind]) for record in gold)
    by_f1, by_rank = ["f1", f"{KINDS[kind]}_f1"], [f"{KINDS[kind]}_mrr"]
    available = compute_metrics(gold, gold, schema)
    return next((name for name in (by_rank if mostly_partial else by_f1 + by_rank) if name in available), None)

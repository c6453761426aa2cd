"""Scores a general model on relations and types that it knows only by their names.

DATA holds the data sets that docs/results.md lists. The tasks that end in "dev" are for making choices.
"""

import random
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from task_runner import run_tasks, show

from mrc_ere import RelationExtractionPipeline
from mrc_ere.data_scripts import Omissions, read_annotations
from mrc_ere.labels_mrc_ere import as_new_relation
from mrc_ere.recipes.general.held_back import match_held_back
from mrc_ere.recipes.general.open_sources import CORE_TRAINING_ROWS, core_pairs, read_json
from mrc_ere.records_mrc_ere import Record, Span
from mrc_ere.schema_mrc_ere import label_words
from mrc_ere.training.scoring import measures, relation_items, score

_FEWREL_SENTENCES = 40
_UNTYPED = {"head": [None], "tail": [None]}
_ADE = {
    "entities": {"Drug": {"name": "drug"}, "Adverse-Effect": {"name": "adverse effect"}},
    "relations": {"Adverse-Effect": {"name": "adverse effect of", "head": "Adverse-Effect", "tail": "Drug"}},
}


def show_best_triples(name: str, gold: list[Record], predicted: list[Record]) -> None:
    """One pair in a sentence is labelled, so only the sentence's best triple is judged. Types are ignored."""
    counts = Counter[str]()
    for record, found in zip(gold, predicted, strict=True):
        best = sorted(found["relations"], key=lambda triple: -triple["score"])[:1]
        expected, items = (relation_items(r, (), typed=False) for r in (record, {"relations": best}))
        counts.update(gold=len(expected), predicted=len(items), correct=len(expected & items))
    show(name, measures(counts))


def choose_for_pairs(
    extract: RelationExtractionPipeline, gold: list[Record], relations: dict[str, Any]
) -> list[Record]:
    """The model is given each pair in reading order, and has to choose the label and the direction."""
    pairs = [
        {"text": r["text"], "entities": [{**r["relations"][0][side], "label": None} for side in ("head", "tail")]}
        for r in gold
    ]
    untyped = {key: settings | _UNTYPED for key, settings in relations.items()}
    return extract(pairs, schema={"relations": untyped}, threshold=0, check_language=False)


def fewrel(extract: RelationExtractionPipeline, data: Path) -> None:
    """All 16 relations are read as new ones, also those whose name is a trained label's."""
    properties, by_label = read_json(data / "fewrel/pid2name.json"), defaultdict(list)
    for record in read_annotations(data / "fewrel/val_wiki.json.gz"):
        by_label[record["relations"][0]["label"]].append(record)
    gold = [record for records in by_label.values() for record in random.Random(0).sample(records, _FEWREL_SENTENCES)]
    named = {key: as_new_relation(properties[key][0]) for key in by_label}
    show_best_triples("FewRel, the pair given", gold, choose_for_pairs(extract, gold, named))
    any_type = [*extract.extractor.schema.entities, None]
    schema = {"relations": {key: settings | {"head": any_type, "tail": any_type} for key, settings in named.items()}}
    show_best_triples("FewRel, raw text", gold, extract([record["text"] for record in gold], schema=schema))


def ade(extract: RelationExtractionPipeline, data: Path) -> None:
    gold = read_annotations(data / "ade/test.json")
    scores = score(gold, extract([record["text"] for record in gold], schema=_ADE))
    for kind in "entities", "relations":
        show(f"ADE, {kind}", scores[kind])


def open_dev(extract: RelationExtractionPipeline, data: Path) -> None:
    show("Held-back open labels, mentions given", score_relations(*match_held_back(extract, data)))


def score_relations(gold: list[Record], predicted: list[Record]) -> dict[str, Any]:
    counts = Counter[str]()
    for pair in zip(gold, predicted, strict=True):
        expected, found = (relation_items(record, (), typed=False) for record in pair)
        counts.update(gold=len(expected), predicted=len(found), correct=len(expected & found))
    return measures(counts)


def core_dev(extract: RelationExtractionPipeline, data: Path) -> None:
    """Other sentences of these relations are among the training data."""
    gold: list[Record] = [
        {"text": text, "relations": [{"head": head.to_dict(text), "label": label, "tail": tail.to_dict(text)}]}
        for text, head, label, tail in core_pairs(data)[CORE_TRAINING_ROWS:]
        if label != "undefined"
    ]
    named = {label: as_new_relation(label_words(label)) for r in gold for label in [r["relations"][0]["label"]]}
    show_best_triples("CORE, the pair given", gold, choose_for_pairs(extract, gold, named))


def bc5cdr_dev(extract: RelationExtractionPipeline, data: Path) -> None:
    """Other abstracts with these types are among the training data."""
    gold = read_annotations(data / "bc5cdr/dev.pubtator.gz", omissions=Omissions())[:60]
    found = extract([record["text"] for record in gold], schema={"entities": ["Chemical", "Disease"], "relations": []})
    counts = Counter[str]()
    for pair in zip(gold, found, strict=True):
        expected, spans = (set(map(Span.of, record["entities"])) for record in pair)
        counts.update(gold=len(expected), predicted=len(spans), correct=len(expected & spans))
    show("BC5CDR, entities", measures(counts))


if __name__ == "__main__":
    tasks = fewrel, ade, open_dev, core_dev, bc5cdr_dev
    run_tasks(__doc__, {task.__name__.replace("_", "-"): task for task in tasks})

"""Scores a general model on labels and text that it was not trained on.

DATA holds conll04/ and redocred/, as docs/results.md describes.
"""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from task_runner import run_tasks, show

import mrc_ere
from mrc_ere import RelationExtractionPipeline
from mrc_ere.data_scripts import read_annotations
from mrc_ere.recipes import read_recipe
from mrc_ere.recipes.general.markup import read_markup
from mrc_ere.recipes.general.open_sources import read_json
from mrc_ere.recipes.general.wikipedia import docred_sentences
from mrc_ere.schema_mrc_ere import read_sections
from mrc_ere.training.scoring import measures, score

_SCHEMAS = Path(mrc_ere.__file__).parent / "recipes/schemas"


def conll04_schema(wording: int | None = None) -> dict[str, Any]:
    """CoNLL04's labels with their names, or with one of the three written questions, which makes them new."""
    schema = read_sections(_SCHEMAS / "conll04_names.yaml")
    for label, written in read_recipe("conll04")["schema"]["relations"].items() if wording is not None else ():
        schema["relations"][label] = {**schema["relations"][label], "questions": written["questions"][wording]}
    return schema


def conll04(extract: RelationExtractionPipeline, data: Path) -> None:
    gold = read_annotations(data / "conll04/test.json")
    for wording in None, 0, 1, 2:
        scores = score(gold, extract([record["text"] for record in gold], schema=conll04_schema(wording)))
        show("CoNLL04, " + ("by name" if wording is None else f"asked in wording {wording + 1}"), scores["relations"])
    free = [record["text"] for record in read_annotations(data / "conll04/relation_free_test.json")]
    given = sum(bool(record["relations"]) for record in extract(free, schema=conll04_schema()))
    print(f"Relation-free sentences given a triple: {given} of {len(free):,}")


def claims(extract: RelationExtractionPipeline, data: Path) -> None:
    """For each kind of sentence in claims.txt: the stated triples found, and the false ones."""
    groups = defaultdict(list)
    for record in read_markup(Path(__file__).with_name("claims.txt")):
        groups[record["group"]].append({**record, "entities": []})
    wanted = extract.extractor.schema
    for name, gold in groups.items():
        predicted = extract([record["text"] for record in gold], schema={"relations": list(wanted.relations)})
        row = score(gold, predicted, wanted.symmetric)["relations_by_text"]
        false = row["predicted"] - row["correct"]
        print(f"{name:28} {len(gold):3} sentences, {row['correct']} of {row['gold']} facts, {false} false triples")


def redocred(extract: RelationExtractionPipeline, data: Path) -> None:
    """A fact counts once in a document, found at any pair of its entities' mentions, whatever their types."""
    names, counts = read_json(data / "redocred/rel_info.json"), Counter[str]()
    documents = [list(docred_sentences(d, names)) for d in read_json(data / "redocred/test_revised.json.gz")]
    texts = [sentence["text"] for document in documents for sentence in document]
    records = iter(extract(texts, schema={"relations": _trained_properties(extract, list(names.values()))}))
    for document in documents:
        expected, found = set(), set()
        for sentence in document:
            expected |= {(t["head"]["entity"], t["label"], t["tail"]["entity"]) for t in sentence["relations"]}
            entity_at = {(span["start"], span["end"]): span["entity"] for span in sentence["entities"]}
            for t in next(records)["relations"]:
                head, tail = (entity_at.get((s["start"], s["end"]), s["text"]) for s in (t["head"], t["tail"]))
                found.add((head, t["label"], tail))
                if t["label"] in ("spouse", "sibling"):
                    found.add((tail, t["label"], head))
        counts.update(gold=len(expected), predicted=len(found), correct=len(expected & found))
    show("Re-DocRED, within sentences", measures(counts))


def _trained_properties(extract: RelationExtractionPipeline, names: list[str]) -> list[str]:
    trained = {relation.name for relation in extract.model.questionnaire.schema.relations.values()}
    print("Not asked, so missed:", ", ".join(sorted(set(names) - trained)))
    return [name for name in names if name in trained]


if __name__ == "__main__":
    run_tasks(__doc__, {task.__name__: task for task in (conll04, claims, redocred)})

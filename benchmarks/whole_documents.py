"""Scores a general model on what needs a whole document: references, their links, status and qualifiers.

DATA holds the data sets that default_model/README.md lists. The tasks that end in "dev" are for making choices.
"""

import re
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from task_runner import Task, run_tasks

from mrc_ere import RelationExtractionPipeline
from mrc_ere.recipes.general import FOLDER
from mrc_ere.recipes.general.coreference import cluster_of, gap_offsets, gap_rows, read_gum
from mrc_ere.recipes.general.corpus import split_labelled, with_directors
from mrc_ere.recipes.general.knowledgenet import LABELS, PERSONAL_PRONOUNS, PRONOUNS, PROPERTIES, knowledgenet_rows
from mrc_ere.recipes.general.standoff import read_standoff
from mrc_ere.records_mrc_ere import Record
from mrc_ere.training.scoring import measures


def show(name: str, counts: Counter[str]) -> None:
    row = measures(counts)
    print(f"{name:32}", *(f"{m} {100 * row[m]:.1f}" for m in ("precision", "recall", "f1")), f"of {row['gold']:,}")


def overlap(one: Record, other: Record) -> bool:
    return one["start"] < other["end"] and other["start"] < one["end"]


def labelled(extract: RelationExtractionPipeline, data: Path, split: str) -> None:
    """Each fact once in a document, between the things that its arguments overlap a name of."""
    documents = split_labelled(data)[1] if split == "dev" else list(read_standoff(FOLDER / "labelled/test.txt", data))
    schema = extract.extractor.schema
    found = extract([document["text"] for document in documents], schema={"relations": list(schema.relations)})
    facts, qualifiers, statuses = Counter[str](), Counter[str](), []
    for document, record in zip(map(with_directors, documents), found, strict=True):
        expected, predicted = (_facts(r["relations"], document, schema.symmetric) for r in (document, record))
        facts.update(gold=len(expected), predicted=len(predicted), correct=len(expected.keys() & predicted.keys()))
        for fact in expected.keys() & predicted.keys():
            if stated := {relation["status"] for relation in expected[fact] if "status" in relation}:
                statuses.append(max(predicted[fact], key=lambda relation: relation["score"]).get("status") in stated)
            right, given = (
                {
                    (name, span["text"])
                    for relation in own[fact]
                    for name, span in relation.get("qualifiers", {}).items()
                }
                for own in (expected, predicted)
            )
            qualifiers.update(gold=len(right), predicted=len(given), correct=len(right & given))
    show(f"Labelled {split}: facts", facts)
    show("  their qualifiers", qualifiers)
    print(f"  their status: {sum(statuses)} of {len(statuses)} right")


def _facts(relations: list[Record], document: Record, symmetric: list[str]) -> dict[tuple, list[Record]]:
    named = {entity["referent"] for entity in document["entities"]}

    def thing(span: Record) -> object:
        mention = next((m for m in document["entities"] + document["references"] if overlap(m, span)), span)
        # Dates, titles and the like have a referent for each mention, and are the same if their words are.
        is_value = mention["label"] in ("date", "role", "nationality", "amount") or "referent" not in mention
        return mention["text"].lower() if is_value else mention["referent"] if mention["referent"] in named else None

    facts = defaultdict(list)
    for relation in relations:
        ends = thing(relation["head"]), thing(relation["tail"])
        if None not in ends:
            facts[relation["label"], frozenset(ends) if relation["label"] in symmetric else ends].append(relation)
    return facts


def knowledgenet(extract: RelationExtractionPipeline, data: Path, split: str) -> None:
    """Each sentence is asked for its annotated properties but CEO. Arguments stay as they stand, and match by overlap.

    A fact that its sentence repeats with a pronoun counts once, by any of its forms. This is kinder than the data
    set's own scorer.
    """
    rows = knowledgenet_rows(data, split)
    found = extract([row["text"] for row in rows], schema={"relations": LABELS}, resolve=False)
    counts = Counter[str]()
    for row, record in zip(rows, found, strict=True):
        for name in set(row["annotated_properties"]) - {"CEO"}:
            pairs = [(fact["subject"], fact["object"]) for fact in row["facts"] if fact["property"] == name]
            facts = _group_forms(pairs, name == "SPOUSE")
            hits, misses = set(), set()
            for relation in record["relations"]:
                ends = relation["head"], relation["tail"]
                forms = [
                    ends[:: -1 if own[0] == "-" else 1]
                    for own in PROPERTIES[name]
                    if own.lstrip("-") == relation["label"]
                ]
                matched = {
                    number
                    for number, fact in enumerate(facts)
                    if any(all(map(overlap, form, stated)) for form in forms for stated in fact)
                }
                hits |= matched
                misses |= {(ends[0]["start"], ends[1]["start"])} if forms and not matched else set()
            counts.update(gold=len(facts), predicted=len(hits) + len(misses), correct=len(hits))
    show(f"KnowledgeNet {split}", counts)


def _group_forms(pairs: list[tuple[Record, Record]], is_mutual: bool) -> list[list[tuple[Record, Record]]]:
    def may_be_one(one: Record, other: Record) -> bool:
        return overlap(one, other) or any(span["text"].lower() in PRONOUNS for span in (one, other))

    facts: list[list[tuple[Record, Record]]] = []
    # Names come first, so that a pronoun joins a fact and does not join two.
    for pair in sorted(pairs, key=lambda pair: sum(span["text"].lower() in PRONOUNS for span in pair)):
        ways = [pair, pair[::-1]] if is_mutual else [pair]
        same = (fact for fact in facts if any(all(map(may_be_one, way, fact[0])) for way in ways))
        if fact := next(same, None):
            fact.append(pair)
        else:
            facts.append([pair])
    return facts


def gap(extract: RelationExtractionPipeline, data: Path) -> None:
    """From raw text: the model is told neither the pronoun nor the two names."""
    rows, counts = gap_rows(data, "validation"), Counter[str]()
    for row, record in zip(rows, extract([row["Text"] for row in rows], schema={"relations": []}), strict=True):
        pronoun, *names = (dict(zip(("start", "end"), gap_offsets(row, c), strict=True)) for c in ("Pronoun", "A", "B"))
        linked = {reference["referent"] for reference in record.get("references", ()) if overlap(reference, pronoun)}
        for column, name in zip("AB", names, strict=True):
            is_right = row[f"{column}-coref"] == "TRUE"
            is_chosen = any(entity["referent"] in linked and overlap(entity, name) for entity in record["entities"])
            counts.update(gold=is_right, predicted=is_chosen, correct=is_right and is_chosen)
    show("GAP validation", counts)


def gum(extract: RelationExtractionPipeline, data: Path) -> None:
    """Precision is over all linked references to people and organizations. Recall is over pronouns for named ones."""
    passages, counts = list(read_gum(data, held_out=True)), Counter[str]()
    for passage, record in zip(passages, extract([p.text for p in passages], schema={"relations": []}), strict=True):
        words = {offsets: passage.text[slice(*offsets)] for offsets in passage.clusters}
        pronouns = {offsets for offsets, own in words.items() if own.lower() in PERSONAL_PRONOUNS}
        named = {
            cluster
            for offsets, cluster in passage.clusters.items()
            if offsets not in pronouns
            and (passage.types or {})[cluster] in ("person", "organization")
            and re.fullmatch(r"([Tt]he )?([A-Z][\w.-]+ ?)+(['’]s)?", words[offsets])
        }
        wanted = {offsets for offsets in pronouns if passage.clusters[offsets] in named}
        clusters = defaultdict(set)
        for entity in record["entities"]:
            clusters[entity["referent"]].add(cluster_of(passage, entity))
        for reference in record.get("references", ()):
            if reference["referent"] is not None and reference["label"] in ("person", "organization"):
                is_right = cluster_of(passage, reference) in clusters[reference["referent"]] - {None}
                is_wanted = (reference["start"], reference["end"]) in wanted
                counts.update(linked=1, right=is_right, found=is_right and is_wanted)
        counts.update(wanted=len(wanted))
    print(f"GUM: {counts['right']} of {counts['linked']} links right, {counts['found']} of {counts['wanted']} found")


def main() -> None:
    tasks: dict[str, Task] = {
        "labelled": partial(labelled, split="test"),
        "labelled-dev": partial(labelled, split="dev"),
        "knowledgenet": partial(knowledgenet, split="test"),
        "knowledgenet-dev": partial(knowledgenet, split="dev"),
        "gap": gap,
        "gum": gum,
    }
    run_tasks(__doc__, tasks)


if __name__ == "__main__":
    main()

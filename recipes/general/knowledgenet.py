"""Turns KnowledgeNet's training folds into records, on the mentions that a model finds in them.

A sentence there is annotated for one property or a few, and has no entities. It lists a fact once for every mention of
its arguments, where labelled/README.md lists it once, on the names.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from mrc_ere import RelationExtractionPipeline
from mrc_ere.records_mrc_ere import SURE_SCORE, Record, Span, Triple, stated_triple
from mrc_ere.storage.files import read_text

from . import table

# A "-" marks a label whose head is the property's object.
PROPERTIES = {
    "CEO": ["-works for"],
    "CHILD_OF": ["-parent of"],
    "DATE_FOUNDED": ["founding date"],
    "DATE_OF_BIRTH": ["born on"],
    "DATE_OF_DEATH": ["died on"],
    "EDUCATED_AT": ["educated at"],
    "EMPLOYEE_OR_MEMBER_OF": ["works for", "member of"],
    "FOUNDED_BY": ["founded by"],
    "HEADQUARTERS": ["based in"],
    "NATIONALITY": ["citizen of"],
    "PLACE_OF_BIRTH": ["born in"],
    "PLACE_OF_RESIDENCE": ["lives in"],
    "POLITICAL_AFFILIATION": ["member of"],
    "SPOUSE": ["married to", "-married to"],
    "SUBSIDIARY_OF": ["owned by"],
}
LABELS = sorted({label.lstrip("-") for labels in PROPERTIES.values() for label in labels})
PERSONAL_PRONOUNS = frozenset("he him his she her i me my it its they them their we us our".split())
PRONOUNS = PERSONAL_PRONOUNS | frozenset("who whom whose which that where".split())
# These labels take in more than their properties do, so a triple that the annotators omit may still be right.
_WIDER_LABELS = frozenset(["based in", "founding date", "lives in", "member of", "owned by", "works for"])
# Low enough to show which of two labels the model leans to, where it finds neither.
_LOWEST_SCORE = 0.02
_DOCUMENTS_PER_DEV_DOCUMENT = 7


class _Listed(NamedTuple):
    """A fact as annotated, and the labels of which one or more hold."""

    head: Span
    labels: list[str]
    tail: Span


def knowledgenet_rows(data: Path, split: str) -> list[Record]:
    """The sentences of "train", "dev" or "test". A seventh of the training folds' documents are "dev"."""
    lines = read_text(data / f"knowledgenet/{'test' if split == 'test' else 'train'}.jsonl.gz").rstrip().split("\n")
    rows = list(map(json.loads, lines))
    if split == "test":
        return rows
    return [row for row in rows if (crc32(row["doc"].encode()) % _DOCUMENTS_PER_DEV_DOCUMENT == 0) == (split == "dev")]


def knowledgenet_records(extract: RelationExtractionPipeline, data: Path) -> list[Record]:
    """The training sentences that have a fact, or in which the model finds a false one."""
    rows = knowledgenet_rows(data, "train")
    options = {"threshold": _LOWEST_SCORE, "resolve": False, "check_language": False}
    found = extract([row["text"] for row in rows], schema={"relations": [*LABELS, "acquired"]}, **options)
    return list(filter(None, map(corrected, rows, found)))


def corrected(row: Record, found: Record) -> Record | None:
    """A model's reading of a sentence with the annotators' facts in place of its own, unless that teaches nothing."""
    text, listed = row["text"], list(_listed_facts(row))
    scores = {stated_triple(relation): relation["score"] for relation in found["relations"]}
    sure = {triple for triple, score in scores.items() if score >= SURE_SCORE}
    names = {Span.of(name): name["referent"] for name in found["entities"]}
    for span in _missed_names(text, listed, [*names, *map(Span.of, found["references"])]):
        names[span] = ("missed", span)
    # In a lone sentence, the references to nobody named are nearly always to one and the same.
    references = {Span.of(r): r["label"] if r["referent"] is None else r["referent"] for r in found["references"]}
    referents = names | references

    stated, doubted = _snap_facts(text, listed, list(referents), scores)
    # By our guide a purchase is only "acquired", and a founder works for a firm only under some other title.
    has_title = any(span.label == "role" and "founder" not in span.quote(text).lower() for span in names)
    instead = {"owned by": "acquired"} | ({} if has_title else {"works for": "founded by"})
    doubted |= {t.label for t in stated - sure if (t.tail, instead.get(t.label), t.head) in sure}
    facts = {(referents[head], label, referents[tail]) for head, label, tail in stated}
    omitted = {t.label for t in sure if (referents.get(t.head), t.label, referents.get(t.tail)) not in facts}
    covered = {label.lstrip("-") for name in row["annotated_properties"] for label in PROPERTIES[name]}
    annotated = covered - doubted - (omitted & _WIDER_LABELS)

    def is_aside(span: Span) -> bool:
        return span in references or _is_in_brackets(text, span)

    def repeats(triple: Triple, better: Triple) -> bool:
        ends = (triple.head, better.head), (triple.tail, better.tail)
        return triple.label == better.label and all(
            referents[own] == referents[other] or _is_alias(text, own, other) for own, other in ends
        )

    def rank(triple: Triple) -> tuple:
        return is_aside(triple.head) + is_aside(triple.tail), triple not in sure, triple.head.gap(triple.tail), triple

    kept: list[Triple] = []
    for triple in sorted(stated, key=rank):
        is_mutual = table("labels")["relations"][triple.label].get("symmetric")
        is_new = triple in sure or not any(repeats(triple, better) for better in kept)
        if triple.label in annotated and is_new and not (is_mutual and triple.head > triple.tail):
            kept.append(triple)
    if not kept and not annotated & omitted:
        return None
    numbers = {referent: number for number, referent in enumerate(dict.fromkeys(referents.values()))}
    return {
        "text": text,
        "entities": [{**span.to_dict(text), "referent": numbers[names[span]]} for span in sorted(names)],
        "references": [{**span.to_dict(text), "referent": numbers[own]} for span, own in references.items()],
        "relations": [{"head": t.head.to_dict(text), "label": t.label, "tail": t.tail.to_dict(text)} for t in kept],
        "unannotated": sorted(table("labels")["relations"].keys() - annotated),
    }


def _listed_facts(row: Record) -> Iterator[_Listed]:
    for fact in row["facts"]:
        ends = [Span(fact[side]["start"], fact[side]["end"], None) for side in ("subject", "object")]
        labels = PROPERTIES[fact["property"]]
        if forwards := [label for label in labels if label[0] != "-"]:
            yield _Listed(ends[0], forwards, ends[1])
        if backwards := [label[1:] for label in labels if label[0] == "-"]:
            yield _Listed(ends[1], backwards, ends[0])


def _arguments(fact: _Listed) -> list[tuple[Span, list[str]]]:
    """Its head and its tail, each with the types that fit it."""
    settings = table("labels")["relations"][fact.labels[0]]
    return [(fact.head, settings["head"]), (fact.tail, settings["tail"])]


def _missed_names(text: str, listed: Sequence[_Listed], mentions: list[Span]) -> list[Span]:
    """The arguments that overlap no mention, look like a name, and can have one type only."""
    missed: list[Span] = []
    for span, types in (argument for fact in listed for argument in _arguments(fact)):
        words = span.quote(text)
        is_name = (words[0].isupper() or words[0].isdigit()) and words[-1].isalnum() and words.lower() not in PRONOUNS
        if is_name and len(types) == 1 and all(span.gap(other) >= 0 for other in mentions + missed):
            missed.append(span._replace(label=types[0]))
    return missed


def _snap_facts(
    text: str, listed: Sequence[_Listed], mentions: list[Span], scores: dict[Triple, float]
) -> tuple[set[Triple], set[str]]:
    """The facts as triples of mentions, and the labels of those that no triple stands for."""

    def snap(span: Span, types: list[str]) -> Span | None:
        return min((m for m in mentions if m.label in types and m.gap(span) < 0), key=span.gap, default=None)

    stated, placed, lost = set(), [], []
    for fact in listed:
        head, tail = (snap(*argument) for argument in _arguments(fact))
        if head and tail and head != tail:
            triples = [Triple(head, label, tail) for label in fact.labels]
            stated.add(max(triples, key=lambda triple: scores.get(triple, 0)))
            stated.update(triple for triple in triples if scores.get(triple, 0) >= SURE_SCORE)
            placed.append(fact)
        else:
            lost.append(fact)

    def is_other_form(fact: _Listed, other: _Listed) -> bool:
        return fact.labels == other.labels and all(
            own.gap(theirs) < 0 or own.quote(text).lower() in PRONOUNS or _is_alias(text, own, theirs)
            for own, theirs in ((fact.head, other.head), (fact.tail, other.tail))
        )

    unplaced = [fact for fact in lost if not any(is_other_form(fact, other) for other in placed)]
    return stated, {label for fact in unplaced for label in fact.labels}


def _is_in_brackets(text: str, span: Span) -> bool:
    return text.rfind("(", 0, span.start) > text.rfind(")", 0, span.start)


def _is_alias(text: str, span: Span, name: Span) -> bool:
    """Whether it stands in the brackets that follow the name, as an abbreviation or a ticker does."""
    between = text[name.end : span.start]
    return between.lstrip(". ").startswith("(") and ")" not in between

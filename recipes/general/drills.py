"""Writes drills for a sentence: questions in many wordings, about half of them tempting but without an answer."""

import random
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from mrc_ere.labels_mrc_ere import NEW_RELATION_WORDINGS, NEW_TYPE_WORDINGS
from mrc_ere.records_mrc_ere import Record
from mrc_ere.schema_mrc_ere import fill_name

from . import FOLDER, table
from .markup import KINDS, read_attributes

Drill = dict[str, Any]

_TYPE_WORDINGS = (*NEW_TYPE_WORDINGS * 4, "Find every {name} in the text.", "What {name} appears here?", "{name}")
# A name alone is how most people ask for a relation.
_SHARE_BY_NAME = 0.4
_NOUN_WORDINGS = ("What is {head}'s {name}?", "Which {name} does {head} have?", *NEW_RELATION_WORDINGS)
_VERB_WORDINGS = ("{head} {name} what?", *NEW_RELATION_WORDINGS)
_OTHER_SIDE = {"head": "tail", "tail": "head"}
_CAPITALISED = re.compile(r"(?<!^)\b[A-Z]\w+(?: [A-Z]\w+)*")


class Wordings(NamedTuple):
    head_type: str
    names: list[str]
    about_head: list[str]
    about_tail: list[str]


@cache
def attributes() -> list[Record]:
    """Sentences with hundreds of relations, too many to learn by heart, so that the model has to read their names."""
    return list(read_attributes(FOLDER / "attributes.txt"))


@cache
def wordings() -> dict[str, Wordings]:
    found = {}
    for record in attributes():
        for triple in record["relations"]:
            asked = fill_name(_NOUN_WORDINGS if record["group"] == "nouns" else _VERB_WORDINGS, triple["label"])
            found[triple["label"]] = Wordings(triple["head"]["label"], [triple["label"]], list(asked), [])
    for head_type, relations in table("wordings").items():
        for label, line in relations.items():
            ways = line.split(" | ")
            names = [label, *(way for way in ways if "{" not in way)]
            found[label] = Wordings(
                head_type, names, *([way for way in ways if slot in way] for slot in ("{head}", "{tail}"))
            )
    return found


@cache
def _alike(label: str) -> frozenset[str]:
    return frozenset([label, *(other for group in table("kinship")["alike"] if label in group for other in group)])


@cache
def _mirrored(label: str) -> frozenset[str]:
    pairs = [pair[::step] for pair in table("kinship")["mirrored"] for step in (1, -1)]
    return frozenset(other for own, others in pairs if label in own for other in others)


class DrillWriter:
    """Draws drills for one sentence.

    Args:
        record: Its `relations` and any `unstated` ones, and the `spans` that questions may be about.
        annotated: The relations that the sentence would list if it stated them, with their tails' types if known.
    """

    def __init__(self, record: Record, annotated: Mapping[str, Collection[str]], draw: random.Random) -> None:
        self.record, self.annotated, self.draw = record, annotated, draw
        self.triples = [triple for triple in record["relations"] if triple["label"] in wordings()]
        symmetric = table("kinship")["symmetric"]
        self.triples += [{**t, "head": t["tail"], "tail": t["head"]} for t in self.triples if t["label"] in symmetric]
        self.stated = [triple for triple in self.triples if triple.get("stated", True)]

    def write(self, count: int, type_names: Sequence[tuple[str, list[Record]]]) -> list[Drill]:
        """Up to `count` drills. `type_names` pairs the name of a type with its spans, which may be none."""
        kinds = {
            self._answered: 0.42,
            self._other_subject: 0.16,
            self._other_relation: 0.22,
            self._unstated: 0.25 * bool(self.record.get("unstated")),
            lambda: self._typed(type_names): 0.18 * bool(type_names),
        }
        drills = (kind() for kind in self.draw.choices(list(kinds), list(kinds.values()), k=count))
        return [drill for drill in drills if drill]

    def _answered(self) -> Drill | None:
        if not self.stated:
            return None
        # Drawn by label, since a few labels make up most triples.
        label = self.draw.choice(sorted({triple["label"] for triple in self.stated}))
        triple = self.draw.choice([triple for triple in self.stated if triple["label"] == label])
        side = self._side(label)
        return self._ask(label, triple[side], side)

    def _other_subject(self) -> Drill | None:
        """The same question about the wrong name, which teaches direction and attachment."""
        if not self.stated:
            return None
        label = self.draw.choice(self.stated)["label"]
        side = self._side(label)
        others = [span for span in self.record["spans"] if not self._may_hold(label, span, side)]
        return self._ask(label, self.draw.choice(others), side) if others else None

    def _other_relation(self) -> Drill | None:
        """Another question about a name that has some relation, which teaches to read the question."""
        # Beside a lone annotated pair, too much may hold of its tail.
        sides = ("head", "tail") if self.record.get("complete", True) else ("head",)
        subjects = [triple[side] for triple in self.stated for side in sides] or self.record["spans"]
        if not subjects:
            return None
        subject, side = self.draw.choice(subjects), self.draw.choice(("head", *sides))
        fitting = self._fitting_tail(subject) if side == "tail" else self._fitting_head(subject)
        labels = [label for label in sorted(fitting) if not self._may_hold(label, subject, side)]
        return self._ask(self.draw.choice(labels), subject, side) if labels else None

    def _fitting_head(self, subject: Record) -> Iterator[str]:
        held = [triple["label"] for triple in self.stated if triple["head"]["text"] == subject["text"]]
        head_type = subject["label"] or (wordings()[held[0]].head_type if held else "other")
        # Without a name that could be the answer, a "no" is too easy.
        present = {span["label"] for span in self.record.get("entities", ()) if span["text"] != subject["text"]}
        for label, tails in self.annotated.items():
            if wordings()[label].head_type == head_type and (not tails or present.intersection(tails)):
                yield label

    def _fitting_tail(self, subject: Record) -> Iterator[str]:
        for label, tails in self.annotated.items():
            if wordings()[label].about_tail and subject["label"] in (tails or ("person", "organization", "other")):
                yield label

    def _unstated(self) -> Drill:
        triple = self.draw.choice(self.record["unstated"])
        side = self._side(triple["label"])
        return self._ask(triple["label"], triple[side], side)

    def _typed(self, type_names: Sequence[tuple[str, list[Record]]]) -> Drill:
        present = [pair for pair in type_names if pair[1]]
        name, spans = self.draw.choice(present if present and self.draw.random() < 0.65 else type_names)
        return _drill(self.draw.choice(fill_name(_TYPE_WORDINGS, name)), spans)

    def _side(self, label: str) -> str:
        return "tail" if wordings()[label].about_tail and self.draw.random() < 0.25 else "head"

    def _may_hold(self, label: str, subject: Record, side: str) -> bool:
        related = {side: _alike(label), _OTHER_SIDE[side]: _mirrored(label)}
        return any(t["label"] in related[s] and t[s]["text"] == subject["text"] for t in self.triples for s in related)

    def _ask(self, label: str, subject: Record, side: str) -> Drill:
        ways = wordings()[label]
        if side == "head" and self.draw.random() < _SHARE_BY_NAME:
            wording = fill_name(NEW_RELATION_WORDINGS, self.draw.choice(ways.names))[0]
        else:
            wording = self.draw.choice(ways.about_head if side == "head" else ways.about_tail)
        triples = [t for t in self.stated if t["label"] == label and t[side]["text"] == subject["text"]]
        return _drill(wording.replace(f"{{{side}}}", subject["text"]), [t[_OTHER_SIDE[side]] for t in triples])


def marked_types(spans: Sequence[Record], phrase_kinds: Collection[str]) -> Iterator[tuple[str, list[Record]]]:
    """Each narrow type of the markup, with the sentence's spans of it."""
    names = {kind: narrow for kind, (_, narrow) in KINDS.items()} | {k: (k.replace("_", " "),) for k in phrase_kinds}
    for kind, narrow in names.items():
        for name in narrow:
            yield name, [span for span in spans if span["kind"] == kind]


def other_names(record: Record) -> list[Record]:
    """The capitalised phrases beside a lone annotated pair, to be the wrong subjects of its question."""
    pair = [triple[side] for triple in record["relations"] for side in ("head", "tail")]
    return pair + [
        {"text": match[0], "label": None, "start": match.start(), "end": match.end()}
        for match in _CAPITALISED.finditer(record["text"])
        # One that stands close to an argument may share its relation, as in "X and Y".
        if all(match.start() > span["end"] + 8 or match.end() < span["start"] - 8 for span in pair)
    ]


def _drill(question: str, answers: Sequence[Record]) -> Drill:
    return {"question": question, "answers": [{"start": span["start"], "end": span["end"]} for span in answers]}


def direction_drills(names: Sequence[str], count: int, draw: random.Random) -> Iterator[Record]:
    """Sentences about two people, with one question put to each. Without them, passives are soon answered both ways."""
    settings = table("verbs")
    verbs = [pair.split() for pair in settings["verbs"].split(", ")]
    for _ in range(count):
        (bare, participle), (doer, other) = draw.choice(verbs), draw.sample(names, 2)
        text = draw.choice(settings["sentences"]).format(doer=doer, verb=participle, other=other)
        doer_span, other_span = ({"start": text.index(n), "end": text.index(n) + len(n)} for n in (doer, other))
        asked = draw.choice([bare, settings["paraphrases"].get(bare, bare)])
        active = draw.choice([f"Whom did {{}} {asked}?", f"Who did {{}} {asked}?", f"Who was {participle} by {{}}?"])
        passive = draw.choice([f"Who {participle} {{}}?", f"By whom was {{}} {participle}?"])
        drills = [
            *[_drill(active.format(doer), [other_span]), _drill(active.format(other), [])] * 2,
            _drill(passive.format(other), [doer_span]),
            _drill(passive.format(doer), []),
        ]
        yield {"text": text, "entities": [], "relations": [], "complete": False, "drills": drills}

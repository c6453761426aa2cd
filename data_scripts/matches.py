"""A record's `matches`: labels from no fixed list, each with the spans and pairs that it fits or does not.

They teach a model to read new labels beside the text. docs/new-labels.md describes the field.
"""

import random
from collections.abc import Collection
from itertools import permutations

from datasets import List, Value

from mrc_ere.records_mrc_ere import Record, Span
from mrc_ere.schema_mrc_ere import Schema

from .checking import check_matches
from .coverage import AnnotatedWindow
from .features import SPAN

_NUMBERS = List(Value("int32"))
MATCHES = {
    "spans": List(SPAN),
    "labels": List(
        {
            "label": Value("string"),
            "is_type": Value("bool"),
            "tagged": _NUMBERS,
            "unsure": _NUMBERS,
            "pairs": List(_NUMBERS),
            "false_pairs": List(_NUMBERS),
        }
    ),
}
NO_MATCHES: Record = {"spans": [], "labels": []}
# Of a schema's labels, how many to match in one window. Each lengthens the encoder's input.
_STATED, _UNSTATED, _TYPES = 3, 3, 2


def matches_between(matches: Record, text: str, start: int, end: int) -> Record:
    """The part of a record's matches that lies in one window, with offsets that count from its start."""
    inside = [number for number, span in enumerate(matches["spans"]) if start <= span["start"] and span["end"] <= end]
    place = {number: new for new, number in enumerate(inside)}

    def moved(match: Record) -> Record:
        singles = {key: match[key] and [place[n] for n in match[key] if n in place] for key in ("tagged", "unsure")}
        pairs = {
            key: [[place[head], place[tail]] for head, tail in match[key] if head in place and tail in place]
            for key in ("pairs", "false_pairs")
        }
        return match | singles | pairs

    spans = [Span(matches["spans"][n]["start"] - start, matches["spans"][n]["end"] - start, None) for n in inside]
    return {"spans": [span.to_dict(text[start:end]) for span in spans], "labels": list(map(moved, matches["labels"]))}


def matches_of_schema(
    fitted: AnnotatedWindow, references: Collection[Span], schema: Schema, unannotated: Collection[str | None]
) -> Record:
    """Matches for a fully annotated window, with the names of some of the schema's labels."""
    window, mentions, triples = fitted
    draw = random.Random(window.quote(0, -1))
    number_of = {span: number for number, span in enumerate(dict.fromkeys([*mentions, *(t.tail for t in triples)]))}

    def some(labels: Collection[str], count: int) -> list[str]:
        known = sorted(set(labels).difference(unannotated))
        return draw.sample(known, min(count, len(known)))

    labels: list[Record] = []
    stated = {triple.label for triple in triples}
    for label in some(stated, _STATED) + some(schema.relations.keys() - stated, _UNSTATED):
        pairs = {(number_of[t.head], number_of[t.tail]) for t in triples if t.label == label}
        if schema.relations[label].symmetric:
            pairs |= {(tail, head) for head, tail in pairs}
        false_pairs = [pair for pair in permutations(number_of.values(), 2) if pair not in pairs]
        arguments = sorted({number for pair in pairs for number in pair})
        name = schema.relations[label].name
        labels.append({"label": name, "tagged": arguments, "pairs": sorted(pairs), "false_pairs": false_pairs})
    for label in some(schema.entities, _TYPES):
        names = [number for span, number in number_of.items() if span.label == label and span not in references]
        labels.append({"label": schema.entities[label].name, "is_type": True, "tagged": names})
    return check_matches({"spans": [span.to_dict(window.text) for span in number_of], "labels": labels}, window.text)

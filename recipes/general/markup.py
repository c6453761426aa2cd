"""Reads the model-labelled sentences, which are written one to a line:

    [Mira Holt|P] of [Norvane|C] visited [Altix|C2]. :: P works for C; P visited C2; P !works for C2

A mark is a kind, with a digit if the kind repeats. A capital letter is an entity of `KINDS`. A word in lower case is
a phrase of that type, which only matches ask for, and "_" is a phrase of no type. "P,P2" stands for both, and "!" marks
a tempting triple that the sentence does not state. A line that starts with "#" names a group of sentences.
"""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from mrc_ere.records_mrc_ere import InputError, Record, located

# For each mark the entity type, and the narrower names that matches ask for.
KINDS: dict[str, tuple[str, tuple[str, ...]]] = {
    "P": ("person", ("person", "individual")),
    "C": ("organization", ("company", "business", "firm")),
    "G": ("organization", ("government agency", "public body", "authority")),
    "U": ("organization", ("university", "school")),
    "T": ("organization", ("sports team", "club")),
    "Y": ("organization", ("political party", "party")),
    "M": ("organization", ("media outlet", "news organization")),
    "O": ("organization", ()),
    "S": ("location", ("city", "town")),
    "K": ("location", ("country", "nation")),
    "V": ("location", ("state or region", "province")),
    "F": ("location", ("building", "facility")),
    "W": ("location", ("geographic feature", "natural landmark")),
    "N": ("nationality", ("nationality",)),
    "R": ("role", ("job title", "position", "occupation")),
    "D": ("date", ("date",)),
    "A": ("amount", ()),
    "$": ("amount", ("money", "sum of money", "price")),
    "Q": ("other", ("product", "brand")),
    "B": ("other", ("creative work", "title of a work")),
    "E": ("other", ("event",)),
    "Z": ("other", ("award", "prize")),
    "X": ("other", ()),
}


def read_markup(path: Path) -> Iterator[Record]:
    """Records with all marked `spans`, each with its `kind`, the `relations` and `unstated` ones, and the `group`."""
    group = path.stem
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.startswith("#"):
            group = line.lstrip("# ")
        elif line.strip():
            with located(f"{path}, line {number}"):
                yield {"group": group, **_parse(line)}


def read_attributes(path: Path) -> Iterator[Record]:
    """Records in which each word in lower case names a relation, of the entity before it or else of the first one."""
    for record in read_markup(path):
        head = next(span for span in record["spans"] if span["label"])
        for span in record["spans"]:
            if span["label"]:
                head = span
            else:
                record["relations"].append({"head": head, "label": span["kind"].replace("_", " "), "tail": span})
        yield record


def _parse(line: str) -> Record:
    sentence, _, claims = line.partition(" ::")
    text, spans = "", dict[str, dict[str, Any]]()
    parts = iter(re.split(r"\[([^][|]+)\|([^][|]+)\]", sentence))
    for plain in parts:
        text += plain
        if name := next(parts, None):
            mark = next(parts)
            kind = mark.rstrip("0123456789")
            if mark in spans or not (kind in KINDS or kind.islower() or kind == "_"):
                raise InputError(f"the mark {mark} is repeated or unknown")
            label = KINDS[kind][0] if kind in KINDS else None
            spans[mark] = {"text": name, "label": label, "start": len(text), "end": len(text) + len(name), "kind": kind}
            text += name
    record: Record = {"text": text, "spans": list(spans.values()), "relations": [], "unstated": []}
    for claim in filter(str.strip, claims.split(";")):
        heads, *words, tails = claim.split()
        label = " ".join(words)
        for head, tail in product(heads.split(","), tails.split(",")):
            if not spans.keys() >= {head, tail}:
                raise InputError(f"{claim.strip()!r} names a mark that the sentence lacks")
            triple = {"head": spans[head], "label": label.lstrip("!"), "tail": spans[tail]}
            record["unstated" if label.startswith("!") else "relations"].append(triple)
    return record

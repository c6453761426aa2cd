"""Reads the model-labelled passages, whose format labelled/README.md describes, and joins them with their text."""

import csv
import io
import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

from mrc_ere.records_mrc_ere import InputError, Record, Span, located, require_choice
from mrc_ere.storage.files import read_text

from . import table

TYPES = {
    "P": "person",
    "O": "organization",
    "L": "location",
    "X": "other",
    "N": "nationality",
    "R": "role",
    "D": "date",
    "A": "amount",
}
_MENTION = re.compile(r"(?:\{(?P<before>.*)\})?(?P<words>.+)=(?P<mark>[POLXpolx]\d+|[NRDA]\d*)")
_INLINE_MENTION = re.compile(r"\[([^][|]+)\|(\w+)\]")
_FACT = re.compile(r"(?P<heads>[A-Z\d,]+) (?P<label>[a-z ]+) (?P<tails>[A-Z\d,]+)(?: \((?P<details>.*)\))?")
_JSON_LINES = {"knowledgenet": "knowledgenet/unlabelled.jsonl.gz", "tne": "tne/train.jsonl.gz"}

# A sentence's mentions, by their mark in upper case. References have "is_reference".
_Marked = dict[str, list[Record]]


@cache
def source_texts(data: Path, source: str) -> dict[str, str]:
    """The documents of one source in the folder `data`, by the key that the labels use."""
    if source == "wikinews":
        return {
            f"{year}/{number}": f"{row['title']}\n\n{row['text']}"
            for year in ("2019", "2020")
            for number, row in enumerate(csv.DictReader(io.StringIO(read_text(data / f"wikinews/{year}.csv.gz"))))
        }
    if source in _JSON_LINES:
        rows = map(json.loads, read_text(data / _JSON_LINES[source]).rstrip().split("\n"))
        return {str(row["id"]): row["text"] for row in rows}
    if source == "bc5cdr":
        return dict(re.findall(r"(?m)^(\d+)\|a\|(.*)", read_text(data / "bc5cdr/train.pubtator.gz")))
    if source == "squad2":
        articles = json.loads(read_text(data / "squad2/dev.json.gz"))["data"]
        return {f"{a['title']}/{number}": p["context"] for a in articles for number, p in enumerate(a["paragraphs"])}
    rows = json.loads(read_text(data / source / "train.json.gz"))
    return {str(number): " ".join(row.get("context") or row["tokens"]) for number, row in enumerate(rows)}


def read_standoff(path: Path, data: Path) -> Iterator[Record]:
    """One record for each passage. Its arguments stand as in their sentence, so some are references."""
    for passage in re.split(r"^# ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        key, *lines = filter(None, passage.splitlines())
        with located(f"{path}, {key}"):
            source, document = key.split()
            yield {"id": key, **read_passage(source_texts(data, source)[document], lines)}


def read_invented(path: Path) -> Iterator[Record]:
    """Passages that bring their text: a line for each sentence, with mentions written as [Mira Holt|P1]."""
    for passage in re.sub(r"(?m)^#.*", "", path.read_text(encoding="utf-8")).strip().split("\n\n"):
        with located(f"{path}, {passage.strip()[:40]!r}"):
            yield parse_invented(passage)


def parse_invented(passage: str) -> Record:
    document, lines = "", []
    for line in passage.strip().splitlines():
        sentence, _, facts = line.partition(" :: ")
        mentions = " | ".join(map("=".join, _INLINE_MENTION.findall(sentence)))
        start, document = len(document), document + _INLINE_MENTION.sub(r"\1", sentence) + " "
        lines.append(f"{start}-{len(document) - 1} {mentions} :: {facts}")
    return read_passage(document, lines)


def read_passage(document: str, lines: list[str]) -> Record:
    record: Record = {"entities": [], "references": [], "relations": []}
    referents: dict[str, int] = {}
    for line in lines:
        offsets, _, labels = line.partition(" ")
        start, end = map(int, offsets.split("-"))
        record["text"] = document[:end]
        mentions, _, facts = labels.partition("::")
        with located(offsets):
            marked: _Marked = {}
            for mark, span in _find_mentions(record["text"], start, mentions):
                # Each date, title and so on is a thing of its own.
                thing = mark.upper() if mark[0].upper() in "POLX" else str(span.start)
                mention = span.to_dict(document)
                kind = "references" if mark.islower() else "entities"
                record[kind].append({**mention, "referent": referents.setdefault(thing, len(referents))})
                marked.setdefault(mark.upper(), []).append({**mention, "is_reference": mark.islower()})
            for fact in filter(None, map(str.strip, facts.split(";"))):
                with located(repr(fact)):
                    record["relations"] += _read_fact(fact, marked)
    return record


def _find_mentions(text: str, position: int, mentions: str) -> Iterator[tuple[str, Span]]:
    for written in filter(None, map(str.strip, mentions.split(" | "))):
        if not (mention := _MENTION.fullmatch(written)):
            raise InputError(f"{written!r} is no mention such as Mira Holt=P1")
        before, words = (r"\s+".join(map(re.escape, mention[part].split())) if mention[part] else "" for part in (1, 2))
        whole_words = rf"(?!(?<=\w)\w)({words})(?!(?<=\w)\w)"
        # The words in braces may be part of the mention before.
        matches = re.compile(rf"{before}\s*{whole_words}").finditer(text, max(0, position - len(before)))
        if not (found := next((match for match in matches if match.start(1) >= position), None)):
            raise InputError(f"{written!r} is not in the sentence, after the mention before it")
        position = found.end()
        yield mention["mark"], Span(*found.span(1), TYPES[mention["mark"][0].upper()])


def _read_fact(fact: str, marked: _Marked) -> Iterator[Record]:
    def mentions_of(mark: str) -> list[Record]:
        if mark not in marked:
            raise InputError(f"{mark} has no mention in this sentence")
        # A name says more than a reference to it.
        names = [mention for mention in marked[mark] if not mention["is_reference"]]
        # And more than the abbreviation in brackets after it.
        return [m for m in names if not any(0 < m["start"] - other["end"] < 6 for other in names)] or marked[mark]

    def plain(mention: Record) -> Record:
        return {key: mention[key] for key in ("text", "label", "start", "end")}

    if not (parts := _FACT.fullmatch(fact)):
        raise InputError("expected a fact such as P1 works for O1 (former, until D1)")
    require_choice("relation", parts["label"], table("labels")["relations"])
    settings = table("labels")["relations"][parts["label"]]
    details: Record = {"status": "current"} if "statuses" in settings else {}
    qualifiers = {}
    for detail in filter(None, map(str.strip, (parts["details"] or "").split(","))):
        name, _, mark = detail.partition(" ")
        require_choice("status or qualifier", name, settings.get("qualifiers" if mark else "statuses", ()))
        if not mark:
            details["status"] = name
        elif (answer := plain(mentions_of(mark)[0]))["label"] in table("labels")["qualifiers"][name]["types"]:
            qualifiers[name] = answer
        else:
            raise InputError(f"{mark} has the wrong type for {name}")
    if "qualifiers" in settings:
        details["qualifiers"] = qualifiers
    for head_mark, tail_mark in product(parts["heads"].split(","), parts["tails"].split(",")):
        pairs = product(mentions_of(head_mark), mentions_of(tail_mark))
        head, tail = min(pairs, key=lambda pair: Span.of(pair[0]).gap(Span.of(pair[1])))
        if head_mark == tail_mark or head["label"] not in settings["head"] or tail["label"] not in settings["tail"]:
            raise InputError(f"it relates one of {settings['head']} to another of {settings['tail']}")
        yield {"head": plain(head), "label": parts["label"], "tail": plain(tail), **details}

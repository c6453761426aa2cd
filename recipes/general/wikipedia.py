"""Turns the Wikipedia data sets into sentences with the general model's labels, and only what each one states."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mrc_ere.data_scripts.formats.docred import DocredDocument
from mrc_ere.data_scripts.formats.draft import nearest_pair
from mrc_ere.records_mrc_ere import Record, Span

from . import own_label, table

_TYPES = {"PER": "person", "ORG": "organization", "LOC": "location", "TIME": "date", "NUM": "amount", "MISC": "other"}
# Re-DocRED counts "French" as a location.
_NATIONALITY = re.compile(
    r"((North|South|East|West|Latin|Native|Ancient) )?"
    r"(?!(\w+stan|Japan|Iran|Sudan|Taiwan|Michigan|Milan|Oman|Jordan|Bhutan|Tehran|Manhattan|Wuhan|Hainan|Ibadan"
    r"|Saskatchewan|Belmopan|Caribbean|Mediterranean|Balkans|Orl.ans|Cheboygan|Sullivan|Ryazan|Hamadan)$)"
    r"(\w+(ans?|ish|ese)|French|Dutch|Greek|Czech|Swiss|Soviet|Thai|Welsh|Argentine|Slovak|Byzantine"
    r"|(Iraq|Israel|Pakistan|Saud|Bangladesh|Yemen|Kuwait|Nepal|Somal)i)"
)
# The spaces that only tokenising puts in, but for those at quotation marks.
_TOKEN_SPACE = re.compile(r" (?=[,.;:!?%)\]]|(?:n't|['’](?:s|re|m|ve|ll|d))\b|- )|(?<=[(\[$]) |(?<= -) ")
# With no evidence marked, arguments further apart than this are seldom related by their sentence.
_MAX_UNPROVEN_GAP = 60


def gap(triple: Record) -> int:
    return Span.of(triple["head"]).gap(Span.of(triple["tail"]))


def untokenise(record: Record) -> Record:
    """The record with its text spaced as people write."""
    text = record["text"]
    quotes = [match.start() for match in re.finditer('"', text)]
    inside_quotes = [place + (-1 if number % 2 else 1) for number, place in enumerate(quotes)]
    spaces = {match.start() for match in _TOKEN_SPACE.finditer(text)}
    cut = sorted(spaces | {place for place in inside_quotes if place > 0 and text[place : place + 1] == " "})
    joined = "".join(character for place, character in enumerate(text) if place not in cut)

    def moved(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(moved, value))
        if isinstance(value, dict) and "start" in value:
            start, end = (value[edge] - bisect_left(cut, value[edge]) for edge in ("start", "end"))
            return {**value, "text": joined[start:end], "start": start, "end": end}
        return {key: moved(item) for key, item in value.items()} if isinstance(value, dict) else value

    return {**moved(record), "text": joined}


def docred_sentences(document: Mapping[str, Any], property_names: Mapping[str, str]) -> Iterator[Record]:
    """Each sentence with the document's triples between its mentions, under the properties' names.

    A span has the number of its `entity`. A triple is `proven` if the sentence is marked as its evidence, `doubted` if
    only others are, and neither if no evidence is marked.
    """
    parsed = DocredDocument(document)
    for number, (start, end) in enumerate(parsed.sentences):
        text = parsed.text[start:end]
        mentions = {
            entity: [_as_named(Span(span.start - start, span.end - start, span.label), text) for span in thing[number]]
            for entity, thing in enumerate(parsed.things)
            if number in thing
        }
        relations = []
        for fact in parsed.facts:
            if fact.head in mentions and fact.tail in mentions:
                head, tail = nearest_pair(_full_names(mentions[fact.head]), _full_names(mentions[fact.tail]))
                relations.append(
                    {
                        "head": {**head.to_dict(text), "entity": fact.head},
                        "label": property_names[fact.label],
                        "tail": {**tail.to_dict(text), "entity": fact.tail},
                        "proven": number in fact.evidence,
                        "doubted": bool(fact.evidence) and number not in fact.evidence,
                    }
                )
        entities = [{**span.to_dict(text), "entity": entity} for entity, spans in mentions.items() for span in spans]
        yield untokenise({"id": document["title"], "text": text, "entities": entities, "relations": relations})


def _as_named(mention: Span, text: str) -> Span:
    """The mention under the general model's type, and without an article unless it is a date."""
    start, end, label = mention.start, mention.end, _TYPES[str(mention.label)]
    if label != "date" and text.startswith("the ", start, end):
        start += len("the ")
    is_nationality = label == "location" and _NATIONALITY.fullmatch(text[start:end])
    return Span(start, end, "nationality" if is_nationality else label)


def _full_names(mentions: list[Span]) -> list[Span]:
    """A fact belongs with a name, not with the nickname or abbreviation in brackets after it."""
    first = min(mentions)
    return [
        span
        for span in mentions
        if span.end - span.start >= first.end - first.start and not 0 < span.start - first.end < 25
    ]


def relabel(sentence: Record) -> Record:
    """Add the shown labels, for what the sentence itself states. Where that is in doubt, they are unannotated."""
    shown = table("labels")["relations"]
    unannotated = {"role", *(label for label, s in shown.items() if re.search(s.get("open", "$^"), sentence["text"]))}
    relations = []
    for triple in sentence["relations"]:
        head, name, tail = triple["head"], triple["label"], triple["tail"]
        stated = triple["proven"] or (not triple["doubted"] and gap(triple) <= _MAX_UNPROVEN_GAP)
        if own_label(name) not in shown:
            relations.append({"head": head, "label": own_label(name), "tail": tail, "stated": stated})
        for label, first, second in _shown_as(name, head, tail):
            if first["label"] in shown[label]["head"] and second["label"] in shown[label]["tail"]:
                if stated:
                    relations.append({"head": first, "label": label, "tail": second, "stated": True})
                else:
                    unannotated.add(label)
    return {**sentence, "relations": relations, "unannotated": sorted(unannotated)}


def _shown_as(name: str, head: Record, tail: Record) -> Iterator[tuple[str, Record, Record]]:
    for label, settings in table("labels")["relations"].items():
        sources: Sequence[str] = [settings.get("name"), *settings.get("from", ())]
        if name in sources:
            yield label, head, tail
        if f"-{name}" in sources:
            yield label, tail, head

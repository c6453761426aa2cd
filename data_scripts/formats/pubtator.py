"""PubTator: a title, an abstract, mentions with concept ids, and relations between concepts."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby

from mrc_ere.records_mrc_ere import InputError, Record, Span
from mrc_ere.storage.files import Row
from mrc_ere.text_mrc_ere import sentence_starts

from .draft import Draft
from .offsets import Stated, recount_lines
from .omissions import Omissions

PUBTATOR_PASSAGE = re.compile(r"([^|\t]+)\|[ta]\|(.*)", re.DOTALL)
_NO_CONCEPT = ("", "-", "-1", "None")


def read_pubtator(lines: Iterable[Row], omissions: Omissions) -> Iterator[Row]:
    """Each document's record, with the place of its first line. Every line starts with its document's id."""
    filled = (line for line in lines if line.value.strip())
    for key, document in groupby(filled, lambda line: re.split(r"[|\t]", line.value, maxsplit=1)[0]):
        rows = list(document)
        yield Row(rows[0].place, _read_document(key, rows, omissions))


def _read_document(key: str, lines: list[Row], omissions: Omissions) -> Record:
    passages, mentions, facts = [], [], []
    for place, line in lines:
        cells = line.split("\t")[1:]
        if passage := PUBTATOR_PASSAGE.fullmatch(line):
            passages.append(passage[2])
        elif passages and len(cells) >= 4 and cells[0].isdecimal() and cells[1].isdecimal():
            mentions.append(Row(place, cells))
        elif passages and len(cells) >= 3 and not cells[0].isdecimal():
            facts.append(Row(place, [cell.strip() for cell in cells[:3]]))
        else:
            raise InputError(f"{place}: not a PubTator title, nor a mention or relation below one: {line[:80]!r}")

    # Offsets count one character between the title and the abstract.
    draft = Draft(" ".join(passages), omissions, id=key, complete=None if mentions else False)
    by_concept = _add_mentions(mentions, draft)
    for place, (label, head, tail) in facts:
        with omissions.at(place):
            if head in by_concept and tail in by_concept:
                draft.relate_things(by_concept[head], label, by_concept[tail])
            else:
                omissions["relations of a concept that has no mention"] += 1
    return draft.finish()


def _add_mentions(mentions: list[Row], draft: Draft) -> dict[str, dict[int, list[Span]]]:
    """Add the mentions as entities, and return those of each concept by their sentence."""
    starts = sentence_starts(draft.text)
    by_concept: dict[str, dict[int, list[Span]]] = {}
    same: dict[tuple[str, str], list[Span]] = {}
    lines = [(place, Stated(int(start), int(end), stated)) for place, (start, end, stated, *_) in mentions]
    for mention, offsets in zip(mentions, recount_lines(draft.text, lines), strict=True):
        label, *rest = mention.value[3:]
        span = draft.add(Span(*offsets, label.strip() or None))
        concept = rest[0].strip() if rest else ""
        if concept in _NO_CONCEPT:
            continue
        # Genes and species are both numbered, so an id is unique only within a type.
        same.setdefault((label, concept), []).append(span)
        # "renal and hepatic failure" mentions two concepts. A variant's one id may have bars inside.
        for part in {concept, *re.split("[,;]", concept), *re.split("[,;|]", concept)}:
            by_concept.setdefault(part, {}).setdefault(bisect_right(starts, span.start), []).append(span)
    for spans in same.values():
        draft.corefer(spans)
    return by_concept

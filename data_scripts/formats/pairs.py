"""Formats in which a row labels one pair in one sentence: TACRED, OpenNRE, CORE, and marks such as <e1>."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from mrc_ere.data_scripts.checking import check_trimmed
from mrc_ere.records_mrc_ere import InputError, Span, check_span
from mrc_ere.storage.files import Row

from .draft import Draft, Drafts
from .omissions import UNLABELLED
from .tokenised import Tokens
from .triples import cells_of

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_DIRECTED = re.compile(r"(.*?)\s*\((e[12]), ?e[12]\)")
# How SemEval and CORE say that a pair has none of their relations.
_NONE_OF_THESE = ("other", "undefined")

# The marks that open and close the head, and the tail.
_MARK_STYLES = [("<e1>", "</e1>", "<e2>", "</e2>"), ("[e1]", "[/e1]", "[e2]", "[/e2]"), ("<< ", " >>", "[[ ", " ]]")]
_MARK_PATTERNS = {style: re.compile(f"({'|'.join(map(re.escape, style))})", re.IGNORECASE) for style in _MARK_STYLES}
SEMEVAL_LINE = re.compile(r"(\d+)\s+(.*<e[12]>.*)", re.IGNORECASE)


def _relate(draft: Draft, head: Span, label: Any, tail: Span) -> None:
    """A typed argument is an entity even if the pair is unrelated. "Cause-Effect(e2,e1)" runs from tail to head."""
    for span in head, tail:
        # The record is checked only when the file ends, and an error would then have no line.
        check_trimmed(span._asdict(), draft.text)
        draft.add(span)
    if label is None or label == "":
        draft.omissions[UNLABELLED] += 1
    elif isinstance(label, str) and (directed := _DIRECTED.fullmatch(label)):
        first, second = (head, tail) if directed[2] == "e1" else (tail, head)
        draft.relate(first, directed[1], second)
    else:
        draft.relate(head, "no relation" if str(label).lower() in _NONE_OF_THESE else label, tail)


def add_tacred_row(row: Mapping[str, Any], drafts: Drafts) -> None:
    tokens = Tokens([_BRACKETS.get(token.upper(), token) for token in row["token"]])
    # Published ends are inclusive. The Hub's copy makes them exclusive, and also moves the parse's root from 0 to -1.
    past_end = 0 if -1 in (row.get("stanford_head") or []) else 1
    head, tail = (
        tokens.span(row[f"{side}_start"], row[f"{side}_end"] + past_end, row.get(f"{side}_type"))
        for side in ("subj", "obj")
    )
    _relate(drafts.of(tokens.text, row.get("docid") or row.get("id")), head, row.get("relation"), tail)


def add_opennre_row(row: Mapping[str, Any], drafts: Drafts) -> None:
    """`pos` counts tokens if the row has tokens, and else characters. Its end is exclusive."""
    words = row.get("token") or row.get("tokens")
    tokens = Tokens(words) if words else None
    draft = drafts.of(tokens.text if tokens else row["text"], row.get("id"))

    def argument(side: Mapping[str, Any]) -> Span:
        start, end = side["pos"]
        label = None if side.get("type") == "UNK" else side.get("type")
        if tokens:
            return tokens.span(start, end, label)
        return check_span({"start": start, "end": end, "label": label}, draft.text)

    _relate(draft, argument(row["h"]), row.get("relation"), argument(row["t"]))


def add_core_row(row: Mapping[str, Any], drafts: Drafts) -> None:
    """Ends are inclusive."""
    tokens = Tokens(row["context"])
    sides = ("e2", "e1") if row.get("invert_relation") else ("e1", "e2")
    head, tail = (tokens.span(row[f"{side}_start"], row[f"{side}_end"] + 1, None) for side in sides)
    _relate(drafts.of(tokens.text, row.get("id")), head, row.get("relation"), tail)


def has_marks(sentence: str) -> bool:
    return _style_of(sentence) is not None


def _style_of(sentence: str) -> tuple[str, str, str, str] | None:
    lowered = sentence.lower()
    return next((style for style in _MARK_STYLES if style[0] in lowered and style[2] in lowered), None)


def add_marked_row(row: Mapping[str, Any], drafts: Drafts) -> None:
    cells = cells_of(row)
    style = _style_of(cells["sentence"]) or _MARK_STYLES[0]
    pieces = _MARK_PATTERNS[style].split(cells["sentence"])
    words, marks = pieces[::2], [mark.lower() for mark in pieces[1::2]]
    if sorted(marks) != sorted(style):
        raise InputError(f"the sentence needs each of the marks {', '.join(map(repr, style))} once")
    # Marks that stand as tokens of their own would leave two spaces behind.
    for index, mark in enumerate(marks):
        if mark in style[::2]:
            words[index + 1] = words[index + 1].lstrip(" ")
        else:
            words[index] = words[index].rstrip(" ")
    offsets = dict(zip(marks, accumulate(map(len, words)), strict=False))
    text = "".join(words)
    head, tail = (
        check_span({"start": offsets[opening], "end": offsets[closing], "label": cells[column] or None}, text)
        for opening, closing, column in ((*style[:2], "head_type"), (*style[2:], "tail_type"))
    )
    if cells["relation"].isdigit():
        raise InputError(f"the relation is the number {cells['relation']}, and the file does not give its name")
    _relate(drafts.of(text, row.get("id")), head, cells["relation"], tail)


def semeval_rows(lines: Iterable[Row]) -> Iterator[Row]:
    """SemEval's text files have a numbered sentence in quotes, then its relation, then a comment."""
    pending: Row | None = None
    for place, line in lines:
        line = line.strip()
        if numbered := SEMEVAL_LINE.fullmatch(line):
            if pending:
                yield pending
            sentence = numbered[2][1:-1] if numbered[2][0] == numbered[2][-1] == '"' else numbered[2]
            pending = Row(place, {"id": numbered[1], "sentence": sentence, "relation": None})
        elif not line or line.lower().startswith("comment"):
            continue
        elif pending and pending.value["relation"] is None and not re.match(r'\d+\s+"', line):
            pending.value["relation"] = line
        else:
            yield Row(place, InputError(f"expected a number and a sentence with <e1> and <e2>, found {line[:80]!r}"))
    if pending:
        yield pending

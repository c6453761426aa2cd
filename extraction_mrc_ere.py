"""From documents to records: cuts windows, interviews them in batches, and joins what they found."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .extractor_mrc_ere import Extractor
from .interview_mrc_ere import Findings, Interview, Request, Triple
from .records_mrc_ere import Record, Span, check_entities, check_text
from .runtime_mrc_ere import release_freed_memory
from .schema_mrc_ere import Schema
from .windows_mrc_ere import Window, WindowBuilder, batch_by_length

_BATCHES_PER_RELEASE = 16


@dataclass
class Document:
    """A checked input: its own fields, its windows, and the caller's entities if there are any."""

    fields: Mapping[str, Any]
    windows: list[Window]
    given: list[Span] | None


def read_document(
    item: str | Mapping[str, Any], window_builder: WindowBuilder, match_type: Callable[[str], str] = str
) -> Document:
    fields = {"text": item} if isinstance(item, str) else item
    text = check_text(fields)
    given = read_given(fields, match_type)
    return Document(fields, window_builder.windows(text, [span[:2] for span in given or []]), given)


def read_given(fields: Mapping[str, Any], match_type: Callable[[str], str]) -> list[Span] | None:
    """The caller's entities in reading order, under the types that their labels mean."""
    if fields.get("entities") is None:
        return None
    spans = check_entities(fields, fields["text"])
    types = {label: label and match_type(label) for label in {span.label for span in spans}}
    return sorted(dict.fromkeys(span._replace(label=types[span.label]) for span in spans), key=lambda span: span[:2])


def interview_documents(
    interview: Interview | Extractor, documents: Sequence[Document], request: Request
) -> list[list[Findings]]:
    """For each document the findings of its windows. Batches run across documents."""
    windows = [window for document in documents for window in document.windows]
    given = [_given_in(window, document.given) for document in documents for window in document.windows]
    findings: dict[int, Findings] = {}
    batches = batch_by_length([len(window.piece_ids) for window in windows], interview.prepared.pieces_per_pass)
    for number, batch in enumerate(batches, 1):
        found = interview.run([windows[index] for index in batch], [given[index] for index in batch], request)
        findings.update(zip(batch, found, strict=True))
        if number % _BATCHES_PER_RELEASE == 0:
            release_freed_memory()
    in_order = (findings[index] for index in range(len(windows)))
    return [[next(in_order) for _ in document.windows] for document in documents]


def _given_in(window: Window, given: list[Span] | None) -> list[Span] | None:
    if given is None:
        return None
    start, end = window.offsets(0, -1)
    # An entity may take in the space before its first unit.
    nearby = given[bisect_left(given, (start - 1,)) : bisect_left(given, (end,))]
    inside = []
    for span in nearby:
        first, last = window.units.covering(span.start, span.end)
        if first <= last and not (window.text[span.start : start] + window.text[end : span.end]).strip():
            inside.append(span)
    return inside


def write_record(document: Document, findings: Sequence[Findings], wanted: Schema, nested: bool) -> Record:
    """Join a document's windows into one record, with each item once and only the labels of `wanted`."""
    text = document.fields["text"]
    if document.given is None:
        entities = _join_entities(document.windows, findings, nested)
    else:
        entities = dict.fromkeys(document.given, 1.0)

    relations: dict[Triple, dict[str, Any]] = {}
    for found in findings:
        for triple, score in found.relations.items():
            head, label, tail = triple
            relation = wanted.relations.get(label)
            if relation is None or head.label not in relation.head:
                continue
            # A window's edge can cut an entity short. Its neighbour's reading counts then.
            overruled = any(span in found.entities and span not in entities for span in (head, tail))
            if overruled or (tail.label is not None and tail.label not in relation.tail):
                continue
            if triple not in relations or score > relations[triple]["score"]:
                relations[triple] = {"head": head.to_dict(text), "label": label, "tail": tail.to_dict(text)}
                relations[triple]["score"] = score
                if found.votes:
                    relations[triple]["questions"] = found.votes[triple]
    return {
        **document.fields,
        "entities": [
            {**span.to_dict(text), "score": score}
            for span, score in entities.items()
            if span.label in wanted.entities or document.given is not None
        ],
        "relations": [relations[t] for t in sorted(relations, key=lambda t: (t.head[:2], t.tail[:2], t.label))],
    }


def _join_entities(windows: Sequence[Window], findings: Sequence[Findings], nested: bool) -> dict[Span, float]:
    """Take each entity from the window that owns its start. One that reaches over a seam displaces its rivals."""
    entities = {}
    reached: dict[str | None, int] = {}
    for window, found in zip(windows, findings, strict=True):
        for span, score in found.entities.items():
            rivals = span.label if nested else None
            if span.start in window.owned and span.start >= reached.get(rivals, 0):
                entities[span] = score
                reached[rivals] = span.end
    return entities

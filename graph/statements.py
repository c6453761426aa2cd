"""Reads a record's relations as edges, each with what is needed to cite it."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from typing import Any

from mrc_ere.records_mrc_ere import Record, Span
from mrc_ere.text_mrc_ere import sentence_starts

from .elements import Edge, Words, holds

# A text without full stops is one sentence, and each of its edges would repeat all of it.
_MAX_CONTEXT = 500


def digest(*parts: str) -> str:
    return blake2b("\x00".join(parts).encode("utf-8", "surrogatepass"), digest_size=10).hexdigest()


def document_id(record: Record) -> str:
    return f"text-{digest(record['text'])}" if record.get("id") is None else str(record["id"])


def document_key(record: Record) -> str:
    """Ids such as row numbers recur from file to file, so the text is part of a document's identity."""
    return digest(document_id(record), record["text"])


def _stated_at(relation: Record) -> tuple[int, int]:
    """An argument that has a reference is named elsewhere, and it is the reference that stands in the sentence."""
    head, tail = relation.get("head_reference") or relation["head"], relation.get("tail_reference") or relation["tail"]
    return min(head["start"], tail["start"]), max(head["end"], tail["end"])


def _sentence_offsets(record: Record) -> Iterator[tuple[int, int]]:
    """For each relation the sentence, or run of sentences, that states it."""
    if not record["relations"]:
        return
    text = record["text"]
    bounds = [*sentence_starts(text), len(text)]
    for start, end in map(_stated_at, record["relations"]):
        first = max(bounds[bisect_right(bounds, start) - 1], start - _MAX_CONTEXT)
        sentence = text[first : min(bounds[bisect_right(bounds, end - 1)], end + _MAX_CONTEXT)]
        yield first + len(sentence) - len(sentence.lstrip()), first + len(sentence.rstrip())


def read_edges(record: Record, key: str, node_ids: Mapping[Span, str]) -> Iterator[Edge]:
    """An edge for each relation. `key` is the record's `document_key`."""
    text, document = record["text"], document_id(record)
    title, date, url = source_of(record)
    sentences: dict[tuple[int, int], str] = {}
    for relation, (start, end) in zip(record["relations"], _sentence_offsets(record), strict=True):
        head, tail, status = Span.of(relation["head"]), Span.of(relation["tail"]), relation.get("status") or None
        offsets = head.start, head.end, tail.start, tail.end
        head_reference = _words(text, relation.get("head_reference"))
        tail_reference = _words(text, relation.get("tail_reference"))
        # The same two names may be related in several sentences, or both formerly and now.
        distinctions = [str(words.start) for words in (head_reference, tail_reference) if words]
        if not holds(status):
            distinctions.append(str(status))
        yield Edge(
            f"e{digest(key, relation['label'], str(offsets), *distinctions)}",
            node_ids[head],
            node_ids[tail],
            relation["label"],
            document,
            *offsets,
            sentence=sentences.setdefault((start, end), text[start:end]),
            score=relation.get("score"),
            status=status,
            qualifiers=_qualifiers(text, relation["qualifiers"]) if relation.get("qualifiers") else (),
            head_reference=head_reference,
            tail_reference=tail_reference,
            page=page_of(record, relation),
            url=url,
            date=date,
            title=title,
            sentence_start=start,
            sentence_end=end,
            document_key=key,
        )


def _words(text: str, span: Mapping[str, Any] | None) -> Words | None:
    return Words(text[span["start"] : span["end"]], span["start"], span["end"]) if span else None


def _qualifiers(text: str, spans: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    return tuple((name, " ".join(text[span["start"] : span["end"]].split())) for name, span in spans.items() if span)


def page_of(record: Record, relation: Record) -> int | None:
    """Counted from 1. A table may have a column "pages" of its own, with a count or a range in it."""
    pages = record.get("pages")
    if isinstance(pages, list) and pages and isinstance(pages[0], int):
        return bisect_right(pages, _stated_at(relation)[0]) or None
    return None


def source_of(record: Record) -> list[str | None]:
    """The document's title, date and address. A spreadsheet's column may be called "URL" or "Date"."""
    fields = {str(name).strip().lower(): value for name, value in record.items()}
    return [_as_text(fields.get(name)) for name in ("title", "date", "url")]


def _as_text(value: object) -> str | None:
    """A table's empty cell may be NaN, which alone differs from itself."""
    return None if value is None or value != value else str(value).strip() or None

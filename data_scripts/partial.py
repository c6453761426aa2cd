"""Finds negative examples for data in which every record is partial.

Such data says only what is there, and a model that is never told "no" tags every word. Two things are safe to assume
without teaching that an unlisted pair is unrelated: that everyday words are no answers, and that a listed span or
pair has only its listed labels.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import regex

from mrc_ere.records_mrc_ere import Label, Record
from mrc_ere.text_mrc_ere import split_units

_MIN_SIGHTINGS = 3
_MAX_SHARE_ANNOTATED = 0.1


def find_everyday_words(records: Sequence[Record]) -> set[str] | None:
    """The frequent words that are hardly ever annotated, or None if there is a complete record to learn from."""
    if any(record.get("complete") is not False for record in records):
        return None
    seen: Counter[str] = Counter()
    annotated: Counter[str] = Counter()
    for record in records:
        units = split_units(record["text"])
        words = [record["text"][start:end] for start, end in zip(*units, strict=True)]
        seen.update(words)
        for span in record["entities"] + [
            relation[side] for relation in record["relations"] for side in ("head", "tail")
        ]:
            first, last = units.covering(span["start"], span["end"])
            annotated.update(words[first : last + 1])
    # A capitalised word may be a name that nobody labelled.
    return {
        word
        for word, count in seen.items()
        if count >= _MIN_SIGHTINGS and annotated[word] <= _MAX_SHARE_ANNOTATED * count and word == word.lower()
    }


class ReferenceWords:
    """The words that some records mark as references, to suspect them of being unmarked ones in other records."""

    _FEWEST_SIGHTINGS = 3

    def __init__(self, records: Sequence[Record]) -> None:
        seen = Counter((r["text"].lower(), r["label"]) for record in records for r in record.get("references") or ())
        self._types: dict[str, set[Label]] = defaultdict(set)
        for (words, label), count in seen.items():
            if count >= self._FEWEST_SIGHTINGS:
                self._types[words].add(label)
        self._pattern = regex.compile(r"\b\L<words>\b", words=list(self._types))

    def types_in(self, text: str) -> set[Label]:
        found = self._pattern.findall(text.lower()) if self._types else ()
        return {label for words in found for label in self._types[words]}

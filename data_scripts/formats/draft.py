"""What the readers of all formats share: a record under construction."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from mrc_ere.records_mrc_ere import InputError, Record, Span

from .omissions import Omissions

_NO_RELATION = re.compile(r"no[ _-]?rel(ation)?|none|n/?a|not[ _-]?related|unrelated", re.IGNORECASE)

# The mentions of one thing, by the number of their sentence.
Mentions = Mapping[int, Sequence[Span]]


class Details(NamedTuple):
    """What a relation may have besides its head, label and tail."""

    status: str | None = None
    qualifiers: tuple[tuple[str, Span], ...] = ()
    head_reference: Span | None = None
    tail_reference: Span | None = None

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"status": self.status}
        fields["qualifiers"] = {name: span._asdict() for name, span in self.qualifiers}
        for key, span in ("head_reference", self.head_reference), ("tail_reference", self.tail_reference):
            fields[key] = span and {"start": span.start, "end": span.end}
        return {key: value for key, value in fields.items() if value}


_PLAIN = Details()


class Draft:
    """Collects one text's entities, references and relations. `fields` are the record's others."""

    def __init__(self, text: str, omissions: Omissions, **fields: Any) -> None:
        if not isinstance(text, str):
            raise InputError(f"the text must be a string, not {type(text).__name__}")
        self.text, self.omissions = text, omissions
        self.fields = {name: value for name, value in fields.items() if value is not None}
        self._entities: dict[Span, None] = {}
        self._references: dict[Span, None] = {}
        self._relations: dict[tuple[Span, str, Span, Details], bool] = {}
        # Each mention leads to the one that stands for its group. None while the text has no coreference.
        self._leaders: dict[Span, Span] | None = None

    def add(self, span: Span) -> Span:
        if span.label is not None:
            self._entities[span] = None
        return span

    def add_reference(self, span: Span) -> Span:
        self._references[span] = None
        return span

    def corefer(self, mentions: Iterable[Span]) -> None:
        """Say that these entities and references are one thing, and that the text's coreference is annotated.

        A mention that is in two groups stays in the first: "they" must not make two people one.
        """
        if self._leaders is None:
            self._leaders = {}
        if new := [span for span in mentions if span not in self._leaders]:
            self._leaders.update(dict.fromkeys(new, new[0]))

    def relate(
        self, head: Span, label: str | None, tail: Span, details: Details = _PLAIN, symmetric: bool = False
    ) -> None:
        if not isinstance(label, str | None):
            raise InputError(f"a relation's label must be a name, not {label!r}")
        if not (label and label.strip()):
            self.omissions["relations without a label"] += 1
        elif _NO_RELATION.fullmatch(label.strip()):
            self.omissions["pairs labelled as unrelated"] += 1
        elif (head, label, tail, details) in self._relations:
            self.omissions["repeats of a relation"] += 1
        else:
            self._relations[head, label, tail, details] = symmetric
            for span in head, tail:
                if span not in self._references:
                    self.add(span)

    def relate_things(self, heads: Mentions, label: str, tails: Mentions) -> None:
        """A fact that links things, not mentions, goes to the nearest pair in each sentence that has both, or else to
        the nearest pair in the text."""
        pairs = [nearest_pair(heads[sentence], tails[sentence]) for sentence in heads if sentence in tails]
        for head, tail in pairs or [nearest_pair(list(chain(*heads.values())), list(chain(*tails.values())))]:
            self.relate(head, label, tail)

    def finish(self) -> Record:
        referents: dict[Span, int] = {}

        def listed(mentions: Iterable[Span]) -> list[dict[str, Any]]:
            spans = sorted(mentions, key=lambda span: span[:2])
            if self._leaders is None:
                return [span._asdict() for span in spans]
            return [
                {**span._asdict(), "referent": referents.setdefault(self._leaders.get(span, span), len(referents))}
                for span in spans
            ]

        record = {**self.fields, "text": self.text, "entities": listed(self._entities)}
        if self._references:
            record["references"] = listed(self._references)
        record["relations"] = [
            {"head": head._asdict(), "label": label, "tail": tail._asdict()}
            | ({"symmetric": True} if symmetric else {})
            | details.to_dict()
            for (head, label, tail, details), symmetric in self._relations.items()
        ]
        return record


class Drafts:
    """Gathers the rows of each text, where a row labels one pair. Other pairs are unknown, so records are partial."""

    def __init__(self, omissions: Omissions) -> None:
        self.omissions = omissions
        self._by_text: dict[str, Draft] = {}

    def of(self, text: str, id: Any = None) -> Draft:
        if text not in self._by_text:
            self._by_text[text] = Draft(text, self.omissions, id=id, complete=False)
        return self._by_text[text]

    def finish(self) -> Iterator[Record]:
        return (draft.finish() for draft in self._by_text.values())


def fullest_name(names: Iterable[Span]) -> Span:
    """The longest, and of those the first."""
    return min(names, key=lambda span: (span.start - span.end, span.start))


def pick(items: Sequence[Any], index: Any, what: str) -> Any:
    """`items[index]`, where a negative index is as dangling as one past the end."""
    if not isinstance(index, int) or not 0 <= index < len(items):
        raise InputError(f"a relation points to {what} {index!r}, but there are {len(items)}")
    return items[index]


def linked(spans: dict[Any, Any], key: Any) -> Any:
    if key not in spans:
        raise InputError(f"a relation points to {key!r}, and no span has that id")
    return spans[key]


def nearest_pair(heads: Sequence[Span], tails: Sequence[Span]) -> tuple[Span, Span]:
    """The head and tail that stand closest without overlapping, if any do."""

    def distance(pair: tuple[Span, Span]) -> tuple[bool, bool, int]:
        gap = pair[0].gap(pair[1])
        return pair[0][:2] == pair[1][:2], gap < 0, gap

    # The nearest pairs are neighbours in reading order, so this need not try every pair.
    ordered = sorted([(span[:2], 0, span) for span in heads] + [(span[:2], 1, span) for span in tails])
    pairs = [
        (span, other) if side == 0 else (other, span)
        for index, (_, side, span) in enumerate(ordered)
        for _, other_side, other in ordered[index + 1 : index + 4]
        if side != other_side
    ]
    return min(pairs, key=distance)

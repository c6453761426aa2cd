"""The record format, one shape for annotations and for predictions, and the error for input that is wrong."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple


class InputError(ValueError):
    """A text, record, schema, file or setting is wrong. The message names the cause and the place."""


class located:
    """Put `place` in front of the message of any `InputError` raised inside.

    A class, since readers enter one for every span, and `contextmanager` costs three times as much.
    """

    def __init__(self, place: str) -> None:
        self.place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError):
            raise InputError(f"{self.place}: {error}") from None


def suggest(wrong: object, known: Iterable[str]) -> str:
    """The end of an error message: the nearest known name, or else a list of them."""
    names = sorted(known)
    by_lower_case = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(str(wrong).lower(), by_lower_case, n=1)
    if nearest:
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    return f"Known: {', '.join(names[:30]) or 'none'}{', ...' if len(names) > 30 else '.'}"


def require_choice(setting: str, value: object, choices: Iterable[str]) -> None:
    names = list(choices)
    if value not in names:
        raise InputError(f"unknown {setting} {value!r}. {suggest(value, names)}")


Record = dict[str, Any]
# None stands for an argument that is no entity.
Label = str | None

MAX_TEXT_LENGTH = 20_000_000
# From this score on, a triple bears on others: it hides what follows from it, and keeps its two names apart. It is
# fixed, so that a threshold only ever cuts.
SURE_SCORE = 0.5


class Span(NamedTuple):
    """Characters of a text, end exclusive."""

    start: int
    end: int
    label: Label

    @classmethod
    def of(cls, span: Mapping[str, Any]) -> "Span":
        return cls(span["start"], span["end"], span["label"])

    @property
    def offsets(self) -> tuple[int, int]:
        return self.start, self.end

    def quote(self, text: str) -> str:
        return text[self.start : self.end]

    def gap(self, other: "Span") -> int:
        """The characters between the two. Negative if they overlap."""
        return max(self.start, other.start) - min(self.end, other.end)

    def to_dict(self, text: str) -> dict[str, Any]:
        return {"text": self.quote(text), "label": self.label, "start": self.start, "end": self.end}


class Triple(NamedTuple):
    head: Span
    label: str
    tail: Span

    def reversed(self) -> "Triple":
        return Triple(self.tail, self.label, self.head)


@dataclass(slots=True)
class FoundEntity:
    """A name, or a reference to one.

    Attributes:
        referent: The number that all mentions of one thing share. None for a reference to nothing that is named.
        link_score: How sure a reference's referent is.
        vector: What the linker knows of the mention, if references may point at its type.
    """

    span: Span
    score: float = 1.0
    is_reference: bool = False
    referent: int | None = None
    link_score: float = 1.0
    vector: Any = None

    def to_dict(self, text: str) -> Record:
        return {**self.span.to_dict(text), "score": self.score, "referent": self.referent}


@dataclass(slots=True)
class FoundRelation:
    """`votes` says how each wording voted, if the caller asked for that."""

    head: Span
    label: str
    tail: Span
    score: float
    votes: list[Record] = field(default_factory=list)
    status: str | None = None
    qualifiers: dict[str, Span] | None = None
    head_reference: Span | None = None
    tail_reference: Span | None = None

    @property
    def triple(self) -> Triple:
        return Triple(self.head, self.label, self.tail)

    def place(self) -> tuple[tuple[int, int], tuple[int, int], str]:
        """Sorts relations in reading order."""
        return (self.head_reference or self.head).offsets, (self.tail_reference or self.tail).offsets, self.label

    def to_dict(self, text: str) -> Record:
        triple = {"head": self.head.to_dict(text), "label": self.label, "tail": self.tail.to_dict(text)}
        qualifiers = {name: span.to_dict(text) for name, span in (self.qualifiers or {}).items()}
        optional = {
            "status": self.status,
            "qualifiers": None if self.qualifiers is None else qualifiers,
            "head_reference": self.head_reference and self.head_reference.to_dict(text),
            "tail_reference": self.tail_reference and self.tail_reference.to_dict(text),
            "questions": self.votes or None,
        }
        return {**triple, "score": self.score, **{key: value for key, value in optional.items() if value is not None}}


def stated_triple(relation: Mapping[str, Any]) -> Triple:
    """A relation with its arguments as they stand in its sentence, which may be references."""
    head, tail = (
        Span.of({**(relation.get(f"{side}_reference") or relation[side]), "label": relation[side]["label"]})
        for side in ("head", "tail")
    )
    return Triple(head, relation["label"], tail)


def qualifiers_of(relation: Mapping[str, Any]) -> dict[str, Span]:
    return {name: Span.of({"label": None, **span}) for name, span in (relation.get("qualifiers") or {}).items() if span}


def strongest(relations: Iterable[FoundRelation]) -> list[FoundRelation]:
    """Each triple once, with its highest score, in reading order."""
    best: dict[Triple, FoundRelation] = {}
    for relation in sorted(relations, key=lambda relation: -relation.score):
        best.setdefault(relation.triple, relation)
    return sorted(best.values(), key=FoundRelation.place)


def check_text(record: Any) -> str:
    """The text of a record, or an `InputError` that says why it has none."""
    if not isinstance(record, Mapping):
        raise InputError(f"expected a record with a 'text', found {type(record).__name__}")
    if "text" not in record:
        raise InputError(f"the record has no 'text'; its keys are {', '.join(map(repr, record)) or 'none'}")
    text = record["text"]
    if not isinstance(text, str):
        raise InputError(f"'text' must be a string, not {type(text).__name__}")
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"the text has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}. Split it.")
    return text


def check_offset(offset: Any) -> int:
    if type(offset) is int:
        return offset
    # A table that passed through pandas has 9.0 for 9.
    if isinstance(offset, bool) or not isinstance(offset, Real) or not float(offset).is_integer():
        raise InputError(f"'start' and 'end' must be whole numbers, not {offset!r}")
    return int(float(offset))


def check_span(span: Any, text: str) -> Span:
    if not isinstance(span, Mapping) or not {"start", "end", "label"} <= span.keys():
        raise InputError("a span needs 'start', 'end' and 'label'")
    start, end, label = Span.of(span)
    start, end = check_offset(start), check_offset(end)
    if start >= end:
        raise InputError(f"the span {start}..{end} is empty; 'end' is exclusive and must lie after 'start'")
    if start < 0 or end > len(text):
        raise InputError(f"the span {start}..{end} lies outside its text of {len(text)} characters")
    if span.get("text") not in (None, text[start:end]):
        raise InputError(f"the span {start}..{end} covers {text[start:end]!r}, not its stated text {span['text']!r}")
    if label is not None and not (isinstance(label, str) and label.strip()):
        raise InputError(f"'label' must be a name or null, not {label!r}")
    return Span(start, end, label)


def check_list(record: Mapping[str, Any], key: str) -> list[Any]:
    items = record.get(key)
    if not isinstance(items, list | tuple | None):
        raise InputError(f"{key!r} must be a list, not {type(items).__name__}")
    return list(items or [])


def check_entities(record: Mapping[str, Any], text: str) -> list[Span]:
    spans = []
    for number, entity in enumerate(check_list(record, "entities"), 1):
        with located(f"entity {number}"):
            spans.append(check_span(entity, text))
    return spans


def read_given(fields: Mapping[str, Any], match_type: Callable[[str], str]) -> list[Span] | None:
    """The caller's entities in reading order, under the types that their labels mean."""
    if fields.get("entities") is None:
        return None
    spans = check_entities(fields, fields["text"])
    types = {label: label and match_type(label) for label in {span.label for span in spans}}
    return sorted(
        dict.fromkeys(span._replace(label=types[span.label]) for span in spans), key=lambda span: span.offsets
    )

"""What the readers of all formats share: a record under construction, and the count of what it cannot hold."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mrc_ere.records_mrc_ere import InputError, Record, Span

_NO_RELATION = re.compile(r"no[ _-]?rel(ation)?|none|n/?a|not[ _-]?related|unrelated", re.IGNORECASE)
_DOUBT = re.compile(
    r"\b(neg|negat\w*|speculat\w*|uncertain\w*|hedg\w*|hypothe\w*|possibl\w*|probabl\w*|doubt\w*|absent|conditional|"
    r"counterfactual|unlikely|suspected|rumou?r\w*|denied|not|non ?factual)\b"
)
_CERTAINTY = re.compile(r"polarity|assertion|certainty|confidence|factual\w*|modality")
_AFFIRMED = re.compile(r"pos(itive)?|present|affirm\w*|assert\w*|certain|high|true|yes|actual|fact(ual)?")


class Omissions(Counter[str]):
    """How many annotations a reader could not keep, by cause."""

    def __str__(self) -> str:
        return "\n".join(f"left out: {count:,} {cause}" for cause, count in (+self).most_common())


class Draft:
    """Collects one text's entities and relations."""

    def __init__(self, text: str, omissions: Omissions, **fields: Any) -> None:
        if not isinstance(text, str):
            raise InputError(f"the text must be a string, not {type(text).__name__}")
        self.text, self.omissions = text, omissions
        self._fields = {name: value for name, value in fields.items() if value is not None}
        self._entities: dict[Span, None] = {}
        self._relations: dict[tuple[Span, str, Span], bool] = {}

    def add(self, span: Span) -> Span:
        if span.label is not None:
            self._entities[span] = None
        return span

    def relate(self, head: Span, label: str | None, tail: Span, symmetric: bool = False) -> None:
        if not label:
            self.omissions["relations without a label"] += 1
        elif _NO_RELATION.fullmatch(label):
            self.omissions["pairs labelled as unrelated"] += 1
        elif (head, label, tail) in self._relations:
            self.omissions["repeats of a relation"] += 1
        else:
            self._relations[self.add(head), label, self.add(tail)] = symmetric

    def finish(self) -> Record:
        relations = [
            {"head": head._asdict(), "label": label, "tail": tail._asdict(), **({"symmetric": True} if both else {})}
            for (head, label, tail), both in self._relations.items()
        ]
        entities = [span._asdict() for span in sorted(self._entities, key=lambda span: span[:2])]
        return {**self._fields, "text": self.text, "entities": entities, "relations": relations}


def casts_doubt(attribute: str, value: str = "") -> bool:
    """Whether an attribute says that its annotation is negated or speculated: "Negation", "Polarity: NEG"."""
    attribute, value = (re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", part).lower() for part in (attribute, value))
    if _CERTAINTY.fullmatch(attribute):
        return bool(value) and not _AFFIRMED.fullmatch(value)
    if _DOUBT.search(attribute):
        return value not in ("false", "no", "0") and not re.fullmatch(r"affirm\w*|not? .*", value)
    return bool(_DOUBT.search(value))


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

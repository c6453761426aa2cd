"""brat's standoff format: a .txt file, and an .ann file beside it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple

from mrc_ere.records_mrc_ere import InputError, Record, Span, located
from mrc_ere.storage.files import read_text

from .draft import Draft, Omissions, casts_doubt, linked
from .offsets import Stated, recount


class _Link(NamedTuple):
    """A relation, an equivalence, or an argument of the event `owner`."""

    place: str
    owner: str
    head: str
    label: str
    tail: str


class _Bound(NamedTuple):
    place: str
    label: str
    fragments: list[Stated]


@dataclass
class _Standoff:
    bounds: dict[str, _Bound] = field(default_factory=dict)
    triggers: dict[str, str] = field(default_factory=dict)
    links: list[_Link] = field(default_factory=list)
    doubted: set[str] = field(default_factory=set)


def text_file_of(annotations: Path) -> Path:
    texts = [annotations.with_suffix(suffix) for suffix in (".txt", ".TXT")]
    return next((path for path in texts if path.exists()), texts[0])


def read_brat(path: Path, name: str, omissions: Omissions) -> Record:
    """An event becomes its trigger, as an entity, with one relation for each argument's role."""
    standoff = _Standoff()
    for number, line in enumerate(re.split("\r\n|[\r\n]", read_text(path)), 1):
        if line.strip():
            with located(place := f"{path}, line {number}"):
                try:
                    _parse_line(line, place, standoff, omissions)
                except (ValueError, IndexError):
                    raise InputError(f"not a brat annotation: {line[:80]!r}") from None

    draft = Draft(read_text(text_file_of(path)), omissions, id=name)
    spans = _find_spans(standoff, draft)
    triggers, doubted = standoff.triggers, standoff.doubted
    only_doubted = set(triggers.values()) - {trigger for event, trigger in triggers.items() if event not in doubted}
    omissions["triggers of negated or speculated events"] += len(only_doubted)
    for key, span in spans.items():
        if span and key not in only_doubted:
            draft.add(span)
    for link in standoff.links:
        with located(link.place):
            head, tail = (linked(spans, triggers.get(key, key)) for key in (link.head, link.tail))
        if doubted & {link.owner, link.head, link.tail}:
            omissions["relations marked as negated or speculated"] += 1
        elif head and tail:
            draft.relate(head, link.label, tail, link.owner == "*" or link.label in _symmetric(path.resolve().parent))
        else:
            omissions["relations with a discontinuous argument"] += 1
    return draft.finish()


def _parse_line(line: str, place: str, standoff: _Standoff, omissions: Omissions) -> None:
    key, body, *rest = line.split("\t", 2)
    label, *arguments = body.split()
    if key[0] == "T":
        offsets = [tuple(map(int, fragment.split())) for fragment in " ".join(arguments).split(";")]
        stated, fragments = rest[0], []
        for start, end in offsets:
            # The fragments' texts are joined by one space.
            fragments.append(Stated(start, end, stated if len(offsets) == 1 else stated[: end - start]))
            stated = stated[end - start + 1 :]
        if key in standoff.bounds:
            raise ValueError
        standoff.bounds[key] = _Bound(place, label, sorted(fragments))
    elif key[0] == "R":
        head, tail = sorted(arguments) if arguments[0].startswith("Arg2:") else arguments
        standoff.links.append(_Link(place, key, head.split(":")[1], label, tail.split(":")[1]))
    elif key[0] == "E":
        standoff.triggers[key] = label.rsplit(":", 1)[1]
        for role, target in (argument.rsplit(":", 1) for argument in arguments):
            # A repeated role is numbered: Theme, Theme2.
            standoff.links.append(_Link(place, key, key, role.rstrip("0123456789"), target))
    elif key == "*":
        standoff.links += [_Link(place, key, head, label, tail) for head, tail in combinations(arguments, 2)]
    elif key[0] in "AM" and casts_doubt(label, *arguments[1:2]):
        standoff.doubted.add(arguments[0])
    elif key[0] in "AMN#":
        omissions["attributes, notes and normalisations"] += 1
    else:
        raise ValueError


def _find_spans(standoff: _Standoff, draft: Draft) -> dict[str, Span | None]:
    """Each text-bound annotation's span, or None if words lie between its fragments."""
    try:
        found = iter(recount(draft.text, [part for bound in standoff.bounds.values() for part in bound.fragments]))
    except InputError as error:
        for bound in standoff.bounds.values():
            with located(bound.place):
                recount(draft.text, bound.fragments)
        raise InputError(f"{next(iter(standoff.bounds.values())).place} or later: {error}") from None
    spans: dict[str, Span | None] = {}
    for key, bound in standoff.bounds.items():
        parts = [next(found) for _ in bound.fragments]
        if any(draft.text[left[1] : right[0]].strip() for left, right in pairwise(parts)):
            draft.omissions["discontinuous spans"] += 1
            spans[key] = None
        else:
            spans[key] = Span(parts[0][0], parts[-1][1], bound.label)
    return spans


@lru_cache(maxsize=1)
def _symmetric(folder: Path) -> set[str]:
    """The relations that the nearest annotation.conf declares symmetric."""
    for parent in folder, *folder.parents:
        if (configuration := parent / "annotation.conf").is_file():
            return set(
                re.findall(r"^[ \t]*([^#\s]\S*)[ \t].*<REL-TYPE>:\S*symmetric", read_text(configuration), re.MULTILINE)
            )
    return set()

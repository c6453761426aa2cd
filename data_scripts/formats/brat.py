"""brat's standoff format: a .txt file, and an .ann file beside it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, combinations, pairwise
from pathlib import Path
from typing import NamedTuple

from mrc_ere.data_scripts.groups import connected_groups
from mrc_ere.records_mrc_ere import InputError, Record, Span
from mrc_ere.storage.files import read_text

from .attributes import casts_doubt, known_status
from .draft import Details, Draft, linked
from .offsets import Stated, recount_lines
from .omissions import Omissions

# brat writes any symmetric and transitive relation as an equivalence, siblings too. These names say "the same thing".
_IDENTITY = re.compile(r"equiv\w*|alias|same([_-]?as)?|co[_-]?ref\w*|ident(ity|ical)?|synonym|abbrev\w*", re.IGNORECASE)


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
    # The place and value of each status, by the annotation that it is set on.
    statuses: dict[str, list[tuple[str, str]]] = field(default_factory=dict)


def text_file_of(annotations: Path) -> Path:
    texts = [annotations.with_suffix(suffix) for suffix in (".txt", ".TXT")]
    return next((path for path in texts if path.exists()), texts[0])


def read_brat(path: Path, name: str, omissions: Omissions, encoding: str) -> Record:
    """An event becomes its trigger, as an entity, with one relation for each argument's role."""
    standoff = _Standoff()
    for number, line in enumerate(re.split("\r\n|[\r\n]", read_text(path, encoding)), 1):
        if line.strip():
            with omissions.at(place := f"{path}, line {number}"):
                try:
                    _parse_line(line, place, standoff, omissions)
                except (ValueError, IndexError):
                    raise InputError(f"not a brat annotation: {line[:80]!r}") from None

    # brat needs an empty .ann file beside every text, so one says nothing about what the text holds.
    draft = Draft(
        read_text(text_file_of(path), encoding), omissions, id=name, complete=None if standoff.bounds else False
    )
    spans = _find_spans(standoff, draft)
    triggers, doubted = standoff.triggers, standoff.doubted
    only_doubted = set(triggers.values()) - {trigger for event, trigger in triggers.items() if event not in doubted}
    for key, span in spans.items():
        if key in only_doubted:
            with omissions.at(standoff.bounds[key].place):
                omissions["triggers of negated or speculated events"] += 1
        elif span:
            draft.add(span)
    statuses = _sure_statuses(standoff, omissions)
    symmetric = _symmetric(path.resolve().parent, encoding) if standoff.links else set()
    same = []
    for link in standoff.links:
        with omissions.at(link.place):
            head, tail = (linked(spans, triggers.get(key, key)) for key in (link.head, link.tail))
            if doubted & {link.owner, link.head, link.tail}:
                omissions["relations marked as negated or speculated"] += 1
            elif head and tail:
                details = Details(statuses.get(link.owner))
                draft.relate(head, link.label, tail, details, link.owner == "*" or link.label in symmetric)
                if link.owner not in triggers and _IDENTITY.fullmatch(link.label):
                    same.append((head, tail))
            else:
                omissions["relations with a discontinuous argument"] += 1
    for group in connected_groups(chain.from_iterable(same), same):
        draft.corefer(group)
    return draft.finish()


def _sure_statuses(standoff: _Standoff, omissions: Omissions) -> dict[str, str]:
    """The status of each relation or event that has exactly one."""
    owners = {link.owner for link in standoff.links}
    sure = {}
    for owner, stated in standoff.statuses.items():
        if owner in owners and len({status for _, status in stated}) == 1:
            sure[owner] = stated[0][1]
            continue
        for place, _ in stated:
            with omissions.at(place):
                omissions["statuses that disagree, or are set on no relation"] += 1
    return sure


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
        filled = [argument.rsplit(":", 1) for argument in arguments]
        roles = {role for role, _ in filled}
        for role, target in filled:
            # A repeated role is numbered, as in Theme and Theme2. Arg0 and Arg1 are two roles.
            bare = role.rstrip("0123456789")
            standoff.links.append(_Link(place, key, key, bare if bare in roles else role, target))
    elif key == "*":
        standoff.links += [_Link(place, key, head, label, tail) for head, tail in combinations(arguments, 2)]
    elif key[0] in "AM" and casts_doubt(label, *arguments[1:2]):
        standoff.doubted.add(arguments[0])
    elif key[0] in "AM" and (status := _status_of(label, *arguments[1:2])):
        standoff.statuses.setdefault(arguments[0], []).append((place, status))
    elif key[0] in "AMN#":
        omissions["attributes, notes and normalisations"] += 1
    else:
        raise ValueError


def _status_of(attribute: str, value: str = "") -> str | None:
    """Any value of an attribute named Status, or a known status as a value or a flag."""
    return known_status(value or attribute) or (value if attribute.lower() == "status" else None)


def _find_spans(standoff: _Standoff, draft: Draft) -> dict[str, Span | None]:
    """Each text-bound annotation's span, or None if words lie between its fragments."""
    lines = [(bound.place, part) for bound in standoff.bounds.values() for part in bound.fragments]
    found = iter(recount_lines(draft.text, lines))
    spans: dict[str, Span | None] = {}
    for key, bound in standoff.bounds.items():
        parts = [next(found) for _ in bound.fragments]
        if any(draft.text[left[1] : right[0]].strip() for left, right in pairwise(parts)):
            with draft.omissions.at(bound.place):
                draft.omissions["discontinuous spans"] += 1
            spans[key] = None
        else:
            spans[key] = Span(parts[0][0], parts[-1][1], bound.label)
    return spans


@lru_cache(maxsize=1)
def _symmetric(folder: Path, encoding: str) -> set[str]:
    """The relations that the nearest annotation.conf declares symmetric."""
    for parent in folder, *folder.parents:
        if (configuration := parent / "annotation.conf").is_file():
            return set(
                re.findall(
                    r"^[ \t]*([^#\s]\S*)[ \t].*<REL-TYPE>:\S*symmetric",
                    read_text(configuration, encoding),
                    re.MULTILINE,
                )
            )
    return set()

"""Suggests aliases: pairs of names that may be one thing, where merging them unasked would be a guess."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from mrc_ere.references_mrc_ere import (
    GENERATIONS,
    LINKING_WORDS,
    Words,
    initials_of,
    is_in_capitals,
    kind_of_name,
    words_of,
)

from .elements import Node
from .facts import FactIndex
from .names import is_common, key_of
from .namesakes import Traits, conflict

# A short form that more names share than this points to none of them.
_MAX_BEARERS = 20
_LOWEST_SCORE = 0.25
# Each fact that two names share removes this much of the remaining doubt.
_SHARED_FACT = 0.35
_SHOWN_FACTS = 3


class Candidate(NamedTuple):
    node: Node
    writings: list[str]
    descriptions: list[Traits]
    is_listed: bool


class Suggestion(NamedTuple):
    """`score`, from 0 to 1, ranks suggestions. It is no probability."""

    name: str
    alias: str
    score: float
    evidence: str


class _Likeness(NamedTuple):
    weight: float
    reason: str


_SPACING = _Likeness(0.9, "only spaces or marks differ")
_CALLED_SO = _Likeness(0.8, "a text uses both")
_MIDDLE_NAME = _Likeness(0.6, "only a middle name differs")
_SPELLING = _Likeness(0.4, "one letter differs")
_INITIALS = _Likeness(0.5, "its initials")
_SHORTENED = _Likeness(0.35, "a short form")
_ONE_WORD = _Likeness(0.15, "one of its words")

# A type, and the key of a name.
_Name = tuple[str, Words]


def suggest_aliases(candidates: Sequence[Candidate], facts: FactIndex, listed: Mapping[str, str]) -> list[Suggestion]:
    """The best name for each alias. No alias is another's name, so together with `listed` they make an alias file."""
    # A bare surname has a node in each document, and an alias would apply to them all.
    bearers: dict[_Name, list[Candidate]] = defaultdict(list)
    types: dict[Words, set[str]] = defaultdict(set)
    for candidate in candidates:
        node = candidate.node
        types[words_of(node.name)].add(node.type)
        if node.type and not node.is_value and not is_common(words_of(node.name)):
            bearers[node.type, key_of(node.name, kind_of_name(node.type))].append(candidate)

    @cache
    def neighbours(name: _Name) -> set[tuple[str, str]]:
        return {neighbour for candidate in bearers[name] for neighbour in facts.neighbours(candidate.node.id)}

    @cache
    def linked(name: _Name) -> set[str]:
        return {identity for _, identity in neighbours(name)}

    titles = {candidate.node.id: candidate.node.title for candidate in candidates}
    ranked = []
    for short, fuller in _alike(bearers).items():
        alias = bearers[short][0]
        # An alias file knows no types: the person "Jordan" would take the country along.
        if alias.is_listed or len(types[words_of(alias.node.name)]) > 1:
            continue
        for full, likeness in fuller.items():
            both = [*bearers[short], *bearers[full]]
            if bearers[full][0].node.id in linked(short) or conflict([d for one in both for d in one.descriptions]):
                continue
            shared = sorted(
                f"{label} {titles[node]}" for label, node in neighbours(short) & neighbours(full) if node in titles
            )
            score = 1 - (1 - likeness.weight / len(fuller)) * (1 - _SHARED_FACT) ** min(len(shared), 5)
            evidence = [likeness.reason, *(f"both: {fact}" for fact in shared[:_SHOWN_FACTS])]
            evidence += [f"names that it fits: {len(fuller)}"] if len(fuller) > 1 else []
            ranked.append(Suggestion(bearers[full][0].node.name, alias.node.name, round(score, 2), "; ".join(evidence)))
    return list(_without_chains(sorted(ranked, key=lambda one: (-one.score, one.name, one.alias)), listed))


def _without_chains(ranked: list[Suggestion], listed: Mapping[str, str]) -> Iterator[Suggestion]:
    names = {words_of(alias): name for alias, name in listed.items()}
    for suggestion in ranked:
        name, alias = words_of(suggestion.name), words_of(suggestion.alias)
        if suggestion.score >= _LOWEST_SCORE and alias not in names and names.get(name) in (None, suggestion.name):
            names[name] = names[alias] = suggestion.name
            yield suggestion


def _alike(bearers: Mapping[_Name, list[Candidate]]) -> dict[_Name, dict[_Name, _Likeness]]:
    """For each name the fuller ones that it resembles. Names meet through shared forms, never each with each."""
    from rapidfuzz.distance import OSA

    found: dict[_Name, dict[_Name, _Likeness]] = defaultdict(dict)

    def note(short: _Name, full: _Name, likeness: _Likeness) -> None:
        found[short][full] = max(likeness, found[short].get(full, likeness))

    for name, (candidate, *_) in bearers.items():
        for words, likeness in _other_forms(name[1], candidate):
            found_as = bearers.get((name[0], words)) if words != name[1] else None
            if found_as and (likeness != _INITIALS or is_in_capitals(found_as[0].node.name)):
                note((name[0], words), name, likeness)

    letters = {name: "".join(c for c in "".join(name[1]) if c.isalnum() or c in "+#") for name in bearers}
    # Names that differ in one letter lie side by side when sorted from the front or from the back.
    for step in 1, -1:
        for pair in pairwise(sorted(bearers, key=lambda name: (name[0], letters[name][::step]))):
            one, other = (letters[name] for name in pair)
            if pair[0][0] == pair[1][0] and one and OSA.distance(one, other, score_cutoff=1) <= 1:
                short, full = sorted(pair, key=lambda name: (bearers[name][0].is_listed, len(letters[name]), name))
                if one == other:
                    note(short, full, _SPACING)
                elif _may_be_misspelled(short[1], full[1]):
                    note(short, full, _SPELLING)
    return {short: fuller for short, fuller in found.items() if len(fuller) <= _MAX_BEARERS}


def _may_be_misspelled(one: Words, other: Words) -> bool:
    """In a short word or a number, one letter makes another thing: "NBC News", "Henry III", "Apollo 12"."""
    return all(len(word) > 4 and word.isalpha() for word in set(one) ^ set(other))


def _other_forms(words: Words, candidate: Candidate) -> Iterator[tuple[Words, _Likeness]]:
    kind = kind_of_name(candidate.node.type)
    for written in candidate.writings:
        # Any number of people go by the same surname.
        key = key_of(written, kind)
        yield key, _CALLED_SO if kind != "person" or len(key) > 1 else _ONE_WORD
    if kind != "person":
        yield from (((initials,), _INITIALS) for initials in initials_of(candidate.node.name))
    if kind == "organization":
        ends = [end for end in range(1, min(len(words), 8)) if words[end] not in LINKING_WORDS]
        yield from ((words[:end], _SHORTENED) for end in ends)
    elif kind == "person" and len(words) > 1 and words[-1] not in GENERATIONS:
        first, *middle, last = words
        yield (last,), _ONE_WORD
        yield (first, last), _MIDDLE_NAME
        yield (first, *(word[0] for word in middle), last), _MIDDLE_NAME
        yield from (((first[:length], last), _SHORTENED) for length in (1, 3, 4, 5))

"""Tells apart things of one name by what is said of them, where that cannot all be true of one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from mrc_ere.records_mrc_ere import Record, Span
from mrc_ere.references_mrc_ere import kind_of_name, words_of
from mrc_ere.schema_mrc_ere import label_words

from .elements import holds
from .places import country_code, regions_named

# From the coarse to the fine, such as ("1950", "5", "3") or ("US", "US-TX"). Two agree if one starts with the other.
Value = tuple[str, ...]


class Trait(NamedTuple):
    """Something of which a thing has only one. `readings` holds each value that the `written` words may mean."""

    name: str
    readings: tuple[Value, ...]
    written: str

    @property
    def detail(self) -> str:
        return self.written if self.name == "in" else f"{self.name} {self.written}"


Traits = frozenset[Trait]

# For each trait the labels that state it, and the kind of its value. The first trait that is disputed decides.
_TRAITS = {
    "born": ("date", "born on, born in, born, date of birth, birth date, birthdate, birth year"),
    "died": ("date", "died on, died in, died, date of death, death date"),
    "founded": ("date", "founding date, founded, founded in, founded on, inception, date founded"),
    "born in": ("location", "born in, place of birth, birth place, birthplace"),
    "in": ("location", "located in, capital of, country, located in the administrative territorial entity"),
}
_BY_LABEL = {(label, kind): name for name, (kind, labels) in _TRAITS.items() for label in labels.split(", ")}
_LOWEST_SCORE = 0.5
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_YEAR = regex.compile(r"\m\d{4}\M")
_DAY = regex.compile(r"\m0?(\d\d?)(?:st|nd|rd|th)?\M")
_ISO_DATE = regex.compile(r"(\d{4})-0?(\d\d?)-0?(\d\d?)")
# The ", Texas" after "Paris", unless a list goes on: "London, New York and Tokyo".
_CONTAINER = regex.compile(
    r"\s?,\s(?P<name>\p{Lu}[\w.]{1,20}+(?:\s\p{Lu}\w{1,20}+){0,2}+)(?!\s?,?\s(?:and|or)\s|\s?,\s\p{Lu}|['’-])"
)


def find_traits(record: Record, mentions: Collection[Span]) -> dict[Span, Traits]:
    """What a record says of its mentions that could tell them from namesakes."""
    text = record["text"]
    traits: dict[Span, set[Trait]] = defaultdict(set)
    for span in mentions:
        if kind_of_name(span.label) == "location" and (container := _CONTAINER.match(text, span.end)):
            traits[span].update(_place("in", container["name"].removesuffix(".")))
    placed = {span for span, found in traits.items() if found}
    stated = [
        (name, Span.of(relation["head"]), Span.of(relation["tail"]))
        for relation in record["relations"]
        if (name := _trait_of(relation["label"], relation["head"]["label"], relation["tail"]["label"]))
        and (relation.get("score") is None or relation["score"] >= _LOWEST_SCORE)
        and holds(relation.get("status"))
    ]
    # Places first, since a birthplace is known by where it lies.
    for name, head, tail in sorted(stated, key=lambda statement: statement[0] != "in"):
        written = tail.quote(text)
        if _TRAITS[name][0] == "date":
            traits[head].update(_date(name, written))
        elif name == "born in" and traits.get(tail):
            traits[head].update(trait._replace(name=name) for trait in traits[tail])
        elif head not in placed:
            traits[head].update(_place(name, written))
    # A country has no namesake, whatever list it stands in.
    return {
        span: sure
        for span, found in traits.items()
        if (sure := consistent(found)) and not country_code(words_of(span.quote(text)))
    }


def consistent(traits: Iterable[Trait]) -> Traits:
    """A river may lie in two countries, and then its country tells nothing."""
    by_name: dict[str, set[Trait]] = defaultdict(set)
    for trait in traits:
        by_name[trait.name].add(trait)
    agreeing = [same for same in by_name.values() if len(same) == 1 or not conflict([frozenset(same)])]
    return frozenset(trait for same in agreeing for trait in same)


@lru_cache(maxsize=4096)
def _trait_of(label: str, head: str | None, tail: str | None) -> str | None:
    name = _BY_LABEL.get((label_words(label), kind_of_name(tail) or "date"))
    return None if name == "in" and kind_of_name(head) != "location" else name


def _place(name: str, written: str) -> Iterator[Trait]:
    if regions := regions_named(words_of(written.rpartition(",")[2])):
        yield Trait(name, tuple(regions), " ".join(written.split()))


def _date(name: str, written: str) -> Iterator[Trait]:
    """A date in figures gives only its year, since "01/02" may be either month."""
    years = _YEAR.findall(written)
    if len(years) != 1:
        return
    months = [str(_MONTHS.index(word[:3]) + 1) for word in words_of(written) if word[:3] in _MONTHS]
    days = _DAY.findall(written) if months else []
    iso = _ISO_DATE.search(written)
    yield Trait(name, (iso.groups() if iso else (*years, *months[:1], *days[:1]),), " ".join(written.split()))


def tell_apart(descriptions: Collection[Traits]) -> dict[Traits, Trait]:
    """For the descriptions of one name, the trait that marks each as one of several things.

    A description that says nothing of what is disputed is left out, so the result is empty if nothing is. Those of
    one thing get the same trait, whatever their order.
    """
    marks: dict[Traits, Trait] = {}
    for settled in _disputes(descriptions):
        for traits in descriptions:
            if own := [settled[trait] for trait in traits if trait in settled]:
                marks.setdefault(traits, max(own, key=lambda trait: (len(trait.readings[0]), trait)))
    return marks


def conflict(descriptions: Collection[Traits]) -> bool:
    """Whether they cannot all be of one thing."""
    return any(_disputes(descriptions))


def _disputes(descriptions: Collection[Traits]) -> Iterator[dict[Trait, Trait]]:
    for name in _TRAITS:
        stated = {trait for traits in descriptions for trait in traits if trait.name == name}
        if len(stated) > 1 and len(set((settled := _settle(stated)).values())) > 1:
            yield settled


def _settle(traits: set[Trait]) -> dict[Trait, Trait]:
    """For each trait the most exact one that agrees with it, if only one does: "3 May 1950" for "1950"."""
    ordered = sorted(traits, key=lambda trait: (len(trait.readings), trait))
    values: dict[Trait, Value] = {}
    known: set[Value] = set()
    for trait in ordered:
        # Of several readings, the one that shares most with what is known.
        values[trait] = max(trait.readings, key=lambda value: sum(start in known for start in _starts(value)))
        known.update(_starts(values[trait]))
    coarse = {start for value in values.values() for start in _starts(value[:-1])}
    finest: dict[Value, set[Value]] = defaultdict(set)
    for value in set(values.values()) - coarse:
        for start in _starts(value):
            finest[start].add(value)
    shown = {values[trait]: trait._replace(readings=(values[trait],)) for trait in reversed(ordered)}
    return {trait: shown[min(finest[value]) if len(finest[value]) == 1 else value] for trait, value in values.items()}


def _starts(value: Value) -> list[Value]:
    return [value[:length] for length in range(1, len(value) + 1)]

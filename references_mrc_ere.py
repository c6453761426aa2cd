"""Decides which mentions in a text name the same thing. In doubt they stay apart: a wrong merge invents facts."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex

from .labels_mrc_ere import kind_of
from .records_mrc_ere import Label, Span

Words = tuple[str, ...]

LEGAL_FORMS = frozenset(
    "ab ag as asa bhd bv co company corp corporation gmbh inc incorporated kg kk limited llc llp lp ltd nv oy oyj plc "
    "pte pty sa sas se srl".split()
)
PRONOUNS = frozenset(
    "he her him his i it its one ones she that their them these they this those we which who you".split()
)
_ROLES = frozenset("actor athlete author ceo director employee founder patient player politician scientist".split())
_SEX_OF_TITLE = dict.fromkeys(["mr", "sir"], "male") | dict.fromkeys(["mrs", "ms", "miss", "dame"], "female")
_TITLES = frozenset([*_SEX_OF_TITLE, *"dr prof professor sen senator rep gov governor gen rev president".split()])
_GENERATIONS = frozenset("jr sr ii iii iv".split())
_LINKING_WORDS = frozenset("of for and the de in on at".split())
# A first name that ends in "a" counts as a woman's, unless it is listed here.
_SEX_OF_NAME = dict.fromkeys(
    "alan andrew anthony bill brian charles daniel david edward eric ezra frank george henry ilya jack james john jon "
    "joseph joshua luca mark martin michael mustafa nikita paul peter richard robert stephen steve thomas tom "
    "william".split(),
    "male",
) | dict.fromkeys(
    "alice amy ann anne carol catherine claire elizabeth emily helen jane janet jennifer karen kate margaret marie "
    "mary michelle nancy rachel ruth sarah sophie susan".split(),
    "female",
)
_MAX_WORDS = 12

_WORD = regex.compile(r"[^\s,;:()\"“”]+")
_IGNORED = regex.compile(r"\.(?!\d)|(?<=\p{Latin})\p{M}+|[\u00ad\u200b]")
_HYPHEN = regex.compile(r"(?<=\p{L})\s?[-‐–]\s?(?=\p{L})")
_PLAIN_LETTERS = str.maketrans({"’": "'", "&": " and ", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_SURNAME_FIRST = regex.compile(r"([^\s,]+)\s*,\s*(\p{Lu}[^\s,]*(?:\s\p{Lu}\.?)?)")
_BRACKETED = regex.compile(r"\s{0,3}\(\s?[\"“]?\s?([^\s()\"”]{2,12})\s?[\"”]?\s?[),;]")
_INTRODUCED = regex.compile(r"\s?,\s{1,3}(?:an?|the|another)\s")
_AFTER_KIN = regex.compile(
    r"(?<=\m(?i:husband|wife|widow|father|mother|son|daughter|brother|sister|uncle|aunt|cousin|nephew|niece)"
    r"\s?,?\s{1,3}(?:\p{Lu}\w{1,3}\.?\s)?)"
)
_TITLE_BEFORE = regex.compile(r"(?<=\m(Mr|Mrs|Ms|Miss|Sir|Dame)\s?\.?\s)")
_NEXT_PRONOUN = regex.compile(r"\m(?:(?P<male>He|His)|(?P<female>She|Her))\M")


@lru_cache(maxsize=65_536)
def words_of(name: str) -> Words:
    """A name without what varies between its writings: case, accents, marks, full stops and a leading "the"."""
    plain = unicodedata.normalize("NFKD", regex.sub("[®™©℠]", " ", name)).casefold().translate(_PLAIN_LETTERS)
    plain = _HYPHEN.sub(" ", _IGNORED.sub("", plain.replace(" 's", "'s")))
    words = _WORD.findall(unicodedata.normalize("NFC", plain))
    return tuple(words[1:] if len(words) > 1 and words[0] == "the" else words) or (name,)


@lru_cache(maxsize=4096)
def kind_of_name(label: Label) -> str:
    """As `kind_of`, but "author" and the like are people too. Empty for an argument that is no entity."""
    kind = kind_of(label) if label else ""
    return "person" if any(kind_of(word) == "person" or word in _ROLES for word in kind.split()) else kind


@lru_cache(maxsize=65_536)
def split_title(name: str) -> tuple[str, Words]:
    """A person's title, if any, and the other words: "ms" and "mira holt" for "Ms. Mira Holt" or "Holt, Ms. Mira"."""
    turned = _SURNAME_FIRST.fullmatch(name)
    if turned and words_of(turned[2])[0] not in _GENERATIONS:
        name = f"{turned[2]} {turned[1]}"
    title, words = "", words_of(regex.sub(r"(?<=\w) ?['’]s$", "", name))
    while len(words) > 1 and words[0] in _TITLES:
        title, words = title or words[0], words[1:]
    return title, words


def is_pronoun(written: str) -> bool:
    return written.lower() in PRONOUNS and not (written.isupper() and len(written) > 1)


def without_legal_form(words: Words, forms: frozenset[str] = LEGAL_FORMS) -> Words:
    end = len(words)
    while end > 1 and (words[end - 1] in forms or (words[end - 1] == "and" and end < len(words))):
        end -= 1
    return words[:end]


class _Name(NamedTuple):
    """Mentions that agree in all of this are one thing. `mark` tells apart those whose words are the same."""

    label: Label
    words: Words
    mark: str = ""


def merge_names(text: str, entities: Sequence[Span], related: Iterable[tuple[Span, Span]] = ()) -> list[int]:
    """A number for each entity, shared by those that name one thing and counted from 0 in order of first mention.

    Args:
        text: The document.
        entities: Its mentions, in reading order.
        related: The arguments of its relations. Different names that are related are two things, however alike.
    """
    names = _read_names(text, entities)
    name_at = dict(zip(entities, names, strict=True))
    apart = {(name_at.get(one), name_at.get(other)) for pair in related for one, other in (pair, pair[::-1])}
    first = dict(zip(reversed(names), reversed(entities), strict=True))
    sexes = _find_sexes(text, entities, names)

    longer: dict[tuple[Label, Words], list[_Name]] = defaultdict(list)
    for name in dict.fromkeys(names):
        for words in set(_short_forms(name, text[first[name].start : first[name].end])):
            longer[name.label, words].append(name)
    defined: dict[Words, set[_Name]] = defaultdict(set)
    for span, name in name_at.items():
        if (match := _BRACKETED.match(text, span.end)) and abbreviates(match[1], name.words):
            defined[words_of(match[1])].add(name)

    full: dict[_Name, _Name] = {}
    # Longer names settle first, so "Holt" sees that "Mira Holt" and "Mira J. Holt" are one.
    for name in sorted(first, key=lambda name: (-len("".join(name.words)), not name.mark, first[name][:2])):
        fitting = defined.get(name.words) or [
            other for other in longer.get(_core(name), ()) if other in full and _may_shorten(text, first[name], other)
        ]
        if name.mark in _SEX_OF_TITLE:
            # Whoever is called "Mrs Holt" may well share the name with a Holt whose sex the text does not give.
            allowed = {_SEX_OF_TITLE[name.mark], *([None] if name.mark != "mrs" else [])}
            fitting = [other for other in fitting if sexes.get(other) in allowed]
        elif name.mark:
            fitting = []
        things = {full.get(other, other) for other in fitting}
        is_short = len(things) == 1 and (defined.get(name.words) or not any((name, f) in apart for f in fitting))
        full[name] = things.pop() if is_short else name
    numbers: dict[_Name, int] = {}
    return [numbers.setdefault(full[name], len(numbers)) for name in names]


def fullest_name(text: str, spans: Iterable[Span]) -> Span:
    """Of the mentions of one thing, the one that names it best. The first of equals wins."""
    return max(spans, key=lambda span: fullness(text[span.start : span.end], span.label))


@lru_cache(maxsize=65_536)
def fullness(written: str, label: Label) -> tuple[int, ...]:
    """Higher for a better name. A title helps only a bare surname, and a headline's capitals do not help."""
    title, words = split_title(written) if kind_of_name(label) == "person" else ("", words_of(written))
    return not is_pronoun(written), len("".join(words)), bool(title) == (len(words) == 1), not written.isupper()


def _read_names(text: str, entities: Sequence[Span]) -> list[_Name]:
    names = []
    for span in entities:
        written = text[span.start : span.end]
        if is_pronoun(written):
            names.append(_Name(span.label, (), str(span.start)))
        elif kind_of_name(span.label) == "person":
            title, words = split_title(written)
            before = _TITLE_BEFORE.match(text, span.start)
            title = title or (before[1].lower() if before else "")
            mark = title if len(words) == 1 and title in _SEX_OF_TITLE else ""
            # "Her husband, Dr. Holt" is someone new, whoever else is called Holt.
            is_relative = len(words) == 1 and title and not mark and _AFTER_KIN.match(text, span.start)
            names.append(_Name(span.label, words, "relative" if is_relative else mark))
        else:
            names.append(_Name(span.label, words_of(written)))
    return names


def _core(name: _Name) -> tuple[Label, Words]:
    return name.label, without_legal_form(name.words) if kind_of_name(name.label) == "organization" else name.words


def _find_sexes(text: str, entities: Sequence[Span], names: Sequence[_Name]) -> dict[_Name, str | None]:
    """What a title, the first name or else the next sentence's "He" or "She" says of each person."""
    people = [(span, name) for span, name in zip(entities, names, strict=True) if kind_of_name(name.label) == "person"]
    sexes: dict[_Name, str | None] = {}
    for (span, name), (following, _) in pairwise([*people, (Span(len(text), len(text), None), _Name(None, ()))]):
        if name.words and not sexes.get(name):
            pronoun = _NEXT_PRONOUN.search(text, span.end, max(span.end, min(following.start, span.end + 300)))
            sexes[name] = (
                _SEX_OF_TITLE.get(name.mark or split_title(text[span.start : span.end])[0])
                or _SEX_OF_NAME.get(name.words[0])
                or (pronoun.lastgroup if pronoun else "female" if name.words[0].endswith("a") else None)
            )
    return sexes


def _short_forms(name: _Name, written: str) -> Iterator[Words]:
    """Only people and organizations drop words: "York" is not "New York", nor "cancer" "lung cancer"."""
    kind, words = kind_of_name(name.label), _core(name)[1]
    if not kind or not 0 < len(words) <= _MAX_WORDS:
        return
    yield words
    if kind == "person":
        *given, last = words[:-1] if words[-1] in _GENERATIONS and len(words) > 1 else words
        if given:
            yield from ((last,), (given[0],), (given[0], last[0]), (given[0][0], last))
        if len(given) > 1:
            yield from ((word, last) for word in given)
            yield (given[0], *(word[0] for word in given[1:]), last)
    elif kind == "organization":
        yield from (words[:end] for end in range(1, len(words)) if words[end] not in _LINKING_WORDS)
    if kind != "person" and len(words) > 1:
        yield ("".join(word[0] for word in words if word not in _LINKING_WORDS),)


def _may_shorten(text: str, short: Span, full: _Name) -> bool:
    """In "Liberty, the cable group" a new name is introduced, and not "Liberty Mutual" shortened."""
    if kind_of_name(short.label) != "organization":
        return True
    words = without_legal_form(words_of(text[short.start : short.end]))
    return words == _core(full)[1] or not _INTRODUCED.match(text, short.end)


def abbreviates(short: str, words: Words) -> bool:
    """Whether the letters of a word in capitals run through a name, from its first letter on."""
    letters = "".join(filter(str.isalnum, short.removesuffix("s").lower()))
    joined = " ".join(words)
    remaining = iter(joined)
    in_capitals = sum(map(str.isupper, short)) >= 2
    return (
        in_capitals and len(letters) < len(joined) and joined[0] == letters[0] and all(c in remaining for c in letters)
    )

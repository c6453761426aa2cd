"""Decides which mentions in a document name the same thing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from mrc_ere.labels_mrc_ere import kind_of
from mrc_ere.records_mrc_ere import InputError, Span, located
from mrc_ere.schema_mrc_ere import line_of, parse_yaml
from mrc_ere.storage.csv_files import column_key, read_csv_rows
from mrc_ere.storage.files import CSV_SUFFIXES, AnyPath, read_text, suffix_of

# A type and the words of a name.
Name = tuple[str | None, tuple[str, ...]]

_WORD = re.compile(r"[^\s,;:()\"“”]+")
_BRACKETED = re.compile(r"\s*\(\s*[\"“]?([^\s()\"”]{2,12})[\"”]?\s*\)")
_TITLES = frozenset("mr mrs ms miss dr prof sir sen rep gov gen rev president".split())
_LEGAL_FORMS = frozenset("ag co company corp corporation gmbh inc incorporated limited llc ltd nv plc sa".split())
_PRONOUNS = frozenset(
    "he her him his i it its one ones she that their them these they this those we which who you".split()
)
_ROLES = frozenset("actor athlete author ceo director employee founder patient player politician scientist".split())


@lru_cache(maxsize=65_536)
def words_of(name: str) -> tuple[str, ...]:
    """A name without what varies between its writings: case, spacing, full stops and a leading "the"."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("’", "'").replace(" 's", "'s")
    # A stop between digits is a decimal point.
    words = _WORD.findall(re.sub(r"\.(?!\d)", "", plain))
    return tuple(words[1:] if len(words) > 1 and words[0] == "the" else words) or (name,)


@lru_cache(maxsize=4096)
def _is_person(label: str | None) -> bool:
    return label is not None and any(kind_of(word) == "person" or word in _ROLES for word in kind_of(label).split())


def name_of(text: str, span: Span) -> Name:
    words = words_of(text[span.start : span.end])
    # "Mrs Holt" keeps her title, which alone tells her from "Mr Holt".
    while len(words) > 2 and words[0] in _TITLES and _is_person(span.label):
        words = words[1:]
    return span.label, words


def is_pronoun(written: str) -> bool:
    return written.lower() in _PRONOUNS and not (written.isupper() and len(written) > 1)


def identifies(name: Name) -> bool:
    """Whether a name means the same in every document. A bare surname or an untyped phrase does not."""
    label, words = name
    if not _is_person(label):
        return label is not None and not (len(words) > 1 and words[0] in _PRONOUNS)
    words = words[1:] if words[0] in _TITLES and len(words) > 1 else words
    # A Chinese, Japanese or Korean full name has no space.
    return len(words) > 1 or (len(words[0]) > 1 and "\u4e00" <= words[0][0] <= "\ud7af")


def find_full_names(text: str, names: Mapping[Span, Name], pairs: Sequence[tuple[Span, Span]]) -> dict[Name, Name]:
    """Map each short name and defined abbreviation to its full name, where only one fits.

    Args:
        text: The document.
        names: The name of each mention.
        pairs: The arguments of its relations. Names that are related are two things, however alike they look.
    """
    present = dict.fromkeys(names.values())
    candidates: dict[Name, set[Name]] = defaultdict(set)
    for name in present:
        for words in _short_forms(name):
            if (name[0], words) in present and words != name[1]:
                candidates[name[0], words].add(name)
    related = {(names[first], names[second]) for pair in pairs for first, second in (pair, pair[::-1])}
    full: dict[Name, Name] = {}
    # Longer names settle first, so "Holt" sees that "Mira Holt" and "Mira J. Holt" are one.
    for short in sorted(candidates, key=lambda name: -len(name[1])):
        fitting = {full.get(name, name) for name in candidates[short]}
        if len(fitting) == 1 and not any((short, name) in related for name in candidates[short]):
            full[short] = fitting.pop()

    defined: dict[tuple[str, ...], set[Name]] = defaultdict(set)
    for span, name in names.items():
        if (match := _BRACKETED.match(text, span.end)) and _abbreviates(match[1], text[span.start : span.end]):
            defined[words_of(match[1])].add(full.get(name, name))
    return full | {name: next(iter(defined[name[1]])) for name in present if len(defined.get(name[1], ())) == 1}


def _short_forms(name: Name) -> Iterator[tuple[str, ...]]:
    """Only people and organizations shorten their names: "York" is not "New York", nor "cancer" "lung cancer"."""
    label, words = name
    if len(words) < 2 or label is None:
        return
    if _is_person(label):
        if words[0] not in _TITLES:
            yield from (words[:1], words[-1:], words[-2:], (words[0], words[-1]))
            yield from ((title, words[-1]) for title in _TITLES)
    elif kind_of(label) == "organization":
        if words[-1] in _LEGAL_FORMS:
            yield words[:-1]
        if words[1] not in ("of", "for", "and", "&"):
            yield words[:1]


def _abbreviates(short: str, full: str) -> bool:
    """Whether the letters of a bracketed word in capitals run through the name, from its first word on."""
    letters = "".join(filter(str.isalnum, short.lower().removesuffix("s") if short[-1] == "s" else short.lower()))
    joined = " ".join(words_of(full))
    remaining = iter(joined)
    in_capitals = sum(map(str.isupper, short)) >= 2
    return (
        in_capitals and len(letters) < len(joined) and joined[0] == letters[0] and all(c in remaining for c in letters)
    )


def read_aliases(path: AnyPath) -> dict[tuple[str, ...], str]:
    """Map each alias's words to its name, from YAML or JSON (name: [aliases]) or from CSV (columns alias, name)."""
    entries = []
    if suffix_of(path) in CSV_SUFFIXES:
        for place, row in read_csv_rows(
            path, lambda header: {"alias", "name"} <= set(map(column_key, header)), "alias and name"
        ):
            if isinstance(row, InputError):
                raise InputError(f"{place}: {row}")
            cells = {column_key(name): value for name, value in row.items()}
            entries.append((place, cells["name"], [cells["alias"]]))
    else:
        written = read_text(path)
        with located(str(path)):
            content = parse_yaml(written)
        if not isinstance(content, dict):
            raise InputError(f"{path}: expected a mapping from each name to a list of its aliases")
        entries = [
            (f"{path}{line_of(name)}", name, others if isinstance(others, list) else [others])
            for name, others in content.items()
        ]
    aliases: dict[tuple[str, ...], str] = {}
    for place, name, others in entries:
        for alias in [name, *(other for other in others if other is not None)]:
            if not isinstance(alias, str) or not alias.strip():
                raise InputError(f"{place}: a name or alias of {name!r} is no text; put it in quotes")
            if aliases.setdefault(words_of(alias), name.strip()) != name.strip():
                raise InputError(f"{place}: {alias!r} stands for both {aliases[words_of(alias)]!r} and {name!r}")
    return aliases

"""Reads the sentences with open labels, whose format open/README.md describes, and joins them with their text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from mrc_ere.records_mrc_ere import InputError, Span, located

from .standoff import source_texts

_MENTION = re.compile(r"(?P<mark>[a-z]) (?P<words>.+)=(?P<types>[^=]*)")
_FACT = re.compile(
    r"(?P<heads>[a-z](?:,[a-z])*)(?P<sign>[>=])(?P<tails>[a-z](?:,[a-z])*)"
    r"(?: (?P<forward>[^<!]+?))?(?: < (?P<backward>[^<!]+?))?(?: ! (?P<tempting>[^<!]+))?"
)

# The numbers of a head and a tail among a sentence's mentions.
Pair = tuple[int, int]


@dataclass
class OpenFact:
    """Wordings that hold of some pairs, those that hold the other way round, and those that only seem to hold."""

    pairs: list[Pair]
    forward: list[str]
    backward: list[str] = field(default_factory=list)
    tempting: list[str] = field(default_factory=list)
    symmetric: bool = False


@dataclass
class OpenSentence:
    """A sentence with relations and types from no fixed list.

    Attributes:
        types: For each mention, names for its type.
        absent_types: Types of which it surely has no mention.
        lists_types: Whether a type that is named has all of its mentions listed.
        lists_pairs: Whether a relation that is not named is unlikely to hold of any two mentions.
    """

    text: str
    mentions: list[Span]
    types: list[list[str]]
    facts: list[OpenFact]
    absent_types: list[str] = field(default_factory=list)
    lists_types: bool = True
    lists_pairs: bool = True


def read_open_labels(path: Path, data: Path) -> Iterator[OpenSentence]:
    document = ""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        with located(f"{path}, line {number}"):
            if line.startswith("# "):
                source, key = line[2:].split()
                document = source_texts(data, source)[key]
            else:
                offsets, _, labels = line.partition(" ")
                start, end = map(int, offsets.split("-"))
                yield parse_open_labels(document[start:end], labels)


def parse_open_labels(text: str, labels: str) -> OpenSentence:
    if len(parts := labels.split("::")) != 3:
        raise InputError("expected mentions :: facts :: absent types")
    sentence, numbers = OpenSentence(text, [], [], [], _wordings(parts[2])), dict[str, int]()
    for written in filter(None, map(str.strip, parts[0].split(" | "))):
        if not (mention := _MENTION.fullmatch(written)) or mention["mark"] in numbers:
            raise InputError(f"{written!r} is no mention such as 'a Mira Holt=person', or its letter is taken")
        numbers[mention["mark"]] = len(numbers)
        sentence.mentions.append(_find(mention["words"], text, sentence.mentions))
        sentence.types.append(_wordings(mention["types"]))
    for written in filter(None, map(str.strip, parts[1].split(" ; "))):
        if not (fact := _FACT.fullmatch(written)):
            raise InputError(f"{written!r} is no fact such as 'a>b sued < sued by ! defended'")
        heads, tails = fact["heads"].split(","), fact["tails"].split(",")
        if not numbers.keys() >= {*heads, *tails}:
            raise InputError(f"{written!r} has a letter that no mention has")
        pairs = [(numbers[head], numbers[tail]) for head, tail in product(heads, tails) if head != tail]
        wordings = (_wordings(fact[part]) for part in ("forward", "backward", "tempting"))
        sentence.facts.append(OpenFact(pairs, next(wordings), next(wordings), next(wordings), fact["sign"] == "="))
    return sentence


def _wordings(written: str | None) -> list[str]:
    return [wording.strip() for wording in (written or "").split("/") if wording.strip()]


def occurrences(words: str, text: str) -> list[Span]:
    pattern = r"\s+".join(map(re.escape, words.split()))
    return [Span(*match.span(), None) for match in re.finditer(rf"(?!(?<=\w)\w){pattern}(?!(?<=\w)\w)", text)]


def _find(words: str, text: str, earlier: list[Span]) -> Span:
    """Where the words stand clear of the earlier mentions: after the last of them, if they can."""
    free = [span for span in occurrences(words, text) if all(span.gap(other) >= 0 for other in earlier)]
    if not free:
        raise InputError(f"{words!r} is not in the sentence, or only inside another mention")
    return next((span for span in free if not earlier or span.start >= earlier[-1].end), free[0])

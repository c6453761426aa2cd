"""Finds characters from what a format gives instead: a name, or offsets counted another way."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, product
from typing import NamedTuple

from mrc_ere.records_mrc_ere import InputError, check_offset, located

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
# Scripts from here on are written without spaces, so any two characters may lie in different words.
_FIRST_UNSPACED = "\u2e80"


class Stated(NamedTuple):
    """A span as a tool wrote it. `text` is None if the tool does not repeat it."""

    start: int
    end: int
    text: str | None


def find_name(text: str, name: str) -> list[tuple[int, int]]:
    """Where a name stands as whole words: as written, or else ignoring case, or else spaces, marks and accents too."""
    name = name.strip()
    if found := [span for span in _occurrences(text, name) if _is_whole(text, *span)]:
        return found
    if len(text.lower()) == len(text) and (
        found := [span for span in _occurrences(text.lower(), name.lower()) if _is_whole(text, *span)]
    ):
        return found
    letters = [index for index, character in enumerate(text) if character.isalnum()]
    squeezed = "".join(_base_letter(text[index]) for index in letters)
    wanted = "".join(_base_letter(character) for character in name if character.isalnum())
    spans = [(letters[start], letters[end - 1] + 1) for start, end in _occurrences(squeezed, wanted)]
    return [span for span in spans if _is_whole(text, *span)]


def _base_letter(character: str) -> str:
    return unicodedata.normalize("NFD", character.lower())[0] if character < _FIRST_UNSPACED else character


def _occurrences(text: str, name: str) -> Iterator[tuple[int, int]]:
    start = -1
    while name and (start := text.find(name, start + 1)) >= 0:
        yield start, start + len(name)


def _is_whole(text: str, start: int, end: int) -> bool:
    for edge in start, end:
        pair = text[max(0, edge - 1) : edge + 1]
        if len(pair) == 2 and pair.isalnum() and max(pair) < _FIRST_UNSPACED:
            return False
    return True


def recount(text: str, spans: Sequence[Stated], prefer_utf16: bool = False) -> list[tuple[int, int]]:
    """The spans as offsets into `text`.

    Tools count an emoji as two UTF-16 units or as one character, and a line end as one character or two. All spans
    of a text were counted alike. The count that fits their stated texts wins; without those, the one that cuts the
    fewest words.
    """
    spans = [Stated(check_offset(start), check_offset(end), stated) for start, end, stated in spans]
    fitting = []
    for position in _countings(text, prefer_utf16, may_have_bom=all(span.text for span in spans)):
        moved = [(position(span.start), position(span.end)) for span in spans]
        if all(_fits(text, *offsets, span.text) for offsets, span in zip(moved, spans, strict=True)):
            if all(span.text for span in spans):
                return moved
            fitting.append(moved)
    if fitting:
        return max(fitting, key=lambda moved: sum(_is_tidy(text, *offsets) for offsets in moved))
    start, end, stated = next(span for span in spans if not _fits(text, *span))
    if not 0 <= start < end <= len(text):
        raise InputError(f"the span {start}..{end} lies outside its text of {len(text)} characters")
    raise InputError(f"the span {start}..{end} covers {text[start:end]!r}, not its stated text {stated!r}")


def recount_lines(text: str, lines: Sequence[tuple[str, Stated]]) -> list[tuple[int, int]]:
    """As `recount`, for spans that each come with the place of their line, which an error then names."""
    try:
        return recount(text, [span for _, span in lines])
    except InputError as error:
        for place, span in lines:
            with located(place):
                recount(text, [span])
        raise InputError(f"{lines[0][0]} or later: {error}") from None


def _countings(text: str, prefer_utf16: bool, may_have_bom: bool) -> Iterator[Callable[[int], int]]:
    emoji_widths = [1] if not _ASTRAL.search(text) else [2, 1] if prefer_utf16 else [1, 2]
    line_ends: list[dict[str, int]] = [{}, {"\r": 0}] if "\r\n" in text else [{}, {"\n": 2}] if "\n" in text else [{}]
    bom_widths = [0, 1] if may_have_bom else [0]
    for bom, widths, emoji in product(bom_widths, line_ends, emoji_widths):
        if not bom and not widths and emoji == 1:
            yield lambda offset: offset
        else:
            counted = list(accumulate((emoji if c > "\uffff" else widths.get(c, 1) for c in text), initial=bom))
            yield lambda offset, counted=counted: (  # type: ignore[misc]
                bisect_right(counted, offset) - 1 if offset <= counted[-1] else len(text) + 1
            )


def _fits(text: str, start: int, end: int, stated: str | None) -> bool:
    if not 0 <= start < end <= len(text):
        return False
    covered = text[start:end]
    if stated is None or covered == stated:
        return True
    # A line break inside a span is written as a space by brat, and as a backslash and an n by Label Studio.
    return bool(re.search("[\r\n]", covered.strip())) and covered.split() == stated.replace("\\n", " ").split()


def _is_tidy(text: str, start: int, end: int) -> bool:
    return _is_whole(text, start, end) and not text[start].isspace() and not text[end - 1].isspace()

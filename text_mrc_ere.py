"""Cuts text into sentences and units, the same way for every tokenizer.

In doubt there is no sentence boundary: a false one loses the relations across it, while a missed one only puts two
sentences in a window. A single line break is none, since text may be hard-wrapped.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

_TITLES = frozenset(
    "Adm Brig Capt Cmdr Col Cpl Dr Fig Ft Gen Gov Hon Lt Maj Messrs Mr Mrs Ms Mt Pres Prof Rep Reps Rev Sen Sens "
    "Sgt St Ste cf vs".split()
)
_STATES = frozenset(
    "Ala Ariz Ark Calif Colo Conn D.C Del Fla Ga Ill Ind Kan Ky La Mass Md Mich Minn Miss Mo Mont N.C N.D N.H N.J "
    "N.M N.Y Neb Nev Okla Ore Pa R.I S.C S.D Tenn Tex Va Vt W.Va Wash Wis Wyo".split()
)
# These stand inside a sentence as well as at its end.
_ABBREVIATIONS = _STATES.union(
    "Apr Assn Aug Ave Blvd Bros Co Corp Dec Dept Eq Feb Inc Jan Jr Ltd No Nov Oct Sep Sept Sr Univ Vol al approx etc "
    "no pp vol".split()
)
# Words that are written with a capital only at the start of a sentence or in a title.
_OPENERS = frozenset(
    "After Although An And As At But For He Her His However If In It Its Meanwhile On Our She That The Their There "
    "These They This We When While".split()
)

_STOP = regex.compile(
    # A stop and the marks that close with it, which stand apart in tokenised text.
    r"(?P<stop>[.!?…])(?:[\"'”’»)\]]|\s{1,2}(?:'\s{0,2}'|[”’»);]))*+\s++(?P<next>\w+|\S)"
    r"|[。！？][”’」』）]*+\s*+"
    r"|(?:\n[ \t\r]*+\n|[\f\u2029])\s*+"
)
_WORD_BEFORE = regex.compile(r"(?r)(?P<comma>,\s*)?(?P<dotted>(?:\w\.)?(?P<word>\w+))")
_AFTER_WIRE_CREDIT = regex.compile(r"\(\s*(?:AFP|AP|Reuters|UPI)\s*\)\s+(?=[\p{Lu}\"“`(])")
# A heading has no stop, but what follows it starts like a sentence. "Doped with As and" must not count.
_AFTER_HEADING = regex.compile(
    r"\m(?=\p{Lu})(?=\L<openers>\s+[\p{Ll}\d,])(?<=(?:[\d)]|\p{Lu}\w{0,40})\s{1,8}|\w[ \r]{0,8}\n)", openers=_OPENERS
)


def is_abbreviation(word: str) -> bool:
    return word in _ABBREVIATIONS or word in _TITLES or (len(word) == 1 and word.isalpha())


def sentence_starts(text: str) -> list[int]:
    """The character at which each sentence starts. The first is 0."""
    starts = {0, *(match.end() for rule in (_AFTER_WIRE_CREDIT, _AFTER_HEADING) for match in rule.finditer(text))}
    position = 0
    while match := _STOP.search(text, position):
        position = match.start("next") if match["stop"] else match.end()
        if not match["stop"] or _ends_sentence(text, match.start(), match["next"]):
            starts.add(position)
    return sorted(start for start in starts if start == 0 or start < len(text))


def _ends_sentence(text: str, stop: int, following: str) -> bool:
    if following[0].islower() or following in ",;:.!?":
        return False
    before = _WORD_BEFORE.match(text, max(0, stop - 60), stop)
    if text[stop] != "." or before is None or not is_abbreviation(before["word"]):
        return True
    # Inside a sentence, "Portland, Ore." would be followed by a comma.
    if before["comma"] and before["dotted"] in _STATES and not following[0].isdigit() and following != "(":
        return True
    return before["word"] not in _TITLES and following in _OPENERS


_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
# The repeats are bounded so that an endless word or pile of marks still fits in a window.
_UNIT = regex.compile(
    rf"{_LETTER}[{_LETTER}\p{{M}}\u00ad\u200c]{{0,47}}"
    r"|[^\s\p{Cc}\p{Cf}](?:[\p{M}\p{Emoji_Modifier}]|\u200d\S){0,11}",
    regex.VERSION1,
)
_SPACED_MARK = regex.compile(r"\s(?:[,.;:)]|'s)(?!\S)")
_JOINED_MARK = regex.compile(r"\w(?:[,;:)]|'s)(?!\S)")


class Units(NamedTuple):
    """The character offsets of a text's units: words, punctuation marks, and characters of unspaced scripts."""

    starts: list[int]
    ends: list[int]

    def covering(self, start: int, end: int) -> tuple[int, int]:
        """The first and last unit that the characters touch. The last lies before the first if they touch none."""
        return bisect_right(self.ends, start), bisect_left(self.starts, end) - 1


def split_units(text: str) -> Units:
    spans = [match.span() for match in _UNIT.finditer(text)]
    return Units([start for start, _ in spans], [end for _, end in spans])


def is_tokenised(text: str) -> bool:
    """Whether punctuation mostly stands between spaces, as in "Holt , 41 , left ."."""
    return len(_SPACED_MARK.findall(text)) > len(_JOINED_MARK.findall(text))


def respace(text: str, units: Units) -> tuple[str, list[int]]:
    """Write the units with standard spacing, and give the offset of each in the new string.

    Many data sets are stored tokenised ("Holt , 41"), and many documents are hard-wrapped. The encoder should see
    the same pieces for those as for ordinary prose.

    The exception is a full stop that tokenising left on its word ("in Boise." beside "Holt , 41"). Annotations of
    such a text take the stop into the name. It is set apart, so that a model does not learn to do that everywhere.
    """
    tokenised = is_tokenised(text)
    parts, starts = [], []
    length, previous, previous_end, after_hyphen = 0, "", -1, False
    for start, end in zip(*units, strict=True):
        unit = text[start:end]
        spaced = start != previous_end
        if not previous:
            spaced = True
        elif unit == "." and tokenised and not spaced and not text[end : end + 1].strip():
            spaced = not (is_abbreviation(previous) or previous == unit)
        elif unit in ",.;:!?%)]":
            # A byte-level tokenizer makes one piece of ".,", which would hide where "Corp." ends.
            spaced = not (previous[0].isalnum() or previous == unit)
        elif spaced:
            wrapped_word = after_hyphen and text[previous_end] in "\r\n"
            possessive = unit in "'’" and text[end : end + 2].rstrip() == "s"
            spaced = not (previous in "([$" or wrapped_word or possessive)
        length += spaced
        starts.append(length)
        length += end - start
        parts.append(" " + unit if spaced else unit)
        previous, after_hyphen, previous_end = unit, unit == "-" and start == previous_end, end
    return "".join(parts), starts


def find_sentences(text: str, units: Units) -> list[int]:
    """The first unit of each sentence, then the number of units."""
    return sorted({len(units.starts), *(bisect_left(units.starts, start) for start in sentence_starts(text))})


def cut_windows(
    sentences: Sequence[int], cumulative_size: Sequence[int], max_size: int, max_sentences: int
) -> list[tuple[int, int]]:
    """Cover the units with windows of whole sentences, each as (first unit, unit after the last).

    Neighbouring windows share about a quarter of their sentences. A sentence too long for one window is cut into
    windows that overlap by a third.

    Args:
        sentences: The result of `find_sentences`.
        cumulative_size: For each unit the pieces before it, then the total.
        max_size: Most pieces in a window.
        max_sentences: Most sentences in a window.
    """

    def reach(first: int) -> int:
        return max(first + 1, bisect_right(cumulative_size, cumulative_size[first] + max_size) - 1)

    windows: list[tuple[int, int]] = []
    sentence, covered = 0, 0
    while covered < sentences[-1]:
        first = sentences[sentence]
        after = min(sentence + max_sentences, bisect_right(sentences, reach(first)) - 1)
        if after == sentence:
            covered = sentences[sentence + 1]
            while (stop := reach(first)) < covered:
                windows.append((first, stop))
                first = stop - (stop - first) // 3
            windows.append((first, covered))
            sentence += 1
        elif sentences[after] <= covered:
            sentence += 1
        else:
            covered = sentences[after]
            windows.append((first, covered))
            sentence = max(sentence + 1, after - max(1, (after - sentence) // 4))
    return windows


def find_seams(windows: Sequence[tuple[int, int]]) -> list[int]:
    """For each window the first unit that it answers for, then the number of units. Overlaps are halved."""
    if not windows:
        return [0]
    return [0, *((left[1] + right[0]) // 2 for left, right in pairwise(windows)), windows[-1][1]]

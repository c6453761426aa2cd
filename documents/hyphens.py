"""Joins the lines of a paragraph, and decides whether a hyphen at the end of one belongs to its word."""

import re
from collections.abc import Sequence

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BEFORE_HYPHEN = re.compile(r"([^\W_]*)-$")
_FIRST_WORD = re.compile(r"[^\W_]*")
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
# Compounds that state relations, as in "Seattle-based" and "co-founder". The document itself vouches for others.
_LAST_PARTS = frozenset("backed based born controlled funded headquartered listed operated owned".split())
_FIRST_PARTS = frozenset("anti non self vice well".split())
_COMPOUNDS = re.compile(r"co-(?:author|chair|chief|found|own|wrote)|ex-(?:chief|wife|husband|president|employee)")
_MIN_LINES_TO_TELL = 150


class LineJoiner:
    """Knows how the document spells its words where no line breaks them."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.words: set[str] = set()
        rejoined, first_half = [], ""
        for line in lines:
            words = _WORD.findall(line.lower())
            if first_half and words:
                rejoined.append(first_half + words.pop(0))
            first_half = words.pop() if words and line.endswith(("-", "\u00ad")) else ""
            self.words.update(words)
        self.first_parts = {word.partition("-")[0] for word in self.words if "-" in word}
        # A word processor, unlike a typesetter, breaks a word only where it has a hyphen anyway.
        self.splits_words = len(lines) < _MIN_LINES_TO_TELL or not self.words.isdisjoint(rejoined)

    def lead_into(self, line: str, following: str) -> str:
        """The line, ending as it must for the following one to be appended."""
        if line.endswith("\u00ad") or (_UNSPACED.match(line[-1]) and _UNSPACED.match(following)):
            return line.removesuffix("\u00ad")
        broken = _BEFORE_HYPHEN.search(line[-60:])
        if not broken or not broken[1]:
            return line if re.search(r"\S[-—–/]$", line[-2:]) else line + " "
        first, second = broken[1], _FIRST_WORD.match(following)[0]  # type: ignore[index]
        if second in ("and", "or") and (first + second).lower() not in self.words and first.lower() in self.words:
            return line + " "
        return line if self._keeps_hyphen(first, second) else line[:-1]

    def _keeps_hyphen(self, first: str, second: str) -> bool:
        compound = f"{first}-{second}".lower()
        if compound in self.words or not (first + second).isalpha():
            return True
        if (first + second).lower() in self.words:
            return False
        if not self.splits_words or len(first) == 1 or first.isupper() != second.isupper() or second.istitle():
            return True
        first, second = first.lower(), second.lower()
        starts_compound = len(first) > 2 and (first in self.words or first in self.first_parts)
        both_are_words = starts_compound and len(second) > 3 and second in self.words
        return both_are_words or first in _FIRST_PARTS or second in _LAST_PARTS or bool(_COMPOUNDS.match(compound))

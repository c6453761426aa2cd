"""Joins the lines of a paragraph, and decides whether a hyphen at the end of one belongs to its word."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BEFORE_HYPHEN = re.compile(r"([^\W_]*)-$")
_FIRST_WORD = re.compile(r"[^\W_]*")
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
# Compounds that state relations, as in "Seattle-based" and "co-founder". The document itself vouches for others.
_LAST_PARTS = frozenset("backed based born controlled funded headquartered listed operated owned".split())
_FIRST_PARTS = frozenset("non self vice".split())
_COMPOUNDS = re.compile(r"co-(?:author|chair|chief|found|own|wrote)|ex-(?:chief|wife|husband|president|employee)")


class LineJoiner:
    """Knows how the document spells its words where no line breaks them."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.words: set[str] = set()
        follows_hyphen = False
        for line in lines:
            words, is_broken = _WORD.findall(line.lower()), line.endswith(("-", "\u00ad"))
            self.words.update(words[follows_hyphen : len(words) - is_broken])
            follows_hyphen = is_broken

    def lead_into(self, line: str, following: str) -> str:
        """The line, ending as it must for the following one to be appended."""
        if line.endswith("\u00ad") or (_UNSPACED.match(line[-1]) and _UNSPACED.match(following)):
            return line.removesuffix("\u00ad")
        broken = _BEFORE_HYPHEN.search(line[-60:])
        if not broken or not broken[1]:
            return line if re.search(r"\w[—–/]$", line[-2:]) else line + " "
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
        if first.isupper() != second.isupper() or second.istitle():
            return True
        first, second = first.lower(), second.lower()
        both_are_words = min(len(first), len(second)) > 3 and first in self.words and second in self.words
        return both_are_words or first in _FIRST_PARTS or second in _LAST_PARTS or bool(_COMPOUNDS.match(compound))

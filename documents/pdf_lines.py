"""Asks PDFium for the lines of a page: their text, where they stand, and in what type."""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from .document import CELL_BREAK, tidy

# PDFium puts this in place of a hyphen at the end of a line, and leaves out the line break.
_WORD = re.compile(r"[^\s\x02]+\x02?")
_RAISED_MARK = re.compile(r"[\d*∗†‡§,]+")
_NOTE_MARK = re.compile(r"(?:(?<=[^\W\d]{3})|(?<=[.,;:)”’\"]))\d{1,3}(?:,\d{1,3})*(?=[.,;:]?$)")
_BOLD_FONT = re.compile(rb"bold|black|heavy|-medi|cmbx|sfbx", re.IGNORECASE)
BULLETS = "•◦▪▫■□●○‣⁃∙·➢✓\uf0b7\uf0a7\uf0d8\uf0fc\uf076\x7f"
LIST_MARK = re.compile(rf"(?:[{BULLETS}*–-]|\(?(?:\d{{1,2}}|[a-z]|[ivx]{{1,4}})[.)]|\[\d{{1,3}}\])(?!\S)")
# The number of a clause or a footnote is followed by a tab, but is no cell.
_LEADING_MARK = re.compile(rf"{LIST_MARK.pattern}|\d{{1,3}}(?:\.\d{{1,2}})*\.?")


@dataclass(slots=True, eq=False)
class Line:
    """Lengths are in points, as a reader sees them who has turned the page so that this line is upright.

    Attributes:
        baseline: Its distance from the top of the page.
        height: That of the page.
        first_word: The width of its first word.
        turn: The angle of its writing, in degrees.
    """

    text: str
    left: float
    right: float
    baseline: float
    height: float
    first_word: float
    size: float
    bold: bool
    turn: int

    @property
    def is_row(self) -> bool:
        return CELL_BREAK in self.text


class _Word(NamedTuple):
    """`start` is the index of its first character in the page."""

    text: str
    start: int
    left: float
    right: float
    baseline: float
    size: float
    turn: int


class PageReader:
    """Each call into PDFium costs a microsecond or two, so only the ends of words are measured."""

    def __init__(self, page: Any) -> None:
        self.text_page = page.get_textpage()
        self.handle = self.text_page.raw
        left, bottom, right, top = page.get_bbox()
        self.corners = ((left, bottom), (right, top))
        self.box, self.matrix, self.font = pdfium.FS_RECTF(), pdfium.FS_MATRIX(), ctypes.create_string_buffer(128)
        self.x, self.y = ctypes.c_double(), ctypes.c_double()

    def lines(self) -> list[Line]:
        """In the order in which the file draws them, which for nearly all programs is the order of reading."""
        # PDFium's own line breaks will not do: it makes one at a raised letter, and misses some after a dash.
        groups: list[list[_Word]] = []
        largest = None
        for word in self._words():
            if largest is None or not _shares_line(word, largest):
                groups.append([])
                largest = word
            groups[-1].append(word)
            largest = word if word.size > largest.size else largest
        lines = [line for words in groups if (line := self._line(words))]
        _close_stretched_lines(lines)
        return lines

    def _words(self) -> Iterator[_Word]:
        # PDFium's own text of a page skips some characters, so its indices are not those of the boxes.
        codes = (pdfium.FPDFText_GetUnicode(self.handle, index) for index in range(self.text_page.count_chars()))
        characters = "".join(chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes)
        for match in _WORD.finditer(characters):
            start, end = match.span()
            size, turn = self._type(start)
            left, baseline = self._origin(start, turn)
            text = match[0]
            # A raised number would otherwise become part of the name before it.
            mark = None if text.isalpha() or len(text) > 100 else _NOTE_MARK.search(text)
            if mark and self._origin(start + mark.start(), turn)[1] < baseline - 0.2 * size:
                text = text[: mark.start()] + text[mark.end() :]
            yield _Word(text, start, left, self._right_edge(end - 1, turn), baseline, size, turn)

    def _line(self, words: list[_Word]) -> Line | None:
        """None if it is empty or lies outside the page, as the other half of a spread that was cut in two does."""
        size, turn = median_high(word.size for word in words), words[0].turn
        baseline = median_high(word.baseline for word in words)
        left, right = min(word.left for word in words), max(word.right for word in words)
        xs, ys = map(sorted, zip(*(_upright(x, y, turn) for x, y in self.corners), strict=True))
        is_shown = turn % 90 or (xs[0] < right and left < xs[1] and ys[0] <= baseline <= ys[1] + size)
        if not is_shown or not (text := _join(words, size, baseline)):
            return None
        bold = all(self._is_bold(words[index].start) for index in (0, len(words) // 2, -1))
        return Line(text, left, right, baseline - ys[0], (ys[1] - ys[0]) or 1, words[0].right - left, size, bold, turn)

    def _type(self, index: int) -> tuple[float, int]:
        """A character's size and angle. Many programs set type at one point, and scale it."""
        pdfium.FPDFText_GetMatrix(self.handle, index, self.matrix)
        size = abs(pdfium.FPDFText_GetFontSize(self.handle, index)) * math.hypot(self.matrix.c, self.matrix.d)
        angle = math.degrees(math.atan2(self.matrix.b, self.matrix.a))
        return (round(size, 1) or 1.0, round(angle / 15) * 15 % 360) if math.isfinite(size + angle) else (1.0, 0)

    def _is_bold(self, index: int) -> bool:
        self.font.value = b""
        pdfium.FPDFText_GetFontInfo(self.handle, index, self.font, len(self.font), None)
        return bool(_BOLD_FONT.search(self.font.value))

    def _origin(self, index: int, turn: int) -> tuple[float, float]:
        pdfium.FPDFText_GetCharOrigin(self.handle, index, self.x, self.y)
        return _upright(self.x.value, self.y.value, turn)

    def _right_edge(self, index: int, turn: int) -> float:
        box = self.box
        pdfium.FPDFText_GetLooseCharBox(self.handle, index, box)
        return max(_upright(box.left, box.top, turn)[0], _upright(box.right, box.bottom, turn)[0])


def _shares_line(word: _Word, largest: _Word) -> bool:
    """Whether a word stands on the line whose largest word so far is given, or is only raised or lowered from it."""
    return word.turn == largest.turn and abs(word.baseline - largest.baseline) < 0.6 * max(word.size, largest.size)


def _join(words: list[_Word], size: float, baseline: float) -> str:
    gaps = [after.left - before.right for before, after in pairwise(words)]
    widest_space = _widest_space([gap for gap in gaps if gap > 0.15 * size], size)
    pieces = [words[0].text]
    for word, gap in zip(words[1:], gaps, strict=True):
        is_raised = word.baseline < baseline - 0.2 * size and word.size < 0.9 * size
        if is_raised and _RAISED_MARK.fullmatch(word.text):
            continue
        if gap > widest_space and not (len(pieces) == 1 and _LEADING_MARK.fullmatch(pieces[0])):
            pieces.append(CELL_BREAK)
        elif abs(gap) > 0.1 * size or word.text[0].isalnum():
            pieces.append(" ")
        pieces.append(word.text)
    # A character beyond 16 bits may come as two halves.
    text = "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    shown = tidy(text.replace("\x02", "-"))
    return shown + "\u00ad" if shown and text.endswith("\u00ad") else shown


def _widest_space(gaps: list[float], size: float) -> float:
    """A wider gap parts two cells. In a justified line the spaces may be as wide, but then they are all alike."""
    if len(gaps) > 1 and max(gaps) - min(gaps) < 0.2 * size:
        return math.inf
    return min(max(1.2 * size, 2.5 * min(gaps, default=0)), 2.5 * size)


def _close_stretched_lines(lines: list[Line]) -> None:
    """Two words that justification has pushed to the edges of a narrow column are no row of a table."""
    for index, line in enumerate(lines):
        if line.is_row and len(line.text.split()) == 3 and line.right - line.left < 25 * line.size:
            around = lines[max(0, index - 2) : index + 3]
            if any(not other.is_row and abs(other.right - line.right) < 0.3 * line.size for other in around):
                line.text = line.text.replace(CELL_BREAK, " ")


def _upright(x: float, y: float, turn: int) -> tuple[float, float]:
    """A point of the page as distances along the writing, and downwards across it."""
    if not turn:
        return x, -y
    cosine, sine = math.cos(math.radians(turn)), math.sin(math.radians(turn))
    return x * cosine + y * sine, x * sine - y * cosine

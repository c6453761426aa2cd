"""Finds running headers, footers and page numbers, which would otherwise stand in the middle of a sentence."""

import re
from collections.abc import Iterator

from .document import SENTENCE_END
from .pdf_lines import Line

# The share of a page's height, at its top and at its bottom, in which they may stand.
_MARGIN = 0.16
# This near the edge, even a sentence in the body's type is no part of the body.
_EDGE = 0.075
_MAX_LINES = 4
# Left and right pages have different headers, and a chapter's first page has none.
_NEIGHBOURS = (-4, -2, -1, 1, 2, 4)
_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(r"[-–— ]*(?i:page )?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d{1,4})?[-–— ]*")


def without_margins(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    """The lines of each page, less those in its margins that are page numbers or that nearby pages repeat."""
    outer = [list(_outer_lines(lines, body_size)) for lines in pages]
    kept = []
    for number, lines in enumerate(pages):
        nearby = {step: number + step for step in _NEIGHBOURS if 0 <= number + step < len(pages)}
        running = [
            line
            for line in outer[number]
            if _PAGE_NUMBER.fullmatch(line.text)
            or (
                any(_repeats(line, other, step) for step, page in nearby.items() for other in outer[page])
                and not any(_is_level_with_body(line, pages[page], outer[page]) for page in nearby.values())
            )
        ]
        kept.append([line for line in lines if line not in running])
    return kept


def _is_level_with_body(line: Line, page: list[Line], outer: list[Line]) -> bool:
    """Whether another page has ordinary text at this height. Then the line is repeated by chance."""
    return any(
        abs(other.baseline - line.baseline) < 0.7 * line.size
        and 0.8 * line.size < other.size < 1.05 * line.size
        and other not in outer
        for other in page
    )


def _outer_lines(lines: list[Line], body_size: float) -> Iterator[Line]:
    """The few lines at the top and at the bottom that an empty strip parts from the rest of the page."""
    downwards = sorted(lines, key=lambda line: line.baseline)
    for inwards in (downwards, downwards[::-1]):
        count = 0
        for index, line in enumerate(inwards[:_MAX_LINES]):
            if _is_body(line, body_size):
                break
            strip = abs(inwards[index + 1].baseline - line.baseline) if index + 1 < len(inwards) else line.height
            if strip > 1.8 * body_size or line.size < 0.92 * body_size or _PAGE_NUMBER.fullmatch(line.text):
                count = index + 1
            elif strip > 0.5 * body_size and line.right - line.left > 20 * body_size:
                # A long line with another close to it starts the body.
                break
        yield from inwards[:count]


def _is_body(line: Line, body_size: float) -> bool:
    """Slides repeat their heading, and forms their sentences. A header that looks like those is at the very edge."""
    from_edge = min(line.baseline, line.height - line.baseline) / line.height
    is_sentence = line.size > 0.95 * body_size and bool(SENTENCE_END.search(line.text))
    return from_edge > (_EDGE if is_sentence or line.size > 1.25 * body_size else _MARGIN)


def _repeats(line: Line, other: Line, step: int) -> bool:
    """Whether a line `step` pages on is the same, but for a number that counts the pages."""
    if abs(line.baseline - other.baseline) > line.size or _NUMBER.sub("", line.text) != _NUMBER.sub("", other.text):
        return False
    numbers = zip(_NUMBER.findall(line.text), _NUMBER.findall(other.text), strict=False)
    return all(int(later) - int(earlier) in (0, step) for earlier, later in numbers)

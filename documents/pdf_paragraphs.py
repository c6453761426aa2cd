"""Groups the lines of a PDF into blocks, and makes whole a paragraph that a column or a page has broken.

A PDF stores no paragraphs, only where each line stands. In doubt two lines are joined: a false break loses the
relations across it, while a missed one only puts two sentences together.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from .document import CELL_BREAK, SENTENCE_END
from .pdf_lines import BULLETS, LIST_MARK, Line

# No heading or list item ends like this.
_UNFINISHED = re.compile(
    r"(?:[,\u00ad]|\w-|\b(?:a|an|and|as|at|by|for|from|in|is|of|on|or|the|to|was|with|Dr\.|Mrs?\.|Ms\.|Prof\.))$"
)
# An address, or a name such as "eBay", starts with a small letter wherever it stands.
_NO_CONTINUATION = re.compile(r"\S{0,60}(?:@|://)|www\.|[a-z][A-Z]")
_CAPTION = re.compile(r"(?:Figure|Fig\.|Table|Chart|Exhibit) ?\d+[.:]|Source:")
# Double spacing, in sizes of the type.
_MAX_SPACING = 2.8
# A line's column ends where the longest of this many lines above and below it does.
_LINES_AROUND = 8
# The most footnotes, captions and table rows that may stand between the two parts of a paragraph.
_MAX_INTERRUPTION = 60


@dataclass(slots=True)
class Block:
    """Lines that follow each other in one column of one page.

    Attributes:
        column_right: Where the column of its last line ends.
        starts_column: Whether the eye jumps to reach it, instead of moving down.
    """

    page: int
    lines: list[Line]
    column_right: float
    starts_column: bool


def usual_size(pages: list[list[Line]]) -> float:
    """The size of the type that most characters have."""
    sizes = Counter[float]()
    for lines in pages:
        for line in lines:
            sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=10.0)


def find_paragraphs(pages: list[list[Line]]) -> list[list[Block]]:
    """Each heading, paragraph, list item and table row, as its parts. Their pages never go backwards."""
    spacing, edges, body_size = _line_spacing(pages), _column_edges(pages), usual_size(pages)
    blocks = [block for page, lines in enumerate(pages) for block in _blocks_of(page, lines, spacing, edges)]
    paragraphs: list[list[Block]] = []
    index = 0
    while index < len(blocks):
        parts, before, after = [blocks[index]], list[Block](), list[Block]()
        while (found := _find_continuation(blocks, index, body_size)) is not None:
            between = blocks[index + 1 : found]
            # What interrupts moves out of the way, but stays on its page, since offsets decide which page is cited.
            to_front = [block for block in between if block.page == parts[0].page]
            to_back = after + between[len(to_front) :]
            if any(block.page != blocks[found].page for block in to_back):
                # Only a paragraph that spans three pages gets here. Its earlier page is the nearer one to cite.
                to_front += [block for block in to_back if block.page != blocks[found].page]
                to_back = [block for block in to_back if block.page == blocks[found].page]
            before, after, index = before + to_front, to_back, found
            parts.append(blocks[index])
        paragraphs += [*([block] for block in before), parts, *([block] for block in after)]
        index += 1
    return paragraphs


def _line_spacing(pages: list[list[Line]]) -> dict[float, float]:
    """For each size of type, the usual step between two lines of one paragraph."""
    steps = defaultdict[float, Counter[int]](Counter)
    for lines in pages:
        for above, below in pairwise(lines):
            step = below.baseline - above.baseline
            is_near = _is_below(below, above) and step < _MAX_SPACING * above.size
            if is_near and _same_size(above, below) and not SENTENCE_END.search(above.text):
                steps[above.size][round(step)] += 5 if _runs_on(above, below) else 1
    return {size: counts.most_common(1)[0][0] for size, counts in steps.items()}


def _column_edges(pages: list[list[Line]]) -> dict[int, float]:
    """For each place at which lines start, where the wrapped ones among them usually end."""
    ends = defaultdict[int, list[float]](list)
    for lines in pages:
        for above, below in pairwise(lines):
            if _is_below(below, above) and _runs_on(above, below) and len(above.text) > 25:
                ends[round(above.left)].append(above.right)
    return {left: sorted(rights)[len(rights) // 2] for left, rights in ends.items()}


def _blocks_of(page: int, lines: list[Line], spacing: dict[float, float], edges: dict[int, float]) -> Iterator[Block]:
    starts = [index for index in range(len(lines)) if index == 0 or not _is_below(lines[index], lines[index - 1])]
    for start, end in pairwise([*starts, len(lines)]):
        column = lines[start:end]
        block = Block(page, [], 0, starts_column=True)
        for index, line in enumerate(column):
            if block.lines and not _continues_below(block, line, spacing):
                yield block
                block = Block(page, [], 0, starts_column=False)
            around = column[max(0, index - _LINES_AROUND) : index + _LINES_AROUND]
            block.lines.append(line)
            block.column_right = _column_right(line, around, edges)
        yield block


def _column_right(line: Line, around: list[Line], edges: dict[int, float]) -> float:
    alike = [other.right for other in around if _same_size(line, other) and abs(other.left - line.left) < 4 * line.size]
    # A few short lines, as of an address or a list of names, do not show how wide their column is.
    if len(alike) < _LINES_AROUND or max(alike) - line.left < 15 * line.size:
        return max(*alike, edges.get(round(line.left), line.left + 15 * line.size))
    return max(alike)


def _continues_below(block: Block, line: Line, spacing: dict[float, float]) -> bool:
    last = block.lines[-1]
    step = line.baseline - last.baseline
    usual_step = max(spacing.get(last.size, 0), 1.15 * last.size)
    if not _same_size(last, line) or _starts_item(block, line):
        return False
    if _runs_on(last, line) and not line.is_row:
        return step < max(1.2 * usual_step, _MAX_SPACING * last.size)
    return step < 1.2 * usual_step and _is_wrapped(block, line)


def _find_continuation(blocks: list[Block], index: int, body_size: float) -> int | None:
    """The block that goes on with this one in another column, past any footnotes, captions and tables."""
    block, jumped = blocks[index], False
    last = block.lines[-1]
    if last.is_row or (SENTENCE_END.search(last.text) and not _UNFINISHED.search(last.text)):
        return None
    passed_text = 0
    for found, other in enumerate(blocks[index + 1 : index + 1 + _MAX_INTERRUPTION], index + 1):
        line, jumped = other.lines[0], jumped or other.starts_column
        if other.page > block.page + 2:
            break
        is_small_print = line.size < 0.93 * min(last.size, body_size)
        if is_small_print or line.is_row or line.turn != last.turn or _CAPTION.match(line.text):
            continue
        if jumped and _same_size(last, line) and not _starts_item(block, line) and _is_wrapped(block, line):
            is_heading = (
                len(other.lines) == 1 and not SENTENCE_END.search(line.text) and not _ends_column(blocks, found)
            )
            # Without a sign in the words, it takes the very next text, and after an interruption a whole paragraph.
            is_next = not passed_text and (found == index + 1 or len(block.lines) > 1)
            if line.text[0].islower() or (not is_heading and (is_next or _UNFINISHED.search(last.text))):
                return found
        # There is at most a footer and a header between two pages.
        passed_text += 1
        if passed_text > 2 or not _may_be_header(blocks, found):
            break
    return None


def _may_be_header(blocks: list[Block], index: int) -> bool:
    """Whether the block may be a header or footer that no other page repeats: one line, apart at a column's end."""
    (line, *others), above = blocks[index].lines, blocks[index - 1].lines[-1]
    is_footer = _ends_column(blocks, index) and line.baseline - above.baseline > _MAX_SPACING * line.size
    return not others and (blocks[index].starts_column or is_footer)


def _ends_column(blocks: list[Block], index: int) -> bool:
    return index + 1 == len(blocks) or blocks[index + 1].starts_column


def _is_wrapped(block: Block, line: Line) -> bool:
    """Whether the block's last line ended only because the first word of `line` did not fit on it."""
    last = block.lines[-1]
    if last.is_row or line.is_row:
        return False
    return _runs_on(last, line) or (last.bold == line.bold and not _is_short(block, line.first_word))


def _is_short(block: Block, next_word: float) -> bool:
    last = block.lines[-1]
    # Text that was wrapped by its number of characters has a more ragged edge than a typesetter would leave.
    slack = last.size if SENTENCE_END.search(last.text) else 0.15 * (block.column_right - last.left)
    return last.right + next_word + slack < block.column_right


def _starts_item(block: Block, line: Line) -> bool:
    """A dash or a number may also start a line by chance, in the middle of a sentence."""
    if line.text[0] in BULLETS:
        return True
    follows_item = SENTENCE_END.search(block.lines[-1].text) or LIST_MARK.match(block.lines[0].text)
    return bool(LIST_MARK.match(line.text) and follows_item)


def _runs_on(last: Line, line: Line) -> bool:
    """Whether the words themselves show that a sentence goes on."""
    starts_small = line.text[0].islower() and not _NO_CONTINUATION.match(line.text) and not LIST_MARK.match(line.text)
    may_wrap = not last.is_row or len(last.text.rpartition(CELL_BREAK)[2].split()) > 3
    return may_wrap and (starts_small or bool(_UNFINISHED.search(last.text[-10:])))


def _is_below(line: Line, above: Line) -> bool:
    overlaps = line.left < above.right + line.size and above.left < line.right + 4 * line.size
    return line.turn == above.turn and overlaps and line.baseline > above.baseline + 0.5 * above.size


def _same_size(first: Line, second: Line) -> bool:
    return abs(first.size - second.size) <= 0.07 * first.size

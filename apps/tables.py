"""Plain text tables for a terminal."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def printable(text: object) -> str:
    """One line, with nothing in it that a terminal would obey."""
    return _UNPRINTABLE.sub(" ", str(text)).strip()


def format_table(rows: Sequence[Sequence[object]], text_columns: int = 1, indent: str = "") -> str:
    """Align the first `text_columns` to the left, and the rest, which hold numbers, to the right.

    A column that is empty in every row takes no room.
    """
    cells = [[(text, cell_len(text)) for text in map(printable, row)] for row in rows]
    widths = [max(width for _, width in column) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        padded = [
            text + " " * (widths[column] - width) if column < text_columns else " " * (widths[column] - width) + text
            for column, (text, width) in enumerate(row)
            if widths[column]
        ]
        lines.append(f"{indent}{'   '.join(padded).rstrip()}\n")
    return "".join(lines)

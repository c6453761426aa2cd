"""Reads CSV as spreadsheets save it: with any usual separator, a title above the header, and empty rows."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import islice

from mrc_ere.records_mrc_ere import MAX_TEXT_LENGTH, InputError

from .files import AnyPath, Row, open_text, suffix_of
from .headers import MAX_TITLE_LINES, HeaderTest, column_names, fits_header, is_empty, no_header
from .headers import column_key as column_key
from .streams import MAX_ROW_LENGTH, TextFile, encoding_error, too_long

_MAX_HEADER_LENGTH = 1_000_000
_MAX_LINES_IN_ROW = 1_000_000
# An unpaired quotation mark has the lines after it read again. This keeps a file full of them from taking hours.
_MAX_READINGS = 20


def read_csv_rows(path: AnyPath, is_header: HeaderTest, expected: str, encoding: str = "utf-8") -> Iterator[Row]:
    """Each row as a dict, or as the error that keeps it from being one.

    The header is the first line that `is_header` accepts; `expected` describes it.
    """
    csv.field_size_limit(MAX_TEXT_LENGTH)
    # A header of one column fits every separator, and then the first of these is taken.
    separators = "\t,;|" if suffix_of(path) == ".tsv" else ",;\t|"
    with open_text(path, encoding) as file:
        first = ""
        for number, line in enumerate(islice(file, MAX_TITLE_LINES), 1):
            line = line[:_MAX_HEADER_LENGTH]
            first = first or line.strip()
            splits = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in separators}
            if fitting := [mark for mark, cells in splits.items() if fits_header(cells, is_header)]:
                separator = max(fitting, key=lambda mark: len(splits[mark]))
                names = column_names(splits[separator], f"{path}, line {number}")
                file.strict = False
                # In a table that is typed by hand, a space may follow each separator.
                spaced = line.count(f"{separator} ") == line.count(separator) > 0
                yield from _Body(file, str(path), number, separator, names).rows(spaced)
                return
        raise no_header(f"{path}, line 1", expected, first)


class _Body:
    """The lines below the header.

    A stray quotation mark makes a CSV parser swallow the rows after it. So the lines of the current row are kept, and
    if they do not make a row, only the first is given up and the others are read again.
    """

    def __init__(self, file: TextFile, name: str, header_line: int, separator: str, names: list[str]) -> None:
        self.file, self.name, self.separator, self.names = file, name, separator, names
        self.line = header_line + 1
        self.taken: list[str] = []
        self.put_back: deque[str] = deque()
        self.taken_length = self.furthest_line = self.lines_reread = 0

    def rows(self, spaced: bool) -> Iterator[Row]:
        while True:
            try:
                lines = iter(self._take_line, "")
                cells = next(csv.reader(lines, delimiter=self.separator, strict=True, skipinitialspace=spaced))
                problem = self._misfit(cells) or self._swallowed_rows()
            except StopIteration:
                return
            except csv.Error as error:
                cells, problem = [], f"not valid CSV: {error}. A quotation mark may be unpaired."
            # A whole cell of several lines, in a row of the wrong width, is one bad row.
            if problem and (not cells or self.separator == "\t" or self._swallowed_rows()):
                self._keep_first_line()
                # Many programs write TSV without any quoting, so there a quotation mark may be plain text.
                if self.separator == "\t" and not self._misfit(plain := self._split(self.taken[0])):
                    cells, problem = plain, None
            if problem or not is_empty(cells):
                failure = InputError(problem) if problem else encoding_error("".join(cells), self.file.encoding)
                yield Row(self.place, failure or dict(zip(self.names, cells, strict=False)))
            self.line += len(self.taken)
            self.taken, self.taken_length = [], 0

    @property
    def place(self) -> str:
        return f"{self.name}, line {self.line}"

    def _take_line(self) -> str:
        line = self.put_back.popleft() if self.put_back else self.file.readline()
        self.taken += [line] if line else []
        self.taken_length += len(line)
        if len(self.taken) > _MAX_LINES_IN_ROW:
            raise csv.Error(f"a cell is longer than the limit of {_MAX_LINES_IN_ROW:,} lines")
        if self.taken_length > MAX_ROW_LENGTH:
            raise too_long(self.place, "row", MAX_ROW_LENGTH)
        return line

    def _keep_first_line(self) -> None:
        self.furthest_line = max(self.furthest_line, self.line + len(self.taken))
        self.lines_reread += len(self.taken) - 1
        if self.lines_reread > _MAX_READINGS * self.furthest_line:
            raise InputError(f"{self.place}: too many quotation marks are unpaired. The rest of the file was not read.")
        self.put_back.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]

    def _split(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self.separator)

    def _misfit(self, cells: list[str]) -> str | None:
        width = len(self.names)
        if (len(cells) >= width and is_empty(cells[width:])) or is_empty(cells):
            return None
        problem = f"the row has {len(cells)} cells, and the header {width}"
        return f"{problem}. The line is cut, or a cell with {self.separator!r} needs quotes."

    def _swallowed_rows(self) -> str | None:
        """The problem, if two stray quotation marks have paired up and made one cell of what are rows."""
        if len(self.taken) == 1 or len(self.names) == 1:
            return None
        lines = [self._split(line) for line in self.taken if line.strip()]
        if self.separator == "\t":
            are_rows = not self._misfit(lines[0]) and not self._misfit(lines[-1])
        else:
            # Unlike tabs, commas are usual in a text, so it takes more: each line starts with a row's number.
            are_rows = len(lines) > 2 and all(len(cells) >= len(self.names) and cells[0].isdigit() for cells in lines)
        return "not valid CSV: a quotation mark is unpaired." if are_rows else None

"""Reads a table from CSV, TSV or an Excel workbook, with the same result from each."""

import io
import warnings
from collections.abc import Iterator
from datetime import date, datetime, time
from itertools import chain, islice
from typing import Any

from mrc_ere.records_mrc_ere import InputError, located

from .csv_files import read_csv_rows
from .files import CSV_SUFFIXES, AnyPath, Row, suffix_of
from .headers import MAX_TITLE_LINES, HeaderTest, column_names, fits_header, is_empty, no_header
from .office_files import MAX_FILE_SIZE, open_office_file
from .streams import read_bytes

TABLE_SUFFIXES = (*CSV_SUFFIXES, ".xlsx")

_MAX_SHEET_ROWS = 1_048_576


def read_table_rows(path: AnyPath, is_header: HeaderTest, expected: str, encoding: str = "utf-8") -> Iterator[Row]:
    """Each row as a dict of strings. The header is the first row that `is_header` accepts; `expected` describes it."""
    if suffix_of(path) == ".xlsx":
        return _read_workbook(path, is_header, expected)
    return read_csv_rows(path, is_header, expected, encoding)


def _read_workbook(path: AnyPath, is_header: HeaderTest, expected: str) -> Iterator[Row]:
    """The rows of every sheet that has the header. A warning names each other sheet that holds something."""
    from openpyxl import load_workbook

    content = read_bytes(path, MAX_FILE_SIZE)
    found, passed_over = False, {}
    with located(str(path)), open_office_file(content, ".xlsx"):
        # It warns of styles and extensions that it would lose in saving.
        with warnings.catch_warnings(action="ignore"):
            workbook = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
        for sheet in workbook.worksheets:
            rows = _filled_rows(sheet)
            top = list(islice(rows, MAX_TITLE_LINES))
            index = next((index for index, (_, cells) in enumerate(top) if fits_header(cells, is_header)), None)
            if index is not None:
                found = True
                names = column_names(top[index][1], f"sheet {sheet.title!r}, row {top[index][0]}")
                for number, cells in chain(top[index + 1 :], rows):
                    yield Row(f"{path}, sheet {sheet.title!r}, row {number}", _under(names, cells))
            elif top:
                passed_over[sheet.title] = ", ".join(filter(None, top[0][1]))
    if not found:
        raise no_header(str(path), expected, next(iter(passed_over.values()), ""))
    for title in passed_over:
        warnings.warn(f"{path}: skipped the sheet {title!r}, which has no header with {expected}", stacklevel=2)


def _filled_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    # Some programs write a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _MAX_SHEET_ROWS:
            raise InputError(f"the sheet {sheet.title!r} has more than Excel's {_MAX_SHEET_ROWS:,} rows")
        if not is_empty(cells := list(map(_cell_text, values))):
            yield number, cells


def _cell_text(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    # Excel writes a carriage return in a cell in this way.
    return "" if value is None else str(value).replace("_x000D_", "\r")


def _under(names: list[str], cells: list[str]) -> dict[str, str]:
    """Unlike in CSV, a cell cannot have slipped: one beyond the header is a note, and is kept."""
    notes = {f"column {number}": cell for number, cell in enumerate(cells, 1) if number > len(names) and cell}
    return dict.fromkeys(names, "") | dict(zip(names, cells, strict=False)) | notes

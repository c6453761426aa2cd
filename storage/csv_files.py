"""Reads CSV as spreadsheets save it: with any usual separator, a title above the header, and empty rows."""

import csv
from collections.abc import Callable, Iterator
from itertools import islice

from mrc_ere.records_mrc_ere import MAX_TEXT_LENGTH, InputError

from .files import AnyPath, Row, open_text

_SEPARATORS = ",;\t|"
_MAX_TITLE_LINES = 50


def read_csv_rows(path: AnyPath, is_header: Callable[[dict[str, str]], bool], expected: str) -> Iterator[Row]:
    """Each row as a dict. The header is the first line that `is_header` accepts; `expected` describes it."""
    csv.field_size_limit(MAX_TEXT_LENGTH)
    with open_text(path) as file:
        seen = []
        for line in islice(file, _MAX_TITLE_LINES):
            seen.append(line.strip())
            # A header of one column fits every separator. The comma comes first, and `max` keeps the first.
            splits = {
                mark: [cell.strip() for cell in next(csv.reader([line], delimiter=mark), [])] for mark in _SEPARATORS
            }
            if fitting := [mark for mark, cells in splits.items() if is_header(dict.fromkeys(cells, ""))]:
                separator = max(fitting, key=lambda mark: len(splits[mark]))
                break
        else:
            first = next(filter(None, seen), "")
            raise InputError(f"{path}, line 1: found no header with {expected}; the file starts with {first[:100]!r}")
        header = splits[separator]
        while not header[-1]:
            header.pop()
        names = [name or f"column {number}" for number, name in enumerate(header, 1)]
        if len(set(names)) < len(names):
            raise InputError(f"{path}, line {len(seen)}: two columns have the same name")

        reader = csv.reader(file, delimiter=separator, strict=True)
        while True:
            place = f"{path}, line {len(seen) + reader.line_num + 1}"
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                yield Row(place, InputError(f"not valid CSV: {error}. A quotation mark may be unpaired."))
                continue
            if not "".join(cells).strip():
                continue
            if len(cells) < len(names) or "".join(cells[len(names) :]).strip():
                problem = f"the row has {len(cells)} cells, and the header {len(names)}"
                yield Row(place, InputError(f"{problem}. The line is cut, or a cell with {separator!r} needs quotes."))
            else:
                yield Row(place, dict(zip(names, cells, strict=False)))


def column_key(name: str) -> str:
    return "_".join(name.lower().split())

"""What tables share, whichever file holds them: a header below any title, and rows that must fit it."""

from collections.abc import Callable, Sequence

from mrc_ere.records_mrc_ere import InputError

# Given a row of empty cells under the names of a line, says whether that line is the header.
HeaderTest = Callable[[dict[str, str]], bool]

MAX_TITLE_LINES = 50


def column_key(name: str) -> str:
    return "_".join(name.lower().split())


def fits_header(cells: Sequence[str], is_header: HeaderTest) -> bool:
    return is_header(dict.fromkeys(map(str.strip, cells), ""))


def column_names(cells: Sequence[str], place: str) -> list[str]:
    header = [cell.strip() for cell in cells]
    while not header[-1]:
        header.pop()
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    if len(set(names)) < len(names):
        raise InputError(f"{place}: two columns have the same name")
    return names


def is_empty(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def no_header(place: str, expected: str, first_line: str) -> InputError:
    return InputError(f"{place}: found no header with {expected}; the file starts with {first_line[:100]!r}")

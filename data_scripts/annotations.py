"""Reads annotations, in any known format and from any source, as checked records."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from mrc_ere.records_mrc_ere import InputError, Record, located, require_choice
from mrc_ere.storage.csv_files import read_csv_rows
from mrc_ere.storage.files import (
    CSV_SUFFIXES,
    JSON_SUFFIXES,
    AnyPath,
    Row,
    files_in,
    open_text,
    read_json_rows,
    read_parquet_rows,
    suffix_of,
)

from .checking import check_record
from .formats import FORMATS, ROW_READERS, Omissions, detect_format
from .formats.brat import read_brat, text_file_of
from .formats.triples import TripleTable, is_table_row

_HUB_PREFIX = "hf:"
_TABLE_HEADER = "the columns sentence, head, relation and tail"


def read_annotations(*sources: AnyPath, format: str | None = None, omissions: Omissions | None = None) -> list[Record]:
    """Read files, folders, or Hub data sets given as "hf:OWNER/NAME:SPLIT". The first error names its place.

    Args:
        sources: What to read.
        format: One of `FORMATS`. By default the content decides.
        omissions: Counts what cannot be kept. Without it, that is a warning.
    """
    counted = Omissions() if omissions is None else omissions
    records = [record for source in sources for record in iter_annotations(source, format, counted)]
    if omissions is None and +counted:
        warnings.warn(str(counted), stacklevel=2)
    return records


def iter_annotations(source: AnyPath, format: str | None, omissions: Omissions) -> Iterator[Record]:
    if format is not None:
        require_choice("format", format, FORMATS)
    empty = True
    for record in _read_source(source, format, omissions):
        empty = False
        yield record
    if empty:
        raise InputError(
            f"{source}: found no annotated text{'; ' if +omissions else ''}{omissions}".replace("\n", "; ")
        )


def load_splits(
    name: str, config_name: str | None, format: str | None, omissions: Omissions
) -> dict[str, list[Record]]:
    """Read each split of a data set on the Hub, or of a folder laid out like one."""
    return {split: list(_convert(rows, format, omissions)) for split, rows in _hub_rows(name, config_name).items()}


def _hub_rows(name: str, config_name: str | None) -> dict[str, Iterable[Row]]:
    from datasets import load_dataset

    def number_rows(split: str) -> Iterator[Row]:
        for number, row in enumerate(splits[split], 1):
            yield Row(f"{name}, {split}, row {number}", row)

    try:
        splits = load_dataset(name, config_name)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot load the data set {name!r}: {error}") from None
    return {split: number_rows(split) for split in splits}


def _read_source(source: AnyPath, format: str | None, omissions: Omissions) -> Iterator[Record]:
    path = Path(source)
    if str(source).startswith(_HUB_PREFIX):
        name, _, split = str(source).removeprefix(_HUB_PREFIX).partition(":")
        splits = _hub_rows(name, None)
        require_choice("split", split or "train", splits)
        yield from _convert(splits[split or "train"], format, omissions)
    elif path.is_dir():
        files = files_in(path)
        companions = {text_file_of(file) for file in files if suffix_of(file) == ".ann"}
        wanted = {".ann"} if companions or format == "brat" else {*JSON_SUFFIXES, *CSV_SUFFIXES, ".parquet"}
        for file in files:
            if suffix_of(file) in wanted:
                yield from _read_file(file, file.relative_to(path), format, omissions)
            elif file not in companions and file.suffix != ".conf":
                omissions[f"file that holds no annotations: {file}"] += 1
    elif suffix_of(path) == ".txt" and path.with_suffix(".ann").exists():
        yield from _read_file(path.with_suffix(".ann"), Path(path.name), format, omissions)
    else:
        yield from _read_file(path, Path(path.name), format, omissions)


def _read_file(path: Path, name: Path, format: str | None, omissions: Omissions) -> Iterator[Record]:
    suffix = suffix_of(path)
    if suffix == ".ann" or format == "brat":
        record = read_brat(path, name.with_suffix("").as_posix(), omissions)
        with located(str(path)):
            record = check_record(record)
        yield record
    elif suffix == ".parquet":
        yield from _convert(read_parquet_rows(path), format, omissions)
    elif suffix in JSON_SUFFIXES or (suffix not in CSV_SUFFIXES and format != "csv" and _may_be_json(path)):
        yield from _convert(read_json_rows(path), format, omissions)
    else:
        yield from _convert(read_csv_rows(path, is_table_row, _TABLE_HEADER), "csv", omissions)


def _may_be_json(path: Path) -> bool:
    """Stdin and pipes can be read only once, so they count as JSON."""
    if not path.is_file():
        return True
    with open_text(path) as file:
        return file.read(4096).lstrip()[:1] in "{["


def _convert(rows: Iterable[Row], format: str | None, omissions: Omissions) -> Iterator[Record]:
    table = TripleTable(omissions)
    for place, row in rows:
        with located(place):
            if isinstance(row, InputError):
                raise row
            if not isinstance(row, Mapping):
                raise InputError(f"expected an object with annotations, found {type(row).__name__}")
            name = format or detect_format(row)
            try:
                if name == "csv":
                    table.add(row)
                    continue
                records = list(ROW_READERS[name](row, omissions))
            except InputError:
                raise
            except KeyError as error:
                raise InputError(f"read as {name}, it lacks or does not know {error}") from None
            except (TypeError, ValueError, IndexError, AttributeError) as error:
                raise InputError(f"read as {name}, a value has the wrong shape: {error}") from None
            records = list(map(check_record, records))
        yield from records
    yield from map(check_record, table.finish())

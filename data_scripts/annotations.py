"""Reads annotations, in any known format and from any source, as checked records."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from mrc_ere.records_mrc_ere import InputError, Record, require_choice
from mrc_ere.storage.files import AnyPath

from .checking import check_record
from .formats import (
    FORMATS,
    PAIR_READERS,
    ROW_READERS,
    Omissions,
    detect_format,
    detect_table_format,
    is_unlabelled,
    may_be_untouched_example,
)
from .formats.doccano import MembersCopies
from .formats.draft import Drafts
from .formats.omissions import UNLABELLED
from .hub import read_hub_splits, training_split
from .sources import Part, SourceOpener
from .spellings import Spellings, unify_labels


def read_annotations(
    *sources: AnyPath, format: str | None = None, omissions: Omissions | None = None, encoding: str = "utf-8"
) -> list[Record]:
    """Read files, folders, or Hub data sets given as "hf:OWNER/NAME:SPLIT". The first error names its place.

    Args:
        sources: What to read. Labels that differ only in letter case or separators get one spelling across them.
        format: One of `FORMATS`. By default the content decides.
        omissions: Counts what cannot be kept. Without it, that is a warning.
        encoding: Of the text files.
    """
    counted = Omissions() if omissions is None else omissions
    records = list(iter_annotations(sources, format, counted, encoding))
    if omissions is None and +counted:
        warnings.warn(str(counted), stacklevel=2)
    return records


def iter_annotations(
    sources: AnyPath | Sequence[AnyPath], format: str | None, omissions: Omissions, encoding: str = "utf-8"
) -> Iterator[Record]:
    """As `read_annotations`, record by record. Give all sources in one call, so that they are read as one."""
    listed = [sources] if isinstance(sources, str | PathLike) else sources
    return map(Spellings().unify, _Reading(listed, format, omissions, encoding).records())


def load_splits(
    name: str,
    config_name: str | None,
    format: str | None,
    omissions: Omissions,
    revision: str | None = None,
    only: Collection[str] | None = None,
) -> dict[str, list[Record]]:
    """Read the splits of a data set on the Hub, or of a folder laid out like one: all, or `only` those named.

    The split for training comes first and is called "train", even if the data set calls it "train_annotated".
    """
    rows = read_hub_splits(name, config_name, revision)
    if training := training_split(rows):
        rows = {"train": rows.pop(training)} | rows
    splits = {}
    for split in rows:
        if only is None or split in only:
            reading = _Reading([], format, omissions)
            splits[split] = [*reading.convert(Part(rows[split], format)), *reading.copies.finish()]
    return unify_labels(splits)


class _Reading:
    """Turns the rows of several sources into checked records."""

    def __init__(
        self, sources: Sequence[AnyPath], format: str | None, omissions: Omissions, encoding: str = "utf-8"
    ) -> None:
        if format is not None:
            require_choice("format", format, FORMATS)
        self._sources, self._format, self._omissions, self._encoding = sources, format, omissions, encoding
        self.copies = MembersCopies(omissions)

    def records(self) -> Iterator[Record]:
        opener = SourceOpener(self._format, self._omissions, self._encoding)
        for source in self._sources:
            found, copies_before = False, self.copies.count
            for part in opener.parts_of(source):
                for record in self.convert(part):
                    found = True
                    yield record
            if not found and self.copies.count == copies_before:
                raise InputError("; ".join([f"{source}: found no annotated text", *str(self._omissions).splitlines()]))
        yield from self.copies.finish()

    def convert(self, part: Part) -> Iterator[Record]:
        """One file's records. doccano's examples wait in `copies`, since a later file may have a better copy."""
        drafts = Drafts(self._omissions)
        for place, row in part.rows:
            with self._omissions.at(place):
                if isinstance(row, InputError):
                    raise row
                if not isinstance(row, Mapping):
                    raise InputError(f"expected an object with annotations, found {type(row).__name__}")
                format = self._format_of(row, part.format)
                records = list(map(check_record, self._read_row(row, format, drafts)))
            for record in records:
                if format == "doccano":
                    self.copies.add(place, record)
                else:
                    yield record
        yield from map(check_record, drafts.finish())

    def _format_of(self, row: Mapping[str, Any], stated: str | None) -> str:
        if stated == "csv":
            return detect_table_format(row)
        if stated in ("brat", "pubtator"):
            raise InputError(f"{stated} is a format of text files, and this is a row of a data set")
        format = stated or detect_format(row)
        if not stated and format == "records" and may_be_untouched_example(row) and self._has_doccano_file:
            return "doccano"
        return format

    @cached_property
    def _has_doccano_file(self) -> bool:
        """Whether any file's first row with labels is doccano's. A source that can be read only once is not asked."""
        opener = SourceOpener(None, Omissions(), self._encoding)
        for source in self._sources:
            if not (Path(source).is_file() or Path(source).is_dir()):
                continue
            # An error is raised when its turn comes.
            with suppress(InputError):
                for rows, format in opener.parts_of(source):
                    values = (row.value for row in rows if isinstance(row.value, Mapping))
                    labelled = (value for value in values if not may_be_untouched_example(value))
                    if format is None and (first := next(labelled, None)) and detect_format(first) == "doccano":
                        return True
        return False

    def _read_row(self, row: Mapping[str, Any], format: str, drafts: Drafts) -> list[Record]:
        try:
            if is_unlabelled(row, format):
                self._omissions[UNLABELLED] += 1
            elif format in PAIR_READERS:
                PAIR_READERS[format](row, drafts)
            else:
                return list(ROW_READERS[format](row, self._omissions))
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"read as {format}, it lacks or does not know {error}") from None
        except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
            raise InputError(f"read as {format}, a value has the wrong shape: {error}") from None
        return []

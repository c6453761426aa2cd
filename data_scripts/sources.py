"""Opens a source of annotations, such as a file, a folder or a zip archive, as the rows of each file in it."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from mrc_ere.records_mrc_ere import InputError
from mrc_ere.storage.files import (
    JSON_SUFFIXES,
    AnyPath,
    Row,
    files_in,
    open_text,
    parse_json_rows,
    read_json_rows,
    read_parquet_rows,
    suffix_of,
)
from mrc_ere.storage.results import result_format
from mrc_ere.storage.streams import decode, open_bytes
from mrc_ere.storage.tables import TABLE_SUFFIXES, read_table_rows

from .formats import Omissions
from .formats.brat import read_brat, text_file_of
from .formats.pairs import SEMEVAL_LINE, semeval_rows
from .formats.pubtator import PUBTATOR_PASSAGE, read_pubtator
from .formats.triples import has_columns
from .hub import HUB_PREFIX, read_hub_source

_MAX_UNPACKED_SIZE = 2_000_000_000
_TABLE_HEADER = "the columns sentence, head, relation and tail"
_ROW_SUFFIXES = (*JSON_SUFFIXES, *TABLE_SUFFIXES, ".parquet", ".zip")


class Part(NamedTuple):
    """The rows of one file, which are read on demand. `format` is None if each row's content has to tell."""

    rows: Iterable[Row]
    format: str | None


class SourceOpener:
    """Opens sources under one choice of format and encoding."""

    def __init__(self, format: str | None, omissions: Omissions, encoding: str) -> None:
        self._format, self._omissions, self._encoding = format, omissions, encoding

    def parts_of(self, source: AnyPath) -> Iterator[Part]:
        path = Path(source)
        if str(source).startswith(HUB_PREFIX):
            yield Part(read_hub_source(str(source)), self._format)
        elif path.is_dir():
            yield from self._folder(path)
        elif suffix_of(path) == ".txt" and path.with_suffix(".ann").exists():
            yield from self._file(path.with_suffix(".ann"), Path(path.name))
        else:
            yield from self._file(path, Path(path.name))

    def _folder(self, folder: Path) -> Iterator[Part]:
        files = files_in(folder)
        companions = {text_file_of(file) for file in files if suffix_of(file) == ".ann"}
        is_brat = bool(companions) or self._format == "brat"
        # A table or a set of tasks that was made from records repeats their facts, unless it is all that is there.
        sources = set() if is_brat else set(filter(self._holds_annotations, files))
        derived = {file for file in sources if result_format(file) not in (None, "jsonl")}
        for file in files:
            if file in derived and len(derived) < len(sources):
                self._omissions[f"file of earlier results (name it to read it): {file}"] += 1
            elif suffix_of(file) == ".ann" if is_brat else file in sources:
                yield from self._file(file, file.relative_to(folder))
            elif file not in companions and file.suffix != ".conf":
                self._omissions[f"file that holds no annotations: {file}"] += 1

    def _holds_annotations(self, file: Path) -> bool:
        if suffix_of(file) in (*_ROW_SUFFIXES, ".pubtator"):
            return True
        # A folder may hold any text beside the annotations, in any encoding.
        with suppress(InputError):
            return suffix_of(file) == ".txt" and self._guess_kind(file) in ("pubtator", "semeval")
        return False

    def _file(self, path: Path, name: Path) -> Iterator[Part]:
        suffix, format = suffix_of(path), self._format
        if suffix == ".ann" or format == "brat":
            yield Part(self._brat(path, name), "records")
        elif suffix == ".parquet":
            yield Part(read_parquet_rows(path), format)
        elif suffix == ".zip":
            yield from self._archive(path)
        elif format == "pubtator" or (kind := self._kind_of(path)) == "pubtator":
            yield Part(read_pubtator(self._lines(path), self._omissions), "records")
        elif kind == "semeval":
            yield Part(semeval_rows(self._lines(path)), "semeval")
        elif kind == "json":
            yield Part(read_json_rows(path, self._encoding), format)
        else:
            yield Part(read_table_rows(path, _is_header, _TABLE_HEADER, self._encoding), "csv")

    def _kind_of(self, path: Path) -> str:
        if suffix_of(path) in JSON_SUFFIXES:
            return "json"
        if suffix_of(path) in TABLE_SUFFIXES or self._format == "csv":
            return "table"
        if path.is_file():
            return self._guess_kind(path)
        # Stdin and pipes can be read only once, so nothing is guessed from their content.
        return "semeval" if self._format == "semeval" else "json"

    def _guess_kind(self, path: Path) -> str:
        with open_text(path, self._encoding) as file:
            start = file.read(4096).lstrip()
        if start[:1] in "{[":
            return "json"
        if PUBTATOR_PASSAGE.match(first_line := start.splitlines()[0]):
            return "pubtator"
        return "semeval" if SEMEVAL_LINE.match(first_line) else "table"

    def _lines(self, path: Path) -> Iterator[Row]:
        with open_text(path, self._encoding) as file:
            for number, line in enumerate(file, 1):
                # Files joined with `cat` keep their byte order marks.
                yield Row(f"{path}, line {number}", line.removeprefix("\ufeff").rstrip("\r\n"))

    def _brat(self, path: Path, name: Path) -> Iterator[Row]:
        yield Row(str(path), read_brat(path, name.with_suffix("").as_posix(), self._omissions, self._encoding))

    def _archive(self, path: Path) -> Iterator[Part]:
        """The JSON files in a zip archive, which is how doccano exports. Nothing is unpacked to disk."""
        try:
            with open_bytes(path) as file, ZipFile(file) as archive:
                # `ZipFile` unpacks no more than a member declares.
                if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_SIZE:
                    raise InputError(f"{path}: unpacked, it passes the limit of {_MAX_UNPACKED_SIZE // 10**9} GB")
                for name in sorted(archive.namelist()):
                    if name.endswith("/") or PurePosixPath(name).name.startswith("."):
                        continue
                    if PurePosixPath(name).suffix.lower() in JSON_SUFFIXES:
                        yield Part(self._member(archive, name, f"{path}/{name}"), self._format)
                    else:
                        self._omissions[f"file that is not JSON, and has to be unpacked first: {path}/{name}"] += 1
        except (BadZipFile, NotImplementedError, UnicodeError) as error:
            raise InputError(f"{path}: the zip archive is damaged ({error})") from None

    def _member(self, archive: ZipFile, name: str, place: str) -> Iterator[Row]:
        try:
            with archive.open(name) as binary, decode(binary, place, self._encoding) as file:
                yield from parse_json_rows(file, place)
        # A password or an unknown compression is a `RuntimeError`.
        except (BadZipFile, RuntimeError, EOFError, OSError, zlib.error) as error:
            raise InputError(f"{place}: cannot be unpacked: {error}") from None


def _is_header(row: dict[str, str]) -> bool:
    """Where the sentence marks its head and tail, they need no columns."""
    return has_columns(row, "sentence", "relation")

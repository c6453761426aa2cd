"""The files that the page sends and gets: dropped documents, and downloads of a result."""

import io
import warnings
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from mrc_ere.apps.formats import find_writer
from mrc_ere.apps.inputs import InputChecker
from mrc_ere.documents.reading import read_inputs
from mrc_ere.graph.graph import Graph
from mrc_ere.records_mrc_ere import InputError, Record

from .bodies import MAX_CHARACTERS, MAX_TEXTS


class Download(NamedTuple):
    title: str
    file_name: str


DOWNLOADS = {
    "html": Download("Report", "report.html"),
    "facts": Download("Facts", "facts.csv"),
    "csv": Download("CSV", "relations.csv"),
    "jsonl": Download("JSON Lines", "relations.jsonl"),
    "graphml": Download("GraphML", "relations.graphml"),
    "ttl": Download("Turtle", "relations.ttl"),
}


class Upload(NamedTuple):
    """A file's documents, as `mrc-ere extract` reads them, and a message for each part that was not read."""

    documents: list[Record]
    unread: list[str]


def read_upload(name: str, content: bytes) -> Upload:
    """The file's name decides how it is read. It stays on the disk only for that long."""
    # Both kinds of slash count in a Windows path, so no name can lead out of the folder.
    name = PureWindowsPath(name).name
    with TemporaryDirectory() as folder, warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", UserWarning)
        path = Path(folder, name)
        try:
            path.write_bytes(content)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot take a file named {name!r}: {getattr(error, 'strerror', error)}") from None
        documents = _read_within_limits(path)

    errors = []
    for document in documents:
        if "error" in document:
            document["error"] = document["error"].replace(str(path), name)
            errors.append(document["error"])
    # Other threads' warnings are caught too, and are about other clients' requests.
    skipped = [str(warning.message).replace(str(path), name) for warning in warned if folder in str(warning.message)]
    return Upload(documents, errors + skipped)


def _read_within_limits(path: Path) -> list[Record]:
    checker = InputChecker(given_for=None)
    documents: list[Record] = []
    characters = 0
    for row in read_inputs(path, path.name, "text"):
        documents.append(checker.check(row, path.name))
        characters += len(documents[-1]["text"])
        if len(documents) > MAX_TEXTS or characters > MAX_CHARACTERS:
            raise InputError(
                f"{path.name}: the page reads up to {MAX_TEXTS:,} texts and {MAX_CHARACTERS:,} characters. "
                "For more, use mrc-ere extract."
            )
    return documents


def write_download(records: list[Record], format: str) -> str:
    find_writer(format)(records, content := io.StringIO(), Graph())
    return content.getvalue()

"""Keeps the records of an unfinished extraction, so that it goes on where it stopped."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from mrc_ere.records_mrc_ere import InputError, Record
from mrc_ere.storage.outputs import Output, create_text

from .formats.listings import to_json

_FIRST_BYTES = re.compile(rb'\{"input": "[0-9a-f]{32}"|\Z')


class Progress:
    """A file of JSON Lines: what the job is, then each record that is done.

    Attributes:
        done: How many records an earlier run of the same job left.
    """

    def __init__(self, output: Output, job: dict[str, str], restart: bool) -> None:
        self.path = path = output.beside(".progress")
        if path.exists() and not is_progress(path):
            raise InputError(f"{path} is in the way, and mrc-ere did not write it. Move it, or write elsewhere.")
        earlier, self.done, size = _scan(path) if path.exists() and not restart else ({}, 0, 0)
        if not self.done:
            output.create_beside(path)
            path.write_text(json.dumps(job) + "\n", encoding="utf-8")
        elif changed := [part for part in job if earlier.get(part) != job[part]]:
            raise InputError(
                f"cannot resume: the {' and the '.join(changed)} changed since an unfinished run wrote "
                f"{self.done:,} records to {path}. Undo the change, or start over with --restart."
            )
        else:
            with path.open("r+b") as file:
                file.truncate(size)

    def continued_by(self, records: Iterable[Record]) -> Iterator[Record]:
        """The records that were done, then the given ones, each saved before it is passed on."""
        with self.path.open("rb") as saved:
            yield from map(json.loads, islice(saved, 1, None))
        with create_text(self.path, "a") as file:
            for record in records:
                print(to_json(record), file=file, flush=True)
                yield record


@contextmanager
def open_progress(output: Output, job: dict[str, str], restart: bool) -> Iterator[Progress]:
    """The progress beside a claimed output. It stays if an error interrupts after a record was saved."""
    progress = Progress(output, job, restart)
    try:
        yield progress
    except BaseException:
        if progress.path.exists() and not _scan(progress.path, max_lines=2)[1]:
            progress.path.unlink()
        raise
    progress.path.unlink(missing_ok=True)


def is_progress(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_FIRST_BYTES.match(file.read(64)))


def _scan(path: Path, max_lines: int | None = None) -> tuple[dict[str, str], int, int]:
    """The job, the number of whole records, and the bytes up to their end. A kill can tear the last line."""
    job, lines, size = dict[str, str](), 0, 0
    with path.open("rb") as file:
        for line in islice(file, max_lines):
            try:
                value = json.loads(line)
            except ValueError:
                break
            if not line.endswith(b"\n"):
                break
            job, lines, size = job or value, lines + 1, size + len(line)
    return job, max(0, lines - 1), size

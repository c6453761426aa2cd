"""Keeps the records of an unfinished extraction, so that it goes on where it stopped."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from mrc_ere.records_mrc_ere import InputError, Record
from mrc_ere.storage.outputs import create_text

from .formats.listings import to_json


class Progress:
    """A file of JSON Lines: what the job is, then each record that is done.

    Attributes:
        done: How many records an earlier run of the same job left.
    """

    def __init__(self, path: Path, job: dict[str, str]) -> None:
        self.path = path
        earlier, self.done, size = _scan(path) if path.exists() else ({}, 0, 0)
        if not self.done:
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
def open_progress(output: str, job: dict[str, str], restart: bool) -> Iterator[Progress]:
    """The progress beside `output`. It is removed if no error interrupts."""
    path = Path(f"{Path(output).resolve()}.progress")
    lock = FileLock(f"{path}.lock", blocking=False)
    try:
        # A killed launcher may leave its workers running.
        with lock:
            if restart:
                path.unlink(missing_ok=True)
            yield Progress(path, job)
            path.unlink()
    except Timeout:
        raise InputError(f"another run is writing {output}") from None
    Path(lock.lock_file).unlink(missing_ok=True)


def _scan(path: Path) -> tuple[dict[str, str], int, int]:
    """The job, the number of whole records, and the bytes up to their end. A kill can tear the last line."""
    job, lines, size = dict[str, str](), 0, 0
    with path.open("rb") as file:
        for line in file:
            try:
                value = json.loads(line)
            except ValueError:
                break
            if not line.endswith(b"\n"):
                break
            job, lines, size = job or value, lines + 1, size + len(line)
    return job, max(0, lines - 1), size

"""Finds the files that a command reads."""

import sys
from collections.abc import Sequence
from pathlib import Path

from mrc_ere.documents.reading import is_readable
from mrc_ere.records_mrc_ere import InputError
from mrc_ere.storage.files import files_in


def find_files(sources: Sequence[str], output: str | None) -> list[tuple[Path, str]]:
    """Each file to read, with its id. Names on stderr the files of a folder that are skipped."""
    written = (
        {Path(f"{output}{end}").resolve() for end in ("", ".partial", ".progress", ".progress.lock")}
        if output
        else set()
    )
    files = []
    for source in sources:
        path = Path(source)
        if source != "-" and not path.exists():
            raise InputError(f"{source}: no such file or folder. To pass a text itself, use --text.")
        if not path.is_dir():
            if path.resolve() in written:
                raise InputError(f"{source} is also the output, which would replace it")
            files.append((path, path.as_posix()))
            continue
        count = len(files)
        for file in files_in(path):
            if not written.isdisjoint([file.resolve(), file.resolve().parent]):
                print(f"skipped {file}: it is this command's output", file=sys.stderr)
            elif not is_readable(file) or not file.is_file():
                print(f"skipped {file}: not a text, JSON, CSV or parquet file", file=sys.stderr)
            else:
                # Two folders may hold the same names, so with several sources an id keeps its folder.
                files.append((file, (file.relative_to(path) if len(sources) == 1 else file).as_posix()))
        if len(files) == count:
            raise InputError(f"{source}: the folder has no text, JSON, CSV or parquet file")
    return files

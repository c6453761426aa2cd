"""Finds the files that a command reads."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from mrc_ere.data_scripts.formats.brat import text_file_of
from mrc_ere.documents.reading import is_readable
from mrc_ere.records_mrc_ere import InputError
from mrc_ere.storage.files import files_in, suffix_of
from mrc_ere.storage.outputs import Output
from mrc_ere.storage.results import result_format

_NEVER_ANNOTATIONS = (".html", ".htm", ".graphml", ".xml", ".ttl", ".yaml", ".yml")


def find_documents(sources: Sequence[str], output: Output) -> list[tuple[Path, str]]:
    """Each file to extract from, with its id. Names on stderr the files of a folder that are skipped."""
    files = []
    for source in sources:
        path = Path(source)
        if source != "-" and not path.exists():
            raise InputError(f"{source}: no such file or folder. To pass a text itself, use --text.")
        if source == "-" or not path.is_dir():
            files.append((path, path.as_posix()))
            continue
        found = list(_documents_in(path, output))
        if not found:
            raise InputError(f"{source}: the folder holds no document to read")
        # Two folders may hold the same names, so with several sources an id keeps its folder.
        files += [(file, (file.relative_to(path) if len(sources) == 1 else file).as_posix()) for file in found]
    output.refuse_inputs(path for path, _ in files)
    return files


def _documents_in(folder: Path, output: Output) -> Iterator[Path]:
    for file in files_in(folder):
        if not is_readable(file) or not file.is_file():
            print(f"skipped {file}: its format is not read", file=sys.stderr)
        elif output.is_at(file) and not file.stat().st_size:  # As a shell makes it for `>`.
            print(f"skipped {file}: it is this command's output", file=sys.stderr)
        elif result_format(file):
            print(f"skipped {file}: it holds earlier results. To read it, name it.", file=sys.stderr)
        else:
            yield file


def annotation_files(sources: Sequence[str]) -> Iterator[Path]:
    """The files that reading these sources of annotations may open."""
    for path in map(Path, sources):
        files = files_in(path) if path.is_dir() else [path, path.parent / f"{path.stem}.ann"]
        brat = [file for file in files if suffix_of(file) == ".ann" and file.exists()]
        yield from brat + list(map(text_file_of, brat))
        if not path.is_dir():
            yield path
        elif not brat:
            yield from (file for file in files if suffix_of(file) not in _NEVER_ANNOTATIONS)


def model_files(model: str | None) -> list[Path]:
    """The files that loading a checkpoint from a folder opens."""
    patterns = ("config.json", "tokenizer*", "*.safetensors")
    return [file for pattern in patterns for file in Path(model).glob(pattern)] if model else []

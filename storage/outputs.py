"""Where output goes. A file or folder appears under its name only once it is whole."""

import io
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from mrc_ere.records_mrc_ere import InputError

# A lone surrogate has no UTF-8 form. Its backslash escape is valid JSON.
_ON_SURROGATE = "backslashreplace"


def use_utf8_stdout() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=_ON_SURROGATE)


def create_text(path: Path, mode: Literal["w", "a"] = "w") -> TextIO:
    return path.open(mode, newline="", encoding="utf-8", errors=_ON_SURROGATE)


def is_stream(path: Path) -> bool:
    """A device or a pipe, such as /dev/null, can be neither replaced nor read twice."""
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def open_output(path: str | None) -> Iterator[TextIO]:
    """Stdout, or PATH.partial, which becomes PATH if no error interrupts."""
    if path is None or path == "-":
        yield sys.stdout
        sys.stdout.flush()
        return
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder; this format is written to a file")
    partial = target if is_stream(target) else Path(f"{target.resolve()}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    with create_text(partial) as file:
        yield file
    if partial != target:
        partial.replace(target.resolve())


@contextmanager
def open_folder(path: str) -> Iterator[Path]:
    """A folder to fill, whose files move to PATH if no error interrupts."""
    target = Path(path).resolve()
    if target.is_file():
        raise InputError(f"{path} is a file, and a folder is needed")
    partial = Path(f"{target}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    yield partial
    target.mkdir(exist_ok=True)
    for item in partial.iterdir():
        item.replace(target / item.name)
    partial.rmdir()

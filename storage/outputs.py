"""Decides what a command may write, and writes it so that a failure loses nothing.

A command replaces only the file that it is pointed at, or files that an earlier run wrote. It never replaces what it
reads, one run writes at a time, and a result appears under its name only once it is whole.
"""

import gzip
import io
import os
import re
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, TextIO

from mrc_ere.records_mrc_ere import InputError

from .streams import AnyPath

# A lone surrogate has no UTF-8 form. Its backslash escape is valid JSON.
_ON_SURROGATE = "backslashreplace"
# Such a name may stand for a regular file, which belongs to the shell that opened it.
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")
_OTHER_COMPRESSIONS = (".7z", ".br", ".bz2", ".lz4", ".rar", ".tar", ".tgz", ".xz", ".zip", ".zst")
_STDIN, _STDOUT = 0, 1


def use_utf8_stdout() -> None:
    """Make stdout write what a file would hold. Windows would turn a CSV's "\\r\\n" into "\\r\\r\\n"."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=_ON_SURROGATE, newline="")


def create_text(path: Path, mode: Literal["w", "a"] = "w") -> TextIO:
    return path.open(mode, newline="", encoding="utf-8", errors=_ON_SURROGATE)


def is_stream(path: Path) -> bool:
    """A device or a pipe, such as /dev/null, can be neither replaced nor read twice."""
    return path.exists() and not path.is_file() and not path.is_dir()


def same_file(first: AnyPath | int, second: AnyPath | int) -> bool:
    """Whether two names or descriptors lead to one regular file or folder, through whatever links."""
    try:
        one, other = os.stat(first), os.stat(second)  # noqa: PTH116
    except (OSError, ValueError):
        return False
    return os.path.samestat(one, other) and (stat.S_ISREG(one.st_mode) or stat.S_ISDIR(one.st_mode))


class Output:
    """The file or folder that a command was pointed at, or stdout for None and "-".

    Attributes:
        target: The path to replace, with links followed. None for stdout, a pipe or a device, which are appended to.
    """

    def __init__(self, path: AnyPath | None, is_folder: bool = False) -> None:
        self._name, self._is_folder, self._claimed = str(path), is_folder, False
        self._is_stdout = path is None or self._name == "-" or same_file(path, _STDOUT)
        named = Path(self._name)
        appended = self._is_stdout or is_stream(named) or _DESCRIPTOR.fullmatch(str(named.absolute()))
        self.target = None if appended else Path(os.path.realpath(named))
        if is_folder and (self.target is None or self.target.is_file()):
            raise InputError(f"{path} is a file, and a folder is needed")
        if self.target is None:
            return
        if not is_folder and (self.target.is_dir() or self._name.endswith(("/", os.sep))):
            raise InputError(f"{path} is a folder; this format is written to a file")
        if named.suffix.lower() in _OTHER_COMPRESSIONS:
            raise InputError(f"cannot write {path}: the only compression is gzip, for a file whose name ends in .gz")
        _refuse_read_only(self.target)

    def is_at(self, path: AnyPath) -> bool:
        """Whether writing changes this file, where "-" is stdin."""
        return same_file(_STDIN if str(path) == "-" else path, _STDOUT if self._is_stdout else self._name)

    def refuse_inputs(self, paths: Iterable[AnyPath | None]) -> None:
        """Refuse if the output is one of these files, which the command reads."""
        for path in filter(None, paths):
            if self.is_at(path):
                name = "stdin" if str(path) == "-" else path
                raise InputError(f"{name} is read, and is also the output. Write to another place.")

    def refuse_others(self, names: Iterable[str], is_own: Callable[[Path], bool]) -> None:
        """Refuse if writing these files into the folder would replace one that no earlier run wrote."""
        for name in names:
            path = Path(self._name, name)
            if os.path.lexists(path) and (path.is_symlink() or not is_own(path)):
                raise InputError(
                    f"{path} is in the way, and mrc-ere did not write it. Move it, or choose another folder."
                )
            _refuse_read_only(path)

    def holds_result(self) -> bool:
        """Whether there is something that writing could replace."""
        if self.target is None or not self.target.exists():
            return False
        return any(self.target.glob("[!.]*")) if self._is_folder else self.target.stat().st_size > 0

    def beside(self, ending: str) -> Path:
        return Path(f"{self.target}{ending}")

    def create_beside(self, path: Path) -> None:
        """Make an empty working file, which nobody can read who cannot read the output."""
        path.unlink(missing_ok=True)
        replaces = self.target is not None and self.target.is_file()
        path.touch(0o600 if replaces else 0o666, exist_ok=False)
        if self.target and replaces:
            _keep_permissions(self.target, path)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs from writing here. A killed run's claim ends with it."""
        if self.target is None or self._claimed:
            yield
            return
        from filelock import FileLock, Timeout

        # A folder may be a mount, around which nothing can be written.
        path = self.target / ".mrc-ere.lock" if self._is_folder else self.beside(".progress.lock")
        if path.is_symlink() or (path.exists() and path.stat().st_size):
            raise InputError(f"{path} is in the way, and mrc-ere did not write it. Move it, or write elsewhere.")
        new_folders = [folder for folder in path.parents if not folder.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(path, blocking=False).acquire()
        except Timeout:
            raise InputError(f"another run is writing {self._name}") from None
        self._claimed = True
        try:
            with held:
                try:
                    yield
                finally:
                    with suppress(OSError):  # On Windows the lock removes its file itself.
                        path.unlink()
        finally:
            self._claimed = False
            with suppress(OSError):  # Only those that stayed empty go.
                for folder in new_folders:
                    folder.rmdir()

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The file to write. It replaces the earlier one if no error interrupts."""
        if self._is_stdout:
            yield sys.stdout
            sys.stdout.flush()
            return
        if self.target is None:
            with self._open(Path(self._name)) as file:
                yield file
            return
        partial = self.target.with_name(f".{self.target.name}.mrc-ere")
        with self.claimed():
            try:
                self.create_beside(partial)
                with self._open(partial) as file:
                    yield file
                _move(partial, self.target)
            finally:
                partial.unlink(missing_ok=True)

    @contextmanager
    def _open(self, path: Path) -> Iterator[TextIO]:
        with path.open("ab") as raw:
            # The name is empty, since gzip would otherwise store that of the partial file.
            binary: Any = gzip.GzipFile("", "wb", 6, raw, mtime=0) if self._name.lower().endswith(".gz") else raw
            with io.TextIOWrapper(binary, "utf-8", _ON_SURROGATE, newline="") as file:
                yield file

    @contextmanager
    def folder(self, is_own: Callable[[Path], bool] = lambda path: False) -> Iterator[Path]:
        """A folder to fill. If no error interrupts, its files move in, and replace only those that are `is_own`."""
        assert self.target is not None
        partial = self.target / ".mrc-ere.partial"
        with self.claimed():
            try:
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir(0o700)
                yield partial
                names = sorted(item.name for item in partial.iterdir())
                self.refuse_others(names, is_own)
                for name in names:
                    _move(partial / name, self.target / name)
            finally:
                shutil.rmtree(partial, ignore_errors=True)


def open_output(path: str | None, inputs: Iterable[AnyPath | None] = ()) -> AbstractContextManager[TextIO]:
    """The file to write, which may be none of the `inputs`."""
    output = Output(path)
    output.refuse_inputs(inputs)
    return output.text()


def open_folder(path: str) -> AbstractContextManager[Path]:
    """A folder to fill, which replaces nothing."""
    return Output(path, is_folder=True).folder()


def _refuse_read_only(path: Path) -> None:
    """Renaming a file over another would get round its protection."""
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only")


def _keep_permissions(earlier: Path, new: Path) -> None:
    status = earlier.stat()
    if hasattr(os, "chown"):
        for owner in -1, status.st_uid:  # Anyone may keep the group, and only root the owner.
            with suppress(OSError):
                os.chown(new, owner, status.st_gid)
    # Some file systems have no modes.
    with suppress(OSError):
        new.chmod(stat.S_IMODE(status.st_mode))


def _move(new: Path, target: Path) -> None:
    if target.is_file():
        # After a power cut the name could otherwise lead to content that never reached the disk.
        with new.open("r+b") as file:
            os.fsync(file.fileno())
        _keep_permissions(target, new)
    new.replace(target)

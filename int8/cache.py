"""Keeps converted encoders on disk, beside the Hugging Face cache."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from huggingface_hub import cached_assets_path

from mrc_ere.storage.digests import digest_bytes

_MOST_KEPT = 8


def cached(key: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gave for this key. Of several processes one makes it; on a read-only disk each does."""
    content = None
    with suppress(OSError):
        folder = cached_assets_path("mrc-ere", "int8")
        if content := _find(folder, key):
            return content
        with FileLock(folder / "conversion.lock"):
            if content := _find(folder, key):
                return content
            content = make()
            (folder / f"{key}-{digest_bytes(content)}.onnx").write_bytes(content)
            for old in sorted(folder.glob("*.onnx"), key=os.path.getmtime)[:-_MOST_KEPT]:
                old.unlink()
    return content or make()


def _find(folder: Path, key: str) -> bytes | None:
    """A file's name ends in its digest, so one that is half written or damaged is passed over."""
    for path in folder.glob(f"{key}-*.onnx"):
        content = path.read_bytes()
        if path.stem.endswith(digest_bytes(content)):
            return content
    return None

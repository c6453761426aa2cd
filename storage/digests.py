"""Short digests that change whenever a model, a file or a setting does."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xxhash import xxh3_128

if TYPE_CHECKING:
    from torch import nn

_known_weights: ContextVar[dict[Any, str]] = ContextVar("known_weights")


def digest_bytes(content: bytes) -> str:
    return xxh3_128(content).hexdigest()


def digest_value(value: Any) -> str:
    return digest_bytes(json.dumps(value, sort_keys=True, default=str).encode())


def digest_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        # The job goes on past a file that it cannot read.
        return str(error)


def digest_weights(module: "nn.Module", without: "nn.Module | None" = None) -> str:
    """The weights, but for those of the part `without`. A cryptographic hash would add a second to each start."""
    known = _known_weights.get({})
    if (module, without) not in known:
        skipped = set(without.parameters()) if without is not None else set()
        digest = xxh3_128()
        for weight in module.parameters():
            if weight not in skipped:
                digest.update(weight.detach().float().cpu().contiguous().numpy().data)
        known[module, without] = digest.hexdigest()
    return known[module, without]


@contextmanager
def unchanging_weights() -> Iterator[None]:
    """Digest each module only once in this block, in which nothing is trained."""
    token = _known_weights.set({})
    try:
        yield
    finally:
        _known_weights.reset(token)

"""Short digests that change whenever a model, a file or a setting does."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xxhash import xxh3_128

if TYPE_CHECKING:
    from torch import nn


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


def digest_weights(module: "nn.Module") -> str:
    """A cryptographic hash would add a second to each start."""
    digest = xxh3_128()
    for weight in module.parameters():
        digest.update(weight.detach().float().cpu().contiguous().numpy().data)
    return digest.hexdigest()

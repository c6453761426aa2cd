"""Sets validation data aside."""

import random
from collections.abc import Sequence

from mrc_ere.records_mrc_ere import InputError, Record

from .groups import connected_groups


def hold_out(records: Sequence[Record], share: float = 0.1, most: int = 1000) -> tuple[list[Record], list[Record]]:
    """Split into training and validation records, the same way on every call.

    Records with the same `id` or the same text are one document, and stay on one side.
    """
    first_with: dict[tuple[str, str], int] = {}
    links = []
    for index, record in enumerate(records):
        keys = [("text", " ".join(record["text"].split()))]
        if record.get("id") is not None:
            keys.append(("id", str(record["id"])))
        links += [(index, first_with.setdefault(key, index)) for key in keys]
    documents = connected_groups(range(len(records)), links)
    if len(documents) < 2:
        raise InputError("all records have one id or one text, so none can be held out. Give --validation_file.")

    shuffled = random.Random(0).sample(documents, len(documents))
    held: set[int] = set()
    # The largest document always trains, so that a few long ones cannot leave training empty.
    shuffled.remove(max(shuffled, key=len))
    for document in shuffled:
        if len(held) < min(most, share * len(records)):
            held.update(document)
    return [r for i, r in enumerate(records) if i not in held], [r for i, r in enumerate(records) if i in held]

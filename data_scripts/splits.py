"""Sets validation data aside."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence

from mrc_ere.records_mrc_ere import InputError, Record

from .groups import connected_groups


def hold_out(records: Sequence[Record], share: float = 0.1, most: int = 1000) -> tuple[list[Record], list[Record]]:
    """Split into training and validation records, the same way on every call.

    Records with the same `id` or the same text are one document, and stay on one side. Where the records allow
    it, every label keeps an example for training, and the validation records have a relation to score.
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
    # The largest document always trains, so that a few long ones cannot leave training empty.
    shuffled.remove(max(shuffled, key=len))
    in_training = Counter(label for document in documents for label in _labels_in(records, document))

    def can_spare(document: list[int]) -> bool:
        return all(in_training[label] > 1 for label in _labels_in(records, document))

    related = (d for d in shuffled if any(records[index].get("relations") for index in d) and can_spare(d))
    first = next(related, None)
    held: set[int] = set()
    for document in sorted(shuffled, key=lambda document: document is not first):
        if len(held) < min(most, share * len(records)) and can_spare(document):
            held.update(document)
            in_training.subtract(_labels_in(records, document))
    held = held or set(shuffled[0])
    return [r for i, r in enumerate(records) if i not in held], [r for i, r in enumerate(records) if i in held]


def _labels_in(records: Sequence[Record], document: Iterable[int]) -> set[tuple[str, str]]:
    kinds = "entities", "relations"
    return {(kind, item["label"]) for index in document for kind in kinds for item in records[index].get(kind) or ()}

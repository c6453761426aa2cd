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
    held: set[int] = set()
    holds_relation = False
    for document in shuffled:
        labels = _labels_in(records, document)
        has_relation = any(kind == "relations" for kind, _ in labels)
        is_wanted = len(held) < min(most, share * len(records)) or (has_relation and not holds_relation)
        if is_wanted and all(in_training[label] > 1 for label in labels):
            held.update(document)
            in_training.subtract(labels)
            holds_relation |= has_relation
    held = held or set(shuffled[0])
    return [r for i, r in enumerate(records) if i not in held], [r for i, r in enumerate(records) if i in held]


def _labels_in(records: Sequence[Record], document: Iterable[int]) -> set[tuple[str, str]]:
    kinds = "entities", "relations"
    return {(kind, item["label"]) for index in document for kind in kinds for item in records[index].get(kind) or ()}

"""doccano's export, which has a copy of every example for each member of the project."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from mrc_ere.records_mrc_ere import InputError, Record, Span
from mrc_ere.storage.files import Row

from .draft import Draft, linked
from .offsets import Stated, recount
from .omissions import Omissions


def read_doccano(example: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    """A project with relations has `entities`; one without has `label`."""
    listed: Any = next((example[key] for key in ("entities", "label", "labels") if example.get(key) is not None), [])
    entities = list(map(_entity, listed))
    # An export holds the examples that nobody has opened too, and cannot tell them from those with nothing to label.
    draft = Draft(
        example["data" if "data" in example and "text" not in example else "text"],
        omissions,
        id=example.get("id"),
        complete=None if entities else False,
    )
    found = recount(draft.text, [Stated(start, end, None) for _, start, end, _ in entities], prefer_utf16=True)
    spans = {key: draft.add(Span(*offsets, label)) for (key, *_, label), offsets in zip(entities, found, strict=True)}
    for relation in example.get("relations") or []:
        draft.relate(linked(spans, relation["from_id"]), relation["type"], linked(spans, relation["to_id"]))
    yield draft.finish()


def _entity(entity: Any) -> tuple[Any, int, int, str]:
    """Its id, start, end and label. As a list, it may lack the id."""
    if isinstance(entity, Mapping):
        return entity.get("id"), entity["start_offset"], entity["end_offset"], entity["label"]
    if not isinstance(entity, list) or len(entity) not in (3, 4):
        raise InputError(
            f"expected a span as [start, end, label], found {entity!r}. Labels of whole texts are not read."
        )
    start, end, label = entity[-3:]
    return entity[0] if len(entity) == 4 else None, start, end, label


class MembersCopies:
    """Keeps one copy of each example: the one with the most relations and then entities, or else the first."""

    def __init__(self, omissions: Omissions) -> None:
        self._omissions = omissions
        self._kept: dict[Hashable, Row] = {}
        self.count = 0

    def add(self, place: str, record: Record) -> None:
        self.count += 1
        # A file that was made for import has no ids, and no copies.
        key = (repr(record["id"]), record["text"]) if "id" in record else self.count
        copy = Row(place, record)
        if key not in self._kept:
            self._kept[key] = copy
            return
        self._kept[key], other = sorted(
            [self._kept[key], copy], key=lambda row: (-len(row.value["relations"]), -len(row.value["entities"]))
        )
        with self._omissions.at(other.place):
            if other.value["entities"]:
                self._omissions["further annotations of an example (the fullest is kept)"] += 1
            else:
                self._omissions["copies of an example that a member left untouched"] += 1

    def finish(self) -> Iterator[Record]:
        return (row.value for row in self._kept.values())

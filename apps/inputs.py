"""Makes what was read fit for the pipeline, so that no input stops the others and no field is lost."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mrc_ere.documents.reading import error_record
from mrc_ere.records_mrc_ere import InputError, Record, check_text, read_given
from mrc_ere.storage.files import Row

if TYPE_CHECKING:
    from mrc_ere.extractor_mrc_ere import Extractor

# Each list of a result, with a key by which its items are told from a user's own values.
_RESULT_LISTS = {"entities": "start", "references": "start", "relations": "head"}


class InputChecker:
    """Turns rows into the pipeline's inputs.

    Args:
        given_for: The extractor that takes the rows' entities as given. Without it they are dropped.
    """

    def __init__(self, given_for: "Extractor | None") -> None:
        self._given_for = given_for
        self._renamed: set[str] = set()

    def check(self, row: Row, file_id: str | None) -> Record:
        """A bad input becomes an empty text with an error, which keeps its place in the output."""
        try:
            if isinstance(row.value, InputError):
                raise row.value
            check_text(row.value)
            if self._given_for and read_given(row.value, self._given_for.match_type) is None:
                raise InputError("--given-entities needs 'entities' in each record")
            return self._make_room(row.value)
        except InputError as error:
            return error_record(row, error, file_id)

    def _make_room(self, fields: Mapping[str, Any]) -> Record:
        """Drop earlier annotations, and rename a field of the user's own that has the name of a result's field."""
        record = {}
        for name, value in fields.items():
            if name not in (*_RESULT_LISTS, "complete", "error") or self._is_given(name, fields):
                record[name] = value
            elif not _is_annotation(name, fields):
                record[self._rename(name, fields)] = value
        return record

    def _is_given(self, name: str, fields: Mapping[str, Any]) -> bool:
        """Given entities stay, and so does the mark that they are not all."""
        return bool(self._given_for) and (name == "entities" or (name == "complete" and _is_annotation(name, fields)))

    def _rename(self, name: str, fields: Mapping[str, Any]) -> str:
        renamed = f"original_{name}"
        while renamed in fields:
            renamed = f"original_{renamed}"
        if renamed not in self._renamed:
            warnings.warn(f"the input's {name!r} is kept as {renamed!r}, since results use that name", stacklevel=2)
        self._renamed.add(renamed)
        return renamed


def _is_annotation(name: str, fields: Mapping[str, Any]) -> bool:
    value = fields.get(name)
    if name in _RESULT_LISTS:
        return isinstance(value, list) and all(isinstance(v, Mapping) and _RESULT_LISTS[name] in v for v in value)
    annotated = _is_annotation("entities", fields) or _is_annotation("relations", fields)
    return annotated and (value is None or (name == "complete" and isinstance(value, bool)))

"""Gives one spelling to labels that differ only in letter case or separators, such as works_for and Works-For."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from mrc_ere.records_mrc_ere import Record, Span

# Only between words: the hyphen in "CD4-" or "1-2" has a meaning.
_SEPARATORS = re.compile(r"(?<=[^\W_])[\s_:/.-]+(?=[^\W\d_])|(?<=[^\W\d_])[\s_:/.-]+(?=\d)")


def unify_labels(splits: Mapping[str, Iterable[Record]]) -> dict[str, list[Record]]:
    """The splits' checked records with one spelling for each label: the first that occurs, in the splits' order."""
    spellings = Spellings()
    return {name: list(map(spellings.unify, records)) for name, records in splits.items()}


class Spellings:
    """Remembers the first spelling of each label. Types, relations, statuses and qualifiers are kept apart."""

    def __init__(self) -> None:
        self._first: dict[str, dict[str, str]] = defaultdict(dict)

    def unify(self, record: Record) -> Record:
        """The record under the first spellings. What it then states twice, it keeps once."""
        unified = {**record, "relations": list(map(self._relation, record["relations"]))}
        for key in "entities", "references":
            if record.get(key):
                unified[key] = list(map(self._span, record[key]))
        if record.get("unannotated"):
            unified["unannotated"] = list(map(self._unannotated, record["unannotated"]))
        if unified["entities"] != record["entities"]:
            unified["entities"] = list({Span.of(entity): entity for entity in unified["entities"]}.values())
        if unified["relations"] != record["relations"]:
            unified["relations"] = list({_statement(relation): relation for relation in unified["relations"]}.values())
        return unified

    def _spell(self, kind: str, label: str) -> str:
        key = _key(label)
        return self._first[kind].setdefault(key, self._first["unannotated"].get(key, label))

    def _unannotated(self, label: str) -> str:
        """It may name a type or a relation, and one that is still to come."""
        key = _key(label)
        known = [self._first[kind][key] for kind in ("relation", "type") if key in self._first[kind]]
        if not known:
            return self._spell("unannotated", label)
        return label if label in known else known[0]

    def _span(self, span: dict[str, Any]) -> dict[str, Any]:
        return {**span, "label": self._spell("type", span["label"])} if span.get("label") else span

    def _relation(self, relation: Record) -> Record:
        unified = {**relation, "label": self._spell("relation", relation["label"])}
        for side in "head", "tail", "head_reference", "tail_reference":
            if relation.get(side):
                unified[side] = self._span(relation[side])
        if relation.get("status"):
            unified["status"] = self._spell("status", relation["status"])
        if relation.get("qualifiers"):
            unified["qualifiers"] = {
                self._spell("qualifier", name): self._span(span) for name, span in relation["qualifiers"].items()
            }
        return unified


@lru_cache(maxsize=4096)
def _key(label: str) -> str:
    return _SEPARATORS.sub("", unicodedata.normalize("NFC", label.strip())).casefold()


def _statement(relation: Record) -> str:
    parts = "head", "label", "tail", "status", "qualifiers", "head_reference", "tail_reference"
    return repr([relation.get(part) for part in parts])

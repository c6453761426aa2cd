"""Tasks with predictions, to import into Label Studio and correct."""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TextIO

from mrc_ere.data_scripts.formats import label_studio_names as names
from mrc_ere.data_scripts.formats.attributes import STATUSES
from mrc_ere.graph.formats.markup import escape
from mrc_ere.graph.graph import Graph
from mrc_ere.records_mrc_ere import Record, Span

from .listings import other_fields, to_json

_SIDES = "head", "tail"


def write_label_studio(records: Iterable[Record], file: TextIO, graph: Graph) -> None:
    interface = _Interface()
    file.write("[")
    for number, record in enumerate(records):
        result = _Prediction(record).result
        interface.take(record, result)
        data = {name: record[name] for name in ("id", "text") if name in record} | other_fields(record)
        data.pop("references", None)
        task = {"data": data, "predictions": [{"model_version": "mrc-ere", "result": result}]}
        file.write((",\n" if number else "\n") + to_json(task))
    file.write("\n]\n")
    print(f"Give the project this labelling interface:\n{interface}", file=sys.stderr)


class _Prediction:
    """A record as Label Studio's `result`: regions, which are labelled spans, and arrows between them."""

    def __init__(self, record: Record) -> None:
        self._regions: list[dict[str, Any]] = []
        self._ids: dict[tuple[int, int, str, Hashable], str] = {}
        # Label Studio keeps one arrow for a pair of regions, which may have several labels.
        self._arrows: dict[tuple[str, str], dict[str, None]] = {}
        references = record.get("references") or []
        self._reference_at = {(reference["start"], reference["end"]): reference for reference in references}
        self._entities = {Span.of(entity) for entity in record["entities"]}

        for entity in record["entities"]:
            self._entity(entity)
        self._add_relations(record["relations"])
        is_linked = self._add_coreference(record["entities"], references)
        arrows = [
            {"type": "relation", "from_id": head, "to_id": tail, "direction": "right", "labels": list(labels)}
            for (head, tail), labels in self._arrows.items()
        ]
        choice = {"from_name": "coreference", "to_name": "text", "type": "choices"}
        choices = [{"id": "linked", **choice, "value": {"choices": [names.LINKED_CHOICE]}}] if is_linked else []
        self.result = self._regions + arrows + choices

    def _add_relations(self, relations: list[Record]) -> None:
        def pair(relation: Record) -> Hashable:
            ends = (relation.get(f"{side}_reference") or relation[side] for side in _SIDES)
            return relation["label"], frozenset((end["start"], end["end"]) for end in ends)

        statements = Counter(map(pair, relations))
        qualified = {pair(relation) for relation in relations if _qualifiers_of(relation)}
        for number, relation in enumerate(relations):
            # A qualifier finds its relation by the label and the two ends. Where those repeat, each gets its own tail.
            needs_copy = statements[pair(relation)] > 1 and pair(relation) in qualified
            head, tail = (
                self._argument(relation, "head"),
                self._argument(relation, "tail", number if needs_copy else None),
            )
            self._draw(head, tail, names.relation_label(relation["label"], relation.get("status")))
            for name, span in _qualifiers_of(relation).items():
                qualifier = self._region(span, names.qualifier_label(name, span.get("label")), number)
                for end in head, tail:
                    self._draw(qualifier, end, names.qualifies_label(relation["label"]))

    def _argument(self, relation: Record, side: str, copy: int | None = None) -> str:
        """The region at which the relation's arrow ends: the words that its sentence uses."""
        name = relation[side]
        if words := relation.get(f"{side}_reference"):
            reference = self._reference_at.get((words["start"], words["end"]), {**words, "label": name["label"]})
            return self._reference(reference, self._entity(name), copy)
        if Span.of(name) not in self._entities and (reference := self._reference_at.get(Span.of(name)[:2])):
            return self._reference(reference, None, copy)
        return self._entity(name, copy)

    def _add_coreference(self, entities: list[Record], references: list[Record]) -> bool:
        """Link each mention to its referent's name before it, which keeps arrows short. Says if any has a referent."""
        regions_at: dict[tuple[int, int], list[str]] = {}
        for (start, end, label, _), region in self._ids.items():
            if names.REFERENCE.fullmatch(label):
                regions_at.setdefault((start, end), []).append(region)
        resolved = {head for (head, _), labels in self._arrows.items() if names.SAME_AS in labels}

        anchors: dict[int, str] = {}
        for entity in entities:
            if (referent := entity.get("referent")) is not None:
                if referent in anchors:
                    self._draw(self._entity(entity), anchors[referent], names.SAME_AS)
                anchors[referent] = self._entity(entity)
        for reference in references:
            for region in regions_at.get((reference["start"], reference["end"])) or [self._reference(reference, None)]:
                if (referent := reference.get("referent")) is not None:
                    anchor = anchors.setdefault(referent, region)
                    if region not in resolved and anchor != region:
                        self._draw(region, anchor, names.SAME_AS)
        return bool(anchors)

    def _entity(self, span: Mapping[str, Any], copy: int | None = None) -> str:
        return self._region(span, names.entity_label(span["label"]), copy)

    def _reference(self, span: Mapping[str, Any], name: str | None, copy: int | None = None) -> str:
        """A reference has a region for each name that it stands for."""
        region = self._region(span, names.reference_label(span.get("label")), (name, copy))
        if name:
            self._draw(region, name, names.SAME_AS)
        return region

    def _region(self, span: Mapping[str, Any], label: str, copy: Hashable) -> str:
        """The region's id. Regions with the same words and label are one, unless `copy` differs."""
        key = span["start"], span["end"], label, copy
        if key not in self._ids:
            self._ids[key] = f"s{len(self._ids)}"
            value = {"start": span["start"], "end": span["end"], "text": span["text"], "labels": [label]}
            region = {"id": self._ids[key], "from_name": "label", "to_name": "text", "type": "labels", "value": value}
            self._regions.append(region if span.get("score") is None else {**region, "score": span["score"]})
        return self._ids[key]

    def _draw(self, head: str, tail: str, label: str) -> None:
        self._arrows.setdefault((head, tail), {})[label] = None


def _qualifiers_of(relation: Record) -> dict[str, Any]:
    return {name: span for name, span in (relation.get("qualifiers") or {}).items() if span}


class _Interface:
    """The labels in the tasks, and those that a correction may need. Label Studio drops any that it does not list."""

    def __init__(self) -> None:
        self._span_labels: set[str] = set()
        self._arrow_labels: set[str] = set()
        self._types: set[str] = set()
        self._relations: set[str] = set()
        self._statuses: set[str] = set()
        self._has_qualifiers = self._has_coreference = False

    def take(self, record: Record, result: list[dict[str, Any]]) -> None:
        for item in result:
            if item["type"] == "labels":
                self._span_labels.update(item["value"]["labels"])
            elif item["type"] == "relation":
                self._arrow_labels.update(item["labels"])
            else:
                self._has_coreference = True
        self._types.update(entity["label"] for entity in record["entities"] if entity["label"])
        for relation in record["relations"]:
            self._relations.add(relation["label"])
            self._has_qualifiers |= bool(_qualifiers_of(relation))
            if status := relation.get("status"):
                self._statuses.update(STATUSES if status in STATUSES else [status])

    def __str__(self) -> str:
        span_labels, arrow_labels = set(self._span_labels), self._arrow_labels | self._relations
        arrow_labels |= {names.relation_label(label, status) for label in self._relations for status in self._statuses}
        if self._has_qualifiers:
            arrow_labels.update(map(names.qualifies_label, self._relations))
        if self._has_coreference:
            arrow_labels.add(names.SAME_AS)
            span_labels.update(map(names.reference_label, self._types))
        parts = [
            f"<Relations>{_tags('Relation', arrow_labels)}</Relations>",
            f'<Labels name="label" toName="text">{_tags("Label", span_labels)}</Labels>',
            '<Text name="text" value="$text"/>',
        ]
        if self._has_coreference:
            choice = _tags("Choice", [names.LINKED_CHOICE])
            parts.append(f'<Choices name="coreference" toName="text" choice="multiple">{choice}</Choices>')
        return "<View>\n" + "".join(f"  {part}\n" for part in parts) + "</View>"


def _tags(name: str, labels: Iterable[str]) -> str:
    """Plain labels come first, as the first ones get the hot keys."""
    ordered = sorted(labels, key=lambda label: (label.startswith("("), label))
    return "".join(f'<{name} value="{escape(label)}"/>' for label in ordered)

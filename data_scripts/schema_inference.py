"""Finds the schema that annotated records imply."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from mrc_ere.labels_mrc_ere import match_labels
from mrc_ere.records_mrc_ere import Record, Span, located
from mrc_ere.schema_mrc_ere import Schema, SchemaSource, label_words, read_sections, sort_labels


def mentions_of(record: Record) -> list[Span]:
    """What the first turn should find: the entities, typed arguments, and heads that are no entities."""
    spans = [Span.of(entity) for entity in record["entities"] if entity["label"] is not None]
    for relation in record["relations"]:
        spans.append(Span.of(relation["head"]))
        if relation["tail"]["label"] is not None:
            spans.append(Span.of(relation["tail"]))
    return sorted(dict.fromkeys(spans), key=lambda span: span[:2])


def infer_schema(
    records: Sequence[Record], overrides: SchemaSource | None = None, known: Schema | None = None
) -> Schema:
    """The records' types and relations, with the argument types seen and questions made from the labels' words.

    Args:
        records: Annotated texts.
        overrides: A schema whose settings win. A section that it lists decides which labels there are.
        known: The schema of a model that training continues from. A label that means one of its keeps the wordings.
    """
    types = {span.label for record in records for span in mentions_of(record) if span.label is not None}
    pairs: dict[str, set[tuple[int, Span, Span]]] = defaultdict(set)
    declared_symmetric = set()
    for index, record in enumerate(records):
        for relation in record["relations"]:
            if relation.get("symmetric"):
                declared_symmetric.add(relation["label"])
            pairs[relation["label"]].add((index, Span.of(relation["head"]), Span.of(relation["tail"])))

    known = Schema(_kept(types, known.entities), _kept(pairs, known.relations)) if known else Schema({}, {})
    entities, relations = _name(types, known.entities), _name(pairs, known.relations)
    for label, found in pairs.items():
        relations[label]["head"] = sort_labels(head.label for _, head, _ in found)
        relations[label]["tail"] = sort_labels(tail.label for _, _, tail in found)
        mirrored = len(found) >= 10 and all((index, tail, head) in found for index, head, tail in found)
        if mirrored or label in declared_symmetric:
            relations[label]["symmetric"] = True
    inferred = Schema.parse({"entities": entities, "relations": relations}, known)
    if overrides is None:
        return inferred
    with located("schema" if isinstance(overrides, dict) else str(overrides)):
        lists_relations = "relations" in (sections := read_sections(overrides))
    return Schema.parse(overrides if lists_relations else {**sections, "relations": list(relations)}, inferred)


def _kept(labels: Iterable[str], known: dict[str, Any]) -> dict[str, Any]:
    """A narrower type, such as a company, starts best as the known type that holds it."""
    listed: dict[str, dict[str, Any]] = {label: {} for label in labels}
    meant = match_labels(listed, known, or_wider=True) | match_labels(listed, known)
    return {label: known[found] for label, found in meant.items()}


def _name(labels: Iterable[str], known: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Give each new label a name of its own: labels that are worded alike would get the same answers."""
    settings: dict[str, dict[str, Any]] = {}
    taken = {known[label].name for label in labels if label in known}
    for label in sorted(labels):
        name, number = label_words(label), 1
        while name in taken:
            number += 1
            name = f"{label_words(label)} {number}"
        settings[label] = {} if label in known else {"name": name}
        taken.add(name)
    return settings

"""Finds the schema that annotated records imply."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from mrc_ere.labels_mrc_ere import match_labels
from mrc_ere.records_mrc_ere import Label, Record, Span, located, qualifiers_of, stated_triple
from mrc_ere.schema_mrc_ere import (
    REFERENCE_WORDINGS,
    Schema,
    SchemaSource,
    fill_name,
    label_words,
    read_sections,
    sort_labels,
)


def references_of(record: Record) -> set[Span]:
    listed = {Span.of(reference) for reference in record.get("references") or ()}
    return listed | {
        stated
        for relation in record["relations"]
        for side, stated in zip(("head", "tail"), stated_triple(relation)[::2], strict=True)
        if relation.get(f"{side}_reference")
    }


def mentions_of(record: Record) -> list[Span]:
    """What the first turn should find: entities, references, qualifiers, and all arguments but untyped tails."""
    spans = [Span.of(entity) for entity in record["entities"] if entity["label"] is not None]
    spans += sorted(span for span in references_of(record) if span.label is not None)
    for relation in record["relations"]:
        head, _, tail = stated_triple(relation)
        spans += [head, *qualifiers_of(relation).values(), *([] if tail.label is None else [tail])]
    return sorted(dict.fromkeys(spans), key=lambda span: span.offsets)


def infer_schema(
    records: Sequence[Record], overrides: SchemaSource | None = None, known: Schema | None = None, or_wider: bool = True
) -> Schema:
    """The records' types and relations, with the argument types seen and questions made from the labels' words.

    Args:
        records: Annotated texts.
        overrides: A schema whose settings win. A section that it lists decides which labels there are.
        known: The schema of a model that training continues from. A label that means one of its keeps the wordings.
        or_wider: Whether a narrower type does too, as it should unless the model keeps the wider one.
    """
    types = {span.label for record in records for span in mentions_of(record) if span.label is not None}
    pairs: dict[str, set[tuple[int, Span, Span]]] = defaultdict(set)
    statuses: dict[str, set[str]] = defaultdict(set)
    qualifiers: dict[str, dict[str, set[Label]]] = defaultdict(lambda: defaultdict(set))
    declared_symmetric = set()
    for index, record in enumerate(records):
        for relation in record["relations"]:
            if relation.get("symmetric"):
                declared_symmetric.add(relation["label"])
            pairs[relation["label"]].add((index, Span.of(relation["head"]), Span.of(relation["tail"])))
            statuses[relation["label"]].update(filter(None, [relation.get("status")]))
            for name, span in qualifiers_of(relation).items():
                qualifiers[relation["label"]][name].add(span.label)

    known = known or Schema({}, {})
    known = Schema(_kept(types, known.entities, or_wider), _kept(pairs, known.relations, or_wider))
    entities, relations = _name(types, known.entities), _name(pairs, known.relations)
    referable = {span.label for record in records for span in references_of(record)}
    for label, settings in entities.items():
        learned = label in known.entities and known.entities[label].reference_questions
        wordings = learned or fill_name(REFERENCE_WORDINGS, settings.get("name") or known.entities[label].name)
        settings["reference_questions"] = wordings if label in referable else ()
    for label, found in pairs.items():
        if statuses[label] and label in known.relations:
            statuses[label].update(known.relations[label].statuses)
        # A model always chooses one, so a lone status would be given to every triple.
        relations[label]["statuses"] = sorted(statuses[label]) if len(statuses[label]) > 1 else []
        relations[label]["qualifiers"] = {name: {"types": list(types)} for name, types in qualifiers[label].items()}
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


def _kept(labels: Iterable[str], known: dict[str, Any], or_wider: bool) -> dict[str, Any]:
    """A narrower type, such as a company, starts best as the known type that holds it."""
    listed: dict[str, dict[str, Any]] = {label: {} for label in labels}
    meant = match_labels(listed, known, or_wider) | match_labels(listed, known)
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

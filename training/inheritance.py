"""Lets a model learn from new records without forgetting the labels that it has.

The new schema holds the labels of both. The new records say nothing about the inherited ones, which training rehearses
on texts that the model labelled before it changed.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from mrc_ere.data_scripts.schema_inference import mentions_of
from mrc_ere.default_model import rehearsal_texts
from mrc_ere.labels_mrc_ere import NEW_TYPE_WORDINGS, as_new_relation, match_labels
from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.pipeline_mrc_ere import RelationExtractionPipeline
from mrc_ere.records_mrc_ere import Label, Record, Span, Triple, stated_triple
from mrc_ere.runtime_mrc_ere import fastest_precision
from mrc_ere.schema_mrc_ere import EntityType, RelationType, Schema, fill_name, sort_labels

Item = TypeVar("Item", Span, Triple)

_MENTIONS: tuple[str, ...] = ("entities", "references")
_MOST_OWN_TEXTS = 500
_SUSPICIOUS_SCORE = 0.15
# An inherited label overlaps a new one if the model gives it to this share of the new one's examples.
_OVERLAPPING_SHARE = 0.2
# Records that hold this share of the model's own triples are its corrected output.
_CORRECTED_SHARE = 0.5


@dataclass
class Inheritance:
    """What the trainer needs to keep a model's earlier labels.

    Attributes:
        own: The labels of the new records.
        unannotated: The inherited labels that those records say nothing about.
        rehearsal: Records with the model's earlier answers.
    """

    own: Schema
    unannotated: list[str]
    rehearsal: list[Record]


def inherit(model: MrcEreModel, records: Sequence[Record], own: Schema, on_request: bool, english: bool) -> Inheritance:
    """Give a trained model the labels of `own` beside those that it has.

    Args:
        on_request: Whether the inherited labels are returned only if a schema names them.
        english: Whether the model reads English, so that the bundled texts can be rehearsed.
    """
    config, trained = model.config, model.questionnaire.schema
    types, relations = _renaming(own.entities, trained.entities), _renaming(own.relations, trained.relations)
    earlier = _renamed(trained, types, relations)
    kept_types, kept_relations = earlier.entities.keys() - own.entities, earlier.relations.keys() - own.relations

    sample = random.Random(0).sample(list(records), min(len(records), _MOST_OWN_TEXTS))
    texts = [record["text"] for record in sample]
    if kept_types or kept_relations or model.matcher:
        texts += rehearsal_texts() if english else []
    extract = RelationExtractionPipeline(model, precision=fastest_precision(model.device), device=model.device)
    found = extract(texts, schema=trained.to_dict(), resolve=False, check_language=False)
    found = [_relabelled(record, types, relations) for record in found]
    on_own, on_others = found[: len(sample)], found[len(sample) :]

    new_types, new_relations = own.entities.keys() - earlier.entities, own.relations.keys() - earlier.relations
    like_types = _overlaps(new_types, map(mentions_of, sample), map(mentions_of, on_own), _same_span)
    like_relations = _overlaps(new_relations, map(_triples, sample), map(_triples, on_own), _same_pair)
    wider = {types.get(narrow, narrow): types.get(wide, wide) for narrow, wide in config.wider_types.items()}
    wider |= {label: wider.get(like[0], like[0]) for label, like in like_types.items() if like}

    suspected = _suspect(extract, own, new_types, new_relations, texts[len(sample) :])

    was_on_request = {relations[label] for label in config.on_request if label in relations}
    is_corrected = _are_corrections(sample, on_own, was_on_request)
    config.wider_types = wider
    config.on_request = sorted(kept_relations if on_request else kept_relations & was_on_request)
    config.types_on_request = sorted(kept_types if on_request else kept_types.intersection(config.types_on_request))
    config.implied_by = {
        relations[label]: [[_renamed_step(step, relations) for step in chain] for chain in chains]
        for label, chains in config.implied_by.items()
        if not on_request and (is_corrected or relations[label] in kept_relations)
    }
    schema = _merged(own, earlier, wider)
    model.set_schema(schema)

    unannotated = sorted(kept_relations & was_on_request if is_corrected else kept_types | kept_relations)
    overlaps = like_types | like_relations
    rehearsal = [_without_new(record, overlaps, labels) for record, labels in zip(on_others, suspected, strict=True)]
    if not is_corrected and (kept_types or kept_relations):
        rehearsal += [_beside_gold(record, gold, own, schema) for record, gold in zip(on_own, sample, strict=True)]
    return Inheritance(own, unannotated, rehearsal)


def _renaming(own: Mapping[str, Any], trained: Mapping[str, Any]) -> dict[str, str]:
    """Each trained label's key from now on: that of the new label that means it, or else its own."""
    meant = match_labels({label: {"name": entry.name} for label, entry in own.items()}, trained)
    return {label: label for label in trained} | {known: label for label, known in meant.items() if known not in own}


def _renamed_step(step: str, relations: Mapping[str, str]) -> str:
    return f"-{relations[step[1:]]}" if step.startswith("-") else relations[step]


def _renamed(schema: Schema, types: Mapping[str, str], relations: Mapping[str, str]) -> Schema:
    def moved(labels: Iterable[Label]) -> tuple[Label, ...]:
        return sort_labels(label and types[label] for label in labels)

    return Schema(
        {types[label]: entity for label, entity in schema.entities.items()},
        {
            relations[label]: replace(
                relation,
                head=moved(relation.head),
                tail=moved(relation.tail),
                qualifiers={name: replace(q, types=moved(q.types)) for name, q in relation.qualifiers.items()},
            )
            for label, relation in schema.relations.items()
        },
    )


def _merged(own: Schema, earlier: Schema, wider: Mapping[str, str]) -> Schema:
    """A label of both has the new wordings, and all references, argument types and follow-ups of either."""

    def with_narrower(labels: tuple[Label, ...]) -> tuple[Label, ...]:
        return sort_labels([*labels, *(narrow for narrow, wide in wider.items() if wide in labels)])

    def entity(new: EntityType, old: EntityType) -> EntityType:
        return replace(new, reference_questions=new.reference_questions or old.reference_questions)

    def relation(new: RelationType | None, old: RelationType) -> RelationType:
        qualifiers = {name: replace(q, types=with_narrower(q.types)) for name, q in old.qualifiers.items()}
        old = replace(old, head=with_narrower(old.head), tail=with_narrower(old.tail), qualifiers=qualifiers)
        if new is None:
            return old
        for name, asked in new.qualifiers.items():
            qualifiers[name] = replace(asked, types=sort_labels(asked.types + qualifiers.get(name, asked).types))
        heads, tails = sort_labels(new.head + old.head), sort_labels(new.tail + old.tail)
        return replace(new, head=heads, tail=tails, statuses=old.statuses | new.statuses, qualifiers=qualifiers)

    entities = {label: entity(own.entities.get(label, old), old) for label, old in earlier.entities.items()}
    relations = {label: relation(own.relations.get(label), old) for label, old in earlier.relations.items()}
    return Schema.parse(Schema(own.entities | entities, own.relations | relations).to_dict())


def _relabelled(record: Record, types: Mapping[str, str], relations: Mapping[str, str]) -> Record:
    def span(mention: Record) -> Record:
        return {**mention, "label": mention["label"] and types[mention["label"]]}

    def triple(relation: Record) -> Record:
        arguments = {side: span(relation[side]) for side in ("head", "tail")}
        qualifiers = relation.get("qualifiers") and {name: span(own) for name, own in relation["qualifiers"].items()}
        return {**relation, **arguments, "label": relations[relation["label"]], "qualifiers": qualifiers}

    mentions = {kind: list(map(span, record[kind])) for kind in _MENTIONS if kind in record}
    return {"text": record["text"], **mentions, "relations": list(map(triple, record["relations"]))}


def _triples(record: Record) -> list[Triple]:
    return list(map(stated_triple, record["relations"]))


def _same_span(one: Span, other: Span) -> bool:
    return one.gap(other) < 0


def _same_pair(one: Triple, other: Triple) -> bool:
    return any(_same_span(one.head, way.head) and _same_span(one.tail, way.tail) for way in (other, other.reversed()))


def _overlaps(
    labels: Iterable[str],
    gold: Iterable[list[Item]],
    predicted: Iterable[list[Item]],
    same: Callable[[Item, Item], bool],
) -> dict[str, list[str]]:
    """For each new label the inherited ones that the model finds in its place, the commonest first."""
    totals, counts = Counter[Label](), defaultdict[Label, Counter[str]](Counter)
    for annotated, found in zip(gold, predicted, strict=True):
        for item in annotated:
            totals[item.label] += 1
            counts[item.label].update(sorted({other.label for other in found if other.label and same(item, other)}))
    return {
        label: [other for other, count in counts[label].most_common() if count >= _OVERLAPPING_SHARE * totals[label]]
        for label in labels
    }


def _are_corrections(records: Sequence[Record], found: Sequence[Record], hidden: set[str]) -> bool:
    """In corrected output, a triple that is missing was struck out. In other records, nobody looked for it."""
    agreed = [
        any(triple.label == own.label and _same_pair(triple, own) for own in _triples(record))
        for record, predicted in zip(records, found, strict=True)
        for triple in _triples(predicted)
        if triple.label not in hidden
    ]
    return bool(agreed) and sum(agreed) >= _CORRECTED_SHARE * len(agreed)


def _labels_in(record: Record) -> set[str]:
    return {item["label"] for kind in (*_MENTIONS, "relations") for item in record.get(kind, ())}


def _suspect(
    extract: RelationExtractionPipeline, own: Schema, types: set[str], relations: set[str], texts: list[str]
) -> list[set[str]]:
    """The new labels that each text may have an example of, as far as the model can tell from their names."""
    if not (extract.model.matcher and (types or relations)):
        return [set() for _ in texts]
    schema: dict[str, dict[str, Any]] = {
        "entities": {label: {"name": entity.name} for label, entity in own.entities.items()},
        "relations": {
            label: as_new_relation(relation.name) | {"head": relation.head, "tail": relation.tail}
            for label, relation in own.relations.items()
            if label in relations
        },
    }
    for label in types:
        # A question keeps a type from meaning a trained one, or from being refused as a misspelt one.
        schema["entities"][label]["questions"] = fill_name(NEW_TYPE_WORDINGS, own.entities[label].name)
    found = extract(texts, schema=schema, threshold=_SUSPICIOUS_SCORE, resolve=False, check_language=False)
    return [_labels_in(record) for record in found]


def _without_new(record: Record, overlaps: Mapping[str, list[str]], suspected: set[str]) -> Record:
    """A text of another source is taken to have no example of a new label, unless it seems to, or has one like it."""
    present = _labels_in(record)
    return {
        **record,
        "unannotated": [label for label, like in overlaps.items() if label in suspected or present & {*like}],
    }


def _beside_gold(found: Record, gold: Record, own: Schema, schema: Schema) -> Record:
    """What the model finds of the inherited labels in a new record's text, on that record's own mentions."""
    annotated = [span for span in mentions_of(gold) if span.label]
    at = {span.offsets: span for span in annotated}

    def settled(mention: Record) -> Record | None:
        span = Span.of(mention)
        if span.offsets in at:
            return {**mention, "label": at[span.offsets].label}
        return None if any(_same_span(span, other) for other in annotated) else mention

    relations = []
    for relation in found["relations"]:
        head, tail, allowed = settled(relation["head"]), settled(relation["tail"]), schema.relations[relation["label"]]
        fits = head and tail and head["label"] in allowed.head and tail["label"] in allowed.tail
        if fits and relation["label"] not in own.relations:
            relations.append({**relation, "head": head, "tail": tail, "qualifiers": None})
    mentions = {kind: list(filter(None, map(settled, found[kind]))) for kind in _MENTIONS if kind in found}
    return {"text": found["text"], **mentions, "relations": relations, "unannotated": [*own.entities, *own.relations]}

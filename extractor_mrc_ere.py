"""Puts one caller's schema to a model: trained labels to its usual reader, and new ones to what it has for those."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from .decoding_mrc_ere import MentionTable, place_entities
from .interview_mrc_ere import Interview, Listener, Request, Steps
from .labels_mrc_ere import find_meant, find_routes
from .new_labels_mrc_ere import AskedLabels, MatchedLabels
from .readers_mrc_ere import Encode
from .records_mrc_ere import SURE_SCORE, FoundEntity, FoundRelation, InputError, Label, Span, suggest
from .schema_mrc_ere import Schema
from .windows_mrc_ere import Window

if TYPE_CHECKING:
    from .modeling_mrc_ere import MrcEreModel

# A triple is hidden only by ones that are about as sure.
_PREMISE_MARGIN = 0.2
# A batch is read for all new types at once.
MAX_NEW_TYPES = 200
MAX_NEW_WORDINGS = 4_000


class WindowContent(NamedTuple):
    """What one window holds, under the caller's labels."""

    entities: list[FoundEntity]
    relations: list[FoundRelation]


class Extractor:
    """Interviews windows for the labels of `schema`, or without one for those that the model returns by default."""

    def __init__(
        self, model: "MrcEreModel", encode: Encode, schema: Schema | None, listener: Listener | None = None
    ) -> None:
        self.config, self._trained = model.config, model.questionnaire.schema
        self._implied_by = self.config.implied_by if schema is None else {}
        if schema is None:
            shown = {label: r for label, r in self._trained.relations.items() if label not in self.config.on_request}
            schema = _without_types(replace(self._trained, relations=shown), self.config.types_on_request)
        self.schema = schema
        self._routes = find_routes(schema, self._trained, self.config.answers_new_labels)
        self._type_names: dict[Label, str] = {known: label for label, known in self._routes.types.items()}
        for narrow, wide in self.config.wider_types.items():
            if wide in self._type_names:
                self._type_names.setdefault(narrow, self._type_names[wide])
        self._relation_names = defaultdict(list)
        for label, known in self._routes.relations.items():
            self._relation_names[known].append(label)

        # Types compete for words and inform the relations, so all of them are asked.
        self._usual = Interview(model, model.questionnaire, encode, listener, self._relation_names)
        self.pieces_per_pass = self._usual.prepared.pieces_per_pass

        types = {label: entity for label, entity in schema.entities.items() if label not in self._routes.types}
        relations = {
            label: replace(relation, statuses={}, qualifiers={})
            for label, relation in schema.relations.items()
            if label not in self._routes.relations
        }
        if len(types) > MAX_NEW_TYPES:
            raise InputError(f"the schema has {len(types):,} new entity types; the limit is {MAX_NEW_TYPES}")
        count = sum(len(e.questions) for e in types.values()) + sum(len(r.questions) for r in relations.values())
        if count > MAX_NEW_WORDINGS:
            raise InputError(f"the schema has {count:,} new labels and questions; the limit is {MAX_NEW_WORDINGS:,}")
        self._new: AskedLabels | MatchedLabels | None = None
        if types or relations:
            kind = MatchedLabels if model.matcher else AskedLabels
            self._new = kind(model, encode, Schema(types, {}), replace(schema, relations=relations))
        # What the encoder reads beside each window.
        self.label_pieces = sum(map(len, self._new.labels)) if self._new else 0

    def match_type(self, label: str) -> str:
        """The type that a given entity's label means."""
        is_only_trained = label in self._trained.entities and label not in self.schema.entities
        if not is_only_trained and (wanted := find_meant(label, self.schema.entities, or_wider=True)):
            return wanted
        if known := find_meant(label, self._trained.entities, or_wider=True):
            return self._type_names.get(known, known)
        hint = suggest(label, self._trained.entities)
        raise InputError(f"unknown entity type {label!r}. {hint} Rename such entities or leave them out.")

    def run(
        self, windows: Sequence[Window], given: Sequence[list[Span] | None], request: Request
    ) -> Steps[list[WindowContent]]:
        """Interview one batch. `given` has for each window the caller's entities in it, or None to find them."""
        as_trained = [spans and list(map(self._as_trained, spans)) for spans in given]
        table = self._usual.find_entities(windows, as_trained, self._new.first_labels if self._new else ())
        relations = yield from self._usual.find_relations(table, request)
        new: list[list[FoundEntity]] = [[] for _ in windows]
        if self._new:
            new, reading = yield from self._new.find_entities(table)

        contents = []
        for known, more, own, stated in zip(table.entities_by_row(), new, given, relations, strict=True):
            entities = self._settle(known, more) if own is None else list(map(FoundEntity, own))
            contents.append(WindowContent(entities, self._rename(self._without_implied(stated), known, entities)))

        if self._new and self._new.questionnaire.relation_topics:
            placed = place_entities(windows, [c.entities for c in contents], self._new.questionnaire.types)
            relations = yield from self._new.find_relations(MentionTable(windows, placed, given, reading), request)
            for content, answers in zip(contents, relations, strict=True):
                content.relations.extend(answers)
        return contents

    def _as_trained(self, span: Span) -> Span:
        return span._replace(label=span.label and self._routes.types.get(span.label, span.label))

    def _as_wanted(self, span: Span) -> Span:
        return span._replace(label=self._type_names.get(span.label))

    def _settle(self, known: list[FoundEntity], new: list[FoundEntity]) -> list[FoundEntity]:
        """The wanted entities. A new type takes a span from a trained one if it scores higher, but cuts none in two."""
        settled = {
            entity.span.offsets: replace(entity, span=self._as_wanted(entity.span))
            for entity in known
            if entity.span.label is None or entity.span.label in self._type_names
        }
        for entity in new:
            others = (other.span for offsets, other in settled.items() if offsets != entity.span.offsets)
            if self.config.nested_entities or all(entity.span.gap(other) >= 0 for other in others):
                # It stays the name or reference that it was, for the linker.
                taken = settled.get(entity.span.offsets, entity)
                if entity.score >= taken.score:
                    settled[entity.span.offsets] = replace(taken, span=entity.span, score=entity.score)
        return [settled[offsets] for offsets in sorted(settled)]

    def _rename(
        self, relations: list[FoundRelation], known: list[FoundEntity], wanted: list[FoundEntity]
    ) -> list[FoundRelation]:
        """Move the trained relations to the wanted labels and entities."""
        known_spans, wanted_spans = ({entity.span for entity in entities} for entities in (known, wanted))
        at = {entity.span.offsets: entity.span for entity in wanted}

        def argument(span: Span) -> Span | None:
            renamed = self._as_wanted(span)
            return renamed if renamed in wanted_spans or span not in known_spans else at.get(span.offsets)

        def qualifiers(relation: FoundRelation, label: str) -> dict[str, Span] | None:
            asked = self.schema.relations[label].qualifiers
            found = (relation.qualifiers or {}).items()
            return {name: at.get(span.offsets, span) for name, span in found if name in asked} if asked else None

        return [
            replace(relation, head=head, label=label, tail=tail, qualifiers=qualifiers(relation, label))
            for relation in relations
            if (head := argument(relation.head)) and (tail := argument(relation.tail))
            for label in self._relation_names[relation.label]
        ]

    def _without_implied(self, relations: list[FoundRelation]) -> list[FoundRelation]:
        """Leave out a triple whose tail can be reached from its head along one of its label's chains of relations.

        The triples of that chain take its score if it is higher, so that no threshold loses the fact.
        """
        steps: dict[tuple[Span, str], list[tuple[Span, FoundRelation]]] = defaultdict(list)
        for relation in relations:
            steps[relation.head, relation.label].append((relation.tail, relation))
            steps[relation.tail, f"-{relation.label}"].append((relation.head, relation))

        def premises_of(relation: FoundRelation) -> list[FoundRelation]:
            lowest = max(SURE_SCORE, relation.score - _PREMISE_MARGIN)
            for chain in self._implied_by.get(relation.label, ()):
                paths: dict[Span, list[FoundRelation]] = {relation.head: []}
                for label in chain:
                    paths = {end: [*paths[at], r] for at in paths for end, r in steps[at, label] if r.score >= lowest}
                if relation.tail in paths:
                    return paths[relation.tail]
            return []

        premises = [premises_of(relation) for relation in relations]
        for relation, own in sorted(zip(relations, premises, strict=True), key=lambda pair: -pair[0].score):
            for premise in own:
                premise.score = max(premise.score, relation.score)
        return [relation for relation, own in zip(relations, premises, strict=True) if not own]


def _without_types(schema: Schema, hidden: Collection[str]) -> Schema:
    def shown(labels: tuple[Label, ...]) -> tuple[Label, ...]:
        return tuple(label for label in labels if label not in hidden)

    return Schema(
        {label: entity for label, entity in schema.entities.items() if label not in hidden},
        {label: replace(r, head=shown(r.head), tail=shown(r.tail)) for label, r in schema.relations.items()},
    )

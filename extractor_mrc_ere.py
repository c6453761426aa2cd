"""Puts one caller's schema to a model: trained labels to its usual reader, and new ones as questions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from .decoding_mrc_ere import MentionTable, place_entities
from .interview_mrc_ere import Interview, Listener, Request, Steps
from .labels_mrc_ere import find_meant, find_routes
from .questions_mrc_ere import Questionnaire
from .readers_mrc_ere import Encode
from .records_mrc_ere import SURE_SCORE, FoundEntity, FoundRelation, InputError, Label, Span, suggest
from .schema_mrc_ere import Schema
from .windows_mrc_ere import Window

if TYPE_CHECKING:
    from .modeling_mrc_ere import MrcEreModel

# A triple is hidden only by ones that are about as sure.
_PREMISE_MARGIN = 0.2
# The two directions of a mutual relation score closer than this.
_DIRECTION_MARGIN = 0.2
# A batch is read for all new types at once.
MAX_NEW_TYPES = 200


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
            schema = replace(self._trained, relations=shown)
        self.schema = schema
        self._routes = find_routes(schema, self._trained, self.config.answers_new_labels)
        self._type_names: dict[Label, str] = {known: label for label, known in self._routes.types.items()}
        self._relation_names = defaultdict(list)
        for label, known in self._routes.relations.items():
            self._relation_names[known].append(label)

        # Types compete for words and inform the relations, so all of them are asked.
        self._usual = Interview(model, model.questionnaire, encode, listener, self._relation_names)
        self.pieces_per_pass = self._usual.prepared.pieces_per_pass

        def asking(labels: Schema) -> Interview:
            entities = {label: replace(entity, reference_questions=()) for label, entity in labels.entities.items()}
            labels = replace(labels, entities=entities)
            return Interview(model, Questionnaire(labels, both_directions=False), encode, new_labels=True)

        types = {label: entity for label, entity in schema.entities.items() if label not in self._routes.types}
        relations = {
            label: replace(relation, statuses={}, qualifiers={})
            for label, relation in schema.relations.items()
            if label not in self._routes.relations
        }
        if len(types) > MAX_NEW_TYPES:
            raise InputError(f"the schema has {len(types):,} new entity types; the limit is {MAX_NEW_TYPES}")
        self._new_types = asking(Schema(types, {})) if types else None
        self._new_relations = asking(replace(schema, relations=relations)) if relations else None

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
        table = self._usual.find_entities(windows, [spans and list(map(self._as_trained, spans)) for spans in given])
        relations = yield from self._usual.find_relations(table, request)

        contents = []
        for row, known in enumerate(table.entities_by_row()):
            new: list[FoundEntity] = []
            if self._new_types and given[row] is None:
                new = self._new_types.find_entities([windows[row]], [None]).entities
                yield
            entities = self._settle(known, new) if given[row] is None else list(map(FoundEntity, given[row] or ()))
            stated = self._without_implied(relations[row])
            contents.append(WindowContent(entities, self._rename(stated, known, entities)))

        if self._new_relations:
            types = self._new_relations.questionnaire.types
            table = MentionTable(windows, place_entities(windows, [c.entities for c in contents], types), given)
            relations = yield from self._new_relations.find_relations(table, request)
            for window, content, answers in zip(windows, contents, relations, strict=True):
                content.relations.extend(_without_misreadings(answers, content.entities, window.text))
        return contents

    def _as_trained(self, span: Span) -> Span:
        return span._replace(label=span.label and self._routes.types.get(span.label, span.label))

    def _as_wanted(self, span: Span) -> Span:
        return span._replace(label=self._type_names.get(span.label))

    def _settle(self, known: list[FoundEntity], new: list[FoundEntity]) -> list[FoundEntity]:
        """The wanted entities. A new type takes a span from a trained one, but cuts none in two."""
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


def _without_misreadings(answers: list[FoundRelation], entities: list[FoundEntity], text: str) -> list[FoundRelation]:
    """Drop the two kinds of false answer that a question in words invites."""
    scores = {answer.triple: answer.score for answer in answers}

    def has_nearer_namesake(head: Span, tail: Span) -> bool:
        """A question cannot tell two mentions of a name apart. Its answer belongs to the nearer one."""
        namesakes = (e.span for e in entities if e.span.label == head.label and e.span.quote(text) == head.quote(text))
        return any(other != tail and other.gap(tail) < head.gap(tail) for other in namesakes)

    def is_backwards(answer: FoundRelation) -> bool:
        """A question about the wrong party often gets a weak answer too, above all in a passive sentence."""
        return scores.get(answer.triple.reversed(), 0) > answer.score + _DIRECTION_MARGIN

    return [answer for answer in answers if not (has_nearer_namesake(answer.head, answer.tail) or is_backwards(answer))]

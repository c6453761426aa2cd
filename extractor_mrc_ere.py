"""Puts a caller's schema to a model: trained labels to its usual reader, and new ones as questions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from .casting_mrc_ere import Cast, place_entities
from .interview_mrc_ere import Findings, Interview, Request, Triple
from .labels_mrc_ere import find_routes, match_type
from .questions_mrc_ere import Questionnaire
from .readers_mrc_ere import Encode
from .records_mrc_ere import InputError, Label, Span
from .schema_mrc_ere import Schema
from .windows_mrc_ere import Window

if TYPE_CHECKING:
    from .modeling_mrc_ere import MrcEreModel

# From this score on, a triple hides those that follow from it. It is fixed, so that a threshold only ever cuts.
_PREMISE_SCORE = 0.5
# The two directions of a mutual relation score closer than this.
_DIRECTION_MARGIN = 0.2
# A batch is read for all new types at once.
MAX_NEW_TYPES = 200


class Extractor:
    """Interviews windows for the labels of `wanted`, or without them for those that the model shows unasked."""

    def __init__(self, model: "MrcEreModel", encode: Encode, wanted: Schema | None) -> None:
        self.config, self._trained = model.config, model.questionnaire.schema
        self._implied_by = self.config.implied_by if wanted is None else {}
        if wanted is None:
            shown = {label: r for label, r in self._trained.relations.items() if label not in self.config.on_request}
            wanted = replace(self._trained, relations=shown)
        self.schema = wanted
        self._routes = find_routes(wanted, self._trained, self.config.answers_new_labels)
        self._type_names: dict[Label, str] = {known: label for label, known in self._routes.types.items()}
        self._relation_names = defaultdict(list)
        for label, known in self._routes.relations.items():
            self._relation_names[known].append(label)

        # Types compete for words and inform the relations, so all of them are asked.
        self._usual = Interview(model, model.questionnaire, encode, relations=self._relation_names)
        self.prepared = self._usual.prepared

        def asking(schema: Schema) -> Interview:
            return Interview(model, Questionnaire(schema, both_directions=False), encode, new_labels=True)

        types = {label: entity for label, entity in wanted.entities.items() if label not in self._routes.types}
        relations = {label: r for label, r in wanted.relations.items() if label not in self._routes.relations}
        if len(types) > MAX_NEW_TYPES:
            raise InputError(f"the schema has {len(types):,} new entity types; the limit is {MAX_NEW_TYPES}")
        self._new_types = asking(Schema(types, {})) if types else None
        self._new_relations = asking(replace(wanted, relations=relations)) if relations else None

    def match_type(self, label: str) -> str:
        """The type that a given entity's label means."""
        if label in self._trained.entities and label not in self.schema.entities:
            return self._type_names.get(label, label)
        with suppress(InputError):
            return match_type(label, self.schema.entities)
        known = match_type(label, self._trained.entities)
        return self._type_names.get(known, known)

    def run(self, windows: Sequence[Window], given: Sequence[list[Span] | None], request: Request) -> list[Findings]:
        """As `Interview.run`, under the wanted labels."""
        threshold = min(request.threshold, _PREMISE_SCORE) if self._implied_by else request.threshold
        known_given = [spans and [self._as_trained(span) for span in spans] for spans in given]
        usual = self._usual.run(windows, known_given, request._replace(threshold=threshold))
        if self._new_types and None in given:
            new_entities = self._new_types.find_entities(windows, given)[0].entities()
        else:
            new_entities = [{} for _ in windows]
        findings = [
            self._rename(found, self._settle(found.entities, new) if spans is None else dict.fromkeys(spans, 1.0))
            for found, new, spans in zip(usual, new_entities, given, strict=True)
        ]
        if self._new_relations:
            members = place_entities(windows, [f.entities for f in findings], self._new_relations.questionnaire.types)
            self._new_relations.find_relations(windows, Cast.of(members, given), None, request, findings)
            for window, found in zip(windows, findings, strict=True):
                found.relations = {
                    triple: score
                    for triple, score in found.relations.items()
                    if triple.label in self._routes.relations
                    or not (_is_echo(triple, found.entities, window.text) or _is_backwards(triple, found.relations))
                }
        if self._implied_by:
            for found in findings:
                implied = _find_implied(found.relations, self._implied_by)
                found.relations = {
                    t: s for t, s in found.relations.items() if s >= request.threshold and t not in implied
                }
        return findings

    def _as_trained(self, span: Span) -> Span:
        return Span(span.start, span.end, span.label and self._routes.types.get(span.label, span.label))

    def _settle(self, known: dict[Span, float], new: dict[Span, float]) -> dict[Span, float]:
        """The wanted entities. A new type takes a span from a trained one, but cuts none in two."""
        settled = {
            span[:2]: (Span(span.start, span.end, self._type_names.get(span.label)), score)
            for span, score in known.items()
            if span.label is None or span.label in self._type_names
        }
        for span, score in new.items():
            cuts = any(start < span.end and span.start < end for start, end in settled.keys() - {span[:2]})
            if self.config.nested_entities or not cuts:
                settled[span[:2]] = span, score
        return dict(settled[offsets] for offsets in sorted(settled))

    def _rename(self, found: Findings, entities: dict[Span, float]) -> Findings:
        """Move the trained relations to the wanted labels and entities."""
        at = {span[:2]: span for span in entities}

        def wanted_for(span: Span) -> Span | None:
            renamed = Span(span.start, span.end, self._type_names.get(span.label))
            return renamed if renamed in entities or span not in found.entities else at.get(span[:2])

        moved = Findings(entities)
        for triple, score in found.relations.items():
            if (head := wanted_for(triple.head)) and (tail := wanted_for(triple.tail)):
                for label in self._relation_names[triple.label]:
                    moved.relations[Triple(head, label, tail)] = score
                    if found.votes:
                        moved.votes[Triple(head, label, tail)] = found.votes[triple]
        return moved


def _is_echo(triple: Triple, entities: Iterable[Span], text: str) -> bool:
    """A question cannot tell two mentions of a name apart. Its answer belongs to the nearer one."""
    head, _, tail = triple
    name = text[head.start : head.end]
    return any(
        other != tail and other.label == head.label and other.gap(tail) < head.gap(tail)
        for other in entities
        if text[other.start : other.end] == name
    )


def _is_backwards(triple: Triple, relations: Mapping[Triple, float]) -> bool:
    """A question about the wrong party often gets a weak answer too, above all in a passive sentence."""
    return relations.get(Triple(triple.tail, triple.label, triple.head), 0) > relations[triple] + _DIRECTION_MARGIN


def _find_implied(relations: Mapping[Triple, float], implied_by: Mapping[str, list[list[str]]]) -> set[Triple]:
    """The triples whose tail can be reached from their head along one of their label's chains of relations."""
    tails: dict[tuple[Span, str], set[Span]] = defaultdict(set)
    for (head, label, tail), score in relations.items():
        if score >= _PREMISE_SCORE:
            tails[head, label].add(tail)
    implied = set()
    for triple in relations:
        for chain in implied_by.get(triple.label, ()):
            reached = {triple.head}
            for label in chain:
                reached = {tail for head in reached for tail in tails.get((head, label), ())}
            if triple.tail in reached:
                implied.add(triple)
    return implied

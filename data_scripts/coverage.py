"""Fits a record's annotations into the model's windows and tags, and counts what does not fit."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import NamedTuple

from mrc_ere.decoding_mrc_ere import spans_in
from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.records_mrc_ere import Record, Span, Triple, qualifiers_of, stated_triple
from mrc_ere.schema_mrc_ere import Schema
from mrc_ere.windows_mrc_ere import Window

from .schema_inference import mentions_of


class AnnotatedWindow(NamedTuple):
    window: Window
    mentions: list[Span]
    triples: list[Triple]


@dataclass
class Coverage:
    """How many annotations there are of each kind, and how many the model cannot give exactly, by cause."""

    totals: Counter[str] = field(default_factory=Counter)
    lost: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def recall_cap(self, kind: str) -> float:
        return 1 - self.lost[kind].total() / max(1, self.totals[kind])

    def __str__(self) -> str:
        lines = []
        for kind in "entities", "relations", *(kind for kind in ("statuses", "qualifiers") if self.totals[kind]):
            lost, total = self.lost[kind].total(), self.totals[kind]
            if not lost:
                lines.append(f"all {total:,} {kind} can be represented")
                continue
            lines.append(
                f"{lost:,} of {total:,} {kind} cannot be represented, capping recall at {self.recall_cap(kind):.2%}"
            )
            lines += [f"  {count:,} {cause}" for cause, count in self.lost[kind].most_common()]
        return "\n".join(lines)


def fit_annotations(record: Record, model: MrcEreModel, coverage: Coverage) -> list[AnnotatedWindow]:
    """The record's windows with what each holds. Adds to `coverage`."""
    schema = model.questionnaire.schema
    mentions = mentions_of(record)
    windows = model.window_builder.windows(record["text"])
    unusable = _find_unusable(mentions, model)
    usable = [span for span in mentions if span not in unusable]

    triples = dict.fromkeys(map(stated_triple, record["relations"]))
    refused: dict[Triple, str] = {}
    by_head: dict[Span, list[Triple]] = defaultdict(list)
    for triple in triples:
        head, label, tail = triple
        if label not in schema.relations:
            refused[triple] = "with a label that the schema lacks"
        elif head.label not in schema.relations[label].head or tail.label not in schema.relations[label].tail:
            refused[triple] = "between types that the schema does not allow"
        elif head in unusable or tail in unusable:
            refused[triple] = "with an argument that cannot be represented"
        elif head == tail:
            refused[triple] = "from an entity to itself"
        else:
            by_head[head].append(triple)

    fitted = []
    seen: set[Span | Triple] = set()
    inexact: set[Span] = set()
    for window in windows:
        present = spans_in(window, usable)
        stated = [triple for head in present for triple in by_head[head] if spans_in(window, [triple.tail])]
        seen.update(present, stated)
        for span in [*present, *(tail for _, _, tail in stated)]:
            if window.offsets(*window.units.covering(span.start, span.end)) != span[:2]:
                inexact.add(span)
        fitted.append(AnnotatedWindow(window, present, stated))

    for span in mentions:
        if span.label is not None:
            coverage.totals["entities"] += 1
            if span in unusable or span not in seen:
                coverage.lost["entities"][unusable.get(span, "across the edge of a window")] += 1
            elif span in inexact:
                coverage.lost["entities"]["starting or ending inside a word (trained as whole words)"] += 1
    for triple in triples:
        coverage.totals["relations"] += 1
        if triple not in seen:
            far = "with arguments that share no window (see --window_sentences and --window_pieces)"
            coverage.lost["relations"][refused.get(triple, far)] += 1
        elif triple.head in inexact or triple.tail in inexact:
            coverage.lost["relations"]["with an argument that starts or ends inside a word"] += 1
    _count_follow_ups(record, schema, fitted, inexact, coverage)
    return fitted


def _count_follow_ups(
    record: Record, schema: Schema, fitted: Sequence[AnnotatedWindow], inexact: set[Span], coverage: Coverage
) -> None:
    """Count the statuses and qualifiers. Of several relations on one triple, only the last one's are trained."""
    trained = {stated_triple(relation): relation for relation in record["relations"]}
    windows_of: dict[Triple, list[AnnotatedWindow]] = defaultdict(list)
    for window in fitted:
        for triple in window.triples:
            windows_of[triple].append(window)
    no_relation, undeclared = "of a relation that cannot be represented", "that the schema lacks for their relation"
    rivalled = "of a triple that is listed again with others"

    def status_lost(triple: Triple, status: str) -> str | None:
        if triple not in windows_of:
            return no_relation
        if status not in schema.relations[triple.label].statuses:
            return undeclared
        return rivalled if trained[triple].get("status") != status else None

    def qualifier_lost(triple: Triple, name: str, span: Span) -> str | None:
        if triple not in windows_of:
            return no_relation
        if not (declared := schema.relations[triple.label].qualifiers.get(name)):
            return undeclared
        if span.label not in declared.types:
            return "with a type that the schema does not allow"
        if qualifiers_of(trained[triple]).get(name) != span:
            return rivalled
        if span in (triple.head, triple.tail):
            return "that are their relation's own head or tail"
        if not any(spans_in(window.window, [span]) for window in windows_of[triple]):
            return "outside their relation's window (see --window_sentences and --window_pieces)"
        if not any(span in window.mentions for window in windows_of[triple]):
            return "that overlap an entity, or have a type that the schema lacks"
        return "starting or ending inside a word (trained as whole words)" if span in inexact else None

    stated = [(stated_triple(relation), relation) for relation in record["relations"]]
    statuses = dict.fromkeys((triple, relation["status"]) for triple, relation in stated if relation.get("status"))
    qualifiers = dict.fromkeys((triple, *item) for triple, r in stated for item in qualifiers_of(r).items())
    for kind, causes in (
        ("statuses", starmap(status_lost, statuses)),
        ("qualifiers", starmap(qualifier_lost, qualifiers)),
    ):
        for cause in causes:
            coverage.totals[kind] += 1
            coverage.lost[kind].update([cause] if cause else [])


def _find_unusable(mentions: Sequence[Span], model: MrcEreModel) -> dict[Span, str]:
    """The mentions that tags cannot hold, with the cause. Of two that collide, the earlier and longer stays."""
    questionnaire = model.questionnaire
    asked = {questionnaire.topics[topic].label for topic in questionnaire.entity_topics}
    unusable, reached, taken = {}, dict[str | None, int](), set()
    for span in sorted(mentions, key=lambda span: (span.start, -span.end)):
        rivals = span.label if model.config.nested_entities else None
        if span.label not in asked:
            unusable[span] = "with a type that the schema lacks"
        elif span[:2] in taken:
            unusable[span] = "on the same span as another type"
        elif span.start < reached.get(rivals, 0):
            other = "of the same type" if model.config.nested_entities else "(see --nested_entities)"
            unusable[span] = f"overlapping another entity {other}"
        else:
            reached[rivals] = span.end
            taken.add(span[:2])
    return unusable

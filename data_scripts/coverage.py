"""Fits a record's annotations into the model's windows and tags, and counts what does not fit."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mrc_ere.decoding_mrc_ere import spans_in
from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.records_mrc_ere import Record, Span, Triple, stated_triple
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
        for kind in "entities", "relations":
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
    return fitted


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

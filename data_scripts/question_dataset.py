"""Expands records into the questions that a model trains on."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from datasets import Dataset, Features, List, Value
from tqdm import tqdm

from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.questions_mrc_ere import Questionnaire, fill_head
from mrc_ere.records_mrc_ere import InputError, Record, Span

from .coverage import AnnotatedWindow, Coverage, fit_annotations
from .features import SPAN
from .partial import find_everyday_words

# With many relations nearly all questions have no answer, and a row would grow with entities times relations.
MAX_UNANSWERED_PER_ROW = 128

_NUMBER, _STRING = Value("int32"), Value("string")
_SPANS = List(SPAN)
_GROUPS = List(
    {
        "topic": _NUMBER,
        "label": _STRING,
        "head": _NUMBER,
        "questions": List(_STRING),
        "answers": _SPANS,
        "ruled_out": List(_NUMBER),
    }
)
_ROW = Features(
    record=_NUMBER,
    context=_STRING,
    length=_NUMBER,
    complete=Value("bool"),
    unannotated=List(_NUMBER),
    entities=_SPANS,
    groups=_GROUPS,
    drills=List({"question": _STRING, "answers": _SPANS}),
)
_PAIR = Features(record=_NUMBER, label=_STRING, question=_STRING, context=_STRING, answers=_SPANS)

# A topic, the index of its head among the window's mentions or -1, and its answers.
_Question = tuple[int, int, list[Span]]


def build_dataset(records: Sequence[Record], model: MrcEreModel) -> tuple[Dataset, Coverage]:
    """One row for each window of text, holding its question groups, and an account of what did not fit.

    A group is one thing to ask, in all its wordings, with its answers. Offsets count from the row's `context`. In a
    partial row only the answers and the units `ruled_out` are known.
    """
    if not model.config.answers_new_labels and any(record.get("drills") for record in records):
        raise InputError("the records have 'drills', which only a model with --answers_new_labels trains on")
    coverage, everyday_words = Coverage(), find_everyday_words(records)
    rows = [
        {"record": index, **_row(fitted, record, everyday_words, model.questionnaire)}
        for index, record in enumerate(tqdm(records, desc="Writing questions", delay=2, disable=None))
        for fitted in fit_annotations(record, model, coverage)
    ]
    return Dataset.from_dict({name: [row[name] for row in rows] for name in _ROW}, _ROW), coverage


def flatten_dataset(dataset: Dataset) -> Dataset:
    """One row for each question-context pair: `record`, `label`, `question`, `context` and `answers`."""

    def flatten(rows: dict[str, list[Any]]) -> dict[str, list[Any]]:
        pairs = [
            (record, group["label"], question, context, group["answers"])
            for record, context, groups in zip(rows["record"], rows["context"], rows["groups"], strict=True)
            for group in groups
            for question in group["questions"]
        ]
        return {name: [pair[column] for pair in pairs] for column, name in enumerate(_PAIR)}

    return dataset.map(flatten, batched=True, remove_columns=dataset.column_names, features=_PAIR)


def _row(
    fitted: AnnotatedWindow, record: Record, everyday_words: set[str] | None, questionnaire: Questionnaire
) -> dict[str, Any]:
    window, mentions, _ = fitted
    start, end = window.offsets(0, -1)
    context, complete = window.text[start:end], record.get("complete") is not False
    omitted = set(record.get("unannotated") or ())
    unannotated = [number for number, topic in enumerate(questionnaire.topics) if topic.label in omitted]

    def local(span: Span) -> dict[str, Any]:
        return Span(span.start - start, span.end - start, span.label).to_dict(context)

    questions, unanswered = _write_questions(fitted, questionnaire)
    ruled_out: dict[int, list[int]] = {}
    if everyday_words is not None:
        everyday = [unit for unit in range(len(window)) if window.quote(unit, unit) in everyday_words]
        ruled_out[-1] = everyday.copy()
        for _, head, answers in questions:
            for first, last in (window.units.covering(span.start, span.end) for span in answers):
                ruled_out.setdefault(head, everyday.copy()).extend(range(first, last + 1))
    known = [
        (number, head, answers)
        for number, head, answers in unanswered
        if (complete or head in ruled_out) and questionnaire.topics[number].label not in omitted
    ]
    questions += random.Random(context).sample(known, min(len(known), MAX_UNANSWERED_PER_ROW))

    groups = []
    for number, head, answers in sorted(questions, key=lambda question: (question[1], question[0])):
        topic = questionnaire.topics[number]
        subject = window.text[slice(*mentions[head][:2])] if head >= 0 else ""
        groups.append(
            {
                "topic": number,
                "label": topic.label,
                "head": head,
                "questions": [fill_head(wording, subject) for wording in topic.wordings],
                "answers": [local(span) for span in answers],
                "ruled_out": ruled_out.get(head, []),
            }
        )
    entities = [local(span) for span in mentions]
    drills = [
        {
            "question": drill["question"],
            "answers": [
                local(Span.of(span)) for span in drill["answers"] if start <= span["start"] < span["end"] <= end
            ],
        }
        for drill in record.get("drills") or ()
    ]
    return {
        "context": context,
        "length": len(window.piece_ids),
        "complete": complete,
        "unannotated": unannotated,
        "entities": entities,
        "groups": groups,
        "drills": drills,
    }


def _write_questions(fitted: AnnotatedWindow, questionnaire: Questionnaire) -> tuple[list[_Question], list[_Question]]:
    """The questions for entities and the answered ones for relations; then those for relations with no answer."""
    linked: dict[tuple[Span, str | None, bool], set[Span]] = defaultdict(set)
    for head, label, tail in fitted.triples:
        linked[head, label, False].add(tail)
        linked[tail, label, not questionnaire.schema.relations[label].symmetric].add(head)
    types = questionnaire.types
    answered = [
        (t, -1, [span for span in fitted.mentions if span.label == types[t]]) for t in questionnaire.entity_topics
    ]
    unanswered: list[_Question] = []
    for index, mention in enumerate(fitted.mentions):
        for number in questionnaire.fits_head[:, types.index(mention.label)].nonzero()[0].tolist():
            topic = questionnaire.topics[number]
            answers = [
                span for span in linked.get((mention, topic.label, topic.reverse), ()) if span.label in topic.tails
            ]
            (answered if answers else unanswered).append((number, index, sorted(answers, key=lambda span: span[:2])))
    return answered, unanswered

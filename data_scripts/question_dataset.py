"""Expands records into the questions that a model trains on."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from datasets import Dataset, Features, List, Value
from tqdm import tqdm

from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.questions_mrc_ere import NO_HEAD, Questionnaire, fill_head
from mrc_ere.records_mrc_ere import InputError, Record, Span, Triple, qualifiers_of, stated_triple

from .coverage import AnnotatedWindow, Coverage, fit_annotations
from .features import SPAN
from .matches import MATCHES, NO_MATCHES, matches_between, matches_of_schema
from .partial import ReferenceWords, find_everyday_words
from .schema_inference import references_of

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
        "unsure": _SPANS,
    }
)
_ROW = Features(
    record=_NUMBER,
    context=_STRING,
    length=_NUMBER,
    complete=Value("bool"),
    unannotated=List(_NUMBER),
    entities=List({**SPAN, "is_reference": Value("bool")}),
    groups=_GROUPS,
    details=List(
        {
            "label": _STRING,
            "head": SPAN,
            "tail": SPAN,
            "status": _STRING,
            "qualifiers": List({"name": _STRING, "answers": _SPANS}),
        }
    ),
    drills=List({"question": _STRING, "answers": _SPANS}),
    matches=MATCHES,
)
_PAIR = Features(record=_NUMBER, label=_STRING, question=_STRING, context=_STRING, answers=_SPANS)

# A topic, the index of its head among the window's mentions or -1, and its answers.
_Question = tuple[int, int, list[Span]]


class _Annotations(NamedTuple):
    """What a record says besides its spans and triples, arranged for all of its windows to look up."""

    references: set[Span]
    referents: dict[Span, int]
    relations: dict[Triple, Record]

    @classmethod
    def of(cls, record: Record) -> "_Annotations":
        mentions = [*record["entities"], *(record.get("references") or ())]
        referents = {Span.of(m): m["referent"] for m in mentions if m.get("referent") is not None}
        return cls(references_of(record), referents, {stated_triple(r): r for r in record["relations"]})


def build_dataset(records: Sequence[Record], model: MrcEreModel) -> tuple[Dataset, Coverage]:
    """One row for each window of text, holding its question groups, and an account of what did not fit.

    A group is one thing to ask, in all its wordings, with its answers. Offsets count from the row's `context`. In a
    partial row only the answers and the units `ruled_out` are known.
    """
    if (model.matcher or not model.config.answers_new_labels) and any(record.get("drills") for record in records):
        raise InputError("the records have 'drills', which need --answers_new_labels --new_label_reader per_question")
    has_matches = any(record.get("matches") for record in records)
    if has_matches and not model.matcher:
        raise InputError("the records have 'matches', which need --answers_new_labels --new_label_reader beside")
    inheritance = getattr(model, "inheritance", None)
    # A matcher that is inherited knows far more labels than the schema could teach it.
    matches_schema = model.matcher and not has_matches and not inheritance
    if inheritance and records is not inheritance.rehearsal:
        records = [{**r, "unannotated": [*(r.get("unannotated") or ()), *inheritance.unannotated]} for r in records]
    coverage, everyday_words = Coverage(), find_everyday_words(records)
    reference_words, rows = ReferenceWords(records), []
    for index, record in enumerate(tqdm(records, desc="Writing questions", delay=2, disable=None)):
        annotations = _Annotations.of(record)
        for fitted in fit_annotations(record, model, coverage):
            unannotated = _unannotated_topics(fitted, record, reference_words, model.questionnaire)
            row = _row(fitted, record, annotations, unannotated, everyday_words, model.questionnaire)
            matches = record.get("matches") or NO_MATCHES
            if matches_schema and row["complete"]:
                omitted = {model.questionnaire.topics[number].label for number in unannotated}
                matches = matches_of_schema(fitted, annotations.references, model.questionnaire.schema, omitted)
            row["matches"] = matches_between(matches, record["text"], *fitted.window.offsets(0, -1))
            row["length"] += sum(len(model.window_builder.label_ids(match["label"])) for match in matches["labels"])
            rows.append({"record": index, **row})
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


def _unannotated_topics(
    fitted: AnnotatedWindow, record: Record, reference_words: ReferenceWords, questionnaire: Questionnaire
) -> list[int]:
    """The topics whose answers a window may omit. Where references are not annotated, "he" may answer unmarked."""
    omitted, lacks_references = set(record.get("unannotated") or ()), record.get("references") is None
    unmarked = reference_words.types_in(fitted.window.quote(0, -1)) if lacks_references else set()
    return [
        number
        for number, topic in enumerate(questionnaire.topics)
        if topic.label in omitted or (topic.is_reference and lacks_references) or unmarked.intersection(topic.tails)
    ]


def _row(
    fitted: AnnotatedWindow,
    record: Record,
    annotations: _Annotations,
    unannotated: list[int],
    everyday_words: set[str] | None,
    questionnaire: Questionnaire,
) -> dict[str, Any]:
    window, mentions, _ = fitted
    start, end = window.offsets(0, -1)
    context, complete = window.text[start:end], record.get("complete") is not False

    def local(span: Span) -> dict[str, Any]:
        return Span(span.start - start, span.end - start, span.label).to_dict(context)

    questions, unanswered = _write_questions(fitted, annotations.references, questionnaire)
    unsure = _find_unsure(mentions, questions, annotations)
    questions += [question for question in unanswered if question[:2] in unsure]
    ruled_out: dict[int, list[int]] = {}
    if everyday_words is not None:
        everyday = [unit for unit in range(len(window)) if window.quote(unit, unit) in everyday_words]
        ruled_out[-1] = everyday.copy()
        for _, head, answers in questions:
            for first, last in (window.units.covering(span.start, span.end) for span in answers):
                ruled_out.setdefault(head, everyday.copy()).extend(range(first, last + 1))
    skipped = set(unannotated)
    known = [
        (number, head, answers)
        for number, head, answers in unanswered
        if (complete or head in ruled_out) and number not in skipped and (number, head) not in unsure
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
                "unsure": [local(span) for span in unsure.get((number, head), ())],
            }
        )
    entities = [{**local(span), "is_reference": span in annotations.references} for span in mentions]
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
        "details": list(_write_details(fitted, annotations, questionnaire, local)),
        "drills": drills,
    }


def _write_questions(
    fitted: AnnotatedWindow, references: set[Span], questionnaire: Questionnaire
) -> tuple[list[_Question], list[_Question]]:
    """The questions for entities and the answered ones for relations; then those for relations with no answer."""
    linked: dict[tuple[Span, str | None, bool], set[Span]] = defaultdict(set)
    for head, label, tail in fitted.triples:
        linked[head, label, False].add(tail)
        linked[tail, label, not questionnaire.schema.relations[label].symmetric].add(head)
    types = questionnaire.types
    answered: list[_Question] = []
    for number in questionnaire.entity_topics:
        topic = questionnaire.topics[number]
        of_type = (span for span in fitted.mentions if span.label == topic.label)
        answered.append((number, NO_HEAD, [span for span in of_type if (span in references) == topic.is_reference]))
    unanswered: list[_Question] = []
    for index, mention in enumerate(fitted.mentions):
        for number in questionnaire.fits_head[:, types.index(mention.label)].nonzero()[0].tolist():
            topic = questionnaire.topics[number]
            answers = [
                span for span in linked.get((mention, topic.label, topic.reverse), ()) if span.label in topic.tails
            ]
            (answered if answers else unanswered).append((number, index, sorted(answers, key=lambda span: span[:2])))
    return answered, unanswered


def _find_unsure(
    mentions: list[Span], answered: list[_Question], annotations: _Annotations
) -> dict[tuple[int, int], list[Span]]:
    """In "Ana said she runs Altix", the fact may be annotated on "Ana" or on "she", and is not wrong on the other."""

    def others(span: Span) -> list[Span]:
        referent = annotations.referents.get(span)
        same = (m for m in mentions if m != span and referent is not None and annotations.referents.get(m) == referent)
        return [other for other in same if annotations.references & {span, other}]

    unsure: dict[tuple[int, int], list[Span]] = {}
    for topic, head, answers in answered:
        if head != NO_HEAD:
            other_answers = [other for answer in answers for other in others(answer)]
            if other_answers:
                unsure.setdefault((topic, head), []).extend(other_answers)
            for other_head in others(mentions[head]):
                unsure.setdefault((topic, mentions.index(other_head)), []).extend(answers + other_answers)
    return unsure


def _write_details(
    fitted: AnnotatedWindow, annotations: _Annotations, questionnaire: Questionnaire, local: Callable[[Span], Record]
) -> Iterator[dict[str, Any]]:
    """Each triple's status and qualifiers, as far as they are annotated. A qualifier has one answer or none."""
    for triple in fitted.triples:
        relation, declared = annotations.relations[triple], questionnaire.schema.relations[triple.label]
        status = relation.get("status") if relation.get("status") in declared.statuses else None
        given = qualifiers_of(relation)
        qualifiers = [
            {"name": name, "answers": [local(given[name])] if name in given else []}
            for name in (declared.qualifiers if relation.get("qualifiers") is not None else ())
            if name not in given or given[name] in fitted.mentions
        ]
        if status or qualifiers:
            head, _, tail = (
                triple.reversed() if declared.symmetric and triple.tail.start < triple.head.start else triple
            )
            yield {
                "label": triple.label,
                "head": local(head),
                "tail": local(tail),
                "status": status,
                "qualifiers": qualifiers,
            }

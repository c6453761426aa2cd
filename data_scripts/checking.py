"""Checks an annotated record."""

from collections.abc import Iterator, Mapping
from typing import Any

from mrc_ere.records_mrc_ere import (
    InputError,
    Record,
    Span,
    check_entities,
    check_list,
    check_span,
    check_text,
    located,
)


def check_record(value: Any) -> Record:
    """Check an annotated record, and return it with each span's text filled in."""
    text = check_text(value)
    if "entities" not in value and "relations" not in value:
        raise InputError("the record has no 'entities' and no 'relations'. Write [] if the text has none.")
    if not isinstance(value.get("complete"), bool | None):
        raise InputError("'complete' must be true or false")
    entities = [
        {**entity, **_trim(span, text)}
        for entity, span in zip(check_list(value, "entities"), check_entities(value, text), strict=True)
    ]
    relations = []
    for number, relation in enumerate(check_list(value, "relations"), 1):
        with located(f"relation {number}"):
            if not isinstance(relation, Mapping) or not {"head", "label", "tail"} <= relation.keys():
                raise InputError("a relation needs 'head', 'label' and 'tail'")
            if not (isinstance(relation["label"], str) and relation["label"].strip()):
                raise InputError(f"'label' must be a name, not {relation['label']!r}")
            if not isinstance(relation.get("score"), int | float | None):
                raise InputError("'score' must be a number")
            relations.append({key: value for key, value in relation.items() if value is not None})
            for side in "head", "tail":
                with located(side):
                    relations[-1][side] = _trim(check_span(relation[side], text), text)
    if value.get("entities") is None:
        arguments = {Span.of(relation[side]): None for relation in relations for side in ("head", "tail")}
        entities = [span.to_dict(text) for span in arguments if span.label is not None]
    if not all(isinstance(label, str) for label in check_list(value, "unannotated")):
        raise InputError("'unannotated' must be a list of labels")
    drills = {"drills": list(_check_drills(value, text))} if value.get("drills") is not None else {}
    return {**value, "entities": entities, "relations": relations, **drills}


def _check_drills(record: Mapping[str, Any], text: str) -> Iterator[dict[str, Any]]:
    for number, drill in enumerate(check_list(record, "drills"), 1):
        with located(f"drill {number}"):
            if not (isinstance(drill, Mapping) and isinstance(drill.get("question"), str) and "answers" in drill):
                raise InputError("a drill needs a 'question' and its 'answers', which may be []")
            answers = [
                {"label": None, **span} if isinstance(span, Mapping) else span for span in check_list(drill, "answers")
            ]
            checked = [_trim(check_span(span, text), text) for span in answers]
        yield {"question": drill["question"], "answers": checked}


def _trim(span: Span, text: str) -> dict[str, Any]:
    """Drop the white space that a mouse selection often takes in."""
    covered = text[span.start : span.end]
    if not covered.strip():
        raise InputError(f"the span {span.start}..{span.end} covers only white space")
    start = span.end - len(covered.lstrip())
    return Span(start, start + len(covered.strip()), span.label).to_dict(text)

"""Checks an annotated record."""

import reprlib
from collections.abc import Callable, Mapping
from typing import Any

from mrc_ere.records_mrc_ere import (
    InputError,
    Record,
    Span,
    check_list,
    check_offset,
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
    entities = _check_each(value, "entities", "entity", _check_mention)
    relations = _check_each(value, "relations", "relation", _check_relation)
    if value.get("entities") is None:
        arguments = {Span.of(relation[side]): None for relation in relations for side in ("head", "tail")}
        entities = [span.to_dict(text) for span in arguments if span.label is not None]
    if not all(isinstance(label, str) for label in check_list(value, "unannotated")):
        raise InputError("'unannotated' must be a list of labels")
    record = {**value, "entities": entities, "relations": relations}
    if value.get("references") is not None:
        record["references"] = _check_each(value, "references", "reference", _check_reference)
    if value.get("drills") is not None:
        record["drills"] = _check_each(value, "drills", "drill", _check_drill)
    if value.get("matches") is not None:
        record["matches"] = check_matches(value["matches"], text)
    return record


def _check_each(
    record: Mapping[str, Any], key: str, noun: str, check: Callable[[Any, str], dict[str, Any]]
) -> list[dict[str, Any]]:
    checked = []
    for number, item in enumerate(check_list(record, key), 1):
        with located(f"{noun} {number}"):
            checked.append(check(item, record["text"]))
    return checked


def _check_mention(mention: Any, text: str) -> dict[str, Any]:
    span = check_trimmed(mention, text)
    checked = {**mention, **span}
    referent = checked.pop("referent", None)
    if referent is not None:
        try:
            checked["referent"] = check_offset(referent)
        except InputError:
            raise InputError(f"'referent' must be a whole number, not {referent!r}") from None
    return checked


def _check_reference(reference: Any, text: str) -> dict[str, Any]:
    """A mention whose label may be missing, which is the same as null."""
    if not isinstance(reference, Mapping) or not {"start", "end"} <= reference.keys():
        raise InputError(f"expected a span with 'start' and 'end', found {reprlib.repr(reference)}")
    return _check_mention({"label": None, **reference}, text)


def _check_relation(relation: Any, text: str) -> dict[str, Any]:
    if not isinstance(relation, Mapping) or not {"head", "label", "tail"} <= relation.keys():
        raise InputError("a relation needs 'head', 'label' and 'tail'")
    _check_name("'label'", relation["label"])
    if not isinstance(relation.get("score"), int | float | None):
        raise InputError("'score' must be a number")
    checked = {key: value for key, value in relation.items() if value is not None}
    for side in "head", "tail":
        with located(side):
            checked[side] = check_trimmed(relation[side], text)
        if (key := f"{side}_reference") in checked:
            with located(key):
                checked[key] = _check_words(checked[key], text)
    if "status" in checked:
        _check_name("'status'", checked["status"])
    if "qualifiers" in checked:
        checked["qualifiers"] = _check_qualifiers(checked["qualifiers"], text)
    return checked


def _check_qualifiers(qualifiers: Any, text: str) -> dict[str, Any]:
    if not isinstance(qualifiers, Mapping):
        raise InputError(f"'qualifiers' must map each name to a span, not be a {type(qualifiers).__name__}")
    checked = {}
    for name, span in qualifiers.items():
        _check_name("a qualifier's key", name)
        # In a table every row has every name, with null for the absent ones.
        if span is not None:
            with located(f"qualifier {name!r}"):
                checked[name] = _check_words(span, text)
    return checked


def _check_words(span: Any, text: str) -> dict[str, Any]:
    """A span inside a relation's details, which has a label only if it was given one."""
    checked = _check_reference(span, text)
    if "label" not in span:
        del checked["label"]
    return checked


def _check_name(what: str, name: Any) -> None:
    if not (isinstance(name, str) and name.strip()):
        raise InputError(f"{what} must be a name, not {reprlib.repr(name)}")


def _check_drill(drill: Any, text: str) -> dict[str, Any]:
    if not (isinstance(drill, Mapping) and isinstance(drill.get("question"), str) and "answers" in drill):
        raise InputError("a drill needs a 'question' and its 'answers', which may be []")
    answers = [_check_reference(span, text) for span in check_list(drill, "answers")]
    return {"question": drill["question"], "answers": answers}


def check_matches(matches: Any, text: str) -> Record:
    if not isinstance(matches, Mapping):
        raise InputError("'matches' must be a mapping with 'spans' and 'labels'")
    spans = [
        check_span({"label": None, **s} if isinstance(s, Mapping) else s, text) for s in check_list(matches, "spans")
    ]
    labels = []
    for number, match in enumerate(check_list(matches, "labels"), 1):
        with located(f"match {number}"):
            labels.append(_check_match(match, len(spans)))
    return {"spans": [span.to_dict(text) for span in spans], "labels": labels}


def _check_match(match: Any, spans: int) -> Record:
    if not (isinstance(match, Mapping) and isinstance(match.get("label"), str)):
        raise InputError("a match needs a 'label'")
    lists = {name: check_list(match, name) for name in ("tagged", "unsure", "pairs", "false_pairs")}
    pairs = lists["pairs"] + lists["false_pairs"]
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise InputError("a pair must be the numbers of its head and its tail")
    numbers = [*lists["tagged"], *lists["unsure"], *(number for pair in pairs for number in pair)]
    if not all(type(number) is int and 0 <= number < spans for number in numbers):
        raise InputError(f"it must refer to the {spans} spans by their numbers, which start at 0")
    tagged = None if match.get("tagged") is None else lists["tagged"]
    return {**lists, "label": match["label"], "is_type": bool(match.get("is_type")), "tagged": tagged}


def check_trimmed(value: Any, text: str) -> dict[str, Any]:
    """Check a span, and drop the white space that a mouse selection often takes in."""
    span = check_span(value, text)
    covered = text[span.start : span.end]
    if not covered.strip():
        raise InputError(f"the span {span.start}..{span.end} covers only white space")
    start = span.end - len(covered.lstrip())
    return Span(start, start + len(covered.strip()), span.label).to_dict(text)

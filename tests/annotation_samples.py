"""One fact in each annotation format."""

from pathlib import Path
from tempfile import TemporaryDirectory

from samples import MIRA, span, write_jsonl

from mrc_ere.data_scripts import Omissions, read_annotations

TOKENS = ["Mira", "Holt", "works", "for", "Norvane", "."]
FACT = ("Mira Holt", "works_for", "Norvane")


def region(key, start, end, label, text=MIRA):
    value = {"start": start, "end": end, "text": text[start:end], "labels": [label]}
    return {"id": key, "type": "labels", "from_name": "label", "to_name": "text", "value": value}


def link(direction="right", labels=("works_for",)):
    return {"type": "relation", "from_id": "a", "to_id": "b", "direction": direction, "labels": list(labels)}


def attempt(*links, **fields):
    return {"result": [region("a", 0, 9, "P"), region("b", 20, 27, "O"), *links], **fields}


def task(*attempts):
    return {
        "id": 1,
        "data": {"title": "A much longer field that is not the labelled one", "body": MIRA},
        "annotations": list(attempts),
    }


MIRA_SPAN, NORVANE_SPAN = span(MIRA, "Mira Holt", "P"), span(MIRA, "Norvane", "O")
SAMPLES = {
    "records": {"text": MIRA, "relations": [{"head": MIRA_SPAN, "label": "works_for", "tail": NORVANE_SPAN}]},
    "spert": {
        "tokens": TOKENS,
        "entities": [{"type": "P", "start": 0, "end": 2}, {"type": "O", "start": 4, "end": 5}],
        "relations": [{"type": "works_for", "head": 0, "tail": 1}],
    },
    "dygie": {
        "sentences": [["Hello", "."], TOKENS],
        "ner": [[], [[2, 3, "P"], [6, 6, "O"]]],
        "relations": [[], [[2, 3, 6, 6, "works_for"]]],
    },
    "docred": {
        "sents": [["Norvane", "grew", "."], TOKENS],
        "vertexSet": [
            [{"sent_id": 1, "pos": [0, 2], "type": "P"}],
            [{"sent_id": 0, "pos": [0, 1], "type": "O"}, {"sent_id": 1, "pos": [4, 5], "type": "O"}],
        ],
        "labels": [{"h": 0, "t": 1, "r": "works_for"}],
    },
    "duie": {
        "text": MIRA,
        "spo_list": [
            {
                "subject": "Mira Holt",
                "subject_type": "P",
                "predicate": "works_for",
                "object": {"@value": "Norvane"},
                "object_type": {"@value": "O"},
            }
        ],
    },
    "casrel": {"text": MIRA, "triple_list": [list(FACT)]},
    "fewrel": {"works_for": [{"tokens": TOKENS, "h": ["mira holt", "Q1", [[0, 1]]], "t": ["norvane", "Q2", [[4]]]}]},
    "label-studio": task(attempt(link())),
    "doccano": {
        "text": MIRA,
        "entities": [
            {"id": 7, "start_offset": 0, "end_offset": 9, "label": "P"},
            {"id": 3, "start_offset": 20, "end_offset": 27, "label": "O"},
        ],
        "relations": [{"from_id": 7, "to_id": 3, "type": "works_for"}],
    },
    "prodigy": {
        "text": MIRA,
        "answer": "accept",
        "spans": [MIRA_SPAN, NORVANE_SPAN],
        "relations": [
            {"head": 1, "child": 4, "head_span": MIRA_SPAN, "child_span": NORVANE_SPAN, "label": "works_for"}
        ],
    },
    "csv": {"Sentence": MIRA, "Head": "mira holt", "Relation": "works_for", "Tail": "Norvane"},
    "tacred": {
        "token": TOKENS,
        "relation": "works_for",
        **{"subj_start": 0, "subj_end": 1, "subj_type": "P", "obj_start": 4, "obj_end": 4, "obj_type": "O"},
    },
    "opennre": {"token": TOKENS, "h": {"pos": [0, 2], "type": "P"}, "t": {"pos": [4, 5]}, "relation": "works_for"},
    "core": {
        "context": TOKENS,
        "relation": "works_for",
        **{"invert_relation": 1, "e1_start": 4, "e1_end": 4, "e2_start": 0, "e2_end": 1},
    },
    "semeval": {"sentence": "<e1>Mira Holt</e1> works for <e2>Norvane</e2>.", "relation": "works_for(e1,e2)"},
    "gliner": {"tokenized_text": TOKENS, "ner": [[0, 1, "P"], [4, 4, "O"]], "relations": [[0, 1, "works_for"]]},
    "gliner2": {
        "input": MIRA,
        "output": {
            "entities": {"P": ["Mira Holt"], "O": ["Norvane"]},
            "relations": [{"works_for": {"head": "Mira Holt", "tail": "Norvane"}}],
        },
    },
}


def read(*rows):
    """The records of a file with these rows, and the report of what was left out."""
    omissions = Omissions()
    with TemporaryDirectory() as folder:
        return read_annotations(write_jsonl(Path(folder, "data.jsonl"), rows), omissions=omissions), str(omissions)

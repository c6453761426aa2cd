"""Strict F1 on sentences, and on the same sentences joined into long documents, plain and hard-wrapped."""

import argparse
import textwrap
from itertools import accumulate

import mrc_ere
from mrc_ere.data_scripts import read_annotations
from mrc_ere.records_mrc_ere import Record
from mrc_ere.training.error_analysis import reliability
from mrc_ere.training.scoring import score

SENTENCES_PER_DOCUMENT = 48


def join(records: list[Record]) -> Record:
    document: Record = {"text": " ".join(record["text"] for record in records), "entities": [], "relations": []}
    for record, shift in zip(records, accumulate((len(r["text"]) + 1 for r in records), initial=0), strict=False):
        document["entities"] += [move(entity, shift) for entity in record["entities"]]
        document["relations"] += [
            {**r, "head": move(r["head"], shift), "tail": move(r["tail"], shift)} for r in record["relations"]
        ]
    return document


def move(span: Record, shift: int) -> Record:
    return {**span, "start": span["start"] + shift, "end": span["end"] + shift}


def wrap(document: Record) -> Record:
    """Line breaks replace spaces, so the offsets stay."""
    return {**document, "text": textwrap.fill(document["text"], 72, break_long_words=False, break_on_hyphens=False)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--schema", help="the file's labels, if they are not the model's")
    parser.add_argument("--precision", default="fp32")
    parser.add_argument("--seen", nargs="+", default=[], help="also score without the texts that these files hold")
    parser.add_argument("--relation-free", help="also count how many of this file's texts get a triple")
    options = parser.parse_args()

    extract = mrc_ere.load(options.model, options.precision, schema=options.schema)
    symmetric = extract.extractor.schema.symmetric
    gold = read_annotations(options.file)
    documents = [join(gold[start:][:SENTENCES_PER_DOCUMENT]) for start in range(0, len(gold), SENTENCES_PER_DOCUMENT)]
    cases = {"sentences": gold, "documents": documents, "wrapped documents": list(map(wrap, documents))}
    if seen := {record["text"] for record in read_annotations(*options.seen)}:
        cases["unseen sentences"] = [record for record in gold if record["text"] not in seen]
    for name, records in cases.items():
        predicted = extract([record["text"] for record in records])
        scores = score(records, predicted, symmetric)
        print(
            f"{len(records)} {name}: entities {scores['entities']['f1']:.1%}, relations {scores['relations']['f1']:.1%}"
        )
        if records is gold:
            for row in reliability(gold, predicted, symmetric):
                print(f"  scored {row['from']} to {row['to']}: {row['correct']} of {row['predicted']} right")
    if options.relation_free:
        records = extract([record["text"] for record in read_annotations(options.relation_free)])
        print(f"relation-free texts given a triple: {sum(bool(r['relations']) for r in records)} of {len(records)}")


if __name__ == "__main__":
    main()

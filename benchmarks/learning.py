"""Teaches the default model a relation and two types from a few sentences, and scores what it learned and kept.

The relation is FIRE's `Sector`, from a `Company` to a `Sector`. Other flags go to training.
"""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

from new_labels import open_dev
from task_runner import show
from whole_documents import labelled

import mrc_ere
from mrc_ere import train
from mrc_ere.data_scripts import read_annotations
from mrc_ere.records_mrc_ere import Record
from mrc_ere.training.scoring import score

_SCHEMA = {"entities": ["Company", "Sector"], "relations": ["Sector"]}


def sectors(path: Path) -> list[Record]:
    return [
        {
            "text": record["text"],
            "entities": [entity for entity in record["entities"] if entity["label"] in _SCHEMA["entities"]],
            "relations": [
                triple
                for triple in record["relations"]
                if (triple["head"]["label"], triple["label"], triple["tail"]["label"])
                == ("Company", "Sector", "Sector")
            ],
        }
        for record in read_annotations(path)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("sentences", type=int)
    parser.add_argument("--model", default="default", help="the model to start from")
    options, flags = parser.parse_known_args()
    records, gold = sectors(options.data / "fire/train.json.gz"), sectors(options.data / "fire/dev.json.gz")
    # Those that state the relation come first.
    records = sorted(random.Random(0).sample(records, len(records)), key=lambda record: not record["relations"])
    with tempfile.TemporaryDirectory() as folder:
        file, output = Path(folder, "train.jsonl"), str(Path(folder, "model"))
        file.write_text("".join(json.dumps(record) + "\n" for record in records[: options.sentences]))
        started = time.perf_counter()
        train.main(["--train_file", str(file), "--model_name_or_path", options.model, "--output_dir", output, *flags])
        print(f"Training took {time.perf_counter() - started:.0f} seconds")
        extract = mrc_ere.load(output, "bf16")
    scores = score(gold, extract([record["text"] for record in gold], schema=_SCHEMA))
    show("The new relation", scores["relations"])
    for label, row in scores["entities"]["labels"].items():
        show(f"  its type {label}", row)
    if extract.model.matcher:
        labelled(extract, options.data, "dev")
        open_dev(extract, options.data)


if __name__ == "__main__":
    main()

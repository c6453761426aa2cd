"""Rebuild the bundled model: CoNLL04 under readable labels, plus sentences that have no relation.

python -m mrc_ere.recipes.default_model TRAIN VALIDATION RELATION_FREE OUTPUT_DIR [training flags]
"""

import json
import random
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mrc_ere import train
from mrc_ere.apps.reporting import reporting_errors
from mrc_ere.data_scripts import read_annotations
from mrc_ere.default_model import bundle
from mrc_ere.recipes import read_recipe
from mrc_ere.records_mrc_ere import Record

CONLL04 = read_recipe("conll04")["schema"]
READABLE = {label: settings["name"] for section in CONLL04.values() for label, settings in section.items()}
FLAGS = ["--recipe", "conll04", "--model_name_or_path", "deepset/roberta-base-squad2"]
FLAGS += ["--lora_rank", "16", "--num_train_epochs", "10", "--resume_from_checkpoint", "last"]


def rename(value: Any) -> Any:
    """Give a record, or any part of one, the readable labels."""
    if isinstance(value, list):
        return list(map(rename, value))
    if isinstance(value, dict):
        return {key: READABLE.get(item, item) if key == "label" else rename(item) for key, item in value.items()}
    return value


def draw_relation_free(records: list[Record]) -> list[Record]:
    """1,000 sentences. Most have two entities, since only those can tempt the model into a triple."""
    draw = random.Random(0)
    chosen = draw.sample([record for record in records if len(record["entities"]) >= 2], 880)
    chosen += draw.sample([record for record in records if len(record["entities"]) < 2], 120)
    return draw.sample(chosen, len(chosen))


def main(train_file: str, validation_file: str, relation_free_file: str, output_dir: str, *flags: str) -> None:
    folder = Path(output_dir)
    folder.mkdir(parents=True, exist_ok=True)

    def save(name: str, values: Iterable[Any]) -> str:
        (folder / name).write_text("".join(json.dumps(value) + "\n" for value in values), encoding="utf-8")
        return str(folder / name)

    free = draw_relation_free(read_annotations(relation_free_file))
    schema = {
        name: {READABLE[label]: settings for label, settings in labels.items()} for name, labels in CONLL04.items()
    }
    files = [
        *("--train_file", save("train.jsonl", rename(read_annotations(train_file) + free[200:]))),
        *("--validation_file", save("validation.jsonl", rename(read_annotations(validation_file) + free[:200]))),
        *("--schema", save("schema.json", [schema])),
    ]
    train.main([*FLAGS, *files, "--output_dir", str(folder / "model"), *flags])
    bundle(folder / "model")


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    with reporting_errors():
        main(*sys.argv[1:])

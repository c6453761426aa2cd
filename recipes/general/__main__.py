"""Train the general model.

DATA holds the data sets that default_model/README.md lists. Other flags go to training.
"""

import argparse
import json
import random
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download

import mrc_ere
from mrc_ere import RelationExtractionPipeline, train
from mrc_ere.apps.reporting import reporting_errors
from mrc_ere.labels_mrc_ere import NEW_RELATION_WORDINGS
from mrc_ere.records_mrc_ere import Record
from mrc_ere.schema_mrc_ere import fill_name
from mrc_ere.training.calibration import LOWEST_SCORE, calibrate
from mrc_ere.training.linking import train_linker
from mrc_ere.training.lora import LORA_STATE_NAME, bundle
from mrc_ere.training.scoring import judge

from . import FOLDER, table
from .coreference import read_gap, read_gum, read_tne, with_clusters
from .corpus import FEWREL_TEST_LABELS, Corpus, split_labelled, split_written
from .drills import wordings
from .standoff import read_invented


def _new_wordings(label: str) -> list[str]:
    """All but the first, which the first reader would answer as a trained label."""
    return [*wordings()[label].about_head[1:], *fill_name(NEW_RELATION_WORDINGS, label)]


def fit_new_label_scaling(extract: RelationExtractionPipeline, held_out: Iterable[str]) -> list[float]:
    """Ask each validation sentence for its stated and tempting relations, and two more, as if they were new."""
    draw = random.Random(0)
    extract.model.config.new_label_scaling = [1.0, 0.0]
    sentences = split_written()[1]
    labels = {triple["label"] for sentence in sentences for triple in sentence["relations"]} - set(held_out)
    gold, predicted = [], []
    for sentence in sentences:
        asked = {triple["label"] for triple in sentence["relations"] + sentence["unstated"]} & labels
        asked.update(draw.sample(sorted(labels), 2))
        questions = {label: {"questions": draw.choice(_new_wordings(label))} for label in sorted(asked)}
        entities = [span for span in sentence["spans"] if span["label"]]
        stated = [t for t in sentence["relations"] if t["label"] in asked and t["head"]["label"] and t["tail"]["label"]]
        gold.append({"relations": stated})
        given = {"text": sentence["text"], "entities": entities}
        predicted.append(extract(given, schema={"relations": questions}, threshold=LOWEST_SCORE))
    return calibrate(*judge(gold, predicted, table("kinship")["symmetric"]))[0]


def linking_records(extract: RelationExtractionPipeline, data: Path) -> list[Record]:
    """The labelled passages, and public coreference data on the mentions that the model finds in it."""
    passages = [*read_gap(data), *read_gum(data, held_out=False), *read_tne(data)]
    found = extract([passage.text for passage in passages], schema={"relations": []}, check_language=False)
    return [*split_labelled(data)[0], *read_invented(FOLDER / "passages.txt"), *map(with_clusters, passages, found)]


def finish(trained: Path, output: Path, data: Path, on_request: list[str], held_out: Iterable[str]) -> None:
    """Teach the trained model its links, and set what training does not."""
    extract = mrc_ere.load(trained)
    config = extract.model.config
    config.new_label_scaling = fit_new_label_scaling(extract, held_out)
    train_linker(extract.model, linking_records(extract, data), precision=extract.precision)
    config.on_request, config.implied_by = on_request, table("labels")["implied_by"]
    config.languages, config.license = ["en"], "apache-2.0"
    # The updates fit only the weights that they were trained on, whose folder in the cache is named by its commit.
    config.base_encoder_revision = Path(hf_hub_download(config.base_encoder, "config.json")).parent.name
    extract.save_pretrained(str(output))
    shutil.copy(trained / LORA_STATE_NAME, output)


def main() -> None:
    parser = argparse.ArgumentParser("python -m mrc_ere.recipes.general", description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("output", type=Path, metavar="OUTPUT_DIR")
    parser.add_argument("--hold-out-fewrel", action="store_true", help="leave out the relations of val_wiki.json")
    parser.add_argument("--drill-share", type=float, default=1.0, help="fewer suffice to go on from a trained model")
    parser.add_argument("--bundle", action="store_true", help="make the result this package's default model")
    options, flags = parser.parse_known_args()
    held_out = FEWREL_TEST_LABELS if options.hold_out_fewrel else ()
    corpus, trained = Corpus(options.data, held_out, options.drill_share), options.output / "training"
    options.output.mkdir(parents=True, exist_ok=True)

    def save(name: str, values: Iterable[Any]) -> str:
        (options.output / name).write_text("".join(json.dumps(value) + "\n" for value in values), encoding="utf-8")
        return str(options.output / name)

    train.main(
        [
            *("--recipe", str(FOLDER / "training.yaml"), "--output_dir", str(trained)),
            *("--train_file", save("train.jsonl", corpus.training), "--schema", save("schema.json", [corpus.schema])),
            *("--validation_file", save("validation.jsonl", corpus.validation), *flags),
        ]
    )
    finish(trained, options.output / "model", options.data, corpus.on_request, held_out)
    if options.bundle:
        bundle(options.output / "model")


if __name__ == "__main__":
    with reporting_errors():
        main()

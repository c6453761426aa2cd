"""Train the general model.

DATA holds the data sets that default_model/README.md lists. Other flags go to training.
"""

import argparse
import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download

import mrc_ere
from mrc_ere import RelationExtractionPipeline, train
from mrc_ere.apps.reporting import reporting_errors
from mrc_ere.records_mrc_ere import Record
from mrc_ere.training.calibration import LOWEST_SCORE, calibrate
from mrc_ere.training.linking import train_linker
from mrc_ere.training.lora import LORA_STATE_NAME, bundle
from mrc_ere.training.scoring import judge

from . import FOLDER, table
from .coreference import read_gap, read_gum, read_tne, with_clusters
from .corpus import FEWREL_TEST_LABELS, Corpus, split_labelled, unlabelled_records
from .held_back import match_held_back
from .knowledgenet import knowledgenet_records
from .standoff import read_invented


def fit_new_label_scaling(extract: RelationExtractionPipeline, data: Path) -> list[float]:
    """From the sentences with open labels that training has not seen."""
    extract.model.config.new_label_scaling = [1.0, 0.0]
    return calibrate(*judge(*match_held_back(extract, data, LOWEST_SCORE), ()))[0]


def linking_records(extract: RelationExtractionPipeline, data: Path) -> list[Record]:
    """The labelled passages, and public coreference data on the mentions that the model finds in it."""
    passages = [*read_gap(data), *read_gum(data, held_out=False), *read_tne(data)]
    found = extract([passage.text for passage in passages], schema={"relations": []}, check_language=False)
    return [*split_labelled(data)[0], *read_invented(FOLDER / "passages.txt"), *map(with_clusters, passages, found)]


def finish(trained: Path, output: Path, data: Path, on_request: list[str]) -> None:
    """Teach the trained model its links, and set what training does not."""
    extract = mrc_ere.load(trained)
    config = extract.model.config
    config.new_label_scaling = fit_new_label_scaling(extract, data)
    records = linking_records(extract, data)
    extract.model.linker = None
    # That makes a fresh linker, which learns from the public data and the passages at once.
    extract.model.set_schema(extract.model.questionnaire.schema)
    train_linker(extract.model, records, precision=extract.precision)
    config.on_request, config.implied_by = on_request, table("labels")["implied_by"]
    config.languages, config.license = ["en"], "apache-2.0"
    # Training's text is spaced as people write, and so cannot show that this suits tokenised text.
    config.whole_tokens = True
    # Validation also scores Re-DocRED's noisier labels. On held-back real text, nine facts in ten are right at this.
    config.threshold = 0.25
    # The updates fit only the weights that they were trained on, whose folder in the cache is named by its commit.
    config.base_encoder_revision = Path(hf_hub_download(config.base_encoder, "config.json")).parent.name
    extract.save_pretrained(str(output))
    shutil.copy(trained / LORA_STATE_NAME, output)


def main() -> None:
    parser = argparse.ArgumentParser("python -m mrc_ere.recipes.general", description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("output", type=Path, metavar="OUTPUT_DIR")
    parser.add_argument("--hold-out-fewrel", action="store_true", help="leave out the relations of val_wiki.json")
    parser.add_argument("--draws", type=int, default=2, help="how many times an epoch draws from the data")
    result = parser.add_mutually_exclusive_group()
    result.add_argument("--bundle", action="store_true", help="make the result this package's default model")
    result.add_argument("--fast", action="store_true", help="distil the default model onto six layers")
    options, flags = parser.parse_known_args()
    held_out = FEWREL_TEST_LABELS if options.hold_out_fewrel else ()
    corpus, trained = Corpus(options.data, held_out), options.output / "training"
    options.output.mkdir(parents=True, exist_ok=True)

    def save(name: str, values: Iterable[Any]) -> str:
        (options.output / name).write_text("".join(json.dumps(value) + "\n" for value in values), encoding="utf-8")
        return str(options.output / name)

    # KnowledgeNet has facts but no entities, so those are the bundled model's.
    knowledgenet = corpus.passages(knowledgenet_records(mrc_ere.load(), options.data))
    records = [record for _ in range(options.draws) for record in corpus.draw() + knowledgenet]
    if options.fast:
        records += unlabelled_records(options.data)
    train.main(
        [
            *(
                "--recipe",
                str(FOLDER / ("fast.yaml" if options.fast else "training.yaml")),
                "--output_dir",
                str(trained),
            ),
            *("--train_file", save("train.jsonl", records), "--schema", save("schema.json", [corpus.schema])),
            *("--validation_file", save("validation.jsonl", corpus.validation), *flags),
        ]
    )
    finish(trained, options.output / "model", options.data, corpus.on_request)
    if options.bundle:
        bundle(options.output / "model")


if __name__ == "__main__":
    with reporting_errors():
        main()

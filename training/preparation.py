"""Everything that happens before the first step: reading the data, and making the model."""

import random
from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from transformers import PreTrainedConfig

from mrc_ere.configuration_mrc_ere import CHOSEN_ON_VALIDATION, MrcEreConfig
from mrc_ere.data_scripts import Omissions, hold_out, infer_schema, read_annotations
from mrc_ere.data_scripts.annotations import load_splits
from mrc_ere.data_scripts.schema_inference import mentions_of
from mrc_ere.data_scripts.spellings import unify_labels
from mrc_ere.default_model import NAME as BUNDLED_MODEL
from mrc_ere.default_model import is_bundled
from mrc_ere.default_model.loading import load_model
from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.records_mrc_ere import InputError, Record, stated_triple
from mrc_ere.schema_mrc_ere import SchemaSource
from mrc_ere.storage.checkpoints import loading_errors
from mrc_ere.text_mrc_ere import are_english, sentence_starts

from .arguments import DataArguments, MrcEreTrainingArguments
from .inheritance import inherit

ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
# From about here on, a bare encoder ends as well as the bundled model or better.
_RELATIONS_FOR_A_BARE_START = 300
_MIN_WINDOW_PIECES = 128
_SWITCHES_WITH_WEIGHTS = (
    "reader",
    "fusion_size",
    "head_size",
    "head_dropout",
    "order",
    "predictor",
    "label_rows",
    "signatures",
)


def read_splits(data: DataArguments, args: MrcEreTrainingArguments, omissions: Omissions) -> dict[str, list[Record]]:
    """The "train" records, and the "validation" and "test" records if there are to be any."""
    if not data.train_file and not data.dataset_name:
        raise InputError("nothing to train on. Give --train_file or --dataset_name.")
    files = {"train": data.train_file, "validation": data.validation_file, "test": data.test_file}
    splits = {}
    if not data.train_file:
        wanted = [split for split in files if not files[split] and (split != "test" or args.do_predict)]
        name, config = str(data.dataset_name), data.dataset_config_name
        splits = load_splits(name, config, data.input_format, omissions, data.dataset_revision, only=wanted)
        if "train" not in splits:
            raise InputError(f"the data set {name!r} has no split named train")
    for split, own in files.items():
        if own:
            splits[split] = read_annotations(
                *own, format=data.input_format, omissions=omissions, encoding=data.encoding
            )
    # Training's spelling of a label comes first, and so counts for all.
    splits = unify_labels({split: splits[split] for split in files if split in splits})
    if data.max_train_samples and data.max_train_samples < len(splits["train"]):
        splits["train"] = random.Random(args.seed).sample(splits["train"], data.max_train_samples)
    if "validation" not in splits and args.eval_strategy != "no":
        splits["train"], splits["validation"] = hold_out(splits["train"])
    return {split: splits[split] for split in files if split in splits}


def new_model(
    records: Sequence[Record],
    start: str | None = None,
    schema: SchemaSource | None = None,
    *,
    wordings: int | None = None,
    keep_labels: bool = True,
    **switches: Any,
) -> MrcEreModel:
    """A model ready to train on `records`, with the schema, windows and nesting that they call for.

    Args:
        records: The training records. The model keeps those with references as `linking_records`, since the
            trainer needs whole texts to teach the linker, and its data set holds only windows.
        start: An encoder, a checkpoint, or "default" for the bundled model. Without it `default_start` chooses.
        schema: Overrides the inferred schema.
        wordings: How many wordings of each question to keep. By default all.
        keep_labels: Whether a trained model keeps the labels that the records lack. It then has an `inheritance`.
        switches: Settings of `MrcEreConfig`.
    """
    for field, reader in ("drills", "per_question"), ("matches", "beside"):
        if any(record.get(field) for record in records):
            switches.setdefault("new_label_reader", reader)
    is_chosen, start = not start, str(start or default_start(records, switches))
    # The default model is meant even where a folder has its name.
    source = None if is_chosen and start == BUNDLED_MODEL else start
    from_bundle = source is None or is_bundled(source)
    with loading_errors(start):
        kind = MrcEreConfig.model_type if from_bundle else PreTrainedConfig.get_config_dict(start)[0].get("model_type")
    if kind == MrcEreConfig.model_type:
        model = load_model(source)
        for name, value in switches.items():
            if name in _SWITCHES_WITH_WEIGHTS and value != getattr(model.config, name):
                raise InputError(f"{start} has {name} {getattr(model.config, name)}, which training cannot change")
        english = are_english([record["text"] for record in records])
        trained, inheritance = model.questionnaire.schema, None
        # Where the earlier types are not to be returned, a narrower one may as well take the place of its wider one.
        own = infer_schema(records, schema, trained, or_wider=is_chosen or not keep_labels)
        own = own if wordings is None else own.first_wordings(wordings)
        reset = ["wording_weights", "validation_scores", "int8_cost", "base_encoder_revision", "license"]
        reset += [] if english else ["languages"]
        if keep_labels:
            inheritance = inherit(model, records, own, is_chosen, english or model.config.languages == ["en"])
        else:
            reset += [*CHOSEN_ON_VALIDATION, "on_request", "types_on_request", "wider_types", "implied_by"]
            reset += ["answers_new_labels", "new_label_reader"] if model.config.reader == "once" else []
        model.config.update({name: getattr(MrcEreConfig(), name) for name in reset} | switches)
        model.config.check()
        model.set_new_labels(model.config.answers_new_labels)
        model.set_schema(model.questionnaire.schema if keep_labels else own)
    else:
        inferred, inheritance = infer_schema(records, schema), None
        inferred = inferred if wordings is None else inferred.first_wordings(wordings)
        with loading_errors(start):
            model = MrcEreModel.from_encoder(start, inferred, **switches)
    model.config.update({**_suit_data(records, model), **switches})
    _require_distinct_wordings(model)
    # Words that training never sees would be left behind by the ones it moves.
    model.get_input_embeddings().requires_grad_(False)
    model.inheritance = inheritance
    model.linking_records = [record for record in records if record.get("references")]
    if model.linking_records and inheritance:
        model.linking_records += [record for record in inheritance.rehearsal if record.get("references")]
    return model


def default_start(records: Sequence[Record], switches: Collection[str] = ()) -> str:
    """The bundled model for a little English data, unless the switches may ask for other layers. Else an encoder."""
    if not are_english([record["text"] for record in records]):
        return MULTILINGUAL_ENCODER
    is_little = sum(len(record["relations"]) for record in records) < _RELATIONS_FOR_A_BARE_START
    return BUNDLED_MODEL if is_little and set(switches).isdisjoint(_SWITCHES_WITH_WEIGHTS) else ENGLISH_ENCODER


def _suit_data(records: Sequence[Record], model: MrcEreModel) -> dict[str, Any]:
    """Windows as long as the training texts, and nesting if more than a stray annotation needs it."""
    sample = random.Random(0).sample(list(records), min(len(records), 5000))
    longest = max(model.window_builder.count_pieces(record["text"]) for record in sample)
    sentences = [sentence_starts(record["text"]) for record in sample]
    mentions = [mentions_of(record) for record in sample]
    overlaps = sum(
        second.start < first.end and first.label != second.label and first[:2] != second[:2]
        for spans in mentions
        for first, second in pairwise(spans)
    )
    reaches = [reach for record, starts in zip(sample, sentences, strict=True) for reach in _reaches(record, starts)]
    # Where relations stay inside sentences, a longer window would only cost time and training steps.
    crossing = sum(reach > 1 for reach in reaches) > 0.02 * len(reaches)
    usual_length = int(np.quantile(list(map(len, sentences)), 0.9, method="higher"))
    inside_tokens = sum(
        bool((record["text"][span.start - 1 : span.start] + record["text"][span.end : span.end + 1]).strip())
        for record, spans in zip(sample, mentions, strict=True)
        for span in spans
    )
    return {
        "whole_tokens": not inside_tokens,
        "window_pieces": min(max(longest, _MIN_WINDOW_PIECES), model.window_builder.max_window_pieces),
        "window_sentences": max(usual_length, 2) if crossing else 1,
        "nested_entities": overlaps > 0.002 * sum(map(len, mentions)),
    }


def _reaches(record: Record, starts: list[int]) -> list[int]:
    """How many sentences each relation spans."""
    return [
        1 + abs(bisect_right(starts, head.start) - bisect_right(starts, tail.start))
        for head, _, tail in map(stated_triple, record["relations"])
    ]


def _require_distinct_wordings(model: MrcEreModel) -> None:
    """Two labels whose question looks the same to the tokenizer could never be told apart."""
    labels: dict[tuple[int, ...], Any] = {}
    for topic in model.questionnaire.topics:
        for wording in topic.wordings:
            other = labels.setdefault(tuple(model.window_builder.question_ids(wording)), topic)
            if other is not topic:
                raise InputError(
                    f"the encoder reads the question {wording!r} for {topic.label!r} like one for {other.label!r}. "
                    "Give each a different 'name' or 'questions' in --schema, in words that the encoder knows."
                )

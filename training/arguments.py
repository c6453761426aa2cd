"""The flags of `train.py`."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, ClassVar

import torch
from transformers import TrainingArguments

from mrc_ere.records_mrc_ere import InputError
from mrc_ere.runtime_mrc_ere import fastest_precision

HEAD_LEARNING_RATE = 7e-4
JOIN_SHARE = 0.4
SWAP_SHARE = 0.15


def flag(default: Any, description: str) -> Any:
    return field(default=default, metadata={"help": description})


def _switch(description: str) -> Any:
    """Unset by default; true when given bare."""
    return field(default=None, metadata={"help": description, "nargs": "?", "const": True})


def _several(description: str) -> Any:
    """A repeated flag adds to the list, where argparse would drop the earlier values."""
    return field(default=None, metadata={"help": description, "action": "extend"})


@dataclass
class ModelArguments:
    """The model to start from. A switch left at None keeps the checkpoint's value, the default, or suits the data."""

    _argument_group_name: ClassVar[str] = "the model"

    model_name_or_path: str | None = flag(None, "An encoder, a checkpoint, or 'default'. Without it, by the data.")
    teacher: str | None = flag(None, "A trained model to distil into the encoder that --model_name_or_path names.")
    keep_labels: bool = flag(True, "A trained model keeps the labels that the new data lacks.")
    lora_rank: int = flag(0, "Train low-rank updates of this rank in place of the whole encoder.")
    frozen_layers: int = flag(0, "Leave this many of the encoder's lowest layers as they are, to train faster.")
    encoder_dropout: bool = flag(True, "False trains faster, and suits data that is seen only once or twice.")
    head_size: int | None = flag(None, "The width of the layers after the encoder.")
    head_dropout: float | None = flag(None, "Their dropout rate.")
    signatures: bool | None = _switch("Give each label a fixed code, so that many similar ones stay apart.")
    unanswered_questions: int | None = flag(None, "The most questions without an answer for a window and step.")
    nested_entities: bool | None = _switch("Entities of different types may overlap.")
    window_pieces: int | None = flag(None, "The most tokenizer pieces read at a time.")
    window_sentences: int | None = flag(None, "The most sentences read at a time.")
    answers_new_labels: bool | None = _switch("Also learn to answer labels that were not trained on.")
    new_label_reader: str | None = flag(None, "They are read per_question (default), or all beside the text.")


@dataclass
class PaperArguments:
    """The switches that only the papers' methods and their ablations need."""

    _argument_group_name: ClassVar[str] = "for the papers"

    reader: str | None = flag(None, "once (default), per_question or multi_head_selection.")
    fusion_size: int | None = flag(None, "The width of highway layers and a BiGRU after the encoder. Default: none.")
    both_directions: bool | None = _switch("Also ask each tail for its heads. Default: yes.")
    vote: str | None = flag(None, "Wordings vote with their probabilities (default) or tags, or the best answers.")
    wordings: int | None = flag(None, "Keep only this many wordings of each question.")
    tails: str | None = flag(None, "Tails are the entities found (default) or any spans.")
    order: str | None = flag(None, "relation_middle (default) or relation_first.")
    predictor: str | None = flag(None, "local (default), local_and_global or none.")
    label_rows: bool | None = _switch("Give the predictor weights for each label, as the papers do.")
    predictor_threshold: float | None = flag(None, "Relations that the predictor scores lower are not asked.")


def switches_of(model: ModelArguments, papers: PaperArguments) -> dict[str, Any]:
    """The switches for `new_model` that were given."""
    values = dataclasses.asdict(model) | dataclasses.asdict(papers)
    for name in "model_name_or_path", "teacher", "lora_rank", "frozen_layers", "encoder_dropout":
        del values[name]
    return {name: value for name, value in values.items() if value is not None}


@dataclass
class DataArguments:
    _argument_group_name: ClassVar[str] = "the data"

    recipe: str | None = flag(None, "A bundled recipe's name or a YAML file of flags. Other flags override it.")
    train_file: list[str] | None = _several("Annotation files to train on.")
    validation_file: list[str] | None = _several("Files that choose epoch and threshold. Default: held out.")
    test_file: list[str] | None = _several("Files to score the finished model on.")
    input_format: str | None = flag(None, "The annotations' format. Default: recognised from the content.")
    encoding: str = flag("utf-8", "Of the annotation files, such as cp1252 or utf-16.")
    dataset_name: str | None = flag(None, "A data set on the Hub, used when there is no --train_file.")
    dataset_config_name: str | None = flag(None, "Its configuration.")
    dataset_revision: str | None = flag(None, "Its branch, tag or commit, such as refs/convert/parquet.")
    schema: str | None = flag(None, "A YAML or JSON schema that overrides the inferred one.")
    max_train_samples: int | None = flag(None, "Train on this many records, drawn by --seed.")
    card_example: list[str] | None = _several("Texts to show on the model card, in place of invented ones.")

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise InputError(f"unknown encoding {self.encoding!r}; try utf-8, cp1252 or utf-16") from None


@dataclass
class HardwareArguments(TrainingArguments):
    """`TrainingArguments` that suit the hardware and guard the output folder."""

    _argument_group_name: ClassVar[str] = "training, with the flags of Transformers' TrainingArguments"

    overwrite_output_dir: bool = flag(False, "Replace a model that is already in --output_dir.")
    bf16: bool | None = _switch("Mixed precision in bf16. Default: where the hardware has it.")
    fp16: bool | None = _switch("Mixed precision in fp16. Default: on a GPU without bf16.")
    warmup_steps: float = flag(0.1, "Steps of warm-up, or below 1 their share of all steps.")
    weight_decay: float = flag(0.01, "AdamW's weight decay.")
    train_sampling_strategy: str = flag("group_by_length", "How rows are drawn into batches.")
    save_total_limit: int | None = flag(2, "How many checkpoints to keep, the best among them.")

    def __post_init__(self) -> None:
        accelerator = None if self.use_cpu else torch.accelerator.current_accelerator(check_available=True)
        self.use_cpu: bool = accelerator is None
        self.dataloader_pin_memory = False
        if self.bf16 is None and not self.fp16:
            precision = fastest_precision(accelerator or torch.device("cpu"))
            self.bf16, self.fp16 = precision == "bf16", precision == "fp16" and self.fp16 is None
        self.bf16, self.fp16 = bool(self.bf16), bool(self.fp16)
        super().__post_init__()


@dataclass
class MrcEreTrainingArguments(HardwareArguments):
    """`TrainingArguments` with this task's defaults. The trainer fills in a rate or epoch count of 0."""

    learning_rate: float = flag(0.0, "The encoder's peak rate. Default: by its width, and higher with LoRA.")
    head_learning_rate: float = flag(HEAD_LEARNING_RATE, "The peak rate of the layers after the encoder.")
    num_train_epochs: float = flag(0.0, "Default: by the size of the training data.")
    early_stopping_patience: int = flag(0, "Evaluations without a gain before stopping. Default: half the epochs.")
    join_share: float = flag(JOIN_SHARE, "The share of batches whose texts are joined.")
    swap_share: float = flag(SWAP_SHARE, "The share of names replaced by others of their type in a step.")
    threshold: float | None = flag(None, "Fix the lowest score of a relation, and leave scores unscaled.")
    eval_strategy: str = flag("epoch", "When to evaluate: no, steps or epoch.")
    save_strategy: str | None = flag(None, "When to save a checkpoint. Default: at each evaluation.")
    logging_strategy: str = flag("epoch", "When to log the loss.")
    load_best_model_at_end: bool | None = _switch("Default: yes, if each evaluation is saved.")
    metric_for_best_model: str | None = flag(
        "f1", "The mean of entity_f1 and relation_f1; on partial data, relation_mrr."
    )

    def __post_init__(self) -> None:
        if self.save_strategy is None:
            self.save_strategy = "epoch" if self.eval_strategy == "no" else self.eval_strategy
            if self.eval_strategy == "steps" and self.eval_steps:
                self.save_steps = self.eval_steps
        if self.load_best_model_at_end is None:
            self.load_best_model_at_end = self.eval_strategy != "no" and self.save_strategy == self.eval_strategy
        super().__post_init__()

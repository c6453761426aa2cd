"""How long and how fast to train, when the user does not say."""

import re
from collections.abc import Sequence
from typing import Any

from transformers import EarlyStoppingCallback, TrainerCallback, TrainingArguments

from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.records_mrc_ere import Record

from .calibration import MIN_RELATIONS_TO_TUNE
from .lora import lora_layers

_LOWEST_LAYER_SHARE = 0.25
_REHEARSING_SHARE = 0.4


def default_epochs(rows: int) -> int:
    """More data needs more steps but fewer passes: 44 epochs for 100 rows, 14 for 1,000, 2 for 100,000."""
    return min(60, max(2, round(14 * (1000 / rows) ** 0.5)))


def default_eval_delay(args: TrainingArguments, validation: Sequence[Record]) -> float:
    """On a few sentences a half-trained model often wins by luck, so only the last third of the epochs compete."""
    relations = sum(len(record.get("relations", ())) for record in validation)
    counts_epochs = args.eval_strategy == "epoch" and args.max_steps <= 0
    return args.num_train_epochs * 2 / 3 if counts_epochs and relations < MIN_RELATIONS_TO_TUNE else 0


def default_learning_rate(model: MrcEreModel) -> float:
    """8e-5 at base size. Narrower encoders take more, wider ones less, and so does one that has labels to keep."""
    if lora_layers(model):
        return 4e-4
    rate = min(3e-4, 8e-5 * (768 / model.config.encoder_config.hidden_size) ** 3)
    inheritance = getattr(model, "inheritance", None)
    return rate * _REHEARSING_SHARE if inheritance and inheritance.rehearsal else rate


def layer_share(weight_name: str, model: MrcEreModel) -> float:
    """The share of the encoder's rate that a weight gets. Lower layers hold what is general, and move less."""
    top = model.config.encoder_config.num_hidden_layers - 1
    if ".lora_" in weight_name or not top:
        return 1.0
    return _LOWEST_LAYER_SHARE ** (1 - _layer_of(weight_name, top) / top)


def freeze_layers(model: MrcEreModel, count: int) -> None:
    """Stop training the encoder's lowest layers, which spares them the backward pass."""
    for name, weight in model.encoder.named_parameters():
        if _layer_of(name, model.config.encoder_config.num_hidden_layers - 1) < count:
            weight.requires_grad_(False)


def _layer_of(weight_name: str, top: int) -> int:
    numbered = re.search(r"\.(\d+)\.", weight_name)
    return int(numbered[1]) if numbered else 0 if "embeddings" in weight_name else top


class StopWhenStale(EarlyStoppingCallback):
    """Early stopping that waits out the first epochs, in which no relation is found yet."""

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **kwargs: Any) -> None:
        if metrics.get("eval_relation_recall", metrics.get("eval_entity_recall")):
            super().on_evaluate(args, state, control, metrics, **kwargs)


class SkipShortEpochs(TrainerCallback):
    """Evaluates and saves only every few epochs. On little data, saving takes longer than an epoch does."""

    def __init__(self, epochs_apart: int) -> None:
        self.epochs_apart = epochs_apart

    def on_epoch_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if round(state.epoch) % self.epochs_apart and state.global_step < state.max_steps:
            control.should_evaluate = control.should_save = False

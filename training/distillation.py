"""Moves a trained model onto a smaller encoder, which learns to give the same vectors as the larger one."""

import copy
from typing import Any

import torch
from torch import Tensor
from transformers import AutoTokenizer

from mrc_ere.modeling_mrc_ere import MrcEreModel, load_encoder
from mrc_ere.records_mrc_ere import InputError
from mrc_ere.runtime_mrc_ere import choose_encoder, run_encoder
from mrc_ere.storage.checkpoints import loading_errors

from .trainer import MrcEreTrainer

# At this weight, imitation makes up about half of the loss.
_IMITATION_WEIGHT = 2.0


def new_student(encoder_name: str | None, teacher: MrcEreModel) -> MrcEreModel:
    """The teacher's labels, settings and layers, after another encoder of the same width and vocabulary."""
    if not encoder_name:
        raise InputError("--teacher needs the smaller encoder as --model_name_or_path")
    with loading_errors(encoder_name):
        encoder, tokenizer = load_encoder(encoder_name), AutoTokenizer.from_pretrained(encoder_name)
    is_as_wide = encoder.config.hidden_size == teacher.config.encoder_config.hidden_size
    if not is_as_wide or tokenizer.get_vocab() != teacher.tokenizer.get_vocab():
        raise InputError(f"{encoder_name} must have the vocabulary and the width of the teacher's encoder")
    config = copy.deepcopy(teacher.config)
    config.base_encoder, config.base_encoder_revision, config.int8_cost = encoder_name, None, None
    student = MrcEreModel(config, encoder)
    student.set_tokenizer(tokenizer)
    later_layers = {name: weight for name, weight in teacher.state_dict().items() if not name.startswith("encoder.")}
    student.load_state_dict(later_layers, strict=False)
    student.get_input_embeddings().requires_grad_(False)
    return student


class DistillingTrainer(MrcEreTrainer):
    """Adds to the loss how far the encoder's output lies from the teacher's. Text without labels teaches that too."""

    def __init__(self, model: MrcEreModel, *args: Any, teacher: MrcEreModel, **kwargs: Any) -> None:
        super().__init__(model, *args, **kwargs)
        self._teacher = choose_encoder(teacher.to(self.args.device).eval().encoder, teacher.window_builder, "auto")[1]

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Tensor:
        distances = []

        def encode(pieces: dict[str, Tensor]) -> Tensor:
            hidden, is_piece = run_encoder(self.model.encoder, pieces), pieces["attention_mask"] > 0
            with torch.no_grad():
                wanted = self._teacher(pieces)[is_piece].float()  # (pieces, hidden_size)
            # Each piece counts about 1 for an encoder that knows only the teacher's mean.
            spread = wanted.var(dim=0, correction=0).sum().clamp(min=1e-6)
            distances.append((hidden[is_piece].float() - wanted).square().sum() / spread)
            return hidden

        loss = model(**inputs, encode=encode).loss
        return loss + _IMITATION_WEIGHT * torch.stack(distances).sum() / len(inputs["examples"])

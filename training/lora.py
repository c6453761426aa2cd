"""Low-rank training of the encoder, through peft."""

import copy
from collections.abc import Mapping
from pathlib import Path

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from mrc_ere.default_model import FOLDER, WEIGHTS_NAME
from mrc_ere.modeling_mrc_ere import MrcEreModel

LORA_STATE_NAME = "lora_state.safetensors"
LORA_SCALE = 2


@torch.no_grad()
def add_lora(model: MrcEreModel, rank: int, merged: Mapping[str, Tensor] | None = None) -> None:
    """Freeze the encoder, and give each of its linear layers a trainable update of low rank.

    Args:
        merged: A bundle whose updates are part of the weights. At its rank, they are taken out and trained further.
    """
    targets = [name for name, module in model.encoder.named_modules() if isinstance(module, nn.Linear)]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=LORA_SCALE * rank, target_modules=targets), model.encoder)
    for name, layer in lora_layers(model).items():
        if merged and len(down := merged[f"{name}.weight.down"]) == rank:
            layer.lora_A["default"].weight.copy_(down)
            layer.lora_B["default"].weight.copy_(merged[f"{name}.weight.up"].float() / LORA_SCALE)
            layer.base_layer.weight.sub_(layer.get_delta_weight("default"))


def lora_layers(model: nn.Module) -> dict[str, LoraLayer]:
    return {name: module for name, module in model.named_modules() if isinstance(module, LoraLayer)}


def trainable_state(model: nn.Module) -> dict[str, Tensor]:
    """With the updates of frozen layers, which may come from a bundle."""
    weights = model.named_parameters()
    return {name: weight.detach().contiguous() for name, weight in weights if weight.requires_grad or ".lora_" in name}


@torch.no_grad()
def merged_state(model: nn.Module) -> dict[str, Tensor]:
    """The weights of a plain model that computes the same. The model itself stays as it is."""
    state = {
        name.replace(".base_layer.", "."): weight for name, weight in model.state_dict().items() if ".lora_" not in name
    }
    for name, layer in lora_layers(model).items():
        state[f"{name}.weight"] = state[f"{name}.weight"] + layer.get_delta_weight("default")
    return state


def merged_copy(model: MrcEreModel) -> MrcEreModel:
    """A plain model on the CPU, as a saved checkpoint would load."""
    plain = MrcEreModel(copy.deepcopy(model.config))
    plain.set_tokenizer(model.tokenizer)
    plain.load_state_dict(merged_state(model))
    return plain.eval()


def bundle(checkpoint: Path, folder: Path = FOLDER) -> None:
    """Make the default model of a checkpoint that was trained with --lora_rank from a public encoder."""
    weights = load_file(checkpoint / "model.safetensors")
    adapter = {name: weight.half() for name, weight in weights.items() if not name.startswith("encoder.")}
    for name, weight in load_file(checkpoint / LORA_STATE_NAME).items():
        name = name.replace(".lora_A.default.weight", ".weight.down").replace(".lora_B.default.weight", ".weight.up")
        adapter.setdefault(name, (weight * LORA_SCALE if name.endswith(".up") else weight).half())
    save_file(adapter, folder / WEIGHTS_NAME)
    (folder / "config.json").write_bytes((checkpoint / "config.json").read_bytes())

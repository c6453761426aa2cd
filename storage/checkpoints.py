"""Loads a checkpoint with the installed code, never the checkpoint's own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError
from transformers import PreTrainedConfig

from mrc_ere.configuration_mrc_ere import MrcEreConfig
from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.records_mrc_ere import InputError


def load_checkpoint(source: str | os.PathLike[str], revision: str | None = None) -> MrcEreModel:
    name, path = str(source), Path(source)
    if path.exists() and not (path / "config.json").is_file():
        raise InputError(f"{name} is no checkpoint: expected a folder with a config.json")
    if not path.exists() and (name.count("/") != 1 or name.startswith((".", "/", "~"))):
        raise InputError(f"{name} is no checkpoint: there is no such folder, and a Hub name looks like owner/model")
    with loading_errors(name):
        kind = PreTrainedConfig.get_config_dict(name, revision=revision)[0].get("model_type")
        if kind != MrcEreConfig.model_type:
            raise InputError(f"it is no mrc-ere checkpoint (its model type is {kind!r}). `mrc-ere train` makes one.")
        model, report = MrcEreModel.from_pretrained(
            name, revision=revision, dtype=torch.float32, output_loading_info=True
        )
        if report["missing_keys"]:
            raise InputError(f"the checkpoint lacks {len(report['missing_keys'])} weights")
    return model


@contextmanager
def loading_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"cannot load {name}: {' '.join(str(error).split())}") from error

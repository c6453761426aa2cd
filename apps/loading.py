"""Loads a checkpoint with the installed code, never the checkpoint's own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import PreTrainedConfig

from mrc_ere.configuration_mrc_ere import TASK, MrcEreConfig
from mrc_ere.default_model import load_default_model
from mrc_ere.errors_mrc_ere import InputError
from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.pipeline_mrc_ere import RelationExtractionPipeline


def load(
    model: str | os.PathLike[str] | None = None, precision: str = "auto", *, revision: str | None = None, **options: Any
) -> RelationExtractionPipeline:
    """The pipeline for a checkpoint's folder or Hub name, or for the default model.

    Args:
        model: The checkpoint. None of the code that it carries is run.
        precision: "auto", "fp32", "bf16", "fp16" or "int8".
        revision: A branch, tag or commit on the Hub.
        options: `device`, and defaults for `schema`, `threshold`, `explain` and `batch_size`.
    """
    return RelationExtractionPipeline(load_model(model, revision), task=TASK, precision=precision, **options)


def load_model(source: str | os.PathLike[str] | None, revision: str | None = None) -> MrcEreModel:
    if source is None:
        with loading_errors("the default model"):
            return load_default_model()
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

"""`mrc_ere.load`: the default model, unless a checkpoint is named."""

import os
from typing import Any

from mrc_ere.configuration_mrc_ere import TASK
from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.pipeline_mrc_ere import RelationExtractionPipeline
from mrc_ere.storage.checkpoints import load_checkpoint, loading_errors

from . import is_bundled, load_default_model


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
    if source is not None and not is_bundled(source):
        return load_checkpoint(source, revision)
    with loading_errors("the default model"):
        return load_default_model()

"""Entities and (head, relation, tail) triples from text, by asking questions of it."""

from importlib import import_module
from typing import Any

# Imported on first use, so that commands which need no model start without torch.
_HOMES = {
    "Graph": "graph.graph",
    "InputError": "records_mrc_ere",
    "MrcEreConfig": "configuration_mrc_ere",
    "MrcEreModel": "modeling_mrc_ere",
    "MrcEreTrainer": "training.trainer",
    "MrcEreTrainingArguments": "training.arguments",
    "RelationExtractionPipeline": "pipeline_mrc_ere",
    "Schema": "schema_mrc_ere",
    "load": "default_model.loading",
    "new_model": "training.preparation",
    "read_documents": "documents.reading",
    "train_linker": "training.linking",
}
__all__ = list(_HOMES)
# It needs an extra, which `import *` must not.
_HOMES["MrcEreGraphTransformer"] = "integrations.langchain_transformer"


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

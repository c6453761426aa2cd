"""Annotation files -> records -> question-context pairs."""

from importlib import import_module
from typing import Any

from .annotations import read_annotations
from .formats import FORMATS, Omissions
from .schema_inference import infer_schema
from .splits import hold_out

__all__ = [
    "FORMATS",
    "Omissions",
    "build_dataset",
    "flatten_dataset",
    "hold_out",
    "infer_schema",
    "read_annotations",
    "with_record_features",
]
_LATE = {"build_dataset": "question_dataset", "flatten_dataset": "question_dataset", "with_record_features": "features"}


def __getattr__(name: str) -> Any:
    """These need torch and datasets, which take seconds to import. Reading files needs neither."""
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LATE[name]}"), name)

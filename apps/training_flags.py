"""Reads the flags of `train.py`, on top of those of a recipe."""

import dataclasses
from collections.abc import Sequence

from transformers import HfArgumentParser

from mrc_ere.recipes import read_recipe
from mrc_ere.records_mrc_ere import InputError, located, require_choice, suggest
from mrc_ere.training.arguments import DataArguments, ModelArguments, MrcEreTrainingArguments, PaperArguments


def parse_arguments(
    argv: Sequence[str] | None,
) -> tuple[DataArguments, ModelArguments, MrcEreTrainingArguments, PaperArguments]:
    kinds = DataArguments, ModelArguments, MrcEreTrainingArguments, PaperArguments
    usage = "%(prog)s --train_file FILE [FILE ...] --output_dir FOLDER [other flags]"
    parser = HfArgumentParser(kinds, prog="mrc-ere train", usage=usage, allow_abbrev=False)
    flags = {item.name: item for kind in parser.dataclass_types for item in dataclasses.fields(kind)}
    given, unknown = parser.parse_known_args(argv)
    if unknown:
        raise InputError(f"unknown flag {unknown[0]!r}. {suggest(unknown[0], (f'--{name}' for name in flags))}")
    for name, value in (read_recipe(given.recipe) if given.recipe else {}).items():
        with located(f"recipe {given.recipe}"):
            require_choice("flag", name, flags)
        if flags[name].metadata.get("action") != "extend":
            parser.set_defaults(**{name: value})
        elif not getattr(given, name):
            parser.set_defaults(**{name: [value] if isinstance(value, str) else value})
    try:
        return parser.parse_args_into_dataclasses(argv, look_for_args_file=False)
    except ValueError as error:
        raise InputError(str(error)) from None

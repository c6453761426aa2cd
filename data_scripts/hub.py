"""Reads the rows of a data set on the Hugging Face Hub, or of a folder laid out like one."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mrc_ere.records_mrc_ere import InputError, require_choice
from mrc_ere.storage.files import Row, files_in, with_label_names

HUB_PREFIX = "hf:"

# Here the Hub keeps a parquet copy of a data set, which is the only way left to read one that is a loading script.
_PARQUET_REVISION = "refs/convert/parquet"
_PARQUET_COPY = re.compile(r"(?P<config>[^/]+)/(partial-)?(?P<split>\w+)/\d+\.parquet")


def read_hub_source(source: str) -> Iterator[Row]:
    """The rows of "hf:OWNER/NAME@REVISION:CONFIG:SPLIT". All but the name may be left out."""
    name, *choices = source.removeprefix(HUB_PREFIX).split(":")
    if len(choices) > 2:
        raise InputError(f"{source}: expected hf:OWNER/NAME:SPLIT, or hf:OWNER/NAME@REVISION:CONFIG:SPLIT")
    config, split = ["", "", *choices][-2:]
    name, _, revision = (name, "", "") if Path(name).exists() else name.partition("@")
    splits = read_hub_splits(name, config or None, revision or None)
    split = split or training_split(splits) or "train"
    require_choice("split", split, splits)
    return splits[split]


def training_split(splits: Iterable[str]) -> str | None:
    """The split that a data set means for training, which DocRED calls "train_annotated"."""
    names = [name for name in splits if name.startswith("train")]
    return next((name for name in ("train", "train_annotated") if name in names), names[0] if len(names) == 1 else None)


def read_hub_splits(name: str, config: str | None, revision: str | None) -> dict[str, Iterator[Row]]:
    from datasets import load_dataset

    try:
        if files := _files_by_split(name, config, revision):
            splits = load_dataset(name, revision=revision, data_files=files)
        else:
            splits = load_dataset(name, config, revision=revision)
    except InputError:
        raise
    # Besides its own errors, the library passes on those of its HTTP client and of every file format's parser.
    except Exception as error:
        hint = ""
        if "scripts are no longer supported" in str(error):
            hint = f". Name the revision {_PARQUET_REVISION}, as in {HUB_PREFIX}{name}@{_PARQUET_REVISION}:SPLIT."
        raise InputError(f"cannot load the data set {name!r}: {error.__cause__ or error}{hint}") from None
    return {split: _rows(splits[split], f"{name}, {split}") for split in splits}


def _rows(dataset: Any, place: str) -> Iterator[Row]:
    features = {name: feature for name, feature in dataset.features.to_dict().items() if "ClassLabel" in str(feature)}
    for number, row in enumerate(dataset, 1):
        yield Row(f"{place}, row {number}", with_label_names(row, features))


def _files_by_split(name: str, config: str | None, revision: str | None) -> dict[str, list[str]]:
    """The files of a parquet copy, which lie in CONFIG/SPLIT/. Empty for any other data set.

    The copy has no card to list its splits. `datasets` would guess them from keywords, and so pour all configs
    together, and "train_annotated" with "train_distant".
    """
    if (folder := Path(name)).is_dir():
        files = [file.relative_to(folder).as_posix() for file in files_in(folder)]
    elif revision == _PARQUET_REVISION:
        from huggingface_hub import list_repo_files

        files = list_repo_files(name, revision=revision, repo_type="dataset")
    else:
        return {}
    if "README.md" in files and revision != _PARQUET_REVISION:
        return {}
    configs: dict[str, dict[str, list[str]]] = {}
    for match in filter(None, map(_PARQUET_COPY.fullmatch, sorted(files))):
        configs.setdefault(match["config"], {}).setdefault(match["split"], []).append(match[0])
    if not configs:
        return {}
    if config is None and len(configs) > 1 and "default" not in configs:
        raise InputError(f"the data set {name!r} has the configs {', '.join(configs)}. Name one of them.")
    config = config or ("default" if "default" in configs else next(iter(configs)))
    require_choice("config", config, configs)
    return configs[config]

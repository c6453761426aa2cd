"""`mrc-ere export`."""

import shutil
import sys
from argparse import Namespace
from pathlib import Path

from huggingface_hub import metadata_load

from mrc_ere.card_mrc_ere import EXAMPLES, write_card
from mrc_ere.default_model.loading import load
from mrc_ere.records_mrc_ere import InputError
from mrc_ere.storage.outputs import open_folder

from .hosting.container import ENDPOINT_MODEL_FOLDER, PORT, write_container
from .reporting import quiet_libraries

_SPACE_CARD = """\
---
title: mrc-ere
sdk: docker
app_port: {port}
license: {license}
---

Paste a text or drop files, to get their entities and relations.

The code in `mrc_ere` is under the Apache License 2.0. The model has a card of its own, in `model`.
"""


def export(options: Namespace) -> None:
    target = Path(options.folder).resolve()
    space = Path(f"{target}-space") if options.space else None
    for folder in filter(None, (target, space)):
        if folder.is_dir() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Export to a new folder.")
    quiet_libraries()
    extract = load(options.model, "fp32")
    with open_folder(str(target)) as folder:
        extract.save_pretrained(str(folder))
        write_card(extract, folder, target.name, options.example or EXAMPLES)
        write_container(folder / "container", ENDPOINT_MODEL_FOLDER)
    print(f"Upload the model with: hf upload OWNER/NAME {target}", file=sys.stderr)
    print(f"Build an Inference Endpoint's image with: docker build {target / 'container'}", file=sys.stderr)
    if space:
        with open_folder(str(space)) as folder:
            _write_space(target, folder)
        print(f"Upload the page with: hf upload OWNER/NAME {space} --repo-type space", file=sys.stderr)


def _write_space(checkpoint: Path, folder: Path) -> None:
    shutil.copytree(checkpoint, folder / "model", ignore=shutil.ignore_patterns("container"))
    write_container(folder, "model")
    # The Space holds the weights, so it claims no more than their card does.
    license = (metadata_load(checkpoint / "README.md") or {}).get("license", "unknown")
    (folder / "README.md").write_text(_SPACE_CARD.format(port=PORT, license=license), encoding="utf-8")

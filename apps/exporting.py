"""`mrc-ere export`."""

import shutil
import sys
from argparse import Namespace
from pathlib import Path

from mrc_ere.card_mrc_ere import EXAMPLES, write_card
from mrc_ere.default_model.loading import load
from mrc_ere.records_mrc_ere import InputError
from mrc_ere.storage.outputs import open_folder

from .reporting import quiet_libraries

_PACKAGE = Path(__file__).parents[1]
_REQUIREMENTS = "torch>=2.9,<3\ntransformers>=5.27,<6\n"
_SPACE_CARD = """\
---
title: mrc-ere
sdk: gradio
sdk_version: 6.34.0
python_version: "3.11"
app_file: app.py
---

Paste a text to get its entities and relations.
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
        shutil.copy(_PACKAGE / "apps/hosting/handler.py", folder)
        (folder / "requirements.txt").write_text(_REQUIREMENTS, encoding="utf-8")
    print(f"Upload the model with: hf upload OWNER/NAME {target}", file=sys.stderr)
    if space:
        with open_folder(str(space)) as folder:
            _write_space(target, folder)
        print(f"Upload the page with: hf upload OWNER/NAME {space} --repo-type space", file=sys.stderr)


def _write_space(checkpoint: Path, folder: Path) -> None:
    """The Space carries the model and this package's source, so it depends on no other repository."""
    shutil.copytree(checkpoint, folder / "model")
    shutil.copy(_PACKAGE / "apps/hosting/app.py", folder)
    parts = ("apps", "data_scripts", "default_model", "training")
    sources = [
        _PACKAGE / "__init__.py",
        *_PACKAGE.glob("*_mrc_ere.py"),
        *(p for part in parts for p in (_PACKAGE / part).rglob("*.py")),
    ]
    for source in sources:
        copy = folder / "mrc_ere" / source.relative_to(_PACKAGE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy)
    (folder / "README.md").write_text(_SPACE_CARD, encoding="utf-8")
    (folder / "requirements.txt").write_text(_REQUIREMENTS + "rich>=13\n", encoding="utf-8")

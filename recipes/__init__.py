"""Named sets of training flags."""

from pathlib import Path
from typing import Any

from mrc_ere.records_mrc_ere import InputError, located, suggest
from mrc_ere.schema_mrc_ere import parse_yaml
from mrc_ere.storage.files import read_text

_FOLDER = Path(__file__).parent


def bundled_recipes() -> dict[str, Path]:
    """Each recipe's file, by its name. Those in papers/ go by their bare names too."""
    return {path.stem: path for folder in (_FOLDER, _FOLDER / "papers") for path in sorted(folder.glob("*.yaml"))}


def read_recipe(name_or_path: str) -> dict[str, Any]:
    """The flags of a bundled recipe or a YAML file, on top of those of the recipe that it `extends`."""
    bundled = bundled_recipes()
    path = bundled.get(name_or_path, Path(name_or_path))
    if not path.is_file():
        raise InputError(f"no recipe {name_or_path!r}. {suggest(name_or_path, bundled)}")
    with located(str(path)):
        flags = parse_yaml(read_text(path), with_lines=False)
    if not isinstance(flags, dict):
        raise InputError(f"{path}: a recipe maps the names of training flags to values")
    if name_or_path in bundled and isinstance(flags.get("schema"), str):
        flags["schema"] = str(_FOLDER / flags["schema"])
    parent = flags.pop("extends", None)
    return {**read_recipe(parent), **flags} if parent else flags

"""The recipe of the general model: its labels, its data, and the matches that teach it to read new labels."""

from functools import cache
from pathlib import Path
from typing import Any

from mrc_ere.schema_mrc_ere import parse_yaml

FOLDER = Path(__file__).parent


@cache
def table(name: str) -> dict[str, Any]:
    """One of the recipe's YAML files."""
    return parse_yaml((FOLDER / f"{name}.yaml").read_text(encoding="utf-8"), with_lines=False)


def own_label(property_name: str) -> str:
    """The model's label for a Wikidata property."""
    same = {settings.get("name"): label for label, settings in table("labels")["relations"].items()}
    renamed = {"original language of film or TV show": "original language of work", "part of the series": "series"}
    return same.get(property_name) or renamed.get(property_name, property_name)

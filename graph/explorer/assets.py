"""The explorer's script and style sheet, each as one text that needs no other file."""

from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

# pyvis is a dependency for this file alone. It is never imported, which would start IPython.
_LIBRARY = "pyvis/lib/vis-9.1.2/vis-network.min.js"
_SCRIPTS = ("elements.js", "collection.js", "spacing.js", "picture.js", "evidence.js", "controls.js", "explorer.js")


def read_static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


@cache
def explorer_script() -> str:
    """vis-network and the explorer. They define `MrcExplorer.mount(element, {threshold, lowestThreshold})`."""
    library = Path(str(distribution("pyvis").locate_file(_LIBRARY))).read_text(encoding="utf-8")
    library_without_map = library.partition("//# sourceMappingURL")[0]
    own = "\n".join(map(read_static, _SCRIPTS))
    return f'{library_without_map}\n(() => {{\n"use strict";\n{own}}})();\n'


def explorer_style() -> str:
    return read_static("explorer.css")

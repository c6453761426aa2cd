"""Which part of the package may import which. Imports inside functions count too."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BELOW_ALL = {"root", "storage"}
LIBRARY = {
    "root": set(),
    "storage": {"root"},
    "data_scripts": BELOW_ALL,
    "default_model": BELOW_ALL,
    "documents": BELOW_ALL,
    "graph": BELOW_ALL,
    "int8": BELOW_ALL,
    "integrations": {*BELOW_ALL, "default_model", "graph"},
    "training": {*BELOW_ALL, "data_scripts", "default_model"},
}
# They may import anything, and the library imports none of them.
APPLICATIONS = {"apps", "recipes", "train", "__main__"}


def find_modules():
    packages = [file.parent for file in ROOT.glob("*/__init__.py")]
    files = [*ROOT.glob("*.py"), *(file for package in packages for file in package.rglob("*.py"))]
    names = (".".join(["mrc_ere", *file.relative_to(ROOT).with_suffix("").parts]) for file in files)
    return {name.removesuffix(".__init__"): file for name, file in zip(names, files, strict=True)}


MODULES = find_modules()


def imports_of(module):
    package = module if MODULES[module].name == "__init__.py" else module.rpartition(".")[0]
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            found.update(f"{source}.{a.name}" if f"{source}.{a.name}" in MODULES else source for a in node.names)
    return found & MODULES.keys()


def part_of(module):
    """The package's own `__init__` reaches every part, and so is a part by itself."""
    name = module.removeprefix("mrc_ere.").split(".")[0]
    return "root" if name.endswith("_mrc_ere") else name


def test_every_part_has_its_rule():
    assert set(map(part_of, MODULES)) == {"mrc_ere", *LIBRARY, *APPLICATIONS}


@pytest.mark.parametrize("part", LIBRARY)
def test_a_part_imports_only_the_parts_below_it(part):
    imports = [(module, other) for module in MODULES if part_of(module) == part for other in imports_of(module)]
    assert imports and [pair for pair in imports if part_of(pair[1]) not in {part, *LIBRARY[part]}] == []


def test_the_root_has_at_most_18_modules():
    assert len(list(ROOT.glob("*_mrc_ere.py"))) <= 18


def test_there_is_no_import_circle_but_the_one_that_makes_transformers_save_the_pipeline():
    imports = {module: imports_of(module) for module in MODULES}
    imports["mrc_ere.modeling_mrc_ere"].remove("mrc_ere.pipeline_mrc_ere")
    # A circle raises an error that lists its modules.
    assert set(TopologicalSorter(imports).static_order()) == MODULES.keys()

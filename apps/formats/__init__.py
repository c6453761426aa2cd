"""The output formats. Their modules are imported on use, so that --help can list them at once."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from mrc_ere.records_mrc_ere import InputError
from mrc_ere.storage.outputs import open_folder, open_output

# Each writer takes the records, where to write, and an empty graph to merge them in if it needs one.
WRITERS = {
    "jsonl": "apps.formats.listings.write_jsonl",
    "table": "apps.formats.listings.write_table",
    "csv": "apps.formats.listings.write_csv",
    "html": "graph.formats.page.write_html",
    "graphml": "graph.formats.graphml.write_graphml",
    "ttl": "graph.formats.turtle.write_turtle",
    "neo4j": "graph.formats.neo4j.write_neo4j",
    "label-studio": "apps.formats.label_studio.write_label_studio",
}
_BY_SUFFIX = {".csv": "csv", ".html": "html", ".graphml": "graphml", ".ttl": "ttl"}


def find_writer(format: str) -> Callable[..., None]:
    module, function = WRITERS[format].rsplit(".", 1)
    return getattr(import_module(f"mrc_ere.{module}"), function)


def choose_writer(options: Namespace, on_terminal: str = "jsonl") -> Callable[[Iterable[dict[str, Any]]], None]:
    """Check the output flags now, before any slow work, and return the function that writes."""
    from mrc_ere.graph.graph import Graph

    output = options.output
    default = _BY_SUFFIX.get(Path(output).suffix.lower()) if output else on_terminal if sys.stdout.isatty() else None
    format = options.format or default or "jsonl"
    if format == "neo4j" and not output:
        raise InputError("--format neo4j writes several files. Name their folder with --output.")
    if options.aliases and format not in ("html", "graphml", "ttl", "neo4j"):
        raise InputError(f"--aliases merges a graph's nodes, and {format} is no graph format")
    graph = Graph(aliases=options.aliases)

    def write(records: Iterable[dict[str, Any]]) -> None:
        with open_folder(output) if format == "neo4j" else open_output(output) as destination:
            find_writer(format)(records, destination, graph)

    return write

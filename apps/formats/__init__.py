"""The output formats. Their modules are imported on use, so that --help can list them at once."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path

from mrc_ere.records_mrc_ere import InputError, Record
from mrc_ere.storage.files import suffix_of
from mrc_ere.storage.outputs import Output
from mrc_ere.storage.results import result_format

# Each writer takes the records, where to write, and an empty graph to merge them in if it needs one.
WRITERS = {
    "jsonl": "apps.formats.listings.write_jsonl",
    "json": "apps.formats.json_array.write_json",
    "table": "apps.formats.listings.write_table",
    "csv": "apps.formats.listings.write_csv",
    "facts": "apps.formats.listings.write_facts",
    "html": "graph.formats.page.write_html",
    "graphml": "graph.formats.graphml.write_graphml",
    "ttl": "apps.formats.listings.write_turtle",
    "neo4j": "graph.formats.neo4j.write_neo4j",
    "label-studio": "apps.formats.label_studio.write_label_studio",
}
# The formats that an extension allows. The first is its default.
_BY_SUFFIX = {
    ".jsonl": ("jsonl",),
    ".ndjson": ("jsonl",),
    ".json": ("json", "jsonl", "label-studio"),
    ".csv": ("csv", "facts"),
    ".html": ("html",),
    ".htm": ("html",),
    ".graphml": ("graphml",),
    ".xml": ("graphml",),
    ".ttl": ("ttl",),
}
# Any other extension, such as .txt or .out, promises no format.
_UNWRITTEN_SUFFIXES = frozenset(
    ".ann .arrow .avro .conll .cypher .db .doc .docx .dot .feather .gexf .gml .jpg .jsonld .md .nq .nt .ods .orc .owl "
    ".parquet .pdf .pickle .pkl .png .pq .rdf .spacy .sql .sqlite .svg .tab .toml .tsv .xls .xlsx .yaml .yml".split()
)
_WITH_NODES = ("csv", "facts", "html", "graphml", "ttl", "neo4j")
_NEO4J_FILES = ("nodes.csv", "edges.csv", "import.cypher")


def find_writer(format: str) -> Callable[..., None]:
    module, function = WRITERS[format].rsplit(".", 1)
    return getattr(import_module(f"mrc_ere.{module}"), function)


def choose_format(output: str | None, asked: str | None, by_suffix: Mapping[str, Sequence[str]]) -> str | None:
    """The format that was asked for or that the output's extension names, if any. The two have to agree."""
    suffix = suffix_of(output or "")
    if suffix in by_suffix:
        if asked and asked not in by_suffix[suffix]:
            raise InputError(f"{output} would not hold what its extension says, with --format {asked}")
        return asked or by_suffix[suffix][0]
    if suffix in _UNWRITTEN_SUFFIXES or suffix in _BY_SUFFIX:
        raise InputError(f"cannot write {output}: no format is saved as {suffix}. Use one of {', '.join(by_suffix)}.")
    return asked


class Writer:
    """Writes records as a command's output flags say. The flags are checked at once, before any slow work."""

    def __init__(self, options: Namespace, on_terminal: str = "jsonl") -> None:
        from mrc_ere.graph.graph import Graph

        default = on_terminal if not options.output and sys.stdout.isatty() else "jsonl"
        self.format = choose_format(options.output, options.format, _BY_SUFFIX) or default
        if self.format == "neo4j" and options.output in (None, "-"):
            raise InputError("--format neo4j writes several files. Name their folder with --output.")
        if options.aliases and self.format not in _WITH_NODES:
            raise InputError(f"--aliases merges a graph's nodes, and {self.format} has none")
        self.output = Output(options.output, is_folder=self.format == "neo4j")
        if self.format == "neo4j":
            self.output.refuse_others(_NEO4J_FILES, _is_neo4j_file)
        self.output.refuse_inputs([options.aliases])
        self._graph = Graph(aliases=options.aliases)

    def write(self, records: Iterable[Record]) -> None:
        with self.output.folder(_is_neo4j_file) if self.format == "neo4j" else self.output.text() as destination:
            find_writer(self.format)(records, destination, self._graph)


def _is_neo4j_file(path: Path) -> bool:
    return result_format(path) == "neo4j"

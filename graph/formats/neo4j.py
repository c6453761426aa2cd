"""Two CSV files, and a Cypher script that loads them into Neo4j 5 or later as often as it is run."""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from mrc_ere.graph.formats.markup import as_cell
from mrc_ere.graph.graph import Edge, Graph, Node
from mrc_ere.records_mrc_ere import Record
from mrc_ere.storage.outputs import create_text

_HEADER = """\
// Copy nodes.csv and edges.csv into Neo4j's import folder, then: cypher-shell --file import.cypher
CREATE CONSTRAINT entity_id IF NOT EXISTS FOR (n:Entity) REQUIRE n.id IS UNIQUE;
"""
_NODES = """
LOAD CSV WITH HEADERS FROM 'file:///nodes.csv' AS row
WITH row WHERE row.neo4j_name = '{name}'
MERGE (n:Entity {{id: row.id}})
SET n:`{name}`, n.name = {text[name]},
    n.type = {text[type]};
"""
_EDGES = """
LOAD CSV WITH HEADERS FROM 'file:///edges.csv' AS row
WITH row WHERE row.neo4j_name = '{name}'
MATCH (head:Entity {{id: row.source}}) MATCH (tail:Entity {{id: row.target}})
MERGE (head)-[r:`{name}` {{id: row.id}}]->(tail)
SET r.relation = {text[relation]},
    r.document = {text[document]},
    r.sentence = {text[sentence]},
    r.head_start = toInteger(row.head_start), r.head_end = toInteger(row.head_end),
    r.tail_start = toInteger(row.tail_start), r.tail_end = toInteger(row.tail_end), r.score = toFloat(row.score);
"""
# Undoes `_encode`.
_DECODED = {
    column: f'replace(replace(substring(row.{column}, CASE left(row.{column}, 1) WHEN "\'" THEN 1 ELSE 0 END), '
    "'%5C', '\\\\'), '%25', '%')"
    for column in ("name", "type", "relation", "document", "sentence")
}


def write_neo4j(records: Iterable[Record], folder: Path, graph: Graph) -> None:
    for record in records:
        graph.add(record)
    nodes = [(*node, _identifier(node.type or "phrase").title()) for node in graph.nodes.values()]
    edges = [(*edge, _identifier(edge.relation).upper()) for edge in graph.edges.values()]
    script = _HEADER
    for name, fields, rows, statement in ("nodes", Node._fields, nodes, _NODES), ("edges", Edge._fields, edges, _EDGES):
        _write_csv(folder / f"{name}.csv", [*fields, "neo4j_name"], rows)
        script += "".join(statement.format(name=label, text=_DECODED) for label in sorted({row[-1] for row in rows}))
    (folder / "import.cypher").write_text(script, encoding="utf-8")


def _write_csv(path: Path, header: list[str], rows: Iterable[Sequence[Any]]) -> None:
    with create_text(path) as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(header)
        writer.writerows(map(_encode, row) for row in rows)


def _encode(value: Any) -> Any:
    """Whether LOAD CSV takes a backslash for an escape depends on a server setting, so the files hold none."""
    if isinstance(value, str) and ("%" in value or "\\" in value):
        value = re.sub("%(?=25|5C)", "%25", value).replace("\\", "%5C")
    return as_cell(value)


@lru_cache(maxsize=4096)
def _identifier(label: str) -> str:
    """Only letters, digits and underscores, since it goes into the script. The exact label is kept as a property."""
    return re.sub(r"\W+", "_", label)

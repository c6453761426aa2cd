"""Two CSV files, and a Cypher script that loads them into Neo4j 5 or later as often as it is run."""

import csv
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from mrc_ere.graph.elements import NODE_PROPERTIES, Edge, Node, evidence_of, evidence_types, holds, properties_of
from mrc_ere.graph.formats.markup import as_cell
from mrc_ere.graph.graph import Graph
from mrc_ere.records_mrc_ere import Record
from mrc_ere.storage.outputs import create_text

_HEADER = """\
// Copy nodes.csv and edges.csv into Neo4j's import folder, then: cypher-shell --file import.cypher
CREATE CONSTRAINT entity_id IF NOT EXISTS FOR (n:Entity) REQUIRE n.id IS UNIQUE;
"""
_INDEX = "CREATE INDEX IF NOT EXISTS FOR ()-[r:`{name}`]-() ON (r.id);\n"
# One transaction for a whole file would have to fit in the server's memory. The newer `CALL (row)` needs Neo4j 5.23.
_IN_BATCHES = """
LOAD CSV WITH HEADERS FROM 'file:///{file}' AS row
WITH row WHERE row.neo4j_name = '{name}'
CALL {{
  WITH row
{body}
}} IN TRANSACTIONS OF 10000 ROWS;
"""
_MERGE_NODE = """\
  MERGE (n:Entity {{id: row.id}})
  SET n:`{name}`,
{properties}"""
# An earlier import may hold a statement between other nodes, from before an alias was added or a namesake was known.
_DELETE_MOVED = """\
  MATCH (head)-[r:`{name}` {{id: row.id}}]->(tail)
  WHERE head.id <> row.source OR tail.id <> row.target
  DELETE r"""
_MERGE_EDGE = """\
  MATCH (head:Entity {{id: row.source}})
  MATCH (tail:Entity {{id: row.target}})
  MERGE (head)-[r:`{name}` {{id: row.id}}]->(tail)
  SET
{properties}"""
_READERS = {
    # Undoes `_encode`. An empty cell is no property.
    str: "CASE {0} WHEN '' THEN null ELSE "
    "replace(replace(substring({0}, CASE left({0}, 1) WHEN \"'\" THEN 1 ELSE 0 END), '%5C', '\\\\'), '%25', '%') END",
    int: "toInteger({0})",
    float: "toFloat({0})",
    bool: "toBoolean({0})",
}


def write_neo4j(records: Iterable[Record], folder: Path, graph: Graph) -> None:
    graph.extend(records)
    edge_types = evidence_types(graph.edges.values())
    labels = _write_csv(folder / "nodes.csv", ["id", *NODE_PROPERTIES], map(_node_row, graph.nodes.values()))
    names = _write_csv(
        folder / "edges.csv", ["id", "source", "target", *edge_types], map(_edge_row, graph.edges.values())
    )

    def load(file: str, body: str, name: str, properties: str = "") -> str:
        return _IN_BATCHES.format(file=file, name=name, body=body.format(name=name, properties=properties))

    script = [_HEADER, *(_INDEX.format(name=name) for name in names), "CALL db.awaitIndexes();\n"]
    script += [load("nodes.csv", _MERGE_NODE, label, _assign("n", NODE_PROPERTIES)) for label in labels]
    for name in names:
        script += load("edges.csv", _DELETE_MOVED, name), load("edges.csv", _MERGE_EDGE, name, _assign("r", edge_types))
    (folder / "import.cypher").write_text("".join(script), encoding="utf-8")


def _node_row(node: Node) -> dict[str, Any]:
    return {"id": node.id, **properties_of(node), "neo4j_name": _identifier(node.type or "phrase").title()}


def _edge_row(edge: Edge) -> dict[str, Any]:
    """A former job gets a type of its own, FORMER_WORKS_FOR, so that matching WORKS_FOR finds only what holds."""
    name = _identifier(edge.relation if holds(edge.status) else f"{edge.status} {edge.relation}").upper()
    return {"id": edge.id, "source": edge.source, "target": edge.target, **evidence_of(edge), "neo4j_name": name}


def _assign(variable: str, types: Mapping[str, type]) -> str:
    return ",\n".join(
        f"    {variable}.`{name}` = {_READERS[kind].format(f'row.`{name}`')}" for name, kind in types.items()
    )


def _write_csv(path: Path, columns: list[str], rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """Write the rows, and return the names that they get in Neo4j."""
    names = set()
    with create_text(path) as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(header := [*columns, "neo4j_name"])
        for row in rows:
            names.add(row["neo4j_name"])
            writer.writerow([_encode(row[column]) if column in row else "" for column in header])
    return sorted(names)


def _encode(value: Any) -> Any:
    """Whether LOAD CSV takes a backslash for an escape depends on a server setting, so the files hold none."""
    if isinstance(value, str) and ("%" in value or "\\" in value):
        value = re.sub("%(?=25|5C)", "%25", value).replace("\\", "%5C")
    return as_cell(str(value).lower() if isinstance(value, bool) else value)


@lru_cache(maxsize=4096)
def _identifier(label: str) -> str:
    """Only letters, digits and underscores, since it goes into the script. The exact label is kept as a property."""
    return re.sub(r"\W+", "_", label)

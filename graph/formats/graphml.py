"""GraphML, for Gephi, yEd, Cytoscape and NetworkX."""

from collections.abc import Iterable, Mapping
from typing import TextIO

from mrc_ere.graph.elements import NODE_PROPERTIES, evidence_of, evidence_types, properties_of, with_status
from mrc_ere.graph.graph import Graph
from mrc_ere.records_mrc_ere import Record

from .markup import escape

_TYPE_NAMES = {str: "string", int: "int", float: "double", bool: "boolean"}


def write_graphml(records: Iterable[Record], file: TextIO, graph: Graph) -> None:
    graph.extend(records)
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for owner, types in ("node", NODE_PROPERTIES), ("edge", evidence_types(graph.edges.values())):
        # Viewers show the attribute called "label".
        for name, kind in {"label": str, **types}.items():
            file.write(f'<key id="{owner}_{name}" for="{owner}" attr.name="{name}" attr.type="{_TYPE_NAMES[kind]}"/>\n')
    file.write('<graph edgedefault="directed">\n')
    for node in graph.nodes.values():
        file.write(f'<node id="{node.id}">{_data("node", {"label": node.title, **properties_of(node)})}</node>\n')
    for edge in graph.edges.values():
        data = _data("edge", {"label": with_status(edge), **evidence_of(edge)})
        file.write(f'<edge id="{edge.id}" source="{edge.source}" target="{edge.target}">{data}</edge>\n')
    file.write("</graph>\n</graphml>\n")


def _data(owner: str, values: Mapping[str, object]) -> str:
    data = "".join(
        f'<data key="{owner}_{name}">{escape(value) if isinstance(value, str) else str(value).lower()}</data>'
        for name, value in values.items()
    )
    # A parser would turn a raw carriage return into a line feed.
    return data.replace("\r", "&#13;")

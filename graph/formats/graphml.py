"""GraphML, for Gephi, yEd, Cytoscape and NetworkX."""

from collections.abc import Iterable, Mapping
from typing import TextIO

from mrc_ere.graph.graph import Graph, evidence_of
from mrc_ere.records_mrc_ere import Record

from .markup import escape

# Viewers show the attribute called "label".
_KEYS = {
    "node": {"label": "string", "name": "string", "type": "string"},
    "edge": {
        **dict.fromkeys(["label", "relation", "document", "sentence"], "string"),
        **dict.fromkeys(["head_start", "head_end", "tail_start", "tail_end"], "int"),
        "score": "double",
    },
}


def write_graphml(records: Iterable[Record], file: TextIO, graph: Graph) -> None:
    for record in records:
        graph.add(record)
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for owner, keys in _KEYS.items():
        for name, kind in keys.items():
            file.write(f'<key id="{owner}_{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n')
    file.write('<graph edgedefault="directed">\n')
    for node in graph.nodes.values():
        file.write(
            f'<node id="{node.id}">{_data("node", {"label": node.name, "name": node.name, "type": node.type})}</node>\n'
        )
    for edge in graph.edges.values():
        data = _data("edge", {"label": edge.relation, **evidence_of(edge)})
        file.write(f'<edge id="{edge.id}" source="{edge.source}" target="{edge.target}">{data}</edge>\n')
    file.write("</graph>\n</graphml>\n")


def _data(owner: str, values: Mapping[str, object]) -> str:
    data = "".join(
        f'<data key="{owner}_{name}">{escape(value) if isinstance(value, str) else value}</data>'
        for name, value in values.items()
    )
    # A parser would turn a raw carriage return into a line feed.
    return data.replace("\r", "&#13;")

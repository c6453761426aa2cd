"""Merges the mentions in records into the nodes of a knowledge graph."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

from mrc_ere.records_mrc_ere import Record, Span
from mrc_ere.storage.files import AnyPath
from mrc_ere.text_mrc_ere import sentence_starts

from .names import Name, find_full_names, identifies, is_pronoun, name_of, read_aliases, words_of

if TYPE_CHECKING:
    import networkx
    import rdflib

# A text without full stops is one sentence, and each of its edges would repeat all of it.
_MAX_CONTEXT = 500


class Node(NamedTuple):
    """`type` is empty for an argument that is no entity."""

    id: str
    name: str
    type: str


class Edge(NamedTuple):
    """One statement of a relation. `source` and `target` are node ids; `score` is None for an annotation."""

    id: str
    source: str
    target: str
    relation: str
    document: str
    head_start: int
    head_end: int
    tail_start: int
    tail_end: int
    sentence: str
    score: float | None


class Graph:
    """Nodes and edges whose ids depend only on what they are, so that separate runs agree.

    Args:
        records: Predictions or annotations.
        aliases: The path of an alias file, which overrules the merging rules.
    """

    def __init__(self, records: Iterable[Record] = (), aliases: AnyPath | None = None) -> None:
        self.nodes: dict[str, Node] = {}
        self.edges: dict[str, Edge] = {}
        self._aliases = read_aliases(aliases) if aliases else {}
        for record in records:
            self.add(record)

    def add(self, record: Record) -> list[Edge]:
        """Add a record, and return its edges."""
        text = record["text"]
        document = document_id(record)
        # Ids such as row numbers recur from file to file, so the text is part of a document's identity.
        scope = _digest(document, text)
        pairs = [(Span.of(relation["head"]), Span.of(relation["tail"])) for relation in record["relations"]]
        mentions = [*map(Span.of, record["entities"]), *(span for pair in pairs for span in pair)]
        names = {span: name_of(text, span) for span in mentions}
        full_names = find_full_names(text, names, pairs)
        first_mention = {name: span for span, name in reversed(names.items())}

        node_ids = {}
        for span, name in names.items():
            full = full_names.get(name, name)
            written = " ".join(text[slice(*first_mention[full][:2])].split())
            if alias := self._aliases.get(name[1]) or self._aliases.get(full[1]):
                node_ids[span] = self._node((span.label, words_of(alias)), alias, "")
            elif is_pronoun(written):
                node_ids[span] = self._node(full, written, f"{scope} {span.start}")
            else:
                node_ids[span] = self._node(full, written, "" if identifies(full) else scope)

        edges = []
        for relation, (head, tail), sentence in zip(record["relations"], pairs, sentences_of(record), strict=True):
            label, offsets = relation["label"], (head.start, head.end, tail.start, tail.end)
            identity = f"e{_digest(scope, label, str(offsets))}"
            ends = node_ids[head], node_ids[tail]
            edges.append(Edge(identity, *ends, label, document, *offsets, sentence, relation.get("score")))
            self.edges[identity] = edges[-1]
        return edges

    def _node(self, name: Name, written: str, scope: str) -> str:
        identity = f"n{_digest(name[0] or '', scope, *name[1])}"
        if identity not in self.nodes:
            self.nodes[identity] = Node(identity, written, name[0] or "")
        return identity

    def to_networkx(self) -> "networkx.MultiDiGraph":
        """Needs the `graph` extra."""
        import networkx

        graph = networkx.MultiDiGraph()
        graph.add_nodes_from((node.id, {"name": node.name, "type": node.type}) for node in self.nodes.values())
        graph.add_edges_from((edge.source, edge.target, edge.id, evidence_of(edge)) for edge in self.edges.values())
        return graph

    def to_rdflib(self) -> "rdflib.Graph":
        """Needs the `graph` extra."""
        import rdflib

        from .formats.turtle import turtle_lines

        return rdflib.Graph().parse(data="".join(turtle_lines(self)), format="turtle")


def evidence_of(edge: Edge) -> dict[str, str | int | float]:
    """An edge's fields from `relation` on, without a missing score."""
    return {name: value for name, value in zip(Edge._fields[3:], edge[3:], strict=True) if value is not None}


def document_id(record: Record) -> str:
    return f"text-{_digest(record['text'])}" if record.get("id") is None else str(record["id"])


def sentences_of(record: Record) -> Iterator[str]:
    """For each relation the sentence, or run of sentences, that holds its arguments."""
    if not record["relations"]:
        return
    text = record["text"]
    bounds = [*sentence_starts(text), len(text)]
    for relation in record["relations"]:
        head, tail = relation["head"], relation["tail"]
        start, end = min(head["start"], tail["start"]), max(head["end"], tail["end"])
        first, stop = bounds[bisect_right(bounds, start) - 1], bounds[bisect_right(bounds, end - 1)]
        yield text[max(first, start - _MAX_CONTEXT) : min(stop, end + _MAX_CONTEXT)].strip()


def _digest(*parts: str) -> str:
    return blake2b("\x00".join(parts).encode("utf-8", "surrogatepass"), digest_size=10).hexdigest()

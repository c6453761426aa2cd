"""LangChain documents to graph documents, in the place of an `LLMGraphTransformer`."""

import asyncio
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from langchain_core.documents import Document
from langchain_neo4j.graphs.graph_document import GraphDocument, Node, Relationship

from mrc_ere.graph.elements import Edge, evidence_of, holds, properties_of
from mrc_ere.graph.graph import Graph, document_key
from mrc_ere.records_mrc_ere import Record
from mrc_ere.storage.files import AnyPath


class MrcEreGraphTransformer:
    """Extracts the nodes and relationships of documents. Needs the `langchain` extra.

    Args:
        extract: A pipeline from `mrc_ere.load`. Without one, the default model is loaded.
        aliases: The path of an alias file, as for `Graph`.
        options: What each call of the pipeline gets, such as `schema` and `threshold`.
    """

    def __init__(self, extract: Callable[..., Any] | None = None, aliases: AnyPath | None = None, **options: Any):
        if extract is None:
            from mrc_ere.default_model.loading import load

            extract = load()
        self.extract, self.aliases, self.options = extract, aliases, options

    def convert_to_graph_documents(self, documents: Iterable[Document], config: object = None) -> list[GraphDocument]:
        """One graph document for each document. `config` is accepted as by LangChain's transformer, and not used."""
        documents = list(documents)
        # All are merged together, since it can take two documents to tell namesakes apart.
        graph = Graph(aliases=self.aliases)
        records = self.extract(list(map(_as_input, documents)), **self.options)
        graph.extend(records)
        facts_of: dict[str, list[Edge]] = defaultdict(list)
        for fact in graph.facts():
            for key, statements in _by_document(fact.statements).items():
                qualifiers = dict.fromkeys(pair for statement in statements for pair in statement.qualifiers)
                facts_of[key].append(statements[0]._replace(qualifiers=tuple(qualifiers)))
        return [
            self._graph_document(graph, record, facts_of[document_key(record)], document)
            for record, document in zip(records, documents, strict=True)
        ]

    async def aconvert_to_graph_documents(
        self, documents: Iterable[Document], config: object = None
    ) -> list[GraphDocument]:
        return await asyncio.to_thread(self.convert_to_graph_documents, documents, config)

    def _graph_document(self, graph: Graph, record: Record, facts: list[Edge], source: Document) -> GraphDocument:
        if record.get("error"):
            warnings.warn(f"nothing was extracted from a document: {record['error']}", stacklevel=2)
        related = [graph.nodes[identity] for edge in facts for identity in (edge.source, edge.target)]
        # A name in no relation is still of use, for finding the documents that mention it. A lone date is not.
        related_names = {(node.type, name) for node in related for name in graph.names_of(node)}
        unrelated = [
            graph.nodes.get(node.id, node)
            for node in Graph([record], self.aliases).nodes.values()
            if not node.is_value and (node.type, node.name) not in related_names
        ]
        nodes = {
            node.id: Node(id=node.id, type=(node.type or "phrase").capitalize(), properties=properties_of(node))
            for node in (*related, *unrelated)
        }
        relationships = [
            Relationship(source=nodes[e.source], target=nodes[e.target], type=_type_of(e), properties=evidence_of(e))
            for e in facts
        ]
        return GraphDocument(nodes=list(nodes.values()), relationships=relationships, source=source)


def _as_input(document: Document) -> Record:
    about = document.metadata
    fields = {name: str(about[name]) for name in ("title", "date", "url") if about.get(name)}
    return {"id": document.id or about.get("id") or about.get("source"), "text": document.page_content, **fields}


def _by_document(statements: list[Edge]) -> dict[str, list[Edge]]:
    groups = defaultdict(list)
    for statement in statements:
        groups[statement.document_key].append(statement)
    return groups


def _type_of(edge: Edge) -> str:
    """A store keeps one relationship of a type between two nodes, so a former job needs a type of its own."""
    return (edge.relation if holds(edge.status) else f"{edge.status} {edge.relation}").replace(" ", "_").upper()

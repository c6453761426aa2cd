"""Turns records into the data that the explorer's script shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from mrc_ere.graph.elements import Edge, Fact
from mrc_ere.graph.graph import Graph, document_key
from mrc_ere.graph.names import is_value
from mrc_ere.records_mrc_ere import Record
from mrc_ere.storage.csv_files import column_key

from .questions import natural_questions

Json = dict[str, Any]
Offsets = tuple[int, int]

_SHOWN_FIELDS = ("id", "title", "date", "url", "error")


def explorer_data(records: Iterable[Record], graph: Graph | None = None) -> Json:
    """The documents, nodes and facts of the records, which refer to each other by index.

    Args:
        records: Predictions or annotations.
        graph: An empty graph to merge them in, such as one with aliases.
    """
    graph = Graph() if graph is None else graph
    documents: dict[str, Record] = {}
    questions: dict[str, list[Json] | None] = {}
    for record in records:
        documents.setdefault(document_key(record), record)
        for edge, relation in zip(graph.add(record), record["relations"], strict=True):
            questions[edge.id] = natural_questions(relation.get("questions") or [])

    facts = graph.facts()
    nodes = {node.id: node for fact in facts for node in (fact.head, fact.tail)}
    node_index = {identity: index for index, identity in enumerate(nodes)}
    document_index = {key: index for index, key in enumerate(documents)}
    nodes_at: dict[str, dict[Offsets, int]] = defaultdict(dict)
    for edge in graph.edges.values():
        nodes_at[edge.document_key][edge.head_start, edge.head_end] = node_index[edge.source]
        nodes_at[edge.document_key][edge.tail_start, edge.tail_end] = node_index[edge.target]

    def described(fact: Fact) -> Json:
        return {
            "head": node_index[fact.head.id],
            "relation": fact.relation,
            "tail": node_index[fact.tail.id],
            "status": fact.status,
            "statements": [_statement(e, document_index[e.document_key], questions[e.id]) for e in fact.statements],
        }

    labels = Counter(entity["label"] for record in documents.values() for entity in record["entities"])
    return {
        "types": [label for label, _ in labels.most_common() if label and not is_value(label)],
        "documents": [
            _document(record, f"Text {number}" if len(documents) > 1 else "The text", nodes_at[key])
            for number, (key, record) in enumerate(documents.items(), 1)
        ],
        "nodes": [
            {
                "name": node.title,
                "type": node.type,
                "value": node.is_value,
                "names": [name for name in graph.names_of(node) if name != node.name],
            }
            for node in nodes.values()
        ],
        "facts": list(map(described, facts)),
    }


def _document(record: Record, unnamed: str, node_at: dict[Offsets, int]) -> Json:
    # A table's column may be called "Title", and its empty cell may be NaN, which alone differs from itself.
    fields = {column_key(str(name)): value for name, value in record.items() if value is not None and value == value}
    about = {name: str(value).strip() for name, value in fields.items() if name in _SHOWN_FIELDS}
    mentions = [*record["entities"], *(record.get("references") or [])]
    nodes = [node_at.get((mention["start"], mention["end"])) for mention in mentions]
    # A mention in no relation leads to the node of its referent's other mentions.
    node_of_referent = {m.get("referent"): node for m, node in zip(mentions, nodes, strict=True) if node is not None}
    node_of_referent.pop(None, None)
    return {
        "name": about.get("title") or about.get("id") or unnamed,
        **about,
        "text": record["text"],
        "length": len(record["text"]),
        "entities": [
            [m["start"], m["end"], m.get("label"), node_of_referent.get(m.get("referent")) if node is None else node]
            for m, node in zip(mentions, nodes, strict=True)
        ],
    }


def _statement(edge: Edge, document: int, questions: list[Json] | None) -> Json:
    """`head` and `tail` are the words that stand for the two in the sentence. Empty fields are left out."""
    head, tail = edge.head_reference, edge.tail_reference
    fields = {
        "document": document,
        "sentence": [edge.sentence_start, edge.sentence_end],
        "head": [head.start, head.end] if head else [edge.head_start, edge.head_end],
        "tail": [tail.start, tail.end] if tail else [edge.tail_start, edge.tail_end],
        "score": edge.score,
        "page": edge.page,
        "qualifiers": dict(edge.qualifiers) or None,
        "questions": [[vote["question"], vote["answer"], vote.get("score")] for vote in questions or []] or None,
    }
    return {name: value for name, value in fields.items() if value is not None}

"""What a graph is made of: nodes, an edge for each statement, and the facts that the statements add up to."""

import re
from collections.abc import Iterable
from typing import NamedTuple

CURRENT = "current"


class Node(NamedTuple):
    """One thing.

    Attributes:
        type: Empty for an argument that is no entity.
        is_value: Whether it is a title, date, amount or nationality. Those describe things, and connect none.
        detail: What tells it from a namesake, such as "Texas" or "born 1950". Empty if it has none.
    """

    id: str
    name: str
    type: str
    is_value: bool = False
    detail: str = ""

    @property
    def title(self) -> str:
        return f"{self.name} ({self.detail})" if self.detail else self.name


class Words(NamedTuple):
    """A piece of a document, such as the "she" through which a relation is stated."""

    text: str
    start: int
    end: int


class Edge(NamedTuple):
    """One statement of a relation. All offsets count characters of the document.

    Attributes:
        source: The head's node id.
        target: The tail's node id.
        score: None for an annotation.
        qualifiers: Pairs such as ("role", "CEO").
        page: Counted from 1. None if the document has no pages.
        date: The document's date, like `url` and `title`.
        document_key: Tells apart documents that have the same id.
    """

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
    status: str | None = None
    qualifiers: tuple[tuple[str, str], ...] = ()
    head_reference: Words | None = None
    tail_reference: Words | None = None
    page: int | None = None
    url: str | None = None
    date: str | None = None
    title: str | None = None
    sentence_start: int = 0
    sentence_end: int = 0
    document_key: str = ""


class Fact(NamedTuple):
    """All statements that two things are related in one way and with one status.

    Attributes:
        status: None if no statement gives one, which counts as current.
        qualifiers: For each name, such as "role", the different values that the statements give.
        score: The best of the statements' scores.
        documents: How many documents state it.
        statements: The best first.
    """

    head: Node
    relation: str
    tail: Node
    status: str | None
    qualifiers: dict[str, list[str]]
    score: float | None
    documents: int
    statements: list[Edge]


def holds(status: str | None) -> bool:
    """Whether a fact may be shown as a plain one, unlike one that is former or planned."""
    return status is None or status == CURRENT


def with_status(item: Edge | Fact) -> str:
    """The relation as it is shown: "works for", or "works for (former)"."""
    return item.relation if holds(item.status) else f"{item.relation} ({item.status})"


# The properties that files give a node and an edge, with their types. Each qualifier adds one more, which is text.
NODE_PROPERTIES: dict[str, type] = {"name": str, "type": str, "is_value": bool, "detail": str}
_EVIDENCE: dict[str, type] = {
    **dict.fromkeys(["relation", "document"], str),
    **dict.fromkeys(["head_start", "head_end", "tail_start", "tail_end"], int),
    "sentence": str,
    "score": float,
    **dict.fromkeys(["status", "head_reference", "tail_reference"], str),
    "page": int,
    **dict.fromkeys(["url", "date", "title"], str),
}


def evidence_of(edge: Edge) -> dict[str, str | int | float]:
    """An edge as flat properties, without those that it lacks."""
    evidence = {name: value for name in _EVIDENCE if (value := getattr(edge, name)) is not None}
    for side in "head_reference", "tail_reference":
        if side in evidence:
            evidence[side] = evidence[side].text
    for name, text in edge.qualifiers:
        key = qualifier_key(name)
        evidence[key] = f"{evidence[key]}; {text}" if key in evidence else text
    return evidence


def evidence_types(edges: Iterable[Edge]) -> dict[str, type]:
    """Each property that `evidence_of` may give these edges, with its type."""
    names = {name for edge in edges for name, _ in edge.qualifiers}
    return _EVIDENCE | dict.fromkeys(sorted(map(qualifier_key, names)), str)


def qualifier_key(name: str) -> str:
    """The prefix keeps the qualifier "date" apart from the document's date."""
    return "qualifier_" + re.sub(r"\W+", "_", name)


def properties_of(node: Node) -> dict[str, str | bool]:
    detail = {"detail": node.detail} if node.detail else {}
    return {"name": node.name, "type": node.type, "is_value": node.is_value, **detail}

"""RDF in Turtle: each fact that holds as a triple, and each statement as an `rdf:Statement` with its evidence."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote

from mrc_ere.graph.elements import Edge, Node, evidence_of, holds

_PREFIXES = """\
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix node: <urn:mrc-ere:node:> .
@prefix edge: <urn:mrc-ere:edge:> .
@prefix mrc: <urn:mrc-ere:vocabulary:> .

"""
_SURROGATE = re.compile("[\ud800-\udfff]")


def turtle_lines(nodes: Iterable[Node], edges: Iterable[Edge]) -> Iterator[str]:
    yield _PREFIXES
    for node in nodes:
        kind = f" ; a {_term('type', node.type)}" if node.type else ""
        detail = f" ; mrc:detail {_literal(node.detail)}" if node.detail else ""
        yield f"node:{node.id} rdfs:label {_literal(node.name)}{kind}{detail} .\n"
    for edge in edges:
        head, predicate, tail = f"node:{edge.source}", _term("relation", edge.relation), f"node:{edge.target}"
        evidence = "".join(f" ;\n    {_property(name)} {_literal(value)}" for name, value in evidence_of(edge).items())
        # An `rdf:Statement` only quotes its triple, so a former or planned fact is on record without being asserted.
        yield f"\n{head} {predicate} {tail} .\n" if holds(edge.status) else "\n"
        yield f"edge:{edge.id} a rdf:Statement ; rdf:subject {head} ; rdf:predicate {predicate} ; rdf:object {tail}"
        yield f"{evidence} .\n"


@lru_cache(maxsize=4096)
def _term(kind: str, label: str) -> str:
    return f"<urn:mrc-ere:{kind}:{quote(label, safe='', errors='replace')}>"


def _property(name: str) -> str:
    return f"mrc:{name}" if name.isascii() else _term("vocabulary", name)


def _literal(value: str | int | float) -> str:
    """Every escape in a JSON string means the same in Turtle. rdflib's own writer is many times slower."""
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", json.encoder.encode_basestring(value))
    return f"{value:e}" if isinstance(value, float) else str(value)

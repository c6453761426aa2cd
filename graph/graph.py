"""A knowledge graph, merged from records, and the questions that it answers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mrc_ere.records_mrc_ere import Record
from mrc_ere.references_mrc_ere import fullness, is_pronoun
from mrc_ere.storage.files import AnyPath

from .aliases import Aliases, read_aliases
from .citing import describe
from .collector import fewer_collections
from .elements import Edge, Fact, Node, evidence_of, properties_of
from .facts import FactIndex
from .formats.turtle import turtle_lines
from .lookup import NameIndex
from .names import is_value
from .namesakes import Traits, tell_apart
from .statements import digest, document_key, read_edges
from .suggestions import Candidate, Suggestion, suggest_aliases
from .things import Thing, find_things, written_at

if TYPE_CHECKING:
    import networkx
    import rdflib

__all__ = ["Edge", "Fact", "Graph", "Node", "document_key"]


@dataclass(slots=True)
class _Name:
    """All mentions that share a type and a name. They are one node, unless what is said of them conflicts.

    Attributes:
        node: That one node.
        writings: Each way in which it was written.
        has_plain: Whether some mention says nothing that could tell it from a namesake.
        described: For each description of the other mentions, their edges and which end of each they are.
        placed: The id of the node that each description is at.
    """

    node: Node
    writings: dict[str, None] = field(default_factory=dict)
    is_listed: bool = False
    has_plain: bool = False
    described: dict[Traits, list[tuple[str, str]]] = field(default_factory=dict)
    placed: dict[Traits, str] = field(default_factory=dict)


class Graph:
    """Nodes and edges whose ids depend only on what they are, so that separate runs agree.

    Args:
        records: Predictions or annotations.
        aliases: The path of an alias file, which overrules the merging rules.
    """

    def __init__(self, records: Iterable[Record] = (), aliases: AnyPath | None = None) -> None:
        self.nodes: dict[str, Node] = {}
        self.edges: dict[str, Edge] = {}
        listed = read_aliases(aliases) if aliases else {}
        self._aliases = Aliases(listed)
        self._names: dict[str, _Name] = {}
        self._unsettled: dict[str, _Name] = {}
        self._lookup = NameIndex(listed)
        self._index = FactIndex(self.nodes, self.edges)
        with fewer_collections():
            self.extend(records)
            self._index.catch_up()

    def add(self, record: Record) -> list[Edge]:
        """Add a record, and return its edges. A later record may still move one of them to a namesake."""
        return [self.edges[identity] for identity in self.extend([record])]

    @fewer_collections()
    def extend(self, records: Iterable[Record]) -> list[str]:
        """Add records, and return the id of each relation's edge."""
        identities = [identity for record in records for identity in self._merge(record)]
        while self._unsettled:
            self._settle(self._unsettled.popitem()[1])
        return identities

    def _merge(self, record: Record) -> list[str]:
        key = document_key(record)
        node_ids = {}
        # For each mention with traits, the list of the edges to move if it turns out to be a namesake.
        described = {}
        for thing in find_things(record, key, self._aliases):
            name = self._note(thing, record["text"])
            for span in thing.mentions:
                # The node's id equals the thing's, and sharing it saves a copy in each edge.
                node_ids[span] = name.placed.get(thing.traits, name.node.id)
                if thing.traits:
                    described[span.offsets] = name.described[thing.traits]
        identities = []
        for edge in read_edges(record, key, node_ids):
            if (head := (edge.head_start, edge.head_end)) in described:
                described[head].append((edge.id, "source"))
            if (tail := (edge.tail_start, edge.tail_end)) in described:
                described[tail].append((edge.id, "target"))
            self._store(edge)
            identities.append(edge.id)
        return identities

    def _store(self, edge: Edge) -> None:
        self._index.note(edge, self.edges.get(edge.id))
        self.edges[edge.id] = edge

    def _note(self, thing: Thing, text: str) -> _Name:
        """Count a record's thing among those of its name."""
        name = self._names.get(thing.id)
        if name is None:
            name = self._names[thing.id] = _Name(Node(thing.id, thing.name, thing.label or "", is_value(thing.label)))
            self.nodes[thing.id] = name.node
        before = name.node, name.has_plain, len(name.described)
        old = name.node.name
        is_better = thing.name != old and fullness(thing.name, thing.label) > fullness(old, thing.label)
        if not name.is_listed and (thing.is_listed or is_better):
            name.node, name.is_listed = name.node._replace(name=thing.name), thing.is_listed
        if thing.traits:
            name.described.setdefault(thing.traits, [])
        else:
            name.has_plain = True
        if before != (name.node, name.has_plain, len(name.described)):
            self._unsettled[thing.id] = name
        for written in thing.name, *(written_at(text, span) for span in thing.mentions):
            if written not in name.writings and not is_pronoun(written):
                name.writings[written] = None
                self._lookup.add(written, name.node)
        return name

    def _settle(self, name: _Name) -> None:
        """Give a name one node for each thing that bears it, and move the edges to theirs."""
        plain = name.node
        marks = tell_apart(name.described) if name.described else {}
        nodes = {plain.id: plain} if name.has_plain else {}
        outdated = {plain.id, *name.placed.values()}
        for traits, ends in name.described.items():
            node = plain
            if mark := marks.get(traits):
                node = plain._replace(id=f"{plain.id}-{digest(mark.name, *mark.readings[0])[:10]}", detail=mark.detail)
            nodes[node.id] = node
            if name.placed.get(traits, plain.id) != node.id:
                for identity, end in ends:
                    edge = self.edges[identity]
                    self._store(edge._replace(source=node.id) if end == "source" else edge._replace(target=node.id))
            name.placed[traits] = node.id
        for identity in outdated - nodes.keys():
            self.nodes.pop(identity, None)
        self.nodes.update(nodes)

    def names_of(self, node: Node) -> list[str]:
        """Each way in which a node's name was written."""
        return list(self._names[node.id.partition("-")[0]].writings)

    def find(self, name: str | Node) -> list[Node]:
        """The nodes with this name or id, however it is typed. An unknown name is an `InputError` with suggestions."""
        identity = name.id if isinstance(name, Node) else name
        if identity in self.nodes:
            return [self.nodes[identity]]
        return self._lookup.find(name.title if isinstance(name, Node) else name, self._bearers)

    def _bearers(self, identity: str) -> list[Node]:
        """The nodes that a name has become."""
        identities = dict.fromkeys([identity, *self._names[identity].placed.values()])
        return [self.nodes[identity] for identity in identities if identity in self.nodes]

    def facts(
        self,
        head: str | Node | None = None,
        relation: str | None = None,
        tail: str | Node | None = None,
        status: str | None = None,
        about: str | Node | None = None,
    ) -> list[Fact]:
        """Each fact that fits all that is given, once. Those that most documents state come first.

        Args:
            head: A name, a node or a node's id, like `tail`.
            relation: A label, in any letter case.
            status: Such as "former". A fact without a status counts as "current".
            about: The head or the tail, whichever.
        """
        heads, tails, either = (None if name is None else self._ids(name) for name in (head, tail, about))
        return self._index.select(heads, relation, tails, status, either)

    def path(self, start: str | Node, end: str | Node, status: str | None = None) -> list[Fact]:
        """The facts along a shortest way between two things, in either direction. Empty if there is none.

        No way leads through a title, date, amount or nationality. With a `status`, only such facts count.
        """
        return self._index.path(self._ids(start), self._ids(end), status)

    def context(self, name: str | Node, limit: int | None = 50) -> str:
        """A thing's best attested facts, up to `limit`, with their citations, as text for a prompt."""
        return describe(self.facts(about=name), limit)

    def suggest_aliases(self) -> list[Suggestion]:
        """Pairs of names that may be one thing but were too doubtful to merge, the likeliest first."""
        candidates = [
            Candidate(name.node, list(name.writings), list(name.described), name.is_listed)
            for name in self._names.values()
            if all(identity == name.node.id for identity in name.placed.values())
        ]
        return suggest_aliases(candidates, self._index, self._aliases.names)

    def _ids(self, name: str | Node) -> set[str]:
        return {node.id for node in self.find(name)}

    def to_networkx(self) -> "networkx.MultiDiGraph":
        """Needs the `graph` extra."""
        import networkx

        graph = networkx.MultiDiGraph()
        graph.add_nodes_from((node.id, properties_of(node)) for node in self.nodes.values())
        graph.add_edges_from((edge.source, edge.target, edge.id, evidence_of(edge)) for edge in self.edges.values())
        return graph

    def turtle_lines(self) -> Iterator[str]:
        return turtle_lines(self.nodes.values(), self.edges.values())

    def to_rdflib(self) -> "rdflib.Graph":
        """Needs the `graph` extra."""
        import rdflib

        return rdflib.Graph().parse(data="".join(self.turtle_lines()), format="turtle")

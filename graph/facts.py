"""Groups statements into facts, and finds facts and the ways that they make between things."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from operator import attrgetter

from mrc_ere.records_mrc_ere import InputError, require_choice, suggest
from mrc_ere.schema_mrc_ere import label_words

from .collector import fewer_collections
from .elements import CURRENT, Edge, Fact, Node

# The head's id, the relation, the tail's id, and the status.
Key = tuple[str, str, str, str]
# The ids of a head and a tail.
Ends = tuple[str, str]

_STATUSES = CURRENT, "former", "planned"
# Records do not say which of their relations hold both ways.
_SYMMETRIC = frozenset(
    "married to, married, spouse, spouse of, sibling, sibling of, partner of, partners with, competes with, "
    "competitor of, merged with, sister city, borders, shares border with".split(", ")
)


@lru_cache(maxsize=4096)
def _is_symmetric(relation: str) -> bool:
    return label_words(relation) in _SYMMETRIC


def _key_of(edge: Edge) -> Key:
    head, tail = edge.source, edge.target
    if tail < head and _is_symmetric(edge.relation):
        head, tail = tail, head
    return head, edge.relation, tail, edge.status or CURRENT


class FactIndex:
    """The facts of a graph, whose `nodes` and `edges` it is told of as they change."""

    def __init__(self, nodes: Mapping[str, Node], edges: Mapping[str, Edge]) -> None:
        self._nodes, self._edges = nodes, edges
        self._start_over()

    def _start_over(self) -> None:
        self._waiting = list(self._edges.values())
        self._is_outdated = False
        self._by_relation: dict[str, dict[Key, list[Edge]]] = defaultdict(dict)
        self._at_node: dict[str, list[Key]] = defaultdict(list)
        self._statuses = set(_STATUSES)

    def note(self, edge: Edge, replaced: Edge | None) -> None:
        if replaced is None:
            self._waiting.append(edge)
        elif replaced != edge:
            self._is_outdated = True

    def catch_up(self) -> None:
        if self._is_outdated:
            self._start_over()
        for edge in self._waiting:
            head, relation, tail, status = key = _key_of(edge)
            if statements := self._by_relation[relation].get(key):
                statements.append(edge)
                continue
            self._by_relation[relation][key] = [edge]
            self._statuses.add(status)
            for node in {head, tail}:
                self._at_node[node].append(key)
        self._waiting.clear()

    def _statements(self, key: Key) -> list[Edge]:
        return self._by_relation[key[1]][key]

    def _count_at(self, nodes: Iterable[str]) -> int:
        return sum(len(self._at_node.get(node, ())) for node in nodes)

    @fewer_collections()
    def select(
        self,
        heads: set[str] | None,
        relation: str | None,
        tails: set[str] | None,
        status: str | None,
        either: set[str] | None,
    ) -> list[Fact]:
        """The facts that fit each condition that is not None."""
        self.catch_up()
        relations, has_status = self._relations_called(relation), self._status_test(status)
        if heads is None and tails is None and either is None:
            groups = (group for label in relations for group in self._by_relation[label].items())
            facts = [self._fact(statements) for key, statements in groups if has_status(key)]
        else:
            facts = [
                self._fact(self._statements(key), ends)
                for key, ends in self._touching(heads, tails, either)
                if key[1] in relations and has_status(key)
            ]
        # Sorting twice is several times quicker than once by pairs.
        facts.sort(key=_certainty, reverse=True)
        facts.sort(key=attrgetter("documents"), reverse=True)
        return facts

    def _touching(
        self, heads: set[str] | None, tails: set[str] | None, either: set[str] | None
    ) -> Iterator[tuple[Key, Ends | None]]:
        """The facts with such ends, and which way round each fits. None if it fits both ways."""
        fewest = min((ids for ids in (heads, tails, either) if ids is not None), key=self._count_at)
        for key in dict.fromkeys(key for node in sorted(fewest) for key in self._at_node.get(node, ())):
            one, relation, other, _ = key
            fitting = [
                (head, tail)
                for head, tail in ([(one, other), (other, one)] if _is_symmetric(relation) else [(one, other)])
                if (heads is None or head in heads) and (tails is None or tail in tails)
            ]
            if fitting and (either is None or one in either or other in either):
                yield key, fitting[0] if len(fitting) == 1 else None

    def _relations_called(self, relation: str | None) -> list[str]:
        if relation is None:
            return list(self._by_relation)
        if found := [label for label in self._by_relation if label_words(label) == label_words(relation)]:
            return found
        raise InputError(f"no fact has the relation {relation!r}. {suggest(relation, self._by_relation)}")

    def _status_test(self, status: str | None) -> Callable[[Key], bool]:
        if status is not None and status not in self._statuses:
            status = status.lower()
            require_choice("status", status, self._statuses)
        return lambda key: status is None or key[3] == status

    def _fact(self, statements: list[Edge], ends: Ends | None = None) -> Fact:
        """Without `ends`, a relation that holds both ways runs as its best statement does."""
        statements = sorted(statements, key=_certainty, reverse=True)
        qualifiers: dict[str, dict[str, str]] = {}
        documents, score, status = set(), None, None
        for edge in statements:
            documents.add(edge.document_key)
            score, status = edge.score if score is None else score, status or edge.status
            for name, text in edge.qualifiers:
                qualifiers.setdefault(name, {}).setdefault(text.casefold(), text)
        best = statements[0]
        head, tail = ends or (best.source, best.target)
        values = {name: list(texts.values()) for name, texts in qualifiers.items()} if qualifiers else {}
        return Fact(
            self._nodes[head], best.relation, self._nodes[tail], status, values, score, len(documents), statements
        )

    def neighbours(self, node: str) -> set[tuple[str, str]]:
        """The relation and the other node's id, for each fact about a node."""
        self.catch_up()
        return {(key[1], _across(key, node)) for key in self._at_node.get(node, ())}

    def path(self, starts: set[str], ends: set[str], status: str | None) -> list[Fact]:
        """Searches from both sides, always on the cheaper one, and so sees little of a large graph."""
        self.catch_up()
        has_status = self._status_test(status)
        # For each side, the fact through which each node was reached.
        reached: list[dict[str, Key | None]] = [dict.fromkeys(sorted(starts)), dict.fromkeys(sorted(ends))]
        fronts = [list(side) for side in reached]
        while all(fronts) and starts.isdisjoint(ends):
            side = min(0, 1, key=lambda side: self._count_at(fronts[side]))
            front, fronts[side] = fronts[side], []
            for node in front:
                for key in filter(has_status, self._at_node.get(node, ())):
                    neighbour = _across(key, node)
                    if neighbour in reached[1 - side]:
                        near = node if side == 0 else neighbour
                        steps = [*_trail(reached[0], near)[::-1], key, *_trail(reached[1], _across(key, near))]
                        return [self._best_between(step[0], step[2], has_status) for step in steps]
                    if neighbour not in reached[side] and not self._nodes[neighbour].is_value:
                        reached[side][neighbour] = key
                        fronts[side].append(neighbour)
        return []

    def _best_between(self, one: str, other: str, has_status: Callable[[Key], bool]) -> Fact:
        one, other = sorted((one, other), key=lambda node: len(self._at_node[node]))
        keys = [key for key in self._at_node[one] if _across(key, one) == other and has_status(key)]
        best = max(keys, key=lambda key: (key[3] == CURRENT, len(self._statements(key))))
        return self._fact(self._statements(best))


def _certainty(item: Edge | Fact) -> float:
    """An annotation has no score, and is sure."""
    return 1.0 if item.score is None else item.score


def _across(key: Key, node: str) -> str:
    return key[2] if key[0] == node else key[0]


def _trail(reached: Mapping[str, Key | None], node: str) -> list[Key]:
    """The facts from a node back to where its side of the search began."""
    keys = []
    while key := reached[node]:
        keys.append(key)
        node = _across(key, node)
    return keys

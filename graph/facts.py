"""Groups statements into facts, and finds facts and the ways that they make between things."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from mrc_ere.records_mrc_ere import InputError, require_choice, suggest
from mrc_ere.schema_mrc_ere import label_words

from .elements import CURRENT, Edge, Fact, Node

# The head's id, the relation, the tail's id, and the status.
Key = tuple[str, str, str, str]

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
        self._waiting = list(self._edges)
        self._is_outdated = False
        self._statements: dict[Key, list[str]] = {}
        self._at_node: dict[str, list[Key]] = defaultdict(list)
        self._of_relation: dict[str, list[Key]] = defaultdict(list)
        self._statuses = set(_STATUSES)

    def note(self, edge: Edge, replaced: Edge | None) -> None:
        if replaced is None:
            self._waiting.append(edge.id)
        elif _key_of(replaced) != _key_of(edge):
            self._is_outdated = True

    def catch_up(self) -> None:
        if self._is_outdated:
            self._start_over()
        for identity in self._waiting:
            head, relation, tail, status = key = _key_of(self._edges[identity])
            if key not in self._statements:
                self._statements[key] = []
                self._of_relation[relation].append(key)
                self._statuses.add(status)
                for node in {head, tail}:
                    self._at_node[node].append(key)
            self._statements[key].append(identity)
        self._waiting.clear()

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
        candidates: Iterable[Key]
        if given := [ids for ids in (heads, tails, either) if ids is not None]:
            fewest = min(given, key=lambda ids: sum(len(self._at_node.get(node, ())) for node in ids))
            candidates = dict.fromkeys(key for node in sorted(fewest) for key in self._at_node.get(node, ()))
        else:
            candidates = (key for label in relations for key in self._of_relation[label])

        def fits(head: str, tail: str) -> bool:
            return (heads is None or head in heads) and (tails is None or tail in tails)

        facts = []
        for key in candidates:
            head, label, tail, _ = key
            if label in relations and has_status(key) and (either is None or head in either or tail in either):
                ways = [(head, tail), (tail, head)] if _is_symmetric(label) else [(head, tail)]
                if fitting := [way for way in ways if fits(*way)]:
                    facts.append(self._fact(key, fitting[0] if len(fitting) == 1 else None))
        return sorted(facts, key=lambda fact: (-fact.documents, -(1.0 if fact.score is None else fact.score)))

    def _relations_called(self, relation: str | None) -> dict[str, None]:
        found = [
            label for label in self._of_relation if relation is None or label_words(label) == label_words(relation)
        ]
        if relation is not None and not found:
            raise InputError(f"no fact has the relation {relation!r}. {suggest(relation, self._of_relation)}")
        return dict.fromkeys(found)

    def _status_test(self, status: str | None) -> Callable[[Key], bool]:
        if status is not None and status not in self._statuses:
            status = status.lower()
            require_choice("status", status, self._statuses)
        return lambda key: status is None or key[3] == status

    def _fact(self, key: Key, ends: tuple[str, str] | None = None) -> Fact:
        """Without `ends`, a relation that holds both ways runs as its best statement does."""
        statements = [self._edges[identity] for identity in self._statements[key]]
        if len(statements) > 1:
            statements.sort(key=lambda edge: -(1.0 if edge.score is None else edge.score))
        qualifiers: dict[str, dict[str, str]] = {}
        documents, score, status = set(), None, None
        for edge in statements:
            documents.add(edge.document_key)
            score, status = edge.score if score is None else score, status or edge.status
            for name, text in edge.qualifiers:
                qualifiers.setdefault(name, {}).setdefault(text.casefold(), text)
        head, tail = ends or (statements[0].source, statements[0].target)
        values = {name: list(texts.values()) for name, texts in qualifiers.items()}
        return Fact(self._nodes[head], key[1], self._nodes[tail], status, values, score, len(documents), statements)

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
            side = min(0, 1, key=lambda side: sum(len(self._at_node.get(node, ())) for node in fronts[side]))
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
        return self._fact(max(keys, key=lambda key: (key[3] == CURRENT, len(self._statements[key]))))


def _across(key: Key, node: str) -> str:
    return key[2] if key[0] == node else key[0]


def _trail(reached: Mapping[str, Key | None], node: str) -> list[Key]:
    """The facts from a node back to where its side of the search began."""
    keys = []
    while key := reached[node]:
        keys.append(key)
        node = _across(key, node)
    return keys

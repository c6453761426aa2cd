"""Finds nodes by a name as people type it."""

from collections import defaultdict
from collections.abc import Callable, Mapping

import regex

from mrc_ere.records_mrc_ere import InputError
from mrc_ere.references_mrc_ere import kind_of_name, words_of

from .elements import Node
from .names import key_of

_SUGGESTIONS = 5
_LOWEST_LIKENESS = 70
# "Paris, Texas" or "John Smith (born 1950)".
_WITH_DETAIL = regex.compile(r"([^,(]+)[,(](.+)")

Bearers = Callable[[str], list[Node]]


class NameIndex:
    """Holds the id that a name has before namesakes are told apart. `Bearers` gives the nodes for such an id."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = {words_of(alias): name for alias, name in aliases.items()}
        self._by_kind: dict[str, dict[str, list[str]]] = defaultdict(dict)
        self._by_surname: dict[str, list[str]] = defaultdict(list)

    def add(self, written: str, node: Node) -> None:
        kind = kind_of_name(node.type)
        words = key_of(written, kind)
        self._by_kind[kind].setdefault(" ".join(words), []).append(node.id)
        if kind == "person" and len(words) > 1:
            self._by_surname[words[-1]].append(node.id)

    def find(self, name: str, bearers: Bearers) -> list[Node]:
        found = self._named(self._aliases.get(words_of(name), name), bearers)
        if not found and (parts := _WITH_DETAIL.fullmatch(name)):
            wanted = set(words_of(parts[2]))
            found = [node for node in self._named(parts[1], bearers) if wanted <= set(words_of(node.detail))]
        found = found or _nodes(self._by_surname.get(" ".join(words_of(name)), []), bearers)
        if not found:
            near = ", ".join(map(repr, self._suggest(name, bearers)))
            raise InputError(f"nothing in the graph is called {name!r}." + (f" Did you mean {near}?" if near else ""))
        return found

    def _named(self, name: str, bearers: Bearers) -> list[Node]:
        keyed = (names.get(" ".join(key_of(name, kind)), []) for kind, names in self._by_kind.items())
        return _nodes([identity for identities in keyed for identity in identities], bearers)

    def _suggest(self, name: str, bearers: Bearers) -> list[str]:
        """The names that are spelled most like it, or that hold it."""
        from rapidfuzz import fuzz, process

        typed = " ".join(words_of(_WITH_DETAIL.sub(r"\1", name)))
        scored: list[tuple[float, str]] = []
        for names in self._by_kind.values():
            near = process.extract(
                typed, names.keys(), scorer=fuzz.ratio, limit=_SUGGESTIONS, score_cutoff=_LOWEST_LIKENESS
            )
            scored += [(score, names[key][0]) for key, score, _ in near]
            scored += [(80 + 1 / len(key), names[key][0]) for key in names if typed in key and len(typed) > 2]
        best = [identity for _, identity in sorted(scored, reverse=True)[: 2 * _SUGGESTIONS]]
        return list(dict.fromkeys(node.title for node in _nodes(best, bearers)))[:_SUGGESTIONS]


def _nodes(identities: list[str], bearers: Bearers) -> list[Node]:
    return [node for identity in dict.fromkeys(identities) for node in bearers(identity)]

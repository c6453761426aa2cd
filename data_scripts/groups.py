"""Gathers things into groups from links between pairs of them."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


def connected_groups(items: Iterable[Item], links: Iterable[tuple[Item, Item]]) -> list[list[Item]]:
    """The items that links join, directly or through others. Groups and their members keep the items' order."""
    parents = {item: item for item in items}

    def root(item: Item) -> Item:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for first, second in links:
        parents[root(first)] = root(second)
    groups: dict[Item, list[Item]] = {}
    for item in parents:
        groups.setdefault(root(item), []).append(item)
    return list(groups.values())

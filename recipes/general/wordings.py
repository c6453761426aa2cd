"""The ways to word each relation of the public data sets and of the invented sentences."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from . import table


class Wordings(NamedTuple):
    """Names and questions that hold from head to tail, and those that hold from tail to head."""

    head_type: str
    trained_question: str
    forward: list[str]
    backward: list[str]


@cache
def wordings() -> dict[str, Wordings]:
    found = {}
    for head_type, relations in table("wordings").items():
        for label, line in relations.items():
            ways = [label, *line.split(" | ")]
            found[label] = Wordings(
                head_type,
                next(way for way in ways if "{head}" in way),
                [way.replace("{head}", "X") for way in ways if "{tail}" not in way],
                [way.replace("{tail}", "X") for way in ways if "{tail}" in way],
            )
    return found


def kindred_wordings() -> Iterator[list[str]]:
    """Groups of wordings that often hold together, in either direction."""
    groups = [*table("kinship")["alike"], *(one + other for one, other in table("kinship")["mirrored"])]
    for group in groups:
        yield [
            wording for label in group for wording in (wordings()[label].forward if label in wordings() else [label])
        ]

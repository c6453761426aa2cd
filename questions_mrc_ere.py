"""The questions of an interview, made from a schema, and the examples that teach their answers."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .decoding_mrc_ere import OUTSIDE, UNKNOWN, Mention, write_tags
from .records_mrc_ere import Label
from .schema_mrc_ere import RelationType, Schema, require_types, sort_labels
from .windows_mrc_ere import Window

NO_HEAD = -1
UNTYPED_NAME = "phrase"
_UNTYPED_WORDINGS = ("Which phrase has a relation?", "Find every subject in the text.", "What is talked about?")


@dataclass(frozen=True)
class Topic:
    """One thing to ask, in one or more wordings.

    Attributes:
        label: The entity type or relation.
        wordings: The questions, with `{head}` still to fill.
        heads: The types of entity that it is asked of. Empty when it asks for entities.
        tails: The types that may answer.
        reverse: Whether it asks a relation's tail for the heads.
        is_reference: Whether it asks for references to entities, in place of their names.
    """

    label: Label
    wordings: tuple[str, ...]
    heads: tuple[Label, ...] = ()
    tails: tuple[Label, ...] = ()
    reverse: bool = False
    is_reference: bool = False

    @property
    def identity(self) -> tuple[Label, tuple[Label, ...], bool]:
        """What it asks for, whatever the wordings."""
        return self.label, self.tails, self.reverse


class Ask(NamedTuple):
    """A topic put to one window. `head` indexes the batch's mentions, or is NO_HEAD if it asks for entities."""

    row: int
    topic: int
    head: int
    wordings: tuple[str, ...]


class Pair(NamedTuple):
    """A triple of a batch, about which the follow-up questions are asked."""

    label: str
    head: Mention
    tail: Mention


class Questionnaire:
    """Every topic of a schema, and which of them fit which entity types.

    Attributes:
        types: The entity types, then None.
        topics: First one for each of `types`, then those of the references, the relations and the follow-ups.
        entity_topics: The topics asked in the first turn. None is among them only if it can be a head or a
            qualifier.
        referable: The types to which references are found.
        relation_topics: Each relation's first topic.
        follow_up_topics: The topic of each follow-up question, by its wordings. Relations share them.
        fits_head: Whether a topic is asked of a type, bool, shape (topics, types).
        fits_tail: Whether a type may answer a topic, bool, shape (topics, types).
        takes_phrases: Whether a phrase that is no entity may answer a topic, bool, shape (topics,).
    """

    def __init__(self, schema: Schema, both_directions: bool, wider_types: Mapping[str, str] | None = None) -> None:
        self.schema = schema
        self.types: list[Label] = [*schema.entities, None]
        self.topics = [Topic(label, entity.questions) for label, entity in schema.entities.items()]
        self.topics.append(Topic(None, _UNTYPED_WORDINGS))
        qualifier_types = {t for r in schema.relations.values() for asked in r.qualifiers.values() for t in asked.types}
        require_types("qualifier", qualifier_types, schema.entities)
        asks_phrases = None in qualifier_types or any(None in relation.head for relation in schema.relations.values())
        self.entity_topics = list(range(len(schema.entities) + asks_phrases))
        self.referable = [label for label, entity in schema.entities.items() if entity.reference_questions]
        for label in self.referable:
            self.entity_topics.append(len(self.topics))
            self.topics.append(Topic(label, schema.entities[label].reference_questions, is_reference=True))

        opposites = []
        self.relation_topics = {}
        for label, declared in schema.relations.items():
            relation = _with_wider_types(declared, wider_types) if wider_types else declared
            first = self.relation_topics[label] = len(self.topics)
            self.topics += self._forward_topics(label, relation)
            forward = range(first, len(self.topics))
            typed_tails = tuple(tail for tail in relation.tail if tail is not None)
            if relation.symmetric:
                opposites += [(topic, other) for topic in forward for other in forward]
            elif both_directions and typed_tails:
                opposites += [(topic, len(self.topics)) for topic in forward]
                self.topics.append(Topic(label, relation.reverse_questions, typed_tails, relation.head, reverse=True))

        self.follow_up_topics: dict[tuple[str, ...], int] = {}
        for relation in schema.relations.values():
            for name, follow_up in *relation.statuses.items(), *relation.qualifiers.items():
                if self.follow_up_topics.setdefault(follow_up.questions, len(self.topics)) == len(self.topics):
                    self.topics.append(Topic(name, follow_up.questions))

        self.fits_head = np.array([[label in topic.heads for label in self.types] for topic in self.topics])
        self.fits_tail = np.array([[label in topic.tails for label in self.types] for topic in self.topics])
        self.takes_phrases = self.fits_tail[:, -1]
        self._opposites = {(t, kind): other for t, other in opposites for kind in self.fits_tail[other].nonzero()[0]}
        self.wordings = list(dict.fromkeys(wording for topic in self.topics for wording in topic.wordings))
        self.wording_index = {wording: index for index, wording in enumerate(self.wordings)}

    def qualifier_choices(self, pair: Pair, name: str, mentions: Iterable[Mention]) -> list[Mention]:
        """The mentions that may answer one of a pair's qualifiers."""
        types = self.schema.relations[pair.label].qualifiers[name].types
        fitting = (m for m in mentions if m.row == pair.head.row and self.types[m.type] in types)
        return [mention for mention in fitting if mention not in (pair.head, pair.tail)]

    def opposite(self, topic: int, head_type: int, tail_type: int) -> int | None:
        """The topic that asks a topic's tail for its head, if there is one for these types."""
        other = self._opposites.get((topic, head_type))
        return other if other is not None and self.fits_head[other, tail_type] else None

    def signatures(self, size: int) -> np.ndarray:
        """For each wording its topic's code of 1s and -1s, shape (wordings, size).

        Among many labels, training first pulls together the vectors of those with the same argument types, and
        hardly parts "father" from "mother" again. Codes keep them apart. One is a hash of the topic's first wording,
        so it needs no weights, and goes with that wording into another schema.
        """
        firsts = {wording: topic.wordings[0] for topic in self.topics for wording in topic.wordings}
        return _codes(tuple(firsts[wording] for wording in self.wordings), size)

    def _forward_topics(self, label: str, relation: RelationType) -> Iterator[Topic]:
        if not any("{tail_type}" in wording for wording in relation.questions):
            yield Topic(label, relation.questions, relation.head, relation.tail)
            return
        # Wordings that vote together must have one answer, so each has to name the type.
        suffix = " ({tail_type})" if len(relation.tail) > 1 else ""
        typed = [wording if "{tail_type}" in wording else wording + suffix for wording in relation.questions]
        for tail in relation.tail:
            name = UNTYPED_NAME if tail is None else self.schema.entities[tail].name
            yield Topic(label, tuple(wording.replace("{tail_type}", name) for wording in typed), relation.head, (tail,))


def _with_wider_types(relation: RelationType, wider_types: Mapping[str, str]) -> RelationType:
    """A relation of airlines is also asked of other organizations, which teach it most of its "no" answers."""
    heads, tails = (
        sort_labels([*side, *(wide for narrow, wide in wider_types.items() if narrow in side)])
        for side in (relation.head, relation.tail)
    )
    return replace(relation, head=heads, tail=tails)


@lru_cache(maxsize=4)
def _codes(wordings: tuple[str, ...], size: int) -> np.ndarray:
    digests = b"".join(hashlib.shake_128(ascii(wording).encode()).digest(size) for wording in wordings)
    return np.frombuffer(digests, dtype=np.uint8).reshape(-1, size) % 2 * 2.0 - 1


def fill_head(wording: str, head: str) -> str:
    return wording.replace("{head}", " ".join(head.split()))


class Details(NamedTuple):
    """What is annotated of a triple besides itself. Its mentions are those of row 0.

    Attributes:
        qualifiers: Each qualifier's mention, or None if the triple has none. One that is not known is missing.
    """

    pair: Pair
    status: str | None
    qualifiers: dict[str, Mention | None]

    def in_row(self, row: int) -> "Details":
        pair = Pair(self.pair.label, self.pair.head._replace(row=row), self.pair.tail._replace(row=row))
        return Details(pair, self.status, {name: m and m._replace(row=row) for name, m in self.qualifiers.items()})


class Match(NamedTuple):
    """What a label matches in a window. It teaches the reading of new labels beside the text.

    Attributes:
        tags: Those of a type's mentions or a relation's arguments, shape (units,).
        pairs: Whether the relation holds, 1, 0 or UNKNOWN, among the example's `spans`, shape (heads, tails).
    """

    label: str
    is_type: bool
    tags: np.ndarray
    pairs: np.ndarray


@dataclass
class Example:
    """A window with the answers to the schema's questions.

    Attributes:
        mentions: The entities as (first unit, last unit, type).
        answers: For each (topic, index of the head or NO_HEAD) the answers as (first unit, last unit).
        complete: Whether what is not listed is known to be absent.
        ruled_out: If it is not, for each (topic, head) the units known to be no part of an answer.
        unannotated: The topics of which even a complete example may omit answers.
        unsure: For each (topic, head) the spans that are neither right nor wrong: other words for an answer, or the
            answers of other words for the head.
        spans: The possible arguments of the `matches`, as (first unit, last unit).
    """

    window: Window
    mentions: list[tuple[int, int, int]]
    answers: dict[tuple[int, int], list[tuple[int, int]]]
    complete: bool
    ruled_out: dict[tuple[int, int], list[int]]
    unannotated: list[int] = field(default_factory=list)
    unsure: dict[tuple[int, int], list[tuple[int, int]]] = field(default_factory=dict)
    details: list[Details] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)
    matches: list[Match] = field(default_factory=list)

    def annotated(self, topics: int) -> np.ndarray:
        """Whether each topic's answers are all listed, shape (topics,)."""
        listed = np.full(topics, self.complete)
        listed[self.unannotated] = False
        return listed

    def tags(self, topic: int, head: int) -> np.ndarray:
        """A question's gold tags, shape (units,)."""
        tags = np.full(len(self.window), OUTSIDE if self.complete and topic not in self.unannotated else UNKNOWN)
        tags[self.ruled_out.get((topic, head), [])] = OUTSIDE
        for first, last in self.unsure.get((topic, head), ()):
            tags[first : last + 1] = UNKNOWN
        write_tags(tags, self.answers[topic, head])
        return tags


@dataclass
class Drill:
    """Any question with all of its answers, as (first unit, last unit). It teaches the asking of new labels."""

    window: Window
    question: str
    answers: list[tuple[int, int]]

    def tags(self) -> np.ndarray:
        """The gold tags, shape (units,)."""
        tags = np.full(len(self.window), OUTSIDE)
        write_tags(tags, self.answers)
        return tags

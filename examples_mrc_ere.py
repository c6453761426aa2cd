"""What the model trains on: windows with their gold answers."""

from dataclasses import dataclass, field

import numpy as np

from .decoding_mrc_ere import OUTSIDE, UNKNOWN, write_tags
from .encoding_mrc_ere import Window


@dataclass
class Example:
    """A window with the answers to the schema's questions.

    Attributes:
        mentions: The entities as (first unit, last unit, type).
        answers: For each (topic, index of the head or -1) the answers as (first unit, last unit).
        complete: Whether what is not listed is known to be absent.
        ruled_out: If it is not, for each (topic, head) the units known to be no part of an answer.
        unannotated: The topics of which even a complete example may omit answers.
    """

    window: Window
    mentions: list[tuple[int, int, int]]
    answers: dict[tuple[int, int], list[tuple[int, int]]]
    complete: bool
    ruled_out: dict[tuple[int, int], list[int]]
    unannotated: list[int] = field(default_factory=list)

    def annotated(self, topics: int) -> np.ndarray:
        """Whether each topic's answers are all listed, shape (topics,)."""
        listed = np.full(topics, self.complete)
        listed[self.unannotated] = False
        return listed

    def tags(self, topic: int, head: int) -> np.ndarray:
        """A question's gold tags, shape (units,)."""
        tags = np.full(len(self.window), OUTSIDE if self.complete and topic not in self.unannotated else UNKNOWN)
        tags[self.ruled_out.get((topic, head), [])] = OUTSIDE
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

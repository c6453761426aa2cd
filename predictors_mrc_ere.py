"""The second turn: which relations are worth asking about."""

from collections.abc import Hashable

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from .questions_mrc_ere import Questionnaire
from .readers_mrc_ere import PreparedQuestions


class QuestionPredictor(nn.Module):
    """Scores an entity's relations from its first unit and its type.

    Types and relations are represented by their questions, so the predictor carries over to another schema.
    """

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.entity = nn.Linear(input_size + size, size)
        self.relation = nn.Linear(size, size)

    def adopt(self, questionnaire: Questionnaire) -> None:
        """No weight depends on the labels."""

    def forward(self, prepared: PreparedQuestions, subjects: Tensor, types: Tensor) -> Tensor:
        """Map subjects (subjects, input_size) and their types (subjects,) to logits (subjects, topics)."""
        topics = prepared.topic_vectors
        entities = gelu(self.entity(torch.cat([subjects, topics[types]], dim=-1)))
        return entities @ self.relation(topics).T / topics.shape[-1] ** 0.5


class RowPredictor(nn.Module):
    """The papers' predictor: a type embedding, and a row of weights for each relation (MRC4ERE++, equations 5, 6)."""

    _TYPE_SIZE = 50

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.input_size = input_size
        self.rows: list[Hashable] = []

    def adopt(self, questionnaire: Questionnaire) -> None:
        """Start new weights, unless the labels are those already learned."""
        rows: list[Hashable] = [topic.identity for topic in questionnaire.topics]
        if rows != self.rows:
            self.rows = rows
            self.types = nn.Embedding(len(questionnaire.types), self._TYPE_SIZE)
            self.relations = nn.Linear(self.input_size + self._TYPE_SIZE, len(rows))

    def forward(self, prepared: PreparedQuestions, subjects: Tensor, types: Tensor) -> Tensor:
        """Map subjects (subjects, input_size) and their types (subjects,) to logits (subjects, topics)."""
        return self.relations(torch.cat([subjects, self.types(types)], dim=-1))


Predictor = QuestionPredictor | RowPredictor

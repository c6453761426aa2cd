"""The parts that only the papers' recipes use."""

from collections.abc import Hashable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from .configuration_mrc_ere import MrcEreConfig
from .decoding_mrc_ere import NUM_TAGS, OUTSIDE, Mention, write_tags
from .layers_mrc_ere import Bidirectional
from .questions_mrc_ere import Ask, Questionnaire
from .readers_mrc_ere import PerQuestionReader, PreparedQuestions
from .windows_mrc_ere import Window


class ContextFusion(nn.Module):
    """Two highway layers and a BiGRU over the encoder's output (UMT, equations 2 and 3)."""

    def __init__(self, hidden_size: int, size: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(hidden_size, size)
        self.highways = nn.ModuleList(nn.Linear(size, 2 * size) for _ in range(2))
        self.context = Bidirectional(nn.GRU, size)

    def forward(self, hidden: Tensor, lengths: Tensor) -> Tensor:
        """Map pieces (rows, pieces, hidden_size) with lengths (rows,) to (rows, pieces, size)."""
        pieces = self.narrow(hidden.to(self.narrow.weight.dtype))
        for highway in self.highways:
            changed, gate = highway(pieces).chunk(2, dim=-1)
            pieces = pieces.lerp(changed.relu(), gate.sigmoid())
        return self.context(pieces, lengths)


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

    def forward(self, topics: Tensor, subjects: Tensor, types: Tensor) -> Tensor:
        """Map subjects (subjects, input_size) and their types (subjects,) to logits (subjects, topics)."""
        return self.relations(torch.cat([subjects, self.types(types)], dim=-1))


class SelectionReader(PerQuestionReader):
    """UMT's baseline, multi-head selection (Bekoulis et al., 2018): a pair's last units score its relations."""

    _RULED_OUT = -30.0

    def __init__(self, config: MrcEreConfig, fusion: nn.Module | None) -> None:
        super().__init__(config, fusion)
        size = config.head_size
        self.sides = nn.Linear(2 * size, 2 * size)
        self.relation = nn.Linear(size, size)

    def ask_tails(
        self,
        prepared: PreparedQuestions,
        windows: Sequence[Window],
        states: Tensor,
        mentions: Sequence[Mention],
        asks: Sequence[Ask],
    ) -> Tensor:
        """A pair's score goes to the tags that spell its tail, so that loss and decoding are those of an answer."""
        table = prepared.tensor(mentions)
        last_units = self.describe(states, table[:, [0, 2, 2, 3]])
        heads, tails = self.sides(torch.cat([last_units, prepared.topic_vectors[table[:, 3]]], dim=-1)).chunk(2, dim=-1)
        row, topic, head = prepared.tensor([ask[:3] for ask in asks]).T
        ask, tail = torch.nonzero(row[:, None] == table[:, 0], as_tuple=True)
        scores = ((heads[head[ask]] + tails[tail]).tanh() * self.relation(prepared.topic_vectors)[topic[ask]]).mean(-1)

        spelling = np.full((len(mentions), states.shape[2]), OUTSIDE)
        for tags, mention in zip(spelling, mentions, strict=True):
            write_tags(tags, [(mention.first, mention.last)])
        tail_tags = prepared.tensor(spelling)[tail]  # (pairs, units)
        pair, unit = torch.nonzero(tail_tags, as_tuple=True)
        logits = states.new_full((len(asks), states.shape[2], NUM_TAGS), self._RULED_OUT)
        logits[..., OUTSIDE] = 0
        logits[ask[pair], unit, tail_tags[pair, unit]] = scores[pair].to(logits.dtype) * heads.shape[-1] ** 0.5
        return logits[:, None].expand(-1, max(len(ask.wordings) for ask in asks), -1, -1)

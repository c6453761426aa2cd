"""The ways in which a question meets a text.

A reader answers the turns of the interview with tag logits of shape (asks, wordings, units, tags). Training and
extraction call the same methods.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize, pad

from .configuration_mrc_ere import MrcEreConfig
from .decoding_mrc_ere import NUM_TAGS, OUTSIDE, Mention, write_tags
from .layers_mrc_ere import HeadView, Tagger, UnitProjection
from .questions_mrc_ere import Ask, Questionnaire, fill_head
from .windows_mrc_ere import FIRST_LABEL, Labels, Window, WindowBuilder, batch_by_length, pad_rows

# Maps the encoder's keyword arguments to its last hidden state, shape (rows, pieces, hidden_size).
Encode = Callable[[dict[str, Tensor]], Tensor]
# Bounds the memory of the later turns, which grows with their questions times a window's units.
UNITS_PER_ROUND = 32_768


class Encoded(NamedTuple):
    """The encoder's output for a batch of windows.

    Attributes:
        pieces: Shape (windows, pieces, hidden_size), with `lengths` of shape (windows,).
        alignment: The units' places among the pieces, shape (windows, units, 3).
        labels: The mean over the pieces of each label beside the text, shape (windows, labels, hidden_size).
    """

    pieces: Tensor
    lengths: Tensor
    alignment: Tensor
    labels: Tensor


@dataclass
class PreparedQuestions:
    """What a reader needs besides the windows.

    Attributes:
        wording_vectors: One for each of the questionnaire's wordings, shape (wordings, size).
        topic_vectors: The mean over each topic's wordings, shape (topics, size).
    """

    questionnaire: Questionnaire
    window_builder: WindowBuilder
    encode: Encode
    wording_vectors: Tensor
    topic_vectors: Tensor
    piece_embeddings: nn.Embedding

    @property
    def pieces_per_pass(self) -> int:
        """A CPU is fastest while a layer's output fits in its cache."""
        return 1024 if self.topic_vectors.is_cpu else 8192

    def tensor(self, values: Sequence[int] | Sequence[tuple[int, ...]] | np.ndarray) -> Tensor:
        return torch.as_tensor(np.asarray(values), device=self.topic_vectors.device)

    def read(
        self, windows: Sequence[Window], questions: list[list[int]] | None = None, labels: Labels | None = None
    ) -> Encoded:
        """Run the encoder."""
        inputs, alignment = self.window_builder.inputs(windows, questions, self.topic_vectors.device, labels)
        hidden, parts = self.encode(inputs), inputs["attention_mask"]
        numbers = FIRST_LABEL + torch.arange(max(map(len, labels or [()])), device=parts.device)
        members = (parts[:, None] == numbers[:, None]).float()  # (windows, labels, pieces)
        means = members @ hidden.float() / members.sum(dim=-1, keepdim=True).clamp(min=1)
        lengths = (parts == 1).sum(dim=1)
        return Encoded(hidden[:, : int(lengths.max())], lengths, alignment, means)

    def question_vectors(self, asks: Sequence[Ask]) -> Tensor:
        """Shape (asks, wordings, size)."""
        index = self.questionnaire.wording_index
        return self.wording_vectors[self.tensor(pad_rows([[index[w] for w in ask.wordings] for ask in asks], 0))]


class Reading(NamedTuple):
    """What the first turn leaves for the later ones.

    Attributes:
        states: The units' vectors, in a shape that is the reader's own.
        summaries: The encoder's output at `[CLS]`, shape (windows, hidden_size).
        encoded: Its whole output, if it read the windows without a question.
    """

    states: Tensor
    summaries: Tensor
    encoded: Encoded | None = None


class _UnitReader(nn.Module):
    """Runs the encoder, and makes a vector of each unit."""

    def __init__(self, config: MrcEreConfig, fusion: nn.Module | None, size: int) -> None:
        super().__init__()
        hidden_size = config.encoder_config.hidden_size
        self.fusion = fusion
        self.units = UnitProjection(config.fusion_size or hidden_size, size, config.head_dropout)

    def _encode(
        self,
        prepared: PreparedQuestions,
        windows: Sequence[Window],
        questions: list[list[int]] | None,
        labels: Labels | None = None,
    ) -> Reading:
        """States have shape (windows, units, size)."""
        encoded = prepared.read(windows, questions, labels)
        pieces = self.fusion(encoded.pieces, encoded.lengths) if self.fusion else encoded.pieces
        return Reading(self.units(pieces, encoded.alignment), encoded.pieces[:, 0].float(), encoded)

    def encoder_vectors(
        self,
        prepared: PreparedQuestions,
        windows: Sequence[Window],
        reading: Reading | None,
        mentions: Sequence[Mention],
    ) -> Tensor:
        """The encoder's own view of each mention's first and last unit, shape (mentions, 2 * hidden_size)."""
        encoded = (reading and reading.encoded) or prepared.read(windows)
        table = prepared.tensor(mentions)
        rows = table[:, :1]
        first, last = encoded.pieces[rows, encoded.alignment[rows, table[:, 1:3], 0]].float().unbind(dim=1)
        # The last layer has lost much of what a first name says, such as whether it is a woman's.
        pieces = [windows[m.row].piece_ids[windows[m.row].alignment[m.first, 0]] for m in mentions]
        words = prepared.piece_embeddings(prepared.tensor(pieces)).float()
        if words.shape == first.shape:
            first = first + normalize(words - words.mean(dim=1, keepdim=True)) * first.norm(dim=1, keepdim=True)
        return torch.cat([first, last], dim=1)


class OnceReader(_UnitReader):
    """Encodes each window one time. Light layers then combine it with each question's vector."""

    def __init__(self, config: MrcEreConfig, fusion: nn.Module | None) -> None:
        size = config.head_size
        super().__init__(config, fusion, 2 * size)
        self.entity_tagger = Tagger(size)
        self.entity_type = nn.Linear(size, size)
        self.entity_tag = nn.Embedding(NUM_TAGS, size)
        self.head_view = HeadView(size, config.head_dropout)
        self.tail_tagger = Tagger(size)

    def ask_entities(
        self, prepared: PreparedQuestions, windows: Sequence[Window], asks: Sequence[Ask], labels: Labels | None = None
    ) -> tuple[Tensor, Reading]:
        """Give the logits, and a reading whose states have shape (windows, units, 2 * size), with `labels` beside."""
        reading = self._encode(prepared, windows, None, labels)
        features = gelu(reading.states.chunk(2, dim=-1)[0])
        # Every window is asked for the same types, so all of its wordings fit in one product.
        questions = prepared.question_vectors(asks)
        logits = self.entity_tagger(features, questions.reshape(len(windows), -1, questions.shape[-1]))
        return logits.reshape(*questions.shape[:2], *logits.shape[2:]), reading

    def describe(self, states: Tensor, mentions: Tensor) -> Tensor:
        """The predictor's view of the mentions (mentions, 4), shape (mentions, size)."""
        return states.chunk(2, dim=-1)[1][mentions[:, 0], mentions[:, 1]]

    def ask_tails(
        self,
        prepared: PreparedQuestions,
        windows: Sequence[Window],
        states: Tensor,
        mentions: Sequence[Mention],
        asks: Sequence[Ask],
    ) -> Tensor:
        units = self.unit_vectors(prepared, states, mentions)
        heads, view_of_ask = np.unique([ask.head for ask in asks], return_inverse=True)
        row, first, last, _ = prepared.tensor([mentions[head] for head in heads]).T
        lengths = prepared.tensor([len(window) for window in windows])
        views = self.head_view(units[row], lengths[row], first, last)
        return self.tail_tagger(views[prepared.tensor(view_of_ask)], prepared.question_vectors(asks))

    def unit_vectors(self, prepared: PreparedQuestions, states: Tensor, mentions: Sequence[Mention]) -> Tensor:
        """What the later turns read, shape (windows, units, size)."""
        return states.chunk(2, dim=-1)[1] + self._mark_entities(prepared, mentions, states.shape[:2])

    def asks_per_round(self, prepared: PreparedQuestions, windows: Sequence[Window]) -> int:
        return max(1, UNITS_PER_ROUND // max(map(len, windows)))

    def _mark_entities(self, prepared: PreparedQuestions, mentions: Sequence[Mention], shape: torch.Size) -> Tensor:
        """Tell each unit its entity's type and its place in it, shape (windows, units, size)."""
        tags, types = np.full(shape, OUTSIDE), np.zeros(shape, dtype=np.int64)
        # Where entities nest, the innermost is written last.
        for row, first, last, type_index in sorted(mentions, key=lambda mention: mention.first - mention.last):
            write_tags(tags[row], [(first, last)])
            types[row, first : last + 1] = type_index + 1
        type_vectors = self.entity_type(prepared.topic_vectors[: len(prepared.questionnaire.types)])
        return pad(type_vectors, (0, 0, 1, 0))[prepared.tensor(types)] + self.entity_tag(prepared.tensor(tags))


class PerQuestionReader(_UnitReader):
    """Encodes `[CLS] question [SEP] window [SEP]` for every wording, as the papers do."""

    def __init__(self, config: MrcEreConfig, fusion: nn.Module | None) -> None:
        super().__init__(config, fusion, config.head_size)
        self.tags = nn.Linear(config.head_size, NUM_TAGS)

    def ask_entities(
        self, prepared: PreparedQuestions, windows: Sequence[Window], asks: Sequence[Ask], labels: Labels | None = None
    ) -> tuple[Tensor, Reading]:
        """Give the logits, and a reading averaged over the wordings, with states (windows, types, units, size)."""
        units, summaries, _ = self._read(prepared, windows, asks, [""] * len(asks))
        counts = prepared.tensor([len(ask.wordings) for ask in asks])[:, None]
        states = (units.sum(dim=1) / counts[..., None]).unflatten(0, (len(windows), -1))
        summaries = (summaries.sum(dim=1) / counts).unflatten(0, (len(windows), -1)).mean(dim=1)
        return self.tags(units), Reading(states, summaries)

    def describe(self, states: Tensor, mentions: Tensor) -> Tensor:
        """The predictor's view of the mentions (mentions, 4), shape (mentions, size)."""
        # An untyped mention has no pass of its own when it cannot be a head; nothing is asked of it then.
        return states[mentions[:, 0], mentions[:, 3].clamp(max=states.shape[1] - 1), mentions[:, 1]]

    def ask_tails(
        self,
        prepared: PreparedQuestions,
        windows: Sequence[Window],
        states: Tensor,
        mentions: Sequence[Mention],
        asks: Sequence[Ask],
    ) -> Tensor:
        heads = [windows[ask.row].quote(mentions[ask.head].first, mentions[ask.head].last) for ask in asks]
        return self.tags(self._read(prepared, windows, asks, heads).states)

    def unit_vectors(self, prepared: PreparedQuestions, states: Tensor, mentions: Sequence[Mention]) -> Tensor:
        """What the follow-up questions read, shape (windows, units, size)."""
        return states.mean(dim=1)

    def asks_per_round(self, prepared: PreparedQuestions, windows: Sequence[Window]) -> int:
        """About one pass of the encoder for each wording."""
        return max(1, prepared.pieces_per_pass // (16 + max(len(window.piece_ids) for window in windows)))

    def _read(
        self, prepared: PreparedQuestions, windows: Sequence[Window], asks: Sequence[Ask], heads: list[str]
    ) -> Reading:
        """Both parts start with the axes (asks, wordings), and are zero where an ask has fewer wordings."""
        width, longest = max(len(ask.wordings) for ask in asks), max(map(len, windows))
        slots, contexts, questions = [], [], []
        for index, (ask, head) in enumerate(zip(asks, heads, strict=True)):
            for place, wording in enumerate(ask.wordings):
                slots.append(index * width + place)
                contexts.append(windows[ask.row])
                questions.append(prepared.window_builder.question_ids(fill_head(wording, head)))
        lengths = [len(context.piece_ids) + len(ids) for context, ids in zip(contexts, questions, strict=True)]
        units = prepared.topic_vectors.new_zeros(len(asks) * width, longest, self.tags.in_features)
        summaries = units.new_zeros(len(units), prepared.window_builder.config.encoder_config.hidden_size)
        for batch in batch_by_length(lengths, prepared.pieces_per_pass):
            read = self._encode(prepared, [contexts[index] for index in batch], [questions[index] for index in batch])
            places = [slots[index] for index in batch]
            units[places, : read.states.shape[1]], summaries[places] = read.states.to(units.dtype), read.summaries
        return Reading(units.unflatten(0, (len(asks), width)), summaries.unflatten(0, (len(asks), width)))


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


Reader = OnceReader | PerQuestionReader

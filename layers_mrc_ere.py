"""The small networks that the readers and the model are built from."""

from collections.abc import Hashable

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, gelu, normalize, pad

from .decoding_mrc_ere import NUM_TAGS
from .questions_mrc_ere import Questionnaire


class WordingEmbedder(nn.Module):
    """Makes one vector of a wording, from the encoder's word embeddings.

    The full encoder would cost a pass over all wordings in each training step, which grows with the schema and
    soon outweighs the text. A convolution sees enough word order to tell "Who killed X" from "Whom did X kill".
    """

    def __init__(self, embedding_size: int, size: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(embedding_size)
        self.narrow = nn.Linear(embedding_size, size // 2)
        self.convolution = nn.Conv1d(size // 2, size, kernel_size=3, padding=1)
        self.output = nn.Sequential(nn.Linear(size, size), nn.LayerNorm(size))

    def forward(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        """Map embeddings (wordings, pieces, embedding_size) under a mask (wordings, pieces) to (wordings, size)."""
        pieces = self.narrow(self.norm(embeddings)) * mask[..., None]
        phrases = self.convolution(pieces.transpose(1, 2)).transpose(1, 2)
        return self.output(phrases.masked_fill(~mask[..., None], -torch.inf).amax(dim=1))


class UnitProjection(nn.Module):
    """Makes one vector of each unit, from its first and last piece."""

    def __init__(self, hidden_size: int, size: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.linear = nn.Linear(2 * hidden_size, size)
        self.edges = nn.Embedding(4, size)

    def forward(self, hidden: Tensor, alignment: Tensor) -> Tensor:
        """Map pieces (rows, pieces, hidden_size) by an alignment (rows, units, 3) to (rows, units, size)."""
        rows = torch.arange(len(hidden), device=hidden.device)[:, None, None]
        ends = self.dropout(hidden)[rows, alignment[..., :2]].flatten(2)
        return self.linear(ends.to(self.linear.weight.dtype)) + self.edges(alignment[..., 2])


class Tagger(nn.Module):
    """Tags units for a question, whose vector weighs the features that each tag reads."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.gate = nn.Linear(size, size)
        self.tags = nn.Linear(size, NUM_TAGS)

    def forward(self, features: Tensor, questions: Tensor) -> Tensor:
        """Map features (asks, units, size) and questions (asks, wordings, size) to (asks, wordings, units, tags)."""
        weights = self.gate(questions)[:, :, None] * self.tags.weight  # (asks, wordings, tags, size)
        return torch.einsum("aus,awts->awut", features, weights) + self.tags.bias


class Bidirectional(nn.Module):
    """A bidirectional LSTM or GRU that padding cannot reach.

    Packing the rows would do the same, but it leaves the fused CPU kernel for a much slower loop.
    """

    def __init__(self, kind: type[nn.LSTM | nn.GRU], size: int) -> None:
        super().__init__()
        self.rightward = kind(size, size // 2, batch_first=True)
        self.leftward = kind(size, size - size // 2, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Map inputs (rows, units, size) with lengths (rows,) to the same shape."""
        rows = torch.arange(len(inputs), device=inputs.device)[:, None]
        mirror = (lengths[:, None] - 1 - torch.arange(inputs.shape[1], device=inputs.device)) % inputs.shape[1]
        leftward = self.leftward(inputs[rows, mirror])[0][rows, mirror]
        return torch.cat([self.rightward(inputs)[0], leftward], dim=-1)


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


class HeadView(nn.Module):
    """Reads a window from where one head stands. All questions about that head share the result."""

    _DISTANCES = (1, 2, 3, 4, 5, 7, 10, 15, 24, 40)

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.head = nn.Linear(2 * size, size)
        self.product = nn.Linear(size, size)
        self.distance = nn.Embedding(2 * len(self._DISTANCES) + 1, size)
        self.norm = nn.LayerNorm(size)
        self.context = Bidirectional(nn.LSTM, size)
        self.output = nn.Linear(size, size)
        self.dropout = nn.Dropout(dropout)

    def forward(self, units: Tensor, lengths: Tensor, first: Tensor, last: Tensor) -> Tensor:
        """Map each head's window (heads, units, size) to the same shape. The other arguments have shape (heads,)."""
        rows = torch.arange(len(units), device=units.device)
        head = self.head(torch.cat([units[rows, first], units[rows, last]], dim=-1))[:, None]
        offset = _offsets_from(first, last, units.shape[1])
        steps = torch.bucketize(offset.abs(), offset.new_tensor(self._DISTANCES), right=True)
        distance = self.distance(len(self._DISTANCES) + steps * offset.sign())
        mixed = self.dropout(gelu(self.norm(units + head + self.product(units * head) + distance)))
        return gelu(self.output(mixed + 2 * self.context(mixed, lengths)))


class QuestionPredictor(nn.Module):
    """Scores an entity's relations from its first unit and its type.

    Types and relations are represented by their questions, so the predictor carries over to another schema.
    """

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.entity = nn.Linear(input_size + size, size)
        self.relation = nn.Linear(size, size)

    def forward(self, topics: Tensor, subjects: Tensor, types: Tensor) -> Tensor:
        """Map subjects (subjects, input_size) and their types (subjects,) to logits (subjects, topics)."""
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

    def forward(self, topics: Tensor, subjects: Tensor, types: Tensor) -> Tensor:
        """Map subjects (subjects, input_size) and their types (subjects,) to logits (subjects, topics)."""
        return self.relations(torch.cat([subjects, self.types(types)], dim=-1))


class FollowUpScorer(nn.Module):
    """Reads a window from where one triple stands, and says how strongly each unit answers each follow-up question."""

    _FARTHEST = 12

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.relation = nn.Linear(size, size)
        self.from_tail = nn.Embedding(2 * self._FARTHEST + 1, size)
        self.view = HeadView(size, dropout)
        self.question = nn.Linear(size, size)

    def forward(self, units: Tensor, lengths: Tensor, edges: Tensor, relations: Tensor, questions: Tensor) -> Tensor:
        """Give logits of shape (triples, questions, units).

        Args:
            units: Each triple's window, shape (triples, units, size), with `lengths` of shape (triples,).
            edges: The first and last unit of the head, then those of the tail, shape (triples, 4).
            relations: The vector of each triple's relation, shape (triples, size).
            questions: Shape (questions, size).
        """
        offsets = _offsets_from(edges[:, 2], edges[:, 3], units.shape[1]).clamp(-self._FARTHEST, self._FARTHEST)
        marked = units + self.relation(relations)[:, None] + self.from_tail(offsets + self._FARTHEST)
        view = self.view(marked, lengths, edges[:, 0], edges[:, 1])
        logits = torch.einsum("tus,qs->tqu", view, self.question(questions)).float() / units.shape[-1] ** 0.5
        is_padding = torch.arange(units.shape[1], device=units.device) >= lengths[:, None]
        return logits.masked_fill(is_padding[:, None], -torch.inf)


class LabelMatcher(nn.Module):
    """Scores spans and pairs of spans against labels that the encoder has read beside the text.

    No weight belongs to a label, and none of its layers sees two labels at once.
    """

    _DISTANCES = (1, 2, 3, 4, 6, 9, 14, 22)
    # The cosines' scale and offset at which about one pair in fifty matches a label at the start.
    _SCALE, _OFFSET = 16.0, -4.0

    def __init__(self, hidden_size: int, size: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.units = UnitProjection(hidden_size, size, dropout)
        self.tagged_label = nn.Linear(hidden_size, size)
        self.type_tagger, self.argument_tagger = Tagger(size), Tagger(size)
        self.head, self.tail, self.between, self.label = (nn.Linear(hidden_size, size) for _ in range(4))
        self.distance = nn.Embedding(2 * len(self._DISTANCES) + 1, size)
        self.product = nn.Linear(size, size)
        self.pair_layer, self.label_layer = (
            nn.Sequential(nn.LayerNorm(size), nn.GELU(), nn.Linear(size, size)) for _ in range(2)
        )

    def tag(self, pieces: Tensor, alignment: Tensor, labels: Tensor, is_type: Tensor) -> Tensor:
        """Tag each type's mentions, and each relation's arguments. Shape (windows, labels, units, tags).

        Args:
            pieces, alignment, labels: As in `Encoded`.
            is_type: Shape (windows, labels), or (1, labels).
        """
        features, questions = gelu(self.units(pieces, alignment)), self.tagged_label(self.dropout(labels))
        as_type, as_relation = (tagger(features, questions) for tagger in (self.type_tagger, self.argument_tagger))
        return torch.where(is_type[..., None, None], as_type, as_relation).float()

    def match(self, pieces: Tensor, alignment: Tensor, labels: Tensor, spans: Tensor) -> Tensor:
        """Logits for whether head, label and tail is a fact, shape (windows, heads, tails, labels).

        Args:
            pieces, alignment, labels: As in `Encoded`.
            spans: The first and last unit of each possible argument, shape (windows, spans, 2).
        """
        rows = torch.arange(len(pieces), device=pieces.device)[:, None]
        start, stop = alignment[rows, spans[..., 0], 0], alignment[rows, spans[..., 1], 1] + 1  # (windows, spans)
        pieces = self.dropout(pieces).float()
        own = _means(pieces, start, stop)
        head, tail = self.head(own)[:, :, None], self.tail(own)[:, None]
        gap_start, gap_stop = stop[:, :, None].minimum(stop[:, None]), start[:, :, None].maximum(start[:, None])
        steps = torch.bucketize(gap_stop - gap_start + 1, spans.new_tensor(self._DISTANCES), right=True)
        distance = self.distance(len(self._DISTANCES) + steps * (start[:, None] - start[:, :, None]).sign())
        between = _means(self.between(pieces), gap_start, gap_stop)
        pairs = head + tail + self.product(head * tail) + between + distance  # (windows, heads, tails, size)
        labels = self.label(self.dropout(labels))
        pairs, labels = (
            normalize((vectors + layer(vectors)).float(), dim=-1)
            for vectors, layer in ((pairs, self.pair_layer), (labels, self.label_layer))
        )
        return self._SCALE * torch.einsum("whts,wls->whtl", pairs, labels).float() + self._OFFSET


class Linker(nn.Module):
    """Scores the mentions that a reference may stand for, from the encoder's vectors of the two and how they lie."""

    def __init__(self, hidden_size: int, size: int, clues: int) -> None:
        super().__init__()
        self.describe = nn.Sequential(nn.LayerNorm(2 * hidden_size), nn.Dropout(0.5), nn.Linear(2 * hidden_size, size))
        self.clues = nn.Embedding(clues, size)
        self.pair = nn.Linear(3 * size, size)
        self.score = nn.Sequential(nn.GELU(), nn.Dropout(0.2), nn.Linear(size, 1))

    def forward(self, vectors: Tensor, references: Tensor, candidates: Tensor, clues: Tensor) -> Tensor:
        """Give log-probabilities of shape (references, 1 + candidates). The first is that of none of them.

        Args:
            vectors: From `describe`, shape (mentions, size).
            references: Indices of mentions, shape (references,).
            candidates: Indices of mentions, padded with -1, shape (references, candidates).
            clues: Shape (references, candidates, kinds of clue).
        """
        # Most references have far fewer candidates than the longest row, so padding is not scored.
        rows, places = (candidates >= 0).nonzero(as_tuple=True)
        own, other = (vectors.index_select(0, index).float() for index in (references[rows], candidates[rows, places]))
        clue_sums = embedding_bag(clues[rows, places], self.clues.weight, mode="sum")
        scores = self.score(self.pair(torch.cat([own, other, own * other], dim=-1)) + clue_sums)[:, 0]
        logits = scores.new_full(candidates.shape, -torch.inf).index_put((rows, places), scores)
        return pad(logits, (1, 0)).log_softmax(dim=-1)


def _means(pieces: Tensor, start: Tensor, stop: Tensor) -> Tensor:
    """The mean of pieces (rows, pieces, size) over ranges of any shape (rows, ...). An empty range gives zeros."""
    sums = pad(pieces.float().cumsum(dim=1), (0, 0, 1, 0))
    rows = torch.arange(len(pieces), device=pieces.device).reshape(-1, *[1] * (start.dim() - 1))
    return (sums[rows, stop.maximum(start)] - sums[rows, start]) / (stop - start).clamp(min=1)[..., None]


def _offsets_from(first: Tensor, last: Tensor, units: int) -> Tensor:
    """How far each unit lies before (negative) or after each span, shape (spans, units)."""
    position = torch.arange(units, device=first.device)
    return (position - last[:, None]).clamp(min=0) - (first[:, None] - position).clamp(min=0)

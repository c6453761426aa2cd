"""The first turn's result: the mentions of a batch of windows, decoded from tags or given by the caller."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from .decoding_mrc_ere import best_spans, forbid_edges, mean_over_spans
from .questions_mrc_ere import Mention
from .records_mrc_ere import Label, Span
from .windows_mrc_ere import Window

# A mention, its characters and its score.
Member = tuple[Mention, Span, float]


@dataclass
class Cast:
    """The mentions of a batch, in the order of their rows, with the span and score of each.

    Attributes:
        given: For each row, whether the caller chose its mentions.
    """

    mentions: list[Mention]
    spans: list[Span]
    scores: np.ndarray
    given: np.ndarray

    @classmethod
    def of(cls, members: Sequence[Member], given: Sequence[list[Span] | None]) -> "Cast":
        ordered = sorted(members, key=lambda member: member[0])
        return cls(
            [mention for mention, _, _ in ordered],
            [span for _, span, _ in ordered],
            np.array([score for _, _, score in ordered]),
            np.array([entities is not None for entities in given]),
        )

    def entities(self) -> list[dict[Span, float]]:
        """Each row's spans with their scores."""
        rows: list[dict[Span, float]] = [{} for _ in self.given]
        for mention, span, score in zip(self.mentions, self.spans, self.scores.tolist(), strict=True):
            rows[mention.row][span] = score
        return rows


def decode_entities(windows: Sequence[Window], odds: np.ndarray, types: Sequence[Label], nested: bool) -> list[Member]:
    """The best whole spans, each with its best type. Types compete for a unit, unless entities are `nested`.

    Args:
        odds: Log-odds against O, shape (windows, types, units, tags). Changed in place.
    """
    for window, window_odds in zip(windows, odds, strict=True):
        if window.whole_tokens:
            forbid_edges(window_odds, np.flatnonzero(np.equal(window.units.ends[:-1], window.units.starts[1:])))
    asked = odds.shape[1]
    rivals = 1 if nested else asked
    lengths = [len(window) for window in windows for _ in range(asked // rivals)]
    spans = best_spans(odds.reshape(-1, rivals, *odds.shape[2:]), lengths)
    group, rival, first, last = np.array(spans, dtype=np.int64).reshape(-1, 4).T
    asks = group * rivals + rival
    log_chances = torch.from_numpy(odds).flatten(0, 1).log_softmax(dim=-1).numpy()
    scores = np.exp(mean_over_spans(log_chances, asks, first, last))

    best: dict[tuple[int, int, int], Member] = {}
    for index in scores.argsort(kind="stable").tolist():
        row, kind = divmod(int(asks[index]), asked)
        mention = Mention(row, int(first[index]), int(last[index]), kind)
        start, end = windows[row].offsets(mention.first, mention.last)
        best[mention[:3]] = mention, Span(start, end, types[kind]), scores[index]
    return list(best.values())


def place_entities(
    windows: Sequence[Window],
    entities: Sequence[Mapping[Span, float]],
    types: Sequence[Label],
    odds: np.ndarray | None = None,
) -> list[Member]:
    """Put each row's spans on its units.

    Args:
        odds: As in `decode_entities`. With them a span whose label is not in `types` is asked about as the type that
            fits it best, and without them it is left out.
    """
    members = []
    for row, spans in enumerate(entities):
        for span, score in spans.items():
            first, last = windows[row].units.covering(span.start, span.end)
            if span.label in types:
                members.append((Mention(row, first, last, types.index(span.label)), span, score))
            elif odds is not None:
                fit = mean_over_spans(odds[row], np.arange(odds.shape[1]), np.array(first), np.array(last))
                members.append((Mention(row, first, last, int(fit.argmax())), span, score))
    return members

"""From tags to spans and back, apart from any network."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .records_mrc_ere import FoundEntity, Label, Span
from .windows_mrc_ere import Window

OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
NUM_TAGS = 5
UNKNOWN = -100


def write_tags(tags: np.ndarray, spans: Iterable[tuple[int, int]]) -> None:
    """Write each span's (first unit, last unit) into `tags`, shape (units,), as BIOES."""
    for first, last in spans:
        tags[first : last + 1] = INSIDE
        tags[first], tags[last] = (SINGLE, SINGLE) if first == last else (BEGIN, END)


def vote(logits: Tensor, weights: Tensor, method: str) -> Tensor:
    """Combine the wordings of each question, unit by unit (MRC4ERE++, equation 4).

    Args:
        logits: Each wording's answer, shape (asks, wordings, units, tags).
        weights: Each wording's weight, 0 for padding, shape (asks, wordings).
        method: "tags" counts each wording's best tag, as the paper does, "probabilities" averages their logarithms,
            and "best" hears only the heaviest wording.

    Returns:
        Each tag's log-odds against O, shape (asks, units, tags).
    """
    if method == "best":
        weights = torch.zeros_like(weights).scatter(1, weights.argmax(dim=1, keepdim=True), 1.0)
    shares = (weights / weights.sum(dim=1, keepdim=True))[:, :, None, None]
    if method == "tags":
        ballots = logits.argmax(dim=-1, keepdim=True) == torch.arange(NUM_TAGS, device=logits.device)
        voted = ((ballots * shares).sum(dim=1) + 1e-3).log()
    else:
        voted = (logits * shares).sum(dim=1)
    return voted - voted[..., :1]


def forbid_edges(odds: np.ndarray, joined: np.ndarray) -> None:
    """Let no span start or end between two units that are joined.

    Args:
        odds: Changed in place, shape (..., units, tags).
        joined: The indices of the units that are joined to the next.
    """
    for units, tags in (joined, (END, SINGLE)), (joined + 1, (BEGIN, SINGLE)):
        odds[..., units[:, None], tags] = -1e4


def mean_over_spans(scores: np.ndarray, row: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The mean score of the tags that spell each span.

    Args:
        scores: Shape (rows, units, tags).
        row, first, last: The spans. They broadcast to the result's shape.
    """
    inside = scores[..., INSIDE].cumsum(axis=1, dtype=np.float64)
    long = scores[row, first, BEGIN] + inside[row, last - 1] - inside[row, first] + scores[row, last, END]
    return np.where(first == last, scores[row, first, SINGLE], long / (last - first + 1))


def best_spans(odds: np.ndarray, lengths: Sequence[int]) -> list[tuple[int, int, int, int]]:
    """Choose in each row the whole spans, none overlapping, whose log-odds have the highest sum.

    Args:
        odds: Log-odds against O, shape (rows, rivals, units, tags). A row's rivals compete for its units.
        lengths: Each row's number of units.

    Returns:
        The spans as (row, rival, first unit, last unit).
    """
    rows, rivals, units, _ = odds.shape
    if not odds.size:
        return []
    by_unit = np.ascontiguousarray(odds.transpose(2, 3, 0, 1), dtype=np.float64)  # (units, tags, rows, rivals)
    best = np.zeros((rows, 1))
    open_score = np.full((rows, rivals), -np.inf)
    open_first = np.zeros((rows, rivals), dtype=np.int64)
    closing = np.empty((units, rows, rivals))
    closing_first = np.empty((units, rows, rivals), dtype=np.int64)
    closes = np.empty((units, rows), dtype=bool)
    for unit, tags in enumerate(by_unit):
        single, long = best + tags[SINGLE], open_score + tags[END]
        closing[unit] = np.maximum(single, long)
        closing_first[unit] = np.where(long > single, open_first, unit)
        begun, continued = best + tags[BEGIN], open_score + tags[INSIDE]
        open_first = np.where(continued > begun, open_first, unit)
        open_score = np.maximum(begun, continued)
        top = closing[unit].max(axis=1, keepdims=True)
        closes[unit] = (top > best)[:, 0]
        best = np.maximum(best, top)

    # Walk each row from its end, and skip what a chosen span covers.
    row_ids, lasts = np.nonzero(closes.T)
    winners = closing[lasts, row_ids].argmax(axis=1)
    firsts = closing_first[lasts, row_ids, winners]
    free = list(lengths)
    spans = []
    for row, rival, first, last in np.stack([row_ids, winners, firsts, lasts], axis=1)[::-1].tolist():
        if last < free[row]:
            spans.append((row, rival, first, last))
            free[row] = first
    return spans[::-1]


def sigmoid(odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -odds))


def log_odds(chances: np.ndarray) -> np.ndarray:
    chances = np.clip(chances, 1e-12, 1 - 1e-6)
    return np.log(chances / (1 - chances))


def scale_scores(scores: np.ndarray, scaling: Sequence[float]) -> np.ndarray:
    """Apply a slope and an intercept to the scores' log-odds (Platt scaling)."""
    return sigmoid(scaling[0] * log_odds(scores) + scaling[1])


def span_chances(logits: np.ndarray, first: int, last: int) -> np.ndarray:
    """How likely each row of `logits`, shape (rows, units, tags), holds one span to be an answer."""
    odds = logits - logits[..., :1]
    return sigmoid(mean_over_spans(odds, np.arange(len(odds)), np.array(first), np.array(last)))


class Mention(NamedTuple):
    """A typed span of a window: its row in the batch, first and last unit, and index in `Questionnaire.types`."""

    row: int
    first: int
    last: int
    type: int


class Kind(NamedTuple):
    """What a question of the first turn finds: the names of a type, or references to it. `type` is its index.

    Kinds of a lower `rank` choose their spans first.
    """

    label: Label
    type: int
    is_reference: bool
    rank: int = 0


# An entity, and where it stands among the units of a batch.
Placed = tuple[Mention, FoundEntity]


class MentionTable:
    """The mentions of a batch of windows, in reading order.

    Attributes:
        mentions, entities: Each mention in units, and in characters with its score.
        rows, firsts, lasts, types: The mentions' fields as arrays.
        is_given: For each window, whether the caller chose its mentions.
        reading: What the first turn's reader left for the later ones, if it found these mentions.
    """

    def __init__(
        self, windows: Sequence[Window], placed: list[Placed], given: Sequence[list[Span] | None], reading: Any = None
    ) -> None:
        placed = sorted(placed, key=lambda pair: pair[0])
        self.windows, self.reading = windows, reading
        self.mentions, self.entities = [mention for mention, _ in placed], [entity for _, entity in placed]
        self.rows, self.firsts, self.lasts, self.types = np.array(self.mentions, dtype=np.int64).reshape(-1, 4).T
        self.span_at = {(mention.row, mention.first, mention.last): entity.span for mention, entity in placed}
        self.is_given = np.array([spans is not None for spans in given])

    def entities_by_row(self) -> list[list[FoundEntity]]:
        return [self.entities[a:b] for a, b in pairwise(np.searchsorted(self.rows, np.arange(len(self.windows) + 1)))]


def spans_in(window: Window, spans: Sequence[Span]) -> list[Span]:
    """Those of the spans, which are in reading order, that lie in the window but for white space at their edges."""
    start, end = window.offsets(0, -1)
    inside = []
    for span in spans[bisect_left(spans, (start - 1,)) : bisect_left(spans, (end,))]:
        first, last = window.units.covering(span.start, span.end)
        if first <= last and not (window.text[span.start : start] + window.text[end : span.end]).strip():
            inside.append(span)
    return inside


def decode_entities(windows: Sequence[Window], odds: np.ndarray, kinds: Sequence[Kind], nested: bool) -> list[Placed]:
    """The best whole spans, each with its best kind. Kinds compete for a unit, unless entities are `nested`.

    Args:
        odds: Log-odds against O, shape (windows, kinds, units, tags). Changed in place.
    """
    for window, window_odds in zip(windows, odds, strict=True):
        if window.whole_tokens:
            forbid_edges(window_odds, np.flatnonzero(np.equal(window.units.ends[:-1], window.units.starts[1:])))
    asked = odds.shape[1]
    rivals = 1 if nested else asked
    lengths = [len(window) for window in windows for _ in range(asked // rivals)]
    ranks, spans = np.array([kind.rank for kind in kinds]), []
    is_taken = np.zeros((len(windows), 1, odds.shape[2], 1), dtype=bool)
    for rank in np.unique(ranks):
        open_odds = np.where(is_taken | (ranks != rank)[:, None, None], -1e4, odds) if np.ptp(ranks) else odds
        spans += best_spans(open_odds.reshape(-1, rivals, *odds.shape[2:]), lengths)
        for group, _, first, last in spans if rank < ranks.max() else ():
            is_taken[group * rivals // asked, :, first : last + 1] = True
    groups, winners, firsts, lasts = np.array(spans, dtype=np.int64).reshape(-1, 4).T
    asks = groups * rivals + winners
    log_chances = torch.from_numpy(odds).flatten(0, 1).log_softmax(dim=-1).numpy()
    scores = np.exp(mean_over_spans(log_chances, asks, firsts, lasts))

    best: dict[tuple[int, int, int], Placed] = {}
    for index in scores.argsort(kind="stable").tolist():
        row, kind = int(asks[index]) // asked, kinds[asks[index] % asked]
        mention = Mention(row, int(firsts[index]), int(lasts[index]), kind.type)
        start, end = windows[row].offsets(mention.first, mention.last)
        best[row, mention.first, mention.last] = (
            mention,
            FoundEntity(Span(start, end, kind.label), float(scores[index]), kind.is_reference),
        )
    return list(best.values())


def place_entities(
    windows: Sequence[Window],
    entities: Sequence[list[FoundEntity]],
    types: Sequence[Label],
    odds: np.ndarray | None = None,
) -> list[Placed]:
    """Put each window's entities on its units.

    Args:
        odds: As in `decode_entities`. With them a span whose label is not in `types` is asked about as the type that
            fits it best, and without them it is left out.
    """
    placed = []
    for row, found in enumerate(entities):
        for entity in found:
            span = entity.span
            first, last = windows[row].units.covering(span.start, span.end)
            if span.label in types:
                placed.append((Mention(row, first, last, types.index(span.label)), entity))
            elif odds is not None:
                fit = mean_over_spans(odds[row], np.arange(odds.shape[1]), np.array(first), np.array(last))
                placed.append((Mention(row, first, last, int(fit.argmax())), entity))
    return placed

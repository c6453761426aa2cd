"""From tags to spans and back, apart from any network."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor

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

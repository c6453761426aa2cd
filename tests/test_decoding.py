import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mrc_ere.decoding_mrc_ere import OUTSIDE, SINGLE, best_spans, mean_over_spans, vote, write_tags


def total(odds, first, last):
    tags = np.zeros(len(odds), dtype=int)
    write_tags(tags, [(first, last)])
    return odds[np.arange(len(odds)), tags].sum()


def brute_force(odds, length, first=0):
    if first >= length:
        return 0.0
    taken = [
        total(rival, first, last) + brute_force(odds, length, last + 1)
        for rival in odds
        for last in range(first, length)
    ]
    return max(brute_force(odds, length, first + 1), *taken)


@given(st.integers(0, 10**6), st.lists(st.integers(1, 5), min_size=1, max_size=3), st.integers(1, 2))
def test_best_spans_finds_the_best_set(seed, lengths, rivals):
    odds = np.random.default_rng(seed).normal(size=(len(lengths), rivals, 5, 5))
    odds[..., OUTSIDE] = 0
    spans = best_spans(odds, lengths)
    for row, length in enumerate(lengths):
        chosen = [span[1:] for span in spans if span[0] == row]
        covered = [unit for _, first, last in chosen for unit in range(first, last + 1)]
        assert len(covered) == len(set(covered)) and all(unit < length for unit in covered)
        found = sum(total(odds[row, rival], first, last) for rival, first, last in chosen)
        assert found == pytest.approx(brute_force(odds[row], length))


@given(st.integers(0, 5), st.integers(0, 5))
def test_mean_over_spans(first, width):
    odds = np.random.default_rng(0).normal(size=(1, 11, 5))
    odds[..., OUTSIDE] = 0
    mean = mean_over_spans(odds, np.array(0), np.array(first), np.array(first + width))
    assert mean == pytest.approx(total(odds[0], first, first + width) / (width + 1))


@pytest.mark.parametrize("method", ["probabilities", "tags"])
@pytest.mark.parametrize(("weights", "winner"), [([1, 1, 1], OUTSIDE), ([3, 1, 1], SINGLE), ([1, 0, 0], SINGLE)])
def test_the_heavier_wordings_win(method, weights, winner):
    logits = torch.eye(5)[[SINGLE, OUTSIDE, OUTSIDE]].reshape(1, 3, 1, 5)
    assert vote(logits, torch.tensor([weights], dtype=torch.float), method).argmax() == winner

"""What validation data decides besides the epoch: the wordings' weights, the scores' scale and the threshold."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from mrc_ere.configuration_mrc_ere import MrcEreConfig
from mrc_ere.decoding_mrc_ere import Mention, best_spans, log_odds, sigmoid
from mrc_ere.questions_mrc_ere import Ask, Questionnaire
from mrc_ere.records_mrc_ere import Record, Span, stated_triple
from mrc_ere.windows_mrc_ere import Window

from .scoring import measures

# Predictions are gathered down to this unscaled score.
LOWEST_SCORE = 0.005
_THRESHOLDS = np.arange(2, 19) / 20
# With fewer, the best threshold or epoch is mostly chance.
MIN_RELATIONS_TO_TUNE = 100


class WordingTally:
    """Listens to an interview, and counts how well each wording alone answers."""

    def __init__(self, questionnaire: Questionnaire, gold: Sequence[Record]) -> None:
        self.questionnaire = questionnaire
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        # Keyed by text, label, direction and the head's offsets.
        self._answers: dict[tuple, set[Span]] = defaultdict(set)
        symmetric = questionnaire.schema.symmetric
        for record in gold:
            for entity in record["entities"]:
                self._answers[record["text"], entity["label"], False, None].add(Span.of(entity))
            for relation in record["relations"]:
                head, label, tail = stated_triple(relation)
                self._answers[record["text"], label, False, head[:2]].add(tail)
                self._answers[record["text"], label, label not in symmetric, tail[:2]].add(head)
                if head[2] is None:
                    self._answers[record["text"], None, False, None].add(head)

    def __call__(
        self, windows: Sequence[Window], mentions: Sequence[Mention], asks: Sequence[Ask], logits: Tensor
    ) -> None:
        odds = (logits - logits[..., :1]).float().cpu().numpy()  # (asks, wordings, units, tags)
        width = odds.shape[1]
        lengths = [len(windows[ask.row]) for ask in asks for _ in range(width)]
        found = defaultdict(set)
        for row, _, first, last in best_spans(odds.reshape(-1, 1, *odds.shape[2:]), lengths):
            found[row].add(windows[asks[row // width].row].offsets(first, last))
        for index, ask in enumerate(asks):
            window, topic = windows[ask.row], self.questionnaire.topics[ask.topic]
            head = window.offsets(*mentions[ask.head][1:3]) if ask.head >= 0 else None
            start, end = window.offsets(0, -1)
            expected = {
                span[:2]
                for span in self._answers.get((window.text, topic.label, topic.reverse, head), ())
                if start <= span[0] and span[1] <= end and (head is None or span[2] in topic.tails)
            }
            for place, wording in enumerate(ask.wordings):
                answers = found[index * width + place]
                self.counts[wording].update(gold=len(expected), predicted=len(answers), correct=len(expected & answers))


def wording_weights(questionnaire: Questionnaire, tallies: Sequence[dict[str, Counter[str]]]) -> dict[str, float]:
    """`sigmoid(F1 of the wording) * number of wordings` (MRC4ERE++, equation 3), from each process's counts."""
    weights = {}
    for topic in questionnaire.topics:
        for wording in topic.wordings:
            f1 = measures(sum((tally.get(wording, Counter()) for tally in tallies), Counter()))["f1"]
            weights[wording] = round(float(sigmoid(np.array(f1))) * len(topic.wordings), 4)
    return weights


def calibrate(
    total: int, scores: Sequence[float], right: Sequence[bool], usual: tuple[list[float], float] | None = None
) -> tuple[list[float], float]:
    """The `score_scaling` under which a score is the chance of being right, and the threshold for scaled scores.

    Args:
        total: How many gold relations there are.
        scores: The unscaled scores of the predictions.
        right: Whether each is right.
        usual: The result that was chosen for a model's earlier labels. A few relations do not overrule it.
    """
    usual_scaling, usual_threshold = usual or (MrcEreConfig().score_scaling, MrcEreConfig().threshold)
    few = total < MIN_RELATIONS_TO_TUNE
    if not any(right) or (few and usual):
        return usual_scaling, usual_threshold
    hits, features = np.array(right), np.stack([log_odds(np.array(scores)), np.ones(len(scores))], axis=1)
    scaling = np.array(usual_scaling) if few else _fit_scaling(features, hits)

    kept = sigmoid(features @ scaling) >= _THRESHOLDS[:, None]  # (thresholds, relations)
    f1 = 2 * (kept & hits).sum(axis=1) / (kept.sum(axis=1) + total)
    # The middle of the best stretch of the curve, since its single peak is noise.
    merits, thresholds = np.convolve(f1, [1, 2, 3, 2, 1], mode="valid") / 9, _THRESHOLDS[2:-2]
    if few:
        # Leaving the usual threshold has to gain more than the noise, which shrinks with the root of the count.
        merits -= abs(thresholds - usual_threshold) / total**0.5
    return scaling.round(4).tolist(), float(thresholds[merits.argmax()])


def _fit_scaling(features: np.ndarray, hits: np.ndarray) -> np.ndarray:
    """Logistic regression by Newton's method, with a unit Gaussian prior that keeps it finite."""
    scaling = np.zeros(2)
    for _ in range(20):
        chances = sigmoid(features @ scaling)
        curvature = features.T @ (features * (chances * (1 - chances))[:, None]) + np.eye(2)
        scaling += np.linalg.solve(curvature, features.T @ (hits - chances) - scaling)
    return np.maximum(scaling, [0.1, -np.inf])

"""The three turns of extraction, for a batch of windows: who is here, what is worth asking, and the asking."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .casting_mrc_ere import Cast, decode_entities, place_entities
from .decoding_mrc_ere import best_spans, mean_over_spans, scale_scores, sigmoid, vote
from .questions_mrc_ere import Ask, Mention, Questionnaire, fill_head
from .readers_mrc_ere import Encode, Reading
from .records_mrc_ere import Span
from .windows_mrc_ere import Window, pad_rows

if TYPE_CHECKING:
    from .modeling_mrc_ere import MrcEreModel

# Hears the batch's windows, its mentions, some asks and their logits, before the vote.
Listener = Callable[[Sequence[Window], Sequence[Mention], Sequence[Ask], Tensor], None]

# Bounds the memory of the last turn, which grows with asks times units.
_UNITS_PER_ROUND = 32_768


class Request(NamedTuple):
    """What the caller wants of an interview.

    Attributes:
        threshold: The lowest score of a relation. 0 gives every candidate.
        explain: Whether to record how each wording voted.
        open_tails: Whether a tail may be any span, also where entities are given.
    """

    threshold: float
    explain: bool = False
    open_tails: bool = False


class Triple(NamedTuple):
    head: Span
    label: str
    tail: Span


@dataclass
class Findings:
    """What one window holds, with scores. `votes` is filled only on request."""

    entities: dict[Span, float] = field(default_factory=dict)
    relations: dict[Triple, float] = field(default_factory=dict)
    votes: dict[Triple, list[dict[str, Any]]] = field(default_factory=dict)


class _Answer(NamedTuple):
    """A tail for an ask. `opposite` is the ask that put the same pair the other way round, or -1."""

    ask: int
    opposite: int
    tail: Mention
    tail_span: Span
    score: float


class Interview:
    """Puts one questionnaire to windows. It holds the question vectors, so make a new one when weights change.

    Args:
        relations: The labels to ask, if not all.
        new_labels: Whether the labels are untrained. They are then read with each question, and none is pruned.
    """

    def __init__(
        self,
        model: "MrcEreModel",
        questionnaire: Questionnaire,
        encode: Encode | None = None,
        listener: Listener | None = None,
        relations: Collection[str] | None = None,
        new_labels: bool = False,
    ) -> None:
        self.model, self.config, self.questionnaire, self.listener = model, model.config, questionnaire, listener
        self.reader = (new_labels and model.new_label_reader) or model.reader
        with torch.inference_mode():
            self.prepared = model.prepare(questionnaire, encode)
        topics = questionnaire.topics
        self._weights = torch.nn.utils.rnn.pad_sequence(
            [torch.tensor([self.config.wording_weights.get(w, 1.0) for w in topic.wordings]) for topic in topics],
            batch_first=True,
        ).to(model.device)
        self._asked = np.array([relations is None or topic.label in relations for topic in topics])
        self._forward = np.array([not topic.reverse for topic in topics])

    def run(self, windows: Sequence[Window], given: Sequence[list[Span] | None], request: Request) -> list[Findings]:
        """Interview one batch of windows. `given` has for each the caller's entities in it, or None to find them."""
        cast, reading = self.find_entities(windows, given)
        findings = [Findings(entities) for entities in cast.entities()]
        self.find_relations(windows, cast, reading, request, findings)
        return findings

    @torch.inference_mode()
    def find_entities(self, windows: Sequence[Window], given: Sequence[list[Span] | None]) -> tuple[Cast, Reading]:
        types, topics = self.questionnaire.types, self.questionnaire.entity_topics
        asks = [Ask(row, t, -1, self.questionnaire.topics[t].wordings) for row in range(len(windows)) for t in topics]
        logits, reading = self.reader.ask_entities(self.prepared, windows, asks)
        if self.listener:
            self.listener(windows, [], asks, logits)
        odds = self._vote(asks, logits).unflatten(0, (len(windows), -1)).cpu().numpy()
        found = decode_entities(windows, odds, types, self.config.nested_entities)
        placed = place_entities(windows, [dict.fromkeys(spans or (), 1.0) for spans in given], types, odds)
        return Cast.of([member for member in found if given[member[0].row] is None] + placed, given), reading

    @torch.inference_mode()
    def find_relations(
        self, windows: Sequence[Window], cast: Cast, reading: Reading | None, request: Request, findings: list[Findings]
    ) -> None:
        """Add the relations among a cast to `findings`. Without the first turn's reading there is no prediction."""
        threshold, explain = request.threshold, request.explain
        open_tails = request.open_tails | (~cast.given & (self.config.tails == "spans"))  # (windows,)
        asks, caps, chances = self._choose_asks(cast, reading, open_tails, threshold)
        if not asks:
            return

        logits = list(self._ask_tails(windows, reading.states if reading else torch.empty(0), cast, asks))
        odds = np.concatenate([self._vote(part, part_logits).cpu().numpy() for part, part_logits in logits])
        answers = self._entity_answers(cast, asks, caps, odds, open_tails, threshold)
        answers += self._span_answers(windows, cast, asks, caps, odds, open_tails, threshold)
        ballots = [ballot for _, part_logits in logits for ballot in part_logits.cpu().numpy()] if explain else []
        for answer in answers:
            ask = asks[answer.ask]
            triple = Triple(cast.spans[ask.head], str(self.questionnaire.topics[ask.topic].label), answer.tail_span)
            if self.questionnaire.schema.relations[triple.label].symmetric and triple.tail[:2] < triple.head[:2]:
                triple = Triple(triple.tail, triple.label, triple.head)
            found = findings[ask.row]
            if answer.score > found.relations.get(triple, -1):
                found.relations[triple] = answer.score
                if explain:
                    found.votes[triple] = self._explain(windows[ask.row], cast, asks, chances, ballots, answer)

    def _scale(self, scores: np.ndarray) -> np.ndarray:
        usual = self.reader is self.model.reader
        return scale_scores(scores, self.config.score_scaling if usual else self.config.new_label_scaling)

    def _vote(self, asks: Sequence[Ask], logits: Tensor) -> Tensor:
        weights = self._weights[[ask.topic for ask in asks], : logits.shape[1]]
        return vote(logits.float(), weights, self.config.vote)

    def _choose_asks(
        self, cast: Cast, reading: Reading | None, open_tails: np.ndarray, threshold: float
    ) -> tuple[list[Ask], np.ndarray, np.ndarray]:
        """The relation questions worth asking, the highest unscaled score that each may give, and the predictor's.

        A question that the predictor rejects gives no score above the predictor's own. So skipping it loses nothing
        above `threshold`, and cutting the result at threshold 0 afterwards gives the same triples.
        """
        if not cast.mentions:
            return [], np.empty(0), np.empty(0)
        rows, _, _, types = np.array(cast.mentions).T
        fits_tail = self.questionnaire.fits_tail
        present = np.zeros((len(cast.given), fits_tail.shape[1]), dtype=np.int64)
        np.add.at(present, (rows, types), 1)
        has_tail = present[rows] @ fits_tail.T > fits_tail.T[types]  # (mentions, topics), leaving out the head itself
        has_tail |= open_tails[rows, None] | (fits_tail[:, -1] & ~cast.given[rows, None])
        heads, topics = np.nonzero(self.questionnaire.fits_head.T[types] & has_tail & self._asked)
        chances = np.ones(len(heads))
        if reading:
            logits = self.model.predict_relations(self.prepared, reading, cast.mentions)
            chances = logits.sigmoid().cpu().numpy()[heads, topics]
        caps = np.where(chances < self.config.predictor_threshold, chances, 1.0)
        worth = self._scale(caps) >= threshold
        asks = [
            Ask(cast.mentions[head].row, topic, head, self.questionnaire.topics[topic].wordings)
            for head, topic in zip(heads[worth].tolist(), topics[worth].tolist(), strict=True)
        ]
        return asks, caps[worth], chances[worth]

    def _ask_tails(
        self, windows: Sequence[Window], states: Tensor, cast: Cast, asks: list[Ask]
    ) -> Iterator[tuple[list[Ask], Tensor]]:
        step = max(1, _UNITS_PER_ROUND // max(map(len, windows)))
        for start in range(0, len(asks), step):
            part = asks[start : start + step]
            logits = self.reader.ask_tails(self.prepared, windows, states, cast.mentions, part)
            if self.listener:
                self.listener(windows, cast.mentions, part, logits)
            yield part, logits

    def _entity_answers(
        self, cast: Cast, asks: list[Ask], caps: np.ndarray, odds: np.ndarray, open_tails: np.ndarray, threshold: float
    ) -> list[_Answer]:
        """Score every entity of a fitting type as each ask's tail, from both directions where both are asked."""
        rows, first, last, types = np.array(cast.mentions).T
        ask_rows, topics, heads = np.array([ask[:3] for ask in asks]).T
        row_starts = np.searchsorted(rows, np.arange(rows[-1] + 2))
        tails = pad_rows([range(*bounds) for bounds in pairwise(row_starts)], -1)[ask_rows]  # (asks, entities)
        links = mean_over_spans(odds, np.arange(len(asks))[:, None], first[tails], last[tails])

        closed = self._forward[topics] & ~open_tails[ask_rows]
        fits = self.questionnaire.fits_tail[topics[:, None], types[tails]] & closed[:, None]
        ask, column = np.nonzero(fits & (tails >= 0) & (tails != heads[:, None]))
        head, tail = heads[ask], tails[ask, column]
        ask_at = np.full((len(rows), len(self.questionnaire.topics)), -1)
        ask_at[heads, topics] = np.arange(len(asks))
        back_topic = self.questionnaire.opposite[topics[ask], types[head]]
        has_back = (back_topic >= 0) & self.questionnaire.fits_head[back_topic, types[tail]]
        back = np.where(has_back, ask_at[tail, back_topic], -1)

        link = links[ask, column]
        link = np.where(has_back, (link + links[back, head - row_starts[rows[head]]]) / 2, link)
        cap = np.minimum(caps[ask], np.where(has_back, caps[back], 1.0))
        scores = self._scale(np.minimum(cap, sigmoid(link) * cast.scores[head] * cast.scores[tail]))
        kept = np.nonzero((scores >= threshold) & ~(has_back & (back < 0)))[0]
        return [_Answer(ask[i], back[i], cast.mentions[tail[i]], cast.spans[tail[i]], float(scores[i])) for i in kept]

    def _span_answers(
        self,
        windows: Sequence[Window],
        cast: Cast,
        asks: list[Ask],
        caps: np.ndarray,
        odds: np.ndarray,
        open_tails: np.ndarray,
        threshold: float,
    ) -> list[_Answer]:
        """Decode tails as spans: all of them in an open row, and elsewhere those that may be no entity."""
        rows, topics = np.array([ask[:2] for ask in asks]).T
        untyped = self.questionnaire.fits_tail[topics, -1] & ~cast.given[rows]
        chosen = np.flatnonzero(self._forward[topics] & (open_tails[rows] | untyped))
        entities = {mention[:3]: span for mention, span in zip(cast.mentions, cast.spans, strict=True)}
        answers = []
        for place, _, first, last in best_spans(odds[chosen, None], [len(windows[row]) for row in rows[chosen]]):
            index = chosen[place]
            ask = asks[index]
            unscaled = min(caps[index], _chance(odds[index][None], first, last)[0] * cast.scores[ask.head])
            score = self._scale(unscaled)
            entity = entities.get((ask.row, first, last))
            if score < threshold or (entity and (entity == cast.spans[ask.head] or not open_tails[ask.row])):
                continue
            tails = self.questionnaire.topics[ask.topic].tails
            start, end = windows[ask.row].offsets(first, last)
            span = entity or Span(start, end, tails[0] if len(tails) == 1 else None)
            answers.append(_Answer(index, -1, Mention(ask.row, first, last, -1), span, float(score)))
        return answers

    def _explain(
        self,
        window: Window,
        cast: Cast,
        asks: list[Ask],
        chances: np.ndarray,
        ballots: list[np.ndarray],
        answer: _Answer,
    ) -> list[dict[str, Any]]:
        votes = []
        for index, target in (answer.ask, answer.tail), (answer.opposite, cast.mentions[asks[answer.ask].head]):
            if index >= 0:
                ask = asks[index]
                subject = window.quote(*cast.mentions[ask.head][1:3])
                scores = _chance(ballots[index] - ballots[index][..., :1], target.first, target.last)
                votes += [
                    {
                        "question": fill_head(wording, subject),
                        "answer": window.quote(target.first, target.last),
                        "score": float(score),
                        "predictor": float(chances[index]),
                        "weight": self.config.wording_weights.get(wording, 1.0),
                    }
                    for wording, score in zip(ask.wordings, scores, strict=False)
                ]
        return votes


def _chance(odds: np.ndarray, first: int, last: int) -> np.ndarray:
    """How likely each row of `odds`, shape (rows, units, tags), holds one span to be an answer."""
    return sigmoid(mean_over_spans(odds, np.arange(len(odds)), np.array(first), np.array(last)))

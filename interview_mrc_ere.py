"""The turns of extraction, for a batch of windows: who is here, what is worth asking, the asking, and follow-ups."""

from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from .decoding_mrc_ere import (
    Kind,
    Mention,
    MentionTable,
    best_spans,
    decode_entities,
    mean_over_spans,
    place_entities,
    scale_scores,
    sigmoid,
    span_chances,
    vote,
)
from .questions_mrc_ere import NO_HEAD, Ask, Pair, Questionnaire, fill_head
from .readers_mrc_ere import UNITS_PER_ROUND, Encode
from .records_mrc_ere import FoundEntity, FoundRelation, Label, Span, strongest
from .windows_mrc_ere import Window

if TYPE_CHECKING:
    from .modeling_mrc_ere import MrcEreModel

Result = TypeVar("Result")
# Work that pauses after each bounded piece of it, so that a server can take turns among its clients.
Steps = Generator[None, None, Result]
# Hears the batch's windows, its mentions, some asks and their logits, before the vote.
Listener = Callable[[Sequence[Window], Sequence[Mention], Sequence[Ask], Tensor], None]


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


@dataclass
class _Reply:
    """A relation question that was worth asking, and what came back.

    Attributes:
        chance: The predictor's estimate that it has an answer.
        cap: The highest unscaled score that an answer may get.
        ballots: Each wording's logits, shape (wordings, units, tags), if the caller wants them explained.
    """

    ask: Ask
    chance: float
    cap: float
    ballots: np.ndarray | None = None


class _Link(NamedTuple):
    """How strongly a reply points at the units from `first` to `last`."""

    reply: _Reply
    first: int
    last: int
    log_odds: float


@dataclass
class _Candidate:
    """A possible triple. Its first link asked the head for the tail, and a second one asked the other way round."""

    head: FoundEntity
    tail: Span
    tail_score: float = 1.0
    links: list[_Link] = field(default_factory=list)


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
        asked_first = [topics[number] for number in questionnaire.entity_topics]
        ranks: dict[Label, int] = dict.fromkeys(self.config.wider_types, -1)
        ranks.update(dict.fromkeys(self.config.types_on_request, 1))
        types = questionnaire.types
        self._kinds = [Kind(t.label, types.index(t.label), t.is_reference, ranks.get(t.label, 0)) for t in asked_first]
        narrower = [narrow for narrow, wide in self.config.wider_types.items() if wide in questionnaire.referable]
        self._linked_types = {*questionnaire.referable, *narrower}
        self._is_wanted = np.array([relations is None or topic.label in relations for topic in topics])

    @torch.inference_mode()
    def find_entities(
        self, windows: Sequence[Window], given: Sequence[list[Span] | None], labels: Sequence[list[int]] = ()
    ) -> MentionTable:
        """The first turn.

        Args:
            given: For each window the caller's entities in it, or None to find them.
            labels: The pieces of new labels, for the encoder to read beside each window.
        """
        types, topics = self.questionnaire.types, self.questionnaire.topics
        rows = range(len(windows))
        asks = [Ask(row, t, NO_HEAD, topics[t].wordings) for row in rows for t in self.questionnaire.entity_topics]
        logits, reading = self.reader.ask_entities(self.prepared, windows, asks, [labels] * len(windows))
        odds = self._vote(windows, [], asks, logits).reshape(len(windows), -1, *logits.shape[2:])
        found = decode_entities(windows, odds, self._kinds, self.config.nested_entities)
        name_odds = odds[:, : sum(not kind.is_reference for kind in self._kinds)]
        placed = place_entities(windows, [list(map(FoundEntity, spans or ())) for spans in given], types, name_odds)
        kept = [(mention, entity) for mention, entity in found if given[mention.row] is None]
        table = MentionTable(windows, kept + placed, given, reading)
        if self.model.linker and self.questionnaire.referable and table.mentions:
            vectors = self.model.linker.describe(
                self.reader.encoder_vectors(self.prepared, windows, reading, table.mentions)
            )
            for entity, vector in zip(table.entities, vectors.half().cpu().numpy(), strict=True):
                entity.vector = vector if entity.span.label in self._linked_types else None
        return table

    @torch.inference_mode()
    def find_relations(self, table: MentionTable, request: Request) -> Steps[list[list[FoundRelation]]]:
        """The later turns: each window's relations among the table's mentions."""
        is_open = request.open_tails | (~table.is_given & (self.config.tails == "spans"))  # (windows,)
        replies = self._worth_asking(table, is_open, request.threshold)
        states = table.reading.states if table.reading else torch.empty(0)
        links: dict[tuple[int, int, int], _Link] = {}
        free_tails: list[_Candidate] = []
        size = self.reader.asks_per_round(self.prepared, table.windows)
        for start in range(0, len(replies), size):
            part = replies[start : start + size]
            asks = [reply.ask for reply in part]
            logits = self.reader.ask_tails(self.prepared, table.windows, states, table.mentions, asks)
            odds = self._vote(table.windows, table.mentions, asks, logits)  # (asks, units, tags)
            for reply, ballots in zip(part, logits.float().cpu().numpy() if request.explain else (), strict=False):
                reply.ballots = ballots
            links |= self._link_to_entities(table, part, odds, is_open)
            free_tails += self._decode_free_tails(table, part, odds, is_open)
            yield

        relations: list[list[FoundRelation]] = [[] for _ in table.windows]
        candidates = [*self._pair_directions(table, links), *free_tails]
        for candidate, score in zip(candidates, self._score(candidates).tolist(), strict=True):
            if score >= request.threshold:
                relations[candidate.links[0].reply.ask.row].append(self._relation(table, candidate, score))
        relations = list(map(strongest, relations))
        self._ask_follow_ups(table, relations)
        return relations

    def _ask_follow_ups(self, table: MentionTable, relations: list[list[FoundRelation]]) -> None:
        """Give each relation the status and qualifiers that the schema declares for it."""
        at = {
            (mention.row, entity.span): mention for mention, entity in zip(table.mentions, table.entities, strict=True)
        }

        def mention_of(row: int, span: Span) -> Mention:
            untyped = self.questionnaire.types.index(None)
            return at.get((row, span)) or Mention(row, *table.windows[row].units.covering(*span.offsets), untyped)

        declared = self.questionnaire.schema.relations
        asked = [
            (Pair(r.label, mention_of(row, r.head), mention_of(row, r.tail)), r)
            for row, found in enumerate(relations)
            for r in found
            if declared[r.label].statuses or declared[r.label].qualifiers
        ]
        for _, relation in asked:
            relation.qualifiers = {} if declared[relation.label].qualifiers else None
        size = max(1, UNITS_PER_ROUND // max(map(len, table.windows)))
        for start in range(0, len(asked), size):
            pairs = [pair for pair, _ in asked[start : start + size]]
            for answer in self.model.ask_follow_ups(
                self.prepared, table.windows, table.reading.states, table.mentions, pairs
            ):
                relation, choice = asked[start + answer.pair][1], answer.choices[int(answer.logits.argmax())]
                if answer.qualifier is None:
                    relation.status = choice
                elif choice and relation.qualifiers is not None:
                    relation.qualifiers[answer.qualifier] = table.span_at[choice.row, choice.first, choice.last]

    def _vote(
        self, windows: Sequence[Window], mentions: Sequence[Mention], asks: Sequence[Ask], logits: Tensor
    ) -> np.ndarray:
        if self.listener:
            self.listener(windows, mentions, asks, logits)
        weights = self._weights[[ask.topic for ask in asks], : logits.shape[1]]
        return vote(logits.float(), weights, self.config.vote).cpu().numpy()

    def _scale(self, scores: np.ndarray) -> np.ndarray:
        usual = self.reader is self.model.reader
        return scale_scores(scores, self.config.score_scaling if usual else self.config.new_label_scaling)

    def _worth_asking(self, table: MentionTable, is_open: np.ndarray, threshold: float) -> list[_Reply]:
        """The questions that fit a head, have a possible tail, and may score above the threshold.

        A question that the predictor rejects gives no score above the predictor's own. So skipping it loses nothing
        above `threshold`, and cutting the result at threshold 0 afterwards gives the same triples.
        """
        if not table.mentions:
            return []
        fits_tail, rows, types = self.questionnaire.fits_tail, table.rows, table.types
        type_counts = np.zeros((len(table.windows), fits_tail.shape[1]), dtype=np.int64)
        np.add.at(type_counts, (rows, types), 1)
        has_tail = type_counts[rows] @ fits_tail.T > fits_tail.T[types]  # (mentions, topics), without the head itself
        has_tail |= is_open[rows, None] | (self.questionnaire.takes_phrases & ~table.is_given[rows, None])
        chances = np.ones(has_tail.shape)
        if table.reading:
            chances = self.model.predict_relations(self.prepared, table.reading, table.mentions).sigmoid().cpu().numpy()
        caps = np.where(chances < self.config.predictor_threshold, chances, 1.0)
        worth = self.questionnaire.fits_head.T[types] & has_tail & self._is_wanted & (self._scale(caps) >= threshold)
        topics = self.questionnaire.topics
        return [
            _Reply(Ask(table.mentions[head].row, t, head, topics[t].wordings), chances[head, t], caps[head, t])
            for head, t in np.argwhere(worth).tolist()
        ]

    def _link_to_entities(
        self, table: MentionTable, replies: list[_Reply], odds: np.ndarray, is_open: np.ndarray
    ) -> dict[tuple[int, int, int], _Link]:
        """Each reply's link to every other mention of a fitting type in its window, by (head, topic, tail)."""
        rows, topics, heads = np.array([(reply.ask.row, reply.ask.topic, reply.ask.head) for reply in replies]).T
        fits = self.questionnaire.fits_tail[topics][:, table.types]  # (replies, mentions)
        fits &= (rows[:, None] == table.rows) & ~is_open[rows, None] & (heads[:, None] != np.arange(len(table.rows)))
        numbers, tails = np.nonzero(fits)
        log_odds = mean_over_spans(odds, numbers, table.firsts[tails], table.lasts[tails])
        links = {}
        for number, tail, strength in zip(numbers.tolist(), tails.tolist(), log_odds.tolist(), strict=True):
            reply, mention = replies[number], table.mentions[tail]
            links[reply.ask.head, reply.ask.topic, tail] = _Link(reply, mention.first, mention.last, strength)
        return links

    def _pair_directions(self, table: MentionTable, links: dict[tuple[int, int, int], _Link]) -> Iterator[_Candidate]:
        """Where a relation is asked from both sides, a triple needs both questions to have been worth asking."""
        for (head, topic, tail), link in links.items():
            back = self.questionnaire.opposite(topic, table.mentions[head].type, table.mentions[tail].type)
            if not self.questionnaire.topics[topic].reverse and (back is None or (tail, back, head) in links):
                both = [link] if back is None else [link, links[tail, back, head]]
                yield _Candidate(table.entities[head], table.entities[tail].span, table.entities[tail].score, both)

    def _decode_free_tails(
        self, table: MentionTable, replies: list[_Reply], odds: np.ndarray, is_open: np.ndarray
    ) -> Iterator[_Candidate]:
        """Tails as the tags spell them: all in an open window, and elsewhere those that may be no entity."""
        topics, takes_phrases = self.questionnaire.topics, self.questionnaire.takes_phrases
        chosen = [
            number
            for number, ask in enumerate(reply.ask for reply in replies)
            if not topics[ask.topic].reverse
            and (is_open[ask.row] or (takes_phrases[ask.topic] and not table.is_given[ask.row]))
        ]
        lengths = [len(table.windows[replies[number].ask.row]) for number in chosen]
        for place, _, first, last in best_spans(odds[chosen, None], lengths):
            reply = replies[chosen[place]]
            row, types = reply.ask.row, topics[reply.ask.topic].tails
            head, entity = table.entities[reply.ask.head], table.span_at.get((row, first, last))
            if entity is None or (is_open[row] and entity != head.span):
                tail = entity or Span(*table.windows[row].offsets(first, last), types[0] if len(types) == 1 else None)
                log_odds = mean_over_spans(odds[None, chosen[place]], np.array(0), np.array(first), np.array(last))
                yield _Candidate(head, tail, links=[_Link(reply, first, last, float(log_odds))])

    def _score(self, candidates: list[_Candidate]) -> np.ndarray:
        """The chance of the link, averaged over its directions as log-odds, times those of head and tail."""
        log_odds = np.array([fmean([link.log_odds for link in candidate.links]) for candidate in candidates])
        arguments = np.array([candidate.head.score * candidate.tail_score for candidate in candidates])
        caps = np.array([min(link.reply.cap for link in candidate.links) for candidate in candidates])
        return self._scale(np.minimum(caps, sigmoid(log_odds) * arguments))

    def _relation(self, table: MentionTable, candidate: _Candidate, score: float) -> FoundRelation:
        head, tail = candidate.head.span, candidate.tail
        label = str(self.questionnaire.topics[candidate.links[0].reply.ask.topic].label)
        if self.questionnaire.schema.relations[label].symmetric and tail.offsets < head.offsets:
            head, tail = tail, head
        return FoundRelation(
            head, label, tail, score, [v for link in candidate.links for v in self._votes(table, link)]
        )

    def _votes(self, table: MentionTable, link: _Link) -> Iterator[dict[str, Any]]:
        ask, ballots = link.reply.ask, link.reply.ballots
        if ballots is not None:
            window, head = table.windows[ask.row], table.mentions[ask.head]
            for wording, score in zip(ask.wordings, span_chances(ballots, link.first, link.last), strict=False):
                yield {
                    "question": fill_head(wording, window.quote(head.first, head.last)),
                    "answer": window.quote(link.first, link.last),
                    "score": float(score),
                    "predictor": float(link.reply.chance),
                    "weight": self.config.wording_weights.get(wording, 1.0),
                }

"""Finds the types and relations that a model was not trained on.

There are two ways, with the same methods, and a model is trained for one of them. `MatchedLabels` has all labels read
beside the text, in the one reading that the trained labels need anyway. `AskedLabels` reads it again for each question.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .decoding_mrc_ere import NUM_TAGS, OUTSIDE, Kind, MentionTable, decode_entities, scale_scores, sigmoid
from .interview_mrc_ere import Interview, Request, Steps
from .labels_mrc_ere import NEW_RELATION_WORDINGS, NEW_TYPE_WORDINGS
from .questions_mrc_ere import Questionnaire, Topic, fill_head
from .readers_mrc_ere import Encode, Encoded
from .records_mrc_ere import FoundEntity, FoundRelation, InputError, Record, Span, strongest
from .schema_mrc_ere import EntityType, RelationType, Schema, fill_name
from .windows_mrc_ere import Window

if TYPE_CHECKING:
    from .modeling_mrc_ere import MrcEreModel

# The two directions of a mutual relation score closer than this.
_DIRECTION_MARGIN = 0.2
# Attention's cost grows with the square of a row. Past this, it is cheaper to read the text again with more labels.
_LABEL_PIECES_PER_PASS = 160
# Added to the log-odds that a phrase is an argument. A doubtful one is worth trying, since its pair is scored too.
_PHRASE_BIAS = 1.0
# Every pair of a window's entities gets a vector.
MAX_ENTITIES_PER_WINDOW = 200


def _questionnaire(schema: Schema) -> Questionnaire:
    entities = {label: replace(entity, reference_questions=()) for label, entity in schema.entities.items()}
    return Questionnaire(replace(schema, entities=entities), both_directions=False)


def _without_backwards(answers: list[FoundRelation]) -> list[FoundRelation]:
    """The wrong direction often gets a weak score too, above all in a passive sentence."""
    scores = {answer.triple: answer.score for answer in answers}
    return [answer for answer in answers if scores.get(answer.triple.reversed(), 0) <= answer.score + _DIRECTION_MARGIN]


class AskedLabels:
    """Asks each new type of each window, and each new relation of each head.

    Args:
        types: The new entity types.
        relations: The new relations, with all types that may be their arguments.
    """

    labels = first_labels = ()

    def __init__(self, model: "MrcEreModel", encode: Encode, types: Schema, relations: Schema) -> None:
        self.questionnaire = _questionnaire(relations)
        self._types = Interview(model, _questionnaire(types), encode, new_labels=True) if types.entities else None
        self._relations = Interview(model, self.questionnaire, encode, new_labels=True)

    def find_entities(self, table: MentionTable) -> Steps[tuple[list[list[FoundEntity]], None]]:
        """Each window's entities of the new types. No reading is left for the relations."""
        found = []
        for window, is_given in zip(table.windows, table.is_given, strict=True):
            found.append(self._types.find_entities([window], [None]).entities if self._types and not is_given else [])
            yield
        return found, None

    def find_relations(self, table: MentionTable, request: Request) -> Steps[list[list[FoundRelation]]]:
        found = yield from self._relations.find_relations(table, request)
        return [
            [answer for answer in _without_backwards(answers) if not _has_nearer_namesake(answer, entities, window)]
            for window, entities, answers in zip(table.windows, table.entities_by_row(), found, strict=True)
        ]


def _has_nearer_namesake(answer: FoundRelation, entities: list[FoundEntity], window: Window) -> bool:
    """A question cannot tell two mentions of a name apart. Its answer belongs to the nearer one."""
    head, tail, text = answer.head, answer.tail, window.text
    namesakes = (e.span for e in entities if e.span.label == head.label and e.span.quote(text) == head.quote(text))
    return any(other != tail and other.gap(tail) < head.gap(tail) for other in namesakes)


def label_text(wording: str, entry: EntityType | RelationType) -> str:
    """What the encoder reads for a wording. Where the user wrote no question, that is the label's name."""
    if wording in fill_name(NEW_TYPE_WORDINGS + NEW_RELATION_WORDINGS, entry.name):
        wording = entry.name
    text = wording.replace("{head}", "X")
    return f"{text}: {entry.description}" if entry.description else text


class _LabelReading(NamedTuple):
    """A batch with all labels read. `odds` has the topics' tags, shape (windows, topics, units, tags)."""

    encoded: Encoded
    odds: np.ndarray


class _Argument(NamedTuple):
    """An entity or phrase of a window, with its first and last unit, and the index of its type."""

    entity: FoundEntity
    units: tuple[int, int]
    type: int


class MatchedLabels:
    """Scores every span and pair of a window against every new label. It takes the arguments of `AskedLabels`.

    Attributes:
        labels: The pieces of each distinct wording, in an order that does not depend on the caller's.
        first_labels: Those to read beside the text in the first turn.
    """

    def __init__(self, model: "MrcEreModel", encode: Encode, types: Schema, relations: Schema) -> None:
        assert model.matcher is not None
        self._config, self._matcher = model.config, model.matcher
        self.questionnaire = questionnaire = _questionnaire(relations)
        with torch.inference_mode():
            self._prepared = model.prepare(questionnaire, encode)
        first_relation = len(questionnaire.types)
        self._relation_topics = questionnaire.topics[first_relation:]
        self._fits_head, self._fits_tail = (
            fits[first_relation:] for fits in (questionnaire.fits_head, questionnaire.fits_tail)
        )
        self._kinds = [Kind(label, number, False) for number, label in enumerate(types.entities)]
        topics = [
            *([(label_text(w, entity), True) for w in entity.questions] for entity in types.entities.values()),
            *([(self._text(w, topic), False) for w in topic.wordings] for topic in self._relation_topics),
        ]
        texts = sorted({text for topic in topics for text in topic})
        column = {text: number for number, text in enumerate(texts)}
        self._columns = [[column[text] for text in topic] for topic in topics[len(self._kinds) :]]
        self._is_type = self._prepared.tensor([is_type for _, is_type in texts])[None]
        # A topic's wordings vote with their mean. Shape (topics, labels).
        self._shares = torch.zeros(len(topics), len(texts), device=model.device)
        for shares, topic in zip(self._shares, topics, strict=True):
            shares[[column[text] for text in topic]] = 1 / len(set(topic))

        self.labels = [model.window_builder.label_ids(text) for text, _ in texts]
        ends = list(accumulate(map(len, self.labels)))
        # As few passes as will do, all of about this many pieces.
        size = ends[-1] / math.ceil(ends[-1] / _LABEL_PIECES_PER_PASS)
        passes = groupby(zip(ends, self.labels, strict=True), key=lambda pair: (pair[0] - 1) // size)
        self.first_labels, *self._later_labels = ([label for _, label in group] for _, group in passes)

    def _text(self, wording: str, topic: Topic) -> str:
        return label_text(wording, self.questionnaire.schema.relations[str(topic.label)])

    @torch.inference_mode()
    def find_entities(self, table: MentionTable) -> Steps[tuple[list[list[FoundEntity]], _LabelReading]]:
        """Each window's entities of the new types, and the reading that `find_relations` needs in its table."""
        windows, encoded = table.windows, table.reading.encoded
        vectors = [encoded.labels]
        for labels in self._later_labels:
            yield
            vectors.append(self._prepared.read(windows, labels=[labels] * len(windows)).labels)
        encoded = encoded._replace(labels=torch.cat(vectors, dim=1))
        logits = self._matcher.tag(encoded.pieces, encoded.alignment, encoded.labels, self._is_type)
        odds = torch.einsum("ol,wlut->wout", self._shares, logits - logits[..., :1]).cpu().numpy()

        found: list[list[FoundEntity]] = [[] for _ in windows]
        if count := len(self._kinds):
            placed = decode_entities(windows, odds[:, :count].copy(), self._kinds, self._config.nested_entities)
            for mention, entity in sorted(placed, key=lambda pair: pair[0]):
                found[mention.row].append(entity)
        return found, _LabelReading(encoded, odds[:, count:])

    @torch.inference_mode()
    def find_relations(self, table: MentionTable, request: Request) -> Steps[list[list[FoundRelation]]]:
        arguments: list[list[_Argument]] = [[] for _ in table.windows]
        for mention, entity in zip(table.mentions, table.entities, strict=True):
            arguments[mention.row].append(_Argument(entity, (mention.first, mention.last), mention.type))
        phrases = self._find_phrases(table, request)
        found = []
        for row, (window, own) in enumerate(zip(table.windows, arguments, strict=True)):
            found.append(self._match(table.reading.encoded, row, window, own, phrases[row], request))
            if self._later_labels:
                yield
        return found

    def _find_phrases(self, table: MentionTable, request: Request) -> list[dict[tuple[int, int], dict[int, float]]]:
        """For each window the phrases that are no entity, each with its score as an argument of some topics."""
        phrases: list[dict[tuple[int, int], dict[int, float]]] = [defaultdict(dict) for _ in table.windows]
        odds = table.reading.odds + _PHRASE_BIAS * (np.arange(NUM_TAGS) != OUTSIDE)
        is_open = request.open_tails | (~table.is_given[:, None] & (self._fits_head[:, -1] | self._fits_tail[:, -1]))
        # Most relations have no sign of an argument in most windows.
        rows, topics = np.nonzero(is_open & (odds.max(axis=(2, 3)) > 0))
        if len(rows):
            windows = [table.windows[row] for row in rows.tolist()]
            for (place, first, last, _), phrase in decode_entities(
                windows, odds[rows, topics, None], [Kind(None, 0, False)], nested=False
            ):
                row = rows[place]
                # A phrase may hold an entity, as "American football" does, but is no part of one.
                if not ((table.rows == row) & (table.firsts <= first) & (table.lasts >= last)).any():
                    phrases[row][first, last][topics[place]] = phrase.score
        return phrases

    def _match(
        self,
        encoded: Encoded,
        row: int,
        window: Window,
        entities: list[_Argument],
        phrases: dict[tuple[int, int], dict[int, float]],
        request: Request,
    ) -> list[FoundRelation]:
        """One window's relations."""
        if len(entities) > MAX_ENTITIES_PER_WINDOW:
            raise InputError(
                f"a sentence has {len(entities):,} entities; for new relations the limit is {MAX_ENTITIES_PER_WINDOW}"
            )
        untyped = self.questionnaire.types.index(None)
        arguments = entities + [_Argument(FoundEntity(Span(*window.offsets(*u), None)), u, untyped) for u in phrases]
        if len(arguments) < 2:
            return []
        # How sure each is as an argument of each topic. A phrase is none of a topic that did not propose it.
        sureness = np.zeros((len(arguments), len(self._relation_topics)))
        sureness[: len(entities)] = np.array([argument.entity.score for argument in entities])[:, None]
        for own, by_topic in zip(sureness[len(entities) :], phrases.values(), strict=True):
            own[list(by_topic)] = list(by_topic.values())
        types = [argument.type for argument in arguments]
        as_head = sureness * self._fits_head.T[types]
        as_tail = sureness * (self._fits_tail.T[types] | request.open_tails)

        units = np.array([argument.units for argument in arguments])
        own_row = slice(row, row + 1)
        ballots: Tensor = self._matcher.match(
            encoded.pieces[own_row],
            encoded.alignment[own_row],
            encoded.labels[own_row],
            self._prepared.tensor(units)[None],
        )[0]  # (heads, tails, labels)
        chances = sigmoid((ballots @ self._shares[len(self._kinds) :].T).cpu().numpy())  # (heads, tails, topics)
        precedes = units[:, None, 1] < units[:, 0]
        fit = as_head[:, None] * as_tail * (precedes | precedes.T)[..., None]
        scores = scale_scores(chances * fit, self._config.new_label_scaling)

        answers = []
        for head, tail, number in np.argwhere((fit > 0) & (scores >= request.threshold)).tolist():
            topic = self._relation_topics[number]
            first, second = arguments[head].entity.span, arguments[tail].entity.span
            answer = FoundRelation(first, str(topic.label), second, float(scores[head, tail, number]))
            if request.explain:
                answer.votes = list(self._votes(answer, topic, ballots[head, tail, self._columns[number]], window))
            if self.questionnaire.schema.relations[answer.label].symmetric and second.offsets < first.offsets:
                answer.head, answer.tail = second, first
            answers.append(answer)
        answers = _without_backwards(strongest(answers))
        return _without_overlaps(answers) if phrases else answers

    def _votes(self, answer: FoundRelation, topic: Topic, ballots: Tensor, window: Window) -> Iterator[Record]:
        head, tail = answer.head.quote(window.text), answer.tail.quote(window.text)
        for wording, chance in zip(topic.wordings, ballots.sigmoid().tolist(), strict=True):
            text = self._text(wording, topic)
            is_question = text.startswith(wording.replace("{head}", "X"))
            question = fill_head(wording, head) if is_question else f"{head}: {text}?"
            yield {"question": question, "answer": tail, "score": chance, "predictor": 1.0, "weight": 1.0}


def _without_overlaps(answers: list[FoundRelation]) -> list[FoundRelation]:
    """Where a phrase and an entity in it give the same fact, the stronger stays."""
    kept: dict[str, list[FoundRelation]] = defaultdict(list)
    for answer in sorted(answers, key=lambda answer: -answer.score):
        if not any(answer.head.gap(other.head) < 0 and answer.tail.gap(other.tail) < 0 for other in kept[answer.label]):
            kept[answer.label].append(answer)
    return [answer for own in kept.values() for answer in own]

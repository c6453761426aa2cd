"""Draws the labels that a sentence is matched against: true ones, their look-alikes, and those of other sentences."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations, product

from mrc_ere.records_mrc_ere import Record

from . import table
from .open_labels import OpenFact, OpenSentence, Pair, occurrences

_MOST_FACTS = 4
_BACKWARD_SHARE, _SECOND_WORDING_SHARE, _TEMPTING_SHARE = 0.35, 0.3, 0.7
_DESCRIBED_SHARE = 0.1
_TRIES = 12
_SHORTEST_TELLING_WORD = 4
_QUESTION_WORDS = frozenset(["what", "which", "whom", "where", "when", "does", "that", "with", "from", "have"])


class _Synonyms:
    """Wordings that were listed together somewhere, or share the start of a word, may mean the same."""

    def __init__(self, groups: Iterable[Sequence[str]]) -> None:
        self._beside: dict[str, set[str]] = defaultdict(set)
        for group in {tuple(group) for group in groups}:
            for wording in group:
                self._beside[wording].update(group)

    def of(self, wordings: Iterable[str]) -> set[str]:
        return {other for own in wordings for other in (own, *self._beside.get(own, ()), *_stems(own))}

    def meet(self, synonyms: set[str], wordings: Iterable[str]) -> bool:
        return any(wording in synonyms or not synonyms.isdisjoint(_stems(wording)) for wording in wordings)


def _stems(wording: str) -> list[str]:
    words = wording.partition(":")[0].lower().strip("?").split()
    return [f"{word[:4]}-" for word in words if len(word) >= _SHORTEST_TELLING_WORD and word not in _QUESTION_WORDS]


class MatchWriter:
    """Writes the `matches` of records.

    Args:
        sentences: All that are labelled. Their facts and types are the false labels of each other.
        kindred: Groups of wordings that often hold together, so that one is never a safe "no" beside another.
    """

    def __init__(
        self, sentences: Sequence[OpenSentence], kindred: Iterable[Sequence[str]], draw: random.Random
    ) -> None:
        self._draw = draw
        self._facts = [fact for sentence in sentences for fact in sentence.facts if fact.forward]
        self._same_way = _Synonyms(side for fact in self._facts for side in (fact.forward, fact.backward))
        self._either_way = _Synonyms([*kindred, *(fact.forward + fact.backward for fact in self._facts)])
        self._facts_between: dict[tuple[str, str], list[OpenFact]] = defaultdict(list)
        for sentence in sentences:
            for fact in sentence.facts:
                for head, tail in fact.pairs[:1] if fact.forward else ():
                    for types in product(sentence.types[head], sentence.types[tail]):
                        self._facts_between[types].append(fact)
        listed = Counter((wording, fact.symmetric) for fact in self._facts for wording in fact.forward)
        self._symmetric = {
            wording for wording, mutual in listed if mutual and listed[wording, True] > listed[wording, False]
        }
        self._typings = [types for s in sentences if s.lists_types for types in s.types if types]
        self._kindred_types = _Synonyms(self._typings)

    def write(self, sentence: OpenSentence) -> Record:
        # A type's words may recur. Those spans follow the mentions, and are in no pair.
        spans, sources = list(sentence.mentions), list(range(len(sentence.mentions)))
        for number, mention in enumerate(sentence.mentions):
            for span in occurrences(mention.quote(sentence.text), sentence.text):
                if all(span.gap(other) >= 0 for other in spans):
                    spans.append(span)
                    sources.append(number)
        types = [sentence.types[source] for source in sources]
        labels = [self._relation(wording, sentence) for wording in dict.fromkeys(self._wordings(sentence))]
        if sentence.lists_types:
            labels += [self._type(name, types) for name in dict.fromkeys(self._type_names(sentence))]
        labels = [label | {"label": self._described(label)} for label in labels]
        return {"spans": [{"start": span.start, "end": span.end} for span in spans], "labels": labels}

    def _described(self, label: Record) -> str:
        name = label["label"]
        descriptions = table("descriptions")["types" if label.get("is_type") else "relations"].get(name)
        is_described = descriptions and self._draw.random() < _DESCRIBED_SHARE
        return f"{name}: {self._draw.choice(descriptions)}" if is_described else name

    def _wordings(self, sentence: OpenSentence) -> Iterator[str]:
        draw = self._draw
        for fact in draw.sample(sentence.facts, min(_MOST_FACTS, len(sentence.facts))):
            for share in (1, _SECOND_WORDING_SHARE) if fact.forward else ():
                if draw.random() < share:
                    yield self._any_wording(fact)
            if fact.tempting and (not fact.forward or draw.random() < _TEMPTING_SHARE):
                yield draw.choice(fact.tempting)
        if len(sentence.mentions) > 1 and (sentence.facts or sentence.lists_pairs):
            # A lone pair has no tempting labels of its own.
            for suits_types in (True, True, False) if sentence.lists_pairs else (True, True, True, True, False):
                yield from self._stray(sentence, suits_types)

    def _any_wording(self, fact: OpenFact) -> str:
        is_backward = fact.backward and self._draw.random() < _BACKWARD_SHARE
        return self._draw.choice(fact.backward if is_backward else fact.forward)

    def _stray(self, sentence: OpenSentence, suits_types: bool) -> Iterator[str]:
        """A wording of another sentence's fact that is unlike all facts here, if one turns up."""
        stated = self._either_way.of(wording for fact in sentence.facts for wording in fact.forward + fact.backward)
        pairs = [pair for fact in sentence.facts for pair in fact.pairs]
        pairs += [(head, tail) for head, tail in [self._draw.sample(range(len(sentence.mentions)), 2)]]
        for attempt in range(_TRIES):
            head, tail = (self._draw.choice(sentence.types[side] or [""]) for side in self._draw.choice(pairs))
            suited = suits_types and attempt < _TRIES - 2 and self._facts_between.get((head, tail))
            fact = self._draw.choice(suited or self._facts)
            if not self._either_way.meet(stated, fact.forward + fact.backward):
                yield self._any_wording(fact)
                return

    def _relation(self, wording: str, sentence: OpenSentence) -> Record:
        true: set[Pair] = set()
        unsure: set[Pair] = set()
        synonyms = self._same_way.of([wording])
        for fact in sentence.facts:
            backwards = [(tail, head) for head, tail in fact.pairs]
            for wordings, pairs in (fact.forward, fact.pairs), (fact.backward, backwards):
                if wording in wordings:
                    true.update(fact.pairs + backwards if fact.symmetric or wording in self._symmetric else pairs)
                elif wording not in fact.tempting and self._same_way.meet(synonyms, wordings):
                    unsure.update(fact.pairs + backwards if fact.symmetric else pairs)
        unsure -= {(tail, head) for head, tail in true}
        possible = set(permutations(range(len(sentence.mentions)), 2))
        if not sentence.lists_pairs:
            # Other names may stand in any relation but the labelled one, with either of its arguments.
            labelled = {number for fact in sentence.facts for pair in fact.pairs for number in pair}
            possible = {pair for pair in possible if len(labelled.intersection(pair)) >= (1 if true else 2)}
        arguments = sorted({number for pair in true for number in pair})
        return {
            "label": wording,
            "tagged": arguments if true or (sentence.lists_pairs and not unsure) else None,
            "pairs": sorted(true),
            "false_pairs": sorted(possible - true - unsure),
        }

    def _type_names(self, sentence: OpenSentence) -> Iterator[str]:
        draw, present = self._draw, sorted({name for types in sentence.types for name in types})
        yield from draw.sample(present, min(2, len(present)))
        if sentence.absent_types and draw.random() < _TEMPTING_SHARE:
            yield draw.choice(sentence.absent_types)
        if not self._kindred_types.meet(self._kindred_types.of(present), [stray := draw.choice(self._typings)[0]]):
            yield stray

    def _type(self, name: str, types: list[list[str]]) -> Record:
        kindred = self._kindred_types.of([name])
        unsure = [
            number
            for number, own in enumerate(types)
            if own and name not in own and all(self._kindred_types.meet(kindred, [other]) for other in own)
        ]
        tagged = [number for number, own in enumerate(types) if name in own]
        return {"label": name, "is_type": True, "tagged": tagged, "unsure": unsure}

"""Formats that count tokens: SpERT, DyGIE, DocRED and FewRel."""

from collections.abc import Iterator, Mapping
from itertools import accumulate, chain
from typing import Any

from mrc_ere.records_mrc_ere import InputError, Record, Span

from .draft import Draft, Omissions, nearest_pair, pick


class _Tokens:
    """Tokens joined by single spaces."""

    def __init__(self, tokens: list[str]) -> None:
        if not isinstance(tokens, list):
            raise InputError("the tokens must be a list of strings")
        self.text = " ".join(tokens)
        self._starts = [0, *accumulate(len(token) + 1 for token in tokens)]

    def span(self, first: int, stop: int, label: str | None) -> Span:
        if not 0 <= first < stop < len(self._starts):
            raise InputError(f"the span {first}..{stop} lies outside its text of {len(self._starts) - 1} tokens")
        return Span(self._starts[first], self._starts[stop] - 1, label)


def read_spert(sentence: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    tokens = _Tokens(sentence["tokens"])
    draft = Draft(tokens.text, omissions, id=sentence.get("orig_id"))
    spans = [draft.add(tokens.span(e["start"], e["end"], e["type"])) for e in sentence["entities"]]
    for relation in sentence["relations"]:
        draft.relate(pick(spans, relation["head"], "entity"), relation["type"], pick(spans, relation["tail"], "entity"))
    yield draft.finish()


def read_dygie(document: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    """Offsets run over the whole document, and ends are inclusive."""
    tokens = _Tokens(list(chain.from_iterable(document["sentences"])))
    draft = Draft(tokens.text, omissions, id=document.get("doc_key"))

    def span(first: int | str, last: int | str, label: str | None) -> Span:
        # Parquet cannot mix numbers and labels in a list, so there the numbers are strings.
        return tokens.span(int(first), int(last) + 1, label)

    entities = [draft.add(span(*entity[:3])) for entity in chain.from_iterable(document.get("ner") or [])]
    typed = {entity[:2]: entity for entity in entities}
    for relation in chain.from_iterable(document.get("relations") or []):
        head, tail = span(relation[0], relation[1], None), span(relation[2], relation[3], None)
        draft.relate(typed.get(head[:2], head), relation[4], typed.get(tail[:2], tail))
    omissions["coreference clusters"] += len(document.get("clusters") or [])
    omissions["DyGIE events"] += sum(map(len, document.get("events") or []))
    yield draft.finish()


def read_docred(document: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    """A relation links entities, not mentions. It goes to the nearest pair in each sentence that has both, or else
    to the nearest pair in the document."""
    sentences = document["sents"]
    tokens, starts = _Tokens(list(chain.from_iterable(sentences))), [0, *accumulate(map(len, sentences))]
    # The official test set has no labels.
    labels = document.get("labels")
    draft = Draft(tokens.text, omissions, id=document.get("title"), complete=False if labels is None else None)
    entities: list[dict[int, list[Span]]] = []
    for mentions in document["vertexSet"]:
        entities.append({})
        for mention in mentions:
            first, stop = (pick(starts, mention["sent_id"], "sentence") + position for position in mention["pos"])
            entities[-1].setdefault(mention["sent_id"], []).append(draft.add(tokens.span(first, stop, mention["type"])))
    if isinstance(labels, Mapping):
        facts = list(zip(labels["head"], labels["relation_id"], labels["tail"], strict=True))
    else:
        facts = [(label["h"], label["r"], label["t"]) for label in labels or []]
    for head_index, label, tail_index in facts:
        heads, tails = pick(entities, head_index, "entity"), pick(entities, tail_index, "entity")
        pairs = [nearest_pair(heads[sentence], tails[sentence]) for sentence in heads if sentence in tails]
        for head, tail in pairs or [nearest_pair(list(chain(*heads.values())), list(chain(*tails.values())))]:
            draft.relate(head, label, tail)
    yield draft.finish()


def read_fewrel(value: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    """The published mapping from relations to instances, or one row of the Hub's copy. One pair is labelled."""
    if "tokens" in value:
        instances = [(value["relation"], value["tokens"], value["head"]["indices"], value["tail"]["indices"])]
    else:
        instances = [(label, i["tokens"], i["h"][2], i["t"][2]) for label, group in value.items() for i in group]
    for label, words, *sides in instances:
        tokens = _Tokens(words)
        heads, tails = ([tokens.span(min(mention), max(mention) + 1, None) for mention in side] for side in sides)
        head, tail = nearest_pair(heads, tails)
        draft = Draft(tokens.text, omissions, complete=False)
        draft.relate(head, label, tail)
        yield draft.finish()

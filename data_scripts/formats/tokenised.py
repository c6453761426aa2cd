"""Formats that count tokens: SpERT, DyGIE, GLiNER and FewRel."""

from collections.abc import Iterator, Mapping
from itertools import accumulate, chain
from typing import Any

from mrc_ere.records_mrc_ere import InputError, Record, Span

from .draft import Details, Draft, fullest_name, nearest_pair, pick
from .omissions import UNLABELLED, Omissions


class Tokens:
    """Tokens joined by single spaces."""

    def __init__(self, tokens: list[str]) -> None:
        if not isinstance(tokens, list):
            raise InputError("the tokens must be a list of strings")
        self.text = " ".join(tokens)
        self._starts = [0, *accumulate(len(token) + 1 for token in tokens)]

    def span(self, first: int, stop: int, label: str | None) -> Span:
        if not 0 <= first < stop < len(self._starts):
            raise InputError(f"the span {first}..{stop} lies outside its text of {len(self._starts) - 1} tokens")
        return Span(*self.offsets(first, stop), label)

    def offsets(self, first: int, stop: int) -> tuple[int, int]:
        return self._starts[first], max(self._starts[first], self._starts[stop] - 1)


def _draft(tokens: Tokens, row: Mapping[str, Any], id_key: str, omissions: Omissions) -> Draft:
    """A table has null where a row was not annotated for relations. Such a row does not say that there are none."""
    return Draft(
        tokens.text, omissions, id=row.get(id_key), complete=False if row.get("relations", []) is None else None
    )


def read_spert(sentence: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    tokens = Tokens(sentence["tokens"])
    draft = _draft(tokens, sentence, "orig_id", omissions)
    spans = [draft.add(tokens.span(e["start"], e["end"], e["type"])) for e in sentence["entities"]]
    for relation in sentence["relations"] or []:
        draft.relate(pick(spans, relation["head"], "entity"), relation["type"], pick(spans, relation["tail"], "entity"))
    yield draft.finish()


def read_dygie(document: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    """Offsets run over the whole document, and ends are inclusive."""
    if document.get("ner") is None and document.get("relations") is None:
        raise InputError(
            "the document has only DyGIE's predictions, and no annotations. "
            "To read them as annotations, rename 'predicted_ner' to 'ner' and 'predicted_relations' to 'relations'."
        )
    tokens = Tokens(list(chain.from_iterable(document["sentences"])))
    draft = _draft(tokens, document, "doc_key", omissions)

    def span(first: int | str, last: int | str, label: str | None = None) -> Span:
        # Parquet cannot mix numbers and labels in a list, so there the numbers are strings.
        return tokens.span(int(first), int(last) + 1, label)

    entities = [draft.add(span(*entity[:3])) for entity in chain.from_iterable(document.get("ner") or [])]
    typed = {entity[:2]: entity for entity in entities}
    name_of: dict[Span, Span] = {}
    for cluster in document.get("clusters") or []:
        members = [span(*member[:2]) for member in cluster]
        if not (names := [typed[member[:2]] for member in members if member[:2] in typed]):
            omissions["coreference clusters without an entity"] += 1
            continue
        name = fullest_name(names)
        others = [member for member in members if member[:2] not in typed]
        name_of.update(dict.fromkeys(others, name))
        draft.corefer(names + [draft.add_reference(member._replace(label=name.label)) for member in others])

    for relation in chain.from_iterable(document.get("relations") or []):
        sides = span(relation[0], relation[1]), span(relation[2], relation[3])
        head, tail = (name_of.get(side) or typed.get(side[:2], side) for side in sides)
        head_reference, tail_reference = (side if side in name_of else None for side in sides)
        draft.relate(head, relation[4], tail, Details(head_reference=head_reference, tail_reference=tail_reference))
    omissions["DyGIE events"] += sum(map(len, document.get("events") or []))
    yield draft.finish()


def read_gliner(example: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    """Ends are inclusive. GLiNER's relations point into `ner`, and GLiREL's give their arguments' positions."""
    tokens = Tokens(example["tokenized_text"])
    draft = _draft(tokens, example, "id", omissions)
    spans = [draft.add(tokens.span(int(first), int(last) + 1, label)) for first, last, label, *_ in example["ner"]]
    typed = {span[:2]: span for span in spans}

    def argument(side: Mapping[str, Any]) -> Span:
        first, last = side["position"]
        span = tokens.span(first, last + 1, side.get("type"))
        return typed.get(span[:2], span)

    for relation in example.get("relations") or []:
        if isinstance(relation, Mapping):
            draft.relate(argument(relation["head"]), relation["relation_text"], argument(relation["tail"]))
        else:
            head, tail, label = relation
            draft.relate(pick(spans, int(head), "entity"), label, pick(spans, int(tail), "entity"))
    yield draft.finish()


def read_fewrel(value: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    """The published mapping from relations to instances, or one row of the Hub's copy. One pair is labelled."""
    if "tokens" in value:
        instances = [(value["relation"], value["tokens"], value["head"]["indices"], value["tail"]["indices"])]
    else:
        instances = [(label, i["tokens"], i["h"][2], i["t"][2]) for label, group in value.items() for i in group]
    for label, words, *sides in instances:
        if not label:
            omissions[UNLABELLED] += 1
            continue
        tokens = Tokens(words)
        heads, tails = ([tokens.span(min(mention), max(mention) + 1, None) for mention in side] for side in sides)
        head, tail = nearest_pair(heads, tails)
        draft = Draft(tokens.text, omissions, complete=False)
        draft.relate(head, label, tail)
        yield draft.finish()

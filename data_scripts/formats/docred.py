"""DocRED: documents whose facts link things, each with several mentions."""

from collections.abc import Iterator, Mapping
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

from mrc_ere.records_mrc_ere import Record, Span

from .draft import Draft, pick
from .omissions import Omissions
from .tokenised import Tokens


class Fact(NamedTuple):
    """`head` and `tail` are numbers of things, and `evidence` numbers of sentences."""

    head: int
    label: str
    tail: int
    evidence: list[int]


class DocredDocument:
    """A published document, or a row of the Hub's copy, with offsets into the whole text.

    Attributes:
        sentences: Where each sentence starts and ends.
        things: For each thing, its mentions by the number of their sentence.
    """

    def __init__(self, document: Mapping[str, Any]) -> None:
        tokens = Tokens(list(chain.from_iterable(document["sents"])))
        first_tokens = list(accumulate(map(len, document["sents"]), initial=0))
        self.text = tokens.text
        self.sentences = [tokens.offsets(first, stop) for first, stop in pairwise(first_tokens)]
        self.things: list[dict[int, list[Span]]] = []
        for mentions in document["vertexSet"]:
            self.things.append({})
            for mention in mentions:
                first, stop = (pick(first_tokens, mention["sent_id"], "sentence") + at for at in mention["pos"])
                self.things[-1].setdefault(mention["sent_id"], []).append(tokens.span(first, stop, mention["type"]))
        labels = document.get("labels") or []
        if isinstance(labels, Mapping):
            evidence = labels.get("evidence") or [[] for _ in labels["head"]]
            self.facts = [
                Fact(*fact)
                for fact in zip(labels["head"], labels["relation_id"], labels["tail"], evidence, strict=True)
            ]
        else:
            self.facts = [Fact(label["h"], label["r"], label["t"], label.get("evidence") or []) for label in labels]


def read_docred(row: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    document = DocredDocument(row)
    # The test set's facts are withheld, and the Hub's copy writes that as an empty list.
    draft = Draft(document.text, omissions, id=row.get("title"), complete=None if document.facts else False)
    for thing in document.things:
        draft.corefer(map(draft.add, chain.from_iterable(thing.values())))
    for fact in document.facts:
        heads, tails = (pick(document.things, number, "entity") for number in (fact.head, fact.tail))
        draft.relate_things(heads, fact.label, tails)
    yield draft.finish()

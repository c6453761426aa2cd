"""Turns public data sets and the invented sentences into sentences with open labels."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise, product
from pathlib import Path
from typing import Any

from mrc_ere.data_scripts import Omissions, read_annotations
from mrc_ere.records_mrc_ere import Record, Span
from mrc_ere.schema_mrc_ere import label_words
from mrc_ere.storage.files import open_text, read_text
from mrc_ere.text_mrc_ere import sentence_starts

from . import own_label, table
from .markup import KINDS
from .open_labels import OpenFact, OpenSentence, occurrences
from .wikipedia import untokenise
from .wordings import wordings

_LONGEST_SENTENCE = 220
# Aligned automatically, a pair further apart than this is often just two names in one sentence.
_MAX_UNCHECKED_GAP = 40
# Wiki-ZSL has head and tail the wrong way round in these.
_REVERSED = ("founding date", "born on")
_DESCRIPTION_WORDS = range(4, 13)
_CAPITALISED = re.compile(r"(?<!^)\b[A-Z]\w+(?: [A-Z]\w+)*")
# CORE's later rows validate.
CORE_TRAINING_ROWS = 3500


def read_json(path: Path) -> Any:
    return json.loads(read_text(path))


def _lines(path: Path) -> list[str]:
    with open_text(path) as file:
        return [line.rstrip("\r\n") for line in file]


def _lone_pair(text: str, head: Span, tail: Span, fact: OpenFact, kind: str) -> OpenSentence:
    """A sentence with one labelled pair. Pairs of one `kind` give each other their false labels."""
    joined = untokenise({"text": text, "spans": [head.to_dict(text), tail.to_dict(text)]})
    pair = list(map(Span.of, joined["spans"]))
    names = [Span(*match.span(), None) for match in _CAPITALISED.finditer(joined["text"])]
    # A name that stands close to an argument may share its relation, as in "X and Y".
    others = [name for name in names if all(name.gap(span) > 8 for span in pair)][:3]
    types = [[kind], [kind], *([] for _ in others)]
    return OpenSentence(joined["text"], pair + others, types, [fact], lists_types=False, lists_pairs=False)


def _token_span(tokens: list[str], numbers: Iterable[int]) -> Span:
    starts, numbers = [0, *accumulate(len(token) + 1 for token in tokens)], list(numbers)
    return Span(starts[min(numbers)], starts[max(numbers) + 1] - 1, None)


def _public_fact(source: str, label: str) -> OpenFact:
    forward, _, backward = table("public_labels")[source][label].partition(" < ")
    symmetric = label in table("public_labels")["symmetric"]
    return OpenFact([(0, 1)], forward.split("/"), backward.split("/") if backward else [], symmetric=symmetric)


def _worded_fact(label: str, pairs: list[tuple[int, int]], more: Iterable[str] = ()) -> OpenFact:
    known = wordings().get(label)
    forward, backward = (known.forward, known.backward) if known else ([label], [])
    # A name alone is how most people ask for a relation.
    names = [wording for wording in forward if not wording.endswith("?")]
    symmetric = label in table("kinship")["symmetric"]
    return OpenFact(pairs, [*forward, *names * 2, *more], backward, symmetric=symmetric)


class OpenSources:
    """Draws from the data sets in `folder`. Each method takes the most sentences to give for one relation."""

    def __init__(self, folder: Path, draw: random.Random) -> None:
        self._folder, self._draw = folder, draw
        self._descriptions = {
            name: short
            for name, description in read_json(folder / "fewrel/pid2name.json").values()
            if len((short := re.split(r"[;.]|, ", re.sub(r" ?\(.*?\)", "", description))[0]).split())
            in _DESCRIPTION_WORDS
        }

    def _sample(self, rows: Iterable[tuple[str, Span, Span, OpenFact, str]], count: int) -> Iterator[OpenSentence]:
        by_label = defaultdict(list)
        for row in rows:
            text, head, tail, fact, _ = row
            if len(text) <= _LONGEST_SENTENCE and head.gap(tail) > 0:
                by_label["".join(fact.forward[:1])].append(row)
        for _, own in sorted(by_label.items()):
            yield from (_lone_pair(*row) for row in self._draw.sample(own, min(count, len(own))))

    def _property(self, name: str, *questions: str) -> tuple[OpenFact, str]:
        """A Wikidata property as a fact, and the kind of its head."""
        label = own_label(name)
        described = [f"{name}: {self._descriptions[name]}"] if self._descriptions.get(name) else []
        fact = _worded_fact(label, [(0, 1)], [*[label_words(name)] * 3, *described, *questions * 3])
        return fact, f"{wordings()[label].head_type if label in wordings() else 'other'} of Wikidata"

    def fewrel(self, count: int) -> Iterator[OpenSentence]:
        return self._sample(self._wikipedia_pairs("fewrel", _LONGEST_SENTENCE), count)

    def wiki_zsl(self, count: int) -> Iterator[OpenSentence]:
        return self._sample(self._wikipedia_pairs("wiki_zsl", _MAX_UNCHECKED_GAP), count)

    def _wikipedia_pairs(self, source: str, max_gap: int) -> Iterator[tuple[str, Span, Span, OpenFact, str]]:
        for row in map(json.loads, _lines(self._folder / source / "more.jsonl.gz")):
            if row["head"] and row["tail"] and not (row["val_wiki_relation"] or row["val_wiki_sentence"]):
                head, tail = (_token_span(row["tokens"], row[side]) for side in ("head", "tail"))
                if head.gap(tail) <= max_gap and own_label(row["label"]) not in _REVERSED:
                    yield " ".join(row["tokens"]), head, tail, *self._property(row["label"])

    def qa_zre(self, count: int) -> Iterator[OpenSentence]:
        rows = []
        for name, question, subject, text, *answers in (
            line.split("\t") for line in _lines(self._folder / "qa_zre/sample.tsv.gz")
        ):
            if len(answers) == 1 and (heads := occurrences(subject, text)) and (tails := occurrences(answers[0], text)):
                rows.append((text, heads[0], tails[0], *self._property(name, question.replace("XXX", "X"))))
        return self._sample(rows, count)

    def tekgen(self, count: int) -> Iterator[OpenSentence]:
        rows = []
        for record in read_annotations(self._folder / "tekgen/train", omissions=Omissions()):
            for triple in record["relations"][:1]:
                head, tail = Span.of(triple["head"]), Span.of(triple["tail"])
                if head.gap(tail) <= _MAX_UNCHECKED_GAP:
                    rows.append((record["text"], head, tail, *self._property(triple["label"])))
        return self._sample(rows, count)

    def semeval(self, count: int) -> Iterator[OpenSentence]:
        rows = []
        marked = r'"(.*)<e1>(.*)</e1>(.*)<e2>(.*)</e2>(.*)"\s+([\w-]+)\((e\d)'
        for *parts, label, first in re.findall(marked, read_text(self._folder / "semeval2010/train.txt.gz")):
            if label in table("public_labels")["semeval"]:
                ends = list(accumulate(map(len, parts)))
                pair = [Span(ends[0], ends[1], None), Span(ends[2], ends[3], None)][:: 1 if first == "e1" else -1]
                rows.append(("".join(parts), pair[0], pair[1], _public_fact("semeval", label), "thing"))
        return self._sample(rows, count)

    def chemprot(self, count: int) -> Iterator[OpenSentence]:
        """Its marks do not say which of the two is the chemical, so BC5CDR's chemicals decide."""
        chemicals = set(
            re.findall(r"\t([^\t]+)\tchemical\t", read_text(self._folder / "bc5cdr/train.pubtator.gz").lower())
        )
        rows = []
        for row in map(json.loads, _lines(self._folder / "chemprot/train.jsonl.gz")):
            parts = re.split(r"<< | >>|\[\[ | \]\]", row["text"])
            if len(parts) == 5 and row["label"] in table("public_labels")["chemprot"]:
                ends, known = list(accumulate(map(len, parts))), [parts[n].lower() in chemicals for n in (1, 3)]
                pair = [Span(ends[0], ends[1], None), Span(ends[2], ends[3], None)][:: 1 if known[0] else -1]
                if known[0] != known[1]:
                    rows.append(("".join(parts), pair[0], pair[1], _public_fact("chemprot", row["label"]), "molecule"))
        return self._sample(rows, count)

    def core(self, count: int) -> Iterator[OpenSentence]:
        rows = [
            (text, head, tail, _public_fact("core", label), "company of CORE")
            for text, head, label, tail in core_pairs(self._folder)[:CORE_TRAINING_ROWS]
            if label != "undefined"
        ]
        return self._sample(rows, count)

    def bc5cdr(self, count: int) -> Iterator[OpenSentence]:
        """Sentences with both types. Its facts are a whole abstract's, so only close pairs are taken to state them."""
        sentences = []
        for record in read_annotations(self._folder / "bc5cdr/train.pubtator.gz", omissions=Omissions()):
            text = record["text"]
            induced = {(t["head"]["text"].lower(), t["tail"]["text"].lower()) for t in record["relations"]}
            for start, end in pairwise([*sentence_starts(text), len(text)]):
                own = text[start:end].rstrip()
                inside = [Span.of(e) for e in record["entities"] if start <= e["start"] and e["end"] <= end]
                spans = sorted({Span(span.start - start, span.end - start, span.label) for span in inside})
                if len({span.label for span in spans}) == 2 and len(own) <= _LONGEST_SENTENCE:
                    words = [span.quote(own).lower() for span in spans]
                    fact = _public_fact("bc5cdr", "CID")
                    fact.pairs = [
                        (h, t) for h, t in product(range(len(spans)), repeat=2) if (words[h], words[t]) in induced
                    ]
                    is_close = fact.pairs and all(
                        spans[h].gap(spans[t]) <= 2 * _MAX_UNCHECKED_GAP for h, t in fact.pairs
                    )
                    if is_close and all(one.gap(other) >= 0 for one, other in pairwise(spans)):
                        types = [table("public_labels")["types"][span.label] for span in spans]
                        sentences.append(OpenSentence(own, spans, types, [fact], lists_pairs=False))
        return iter(self._draw.sample(sentences, min(count, len(sentences))))


def core_pairs(folder: Path) -> list[tuple[str, Span, str, Span]]:
    """Each passage of CORE, with head, relation and tail."""
    rows = []
    for row in json.loads(read_text(folder / "core/train.json.gz")):
        pair = [_token_span(row["context"], [row[f"{e}_start"], row[f"{e}_end"]]) for e in ("e1", "e2")]
        head, tail = pair[:: -1 if row["invert_relation"] else 1]
        rows.append((" ".join(row["context"]), head, row["relation"], tail))
    return rows


def from_markup(record: Record, lists_types: bool) -> OpenSentence:
    """An invented sentence, as `read_markup` or `read_attributes` gives it."""
    spans = [Span.of(span) for span in record["spans"]]
    types = [
        [*KINDS[span["kind"]][1], span["label"]]
        if span["label"]
        else [label_words(span["kind"])] * (span["kind"] != "_")
        for span in record["spans"]
    ]

    def pairs_of(triples: list[Record]) -> dict[str, list[tuple[int, int]]]:
        pairs = defaultdict(list)
        for triple in triples:
            pairs[triple["label"]].append((spans.index(Span.of(triple["head"])), spans.index(Span.of(triple["tail"]))))
        return pairs

    facts = [_worded_fact(label, pairs) for label, pairs in pairs_of(record["relations"]).items()]
    for label, pairs in pairs_of(record["unstated"]).items():
        facts.append(OpenFact(pairs, [], tempting=_worded_fact(label, pairs).forward))
    types = [[name for name in own if name != "other"] for own in types]
    return OpenSentence(record["text"], spans, types, facts, lists_types=lists_types)

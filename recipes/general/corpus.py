"""Gathers the general model's training and validation records, and its schema."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any
from zlib import crc32

from mrc_ere.records_mrc_ere import Record

from . import FOLDER, table
from .markup import read_attributes, read_markup
from .match_writer import MatchWriter
from .open_labels import OpenSentence, read_open_labels
from .open_sources import OpenSources, from_markup, read_json
from .standoff import parse_invented, read_invented, read_standoff, source_texts
from .wikipedia import docred_sentences, relabel
from .wordings import kindred_wordings, wordings

# The relations of FewRel's val_wiki.json under this model's labels, with their inverses.
FEWREL_TEST_LABELS = frozenset(
    [
        *("crosses", "original language of work", "competition class", "part of", "has part", "sport", "constellation"),
        *("position played on team / speciality", "located in or next to body of water", "voice type", "follows"),
        *("followed by", "married to", "military rank", "mother", "father", "member of", "parent of", "main subject"),
    ]
)
# So many facts may also be put in these words that only the words are left out.
_WIDE_TEST_LABELS = frozenset(["part of", "has part", "member of", "main subject"])
# The most sentences for one relation that each public data set gives to a draw.
_SENTENCES_PER_RELATION = {
    OpenSources.fewrel: 45,
    OpenSources.wiki_zsl: 8,
    OpenSources.qa_zre: 14,
    OpenSources.tekgen: 6,
    OpenSources.semeval: 90,
    OpenSources.chemprot: 40,
    OpenSources.core: 100,
    OpenSources.bc5cdr: 500,
}
# Each copy is matched against other labels.
_COPIES_OF_OPEN = 3
_MATCHED_SHARE_OF_WRITTEN = 0.4
_COPIES_OF_LABELLED = 2
# They are few, and hold most of the planned facts.
_COPIES_OF_INVENTED = 4
_LISTS_PER_PATTERN = 8
_LONGEST_LIST = 22
_VALIDATION_DOCUMENTS = 30
# A type that makes up less of a relation's heads or tails is an annotator's slip.
_RAREST_TYPE_SHARE = 0.05


def split_written() -> tuple[list[Record], list[Record]]:
    """The model-labelled sentences, with every tenth kept for validation."""
    written = [record for path in sorted((FOLDER / "sentences").glob("*.txt")) for record in read_markup(path)]
    return [record for number, record in enumerate(written) if number % 10], written[::10]


def split_labelled(folder: Path) -> tuple[list[Record], list[Record]]:
    """The model-labelled passages of real text, with every twelfth kept for validation."""
    paths = sorted(path for path in (FOLDER / "labelled").glob("*.txt") if path.stem != "test")
    passages = [record for path in paths for record in read_standoff(path, folder)]
    is_held = [crc32(passage["id"].encode()) % 12 == 0 for passage in passages]
    return [p for p, held in zip(passages, is_held, strict=True) if not held], list(compress(passages, is_held))


def split_open(folder: Path) -> tuple[list[OpenSentence], list[OpenSentence]]:
    """The sentences with open labels, with every twentieth kept for validation."""
    sentences = [s for path in sorted((FOLDER / "open").glob("*.txt")) for s in read_open_labels(path, folder)]
    is_held = [crc32(sentence.text.encode()) % 20 == 0 for sentence in sentences]
    return [s for s, held in zip(sentences, is_held, strict=True) if not held], list(compress(sentences, is_held))


def unlabelled_records(folder: Path) -> list[Record]:
    """Real text for a student to imitate its teacher on: documents that no test or validation uses."""
    used = {line for path in (FOLDER / "labelled").glob("*.txt") for line in path.read_text("utf-8").splitlines()}
    return [
        {"text": text, "entities": [], "relations": [], "complete": False}
        for source in ("wikinews", "knowledgenet")
        for key, text in source_texts(folder, source).items()
        if f"# {source} {key}" not in used
    ]


@cache
def _wordings_of(labels: frozenset[str]) -> frozenset[str]:
    return frozenset(wording for label in labels for wording in wordings()[label].forward)


def _without_test_labels(sentence: OpenSentence) -> OpenSentence:
    """No wording of FewRel's test relations is matched, and a sentence that states a narrow one loses all its facts."""
    barred, narrow = _wordings_of(FEWREL_TEST_LABELS), _wordings_of(FEWREL_TEST_LABELS - _WIDE_TEST_LABELS)
    if any(narrow.intersection(fact.forward + fact.backward) for fact in sentence.facts):
        return replace(sentence, facts=[], lists_pairs=False)

    def kept(own: list[str]) -> list[str]:
        return [wording for wording in own if wording not in barred]

    facts = [
        replace(f, forward=kept(f.forward), backward=kept(f.backward), tempting=kept(f.tempting))
        for f in sentence.facts
    ]
    return replace(sentence, facts=facts)


def with_directors(record: Record) -> Record:
    """A film has a director, and so has an organization: whoever works for it under that title."""
    titled = [
        t["head"] for t in record["relations"] if t["label"] == "has role" and "director" in t["tail"]["text"].lower()
    ]
    jobs = [triple for triple in record["relations"] if triple["label"] == "works for" and triple["head"] in titled]
    jobs = [
        job for job in jobs if "director" in job.get("qualifiers", {}).get("role", {"text": "director"})["text"].lower()
    ]
    directors = [{"head": job["tail"], "label": "director", "tail": job["head"]} for job in jobs]
    return {**record, "relations": record["relations"] + directors}


def _plain_names(records: list[Record]) -> dict[str, set[str]]:
    """The names of two capitalised words, by type."""
    names = defaultdict(set)
    for entity in (entity for record in records for entity in record["entities"]):
        if re.fullmatch(r"[A-Z][a-z]+ [A-Z][a-z]+", entity["text"]):
            names[entity["label"]].add(entity["text"])
    return names


class Corpus:
    """Built from the folder of data sets that default_model/README.md describes.

    Args:
        held_out: Relations to leave out, with every sentence that has one.
    """

    def __init__(self, folder: Path, held_out: Collection[str] = ()) -> None:
        self._folder, self._held_out, self._draw = folder, set(held_out), random.Random(0)
        names = read_json(folder / "redocred/rel_info.json")
        documents = [
            self._kept([relabel(s) for s in docred_sentences(document, names) if s["entities"]])
            for document in read_json(folder / "redocred/dev_revised.json.gz")
        ]
        wikipedia = [sentence for document in documents for sentence in document]
        self.schema = self._write_schema(wikipedia)
        self.on_request = sorted(self.schema["relations"].keys() - table("labels")["relations"].keys())
        training, validation = map(self._kept, split_written())
        held = sum(map(len, documents[:_VALIDATION_DOCUMENTS]))
        self.validation = [*map(self._known, wikipedia[:held]), *map(self._written, validation)]
        labelled, held_back = map(self._kept, split_labelled(folder))
        self.validation += map(self._passage, held_back)
        self._wikipedia, self._sentences, self._labelled = wikipedia[held:], training, labelled

    def draw(self) -> list[Record]:
        """Training records. Each call draws other sentences of the large data sets, and other labels to match."""
        public = OpenSources(self._folder, self._draw)
        own = split_open(self._folder)[0]
        attributes = [
            from_markup(record, record["group"] == "nouns") for record in read_attributes(FOLDER / "attributes.txt")
        ]
        drawn = [sentence for source, count in _SENTENCES_PER_RELATION.items() for sentence in source(public, count)]
        written = [_without_test_labels(from_markup(record, lists_types=False)) for record in self._sentences]
        matched = [_without_test_labels(sentence) for sentence in own + attributes + drawn]
        writer = MatchWriter(matched + written, kindred_wordings(), self._draw)
        matched += matched[: len(own + attributes)] * (_COPIES_OF_OPEN - 1)
        invented = self._kept(list(read_invented(FOLDER / "passages.txt")))
        return [
            *map(self._known, self._wikipedia),
            *(
                self._written(record)
                | ({"matches": writer.write(sentence)} if self._draw.random() < _MATCHED_SHARE_OF_WRITTEN else {})
                for record, sentence in zip(self._sentences, written, strict=True)
            ),
            *map(self._passage, self._labelled * _COPIES_OF_LABELLED + invented * _COPIES_OF_INVENTED),
            *self.passages(list(self._long_lists(self._labelled))),
            *(
                {"text": s.text, "entities": [], "relations": [], "complete": False, "matches": writer.write(s)}
                for s in matched
                if s.facts or s.lists_types
            ),
        ]

    def passages(self, records: list[Record]) -> list[Record]:
        return list(map(self._passage, self._kept(records)))

    def _passage(self, record: Record) -> Record:
        """These are labelled for the shown relations, and of amounts only for money and percentages."""
        unannotated = sorted({"amount", *self.on_request, *record.get("unannotated", ())})
        known = self._known(with_directors({**record, "unannotated": unannotated}))
        return {**known, "references": record["references"]}

    def _long_lists(self, labelled: list[Record]) -> Iterator[Record]:
        """Few annotated sentences list more than four names, so a model learns to stop there."""
        names = _plain_names(labelled)
        for mark, label in ("P", "person"), ("O", "organization"):
            for pattern in table("lists")[label] * _LISTS_PER_PATTERN:
                drawn = self._draw.sample(sorted(names[label]), self._draw.randint(3, _LONGEST_LIST))
                marks = [f"{mark}{10 + number}" for number in range(len(drawn))]
                *others, last = (f"[{name}|{own}]" for name, own in zip(drawn, marks, strict=True))
                company = f"[{self._draw.choice(sorted(names['organization'] - set(drawn)))}|O1]"
                yield parse_invented(
                    pattern.format(names=f"{', '.join(others)} and {last}", ALL=",".join(marks), company=company)
                )

    def _kept(self, records: list[Record]) -> list[Record]:
        return [record for record in records if self._held_out.isdisjoint(t["label"] for t in record["relations"])]

    def _write_schema(self, wikipedia: list[Record]) -> dict[str, Any]:
        seen: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: {"head": Counter(), "tail": Counter()})
        for triple in (triple for sentence in wikipedia for triple in sentence["relations"]):
            for side, counts in seen[triple["label"]].items():
                counts[triple[side]["label"]] += 1
        relations: dict[str, dict[str, Any]] = {
            label: {
                side: [kind for kind, count in counts.items() if count >= _RAREST_TYPE_SHARE * counts.total()]
                for side, counts in sides.items()
            }
            for label, sides in seen.items()
        }
        shared = table("labels")
        for label, settings in shared["relations"].items():
            relations[label] = {key: value for key, value in settings.items() if key not in ("from", "open")} | {
                "statuses": {name: {"questions": [shared["statuses"][name]]} for name in settings.get("statuses", ())},
                "qualifiers": {name: shared["qualifiers"][name] for name in settings.get("qualifiers", ())},
            }
        return {
            "entities": {
                label: {"questions": [question], "reference_questions": shared["references"].get(label, [])}
                for label, question in shared["entities"].items()
            },
            "relations": {
                label: {
                    "name": label,
                    "symmetric": False,
                    **settings,
                    "questions": [wordings()[label].trained_question],
                    "reverse_questions": [f"Trace {label} back from {{head}}."],
                }
                for label, settings in relations.items()
                if label not in self._held_out
            },
        }

    def _known(self, record: Record) -> Record:
        """The record with only the schema's relations."""
        known = self.schema["relations"]
        relations = [
            triple
            for triple in record["relations"]
            if triple["label"] in known
            and all(triple[side]["label"] in known[triple["label"]][side] for side in ("head", "tail"))
        ]
        return {"relations": relations} | {name: record[name] for name in ("text", "entities", "unannotated")}

    def _written(self, record: Record) -> Record:
        """A sentence that states nothing is a "no" for every label. The others are labelled for the shown ones."""
        unannotated = ["amount", *(self.on_request if record["relations"] else ())]
        entities = [span for span in record["spans"] if span["label"]]
        return self._known(with_directors({**record, "entities": entities, "unannotated": unannotated}))

"""Gathers the general model's training and validation records, and its schema."""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import compress
from pathlib import Path
from typing import Any
from zlib import crc32

from mrc_ere.data_scripts import Omissions, read_annotations
from mrc_ere.records_mrc_ere import Record
from mrc_ere.storage.files import read_text

from . import FOLDER, own_label, table
from .drills import DrillWriter, attributes, direction_drills, marked_types, other_names, wordings
from .markup import read_markup
from .standoff import parse_invented, read_invented, read_standoff
from .wikipedia import docred_sentences, gap, relabel, untokenise

# The relations of FewRel's val_wiki.json under this model's labels, with their inverses.
FEWREL_TEST_LABELS = frozenset(
    [
        *("crosses", "original language of work", "competition class", "part of", "has part", "sport", "constellation"),
        *("position played on team / speciality", "located in or next to body of water", "voice type", "follows"),
        *("followed by", "married to", "military rank", "mother", "father", "member of", "parent of", "main subject"),
    ]
)
# Files with one labelled pair in a sentence: how many sentences of each relation, and the most characters between
# the two. Aligned automatically, a distant pair is often just two names in one sentence.
_PAIR_FILES = {
    "fewrel/val_wiki.json.gz": (70, 1000),
    "fewrel/qa_zre.csv.gz": (70, 1000),
    "wiki_zsl/qa_zre.csv.gz": (20, 40),
    "tekgen/train": (15, 60),
}
# Wiki-ZSL has head and tail the wrong way round in these.
_REVERSED = {"founding date", "born on"}
_DRILLS_PER_SENTENCE = 12
_COPIES_OF_LABELLED = 2
# They are few, and hold most of the planned facts.
_COPIES_OF_INVENTED = 10
_LISTS_PER_PATTERN = 8
_LONGEST_LIST = 22
_DIRECTION_DRILLS = 3000
_COPIES_OF_ATTRIBUTES = 5
# How many of the attributes' relations may be asked of another sentence, which is taken to state none of them.
_STRAY_ATTRIBUTES = 40
_NEIGHBOURS = 12
_VALIDATION_DOCUMENTS = 30
# A type that makes up less of a relation's heads or tails is an annotator's slip.
_RAREST_TYPE_SHARE = 0.05


def read_json(path: Path) -> Any:
    return json.loads(read_text(path))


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


def _labels(records: list[Record]) -> set[str]:
    return {triple["label"] for record in records for triple in record["relations"]}


class Corpus:
    """Built from the folder of data sets that default_model/README.md describes.

    Args:
        held_out: Relations to leave out, with every sentence that has one.
        drill_share: The share of the sentences whose drills are kept.
    """

    def __init__(self, folder: Path, held_out: Collection[str] = (), drill_share: float = 1.0) -> None:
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
        worded = {name for group in table("wordings").values() for label in group for name in wordings()[label].names}
        self._strays = sorted(_labels(attributes()) - worded)
        drilled = [
            *self._drill_wikipedia(wikipedia[held:]),
            *self._drill_written(training),
            *self._drill_pairs(),
            *self._drill_attributes(attributes() * _COPIES_OF_ATTRIBUTES),
        ]
        drilled = [r if self._draw.random() < drill_share else {**r, "drills": None} for r in drilled]
        labelled, held_back = map(self._kept, split_labelled(folder))
        invented = self._kept(list(read_invented(FOLDER / "passages.txt")))
        self.validation += map(self._passage, held_back)
        self.training = [
            *(record for record in drilled if record["drills"] or record.get("complete") is not False),
            *map(self._passage, labelled * _COPIES_OF_LABELLED + invented * _COPIES_OF_INVENTED),
            *direction_drills(sorted(_plain_names(labelled)["person"]), _DIRECTION_DRILLS, self._draw),
            *map(self._passage, self._kept(list(self._long_lists(labelled)))),
        ]

    def _passage(self, record: Record) -> Record:
        """These are labelled for the shown relations, and of amounts only for money and percentages."""
        known = self._known(with_directors({**record, "unannotated": ["amount", *self.on_request]}))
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
                    "questions": wordings()[label].about_head[:1],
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

    def _tails(self, labels: Collection[str]) -> dict[str, Collection[str]]:
        """What to ask of a sentence that is annotated for `labels`, with the tails' types where they are known."""
        strays = self._draw.sample(self._strays, _STRAY_ATTRIBUTES)
        return {label: self.schema["relations"].get(label, {}).get("tail", ()) for label in (*labels, *strays)}

    def _drill_wikipedia(self, sentences: list[Record]) -> Iterator[Record]:
        for sentence in sentences:
            subjects = [span for span in sentence["entities"] if span["label"] not in ("date", "amount")]
            annotated = self._tails(self.schema["relations"].keys() - set(sentence["unannotated"]))
            writer = DrillWriter({**sentence, "spans": subjects}, annotated, self._draw)
            yield {**self._known(sentence), "drills": writer.write(_DRILLS_PER_SENTENCE, [])}

    def _drill_written(self, sentences: list[Record]) -> Iterator[Record]:
        labels = _labels(sentences)
        phrases = sorted({span["kind"] for s in sentences for span in s["spans"] if span["kind"].islower()})
        for sentence in sentences:
            unstated = [triple for triple in sentence["unstated"] if triple["label"] not in self._held_out]
            writer = DrillWriter(
                {**sentence, "entities": sentence["spans"], "unstated": unstated}, self._tails(labels), self._draw
            )
            drills = writer.write(_DRILLS_PER_SENTENCE, list(marked_types(sentence["spans"], phrases)))
            yield {**self._written(sentence), "drills": drills}

    def _drill_pairs(self) -> Iterator[Record]:
        names = {key: name for key, (name, _) in read_json(self._folder / "fewrel/pid2name.json").items()}
        types, test_texts = table("kinship")["types"], set()
        for file, (count, max_gap) in _PAIR_FILES.items():
            by_label: dict[str, list[Record]] = defaultdict(list)
            for record in read_annotations(self._folder / file, omissions=Omissions()):
                if self._held_out and file.endswith("val_wiki.json.gz"):
                    test_texts.add(record["text"])
                for triple in record["relations"]:
                    triple["label"] = own_label(names.get(triple["label"], triple["label"]))
                if record["relations"] and record["text"] not in test_texts and len(record["text"]) < 300:
                    first = record["relations"][0]
                    if first["label"] in wordings().keys() - _REVERSED and 0 < gap(first) <= max_gap:
                        by_label[first["label"]] += self._kept([record])
            labels = by_label.keys() - self._held_out
            for label, records in by_label.items():
                for record in map(untokenise, self._draw.sample(records, min(count, len(records)))):
                    sides = zip(types.get(label, ()), ("head", "tail"), strict=False)
                    typed = [(name, [record["relations"][0][side]]) for name, side in sides if name]
                    annotated = dict.fromkeys(self._tails(labels), ())
                    yield self._only_drills({**record, "spans": other_names(record)}, annotated, typed)

    def _drill_attributes(self, sentences: list[Record]) -> Iterator[Record]:
        for number, sentence in enumerate(sentences):
            # Neighbours in the file have the same subject matter, so their relations are the tempting ones.
            nearby = sorted(_labels(sentences[max(0, number - _NEIGHBOURS) : number + _NEIGHBOURS]))
            names = [*sorted(_labels([sentence])), *self._draw.sample(nearby, 3)]
            typed = [(name, [t["tail"] for t in sentence["relations"] if t["label"] == name]) for name in names]
            typed = typed if sentence["group"] == "nouns" else []
            # As beside a lone pair, nothing is known of the tails.
            yield self._only_drills({**sentence, "complete": False}, dict.fromkeys(nearby, ()), typed)

    def _only_drills(
        self, record: Record, annotated: Mapping[str, Collection[str]], typed: list[tuple[str, list[Record]]]
    ) -> Record:
        drills = DrillWriter(record, annotated, self._draw).write(_DRILLS_PER_SENTENCE, typed)
        return {"text": record["text"], "entities": [], "relations": [], "complete": False, "drills": drills}

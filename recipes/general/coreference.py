"""Reads public coreference data, and moves its clusters onto the mentions that a model finds."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mrc_ere.records_mrc_ere import Record
from mrc_ere.storage.files import read_text

# An opening bracket's sixth field lists the words that head its mention, counted from 1.
_GUM_BRACKET = re.compile(
    r"\((?P<opened>\d+)-(?P<type>\w+)(?:-[^-()]*){3}-(?P<head>\d+)[^()]*(?P<single>\))?|(?P<closed>\d+)\)"
)
_TNE_TEXTS = 700


class Passage(NamedTuple):
    """A text, and the cluster of each annotated span by its offsets.

    Attributes:
        types: Each cluster's, if known.
        heads: Each span's cluster by where its head word starts, if known.
    """

    text: str
    clusters: dict[tuple[int, int], int]
    types: dict[int, str] | None = None
    heads: dict[int, int] | None = None


def gap_rows(data: Path, split: str) -> list[dict[str, str]]:
    table = io.StringIO(read_text(data / f"gap/{split}.tsv.gz"))
    return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def gap_offsets(row: dict[str, str], column: str) -> tuple[int, int]:
    return int(row[f"{column}-offset"]), int(row[f"{column}-offset"]) + len(row[column])


def read_gap(data: Path) -> Iterator[Passage]:
    """Where the pronoun is neither of the two names, GAP does not say who it is."""
    for row in gap_rows(data, "development"):
        clusters = {gap_offsets(row, name): 0 if row[f"{name}-coref"] == "TRUE" else ord(name) for name in "AB"}
        if 0 in clusters.values():
            yield Passage(row["Text"], {**clusters, gap_offsets(row, "Pronoun"): 0})


def read_tne(data: Path) -> Iterator[Passage]:
    for row in map(json.loads, read_text(data / "tne/train.jsonl.gz").split("\n")[:_TNE_TEXTS]):
        offsets = {phrase["id"]: (phrase["start"], phrase["end"]) for phrase in row["nps"]}
        yield Passage(row["text"], {offsets[m]: n for n, cluster in enumerate(row["clusters"]) for m in cluster})


def read_gum(data: Path, held_out: bool) -> Iterator[Passage]:
    """Every second document of news and of biographies is held out."""
    for genre in "news", "bio", "interview", "voyage", "court":
        documents = read_text(data / f"gum/{genre}.conllu.gz").split("# newdoc")[1:]
        for number, document in enumerate(documents):
            if held_out == (genre in ("news", "bio") and number % 2 == 0):
                yield _parse_gum(document)


def _parse_gum(document: str) -> Passage:
    text, clusters, types, open_at = "", {}, {}, dict[str, list[int]]()
    joined, word_starts, head_words = range(0), [], {}
    for line in document.splitlines()[1:]:
        if line == "# newpar" and text:
            text = text.rstrip() + "\n\n"
        if not line[:1].isdigit():
            joined = range(0)
            continue
        number, word, *_, notes = line.split("\t")
        # A range, such as 3-4 for "Ana's", stands before its words. A number with a stop is an elided word.
        if "-" in number:
            first, last = map(int, number.split("-"))
            joined = range(first, last + ("SpaceAfter=No" in notes))
        elif "." not in number:
            start, text = len(text), text + word
            word_starts.append(start)
            for bracket in _GUM_BRACKET.finditer("".join(re.findall(r"(?:^|\|)Entity=([^|]*)", notes))):
                if bracket["opened"]:
                    open_at.setdefault(bracket["opened"], []).append(start)
                    types[int(bracket["opened"])] = bracket["type"]
                    head_words[len(word_starts) + int(bracket["head"]) - 2] = int(bracket["opened"])
                if cluster := bracket["closed"] or (bracket["single"] and bracket["opened"]):
                    clusters[open_at[cluster].pop(), len(text)] = int(cluster)
            text += "" if "SpaceAfter=No" in notes or int(number) in joined else " "
    return Passage(text, clusters, types, {word_starts[word]: cluster for word, cluster in head_words.items()})


def cluster_of(passage: Passage, mention: Record) -> int | None:
    """The cluster of the shortest annotated span that ends with the mention, as "President Holt" does with "Holt".

    Failing that, it is the cluster of a span that the mention heads, such as "Holt of the Green Party".
    """
    for start in range(mention["start"], max(-1, mention["start"] - 50), -1):
        for ending in "", "'s", "’s":
            cluster = passage.clusters.get((start, mention["end"] + len(ending)))
            if cluster is not None and passage.text.startswith(ending, mention["end"]):
                return cluster
    heads = passage.heads or {}
    return next((heads[start] for start in range(mention["start"], mention["end"]) if start in heads), None)


def with_clusters(passage: Passage, record: Record) -> Record:
    """A model's record with the passage's clusters as its referents. A name that has none takes its namesakes'."""
    own = [cluster_of(passage, name) for name in record["entities"]]
    by_referent = {name["referent"]: c for name, c in zip(record["entities"], own, strict=True) if c is not None}
    names = [
        {**name, "referent": by_referent.get(name["referent"], -1 - name["referent"]) if cluster is None else cluster}
        for name, cluster in zip(record["entities"], own, strict=True)
    ]
    references = [{**reference, "referent": cluster_of(passage, reference)} for reference in record["references"]]
    return {**record, "entities": names, "references": references}

"""Puts the sentences with open labels that training has not seen to a model."""

import random
from pathlib import Path

from mrc_ere import RelationExtractionPipeline
from mrc_ere.labels_mrc_ere import as_new_relation
from mrc_ere.records_mrc_ere import Record

from .corpus import split_open
from .match_writer import MatchWriter
from .wordings import kindred_wordings


def match_held_back(
    extract: RelationExtractionPipeline, data: Path, threshold: float | None = None
) -> tuple[list[Record], list[Record]]:
    """The gold and the predicted records, with the mentions given, and relations drawn as in training."""
    training, held_back = split_open(data)
    writer = MatchWriter(training + held_back, kindred_wordings(), random.Random(0))
    gold, predicted = [], []
    for sentence in held_back:
        spans = [span.to_dict(sentence.text) for span in sentence.mentions]
        every_pair = len(spans) * (len(spans) - 1)
        matches = {
            f"relation {number}": match
            for number, match in enumerate(writer.write(sentence)["labels"])
            if not match.get("is_type") and len(match["pairs"]) + len(match["false_pairs"]) == every_pair
        }
        relations = {
            key: as_new_relation(match["label"]) | {"head": [None], "tail": [None]} for key, match in matches.items()
        }
        stated = [(head, key, tail) for key, match in matches.items() for head, tail in match["pairs"]]
        gold.append({"relations": [{"head": spans[h], "label": key, "tail": spans[t]} for h, key, t in stated]})
        given = {"text": sentence.text, "entities": spans}
        predicted.append(extract(given, schema={"relations": relations}, threshold=threshold, check_language=False))
    return gold, predicted

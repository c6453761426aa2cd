"""Turns rows of the question dataset into the model's input."""

import random
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import numpy as np

from mrc_ere.decoding_mrc_ere import OUTSIDE, UNKNOWN, Mention, write_tags
from mrc_ere.questions_mrc_ere import Details, Drill, Example, Match, Pair
from mrc_ere.records_mrc_ere import Label
from mrc_ere.windows_mrc_ere import WindowBuilder

from .augmentation import Row, join_rows, swap_names


@dataclass
class QuestionCollator:
    """Tokenises each row's context, and moves its spans from characters to units.

    Padding is left to the reader, which alone knows whether questions join the text. In a share `join_share` of
    the batches, rows are joined. Each row gives one of its drills, or with `drills_from_schema` one of its questions.
    A batch gets as many rows again from `rehearsal`, which is sorted by length.
    """

    window_builder: WindowBuilder
    types: list[Label]
    join_share: float = 0.0
    swap_share: float = 0.0
    names: dict[str, list[str]] = field(default_factory=dict)
    drills_from_schema: bool = False
    rehearsal: Sequence[Row] = ()

    def __call__(self, rows: Sequence[Row]) -> dict[str, list[Any]]:
        # Batches differ from epoch to epoch, so their content can seed the draw, and a resumed run repeats it.
        draw = random.Random("".join(row["context"] for row in rows))
        rows = [*rows, *self._rehearsed(rows, draw)]
        drills = [drill for row in rows if (drill := self._drill(row, draw))]
        # A partial row without entities may have only its drill to teach.
        rows = [row for row in rows if row["complete"] or row["entities"] or not row["drills"]] or rows[:1]
        if self.swap_share:
            rows = [swap_names(row, self.names, self.swap_share, draw) if _may_vary(row) else row for row in rows]
        if draw.random() < self.join_share:
            rows = self._join(draw.sample(list(rows), len(rows)), draw.choice([2, 4, 8]))
        return {"examples": [self._example(row) for row in rows], "drills": drills}

    def _rehearsed(self, rows: Sequence[Row], draw: random.Random) -> list[Row]:
        """Rows that are no longer than the batch's longest, as far as there are enough, since that sets the cost."""
        fitting = bisect_right(self.rehearsal, max(row["length"] for row in rows), key=itemgetter("length"))
        choices = range(max(fitting, (len(self.rehearsal) + 1) // 2))
        return [self.rehearsal[number] for number in draw.sample(choices, min(len(rows), len(choices)))]

    def _drill(self, row: Row, draw: random.Random) -> Drill | None:
        choices = row["drills"]
        if self.drills_from_schema and row["complete"]:
            groups = [group for group in row["groups"] if group["topic"] not in row["unannotated"]]
            # Most questions have no answer, and half of the drills should have one.
            answered = draw.random() < 0.5
            groups = [group for group in groups if bool(group["answers"]) == answered] or groups
            choices = [{"question": draw.choice(group["questions"]), "answers": group["answers"]} for group in groups]
        if not choices:
            return None
        drill, window = draw.choice(choices), self.window_builder.whole(row["context"])
        return Drill(window, drill["question"], [window.units.covering(a["start"], a["end"]) for a in drill["answers"]])

    def _join(self, rows: Sequence[Row], count: int) -> list[Row]:
        """Join each `count` rows, or fewer where a window is full. A whole batch is joined, to keep one length."""
        # Texts without a full stop go first, since in a document only those run into the next.
        ordered = sorted(rows, key=lambda row: row["context"][-1] in ".!?。")
        room = self.window_builder.config.window_pieces
        while count > 2 and count * min(row["length"] for row in rows) > room:
            count //= 2
        joined: list[Row] = []
        for index, row in enumerate(ordered):
            if (
                index % count
                and joined[-1]["length"] + row["length"] <= room
                and _may_vary(joined[-1])
                and _may_vary(row)
            ):
                row = join_rows(joined.pop(), row)
            joined.append(row)
        return joined

    def _example(self, row: Row) -> Example:
        window = self.window_builder.whole(row["context"])

        def units_of(span: Row) -> tuple[int, int]:
            return window.units.covering(span["start"], span["end"])

        mentions = [(*units_of(entity), self.types.index(entity["label"])) for entity in row["entities"]]
        answers = {(g["topic"], g["head"]): [units_of(answer) for answer in g["answers"]] for g in row["groups"]}
        ruled_out = {(g["topic"], g["head"]): g["ruled_out"] for g in row["groups"] if g["ruled_out"]}
        unsure = {(g["topic"], g["head"]): list(map(units_of, g["unsure"])) for g in row["groups"] if g["unsure"]}

        def mention_of(span: Row) -> Mention:
            return Mention(0, *units_of(span), self.types.index(span["label"]))

        details = [
            Details(
                Pair(triple["label"], mention_of(triple["head"]), mention_of(triple["tail"])),
                triple["status"],
                {q["name"]: next(map(mention_of, q["answers"]), None) for q in triple["qualifiers"]},
            )
            for triple in row["details"]
        ]
        spans = list(map(units_of, row["matches"]["spans"]))
        matches = [_match(match, spans, len(window)) for match in row["matches"]["labels"]]
        known = row["complete"], ruled_out, row["unannotated"], unsure
        return Example(window, mentions, answers, *known, details, spans, matches)


def _may_vary(row: Row) -> bool:
    """Whether other names or another text would leave all that the row says true."""
    return row["complete"] and not row["matches"]["labels"]


def _match(match: Row, spans: list[tuple[int, int]], units: int) -> Match:
    tags, pairs = np.full(units, UNKNOWN if match["tagged"] is None else OUTSIDE), np.full((len(spans),) * 2, UNKNOWN)
    for number in match["unsure"]:
        tags[spans[number][0] : spans[number][1] + 1] = UNKNOWN
    write_tags(tags, [spans[number] for number in match["tagged"] or ()])
    for holds, key in enumerate(["false_pairs", "pairs"]):
        for head, tail in match[key]:
            pairs[head, tail] = holds
    return Match(match["label"], match["is_type"], tags, pairs)

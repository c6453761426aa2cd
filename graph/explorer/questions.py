"""Chooses which of a relation's questions to show to a person."""

import re

from mrc_ere.records_mrc_ere import Record
from mrc_ere.schema_mrc_ere import Schema

_ANY_NAME = "NAME"
_UNWORDED = Schema.parse({"relations": {"any": {"name": _ANY_NAME}}}).relations["any"]
# The wordings that a schema fills in where it states none, such as "Trace founded by back from Berg."
_FILLED_IN = re.compile(
    "|".join(
        re.escape(wording).replace(_ANY_NAME, ".+").replace(re.escape("{head}"), ".+")
        for wording in (*_UNWORDED.questions, *_UNWORDED.reverse_questions)
    )
)


def natural_questions(votes: list[Record]) -> list[Record]:
    """The votes on questions that somebody wrote. If nobody wrote any, the first, which is the plainest."""
    return [vote for vote in votes if not _FILLED_IN.fullmatch(vote["question"])] or votes[:1]

"""The records as one JSON array, which is what a program expects of a .json file."""

from collections.abc import Iterable
from typing import TextIO

from mrc_ere.graph.graph import Graph
from mrc_ere.records_mrc_ere import Record

from .listings import to_json


def write_json(records: Iterable[Record], file: TextIO, graph: Graph) -> None:
    file.write("[")
    for number, record in enumerate(records):
        file.write((",\n" if number else "\n") + to_json(record))
    file.write("\n]\n")

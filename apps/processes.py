"""Shares an extraction among the processes that `accelerate launch` starts."""

import atexit
import os
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from itertools import chain, islice
from typing import Any, TypeVar

from mrc_ere.records_mrc_ere import Record

Value = TypeVar("Value")

# Shares are cut by characters, so that the processes take about equally long over each round.
_CHARACTERS_PER_SHARE = 80_000
_CHARACTERS_PER_RECORD = 40


class Processes:
    """This process and its peers. Each reads all of the input, and extracts from its shares."""

    def __init__(self) -> None:
        self.size = int(os.environ.get("WORLD_SIZE", 1)) if "LOCAL_RANK" in os.environ else 1
        self.rank, self.device = 0, None
        if self.size > 1:
            import torch
            from accelerate import PartialState

            # The others wait while one reads a very long document.
            state = PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(days=1))
            self.rank, self.device = state.process_index, state.device
            end_group_at_exit()

    def gather(self, value: Value) -> list[Value]:
        """Every process's value, by rank."""
        if self.size == 1:
            return [value]
        from accelerate.utils import gather_object

        return gather_object([value])

    def extract(self, pipeline: Callable[[Any], Any], inputs: Iterator[Record]) -> Iterator[Record]:
        """Every input's record, in order, in every process."""
        if self.size == 1:
            yield from pipeline(inputs)
            return
        shares = _cut_shares(inputs)
        while dealt := list(islice(shares, self.size)):
            yield from chain.from_iterable(self.gather(pipeline(dealt[self.rank]) if self.rank < len(dealt) else []))


def end_group_at_exit() -> None:
    """End the process group's threads in time. One that frees a tensor while Python shuts down aborts the process."""
    from torch import distributed

    if distributed.is_initialized():
        atexit.register(distributed.destroy_process_group)


def _cut_shares(inputs: Iterable[Record]) -> Iterator[list[Record]]:
    share, size = [], 0
    for record in inputs:
        share.append(record)
        size += len(record["text"]) + _CHARACTERS_PER_RECORD
        if size >= _CHARACTERS_PER_SHARE:
            yield share
            share, size = [], 0
    if share:
        yield share

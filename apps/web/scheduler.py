"""Shares one pipeline among the server's clients.

A request becomes a job, jobs that wait together become one run of the pipeline, and a run advances in steps. The
scheduler's state belongs to the event loop; only the steps themselves run on other threads.
"""

import asyncio
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from mrc_ere.records_mrc_ere import Record

from .answers import Busy
from .bodies import MAX_CHARACTERS, count_characters

# Jobs share a run up to this many characters. A job within it is small: it is taken on however much work waits.
SMALL_CHARACTERS = 10_000
# Bounds both the wait and the memory of texts that are half read.
MAX_WAITING_CHARACTERS = 4 * MAX_CHARACTERS
# A run of small jobs counts as long once it has had so many seconds for each of them.
_LONG_SECONDS = 0.25
# However many newer runs arrive, the oldest gets a step after so many seconds.
_LONGEST_PAUSE = 1.0
# How long an idle scheduler waits for the clients of its last run to ask again, in seconds.
_PATIENCE = 0.02
# One for a long run, one for a short run, and one in case that turns out long in the middle of a step.
_THREADS = 3

Steps = Generator[float, None, list[Record]]


class StepwisePipeline(Protocol):
    def in_steps(self, inputs: list[Any], **options: Any) -> Steps: ...


@dataclass(eq=False)
class Job:
    """One request's extraction. `progress` is the share that is done."""

    inputs: list[Any]
    options: dict[str, Any]
    characters: int
    records: asyncio.Future[list[Record]] = field(default_factory=asyncio.Future)
    progress: float = 0.0


class _Run:
    """One call of the pipeline, for one job or for several with the same options."""

    def __init__(self, pipeline: StepwisePipeline, jobs: list[Job]) -> None:
        self.jobs = jobs
        self.steps = self._call(pipeline)
        self.in_step = False
        self.seconds_spent = 0.0
        # When the present step or pause began.
        self.since = time.monotonic()

    def _call(self, pipeline: StepwisePipeline) -> Steps:
        """A generator of its own, so that no part of the call runs before the first step."""
        inputs = [item for job in self.jobs for item in job.inputs]
        return (yield from pipeline.in_steps(inputs, **self.jobs[0].options))

    def step(self) -> list[Record] | None:
        """Do one step, and return the records if it was the last."""
        try:
            progress = next(self.steps)
        except StopIteration as finished:
            return finished.value
        for job in self.jobs:
            job.progress = progress
        return None

    @property
    def is_wanted(self) -> bool:
        return not all(job.records.done() for job in self.jobs)

    @property
    def seconds(self) -> float:
        """The time that it has had so far."""
        return self.seconds_spent + (time.monotonic() - self.since if self.in_step else 0)

    @property
    def is_small(self) -> bool:
        return self.jobs[0].characters <= SMALL_CHARACTERS

    @property
    def is_long(self) -> bool:
        """Size alone does not tell, since a short text with many new labels takes long too."""
        return self.seconds > _LONG_SECONDS * len(self.jobs) or not self.is_small

    def may_start_beside(self, stepping: list["_Run"]) -> bool:
        """A small run that has only just become long may too, while that leaves a thread for short ones."""
        if not stepping or not self.is_long:
            return True
        return self.is_small and len(stepping) == 1 and 2 * self.seconds < stepping[0].seconds


class Scheduler:
    """Gives the next step to the run that has had the least time, so that small requests pass large ones.

    A step uses every core, so as a rule only one runs at a time. But a short run does not wait for the step of a long
    one, which can take a hundred times as long as it does: it starts beside that step.
    """

    def __init__(self, pipeline: StepwisePipeline) -> None:
        self._pipeline = pipeline
        self._threads = ThreadPoolExecutor(_THREADS, "pipeline")
        self._worker: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self._arrivals: list[Job] = []
        self._runs: list[_Run] = []
        self._characters = 0
        self._expected_clients, self._expected_by = 0, 0.0

    @contextmanager
    def job(self, inputs: list[Any], options: dict[str, Any]) -> Iterator[Job]:
        """Have the inputs extracted. Leaving the block abandons whatever is not done."""
        job = Job(inputs, options, count_characters(inputs))
        if job.characters > SMALL_CHARACTERS and self._characters + job.characters > MAX_WAITING_CHARACTERS:
            raise Busy
        self._characters += job.characters
        self._arrivals.append(job)
        self._changed.set()
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            yield job
        finally:
            self._characters -= job.characters
            job.records.cancel()

    async def _work(self) -> None:
        while self._arrivals or self._runs:
            self._changed.clear()
            self._drop_abandoned_runs()
            if run := self._choose():
                run.in_step, run.since = True, time.monotonic()
                step = asyncio.get_running_loop().run_in_executor(self._threads, run.step)
                step.add_done_callback(partial(self._end_step, run))
            # Time alone changes the choice too: a run becomes long, or patience ends.
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE / 2):
                    await self._changed.wait()

    def _drop_abandoned_runs(self) -> None:
        for run in [run for run in self._runs if not (run.is_wanted or run.in_step)]:
            self._runs.remove(run)
            run.steps.close()

    def _choose(self) -> _Run | None:
        """The run whose step should start now, if any."""
        stepping = [run for run in self._runs if run.in_step]
        if len(stepping) == _THREADS or not all(run.is_long for run in stepping) or self._expects_more_clients():
            return None
        # Jobs that arrive during a short run wait for its end, and so share the next.
        if all(run.is_long for run in self._runs):
            self._start_runs()
        ready = [run for run in self._runs if not run.in_step and run.may_start_beside(stepping)]
        if ready and time.monotonic() - ready[0].since > _LONGEST_PAUSE:
            return ready[0]
        return min(ready, key=lambda run: (run.is_long, run.seconds), default=None)

    def _expects_more_clients(self) -> bool:
        """Without a pause after a run, clients fall into two groups that take turns, and batches are half as large."""
        has_room = len(self._arrivals) < self._expected_clients and self._characters < SMALL_CHARACTERS
        return has_room and not self._runs and time.monotonic() < self._expected_by

    def _start_runs(self) -> None:
        groups: list[list[Job]] = []
        wanted = [job for job in self._arrivals if not job.records.done()]
        for job in sorted(wanted, key=lambda job: job.characters):
            if fitting := next((group for group in groups if _can_join(job, group)), None):
                fitting.append(job)
            else:
                groups.append([job])
        self._arrivals = []
        self._runs += [_Run(self._pipeline, group) for group in groups]

    def _end_step(self, run: _Run, step: asyncio.Future[list[Record] | None]) -> None:
        run.seconds_spent = run.seconds
        run.in_step, run.since = False, time.monotonic()
        self._changed.set()
        if error := step.exception():
            self._runs.remove(run)
            self._fail(run, error)
        elif (records := step.result()) is not None:
            self._runs.remove(run)
            self._deliver(run, records)

    def _deliver(self, run: _Run, records: list[Record]) -> None:
        self._expected_clients = len(run.jobs) + len(self._arrivals)
        self._expected_by = time.monotonic() + _PATIENCE
        remaining = iter(records)
        for job in run.jobs:
            own = [next(remaining) for _ in job.inputs]
            if not job.records.done():
                job.records.set_result(own)

    def _fail(self, run: _Run, error: BaseException) -> None:
        if len(run.jobs) > 1:
            # One bad request fails a shared run. Each then runs alone, and only its sender gets the error.
            self._runs += [_Run(self._pipeline, [job]) for job in run.jobs]
        elif run.is_wanted:
            run.jobs[0].records.set_exception(error)


def _can_join(job: Job, group: list[Job]) -> bool:
    characters = job.characters + sum(other.characters for other in group)
    return characters <= SMALL_CHARACTERS and job.options == group[0].options

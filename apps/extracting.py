"""`mrc-ere extract`."""

import sys
from argparse import Namespace
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from mrc_ere.documents.reading import read_inputs
from mrc_ere.records_mrc_ere import InputError, Record
from mrc_ere.storage.digests import digest_file, digest_value, digest_weights, unchanging_weights
from mrc_ere.storage.files import Row
from mrc_ere.storage.outputs import Output, is_stream

from .formats import Writer
from .inputs import InputChecker
from .processes import Processes
from .progress import Progress, open_progress
from .reporting import load_pipeline, plain_warnings, report
from .sources import find_documents, model_files

if TYPE_CHECKING:
    from mrc_ere.pipeline_mrc_ere import RelationExtractionPipeline


def extract(options: Namespace) -> None:
    if not options.files and not options.text and sys.stdin.isatty():
        raise InputError("nothing to read. Give files, folders, --text, or - for stdin.")
    writer = Writer(options, on_terminal="table")
    output = writer.output
    output.refuse_inputs([options.schema, *model_files(options.model)])
    files = find_documents(options.files or ([] if options.text else ["-"]), output)
    processes = Processes()
    leads = processes.rank == 0
    rereadable = not any(is_stream(path) or str(path) == "-" for path, _ in files)
    if processes.size > 1 and not rereadable:
        raise InputError("several processes cannot share stdin or a pipe. Save the input to a file.")
    resumable = rereadable and output.target is not None

    with ExitStack() as stack:
        stack.enter_context(plain_warnings(shown=leads))
        if leads:
            stack.enter_context(output.claimed())
        with unchanging_weights():
            device = {"device": processes.device} if processes.device else {}
            pipeline = load_pipeline(options, explain=options.explain, batch_size=options.batch_size, **device)
            job = _describe_job(options, files, pipeline) if resumable or processes.size > 1 else {}
        if any(other != job for other in processes.gather(job)):
            raise InputError("the processes see different inputs, models or schemas")
        progress = stack.enter_context(open_progress(output, job, options.restart)) if resumable and leads else None
        if progress and progress.done:
            print(f"Resuming after {progress.done:,} records", file=sys.stderr)
        done = processes.gather(progress.done if progress else 0)[0]

        checker = InputChecker(pipeline.extractor if options.given_entities else None)
        inputs = (checker.check(row, file_id) for row, file_id in _read_rows(options, files))
        records = processes.extract(pipeline, islice(inputs, done, None))
        if not leads:
            deque(records, maxlen=0)
            return
        failures = _Failures(output, progress)
        records = failures.counted(progress.continued_by(records) if progress else records)
        # A bar would tear results that go to the same terminal.
        hidden = True if options.output is None and sys.stdout.isatty() else None
        writer.write(tqdm(records, "Extracting", unit=" texts", delay=1, disable=hidden))
    if failures.count:
        raise InputError(f"{failures.count:,} of the inputs could not be read; each has an error record in its place")


def _read_rows(options: Namespace, files: list[tuple[Path, str]]) -> Iterator[tuple[Row, str | None]]:
    """Each input, with the id of its file."""
    for text in options.text:
        yield Row("--text", {"text": text}), None
    for path, name in files:
        for row in read_inputs(path, name, options.text_column, options.encoding):
            yield row, name


class _Failures:
    """Reports the records that hold an error, and keeps a run that read nothing from replacing an earlier result."""

    def __init__(self, output: Output, progress: Progress | None) -> None:
        self._output, self._progress = output, progress
        self.count = 0

    def counted(self, records: Iterable[Record]) -> Iterator[Record]:
        read_any = False
        for number, record in enumerate(records, 1):
            if error := record.get("error"):
                self.count += 1
                # What could not be read names its place itself. A text that the model turned away does not.
                place = f"input {number}" + (f" ({record['id']})" if "id" in record else "")
                report(f"{place}: {error}" if record["text"] else error)
            read_any = read_any or bool(not error and record["text"].strip())
            yield record
        if not read_any and self._output.holds_result():
            if self._progress:
                self._progress.path.unlink()
            raise InputError(f"no input gave a text to extract from, so {self._output.target} stays as it was")


def _describe_job(
    options: Namespace, files: list[tuple[Path, str]], pipeline: "RelationExtractionPipeline"
) -> dict[str, str]:
    """Digests of all that decides the records, under the words by which a message names a change."""
    model = pipeline.model
    switches = {name: getattr(model.config, name) for name in type(model.config).__annotations__}
    del switches["encoder_config"]
    flags = ("threshold", "explain", "given_entities", "precision", "any_language", "resolve")
    parts = {
        "input": [options.text, options.text_column, options.encoding, [(n, digest_file(path)) for path, n in files]],
        # The encoder is digested apart, since int8 has done that already.
        "model": [digest_weights(model.encoder), digest_weights(model, without=model.encoder), switches],
        "schema": (options.schema or options.ask) and pipeline.extractor.schema.to_dict(),
        "options": [getattr(options, flag) for flag in flags],
    }
    return {name: digest_value(value) for name, value in parts.items()}

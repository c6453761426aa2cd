"""`mrc-ere extract`."""

import sys
from argparse import Namespace
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from mrc_ere.documents.reading import read_inputs
from mrc_ere.records_mrc_ere import InputError, Record, check_text, read_given
from mrc_ere.storage.digests import digest_file, digest_value, digest_weights
from mrc_ere.storage.files import Row
from mrc_ere.storage.outputs import is_stream

from .formats import choose_writer
from .processes import Processes
from .progress import open_progress
from .reporting import load_pipeline, report
from .sources import find_files

if TYPE_CHECKING:
    from mrc_ere.pipeline_mrc_ere import RelationExtractionPipeline


def extract(options: Namespace) -> None:
    if not options.files and not options.text and sys.stdin.isatty():
        raise InputError("nothing to read. Give files, folders, --text, or - for stdin.")
    files = find_files(options.files or ([] if options.text else ["-"]), options.output)
    write = choose_writer(options, on_terminal="table")
    processes = Processes()
    rereadable = not any(is_stream(path) or str(path) == "-" for path, _ in files)
    if processes.size > 1 and not rereadable:
        raise InputError("several processes cannot share stdin or a pipe. Save the input to a file.")
    pipeline = load_pipeline(options, explain=options.explain, batch_size=options.batch_size, device=processes.device)
    failures = 0

    def checked(row: Row, file_id: str | None) -> Record:
        """A bad input becomes an empty text with an error, which keeps its place in the output."""
        nonlocal failures
        try:
            if isinstance(row.value, InputError):
                raise row.value
            check_text(row.value)
            if not options.given_entities:
                return {name: value for name, value in row.value.items() if name not in ("entities", "complete")}
            if read_given(row.value, pipeline.extractor.match_type) is None:
                raise InputError("--given-entities needs 'entities' in each record")
            return row.value
        except InputError as error:
            failures += 1
            message = f"{row.place}: {error}" if row.place else str(error)
            if processes.rank == 0:
                report(message)
            identity = row.value.get("id") if isinstance(row.value, Mapping) else None if row.place else file_id
            return {**({} if identity is None else {"id": identity}), "error": message, "text": ""}

    inputs: Iterator[Record] = chain(
        (checked(Row("--text", {"text": text}), None) for text in options.text),
        (checked(row, name) for path, name in files for row in read_inputs(path, name, options.text_column)),
    )
    resumable = rereadable and options.output not in (None, "-") and not is_stream(Path(options.output))
    job = _describe_job(options, files, pipeline) if resumable or processes.size > 1 else {}
    if any(other != job for other in processes.gather(job)):
        raise InputError("the processes see different inputs, models or schemas")
    with ExitStack() as stack:
        progress = None
        if resumable and processes.rank == 0:
            progress = stack.enter_context(open_progress(options.output, job, options.restart))
            if progress.done:
                print(f"Resuming after {progress.done:,} records", file=sys.stderr)
        done = processes.gather(progress.done if progress else 0)[0]
        records = processes.extract(pipeline, islice(inputs, done, None))
        if processes.rank > 0:
            deque(records, maxlen=0)
            return
        # A bar would tear results that go to the same terminal.
        hidden = True if options.output is None and sys.stdout.isatty() else None
        records = progress.continued_by(records) if progress else records
        write(tqdm(records, "Extracting", unit=" texts", delay=1, disable=hidden))
    if failures:
        raise InputError(f"{failures:,} of the inputs could not be read; each has an error record in its place")


def _describe_job(
    options: Namespace, files: list[tuple[Path, str]], pipeline: "RelationExtractionPipeline"
) -> dict[str, str]:
    """Digests of all that decides the records, under the words by which a message names a change."""
    model = pipeline.model
    switches = {name: getattr(model.config, name) for name in type(model.config).__annotations__}
    del switches["encoder_config"]
    parts = {
        "input": [options.text, options.text_column, [(name, digest_file(path)) for path, name in files]],
        "model": [digest_weights(model), switches],
        "schema": (options.schema or options.ask) and pipeline.extractor.schema.to_dict(),
        "options": [options.threshold, options.explain, options.given_entities, options.precision],
    }
    return {name: digest_value(value) for name, value in parts.items()}

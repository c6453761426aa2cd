"""What the commands share: their messages on stderr, and a quietly loaded model."""

import os
import re
import sys
import warnings
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from mrc_ere.records_mrc_ere import InputError, located
from mrc_ere.schema_mrc_ere import read_sections

if TYPE_CHECKING:
    from mrc_ere.pipeline_mrc_ere import RelationExtractionPipeline


def report(error: object) -> None:
    print(f"mrc-ere: error: {error}", file=sys.stderr)


def report_omissions(omissions: Counter[str]) -> None:
    if +omissions:
        print(omissions, file=sys.stderr)


@contextmanager
def plain_warnings(shown: bool = True) -> Iterator[None]:
    """Show each warning as one line, without the place in the code. Of several processes, one shows them."""

    def show(message: object, *_: object, **__: object) -> None:
        if shown:
            print(f"mrc-ere: warning: {message}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


@contextmanager
def reporting_errors() -> Iterator[None]:
    """End the program with one message, and no traceback, on anything that the user can correct."""
    try:
        yield
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (InputError, OSError) as error:
        report(f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def quiet_libraries() -> None:
    """Hide Transformers' bars for loading and saving weights, but keep those of downloads."""
    from huggingface_hub.utils import enable_progress_bars
    from transformers.utils import logging

    logging.disable_progress_bar()
    if sys.stderr.isatty():
        enable_progress_bars()


def load_pipeline(options: Namespace, **defaults: Any) -> "RelationExtractionPipeline":
    """The pipeline that a command's model flags ask for."""
    from mrc_ere.default_model.loading import load

    quiet_libraries()
    schema = _with_questions(options.schema, options.ask) if options.ask else options.schema
    if options.device != "auto":
        _check_device(options.device)
    defaults.setdefault("device", options.device)
    defaults |= {"threshold": options.threshold, "resolve": options.resolve, "check_language": not options.any_language}
    return load(options.model, options.precision, schema=schema, **defaults)


def _check_device(name: str) -> None:
    import torch

    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):  # Which one depends on the kind of device.
        raise InputError(f"--device {name} is not available here. Try auto, cpu, cuda or mps.") from None


def _with_questions(schema_file: str | None, asked: list[str]) -> dict[str, Any]:
    """The file's schema, if any, with a relation for each question. Questions under one label vote."""
    with located(str(schema_file)):
        sections = read_sections(schema_file) if schema_file else {}
    wordings = defaultdict(list)
    for entry in asked:
        if "{head}" not in entry:
            raise InputError(f"--ask {entry!r} needs {{head}} for the name, as in 'Whom did {{head}} hire?'")
        labelled = re.fullmatch(r"\s*([^={]+?)\s*=\s*(.+)", entry)
        label, question = labelled.groups() if labelled else (entry, entry)
        wordings[label].append(question)
    relations = sections.setdefault("relations", {})
    for label, questions in wordings.items():
        relations[label] = {**relations.get(label, {}), "questions": questions}
    return sections

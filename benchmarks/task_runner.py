"""The command line of the benchmarks that score one model on several data sets."""

import argparse
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import mrc_ere

# Takes the pipeline and the folder of data sets, and prints its scores.
Task = Callable[[mrc_ere.RelationExtractionPipeline, Path], None]


def show(name: str, row: dict[str, Any]) -> None:
    print(f"{name:44}", *(f"{m} {100 * row[m]:.1f}" for m in ("precision", "recall", "f1")), flush=True)


def run_tasks(description: str | None, tasks: Mapping[str, Task]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("tasks", nargs="+", choices=tasks)
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--precision", default="auto")
    options = parser.parse_args()
    extract = mrc_ere.load(options.model, options.precision)
    for name in options.tasks:
        tasks[name](extract, options.data)

"""`mrc-ere gather`: the mean and deviation of several runs."""

import json
from argparse import Namespace
from collections import defaultdict
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from mrc_ere.records_mrc_ere import InputError
from mrc_ere.storage.files import read_text
from mrc_ere.training.metrics import KINDS, MEASURES, Summary, summarise, supported

from .tables import format_table


def gather(options: Namespace) -> None:
    groups: dict[tuple[str, str], list[Summary]] = defaultdict(list)
    for path in dict.fromkeys(map(Path, options.runs)):
        for name, split, scores in _read_run(path):
            groups[name, split].append(scores)
    summaries: list[dict[str, Any]] = [
        {"name": name, "split": split, "runs": len(runs), **_in_common(runs)}
        for (name, split), runs in sorted(groups.items())
    ]
    if options.json:
        print(json.dumps(summaries, indent=2))
        return
    columns = [("entities", "f1"), *(("relations", measure) for measure in MEASURES)]
    rows = [
        [row["name"], row["split"], row["runs"], *(_cell(row.get(kind, {}).get(measure)) for kind, measure in columns)]
        for row in summaries
    ]
    header = ["", "split", "runs", "entity F1", "relation precision", "recall", "F1"]
    print(format_table([header, *rows], text_columns=2), end="")


def _read_run(path: Path) -> list[tuple[str, str, Summary]]:
    """A run goes by its recipe, and a file from `evaluate --json` by its name."""
    file = path / "all_results.json" if path.is_dir() else path
    text = read_text(file)
    try:
        results = json.loads(text)
        if "relations" in results:
            name, splits = file.stem, {"": {kind: row for kind in KINDS if (row := supported(results[kind]))}}
            if "follow_ups" in results:
                splits[""] |= summarise(results["follow_ups"])
        else:
            name = str(results.get("recipe") or "no recipe")
            splits = {"validation": summarise(results, "eval_"), "test": summarise(results, "test_")}
        found = [(name, split, scores) for split, scores in splits.items() if scores]
    except (ValueError, KeyError, TypeError, AttributeError):
        found = []
    if not found:
        raise InputError(f"{file} holds no scores. Expected a training run's folder, or the output of evaluate --json.")
    return found


def _in_common(runs: list[Summary]) -> dict[str, dict[str, Any]]:
    """The spread of each measure that all the runs have."""
    return {
        kind: {
            measure: _spread([run[kind][measure] for run in runs])
            for measure in row
            if all(measure in run[kind] for run in runs)
        }
        for kind, row in runs[0].items()
        if all(kind in run for run in runs)
    }


def _spread(values: list[float]) -> dict[str, float | None]:
    return {"mean": mean(values), "deviation": stdev(values) if len(values) > 1 else None}


def _cell(summary: dict[str, Any] | None) -> str:
    if summary is None:
        return ""
    spread = "" if summary["deviation"] is None else f" ± {100 * summary['deviation']:.1f}"
    return f"{100 * summary['mean']:.1f}{spread}"

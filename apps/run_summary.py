"""`mrc-ere gather`: the mean and deviation of several runs."""

import json
from argparse import Namespace
from collections import defaultdict
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from mrc_ere.records_mrc_ere import InputError
from mrc_ere.storage.files import read_text

from .tables import format_table

_KINDS = {"entities": "entity", "relations": "relation"}
_MEASURES = ("precision", "recall", "f1")

Scores = dict[str, dict[str, float]]


def gather(options: Namespace) -> None:
    groups: dict[tuple[str, str], list[Scores]] = defaultdict(list)
    for path in dict.fromkeys(map(Path, options.runs)):
        for name, split, scores in _read_run(path):
            groups[name, split].append(scores)
    summaries: list[dict[str, Any]] = [
        {"name": name, "split": split, "runs": len(runs)}
        | {
            kind: {measure: _summarise([run[kind][measure] for run in runs]) for measure in _MEASURES}
            for kind in _KINDS
            if all(kind in run for run in runs)
        }
        for (name, split), runs in sorted(groups.items())
    ]
    if options.json:
        print(json.dumps(summaries, indent=2))
        return
    columns = [("entities", "f1"), *(("relations", measure) for measure in _MEASURES)]
    rows = [
        [row["name"], row["split"], row["runs"], *(_cell(row.get(kind, {}).get(measure)) for kind, measure in columns)]
        for row in summaries
    ]
    header = ["", "split", "runs", "entity F1", "relation precision", "recall", "F1"]
    print(format_table([header, *rows], text_columns=2), end="")


def _read_run(path: Path) -> list[tuple[str, str, Scores]]:
    """A run goes by its recipe, and a file from `evaluate --json` by its name."""
    file = path / "all_results.json" if path.is_dir() else path
    text = read_text(file)
    try:
        results = json.loads(text)
        if "relations" in results:
            return [(file.stem, "", {kind: {m: float(results[kind][m]) for m in _MEASURES} for kind in _KINDS})]
        found = []
        for split, prefix in ("validation", "eval"), ("test", "test"):
            scores = {
                kind: {measure: float(results[f"{prefix}_{word}_{measure}"]) for measure in _MEASURES}
                for kind, word in _KINDS.items()
                if f"{prefix}_{word}_f1" in results
            }
            if scores:
                found.append((str(results.get("recipe") or "no recipe"), split, scores))
    except (ValueError, KeyError, TypeError):
        found = []
    if not found:
        raise InputError(f"{file} holds no scores. Expected a training run's folder, or the output of evaluate --json.")
    return found


def _summarise(values: list[float]) -> dict[str, float | None]:
    return {"mean": mean(values), "deviation": stdev(values) if len(values) > 1 else None}


def _cell(summary: dict[str, Any] | None) -> str:
    if summary is None:
        return ""
    spread = "" if summary["deviation"] is None else f" ± {100 * summary['deviation']:.1f}"
    return f"{100 * summary['mean']:.1f}{spread}"

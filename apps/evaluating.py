"""`mrc-ere evaluate` and `mrc-ere score`."""

import json
import sys
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from mrc_ere.data_scripts import Omissions, infer_schema, read_annotations
from mrc_ere.data_scripts.schema_inference import mentions_of
from mrc_ere.data_scripts.spellings import Spellings, unify_labels
from mrc_ere.records_mrc_ere import InputError, Record
from mrc_ere.schema_mrc_ere import Schema
from mrc_ere.training.error_analysis import analyse_errors, reliability
from mrc_ere.training.metrics import KINDS, MEASURES
from mrc_ere.training.scoring import marks_references, relation_item, relation_items, score_follow_ups
from mrc_ere.training.scoring import score as score_records

from .reporting import load_pipeline, report_omissions
from .tables import format_table, printable

if TYPE_CHECKING:
    from mrc_ere.modeling_mrc_ere import MrcEreModel


def evaluate(options: Namespace) -> None:
    gold = _read(options.file, options.input_format, options.encoding)
    extract = load_pipeline(options, open_tails=options.gold_heads)
    _apply_switches(extract.model, options)
    schema = extract.extractor.schema
    spellings = _spellings_of(schema)
    gold = list(map(spellings.unify, gold))
    inputs = [_with_gold_heads(record) if options.gold_heads else record["text"] for record in gold]
    # Gold that marks "she" has its triples whether or not she is named, and resolving would drop the unnamed.
    resolve = options.resolve and not marks_references(gold)
    found = tqdm(extract(iter(inputs), resolve=resolve), total=len(gold), unit=" texts", disable=None)
    predicted = list(map(spellings.unify, found))
    scores = _score(gold, predicted, schema.symmetric)
    for kind, known in ("entities", schema.entities), ("relations", schema.relations):
        unknown = [label for label, row in scores[kind]["labels"].items() if row["gold"] and label not in known]
        if unknown and not (options.schema or options.ask):
            print(f"mrc-ere: these {kind} are not asked, and count as missed: {', '.join(unknown)}", file=sys.stderr)

    # Only a run without pruning shows why a relation was missed, and only texts with a miss need one.
    unpruned = list(predicted)
    missing = [i for i, pair in enumerate(zip(gold, predicted, strict=True)) if _misses(*pair, schema.symmetric)]
    rerun = extract((inputs[index] for index in missing), threshold=0, explain=True, resolve=resolve)
    for index, record in zip(missing, tqdm(rerun, "Tracing misses", len(missing), disable=None), strict=True):
        wanted = relation_items(gold[index], schema.symmetric)
        unpruned[index] = {
            "relations": [r for r in record["relations"] if relation_item(r, schema.symmetric) in wanted]
        }
    errors = analyse_errors(gold, predicted, unpruned, schema.symmetric, extract.model.config.predictor_threshold)
    _print_scores(
        {**scores, "errors": errors, "reliability": reliability(gold, predicted, schema.symmetric)}, options.json
    )


def _spellings_of(schema: Schema) -> Spellings:
    """Spellings that have seen the model's labels first, so that the gold's "Works_For" is its "works_for"."""
    spellings, span = Spellings(), {"start": 0, "end": 1, "label": None}
    entities = [{**span, "label": label} for label in schema.entities]
    relations = [{"head": span, "label": label, "tail": span} for label in schema.relations]
    spellings.unify({"entities": entities, "relations": relations})
    return spellings


def _apply_switches(model: "MrcEreModel", options: Namespace) -> None:
    switches = {"vote": options.vote, "tails": options.tails, "predictor_threshold": options.predictor_threshold}
    model.config.update({name: value for name, value in switches.items() if value is not None})
    if options.wordings:
        if options.schema or options.ask:
            raise InputError("--wordings cuts the model's own schema. With --schema, list the wordings there.")
        trained = len(model.questionnaire.topics)
        model.set_schema(model.questionnaire.schema.first_wordings(options.wordings))
        if len(model.questionnaire.topics) != trained:
            raise InputError(
                f"a relation was trained with {{tail_type}}, which its first {options.wordings} wordings lack"
            )


def _with_gold_heads(record: Record) -> Record:
    return {"text": record["text"], "entities": [span.to_dict(record["text"]) for span in mentions_of(record)]}


def _misses(gold: Record, predicted: Record, symmetric: list[str]) -> bool:
    return bool(relation_items(gold, symmetric) - relation_items(predicted, symmetric))


def score(options: Namespace) -> None:
    # Predictions are written in UTF-8, whatever the annotations are in.
    files = {"gold": _read(options.gold, options.input_format, options.encoding), "predicted": _read(options.predicted)}
    gold, predicted = unify_labels(files).values()
    scores = _score(gold, predicted, infer_schema(gold, options.schema).symmetric)
    for number, (gold_record, record) in enumerate(zip(gold, predicted, strict=True), 1):
        if gold_record["text"] != record["text"] and "error" not in record:
            raise InputError(f"record {number} has one text in {options.gold} and another in {options.predicted}")
    _print_scores(scores, options.json)


def _score(gold: list[Record], predicted: list[Record], symmetric: list[str]) -> dict[str, Any]:
    """The scores. Stderr gets what a reader would otherwise misread in them."""
    scores = score_records(gold, predicted, symmetric)
    if errors := [record["error"] for record in predicted if record.get("error")]:
        unread = f"{len(errors):,} of {len(gold):,} texts were not read, and their annotations count as missed"
        print(f"mrc-ere: {unread}. The first: {printable(errors[0])}", file=sys.stderr)
    if partial := [kind for kind in KINDS if scores[kind]["gold"] and scores[kind]["precision"] is None]:
        kinds = " and ".join(partial)
        print(f"mrc-ere: the gold records list only some of their {kinds}, so only recall is known", file=sys.stderr)
    follow_ups = score_follow_ups(gold, predicted, symmetric)
    return scores | ({"follow_ups": follow_ups} if follow_ups else {})


def _read(source: str, format: str | None = None, encoding: str = "utf-8") -> list[Record]:
    omissions = Omissions()
    records = read_annotations(source, format=format, omissions=omissions, encoding=encoding)
    report_omissions(omissions)
    return records


def _print_scores(scores: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(scores, indent=2))
        return

    # The scores come last, where they stay on the screen.
    for kind, causes in scores.get("errors", {}).items():
        for cause, entry in causes.items():
            print(f"{entry['count']:,} {kind}: {cause}")
            for example in entry["examples"]:
                triple = " | ".join(example[part] for part in ("head", "label", "tail"))
                print(" ", printable(f"{triple} in “{example['text']}”")[:200])
            print()

    def line(name: str, row: dict[str, Any]) -> list[object]:
        shown = ["-" if row[measure] is None else f"{100 * row[measure]:.1f}" for measure in MEASURES]
        return [name, *shown, row["gold"], "-" if row["gold"] and row["precision"] is None else row["predicted"]]

    rows: list[list[object]] = [["", "precision", "recall", "F1", "gold", "predicted"]]
    for kind in KINDS:
        rows.append(line(f"{kind}, strict", scores[kind]))
        rows += [line(f"- {label}", row) for label, row in scores[kind]["labels"].items()]
    rows.append(line("relations, ignoring types", scores["relations_ignoring_types"]))
    rows.append(line("relations, by text", scores["relations_by_text"]))
    print(format_table(rows), end="")
    if follow_ups := scores.get("follow_ups"):
        rows = [
            [name.replace("_", " ").replace("f1", "F1"), f"{100 * value:.1f}"] for name, value in follow_ups.items()
        ]
        print("\n" + format_table([["of the relations that are right", ""], *rows]), end="")
    if ranges := [row for row in scores.get("reliability", []) if row["predicted"]]:
        rows = [
            [f"{r['from']:.2f} to {r['to']:.2f}", r["predicted"], f"{r['correct'] / r['predicted']:.0%}"]
            for r in ranges
        ]
        print("\n" + format_table([["score", "relations", "right"], *rows]), end="")

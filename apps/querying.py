"""`mrc-ere query` and `mrc-ere aliases`."""

import json
import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from typing import TextIO

from tqdm import tqdm

from mrc_ere.data_scripts import Omissions
from mrc_ere.data_scripts.annotations import iter_annotations
from mrc_ere.graph.aliases import read_aliases
from mrc_ere.graph.citing import citation, describe, qualifiers_in_words, qualifiers_of
from mrc_ere.graph.elements import Fact, evidence_of, with_status
from mrc_ere.graph.graph import Graph
from mrc_ere.graph.suggestions import Suggestion
from mrc_ere.records_mrc_ere import InputError
from mrc_ere.storage.outputs import Output
from mrc_ere.training.scoring import cut_at

from .formats import choose_format
from .formats.listings import to_json, write_fact_rows, write_rows
from .reporting import report_omissions
from .sources import annotation_files
from .tables import format_table, printable


def query(options: Namespace) -> None:
    filters = {name: getattr(options, name) for name in ("head", "relation", "tail", "about")}
    if options.path and any(filters.values()):
        raise InputError("--path goes with --status, but not with --head, --relation, --tail or --about")
    format = choose_format(options.output, options.format, {".csv": ["csv"], ".jsonl": ["jsonl"]})
    write, output = _FACT_WRITERS[format or ("text" if options.about else "table")], _checked_output(options)
    graph = _read_graph(options)
    if options.path:
        facts = graph.path(options.path[0], options.path[1], options.status)
    else:
        facts = graph.facts(**filters, status=options.status)
    with output.text() as file:
        write(facts, file)
    if not facts:
        print("No path leads from one to the other." if options.path else "No fact fits.", file=sys.stderr)


def aliases(options: Namespace) -> None:
    format = choose_format(options.output, options.format, {".csv": ["csv"], ".yaml": ["yaml"], ".yml": ["yaml"]})
    output = _checked_output(options)
    suggested = _read_graph(options).suggest_aliases()
    # With the earlier entries, the result is the whole alias file.
    listed = read_aliases(options.aliases) if options.aliases else {}
    entries = [*(Suggestion(name, alias, 1.0, "already listed") for alias, name in listed.items()), *suggested]
    with output.text() as file:
        if format == "yaml":
            _write_yaml(entries, file)
        else:
            write_rows(file, Suggestion._fields, (entry._asdict() for entry in entries))
    print(f"Suggestions: {len(suggested):,}. Delete the wrong ones, and pass the file as --aliases.", file=sys.stderr)


def _checked_output(options: Namespace) -> Output:
    output = Output(options.output)
    output.refuse_inputs([*annotation_files(options.files), options.aliases])
    return output


def _read_graph(options: Namespace) -> Graph:
    omissions = Omissions()
    records = iter_annotations(options.files, options.input_format, omissions, options.encoding)
    if options.threshold is not None:
        records = (cut_at(record, options.threshold) for record in records)
    graph = Graph(tqdm(records, "Reading", unit=" texts", delay=2, disable=None), options.aliases)
    report_omissions(omissions)
    return graph


def _write_table(facts: Sequence[Fact], file: TextIO) -> None:
    rows = [
        [
            fact.head.title,
            with_status(fact),
            fact.tail.title,
            qualifiers_in_words(qualifiers_of(fact)),
            "" if fact.score is None else f"{fact.score:.2f}",
            f"{fact.documents:,} documents" if fact.documents > 1 else "1 document",
            citation(fact.statements[0]),
        ]
        for fact in facts
    ]
    file.write(format_table(rows, text_columns=7))


def _write_text(facts: Sequence[Fact], file: TextIO) -> None:
    for line in describe(facts).splitlines():
        file.write(f"{'  ' if line.startswith(' ') else ''}{printable(line)}\n")


def _write_jsonl(facts: Sequence[Fact], file: TextIO) -> None:
    for fact in facts:
        nodes = {"head": fact.head._asdict(), "tail": fact.tail._asdict()}
        file.write(to_json({**fact._asdict(), **nodes, "statements": list(map(evidence_of, fact.statements))}) + "\n")


_FACT_WRITERS = {"table": _write_table, "text": _write_text, "csv": write_fact_rows, "jsonl": _write_jsonl}


def _write_yaml(entries: Sequence[Suggestion], file: TextIO) -> None:
    """By hand, since PyYAML writes no comments. A JSON string is YAML too."""
    by_name = defaultdict(list)
    for entry in entries:
        alias = json.dumps(entry.alias, ensure_ascii=False)
        by_name[entry.name].append(f"  - {alias}  # {entry.score:.2f}: {printable(entry.evidence)}\n")
    for name, lines in by_name.items():
        file.write(f"{json.dumps(name, ensure_ascii=False)}:\n{''.join(lines)}")

"""`mrc-ere convert` and `mrc-ere inspect`."""

from argparse import Namespace
from collections import Counter
from itertools import combinations

from tqdm import tqdm

from mrc_ere.data_scripts import Omissions, infer_schema, read_annotations
from mrc_ere.data_scripts.annotations import iter_annotations
from mrc_ere.records_mrc_ere import Record
from mrc_ere.training.scoring import cut_at

from .formats import Writer
from .reporting import report_omissions
from .sources import annotation_files
from .tables import format_table, printable


def convert(options: Namespace) -> None:
    writer = Writer(options)
    writer.output.refuse_inputs(annotation_files(options.files))
    omissions = Omissions()
    records = iter_annotations(options.files, options.input_format, omissions, options.encoding)
    if options.threshold is not None:
        records = (cut_at(record, options.threshold) for record in records)
    writer.write(tqdm(records, "Converting", unit=" texts", delay=2, disable=None))
    report_omissions(omissions)


def inspect(options: Namespace) -> None:
    splits: list[tuple[str, list[Record]]] = []
    for source in options.files:
        omissions = Omissions()
        records = read_annotations(source, format=options.input_format, omissions=omissions, encoding=options.encoding)
        splits.append((printable(source), records))
        print(f"{printable(source)}\n{_count(records)}{omissions}".rstrip(), end="\n\n")

    for (first, first_records), (second, second_records) in combinations(splits, 2):
        known = {_wording(record) for record in first_records}
        leaked = [record for record in second_records if _wording(record) in known]
        if leaked:
            example = printable(leaked[0]["text"])[:80]
            print(
                f"Leak: {len(leaked):,} of {len(second_records):,} texts in {second} are also in {first}, "
                f"such as {example!r}"
            )
        else:
            print(f"No text of {second} is in {first}.")

    schema = infer_schema([record for _, records in splits for record in records], options.schema)
    print("\n# The schema and its questions. To change them, save this part and pass it as --schema.")
    print(schema.to_yaml(), end="")


def _wording(record: Record) -> str:
    """Two texts are the same if they differ only in spacing and letter case."""
    return "".join(record["text"].casefold().split())


def _count(records: list[Record]) -> str:
    rows: list[list[object]] = [
        ["texts", len(records)],
        ["- without a relation", sum(not record["relations"] for record in records)],
        ["- partly annotated", sum(record.get("complete") is False for record in records)],
        ["- repeated", len(records) - len(set(map(_wording, records)))],
    ]
    for kind in "entities", "relations":
        labels = Counter(item["label"] for record in records for item in record[kind])
        rows += [[kind, labels.total()], *([f"- {label}", count] for label, count in labels.most_common())]
    return format_table(rows, indent="  ")

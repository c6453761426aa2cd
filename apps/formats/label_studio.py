"""Tasks with predictions, to import into Label Studio and correct."""

import sys
from collections.abc import Iterable
from typing import Any, TextIO

from mrc_ere.data_scripts.formats.tools import LABEL_STUDIO_UNTYPED
from mrc_ere.graph.formats.markup import escape
from mrc_ere.graph.graph import Graph
from mrc_ere.records_mrc_ere import Record, Span

from .listings import other_fields, to_json


def write_label_studio(records: Iterable[Record], file: TextIO, graph: Graph) -> None:
    types: set[str] = set()
    relations: set[str] = set()
    file.write("[")
    for number, record in enumerate(records):
        result = _result_of(record)
        types.update(item["value"]["labels"][0] for item in result if item["type"] == "labels")
        relations.update(relation["label"] for relation in record["relations"])
        data = {name: record[name] for name in ("id", "text") if name in record} | other_fields(record)
        task = {"data": data, "predictions": [{"model_version": "mrc-ere", "result": result}]}
        file.write((",\n" if number else "\n") + to_json(task))
    file.write("\n]\n")

    def tags(name: str, labels: set[str]) -> str:
        return "".join(f'<{name} value="{escape(label)}"/>' for label in sorted(labels))

    print(
        f"Give the project this labelling interface:\n<View>\n  <Relations>{tags('Relation', relations)}</Relations>\n"
        f'  <Labels name="label" toName="text">{tags("Label", types)}</Labels>\n'
        '  <Text name="text" value="$text"/>\n</View>',
        file=sys.stderr,
    )


def _result_of(record: Record) -> list[dict[str, Any]]:
    ids: dict[Span, str] = {}
    result = []
    for item in record["entities"] + [relation[side] for relation in record["relations"] for side in ("head", "tail")]:
        if (span := Span.of(item)) not in ids:
            ids[span] = f"s{len(ids)}"
            value = {
                "start": span.start,
                "end": span.end,
                "text": item["text"],
                "labels": [span.label or LABEL_STUDIO_UNTYPED],
            }
            result.append({"id": ids[span], "from_name": "label", "to_name": "text", "type": "labels", "value": value})
            if item.get("score") is not None:
                result[-1]["score"] = item["score"]
    # Label Studio keeps one relation for a pair of spans, which may have several labels.
    labels: dict[tuple[str, str], list[str]] = {}
    for relation in record["relations"]:
        labels.setdefault((ids[Span.of(relation["head"])], ids[Span.of(relation["tail"])]), []).append(
            relation["label"]
        )
    return result + [
        {"type": "relation", "from_id": head, "to_id": tail, "direction": "right", "labels": names}
        for (head, tail), names in labels.items()
    ]

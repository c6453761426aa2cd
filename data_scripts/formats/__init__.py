"""The annotation formats, and how to tell them apart by a row's content."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from mrc_ere.records_mrc_ere import InputError, Record

from .draft import Omissions
from .tokenised import read_docred, read_dygie, read_fewrel, read_spert
from .tools import read_doccano, read_label_studio, read_prodigy
from .triples import is_table_row, read_casrel, read_duie

ROW_READERS: dict[str, Callable[[Mapping[str, Any], Omissions], Iterable[Record]]] = {
    "records": lambda record, omissions: [dict(record)],
    "spert": read_spert,
    "dygie": read_dygie,
    "docred": read_docred,
    "duie": read_duie,
    "casrel": read_casrel,
    "fewrel": read_fewrel,
    "label-studio": read_label_studio,
    "doccano": read_doccano,
    "prodigy": read_prodigy,
}
# In these two a record spans several rows or files.
FORMATS = [*ROW_READERS, "csv", "brat"]


def detect_format(row: Mapping[str, Any]) -> str:
    def first(key: str) -> Any:
        items = row.get(key)
        return items[0] if isinstance(items, list) and items else None

    def holds(item: Any, key: str) -> bool:
        return isinstance(item, Mapping) and key in item

    if holds(first("entities"), "start_offset"):
        return "doccano"
    # Records carry any other field along, so their own keys decide first.
    if "text" in row and ("entities" in row or holds(first("relations"), "tail")):
        return "records"
    if isinstance(row.get("data"), Mapping) or "annotation_id" in row:
        return "label-studio"
    for key, name in ("vertexSet", "docred"), ("sentences", "dygie"), ("spo_list", "duie"), ("triple_list", "casrel"):
        if key in row:
            return name
    if "text" in row and row.keys() & {"spans", "answer", "_input_hash"}:
        return "prodigy"
    if "tokens" in row:
        return "fewrel" if holds(row.get("head"), "indices") else "spert"
    if any(holds(first(key), "h") for key in row):
        return "fewrel"
    if is_table_row(row):
        return "csv"
    if isinstance(row.get("label", row.get("labels")), list):
        return "doccano"
    if "text" in row:
        return "records"
    raise InputError(f"no known annotation format has the keys {', '.join(map(repr, list(row)[:12])) or '(none)'}")

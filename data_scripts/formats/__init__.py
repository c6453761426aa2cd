"""The annotation formats, and how to tell them apart by a row's content."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from mrc_ere.records_mrc_ere import InputError, Record

from .doccano import read_doccano
from .docred import read_docred
from .draft import Drafts
from .label_studio import read_label_studio
from .omissions import Omissions
from .pairs import add_core_row, add_marked_row, add_opennre_row, add_tacred_row, has_marks
from .prodigy import read_prodigy
from .tokenised import read_dygie, read_fewrel, read_gliner, read_spert
from .triples import TABLE_COLUMNS, add_table_row, cells_of, has_columns, read_casrel, read_duie, read_gliner2


def _read_record(row: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    """A text that extraction turned away has nothing listed, which does not say that it holds nothing."""
    failed = row.get("error") and not row.get("entities") and not row.get("relations")
    yield {**row, "complete": False} if failed else dict(row)


# In these a row gives whole records.
ROW_READERS: dict[str, Callable[[Mapping[str, Any], Omissions], Iterable[Record]]] = {
    "records": _read_record,
    "spert": read_spert,
    "dygie": read_dygie,
    "docred": read_docred,
    "duie": read_duie,
    "casrel": read_casrel,
    "fewrel": read_fewrel,
    "gliner": read_gliner,
    "gliner2": read_gliner2,
    "label-studio": read_label_studio,
    "doccano": read_doccano,
    "prodigy": read_prodigy,
}
# In these a row labels one pair, and the rows of one sentence make a record.
PAIR_READERS: dict[str, Callable[[Mapping[str, Any], Drafts], None]] = {
    "csv": add_table_row,
    "tacred": add_tacred_row,
    "opennre": add_opennre_row,
    "core": add_core_row,
    "semeval": add_marked_row,
}
# The last two are no rows, but lines of their own kinds.
FORMATS = [*ROW_READERS, *PAIR_READERS, "brat", "pubtator"]

_OWN_KEYS = {
    "vertexSet": "docred",
    "tokenized_text": "gliner",
    "sentences": "dygie",
    "spo_list": "duie",
    "triple_list": "casrel",
    "subj_start": "tacred",
    "invert_relation": "core",
}
# Where a format keeps its labels. DyGIE's predictions are here so that its reader gets to say what they are.
_LABEL_KEYS = {
    "records": ("entities", "relations"),
    "spert": ("entities", "relations"),
    "dygie": ("ner", "relations", "predicted_ner", "predicted_relations"),
    "gliner": ("ner", "relations"),
    "duie": ("spo_list",),
    "casrel": ("triple_list",),
}


def is_unlabelled(row: Mapping[str, Any], format: str) -> bool:
    """Whether the row has no labels, as in a test split. That is not the same as an empty list of them."""
    keys = _LABEL_KEYS.get(format, ())
    if format in ("records", "spert") and not row.keys() & set(keys):
        # Such a row may have its labels under keys that are not read, so its reader refuses it.
        return False
    return bool(keys) and all(row.get(key) is None for key in keys)


def may_be_untouched_example(row: Mapping[str, Any]) -> bool:
    """A doccano example without labels looks just like a record without any."""
    return (
        type(row.get("id")) is int and row.get("entities") == [] and not row.get("relations") and "complete" not in row
    )


def detect_table_format(row: Mapping[str, Any]) -> str:
    return "semeval" if has_marks(cells_of(row)["sentence"]) else "csv"


def detect_format(row: Mapping[str, Any]) -> str:
    def first(key: str) -> Any:
        items = row.get(key)
        return items[0] if isinstance(items, list) and items else None

    def holds(item: Any, key: str) -> bool:
        return isinstance(item, Mapping) and key in item

    # doccano and records carry any other field along, so their own keys decide first.
    has_text = isinstance(row.get("text", row.get("data")), str)
    if holds(first("entities"), "start_offset") or (has_text and isinstance(first("entities"), list)):
        return "doccano"
    if "text" in row and ("entities" in row or holds(first("relations"), "tail")):
        return "doccano" if "Comments" in row and may_be_untouched_example(row) else "records"
    spans = row.get("label", row.get("labels"))
    has_span_lists = has_text and isinstance(spans, list) and all(isinstance(span, list) for span in spans)
    if has_span_lists and not row.keys() & {"annotation_id", "spans", "_input_hash"}:
        return "doccano"
    if isinstance(row.get("data"), Mapping) or "annotation_id" in row or holds(row.get("task"), "data"):
        return "label-studio"
    for key, name in _OWN_KEYS.items():
        if key in row:
            return name
    if holds(row.get("h"), "pos"):
        return "opennre"
    if any(
        text in row and isinstance(row.get(key), Mapping) for text, key in (("input", "output"), ("text", "schema"))
    ):
        return "gliner2"
    if "text" in row and row.keys() & {"spans", "_input_hash"}:
        return "prodigy"
    if "tokens" in row and "answer" not in row:
        return "fewrel" if holds(row.get("head"), "indices") else "spert"
    if any(holds(first(key), "h") for key in row):
        return "fewrel"
    if detect_table_format(row) == "semeval" or has_columns(row, *TABLE_COLUMNS):
        return detect_table_format(row)
    if "text" in row and row.get("answer") in ("accept", "reject", "ignore"):
        return "prodigy"
    if isinstance(spans, list):
        return "doccano"
    if "text" in row:
        return "records"
    raise InputError(f"no known annotation format has the keys {', '.join(map(repr, list(row)[:12])) or '(none)'}")

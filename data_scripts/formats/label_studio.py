"""Label Studio's JSON export: which annotation of a task counts, and which text it is on."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from mrc_ere.records_mrc_ere import InputError, Record

from .draft import Draft
from .label_studio_results import Results
from .omissions import Omissions

_LOCATION = re.compile(r"(\w+://|/)\S+|(\w+://|/|[A-Z]:\\)[^\n]*\.\w{2,4}|\S+\.txt", re.IGNORECASE)


def read_label_studio(task: Mapping[str, Any], omissions: Omissions) -> Iterator[Record]:
    # Target storage gets each annotation on its own, with the task inside it.
    if "result" in task and isinstance(task.get("task"), Mapping):
        task = {**task["task"], "annotations": [task]}
    if "data" not in task:
        raise InputError("Label Studio's JSON-MIN export has no relations. Export as JSON.")
    # An export always has the key. A file without it is one of predictions, made for import.
    attempts = next((task[key] or [] for key in ("annotations", "completions", "predictions") if key in task), [])
    finished = [attempt for attempt in attempts if not attempt.get("was_cancelled")]
    omissions["cancelled annotations"] += len(attempts) - len(finished)
    if not finished:
        omissions["tasks that nobody annotated"] += not attempts
        return
    omissions["further annotations of a task (the ground truth, or else the latest, is kept)"] += len(finished) - 1
    chosen = max(reversed(finished), key=lambda a: (bool(a.get("ground_truth")), a.get("updated_at") or ""))

    results, data = Results(chosen["result"], omissions), task["data"]
    text = _task_text(data, results.regions)
    if _LOCATION.fullmatch(text.strip()):
        values = [region["value"] for region in results.regions]
        if not values:
            omissions["tasks that hold an address in place of a text"] += 1
            return
        if any(value.get("text") != text[value["start"] : value["end"]] for value in values):
            raise InputError(
                f'the text is not in the export, only its address {text!r}, as the project has valueType="url". '
                "Replace the address in each task's 'data' with the content of that file."
            )
    draft = Draft(text, omissions, id=data["id"] if data.get("id") is not None else task.get("id"))
    results.add_to(draft)
    yield draft.finish()


def _task_text(data: Mapping[str, Any], regions: list[Mapping[str, Any]]) -> str:
    """The export does not say which field was shown. It is the one that holds the labelled words."""
    if len({region.get("to_name") for region in regions}) > 1:
        raise InputError("the task has labels on several texts, and a record holds one")
    texts = {name: value for name, value in data.items() if isinstance(value, str)}
    if not texts:
        raise InputError("the task's 'data' has no text")
    words = [word for region in regions for word in (region["value"].get("text") or "").replace("\\n", " ").split()]
    holding = {name: text for name, text in texts.items() if all(word in text for word in words)}
    for name in (regions[0].get("to_name") if regions else None), "text":
        if name in (holding or texts):
            return texts[name]
    if regions and not (words and holding):
        # Label Studio leaves the labelled words out for a text that it loads from an address.
        holding = {name: text for name, text in texts.items() if _LOCATION.fullmatch(text) and ".txt" in text}
    return max((holding or texts).values(), key=len)

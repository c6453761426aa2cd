"""Writes the model card, and sends a checkpoint to the Hub."""

import html
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import CommitInfo, HfApi
from transformers import Pipeline

from .configuration_mrc_ere import TASK
from .records_mrc_ere import Record
from .schema_mrc_ere import Schema

# Written for the card, so that it quotes no training text.
EXAMPLES = (
    "Mira Holt, who lives in Denver, is a spokeswoman for Norvane Corp.",
    "Kestrel Airways is based in Halifax, Canada.",
)


def write_card(extract: Pipeline, folder: str | Path, name: str, examples: Sequence[str] = EXAMPLES) -> None:
    """Write README.md with the schema, the validation scores, and what the model extracts from `examples`."""
    config, schema = extract.model.config, extract.model.questionnaire.schema
    records = extract(list(examples))
    found = [[(_in_words(r), r["score"]) for r in record["relations"]] for record in records]
    metadata: dict[str, Any] = {
        "library_name": "transformers",
        "pipeline_tag": "other",
        "tags": [TASK, "mrc-ere"],
        "widget": [
            {"text": text, "output": [{"label": triple, "score": round(score, 3)} for triple, score in triples]}
            for text, triples in zip(examples, found, strict=True)
        ],
    }
    if config.license:
        metadata["license"] = config.license
    if config.languages:
        metadata["language"] = config.languages
    if "/" in config.base_encoder:
        metadata["base_model"] = config.base_encoder
    sections = [
        f"---\n{yaml.safe_dump(metadata, allow_unicode=True, sort_keys=False)}---",
        f"# {_escape(name)}",
        "Extracts entities and (head, relation, tail) triples by asking questions of a text. "
        f"It is an mrc-ere model with the `{config.reader}` reader on {_escape(config.base_encoder)}.",
        "```python\nfrom transformers import pipeline\n\n"
        f'extract = pipeline("{TASK}", model={name!r}, trust_remote_code=True)\nextract("Your text")\n```',
        *_schema_sections(schema),
        "## Examples",
        _table(
            ["Text", "Triples"],
            [[text, "; ".join(t for t, _ in triples) or "none"] for text, triples in zip(examples, found, strict=True)],
        ),
        *_score_sections(config.validation_scores, config.threshold),
    ]
    Path(folder, "README.md").write_text("\n\n".join(sections) + "\n", encoding="utf-8")


def _in_words(relation: Record) -> str:
    """A triple with its status and qualifiers, so that a former or planned fact never reads as a plain one."""
    details = [relation["status"]] if relation.get("status") else []
    details += [f"{name}: {span['text']}" for name, span in (relation.get("qualifiers") or {}).items()]
    triple = f"{relation['head']['text']} → {relation['label']} → {relation['tail']['text']}"
    return f"{triple} ({', '.join(details)})" if details else triple


def _schema_sections(schema: Schema) -> list[str]:
    def types(labels: Sequence[str | None]) -> str:
        return ", ".join(label or "any phrase" for label in labels)

    entities, relations = schema.entities.items(), schema.relations.items()
    sections = [
        "## Schema",
        _table(["Entity type", "Asked as"], [[label, entity.questions[0]] for label, entity in entities]),
        _table(
            ["Relation", "Head", "Tail", "Asked as"],
            [[label, types(r.head), types(r.tail), r.questions[0]] for label, r in relations],
        ),
    ]
    if references := [[label, e.reference_questions[0]] for label, e in entities if e.reference_questions]:
        sections += [
            'Words such as "she" or "the company" are found for these types, and linked to the name that they mean.',
            _table(["References to", "Asked as"], references),
        ]
    rows = [[label, ", ".join(r.statuses), ", ".join(r.qualifiers)] for label, r in relations]
    if follow_ups := [row for row in rows if any(row[1:])]:
        sections += [
            "A triple of these relations gets one of its statuses, and each qualifier that the text states.",
            _table(["Relation", "Statuses", "Qualifiers"], follow_ups),
        ]
    return sections


def _score_sections(scores: dict[str, dict[str, float]], threshold: float) -> list[str]:
    """Only the measures that the validation data could support are in `scores`."""
    kinds = {kind: scores[kind] for kind in ("entities", "relations") if kind in scores}
    if not kinds:
        return []
    measures = [m for m in ("precision", "recall", "f1") if any(m in row for row in kinds.values())]
    rows = [[kind, *(f"{100 * row[m]:.1f}" if m in row else "" for m in measures)] for kind, row in kinds.items()]
    is_partial = any("f1" not in row for row in kinds.values())
    sections = [
        "## Scores",
        f"{'Micro' if is_partial else 'Strict micro'} scores on the validation data, at the threshold {threshold:.2f}. "
        "That data also guided training, so expect somewhat less on new text.",
        _table(["", *measures], rows),
    ]
    if is_partial:
        sections.append("The data lists only some of what its texts hold. It cannot show how many results are wrong.")
    if "relations" not in kinds:
        sections.append("The data has no relations, so they were not scored.")
    if follow_ups := scores.get("follow_ups"):
        names = {"status_accuracy": "status accuracy", "qualifier_f1": "qualifier F1"}
        shown = ", ".join(f"{names[key]} {100 * follow_ups[key]:.1f}" for key in names if key in follow_ups)
        sections.append(f"Over the relations that were found: {shown}.")
    return sections


def push_model(
    extract: Pipeline,
    repo_id: str,
    *,
    examples: Sequence[str] = EXAMPLES,
    private: bool | None = None,
    token: str | None = None,
    revision: str | None = None,
    commit_message: str | None = "Upload model",
    commit_description: str | None = None,
    create_pr: bool = False,
) -> CommitInfo:
    """Upload a fresh save of the model and its card. No other file is read, so no data can go along."""
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision and not revision.startswith("refs/pr/"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        extract.save_pretrained(folder)
        write_card(extract, folder, repo_id, examples)
        return api.upload_folder(
            repo_id=repo_id,
            folder_path=folder,
            revision=revision,
            commit_message=commit_message,
            commit_description=commit_description,
            create_pr=create_pr,
        )


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *([_escape(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _escape(text: str) -> str:
    return re.sub(r"([\\`*_|\[\]])", r"\\\1", html.escape(" ".join(text.split()), quote=False))

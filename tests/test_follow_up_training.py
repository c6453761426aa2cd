"""References, statuses and qualifiers in the trainer, its reports and its scores."""

import json
import random
import re
from pathlib import Path

import pytest
import yaml
from samples import span, triples, write_jsonl
from test_linking import TEXT, story
from transformers import set_seed

import mrc_ere
from mrc_ere import MrcEreTrainer, MrcEreTrainingArguments, new_model
from mrc_ere.data_scripts import build_dataset, read_annotations

STORIES = [story(random.Random(seed)) for seed in range(120)]


@pytest.fixture(scope="module")
def trained(encoder, tmp_path_factory):
    """Trained in Python, with nothing said about the linker."""
    folder = tmp_path_factory.mktemp("follow_ups")
    set_seed(0)
    model = new_model(STORIES, encoder, head_size=48)
    rates = {"learning_rate": 2e-3, "head_learning_rate": 5e-3}
    args = MrcEreTrainingArguments(folder, num_train_epochs=8, eval_delay=8, use_cpu=True, bf16=False, **rates)
    rows = build_dataset(STORIES, model)[0]
    trainer = MrcEreTrainer(model, args, train_dataset=rows, eval_dataset=STORIES[:20], card_examples=[TEXT])
    trainer.train()
    trainer.save_model()
    trainer.create_model_card()
    return folder


def test_the_trainer_teaches_the_linker(trained):
    record = mrc_ere.load(trained, "fp32")(TEXT)
    before = mrc_ere.load(next(trained.glob("checkpoint-*")), "fp32")(TEXT, threshold=0)
    assert triples(record) == {("Ana", "works_for", "Altix")}
    assert record["relations"][0]["score"] > 1.2 * max((r["score"] for r in before["relations"]), default=0)


def test_the_model_is_saved_and_pushed_once_with_its_linker(run, tiny_flags, monkeypatch, tmp_path):
    events, save = [], MrcEreTrainer._save
    monkeypatch.setattr("mrc_ere.training.trainer.train_linker", lambda _, records, seed: events.append(len(records)))
    monkeypatch.setattr(MrcEreTrainer, "init_hf_repo", lambda *_, **__: None)
    monkeypatch.setattr(MrcEreTrainer, "push_to_hub", lambda *_, **__: events.append("push"))
    monkeypatch.setattr(MrcEreTrainer, "_save", lambda *args: (events.append("save"), save(*args)))
    flags = ["--train_file", write_jsonl(tmp_path / "data.jsonl", STORIES[:8]), "--eval_strategy", "no"]
    flags += ["--push_to_hub", "--hub_model_id", "me/model", "--hub_token", "test", "--max_steps", 1]
    assert run("train", *tiny_flags, *flags, "--output_dir", tmp_path / "model")[0] == 0
    with_references = sum(bool(record["references"]) for record in STORIES[:8])
    # The first save is the epoch's checkpoint.
    assert events == ["save", with_references, "save", "push"]


def test_the_card_shows_references_follow_ups_and_their_scores(trained):
    card = (trained / "README.md").read_text()
    assert "| person | Which words stand for a person without naming it? |" in card
    assert "| works\\_for | current, former | place |" in card
    assert "Ana → works\\_for → Altix (current)" in card
    assert "status accuracy 100.0, qualifier F1 100.0" in card


def test_evaluate_scores_references_as_they_stand_and_shows_follow_ups(run, trained, tmp_path):
    text = "She works for Altix in Lima."
    she, altix, lima = span(text, "She", "person"), span(text, "Altix", "company"), span(text, "Lima", "city")
    relation = {"head": she, "label": "works_for", "tail": altix, "status": "former", "qualifiers": {"place": lima}}
    unnamed = {"text": text, "entities": [altix, lima], "references": [she], "relations": [relation]}
    resolved = mrc_ere.load(trained, "fp32")(TEXT)
    gold = write_jsonl(tmp_path / "gold.jsonl", [unnamed, resolved])
    scores = json.loads(run("evaluate", gold, "--model", trained, "--json")[1])
    assert scores["relations"]["f1"] == scores["relations_by_text"]["f1"] == 1
    assert scores["follow_ups"] == {"status_accuracy": 0.5, "qualifier_f1": 1}
    assert run("score", gold, gold)[1].split()[-6:] == ["status", "accuracy", "100.0", "qualifier", "F1", "100.0"]


def test_follow_ups_that_training_cannot_represent_are_counted(encoder):
    text = "Ana works for Altix in Lima. Oslo is far."
    ana, altix = span(text, "Ana", "person"), span(text, "Altix", "company")
    lima, oslo = span(text, "Lima", "city"), span(text, "Oslo", "city")

    def record(*details):
        relations = [{"head": ana, "label": "works_for", "tail": altix, **own} for own in details]
        return {"text": text, "entities": [ana, altix, lima, oslo], "relations": relations}

    records = [
        record({"status": "former", "qualifiers": {"place": lima}}),
        record({"status": "rumoured", "qualifiers": {"place": oslo, "pay": lima}}),
        record({"status": "former", "qualifiers": {"place": lima}}, {"status": "current"}),
        record({"qualifiers": {"place": ana}}),
        record({"qualifiers": {"place": altix}}),
        record({"label": "owns", "status": "former", "qualifiers": {"place": lima}}),
    ]
    declared = {"statuses": ["current", "former"], "qualifiers": {"place": {"types": ["city", "company"]}}}
    model = new_model(records, encoder, {"relations": {"works_for": declared}}, window_sentences=1, head_size=16)
    dataset, coverage = build_dataset(records, model)
    assert "3 of 5 statuses cannot be represented" in str(coverage)
    assert "6 of 7 qualifiers cannot be represented" in str(coverage)
    assert (len(coverage.lost["statuses"]), len(coverage.lost["qualifiers"])) == (3, 6)
    assert [d["status"] for row in dataset for d in row["details"] if d["status"]] == ["former", "current"]


def test_the_manuals_record_and_schema_train_what_it_says(encoder, tmp_path):
    manual = (Path(__file__).parents[1] / "docs/training.md").read_text(encoding="utf-8")
    section = manual[manual.index("## References, statuses") : manual.index("## Scoring")]
    record, schema = re.findall(r"(?s)```(?:json|yaml)\n(.*?)```", section)
    records = read_annotations(write_jsonl(tmp_path / "data.jsonl", [json.loads(record)]))
    model = new_model(records, encoder, yaml.safe_load(schema), head_size=16)
    dataset, coverage = build_dataset(records, model)
    assert "cannot" not in str(coverage) and model.linker and model.linking_records == records
    (details,) = dataset[1]["details"]
    assert (details["head"]["text"], details["status"]) == ("She", "former")
    assert [(q["name"], q["answers"][0]["text"]) for q in details["qualifiers"]] == [("until", "2019")]

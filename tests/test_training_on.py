"""Training on from a checkpoint, which keeps its labels, and distilling one."""

import json
import random
import re

import numpy as np
import pytest
from samples import MIRA, annotate, make_encoder, make_records, triples, write_jsonl

import mrc_ere
from mrc_ere import RelationExtractionPipeline, new_model
from mrc_ere.apps.cli import main
from mrc_ere.decoding_mrc_ere import SINGLE, Kind, decode_entities
from mrc_ere.default_model import rehearsal_texts
from mrc_ere.training import inheritance

READ, OFFICES = "Ana read about Altix.", "Altix has offices in Oslo and Lima."


@pytest.fixture(autouse=True)
def rehearse_texts_that_the_tiny_model_can_read(monkeypatch):
    monkeypatch.setattr(inheritance, "rehearsal_texts", lambda: [r["text"] for r in make_records(80, seed=1)])


def reading(count):
    draw = random.Random(0)
    return [annotate("<person> read about <company>.", [(0, "reads", 1)], draw) for _ in range(count)]


def train_on(checkpoint, tiny_flags, folder, records, *flags):
    data = ["--train_file", write_jsonl(folder / "data.jsonl", records), "--output_dir", str(folder / "model")]
    main(["train", *tiny_flags, "--model_name_or_path", str(checkpoint), *data, "--num_train_epochs", "30", *flags])
    return mrc_ere.load(folder / "model", "fp32")


def test_a_new_relation_is_learned_beside_the_earlier_ones(checkpoint, extract, tiny_flags, tmp_path):
    learned = train_on(checkpoint, tiny_flags, tmp_path, reading(16))
    assert triples(learned(READ)) == {("Ana", "reads", "Altix")}
    texts = [record["text"] for record in make_records(24, seed=2) if " read " not in record["text"]]
    assert list(map(triples, learned(texts))) == list(map(triples, extract(texts)))


def test_the_earlier_labels_can_be_dropped(checkpoint):
    schema = new_model(reading(4), checkpoint, keep_labels=False).questionnaire.schema
    assert (list(schema.entities), list(schema.relations)) == (["company", "person"], ["reads"])


def test_where_training_chose_the_start_its_labels_come_on_request():
    model = new_model(make_records(1))
    extract, text = (
        RelationExtractionPipeline(model, precision="fp32"),
        "Mira Holt works for Norvane and lives in Oslo.",
    )
    assert triples(extract(text)) == {("Mira Holt", "works_for", "Norvane")}
    assert {entity["label"] for entity in extract(text)["entities"]} <= {"person", "company"}
    assert triples(extract(text, schema={"relations": ["lives in"]})) == {("Mira Holt", "lives in", "Oslo")}


def test_a_triple_that_was_struck_out_is_taught_as_false(checkpoint):
    corrected = [{**r, "relations": [t for t in r["relations"] if t["label"] != "founded"]} for r in make_records(16)]
    assert "founded" not in new_model(corrected, checkpoint).inheritance.unannotated


def test_a_label_that_nobody_looked_for_is_rehearsed_on_the_new_texts(checkpoint):
    unlabelled = [{**record, "relations": []} for record in make_records(16, seed=3)]
    kept = new_model(reading(4) + unlabelled, checkpoint).inheritance
    assert {"founded", "works_for"} <= set(kept.unannotated)
    (rehearsed,) = (r for r in kept.rehearsal if r["text"] == unlabelled[0]["text"] and "person" in r["unannotated"])
    assert triples(rehearsed) == triples(make_records(1, seed=3)[0])


def test_a_renamed_label_keeps_its_place_in_the_earlier_relations(checkpoint):
    model = new_model(json.loads(json.dumps(reading(4)).replace("person", "PER")), checkpoint)
    assert "person" not in model.questionnaire.schema.entities
    (relation,) = RelationExtractionPipeline(model)(MIRA, schema={"relations": ["works_for"]})["relations"]
    assert relation["head"]["label"] == "PER"


def test_a_narrower_type_has_the_relations_of_the_type_that_holds_it(checkpoint, tiny_flags, tmp_path):
    records = json.loads(json.dumps(reading(16)).replace("company", "airline"))
    learned = train_on(checkpoint, tiny_flags, tmp_path, records)
    assert learned.model.config.wider_types == {"airline": "company"}
    assert [relation["tail"]["label"] for relation in learned(READ)["relations"]] == ["airline"]
    assert triples(learned(MIRA)) == {("Mira Holt", "works_for", "Norvane")}
    wide = learned(READ, schema={"entities": ["company"], "relations": []})["entities"]
    assert [(entity["text"], entity["label"]) for entity in wide] == [("Altix", "company")]


def test_a_kind_of_lower_rank_takes_a_word_from_a_surer_one(extract):
    window, odds = extract.model.window_builder.whole("Altix Oslo"), np.full((1, 2, 2, 5), -5.0, dtype=np.float32)
    odds[..., 0], odds[0, 0, :, SINGLE], odds[0, 1, 0, SINGLE] = 0, 9, 1
    for rank, labels in (0, ["wide", "wide"]), (-1, ["narrow", "wide"]):
        found = decode_entities([window], odds, [Kind("wide", 0, False), Kind("narrow", 1, False, rank)], nested=False)
        assert [entity.span.label for _, entity in sorted(found, key=lambda pair: pair[0])] == labels


def test_the_rehearsed_texts_have_no_markup():
    texts = rehearsal_texts()
    assert len(texts) > 2000 and not [text for text in texts if re.search(r"\|\w+]|::|^#", text)]


def test_a_student_learns_from_its_teacher_on_text_without_labels(checkpoint, extract, tiny_flags, tmp_path):
    unlabelled = [{"text": r["text"], "entities": [], "relations": [], "complete": False} for r in make_records(240)]
    data = write_jsonl(tmp_path / "data.jsonl", unlabelled + make_records(1))
    flags = ["--teacher", str(checkpoint), "--train_file", data, "--eval_strategy", "no", "--num_train_epochs", "12"]
    main(["train", *tiny_flags, *flags, "--head_learning_rate", "0", "--output_dir", str(tmp_path / "student")])
    student = mrc_ere.load(tmp_path / "student", "fp32")
    assert list(map(triples, student([MIRA, OFFICES]))) == list(map(triples, extract([MIRA, OFFICES])))


def test_a_student_needs_its_teachers_vocabulary(run, checkpoint, train_file, tmp_path):
    flags = ["--teacher", checkpoint, "--train_file", train_file, "--output_dir", tmp_path / "student"]
    status, _, errors = run("train", *flags, "--model_name_or_path", make_encoder(tmp_path / "other", "roberta"))
    assert status and "vocabulary" in errors


def test_training_measures_int8_and_auto_passes_it_over_where_it_costs(checkpoint, tiny_flags, tmp_path, monkeypatch):
    monkeypatch.setattr("mrc_ere.runtime_mrc_ere._MIN_WEIGHTS_FOR_INT8", 0)
    flags = ["--validation_file", write_jsonl(tmp_path / "dev.jsonl", make_records(96, seed=4)), "--lora_rank", "2"]
    model = train_on(checkpoint, tiny_flags, tmp_path, make_records(8), *flags, "--max_steps", "1").model
    assert abs(model.config.int8_cost) < 0.005 and RelationExtractionPipeline(model).precision == "int8"
    model.config.int8_cost = 0.006
    assert RelationExtractionPipeline(model).precision != "int8"

"""No score is reported that the data cannot support."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import make_records, write_jsonl

from mrc_ere.data_scripts import hold_out, infer_schema
from mrc_ere.training.metrics import compute_metrics, epoch_metric

CLAIM = re.compile(r"(?i)(?<!mixed )precision|f1|strict")
COMPLETE = make_records(16, seed=2)
PARTIAL = [{**record, "complete": False} for record in COMPLETE]
UNRELATED = [record for record in COMPLETE if not record["relations"]]


@pytest.fixture
def train(run, tiny_flags, checkpoint, tmp_path):
    """Go on from the trained model, so that two short epochs already find something."""

    def train(validation, *flags):
        files = ["--train_file", write_jsonl(tmp_path / "train.jsonl", COMPLETE), "--output_dir", tmp_path / "model"]
        files += ["--validation_file", write_jsonl(tmp_path / "validation.jsonl", validation)]
        return run("train", *tiny_flags, "--model_name_or_path", checkpoint, "--num_train_epochs", 2, *files, *flags)

    return train


def test_partial_validation_data_claims_no_precision_anywhere(train, run, tmp_path):
    status, log, errors = train(PARTIAL)
    model = tmp_path / "model"
    assert status == 0 and "relation_mrr chooses the epoch" in errors
    results, state = (model / "all_results.json").read_text(), (model / "checkpoint-4/trainer_state.json").read_text()
    card = (model / "README.md").read_text()
    for text in log, results, card, (model / "config.json").read_text(), run("gather", model, "--json")[1]:
        assert "recall" in text and not CLAIM.search(text)
    assert json.loads(state)["best_metric"] == json.loads(results)["eval_relation_mrr"] > 0.5
    assert "cannot show how many results are wrong" in card


def test_validation_data_without_relations_gives_no_blended_score_and_chooses_no_epoch(train, tmp_path):
    status, _, errors = train(UNRELATED)
    model = tmp_path / "model"
    results = json.loads((model / "all_results.json").read_text())
    assert status == 0 and "the last epoch is kept" in errors
    assert [name for name in results if "f1" in name or "relation" in name] == ["eval_entity_f1"]
    assert (model / "model.safetensors").read_bytes() == (model / "checkpoint-4/model.safetensors").read_bytes()
    assert "no relations, so they were not scored" in (model / "README.md").read_text()


def test_a_metric_that_the_data_cannot_give_is_refused_before_training(train, tmp_path):
    status, _, errors = train(PARTIAL, "--metric_for_best_model", "relation_precision")
    assert status == 1 and "cannot give the metric 'relation_precision'" in errors
    assert not list(tmp_path.glob("model/checkpoint-*"))


@pytest.mark.parametrize(
    ("gold", "expected"),
    [
        (COMPLETE, "f1"),
        (COMPLETE + PARTIAL[:2], "f1"),
        (COMPLETE[:2] + PARTIAL, "relation_mrr"),
        (UNRELATED + PARTIAL, "relation_mrr"),
        (UNRELATED, None),
    ],
)
def test_the_epoch_is_chosen_on_what_most_of_the_data_supports(gold, expected):
    assert epoch_metric(gold, infer_schema(COMPLETE)) == expected


def test_a_model_of_entities_alone_keeps_its_f1():
    assert compute_metrics(UNRELATED, UNRELATED, infer_schema(UNRELATED))["f1"] == 1


@pytest.mark.parametrize("command", ["evaluate", "score"])
def test_the_commands_show_recall_alone_for_partial_gold(run, checkpoint, tmp_path, command):
    gold = write_jsonl(tmp_path / "gold.jsonl", PARTIAL)
    arguments = [command, gold, *(["--model", checkpoint] if command == "evaluate" else [gold])]
    _, table, errors = run(*arguments)
    assert re.search(r"relations, strict +- +100\.0 +- +\d+ +-\n", table) and "%" not in table
    assert "only recall is known" in errors
    (tmp_path / "scores.json").write_text(run(*arguments, "--json")[1])
    (gathered,) = json.loads(run("gather", tmp_path / "scores.json", "--json")[1])
    assert list(gathered["entities"]) == list(gathered["relations"]) == ["recall"]


@given(st.lists(st.sampled_from([None, None, None, "often", "often", "rare"]), min_size=2, max_size=30))
def test_hold_out_leaves_each_label_to_training_and_a_relation_to_validation(labels):
    records = [{"text": str(n), "relations": [{"label": label}] * bool(label)} for n, label in enumerate(labels)]
    train, validation = ([labels[int(record["text"])] for record in part] for part in hold_out(records))
    assert train and validation and len(train) + len(validation) == len(labels)
    if len(labels) > 4:
        assert set(train) - {None} == set(labels) - {None}
    if labels.count("often") > 2:
        assert any(validation)


def test_the_commands_read_gold_in_its_encoding_and_spelling(run, checkpoint, tmp_path):
    text = "Ana works for Altix. Voilà."
    rows = f"sentence,head,head_type,relation,tail,tail_type\n{text},Ana,PERSON,Works-For,Altix,Company\n"
    gold, predicted = tmp_path / "gold.csv", tmp_path / "predicted.jsonl"
    gold.write_text(rows, encoding="cp1252")
    run("extract", "--text", text, "--model", checkpoint, "--output", predicted)
    for command in ["evaluate", gold, "--model", checkpoint], ["score", gold, predicted]:
        _, output, errors = run(*command, "--encoding", "cp1252", "--json")
        assert json.loads(output)["relations"]["recall"] == 1 and "not asked" not in errors


def test_evaluate_says_which_texts_it_turns_away(run, extract, tmp_path):
    extract.save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"languages": ["en"]}))
    german = "Ana arbeitet seit vielen Jahren für die Firma Altix und wohnt mit ihren Kindern in der Nähe von Oslo."
    gold = write_jsonl(tmp_path / "gold.jsonl", [COMPLETE[0], {"text": german, "entities": [], "relations": []}])
    assert re.search("1 of 2 texts were not read.*in German", run("evaluate", gold, "--model", tmp_path)[2])
    assert "not read" not in run("evaluate", gold, "--model", tmp_path, "--any-language")[2]

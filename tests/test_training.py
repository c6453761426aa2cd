import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import datasets
import pytest
import torch
from safetensors.torch import load_file
from samples import NAMES, make_records, span, triples, write_jsonl
from transformers import TrainingArguments, set_seed

import mrc_ere
from mrc_ere import MrcEreTrainer, MrcEreTrainingArguments, RelationExtractionPipeline, new_model
from mrc_ere.apps.training_flags import parse_arguments
from mrc_ere.data_scripts import Omissions, build_dataset
from mrc_ere.default_model import load_default_model
from mrc_ere.recipes import bundled_recipes, read_recipe
from mrc_ere.runtime_mrc_ere import fastest_precision
from mrc_ere.storage.files import Row
from mrc_ere.training.collator import QuestionCollator
from mrc_ere.training.lora import add_lora, bundle
from mrc_ere.training.preparation import default_start, read_splits

ROOT = Path(__file__).parents[1]


def read(folder, name):
    return json.loads(Path(folder, name).read_text())


def assert_same_weights(left, right, tolerance=1e-6):
    left, right = (load_file(Path(folder, "model.safetensors")) for folder in (left, right))
    torch.testing.assert_close(left, right, atol=tolerance, rtol=0)


def test_the_best_epoch_is_kept_with_its_wording_weights(checkpoint):
    state = read(max(checkpoint.glob("checkpoint-*"), key=os.path.getmtime), "trainer_state.json")
    assert_same_weights(checkpoint, state["best_model_checkpoint"])
    weights = read(checkpoint, "config.json")["wording_weights"]
    assert weights == read(state["best_model_checkpoint"], "config.json")["wording_weights"]
    assert weights["Which person is mentioned?"] == pytest.approx(3 * torch.sigmoid(torch.tensor(1.0)).item(), abs=0.05)


def test_short_epochs_are_not_all_evaluated(run, tiny_flags, tmp_path):
    data = write_jsonl(tmp_path / "data.jsonl", make_records(8))
    assert run("train", *tiny_flags, "--train_file", data, "--output_dir", tmp_path)[0] == 0
    history = read(tmp_path / "checkpoint-60", "trainer_state.json")["log_history"]
    assert [entry["epoch"] for entry in history if "eval_f1" in entry] == [43, 60]


def test_a_few_validation_sentences_choose_only_among_the_last_epochs(run, tiny_flags, tmp_path):
    data = write_jsonl(tmp_path / "data.jsonl", make_records(40))
    assert run("train", *tiny_flags, "--train_file", data, "--output_dir", tmp_path, "--frozen_layers", 1)[0] == 0
    history = read(max(tmp_path.glob("checkpoint-*"), key=os.path.getmtime), "trainer_state.json")["log_history"]
    assert [entry["epoch"] for entry in history if "eval_f1" in entry] == [45, 54, 60]

    trained, start = (load_file(Path(folder, "model.safetensors")) for folder in (tmp_path, tiny_flags[1]))
    moved = {name for name in start if "pooler" not in name and not start[name].equal(trained[f"encoder.{name}"])}
    assert moved and all(".layer.1." in name for name in moved)


def test_training_stops_early(run, train_flags, checkpoint, tmp_path):
    flags = ["--model_name_or_path", checkpoint, "--num_train_epochs", 30, "--early_stopping_patience", 1]
    assert run("train", *train_flags, *flags, "--output_dir", tmp_path)[0] == 0
    assert read(tmp_path, "all_results.json")["epoch"] < 6


def test_nested_entities_and_untyped_heads_are_learned(run, tiny_flags, tmp_path):
    records = []
    for city in "Oslo", "Lima", "Turin":
        for when in "yesterday", "last spring":
            text = f"{city} Labs opened {when}."
            company = span(text, f"{city} Labs", "company")
            relation = {"head": span(text, when, None), "label": "saw", "tail": company}
            records.append({"text": text, "entities": [span(text, city, "city"), company], "relations": [relation]})
    data = write_jsonl(tmp_path / "data.jsonl", records * 8)
    assert (
        run(
            "train",
            *tiny_flags,
            "--train_file",
            data,
            "--validation_file",
            data,
            "--output_dir",
            tmp_path,
            "--num_train_epochs",
            15,
        )[0]
        == 0
    )
    record = mrc_ere.load(tmp_path)("Lima Labs opened yesterday.")
    assert [entity["text"] for entity in record["entities"]] == ["Lima", "Lima Labs"]
    assert triples(record) == {("yesterday", "saw", "Lima Labs")} and record["relations"][0]["head"]["label"] is None


@pytest.mark.parametrize("lora_rank", [0, 4])
def test_a_resumed_run_ends_with_the_same_weights(run, train_flags, tmp_path, lora_rank):
    flags = [*train_flags, "--max_steps", 12, "--eval_strategy", "steps", "--eval_steps", 4, "--lora_rank", lora_rank]
    assert run("train", *flags, "--save_total_limit", 3, "--output_dir", tmp_path / "whole")[0] == 0
    shutil.copytree(tmp_path / "whole/checkpoint-4", tmp_path / "cut/checkpoint-4")
    (tmp_path / "cut/checkpoint-8").mkdir()
    assert run("train", *flags, "--output_dir", tmp_path / "cut", "--resume_from_checkpoint", "last")[0] == 0
    assert_same_weights(tmp_path / "whole/checkpoint-12", tmp_path / "cut/checkpoint-12")


def test_gradient_accumulation_equals_a_larger_batch(encoder, tmp_path):
    records = make_records(8)
    for name, size in ("one", 8), ("two", 4):
        set_seed(0)
        model = new_model(records, encoder, head_size=16)
        # Dropout and the drawing of wordings would differ between the runs.
        model.eval().train = lambda mode=True, model=model: model
        args = TrainingArguments(
            tmp_path / name,
            per_device_train_batch_size=size,
            gradient_accumulation_steps=8 // size,
            max_steps=1,
            optim="sgd",
            learning_rate=0.01,
            max_grad_norm=0,
            use_cpu=True,
        )
        collator = QuestionCollator(model.window_builder, model.questionnaire.types)
        trainer = MrcEreTrainer(model, args, train_dataset=build_dataset(records, model)[0], data_collator=collator)
        trainer.train()
        trainer.save_model()
    assert_same_weights(tmp_path / "one", tmp_path / "two")


def test_lora_checkpoints_hold_merged_weights_and_can_be_bundled(encoder, tmp_path):
    records = make_records(40)
    model = new_model(records, encoder, head_size=16)
    add_lora(model, 4)
    args = MrcEreTrainingArguments(
        tmp_path, max_steps=10, learning_rate=0.01, eval_strategy="no", use_cpu=True, bf16=False
    )
    trainer = MrcEreTrainer(model, args, train_dataset=build_dataset(records, model)[0])
    trainer.train()
    model.config.base_encoder = encoder
    trainer.save_model()
    bundle(tmp_path, tmp_path / "checkpoint-10")

    def scores(model):
        record = RelationExtractionPipeline(model, precision="fp32", device="cpu")(records[1], threshold=0)
        return [relation["score"] for relation in record["relations"]]

    merged = mrc_ere.load(tmp_path).model
    assert scores(merged) == pytest.approx(scores(model), abs=1e-5)
    assert scores(load_default_model(tmp_path / "checkpoint-10")) == pytest.approx(scores(model), abs=2e-3)
    name = "encoder.layer.0.output.dense.weight"
    assert not torch.equal(merged.encoder.state_dict()[name].cpu(), load_file(Path(encoder, "model.safetensors"))[name])


def test_two_processes_train_and_evaluate_every_record_once(train_flags, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    validation = write_jsonl(tmp_path / "validation.jsonl", make_records(9, seed=3))
    launch = [
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        "2",
        "--main_process_ip",
        "127.0.0.1",
    ]
    flags = [
        *train_flags,
        "--validation_file",
        validation,
        "--num_train_epochs",
        "2",
        "--per_device_train_batch_size",
        "2",
    ]
    subprocess.run(
        [sys.executable, *launch, "--main_process_port", port, ROOT / "train.py", *flags, "--output_dir", tmp_path],
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        check=True,
        timeout=300,
    )
    assert (tmp_path / "checkpoint-120/rng_state_1.pth").exists()
    model = mrc_ere.load(tmp_path).model
    alone = MrcEreTrainer(model, TrainingArguments(tmp_path, use_cpu=True)).evaluate(make_records(9, seed=3))
    assert alone["eval_f1"] == pytest.approx(read(tmp_path, "all_results.json")["eval_f1"]) and alone["eval_f1"] > 0


def test_what_a_partial_record_omits_stays_out_of_the_loss(extract):
    model, record = extract.model, make_records(1)[0]
    collate = QuestionCollator(model.window_builder, model.questionnaire.types)

    def loss(**fields):
        return model(**collate([build_dataset([{**record, **fields}, record], model)[0][0]])).loss.item()

    assert loss(entities=[], relations=[], complete=False) == 0
    assert loss(relations=[], complete=False) < loss() < loss(relations=[])


def test_a_table_with_one_pair_for_each_sentence_teaches_the_other_pairs_too(run, tiny_flags, tmp_path):
    rows = ["sentence,head,head_type,relation,tail,tail_type"]
    for index, record in enumerate(
        r for r in make_records(480) if " employs " in r["text"] or " offices " in r["text"]
    ):
        relation = record["relations"][index % 4 // 2]
        head, tail = relation["head"], relation["tail"]
        rows.append(
            ",".join(
                [
                    f"{index} " + record["text"],
                    head["text"],
                    head["label"],
                    relation["label"],
                    tail["text"],
                    tail["label"],
                ]
            )
        )
    (tmp_path / "data.csv").write_text("\n".join(rows))
    flags = ["--train_file", tmp_path / "data.csv", "--eval_strategy", "no", "--num_train_epochs", 12]
    assert run("train", *tiny_flags, *flags, "--output_dir", tmp_path)[0] == 0
    record = mrc_ere.load(tmp_path)("7 Altix employs Ana and Greta.")
    assert triples(record) == {("Ana", "works_for", "Altix"), ("Greta", "works_for", "Altix")}
    assert not {"employs", "and"} & {word for entity in record["entities"] for word in entity["text"].split()}


def test_a_checkpoint_moves_to_another_schema_from_a_data_set(run, tiny_flags, checkpoint, tmp_path):
    sentence = {
        "tokens": ["Ana", "visits", "Oslo"],
        "entities": [{"type": "Peop", "start": 0, "end": 1}, {"type": "Loc", "start": 2, "end": 3}],
        "relations": [{"type": "Visits", "head": 0, "tail": 1}],
    }
    for split in "train", "validation", "test":
        datasets.Dataset.from_list([sentence] * 16).to_parquet(tmp_path / f"set/{split}.parquet")
    flags = [
        "--model_name_or_path",
        checkpoint,
        "--dataset_name",
        tmp_path / "set",
        "--do_predict",
        "--num_train_epochs",
        20,
    ]
    assert run("train", *tiny_flags, *flags, "--output_dir", tmp_path / "model")[0] == 0
    assert read(tmp_path / "model", "all_results.json")["test_relation_f1"] == 1


def test_mixed_precision_turns_itself_on_where_the_hardware_has_it(run, encoder, train_file, tmp_path):
    assert MrcEreTrainingArguments(tmp_path, use_cpu=True).bf16 == (fastest_precision(torch.device("cpu")) == "bf16")
    flags = ["--model_name_or_path", encoder, "--train_file", train_file, "--max_steps", 2]
    assert run("train", *flags, "--output_dir", tmp_path)[0] == 0
    assert {weight.dtype for weight in load_file(tmp_path / "model.safetensors").values()} == {torch.float32}


def test_a_model_is_not_overwritten_unasked(run, train_flags, checkpoint):
    status, _, error = run("train", *train_flags, "--output_dir", checkpoint)
    assert status == 1 and "already holds a model" in error


@pytest.mark.parametrize("name", bundled_recipes())
def test_flags_override_each_recipe(name):
    data_args, model_args, args, _ = parse_arguments(["--recipe", name, "--seed", "5", "--model_name_or_path", "x"])
    assert (args.seed, model_args.model_name_or_path, data_args.schema) == (5, "x", read_recipe(name).get("schema"))


def test_the_default_start_follows_the_script_the_size_and_the_switches():
    assert "xlm" in default_start([{"text": "米拉在 Norvane 工作。"}])
    assert default_start(make_records(8), ["window_pieces"]) == "default"
    assert default_start(make_records(8), ["reader"]) == default_start(make_records(500)) == "FacebookAI/roberta-base"


@pytest.mark.parametrize(
    "pattern",
    [
        "{} werkt sinds vorig jaar bij Norvane en woont in Utrecht.",
        "{} arbeitet seit einem Jahr bei Norvane und wohnt in Bremen.",
    ],
)
def test_another_language_in_plain_ascii_gets_the_multilingual_start(pattern):
    records = [{"text": pattern.format(name), "entities": [], "relations": []} for name in NAMES["person"]]
    assert default_start(records) == "FacebookAI/xlm-roberta-base"


def test_the_papers_flags_have_a_group_of_their_own(run):
    others, papers = run("train", "--help-all")[1].split("for the papers:")
    flags = {"--reader", "--fusion_size", "--vote", "--tails", "--order", "--predictor", "--label_rows"}
    assert flags <= set(papers.split()) and not flags & set(others.split())
    assert "--train_file" in others and "--train_file" not in papers


def read_with(*flags):
    data_args, _, args, _ = parse_arguments([*map(str, flags), "--use_cpu"])
    return read_splits(data_args, args, Omissions())


def test_files_are_read_in_their_encoding_and_with_one_spelling_of_each_label(tmp_path):
    for name, label in ("train", "works_for"), ("dev", "Works-For"):
        row = f"Zoë works for Altix.,Zoë,{label},Altix"
        (tmp_path / f"{name}.csv").write_text(f"sentence,head,relation,tail\n{row}\n", encoding="cp1252")
    files = ["--train_file", tmp_path / "train.csv", "--validation_file", tmp_path / "dev.csv"]
    splits = read_with(*files, "--encoding", "cp1252")
    assert triples(splits["train"][0]) == triples(splits["validation"][0]) == {("Zoë", "works_for", "Altix")}
    with pytest.raises(mrc_ere.InputError, match="unknown encoding 'ansi-ish'"):
        read_with(*files, "--encoding", "ansi-ish")


def test_only_the_needed_splits_of_a_data_sets_revision_are_read(monkeypatch):
    def read_hub_splits(name, config, revision):
        assert (name, config, revision) == ("owner/set", None, "v2")
        good, unreadable = [Row("row", record) for record in make_records(16)], [Row("row", "no record")]
        return {"train_distant": unreadable, "train_annotated": good, "validation": good, "test": unreadable}

    monkeypatch.setattr("mrc_ere.data_scripts.annotations.read_hub_splits", read_hub_splits)
    assert list(read_with("--dataset_name", "owner/set", "--dataset_revision", "v2")) == ["train", "validation"]


def test_the_trainer_alone_rotates_only_its_own_checkpoints(encoder, tmp_path):
    (tmp_path / "checkpoint-2024-notes").mkdir()
    (tmp_path / "checkpoint-1").mkdir()
    (tmp_path / "checkpoint-1/mine.txt").write_text("mine")
    model = new_model(make_records(8), encoder, head_size=16)
    args = TrainingArguments(tmp_path, max_steps=4, save_steps=2, save_total_limit=1, use_cpu=True)
    MrcEreTrainer(model, args, train_dataset=build_dataset(make_records(8), model)[0]).train()
    assert {path.name.removeprefix("checkpoint-") for path in tmp_path.iterdir()} == {"1", "2024-notes", "4"}


def test_a_misspelt_flag_is_named(run):
    assert "Did you mean '--train_file'" in run("train", "--train-files", "x")[2]

import datetime
import json
import shutil
import subprocess
import sys

import datasets
import pytest
from samples import MIRA, make_records, span, triples, write_jsonl

FACT = {("Mira Holt", "works_for", "Norvane")}


@pytest.fixture
def extract_from(run, checkpoint):
    def extract_from(*arguments):
        status, out, error = run("extract", "--model", checkpoint, *arguments)
        return status, [json.loads(line) for line in out.splitlines()], error

    return extract_from


def test_commands_without_a_model_import_no_heavy_library(tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", make_records(2))
    for arguments in ["--help"], ["train", "--help"], ["score", source, source], ["convert", source, "--format", "ttl"]:
        result = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "mrc_ere", *arguments],
            capture_output=True,
            text=True,
            check=True,
        )
        assert result.stdout and not {"torch", "transformers", "datasets"} & set(result.stderr.split())


def test_texts_files_and_folders_keep_their_order_ids_and_fields(extract_from, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.TXT").write_bytes(f"\ufeffHi.\r\n{MIRA}".encode())
    write_jsonl(tmp_path / "b.jsonl", [{"id": 5, "text": MIRA, "year": 1, "entities": []}])
    (tmp_path / "c.png").write_text("")
    (tmp_path / "sub/d.md").write_text(MIRA)
    status, records, error = extract_from(tmp_path, "--text", MIRA)
    assert status == 0 and [record.get("id") for record in records] == [None, "a.TXT", 5, "sub/d.md"]
    assert all(triples(record) == FACT for record in records) and records[2]["year"] == 1
    assert records[1]["entities"][0]["start"] == 5 and "skipped" in error and "c.png" in error


def test_a_named_column_of_csv_or_parquet(extract_from, tmp_path):
    (tmp_path / "a.csv").write_text(f"Report\n\nID;Body;text\n7;{MIRA};x\n;;\n")
    datasets.Dataset.from_list([{"body": MIRA, "day": datetime.date(2024, 5, 1), "n": float("nan")}]).to_parquet(
        tmp_path / "b.parquet"
    )
    status, (first, second), _ = extract_from(tmp_path, "--text-column", "body")
    assert status == 0 and triples(first) == triples(second) == FACT
    assert (first["id"], first["original_text"], second["day"], second["n"]) == ("7", "x", "2024-05-01", None)


@pytest.mark.parametrize("content", [f"[News] {MIRA}", json.dumps({"text": f"[News] {MIRA}"})])
def test_stdin_is_text_or_json_lines(checkpoint, content):
    command = [sys.executable, "-m", "mrc_ere", "extract", "-", "--model", checkpoint]
    result = subprocess.run(command, input=content, capture_output=True, text=True, check=True)
    assert json.loads(result.stdout)["text"] == f"[News] {MIRA}" and not result.stderr


def test_a_bad_input_leaves_an_error_record_in_its_place(extract_from, tmp_path):
    (tmp_path / "a.jsonl").write_text(f'{{"text": "cut\n{{"id": 2, "text": null}}\n{json.dumps({"text": MIRA})}\n')
    (tmp_path / "b.txt").write_bytes("café".encode("latin-1"))
    status, _, error = extract_from(tmp_path, "--output", tmp_path / "out.jsonl")
    records = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert status == 1 and "a.jsonl, line 1: not valid JSON" in error and "b.txt, line 1: not UTF-8" in error
    assert [(r.get("id"), "error" in r) for r in records] == [(None, True), (2, True), (None, False), ("b.txt", True)]
    assert not list(tmp_path.glob("*.partial"))


def test_a_text_in_another_language_is_reported_like_an_unreadable_one(run, checkpoint, tmp_path):
    model = shutil.copytree(checkpoint, tmp_path / "model", ignore=shutil.ignore_patterns("checkpoint-*"))
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps({**config, "languages": ["en"]}))
    rows = [{"id": "de", "text": "Mira Holt arbeitet seit 2019 bei Norvane in Hamburg."}, {"id": "en", "text": MIRA}]
    flags = ["extract", write_jsonl(tmp_path / "a.jsonl", rows), "--model", model, "--precision", "fp32"]
    status, out, error = run(*flags)
    assert status == 1 and "input 1 (de): the text is in German" in error and "1 of the inputs" in error
    assert [triples(json.loads(line)) for line in out.splitlines()] == [set(), FACT]
    assert run(*flags, "--any-language")[0] == 0


def test_the_model_flags_reach_the_pipeline(run, extract, monkeypatch):
    passed = {}
    monkeypatch.setattr("mrc_ere.default_model.loading.load", lambda *_, **options: passed.update(options) or extract)
    run("extract", "--text", MIRA, "--no-resolve", "--any-language", "--device", "cpu")
    assert passed.items() > {"resolve": False, "check_language": False, "device": "cpu"}.items()


def test_given_entities_may_have_a_taggers_labels(extract_from, tmp_path):
    known = {"text": MIRA, "entities": [span(MIRA, "Mira Holt", "PER"), span(MIRA, "Norvane", "ORG")]}
    source = write_jsonl(tmp_path / "a.jsonl", [known, {"text": MIRA, "entities": [span(MIRA, "Norvane", "NORP")]}])
    status, (good, bad), _ = extract_from(source, "--given-entities")
    assert triples(good) == FACT and [entity["label"] for entity in good["entities"]] == ["person", "company"]
    assert status == 1 and "line 2: unknown entity type 'NORP'" in bad["error"]


def test_a_terminal_gets_a_table_without_control_codes(run, checkpoint, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = run("extract", "--model", checkpoint, "--text", f"{MIRA} \x1b[2J")[1]
    assert "Mira Holt (person)   works_for   Norvane (company)" in out and "\x1b" not in out


def test_evaluate_equals_extract_then_score(run, checkpoint, tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", make_records(96, seed=4))
    run("extract", gold, "--model", checkpoint, "--output", tmp_path / "out.jsonl")
    scores = json.loads(run("evaluate", gold, "--model", checkpoint, "--json")[1])
    assert (
        scores.items() > json.loads(run("score", gold, tmp_path / "out.jsonl", "--json")[1]).items()
        and scores["relations"]["f1"] > 0.9
    )
    assert "- works_for" in run("score", gold, gold)[1]


def test_evaluate_explains_misses(run, checkpoint, tmp_path):
    record = make_records(1)[0]
    record["relations"][0]["label"] = "founded"
    out = run("evaluate", write_jsonl(tmp_path / "gold.jsonl", [record]), "--model", checkpoint)[1]
    assert "1 missed: another label" in out and "| founded |" in out


def test_convert_cuts_saved_predictions_as_extract_does(run, checkpoint, tmp_path):
    run("extract", "--text", MIRA, "--model", checkpoint, "--threshold", 0, "--output", tmp_path / "all.jsonl")
    assert len(json.loads(run("convert", tmp_path / "all.jsonl")[1])["relations"]) == 2
    assert triples(json.loads(run("convert", tmp_path / "all.jsonl", "--threshold", 0.3)[1])) == FACT


def test_inspect_shows_leaks_and_a_schema_that_can_be_used(run, tmp_path):
    files = [
        write_jsonl(tmp_path / name, make_records(count)) for name, count in (("train.jsonl", 16), ("test.jsonl", 3))
    ]
    out = run("inspect", *files)[1]
    assert "Leak: 3 of 3 texts" in out and "Which person is mentioned?" in out
    (tmp_path / "schema.yaml").write_text(out[out.index("# The schema") :])
    assert run("inspect", *files, "--schema", tmp_path / "schema.yaml")[1] == out


def test_a_failed_run_keeps_the_earlier_output(run, tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps(make_records(1)[0]) + "\n{")
    (tmp_path / "out.jsonl").write_text("good")
    assert run("convert", tmp_path / "a.jsonl", "--output", tmp_path / "out.jsonl")[0] == 1
    assert (tmp_path / "out.jsonl").read_text() == "good"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("extract missing.txt", "missing.txt: no such file"),
        ("extract --text a --model .", ". is no checkpoint"),
        ("extract --text a --model nowhere", "nowhere is no checkpoint"),
        ("extract --text a --device gpu", "--device gpu is not available"),
        ("extract --text a --device cuda:99", "--device cuda:99 is not available"),
        ("extract a.jsonl --output a.jsonl", "also the output"),
        ("extract --text a --format neo4j", "--output"),
        ("evaluate missing.json", "missing.json: No such file"),
        ("score a.jsonl b.jsonl", "record 1 has one text"),
        ("inspect a.jsonl --schema bad.yaml", "bad.yaml: relation 'r' on line 2: unknown key 'haed' on line 3"),
        ("train --output_dir x", "--train_file"),
        ("train --train_file a.jsonl b.jsonl --output_dir x --model_name_or_path .", "cannot load ."),
        ("export .", "not empty"),
    ],
)
def test_a_mistake_gets_one_message(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "a.jsonl", make_records(1))
    write_jsonl(tmp_path / "b.jsonl", make_records(2)[1:])
    (tmp_path / "bad.yaml").write_text("relations:\n  r:\n    haed: [person]")
    status, _, error = run(*arguments.split())
    assert status == 1 and message in error and error.count("\n") == 1


def test_converting_a_folder_does_not_read_its_earlier_table_beside_the_records(run, tmp_path):
    write_jsonl(tmp_path / "records.jsonl", make_records(1))
    assert run("convert", tmp_path, "-o", tmp_path / "graph.csv")[0] == 0
    status, output, errors = run("convert", tmp_path)
    assert (status, len(output.splitlines())) == (0, 1) and "earlier results" in errors

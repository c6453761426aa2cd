"""Two promises to users of the released version: what it saved opens whole, and the programs in its docs still run.

The release's code and docs are taken from the git history.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import datasets
import pytest
import torch
import transformers
import yaml
from safetensors.torch import load_file
from samples import MIRA, make_records, triples, write_jsonl

import mrc_ere
from mrc_ere.apps.cli import build_parser
from mrc_ere.data_scripts import Omissions, read_annotations
from mrc_ere.training.wordings import Paraphraser

ROOT = Path(__file__).parents[1]
RELEASE = "768251d"
TEXTS = [record["text"] for record in make_records(32, seed=7)]

WRITE_WITH_THE_RELEASE = """
import contextlib, os, sys
import mrc_ere
from mrc_ere.apps.cli import main

assert mrc_ere.__file__.startswith(os.environ["PYTHONPATH"])
main(["train", *sys.argv[1:], "--num_train_epochs", "12", "--eval_delay", "12", "--output_dir", "model"])
main(["extract", "texts.jsonl", "--model", "model", "--precision", "fp32", "--output", "records.jsonl"])
main(["convert", "records.jsonl", "--output", "records.csv"])
with open("inspected.txt", "w", encoding="utf-8") as file, contextlib.redirect_stdout(file):
    main(["inspect", "records.jsonl"])
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command = ["git", "archive", "--output", folder / "code.tar", RELEASE, ":!*.safetensors"]
    if not shutil.which("git") or subprocess.run(command, cwd=ROOT).returncode:
        pytest.skip("needs the git history")
    with tarfile.open(folder / "code.tar") as archive:
        archive.extractall(folder / "mrc_ere", filter="data")
    return folder / "mrc_ere"


@pytest.fixture(scope="module")
def saved(release, train_flags, tmp_path_factory):
    """A checkpoint, its records and their schema, all written by the release."""
    folder = tmp_path_factory.mktemp("saved")
    write_jsonl(folder / "texts.jsonl", [{"id": f"d{n}", "text": text, "year": n} for n, text in enumerate(TEXTS)])
    environment = os.environ | {"PYTHONPATH": str(release.parent), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", WRITE_WITH_THE_RELEASE, *train_flags]
    subprocess.run(command, cwd=folder, env=environment, check=True)
    inspected = (folder / "inspected.txt").read_text(encoding="utf-8")
    (folder / "schema.yaml").write_text(inspected[inspected.index("# The schema") :], encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def old_records(saved):
    records = list(map(json.loads, (saved / "records.jsonl").read_text().splitlines()))
    assert sum(len(record["relations"]) for record in records) > 20
    return records


def assert_same_results(records, old_records):
    """Entities have gained a `referent`."""
    for record, old in zip(records, old_records, strict=True):
        for kind in "entities", "relations":
            found = [{key: value for key, value in item.items() if key != "referent"} for item in record[kind]]
            assert found == [{**item, "score": pytest.approx(item["score"], abs=1e-4)} for item in old[kind]]


def test_its_checkpoint_opens_whole_and_gives_the_same_records(saved, old_records):
    extract = mrc_ere.load(saved / "model", "fp32")
    weights = {name: weight.cpu() for name, weight in extract.model.state_dict().items()}
    torch.testing.assert_close(weights, load_file(saved / "model/model.safetensors"), atol=0, rtol=0)
    old, new = json.loads((saved / "model/config.json").read_text()), extract.model.config.to_dict()
    for name in old.keys() - {"format_version", "transformers_version", "encoder_config", "auto_map", "use_cache"}:
        assert new[name] == old[name], name
    assert_same_results(extract(TEXTS), old_records)


def test_its_checkpoint_can_be_exported_and_its_run_gathered(run, saved, old_records, tmp_path):
    assert run("export", tmp_path, "--model", saved / "model")[0] == 0
    assert_same_results(mrc_ere.load(tmp_path, "fp32")(TEXTS), old_records)
    (gathered,) = json.loads(run("gather", saved / "model", "--json")[1])
    results = json.loads((saved / "model/all_results.json").read_text())
    assert gathered["relations"]["f1"]["mean"] == results["eval_relation_f1"]


def test_its_schema_opens_whole_and_asks_the_same(saved, old_records):
    schema = saved / "schema.yaml"
    assert mrc_ere.Schema.parse(schema).to_dict() == yaml.safe_load(schema.read_text(encoding="utf-8"))
    found = mrc_ere.load(saved / "model", "fp32")(TEXTS, schema=schema)
    assert list(map(triples, found)) == list(map(triples, old_records))


def test_its_records_open_whole(saved, old_records):
    assert read_annotations(saved / "records.jsonl") == old_records
    assert len(mrc_ere.Graph(old_records).edges) == sum(len(record["relations"]) for record in old_records)
    rows = read_annotations(saved / "records.csv", omissions=Omissions())
    assert set().union(*map(triples, rows)) == set().union(*map(triples, old_records))


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.fixture
def workplace(release, checkpoint, tmp_path, monkeypatch):
    """A folder with the files that the docs name. A tiny model stands in for the default one."""

    def tiny_model():
        model = mrc_ere.MrcEreModel.from_pretrained(checkpoint)
        model.set_new_labels(True)
        return model

    monkeypatch.setattr("mrc_ere.default_model.loading.load_default_model", tiny_model)
    monkeypatch.chdir(tmp_path)
    for name in "export.json", "annotations.json", "train.json", "dev.json", "test.json", "corpus.jsonl":
        write_jsonl(tmp_path / name, make_records(6))
    (tmp_path / "reports").mkdir()
    for name in "report.txt", "notes.txt", "reports/a.txt", "first.txt", "second.txt":
        (tmp_path / name).write_text(MIRA)
    (tmp_path / "news.csv").write_text(f"title,body\nNews,{MIRA}\n")
    (tmp_path / "schema.yaml").write_text(blocks(release / "docs/training.md", "yaml")[0])
    return tmp_path


@pytest.mark.parametrize(
    "page", ["README.md", *(f"docs/{name}.md" for name in ("extracting", "integrations", "new-labels", "training"))]
)
def test_the_python_in_its_docs_runs(release, workplace, checkpoint, page):
    if page != "docs/training.md":
        shutil.copytree(checkpoint, "my-model")
    if page == "docs/integrations.md":
        spacy = pytest.importorskip("spacy")
        pytest.importorskip("langchain_community")
    # What the pages take as given.
    names = {"mrc_ere": mrc_ere, "transformers": transformers, "folder_or_repo": "my-model", "text": MIRA}
    names |= {"extract": mrc_ere.load(), "dataset": datasets.Dataset.from_dict({"text": [MIRA]})}
    programs = blocks(release / page, "python")
    for program in programs:
        exec(program, names)

    fact = {("Mira Holt", "works_for", "Norvane")}
    assert programs and triples(names["extract"](MIRA)) == fact
    if page == "docs/extracting.md":
        assert triples(names["dataset"][0]) == fact
    elif page == "docs/training.md":
        assert "works_for" in mrc_ere.load("my-model").extractor.schema.relations
    elif page == "docs/integrations.md":
        doc = spacy.blank("en")(MIRA)
        doc.ents = [doc.char_span(0, 9, "PERSON"), doc.char_span(20, 27, "ORG")]
        assert [entity["text"] for entity in names["relate"](doc)["entities"]] == ["Mira Holt", "Norvane"]
        graph = names["to_graph_document"](names["Document"](MIRA, id="d1"))
        assert [(r.source.type, r.type, r.target.type) for r in graph.relationships] == [
            ("person", "works_for", "company")
        ]


def commands_in(page):
    """The arguments of each `mrc-ere` command. One that is launched as several processes is run as one."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    found = (re.search(r"(?:^|\| )mrc-ere (.*)|^accelerate launch -m mrc_ere (.*)", line) for line in lines)
    return [shlex.split(match[1] or match[2], comments=True) for match in found if match]


@pytest.mark.parametrize(
    "page", ["annotations", "extracting", "graphs", "new-labels", "papers", "results", "training", "../README"]
)
def test_the_commands_in_its_docs_run(release, workplace, run, checkpoint, encoder, monkeypatch, page):
    if page == "extracting":
        shutil.copytree(checkpoint, "my-model")
    # A generator that has trained for one step writes no question.
    monkeypatch.setattr(Paraphraser, "__call__", lambda _, seed: (f"{word} {seed}" for word in "ABCDE"))
    commands = commands_in(release / f"docs/{page}.md")
    assert commands
    # The tiny encoder and one step take the place of downloads and long runs. A generator is made before it is used.
    short = ["--model_name_or_path", encoder, "--max_steps", 1, "--use_cpu", "--bf16", "false"]
    for command in sorted(commands, key=lambda command: command[0] == "questions"):
        if command[0] == "train" and "--recipe" in command:
            own_labels = write_jsonl(workplace / "labels.json", [{"relations": ["works_for"]}])
            command += ["--schema", own_labels]
        if command[0] in ("train", "train-generator"):
            command += short
        elif command[0] == "questions":
            command += ["--generator", "generator"]
        elif command[0] == "gather":
            command[1:] = workplace.glob(command[1])
        with Path("notes.txt").open() as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            status, output, errors = run(*command)
        assert status == 0, (command, errors)
        option = next((name for name in ("--output", "--output_dir") if name in command), None)
        assert Path(command[command.index(option) + 1]).stat().st_size if option else output, command


def test_the_request_in_its_docs_is_answered(release, extract):
    served = pytest.importorskip("served", reason="needs the web extra")
    start, request = blocks(release / "docs/serving.md", "sh")
    options = build_parser().parse_args(re.sub(r"[\[\]]", "", start).split("mrc-ere")[1].split())
    _, address, _, body = shlex.split(request)
    assert address == f"{options.host}:{options.port}/extract"
    with served.serving(extract) as port:
        status, record = served.call(port, body, headers={"Content-Type": "application/json"})
    assert (status, triples(record)) == (200, triples(extract(MIRA)))

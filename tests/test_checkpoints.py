import base64
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from huggingface_hub import HfApi, ModelCard, constants
from samples import MIRA, make_records, triples

import mrc_ere
from mrc_ere import InputError

ROOT = Path(__file__).parents[1]

WITHOUT_THE_PACKAGE = """
import json, sys
for name in "mrc_ere", "datasets", "peft", "evaluate", "accelerate":
    sys.modules[name] = None
from transformers import AutoModel, pipeline

text, resaved, *folders = sys.argv[1:]
AutoModel.from_pretrained(folders[0], trust_remote_code=True).save_pretrained(resaved)
extractors = [pipeline("relation-extraction", model=f, trust_remote_code=True) for f in [resaved, *folders]]
print(json.dumps([extract(text) for extract in extractors]))
"""


def test_every_checkpoint_works_offline_without_the_package(run, checkpoint, extract, tmp_path):
    assert run("export", tmp_path / "exported", "--model", checkpoint)[0] == 0
    folders = [checkpoint, next(checkpoint.glob("checkpoint-*")), tmp_path / "exported"]
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_THE_PACKAGE, MIRA, tmp_path / "resaved", *folders],
        env={**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")},
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stdin=subprocess.DEVNULL,
        check=True,
    )
    assert [triples(record) for record in json.loads(result.stdout)] == [triples(extract(MIRA))] * 4


BY_HUB_ID = """
import json, sys, transformers, mrc_ere

carried = transformers.pipeline("relation-extraction", model="me/model", trust_remote_code=True)
extractors = carried, mrc_ere.load("me/model"), mrc_ere.load("me/model", revision="strict")
print(json.dumps([extract(sys.argv[1]) for extract in extractors]))
"""


def test_a_hub_id_and_its_revisions_load_from_the_local_cache(checkpoint, extract, tmp_path):
    repository = tmp_path / "hub/models--me--model"
    (repository / "refs").mkdir(parents=True)
    for branch, commit, changes in ("main", "a" * 40, {}), ("strict", "b" * 40, {"threshold": 1.0}):
        (repository / "refs" / branch).write_text(commit)
        snapshot = shutil.copytree(checkpoint, repository / "snapshots" / commit)
        config = json.loads((snapshot / "config.json").read_text())
        (snapshot / "config.json").write_text(json.dumps(config | changes))
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
    output = subprocess.check_output([sys.executable, "-c", BY_HUB_ID, MIRA], env=os.environ | offline, cwd=tmp_path)
    assert list(map(triples, json.loads(output))) == [triples(extract(MIRA)), triples(extract(MIRA)), set()]


def test_exactly_the_root_modules_travel(checkpoint):
    assert {path.name for path in checkpoint.glob("*.py")} == {path.name for path in ROOT.glob("*_mrc_ere.py")}


def test_load_runs_none_of_the_checkpoints_code(checkpoint, tmp_path):
    shutil.copytree(checkpoint, tmp_path, dirs_exist_ok=True)
    for path in tmp_path.glob("*.py"):
        path.write_text("raise SystemExit")
    assert triples(mrc_ere.load(tmp_path)(MIRA))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "config.json").unlink(), "no checkpoint"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "cannot load"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "cannot load"),
        (lambda folder: (folder / "tokenizer_config.json").unlink(), "tokenizer_config.json"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "bert"}'), "no mrc-ere checkpoint"),
        (
            lambda folder: (folder / "config.json").write_text('{"model_type": "mrc_ere", "format_version": 9}'),
            "Upgrade",
        ),
    ],
)
def test_a_damaged_checkpoint_is_named(checkpoint, tmp_path, damage, message):
    shutil.copytree(checkpoint, tmp_path, dirs_exist_ok=True)
    damage(tmp_path)
    with pytest.raises(InputError, match=message):
        mrc_ere.load(tmp_path)


def test_the_card_has_schema_scores_and_outputs_but_no_training_text(run, checkpoint, tmp_path):
    card = (checkpoint / "README.md").read_text()
    assert "works\\_for" in card and "## Scores" in card
    assert not any(record["text"] in card for record in make_records(240))
    run("export", tmp_path, "--model", checkpoint, "--example", MIRA)
    data = ModelCard.load(tmp_path / "README.md").data
    assert data["pipeline_tag"] == "other" and "relation-extraction" in data["tags"]
    assert data["widget"][0]["output"][0]["label"] == "Mira Holt → works_for → Norvane"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A local stand-in for the Hub, which stores committed files in the returned folder."""
    repository = tmp_path / "repository"
    repository.mkdir()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            url = f"{constants.ENDPOINT}/me/model"
            answer = {"url": url, "commitUrl": f"{url}/commit/{'0' * 40}", "commitOid": "0" * 40}
            if "/preupload/" in self.path:
                answer = {
                    "files": [
                        {**file, "uploadMode": "regular", "shouldIgnore": False} for file in json.loads(body)["files"]
                    ]
                }
            elif "/commit/" in self.path:
                for entry in map(json.loads, body.splitlines()):
                    if entry["key"] == "file":
                        (repository / entry["value"]["path"]).write_bytes(base64.b64decode(entry["value"]["content"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr("transformers.trainer.hf_api", HfApi)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield repository
        server.shutdown()


def test_a_pipeline_pushes_all_that_is_needed(extract, hub):
    extract.push_to_hub("me/model", token="test")
    assert mrc_ere.load(hub, "fp32")(MIRA) == extract(MIRA)
    assert (hub / "pipeline_mrc_ere.py").exists() and "model='me/model'" in (hub / "README.md").read_text()


def test_training_pushes_no_data_and_no_token(run, train_flags, hub, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/private.jsonl").write_text("{}")
    flags = ["--push_to_hub", "--hub_model_id", "me/model", "--hub_token", "secret-token", "--max_steps", 2]
    assert run("train", *train_flags, *flags, "--output_dir", tmp_path / "out")[0] == 0
    names = {path.name for path in hub.iterdir() if path.suffix != ".py"}
    assert names == {"README.md", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}
    assert not any(
        b"secret-token" in path.read_bytes() or bytes(tmp_path.parent) in path.read_bytes() for path in hub.iterdir()
    )

"""The exported containers, started as their Dockerfiles say, with a trained model."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from huggingface_hub import metadata_load
from packaging.requirements import Requirement
from samples import MIRA, make_records, triples
from served import call, send

from mrc_ere.apps.cli import main

FACT = {("Mira Holt", "works_for", "Norvane")}


@pytest.fixture(scope="module")
def exported(checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "model"
    main(["export", str(folder), "--model", str(checkpoint), "--space"])
    return folder


@pytest.fixture(scope="module")
def space(exported):
    return exported.with_name("model-space")


@contextmanager
def started(folder, repository):
    """Run the folder's own copy of the source, on a free port of this machine. Yields the process and the port."""
    command = json.loads((folder / "Dockerfile").read_text().rsplit("CMD ", 1)[1])
    here = {"python": sys.executable, "0.0.0.0": "127.0.0.1", "7860": "0", "/repository": str(repository)}
    # A test run in the background would pass on that it ignores Ctrl-C.
    with subprocess.Popen(
        [here.get(word, word) for word in command],
        cwd=folder,
        env={**os.environ, "HF_HUB_OFFLINE": "1"},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            line = next(line for line in server.stderr if line.startswith("Serving on http://127.0.0.1:"))
            yield server, int(line.rsplit(":", 1)[1])
        finally:
            server.kill()


@pytest.fixture(scope="module")
def port(exported):
    with started(exported / "container", exported) as (_, port):
        yield port


def test_health_and_extract(port):
    assert "works_for" in call(port, None, "/health")[1]["relations"]
    status, record = call(port, {"text": MIRA, "id": 3, "explain": True})
    assert (status, record["id"], triples(record)) == (200, 3, FACT) and record["relations"][0]["questions"]
    assert [triples(r) for r in call(port, {"texts": [MIRA, ""], "schema": {"relations": ["works_for"]}})[1]] == [
        FACT,
        set(),
    ]
    status, refusal = call(port, {"text": "a", "schema": {"relations": ["sued"]}})
    assert status == 400 and "not trained on" in refusal["error"]


def test_twenty_clients_each_get_their_own_answer(port):
    requests = [{"id": index, "text": record["text"]} for index, record in enumerate(make_records(100))]
    requests[50]["entities"] = [{"start": 0, "end": 1, "label": "planet"}]
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda request: call(port, request), requests))
    assert answers.pop(50)[0] == 400 and requests.pop(50)
    for request, (status, record) in zip(requests, answers, strict=True):
        assert (status, record["id"], record["text"]) == (200, request["id"], request["text"])
        assert triples(record) == triples(call(port, request)[1])


def test_requests_in_an_endpoints_form(port):
    assert triples(call(port, {"inputs": MIRA}, "/")[1]) == FACT
    assert call(port, {"inputs": [MIRA], "parameters": {"threshold": 1}}, "/")[1][0]["relations"] == []


def test_the_pages_requests(port):
    assert "works_for" in call(port, None, "/page/settings")[1]["chosen"]["relations"]
    assert "not trained on" in call(port, {"yaml": "relations: [sued]"}, "/page/schema")[1]["error"]
    lines = call(port, {"documents": [json.dumps({"text": MIRA})]}, "/page/extract")[1].splitlines()
    records = json.loads(lines[-1])["records"]
    table = call(port, {"records": records, "threshold": 0.5, "format": "csv"}, "/page/download")[1]
    assert b"Mira Holt works for Norvane." in table


def test_the_space_starts_and_stops_on_ctrl_c_in_the_middle_of_its_work(space):
    with started(space, repository=None) as (server, port):
        assert triples(call(port, {"text": MIRA})[1]) == FACT
        open_tab = send(port, {"documents": [json.dumps(f"{MIRA} " * 30_000)]}, "/page/extract")
        assert b"progress" in open_tab.getresponse().readline()
        half_sent = send(port, "{", headers={"Content-Length": "100"})
        server.send_signal(signal.SIGINT)
        assert (server.wait(30), server.stderr.read()) == (130, "")
        half_sent.close()


def test_the_space_has_a_licence_and_all_that_int8_needs(space):
    assert metadata_load(space / "README.md").keys() >= {"license", "sdk", "app_port"}
    needed = {Requirement(line).name for line in (space / "requirements.txt").read_text().splitlines()}
    assert needed >= {"onnxruntime", "onnxscript", "torch"} and not needed & {"mrc-ere", "pytest"}
    assert (space / "mrc_ere/int8/conversion.py").exists()


def test_export_replaces_no_file(run, checkpoint, tmp_path):
    (tmp_path / "model-space").mkdir()
    (tmp_path / "model-space/README.md").write_text("mine")
    status, _, message = run("export", tmp_path / "model", "--model", checkpoint, "--space")
    assert status == 1 and "not empty" in message
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]

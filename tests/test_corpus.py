import json
import os
import signal
import socket
import subprocess
import sys
import time
from email.message import EmailMessage

import docx
import psutil
import pytest
from datasets import Dataset
from datasets.fingerprint import Hasher
from filelock import FileLock
from reportlab.pdfgen.canvas import Canvas
from samples import MIRA, make_records, triples, write_jsonl

import mrc_ere
from mrc_ere.apps.formats import listings
from mrc_ere.data_scripts import with_record_features


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_documents(folder):
    """Seven files of as many kinds, which give eight records: the mail has an attachment, and one file is broken."""
    folder.mkdir()
    pdf = Canvas(str(folder / "a.pdf"))
    for text in "Nothing happened.", MIRA:
        pdf.drawString(72, 700, text)
        pdf.showPage()
    pdf.save()
    (folder / "b.html").write_text(f"<!doctype html><title>News</title><p>{MIRA}</p>")
    (folder / "c.pdf").write_text("%PDF-1.4 cut")
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "ana@example.org", "News"
    mail.set_content(MIRA)
    mail.add_attachment((folder / "a.pdf").read_bytes(), "application", "pdf", filename="report.pdf")
    (folder / "d.eml").write_bytes(bytes(mail))
    word = docx.Document()
    word.add_paragraph(MIRA)
    word.save(folder / "e.docx")
    (folder / "f.md").write_text(f"# News\n\n{MIRA}")
    (folder / "g.txt").write_text(MIRA)
    return folder


def stop_after_four(records, file, graph):
    for _ in zip(range(4), records, strict=False):
        pass
    raise KeyboardInterrupt


def without_scores(records):
    return [{**record, "entities": len(record["entities"]), "relations": triples(record)} for record in records]


@pytest.fixture
def interrupted(run, checkpoint, tmp_path, monkeypatch):
    """The flags of a job that stopped after four of ten records, one of them bad, in the middle of a line."""
    rows = [{"id": index, "text": record["text"]} for index, record in enumerate(make_records(10))]
    rows[1]["text"] = None
    flags = ["extract", write_jsonl(tmp_path / "in.jsonl", rows), "--model", checkpoint, "-o", tmp_path / "out.jsonl"]

    with monkeypatch.context() as patch:
        patch.setattr(listings, "write_jsonl", stop_after_four)
        assert run(*flags)[0] == 130
    with (tmp_path / "out.jsonl.progress").open("a") as progress:
        progress.write('{"id": 4, "te')
    return flags


def test_a_resumed_job_gives_what_an_unbroken_one_does(run, interrupted, tmp_path):
    status, _, errors = run(*interrupted)
    assert (status, "Resuming after 4 records" in errors, "1 of the inputs" in errors) == (1, True, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]
    resumed = read(tmp_path / "out.jsonl")
    assert "Resuming" not in run(*interrupted)[2]
    assert [(r["id"], triples(r)) for r in resumed] == [(r["id"], triples(r)) for r in read(tmp_path / "out.jsonl")]


def test_a_job_on_documents_resumes_between_a_mail_and_its_attachment(run, checkpoint, tmp_path, monkeypatch):
    folder = write_documents(tmp_path / "reports")
    flags = ["extract", folder, "--model", checkpoint, "--precision", "fp32", "-o"]
    run(*flags, tmp_path / "whole.jsonl")
    with monkeypatch.context() as patch:
        patch.setattr(listings, "write_jsonl", stop_after_four)
        run(*flags, folder / "out.jsonl")
    errors = run(*flags, folder / "out.jsonl")[2]
    records = read(folder / "out.jsonl")
    assert "Resuming after 4 records" in errors and "1 of the inputs" in errors
    assert without_scores(records) == without_scores(read(tmp_path / "whole.jsonl"))
    assert (len(records), records[4]["id"], len(records[4]["pages"])) == (8, "d.eml/report.pdf", 2)


@pytest.mark.parametrize("changed", ["input", "model", "schema", "options", "--no-resolve", "--any-language"])
def test_a_changed_job_is_not_resumed(run, interrupted, checkpoint, tmp_path, changed):
    flags = []
    if changed.startswith("--"):
        flags, changed = [changed], "options"
    elif changed == "input":
        source = tmp_path / "in.jsonl"
        source.write_text(source.read_text().replace("works", "WORKS"))
    elif changed == "model":
        model = mrc_ere.MrcEreModel.from_pretrained(checkpoint)
        model.predictor.entity.bias.data[0] += 1
        model.save_pretrained(tmp_path / "other")
        flags = ["--model", tmp_path / "other"]
    elif changed == "schema":
        flags = ["--schema", write_jsonl(tmp_path / "schema.json", [{"relations": ["founded"]}])]
    else:
        flags = ["--threshold", 0.9]
    assert f"the {changed} changed" in run(*interrupted, *flags)[2]
    assert not (tmp_path / "out.jsonl").exists()
    run(*interrupted, *flags, "--restart")
    assert len(read(tmp_path / "out.jsonl")) == 10


def test_two_jobs_do_not_write_one_output(run, interrupted, tmp_path):
    with FileLock(tmp_path / "out.jsonl.progress.lock"):
        assert "another run is writing" in run(*interrupted)[2]


def test_two_processes_survive_a_kill(checkpoint, extract, tmp_path):
    texts = [record["text"] for record in make_records(12_000)]
    source = write_jsonl(tmp_path / "in.jsonl", [{"id": index, "text": text} for index, text in enumerate(texts)])
    documents = write_documents(tmp_path / "reports")
    (documents / "c.pdf").unlink()
    output, progress = tmp_path / "out.jsonl", tmp_path / "out.jsonl.progress"

    def launch():
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = str(server.getsockname()[1])
        launcher = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
        address = ["--main_process_ip", "127.0.0.1", "--main_process_port", port]
        job = [
            "-m",
            "mrc_ere",
            "extract",
            source,
            documents,
            "--model",
            checkpoint,
            "--precision",
            "fp32",
            "-o",
            output,
        ]
        environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
        return psutil.Popen([*launcher, *address, *job], env=environment, stderr=subprocess.PIPE, text=True)

    first = launch()
    while not (progress.exists() and progress.stat().st_size > 100_000):
        assert first.poll() is None, first.stderr.read()
        time.sleep(0.01)
    workers = first.children(recursive=True)
    for process in first, *workers:
        process.send_signal(signal.SIGKILL)
    first.communicate()
    assert len(workers) >= 2
    assert not output.exists()

    second = launch()
    errors = second.communicate()[1]
    assert (second.returncode, "Resuming after" in errors) == (0, True), errors
    records, from_documents = read(output)[:-7], read(output)[-7:]
    assert [bool(triples(record)) for record in from_documents] == [True] * 7
    assert [(record["id"], record["text"]) for record in records] == list(enumerate(texts))
    assert list(map(triples, records[::97])) == list(map(triples, extract(texts[::97])))


@pytest.mark.parametrize("batched", [False, True])
def test_the_pipeline_maps_over_a_dataset_whose_first_rows_hold_nothing(extract, batched):
    dataset = Dataset.from_dict({"text": ["Nothing happened."] * 3 + [MIRA], "year": range(4)})
    features = with_record_features(dataset.features)
    mapped = dataset.map(extract, batched=batched, batch_size=2, writer_batch_size=2, features=features)
    assert [triples(row) for row in mapped] == [set()] * 3 + [{("Mira Holt", "works_for", "Norvane")}]
    assert list(mapped["year"]) == [0, 1, 2, 3]


def test_the_cache_key_of_a_mapped_dataset_follows_the_options_and_not_the_use(checkpoint):
    extract = mrc_ere.load(checkpoint)
    key = Hasher.hash(extract)
    extract(MIRA)
    assert Hasher.hash(extract) == key != Hasher.hash(mrc_ere.load(checkpoint, threshold=0.9))

"""No command loses a file."""

import gzip
import io
import json
import os
import subprocess
import sys

import pytest
from samples import MIRA, make_records, triples, write_jsonl

from mrc_ere.apps.formats import WRITERS
from mrc_ere.documents.reading import is_readable
from mrc_ere.storage import digests
from mrc_ere.storage.outputs import Output, open_folder, use_utf8_stdout
from mrc_ere.storage.results import result_format

FACT = {("Mira Holt", "works_for", "Norvane")}


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A working folder with documents in rep/ and annotations in ann/ and brat/."""
    monkeypatch.chdir(tmp_path)
    for name in "rep", "ann", "brat":
        (tmp_path / name).mkdir()
    (tmp_path / "rep/a.txt").write_text(MIRA)
    (tmp_path / "rep/news.csv").write_text(f"id,text\n1,{MIRA}\n")
    (tmp_path / "ann/export.json").write_text(json.dumps(make_records(3)))
    (tmp_path / "brat/a.txt").write_text(MIRA)
    (tmp_path / "brat/a.ann").write_text("T1\tperson 0 9\tMira Holt\n")
    (tmp_path / "schema.yaml").write_text("relations: [works_for]")
    (tmp_path / "names.txt").write_text("Norvane: [NV]")
    return tmp_path


@pytest.fixture
def command(run, checkpoint, here):
    def command(line):
        model = ["--model", checkpoint, "--precision", "fp32"] if line.startswith("extract") else []
        return run(*line.split(), *model)

    return command


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("convert ann -o ann/export.json", "also the output"),
        ("convert ann -o link.json", "also the output"),
        ("convert ann -o twin.json", "also the output"),
        ("convert brat -o brat/a.txt", "also the output"),
        ("convert brat/a.ann -o brat/a.txt", "also the output"),
        ("convert ann --format ttl --aliases names.txt -o names.txt", "also the output"),
        ("extract rep -o rep/news.csv", "also the output"),
        ("extract rep -o rep/../rep/a.txt", "also the output"),
        ("extract --text a --schema names.txt -o names.txt", "also the output"),
        ("questions --schema schema.yaml -o schema.yaml", "also the output"),
        ("extract rep --format neo4j -o ann", "nodes.csv is in the way"),
        ("extract rep -o mine.jsonl", "mine.jsonl.progress is in the way"),
        ("extract rep -o mine.jsonl --restart", "mine.jsonl.progress is in the way"),
        ("convert ann -o ann", "is a folder"),
        ("convert ann -o new/", "is a folder"),
        ("convert ann -o out.csv --format html", "what its extension says"),
        *((f"convert ann -o out.{end}", f"saved as .{end}") for end in ("parquet", "tsv", "xlsx")),
        ("convert ann -o out.jsonl.bz2", "only compression is gzip"),
        ("convert ann missing.json -o deep/er/out.jsonl", "missing.json"),
        ("convert ann missing.json --format neo4j -o graph", "missing.json"),
        ("extract rep --schema missing.yaml -o out.jsonl", "missing.yaml"),
    ],
)
def test_a_refused_or_failed_command_changes_nothing(command, here, line, message):
    (here / "link.json").symlink_to("ann/export.json")
    (here / "twin.json").hardlink_to("ann/export.json")
    (here / "mine.jsonl.progress").write_text('{"input": "my own notes"}\n')
    if "neo4j -o ann" in line:
        (here / "ann/nodes.csv").write_text("name\nmine\n")
    before = snapshot(here)
    status, _, error = command(line)
    assert status == 1 and message in error.splitlines()[-1]
    assert snapshot(here) == before


def test_files_and_folders_with_the_names_of_working_files_stay(command, here):
    (here / "out.jsonl.partial").write_text("mine")
    (here / "graph.partial").mkdir()
    (here / "graph.partial/notes.txt").write_text("mine")
    before = snapshot(here)
    assert command("extract rep -o out.jsonl")[0] == command("convert ann --format neo4j -o graph")[0] == 0
    after = snapshot(here)
    assert before.items() < after.items()
    assert set(after) - set(before) == {
        "out.jsonl",
        "graph",
        "graph/nodes.csv",
        "graph/edges.csv",
        "graph/import.cypher",
    }


@pytest.mark.parametrize("format", WRITERS)
def test_earlier_results_are_not_read_as_documents(command, here, format):
    ending = {"facts": "csv", "label-studio": "json", "table": "txt"}.get(format, format)
    for _ in range(2):
        assert command(f"extract rep --format {format} -o rep/{'' if format == 'neo4j' else f'out.{ending}'}")[0] == 0
    status, out, _ = command("extract rep")
    assert status == 0 and [json.loads(line)["id"] for line in out.splitlines()] == ["a.txt", "1"]
    assert {path.name for path in (here / "rep").iterdir() if is_readable(path) and not result_format(path)} == {
        "a.txt",
        "news.csv",
    }


def test_results_that_are_named_and_annotations_in_a_folder_are_read(command, here):
    command("extract rep -o rep/out.jsonl.gz")
    write_jsonl(here / "ann/gold.jsonl", make_records(2))
    assert len(command("extract rep/out.jsonl.gz")[1].splitlines()) == 2
    assert len(command("extract ann")[1].splitlines()) == 5


def test_an_extension_is_honoured(command, here):
    for name in "out.jsonl.gz", "out.json", "OUT.CSV.GZ":
        assert command(f"convert ann -o {name}")[0] == 0
    lines = gzip.decompress((here / "out.jsonl.gz").read_bytes()).splitlines()
    assert len(lines) == 3 and list(map(json.loads, lines)) == json.loads((here / "out.json").read_text())
    assert gzip.decompress((here / "OUT.CSV.GZ").read_bytes()).startswith(b"document,head,")


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_what_a_shell_opened_is_appended_to_and_never_read(here):
    convert = f"{sys.executable} -m mrc_ere convert"
    script = f"""echo first > all.jsonl
        {convert} ann -o /dev/stdout >> all.jsonl; {convert} ann -o /dev/fd/3 3>> all.jsonl
        {convert} ann >> ann/export.json; {convert} - -o ann/export.json < ann/export.json"""
    errors = subprocess.run(script, shell=True, capture_output=True, text=True).stderr
    lines = (here / "all.jsonl").read_text().splitlines()
    assert (lines[0], len(lines), errors.count("also the output")) == ("first", 7, 2)
    assert json.loads((here / "ann/export.json").read_text()) == make_records(3)


@pytest.mark.parametrize("line", ["extract - -o out", "convert ann -o out", "convert ann --format neo4j -o out"])
def test_one_run_writes_at_a_time(command, here, line):
    with Output("out", is_folder="neo4j" in line).claimed():
        for _ in range(2):
            assert "another run is writing out" in command(line)[2]


def test_a_run_that_reads_nothing_leaves_the_earlier_result(command, here):
    command("extract rep/news.csv -o out.jsonl")
    before = snapshot(here)
    status, _, error = command("extract rep/news.csv --text-column txet -o out.jsonl")
    assert status == 1 and "stays as it was" in error and snapshot(here) == before
    assert command("extract rep/news.csv -o out.jsonl")[0] == 0


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
def test_a_private_output_stays_private_throughout(command, here, monkeypatch):
    (here / "out.jsonl").touch(0o600)
    (here / "link.jsonl").symlink_to("out.jsonl")
    modes = []

    def note_modes(records, file, graph):
        file.write(str(list(records)))
        modes.extend(path.stat().st_mode & 0o777 for path in here.glob("*out.jsonl*") if path.suffix != ".lock")

    monkeypatch.setattr("mrc_ere.apps.formats.listings.write_jsonl", note_modes)
    command("extract rep -o link.jsonl")
    assert modes == [0o600] * 3 and (here / "out.jsonl").stat().st_mode & 0o777 == 0o600
    assert (here / "link.jsonl").is_symlink() and "Norvane" in (here / "out.jsonl").read_text()


def test_a_new_folders_files_replace_nothing_that_appeared_meanwhile(here):
    with pytest.raises(ValueError, match="in the way"), open_folder("export") as folder:
        (folder / "README.md").write_text("card")
        (here / "export/README.md").write_text("mine")
    assert snapshot(here / "export") == {"README.md": b"mine"}


def test_columns_with_the_names_of_a_results_fields_are_kept(command, here):
    names = ["complete", "entities", "relations", "references", "error"]
    (here / "a.csv").write_text(f"text,{','.join(names)},original_error\n{MIRA},1,2,3,4,5,6\n")
    status, out, error = command("extract a.csv")
    record = json.loads(out)
    assert status == 0 and triples(record) == FACT and "'entities' is kept as 'original_entities'" in error
    assert [record[f"original_{name}"] for name in [*names[:4], "original_error", "error"]] == list("123456")
    write_jsonl(here / "gold.jsonl", [{**make_records(1)[0], "complete": False}])
    assert not [
        name for name in json.loads(command("extract gold.jsonl")[1]) if "original" in name or name == "complete"
    ]


def test_stdout_keeps_a_csvs_line_ends_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), newline="\r\n"))
    use_utf8_stdout()
    print("a,b", end="\r\n", flush=True)
    assert written.getvalue() == b"a,b\r\n"


def test_weights_are_digested_once_at_a_start(extract, monkeypatch):
    encoder, made, hasher = extract.model.encoder, [], digests.xxh3_128
    monkeypatch.setattr(digests, "xxh3_128", lambda: made.append(1) or hasher())
    with digests.unchanging_weights():
        assert digests.digest_weights(encoder) == digests.digest_weights(encoder) and len(made) == 1
    digests.digest_weights(encoder)
    assert len(made) == 2

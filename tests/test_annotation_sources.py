import json
import zipfile
from pathlib import Path

import datasets
import pytest
from annotation_samples import FACT, SAMPLES, read
from openpyxl import Workbook
from samples import MIRA, span, triples, write_jsonl

from mrc_ere import InputError
from mrc_ere.data_scripts import Omissions, read_annotations
from mrc_ere.data_scripts.annotations import load_splits
from mrc_ere.data_scripts.spellings import unify_labels


def members_files(extra):
    """Ana and Ben each labelled one example, both the third, and nobody the fourth."""

    def example(number, *kept):
        row = {**SAMPLES["doccano"], "id": number, "text": f"{MIRA} {number}", "answer": "yes", **extra}
        return row | {key: [] for key in ("entities", "relations") if key not in kept}

    both = "entities", "relations"
    return {
        "admin.jsonl": [example(number) for number in (1, 2, 3, 4)],
        "ana.jsonl": [example(1, *both), example(2), example(3, "entities"), example(4)],
        "ben.jsonl": [example(1), example(2, *both), example(3, *both), example(4)],
    }


@pytest.mark.parametrize("extra", [{}, {"Comments": []}])
@pytest.mark.parametrize("container", ["zip", "folder", "files"])
def test_doccano_gives_one_record_for_each_example(tmp_path, container, extra):
    (tmp_path / "export").mkdir()
    files = [write_jsonl(tmp_path / "export" / name, rows) for name, rows in members_files(extra).items()]
    with zipfile.ZipFile(tmp_path / "export.ZIP", "w") as archive:
        for file in files:
            archive.write(file, Path(file).relative_to(tmp_path))
        archive.writestr("__MACOSX/export/._ana.jsonl", b"\x00\x05")
    sources = {"zip": [tmp_path / "export.ZIP"], "folder": [tmp_path / "export"], "files": files}[container]
    omissions = Omissions()
    records = read_annotations(*sources, omissions=omissions)
    assert [(r["id"], triples(r), r.get("complete")) for r in records] == [
        *((number, {FACT}, None) for number in (1, 2, 3)),
        (4, set(), False),
    ]
    assert omissions.total() == 8 and "export/ana.jsonl, line 3)" in str(omissions).splitlines()[1]


@pytest.mark.parametrize(
    "fields",
    [{"entities": [[0, 9, "P"]]}, {"entities": [[5, 0, 9, "P"]]}, {"label": [[0, 9, "P"]], "answer": "reject"}],
)
def test_doccano_spans_as_lists(fields):
    assert read({"text": MIRA, **fields})[0][0]["entities"] == [span(MIRA, "Mira Holt", "P")]


def test_an_empty_record_of_our_own_stays_a_negative():
    rows = [{"id": 1, "text": "Hello.", "entities": [], "relations": []}] * 2
    assert read(*rows) == (rows, "")


def test_a_damaged_archive_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("all.jsonl", json.dumps(SAMPLES["doccano"]))
    content = (tmp_path / "a.zip").read_bytes()
    for damaged, message in (
        (content[:60], "a.zip: .* damaged"),
        (content.replace(b"Mira", b"Myra"), "all.jsonl: cannot"),
    ):
        (tmp_path / "a.zip").write_bytes(damaged)
        with pytest.raises(InputError, match=message):
            read_annotations(tmp_path / "a.zip")


def test_class_labels_of_a_data_set_give_their_names(tmp_path):
    rows = datasets.Dataset.from_list([{**SAMPLES["tacred"], "relation": number} for number in (0, 1, -1)])
    rows.cast_column("relation", datasets.ClassLabel(names=["no_relation", "works_for"])).to_parquet(
        tmp_path / "train.parquet"
    )
    for source in f"hf:{tmp_path}", tmp_path / "train.parquet":
        omissions = Omissions()
        assert [triples(record) for record in read_annotations(source, omissions=omissions)] == [{FACT}]
        assert omissions["pairs labelled as unrelated"] == 1
        assert omissions.places["rows without labels"][0].endswith("row 3")


@pytest.fixture
def parquet_copy(tmp_path):
    """Laid out as the Hub's parquet copy of DocRED, with a second config."""
    splits = {"default/train_annotated": ["works_for"], "default/train_distant": ["Works For"], "default/test": []}
    for folder, labels in (splits | {"small/train": ["knows"]}).items():
        facts = {"head": [0] * len(labels), "tail": [1] * len(labels), "relation_id": labels}
        rows = [{**SAMPLES["docred"], "labels": facts}]
        features = datasets.Dataset.from_list([{**rows[0], "labels": {"head": [0], "tail": [1], "relation_id": ["r"]}}])
        (tmp_path / folder).mkdir(parents=True)
        datasets.Dataset.from_list(rows, features.features).to_parquet(tmp_path / folder / "0000.parquet")
    return tmp_path


def test_configs_and_splits_can_be_named(parquet_copy):
    for choice, label in ("", "works_for"), (":train_distant", "Works For"), (":small:train", "knows"):
        (record,) = read_annotations(f"hf:{parquet_copy}{choice}")
        assert record["relations"][0]["label"] == label
    with pytest.raises(InputError, match="Did you mean 'small'"):
        read_annotations(f"hf:{parquet_copy}:smal:train")
    splits = load_splits(str(parquet_copy), None, None, Omissions())
    assert triples(splits["train"][0]) == triples(splits["train_distant"][0]) == {FACT}
    assert splits["test"][0]["complete"] is False


def test_a_revision_reaches_the_hub(monkeypatch):
    calls = []

    def load_dataset(name, config=None, **options):
        calls.append((name, config, options))
        return {"train_annotated": datasets.Dataset.from_list([SAMPLES["spert"]])}

    monkeypatch.setattr("datasets.load_dataset", load_dataset)
    files = ["default/train_annotated/0000.parquet", "other/train/0000.parquet"]
    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda name, **options: files)
    assert triples(read_annotations("hf:a/b@v2:big:train_annotated")[0]) == {FACT}
    assert list(load_splits("a/b", None, None, Omissions(), revision="refs/convert/parquet")) == ["train"]
    assert calls == [
        ("a/b", "big", {"revision": "v2"}),
        ("a/b", None, {"revision": "refs/convert/parquet", "data_files": {"train_annotated": files[:1]}}),
    ]


@pytest.mark.parametrize(
    "row",
    [
        {"text": MIRA, "entities": None, "relations": None},
        {**SAMPLES["spert"], "entities": None, "relations": None},
        {"sentences": [["Hello"]]},
        {"text": MIRA, "spo_list": None},
    ],
)
def test_a_row_without_labels_is_counted_with_its_line(row):
    records, omitted = read(SAMPLES["spert"], row, row)
    assert len(records) == 1 and omitted.startswith("left out: 2 rows without labels (")
    assert omitted.endswith("data.jsonl, line 2; line 3)")


@pytest.mark.parametrize(
    "row", [{**SAMPLES["spert"], "relations": None}, {"text": "Hallo", "entities": [], "error": "not English"}]
)
def test_a_row_that_was_not_annotated_for_relations_is_partial(row):
    assert read(row)[0][0]["complete"] is False


def test_a_workbook_and_another_encoding(tmp_path):
    rows = [["Sentence", "Head", "Relation", "Tail", "Status"], ["René left Altix.", "René", "at", "Altix", "Former"]]
    workbook = Workbook()
    for row in [["Staff"], *rows]:
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    (tmp_path / "b.csv").write_bytes("\n".join(map(";".join, rows)).encode("cp1252"))
    first, second = read_annotations(tmp_path, encoding="cp1252")
    assert first == second and triples(first) == {("René", "at", "Altix")}
    assert first["relations"][0]["status"] == "former"
    with pytest.raises(InputError, match=r"b\.csv, line 2: not UTF-8"):
        read_annotations(tmp_path)


def labelled(*labels, type="P"):
    head, tail = span(MIRA, "Mira Holt", type), span(MIRA, "Norvane", "O")
    return {"text": MIRA, "relations": [{"head": head, "label": label, "tail": tail} for label in labels]}


def test_labels_that_differ_in_case_or_separators_are_one(tmp_path):
    first = write_jsonl(tmp_path / "a.jsonl", [labelled("works_for", "Works_For", "CD4-", "CD4", "1-2", "12")])
    second = write_jsonl(tmp_path / "b.jsonl", [{**labelled("WorksFor", type="p"), "unannotated": ["cd4"]}])
    one, other = read_annotations(first, second)
    assert [relation["label"] for relation in one["relations"]] == ["works_for", "CD4-", "CD4", "1-2", "12"]
    assert other["relations"] == one["relations"][:1] and other["entities"] == one["entities"]
    assert other["unannotated"] == ["CD4"]
    assert unify_labels({"train": [one], "test": read_annotations(second)}) == {"train": [one], "test": [other]}

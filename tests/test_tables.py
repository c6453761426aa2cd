import csv
import datetime
import gzip
import io
import json
import tracemalloc

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mrc_ere import InputError, read_documents
from mrc_ere.storage import json_rows, streams
from mrc_ere.storage.files import open_text, read_parquet_rows, read_text

quick = settings(max_examples=60, deadline=None, derandomize=True)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read_file(name, content, **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(folder / name, **options))

    return read_file


def texts(records):
    return [record["text"] for record in records]


def test_a_quotation_mark_in_tsv_may_be_plain_text(read):
    cells = ['"We won, said Ana.', "Mira Holt works for Norvane.", 'He said "no"', '"We won," said Ana.', '"Open']
    content = "id\ttext\n" + "".join(f"{number}\t{cell}\n" for number, cell in enumerate(cells))
    assert read("a.tsv", content) == [{"id": str(number), "text": cell} for number, cell in enumerate(cells)]
    assert texts(read("a.tsv", "text\nOslo, Norway\n")) == ["Oslo, Norway"]


@quick
@given(st.lists(st.text('ab ",;\n', min_size=1).filter(str.strip), max_size=6), st.sampled_from(",;\t"), st.booleans())
def test_what_a_csv_writer_quotes_is_read_back(read, cells, separator, text_first):
    rows = [["id", "text"], *([str(number), cell] for number, cell in enumerate(cells))]
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(row[::-1] if text_first else row for row in rows)
    assert texts(read("a.csv", file.getvalue())) == cells


def test_a_space_may_follow_each_separator(read):
    assert read("a.csv", 'id, text\n1, "Oslo, Norway"\n') == [{"id": "1", "text": "Oslo, Norway"}]


@pytest.mark.parametrize("later", ["Plain", '"Quoted, well"', 'Six feet 2"'])
def test_an_unclosed_quote_costs_its_own_row(read, later):
    rows = [f"{number},Row" for number in range(1, 31)]
    rows[9], rows[19] = '10,"Open', f"20,{later}"
    records = read("a.csv", "\n".join(["id,text", *rows]))
    assert "line 11: not valid CSV" in records.pop(9)["error"]
    assert [record["id"] for record in records] == [str(number) for number in range(1, 31) if number != 10]


def test_a_file_of_nothing_but_unpaired_quotes_is_given_up(read):
    assert "rest of the file was not read" in read("a.csv", "id,text\n" + 'a","b\n' * 2000)[-1]["error"]


@pytest.mark.parametrize(
    ("name", "head", "row", "tail"),
    [("a.csv", "text\n", "{}\n", ""), ("a.jsonl", "\n", '"{}"\n', ""), ("a.json", "[\n", '"{}",\n', "]")],
)
def test_a_byte_of_another_encoding_costs_its_own_row(read, name, head, row, tail):
    cells = ["Café" if number == 600 else f"Row {number}" for number in range(1, 1001)]
    content = (head + "".join(map(row.format, cells)) + tail).encode("cp1252")
    records = read(name, content)
    error = records.pop(599)["error"]
    assert "line 601" in error and "0xE9" in error and "--encoding" in error
    assert texts(records) == cells[:599] + cells[600:]
    assert texts(read(name, content, encoding="cp1252")) == cells


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text\nHi".encode("utf-16"), "--encoding utf-16"),
        ("text\nHi".encode("utf-16-le"), "--encoding utf-16-le"),
        (b"PK\x03\x04\xff", "a zip archive"),
        (b"\xd0\xcf\x11\xe0\xa1", "old Office file"),
        (b"\x89PNG\r\n", "an image"),
        (gzip.compress(b"Hi"), "gzip"),
        (b"\x01\x02\x00\x00\x00", "binary data"),
    ],
)
def test_a_file_that_is_no_text_is_named_for_what_it_is(read, name, content, cause):
    (record,) = read(name, content)
    assert cause in record["error"] and "not UTF-8" not in record["error"]


def test_a_named_encoding(read):
    assert texts(read("a.tsv", "id\ttext\r\n1\tCafé".encode("utf-16"), encoding="UTF-16")) == ["Café"]
    assert "not UTF-16" in read("a.txt", "Café".encode("utf-16")[:-1], encoding="utf-16")[0]["error"]
    assert "unknown encoding 'zip'" in read("a.txt", "Hi", encoding="zip")[0]["error"]


@pytest.mark.parametrize(
    ("name", "start", "filling"),
    [
        ("a.jsonl.gz", '{"text": "', "a"),
        ("a.json.gz", '["', "a"),
        ("a.csv.gz", "text\n", "a"),
        ("a.txt.gz", "", "a"),
        ("a.txt.gz", "", "\n"),
        ("a.jsonl.gz", "", "\n"),
        ("a.csv.gz", "text\n", "\n"),
        ("a.json.gz", "[", " "),
    ],
)
def test_four_packed_gigabytes_are_refused_while_reading(read, monkeypatch, name, start, filling):
    monkeypatch.setattr(streams, "MAX_BLANK_LINES", 1000)
    for module in (streams, json_rows):
        monkeypatch.setattr(module, "MAX_ROW_LENGTH", 5_000_000)
    content = gzip.compress(start.encode()) + gzip.compress(filling.encode() * 10**6) * 4000
    tracemalloc.start()
    (record,) = read(name, content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "the limit of" in record["error"] and peak < 50_000_000


def test_every_caller_has_the_limits_and_the_line(tmp_path):
    (path := tmp_path / "a.ann.gz").write_bytes(gzip.compress(b"a\n" * 10**6) * 2000)
    with pytest.raises(InputError, match="limit of 20,000,000 characters"):
        read_text(path)
    path.write_bytes(gzip.compress(b"a\r\nb\r\ncaf\xe9\r\n"))
    with pytest.raises(InputError, match="line 3: not UTF-8"), open_text(path) as file:
        list(file)


@pytest.mark.parametrize(("name", "layout"), [("a.jsonl", '{}\n"Next"'), ("a.json", '[{}, "Next"]')])
def test_nesting_has_a_limit(read, name, layout):
    def nested(depth):
        return layout.format('{"text": "Hi", "a": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}")

    assert texts(read(name, nested(100))) == ["Hi", "Next"]
    for depth in (101, 600):
        deep, following = read(name, nested(depth))
        assert "the limit is 100 levels" in deep["error"] and following["text"] == "Next"


@quick
@given(
    st.lists(st.fixed_dictionaries({"text": st.text(max_size=60), "n": st.floats(0, 1e9) | st.none()}), max_size=6),
    st.sampled_from([None, 1]),
    st.integers(1, 40),
)
def test_an_array_is_the_same_wherever_its_pieces_are_cut(read, records, indent, piece_length):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_rows, "PIECE_LENGTH", piece_length)
        assert read("a.json", json.dumps(records, indent=indent)) == records


def test_a_workbook_is_read_like_csv(read):
    workbook = openpyxl.Workbook()
    rows = [["Report"], [], ["ID", "Text", "Day"], [7, "One\nline", datetime.datetime(2024, 3, 5)], [], [8.0, "Two"]]
    for row in rows:
        workbook.active.append(row)
    workbook.create_sheet("Notes").append(["Ask Ana"])
    more = workbook.create_sheet("More")
    more.append(["text"])
    more.append(["Three", "check"])
    workbook.save(file := io.BytesIO())
    with pytest.warns(UserWarning, match="skipped the sheet 'Notes'"):
        assert read("a.xlsx", file.getvalue()) == [
            {"id": "7", "text": "One\nline", "Day": "2024-03-05"},
            {"id": "8", "text": "Two", "Day": ""},
            {"text": "Three", "column 2": "check"},
        ]
    assert "no header with a column 'body'" in read("a.xlsx", file.getvalue(), text_column="body")[0]["error"]


def test_class_labels_in_parquet_give_their_names(tmp_path):
    from datasets import ClassLabel, Dataset, Features, List, Sequence, Value

    label = ClassLabel(names=["no_relation", "works_for"])
    pair = {"feature": label, "head": Value("int32")}
    features = Features(relation=label, tags=List(label), pairs=List(pair), columns=Sequence(pair), one=pair)
    row = {
        "relation": -1,
        "tags": [1, 0],
        "pairs": [{"feature": 1, "head": 1}],
        "columns": {"feature": [0], "head": [0]},
        "one": {"feature": 0, "head": 1},
    }
    Dataset.from_list([row], features=features).to_parquet(tmp_path / "a.parquet")
    assert [value for _, value in read_parquet_rows(tmp_path / "a.parquet")] == [
        {
            "relation": None,
            "tags": ["works_for", "no_relation"],
            "pairs": [{"feature": "works_for", "head": 1}],
            "columns": {"feature": ["no_relation"], "head": [0]},
            "one": {"feature": "no_relation", "head": 1},
        }
    ]


def test_a_record_of_endless_lists_is_refused(read, monkeypatch):
    monkeypatch.setattr(json_rows, "MAX_BRACKETS", 1000)
    for name, start in [("a.json", '[{"a": ['), ("a.jsonl", '{"a": [')]:
        assert "limit of 1,000 lists" in read(name, start + "[]," * 10**6)[0]["error"]

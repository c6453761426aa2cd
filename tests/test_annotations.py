import gzip
import json

import datasets
import pytest
from annotation_samples import FACT, SAMPLES, TOKENS, attempt, link, read, task
from hypothesis import given
from hypothesis import strategies as st
from samples import MIRA, make_records, triples, write_jsonl

from mrc_ere import InputError
from mrc_ere.data_scripts import Omissions, infer_schema, read_annotations
from mrc_ere.data_scripts.formats.attributes import casts_doubt
from mrc_ere.data_scripts.formats.offsets import Stated, find_name, recount

UNTYPED = "casrel", "fewrel", "csv", "core", "semeval"
PARTIAL = "fewrel", "csv", "tacred", "opennre", "core", "semeval"


@pytest.mark.parametrize("format", SAMPLES)
def test_each_format_is_recognised_in_each_container(tmp_path, format):
    row = SAMPLES[format]
    (tmp_path / "lines.JSONL").write_bytes(f"\ufeff\r\n{json.dumps(row)}\r\n\r\n".encode())
    (tmp_path / "array.json.GZ").write_bytes(gzip.compress(json.dumps([row], indent=2).encode()))
    (tmp_path / "object.json").write_text(json.dumps(row, indent=1))
    # Parquet cannot hold lists that mix numbers and strings.
    if format not in ("dygie", "fewrel", "gliner"):
        datasets.Dataset.from_list([row]).to_parquet(tmp_path / "rows.parquet")
    for path in tmp_path.iterdir():
        (record,) = read_annotations(path)
        assert triples(record) == {FACT} and read_annotations(path, format=None if format == "csv" else format) == [
            record
        ]
        assert record["relations"][0]["tail"]["start"] == record["text"].rindex("Norvane")
        assert (record.get("complete") is False) == (format in PARTIAL)
        assert record["relations"][0]["head"]["label"] == (None if format in UNTYPED else "P")
    assert len(read_annotations(tmp_path)) >= 3


def test_a_hub_data_set(tmp_path):
    datasets.Dataset.from_list([SAMPLES["spert"]]).to_parquet(tmp_path / "validation.parquet")
    assert triples(read_annotations(f"hf:{tmp_path}:validation")[0]) == {FACT}


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        ([link("left")], {FACT[::-1]}),
        ([link("bi")], {FACT, FACT[::-1]}),
        ([link(labels=["works_for", "owns"])], {FACT, ("Mira Holt", "owns", "Norvane")}),
    ],
)
def test_label_studio_directions_and_labels(links, expected):
    assert triples(read(task(attempt(*links)))[0][0]) == expected


def test_label_studio_keeps_one_finished_annotation_of_each_task():
    right, wrong = link(), link("left")
    records, omitted = read(
        task(
            attempt(right, updated_at="2024-02"),
            attempt(wrong, updated_at="2024-01"),
            attempt(wrong, was_cancelled=True),
        ),
        task(attempt(right, ground_truth=True), attempt(wrong, updated_at="2025")),
        {**task(), "predictions": [attempt(wrong)]},
    )
    assert [triples(record) for record in records] == [{FACT}, {FACT}]
    assert "1 cancelled" in omitted and "2 further" in omitted and "1 tasks that nobody" in omitted


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([link(labels=[])], "without a label"),
        ([link(labels=["no_relation"])], "unrelated"),
        (
            [link(), {"id": "b", "type": "choices", "from_name": "c", "value": {"start": 20, "choices": ["Negated"]}}],
            "negated",
        ),
    ],
)
def test_label_studio_relations_that_state_no_fact(items, cause):
    records, omitted = read(task(attempt(*items)))
    assert not records[0]["relations"] and cause in omitted


def test_prodigy_drops_rejected_answers_and_follows_token_indices():
    tokens = [{"start": start, "end": start + len(word)} for word in TOKENS for start in [MIRA.index(word)]]
    bare = {**SAMPLES["prodigy"], "tokens": tokens, "relations": [{"head": 1, "child": 4, "label": "works_for"}]}
    records, omitted = read(bare, {**bare, "answer": "reject"}, {**bare, "answer": "ignore"})
    assert [triples(record) for record in records] == [{FACT}] and "2 relations in those" in omitted


@pytest.mark.parametrize("shift", [2, 3])
def test_doccano_offsets_after_an_emoji_in_either_count(shift):
    entities = [
        {**e, "start_offset": e["start_offset"] + shift, "end_offset": e["end_offset"] + shift}
        for e in SAMPLES["doccano"]["entities"]
    ]
    assert triples(read({**SAMPLES["doccano"], "text": f"🎉 {MIRA} Yes.", "entities": entities})[0][0]) == {FACT}


@given(st.text("a😀\n ", max_size=20), st.booleans(), st.booleans())
def test_offsets_are_recounted(before, utf16, line_end_is_one):
    text = before.replace("\n", "\r\n") + "Holt."
    counted = before if line_end_is_one else before.replace("\n", "\r\n")
    start = len(counted.encode("utf-16-le")) // 2 if utf16 else len(counted)
    assert recount(text, [Stated(start, start + 4, "Holt")]) == [(len(text) - 5, len(text) - 1)]


def test_names_are_found_as_whole_words():
    assert find_name("USSR or US", "US") == [(8, 10)]
    assert find_name("the St . Louis Arch", "st. louis") == [(4, 14)]
    assert find_name("in Zu\u0308rich", "Zürich") == [(3, 10)]
    assert find_name("他在北京市", "北京") == [(2, 4)]
    assert find_name("Cesena", "Rome") == find_name("Cesena", "") == []


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeffSentence;Head;Relation;Tail\r\n;;;\r\n{MIRA};Mira Holt;works_for;Norvane\r\n\r\n",
        f'Staff list, 2024\n\ntext\tobject\tsubject\tpredicate\t\n"{MIRA}"\tNorvane\t Mira Holt\tworks_for\t\n',
        f"sentence,head,relation,tail\n{MIRA},Mira Holt,works_for,Norvane\n{MIRA},Norvane,no_relation,Mira Holt",
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    (tmp_path / "data.CSV").write_bytes(content.encode())
    assert [triples(record) for record in read_annotations(tmp_path / "data.CSV", omissions=Omissions())] == [{FACT}]


BRAT_TEXT = "Ana met Li.\nAltix did not buy Norvane, but hired Ana."
BRAT = """T1\tPerson 0 3\tAna
T2\tPerson 8 10\tLi
T3\tOrg 12 17\tAltix
T4\tOrg 30 37\tNorvane
T5\tBuy 26 29\tbuy
T6\tHire 43 48\thired
T7\tPerson 49 52\tAna
T8\tOrg 12 17;30 37\tAltix Norvane
R1\tMet Arg1:T1 Arg2:T2\t
R2\tOwns Arg2:T4 Arg1:T3
R3\tOwns Arg1:T8 Arg2:T3
R4\tKnows Arg1:T2 Arg2:T7
A2\tPolarity R4 NEG
E1\tBuy:T5 Buyer:T3 Bought:T4
E2\tHire:T6 Agent:T3 Theme2:T7
M1\tNegation E1
*\tSame T1 T7
#1\tAnnotatorNotes T1\tA note
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_brat(tmp_path, line_end):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.txt").write_text(BRAT_TEXT, newline=line_end)
    (tmp_path / "sub/a.ann").write_text(BRAT, newline=line_end)
    (tmp_path / "annotation.conf").write_text("[relations]\nMet Arg1:Person, Arg2:Person, <REL-TYPE>:symmetric\n")
    with pytest.warns(UserWarning, match="3 relations marked as negated(.|\n)*1 discontinuous spans"):
        (record,) = read_annotations(tmp_path)
    expected = {
        ("Ana", "Met", "Li"),
        ("Altix", "Owns", "Norvane"),
        ("hired", "Agent", "Altix"),
        ("hired", "Theme2", "Ana"),
        ("Ana", "Same", "Ana"),
    }
    assert triples(record) == expected and record["id"] == "sub/a"
    assert "buy" not in [entity["text"] for entity in record["entities"]]
    assert infer_schema([record]).symmetric == ["Met", "Same"]


@pytest.mark.parametrize(
    ("attribute", "doubted"),
    [
        (["Speculation"], True),
        (["Polarity", "Positive"], False),
        (["Confidence", "Low"], True),
        (["Negated", "false"], False),
        (["Mention", "Name"], False),
        (["Sentiment", "Negative"], False),
        (["Polarity", "Negative"], True),
        (["Polarity", "Neutral"], False),
        (["Modality", "Other"], True),
        (["Negation", "NotNegated"], False),
        (["Status", "Hypothetical"], True),
    ],
)
def test_which_attributes_cast_doubt(attribute, doubted):
    assert casts_doubt(*attribute) == doubted


GOOD = json.dumps(make_records(1)[0])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", f"{GOOD}\n\n{GOOD[:40]}", "a.jsonl, line 3: not valid JSON"),
        ("a.json", f"[\n{GOOD},\n{GOOD[:40]}", "a.json, line 3: not valid JSON"),
        ("a.json", f"[\n{GOOD},\n", "ends before"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        (
            "a.json",
            f'[\n{GOOD},\n{{"text": "a", "entities": [{{"start": 0, "end": 5, "label": "x"}}]}}]',
            "line 3, record 2: entity 1: .*outside its text",
        ),
        (
            "a.jsonl",
            '{"text": "ab", "entities": [{"start": 0, "end": 1, "label": "x", "text": "b"}]}',
            "line 1: entity 1: .*not its stated text",
        ),
        (
            "a.jsonl",
            json.dumps({**SAMPLES["spert"], "relations": [{"type": "r", "head": 0, "tail": -1}]}),
            "line 1: a relation points to entity -1",
        ),
        ("a.jsonl", json.dumps(task(attempt({**link(), "to_id": "z"}))), "line 1: a relation points to 'z'"),
        (
            "a.jsonl",
            json.dumps({**SAMPLES["spert"], "entities": [{"start": 0, "end": 1}]}),
            "line 1: read as spert.*'type'",
        ),
        ("a.jsonl", '{"text": "a", "label": [], "annotation_id": 1}', "JSON-MIN"),
        ("a.jsonl", '{"text": "no labels"}', "no 'entities'"),
        ("a.jsonl", "\n", "no annotated text"),
        ("a.csv", "sentence,head,relation,tail\nA, b and C,A,r,C", "a.csv, line 2: the row has 5 cells"),
        ("a.csv", 'sentence,head,relation,tail\n"A b,A,r,b', "a.csv, line 2: not valid CSV"),
        ("a.csv", "one,two\n1,2", "no header with the columns"),
        ("a.ann", "T1\tX 0 3\tAna\nT2\tX 4 7\tLi!", "a.ann, line 2: .*not its stated text"),
        ("a.ann", "T1\tX 0 3\tAna\nR1\tr Arg1:T1 Arg2:T9", "a.ann, line 2: a relation points to 'T9'"),
        ("a.ann", "T1\tX 0", "a.ann, line 1: not a brat annotation"),
    ],
    ids=range(18),
)
def test_an_error_names_cause_and_place(tmp_path, name, content, message):
    (tmp_path / "a.txt").write_text(BRAT_TEXT)
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_annotations(tmp_path / name)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 30) | st.text("ab ", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["start", "label", "text"]), inner),
    max_leaves=4,
)


@pytest.mark.parametrize("format", SAMPLES)
@given(data=st.data())
def test_a_damaged_row_gives_sound_records_or_an_input_error(tmp_path_factory, format, data):
    row = parent = json.loads(json.dumps(SAMPLES[format]))
    while True:
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not isinstance(parent[key], dict | list) or not parent[key] or data.draw(st.integers(0, 3)) == 0:
            break
        parent = parent[key]
    parent[key] = data.draw(JSON)
    try:
        records = read_annotations(
            write_jsonl(tmp_path_factory.getbasetemp() / "damaged.jsonl", [row]), omissions=Omissions()
        )
    except InputError as error:
        assert "damaged.jsonl" in str(error)
    else:
        assert all(r["text"][e["start"] : e["end"]] == e["text"] for r in records for e in r["entities"])

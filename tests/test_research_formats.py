import pytest
from annotation_samples import FACT, SAMPLES, TOKENS, read
from hypothesis import given
from hypothesis import strategies as st
from samples import MIRA, triples, write_jsonl

from mrc_ere import InputError
from mrc_ere.data_scripts import Omissions, read_annotations


def test_tacred_rows_of_one_sentence_make_one_record():
    row = {**SAMPLES["tacred"], "token": [*TOKENS, "-LRB-", "Oslo", "-RRB-"]}
    unrelated = {**row, "obj_start": 7, "obj_end": 7, "obj_type": "CITY", "relation": "no_relation"}
    (record,), _ = read(row, unrelated)
    assert record["text"].endswith("( Oslo )") and triples(record) == {FACT}
    assert [entity["text"] for entity in record["entities"]] == ["Mira Holt", "Norvane", "Oslo"]


@pytest.mark.parametrize(
    "row",
    [
        {**SAMPLES["tacred"], "subj_end": 2, "obj_end": 5, "stanford_head": [1, 2, -1, 4, 2, 2]},
        {"text": MIRA, "h": {"pos": [20, 27]}, "t": {"pos": [0, 9]}, "relation": "works_for(e2,e1)"},
        {"text": "<< Mira Holt >> works for [[ Norvane ]].", "label": "works_for", "metadata": []},
        {"sentence": "[E2]Mira Holt[/E2] works for [E1] Norvane [/E1].", "relation": "works_for(e2,e1)"},
        {
            **SAMPLES["gliner"],
            "relations": [{"head": {"position": [0, 1]}, "tail": {"position": [4, 4]}, "relation_text": "works_for"}],
        },
        {"text": MIRA, "schema": {"relations": [{"works_for": {"employee": "Mira Holt", "employer": "Norvane"}}]}},
    ],
    ids=["hub-tacred", "opennre-characters", "chemprot", "brackets", "glirel", "gliner2-own-fields"],
)
def test_other_forms_of_a_format(row):
    (record,), omitted = read(row)
    assert triples(record) == {FACT} and record["text"].replace(" .", ".") == MIRA and not omitted


@given(st.lists(st.text("aé😀,\"'<", min_size=1, max_size=4), min_size=5, max_size=5), st.sampled_from(["", " "]))
def test_marks_leave_the_text_and_its_spans(tmp_path_factory, words, inside):
    marked = "{} <e2>{space}{}{space}</e2> {} <e1>{space}{}{space}</e1> {}".format(*words, space=inside)
    path = write_jsonl(tmp_path_factory.getbasetemp() / "marked.jsonl", [{"sentence": marked, "relation": "r"}])
    (record,) = read_annotations(path)
    assert record["text"] == " ".join(words) and triples(record) == {(words[3], "r", words[1])}


SEMEVAL = """1\t"The <e1>fire</e1> came from a "safe" <e2>stove</e2>."
Cause-Effect(e2,e1)
Comment: see <e1>

2\t"A <e1>cat</e1> saw a <e2>bird</e2>."
Other
Comment:

3\t"A <e1>dog</e1> saw a <e2>fox</e2>."
"""
PUBTATOR = """7|t|Zorin and rash.
7|a|Rash and cough followed ZR. Fever did not.
7\t0\t5\tZorin\tChemical\tC1
7\t10\t14\trash\tDisease\tD1
7\t16\t30\tRash and cough\tDisease\tD1|D2\tRash|cough
7\t40\t42\tZR\tChemical\tC1
7\t44\t49\tFever\tDisease\t-1
7\tCID\tC1\tD1
7\tCID\tC1\tD9

8|t|Nobody annotated this.
8|a|
"""


@pytest.fixture(params=["\n", "\r\n"])
def read_text_file(request, tmp_path):
    def read_text_file(content):
        (tmp_path / "data.TXT").write_text(f"\ufeff\n{content}", newline=request.param)
        omissions = Omissions()
        records = read_annotations(tmp_path / "data.TXT", omissions=omissions)
        assert read_annotations(tmp_path, omissions=Omissions()) == records
        return records, {cause: [p.split()[-1] for p in places] for cause, places in omissions.places.items()}

    return read_text_file


def test_semeval(read_text_file):
    records, lines = read_text_file(SEMEVAL)
    assert [triples(record) for record in records] == [{("stove", "Cause-Effect", "fire")}, set(), set()]
    assert records[0]["text"] == 'The fire came from a "safe" stove.'
    assert all(record["complete"] is False for record in records)
    assert lines == {"pairs labelled as unrelated": ["6"], "rows without labels": ["10"]}


def test_pubtator(read_text_file):
    (first, second), lines = read_text_file(PUBTATOR)
    assert triples(first) == {("Zorin", "CID", "rash"), ("ZR", "CID", "Rash and cough")}
    assert [entity["referent"] for entity in first["entities"]] == [0, 1, 2, 0, 3]
    assert (first["id"], first.get("complete"), second["complete"]) == ("7", None, False)
    assert lines == {"relations of a concept that has no mention": ["10"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SEMEVAL.replace("</e2>", "", 1), "line 1: the sentence needs each of the marks"),
        (SEMEVAL.replace("<e1>cat</e1> saw a <e2>bird</e2>", "cat"), "line 5: expected a number and a sentence"),
        (PUBTATOR.replace("\t40\t42", "\t39\t41"), "line 6: .* not its stated text"),
        (PUBTATOR.replace("7\tCID\tC1\tD1", "7\tCID"), "line 8: not a PubTator"),
        ("sentence,label\n<e1>A</e1> <e2>b</e2>,3", "line 2: the relation is the number 3"),
        ("sentence,label\nA b,r", "line 2: the row has no columns head and tail"),
        ('{"sentences": [["A"]], "predicted_ner": [[[0, 0, "P", 9.1, 0.9]]]}', "line 1: .* only DyGIE's predictions"),
    ],
    ids=range(7),
)
def test_an_error_names_its_line(tmp_path, content, message):
    (tmp_path / "data.txt").write_text(content)
    with pytest.raises(InputError, match=f"data.txt, {message}"):
        read_annotations(tmp_path / "data.txt")

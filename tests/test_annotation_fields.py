"""Referents, references, status and qualifiers: in records, and from the formats that have them."""

import pytest
from annotation_samples import SAMPLES, read
from samples import span, triples

from mrc_ere import InputError
from mrc_ere.data_scripts import Omissions, read_annotations

TEXT = "Ana left Altix in 2019. She paints."
ANA, ALTIX, YEAR = span(TEXT, "Ana", "P"), span(TEXT, "Altix", "O"), span(TEXT, "2019", "date")


def record(entity=None, references=None, **details):
    relation = {"head": ANA, "label": "at", "tail": ALTIX, **details}
    return {"text": TEXT, "entities": [ANA | (entity or {})], "references": references, "relations": [relation]}


def referents(record):
    return [(entity["text"], entity.get("referent")) for entity in record["entities"]]


def test_the_fields_are_kept_and_nulls_are_absent():
    she = {"start": 23, "end": 27}
    details = {"status": "former", "qualifiers": {"until": YEAR, "since": None}, "tail_reference": None}
    (kept, bare), _ = read(
        record({"referent": 0.0}, [{**she, "referent": 0}], head_reference=she, **details),
        record({"referent": None}, status=None, qualifiers=None),
    )
    words = {"text": "She", "start": 24, "end": 27}
    assert kept["relations"] == record(status="former", qualifiers={"until": YEAR}, head_reference=words)["relations"]
    assert kept["references"] == [{**words, "label": None, "referent": 0}]
    assert type(kept["entities"][0]["referent"]) is int and bare == record()


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (record({"referent": "a"}), "entity 1: 'referent' must be a whole number"),
        (record({"referent": True}), "entity 1: 'referent' must be a whole number"),
        (record(references=[{"start": 24, "end": 99}]), "reference 1: .* outside its text"),
        (record(references={}), "'references' must be a list"),
        (record(status=1), "relation 1: 'status' must be a name"),
        (record(qualifiers=[YEAR]), "relation 1: 'qualifiers' must map"),
        (record(qualifiers={"until": "2019"}), "qualifier 'until': expected a span"),
        (record(tail_reference={**YEAR, "text": "it"}), "tail_reference: .* not its stated text"),
    ],
)
def test_a_wrong_field_is_named(wrong, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read(wrong)


def test_dygie_clusters():
    document = {
        "sentences": [["Ana", "Ruiz", "met", "Li", "."], ["She", "hired", "Ben", ",", "said", "Ana"]],
        "ner": [[[0, 1, "P"], [3, 3, "P"]], [[7, 7, "P"], [10, 10, "P"]]],
        "relations": [[], [[5, 5, 7, 7, "hired"]]],
    }
    clusters = [[[0, 1], [5, 5], [10, 10]], [[2, 2], [6, 6]]]
    (linked, plain), omitted = read({**document, "clusters": clusters}, {**document, "clusters": []})
    assert referents(linked) == [("Ana Ruiz", 0), ("Li", 1), ("Ben", 2), ("Ana", 0)]
    assert linked["references"] == [{**span(linked["text"], "She", "P"), "referent": 0}]
    assert triples(linked) == {("Ana Ruiz", "hired", "Ben")}
    assert linked["relations"][0]["head_reference"]["text"] == "She" and "1 coreference clusters without" in omitted
    assert "references" not in plain and not any("referent" in entity for entity in plain["entities"])


def test_docred_mentions():
    assert referents(read(SAMPLES["docred"])[0][0]) == [("Norvane", 0), ("Mira Holt", 1), ("Norvane", 0)]


def test_duie_qualifiers():
    text = "Ana played Eve in Tide and in Frost."
    fact = {"subject": "Ana", "predicate": "plays", "object_type": {"@value": "role", "inWork": "film"}}
    facts = [{**fact, "object": {"@value": "Eve", "inWork": work, "onDate": None}} for work in ("Tide", "Frost", "Ash")]
    (found,), omitted = read({"text": text, "spo_list": facts})
    expected = [{"inWork": span(text, work, "film")} for work in ("Tide", "Frost")]
    assert [relation.get("qualifiers") for relation in found["relations"]] == [*expected, None]
    assert "1 qualifiers that are not in the text" in omitted


@pytest.fixture
def brat(tmp_path):
    def brat(*lines):
        (tmp_path / "a.txt").write_text("Ana Ben Cy Di")
        spans = ["T1\tP 0 3\tAna", "T2\tP 4 7\tBen", "T3\tP 8 10\tCy", "T4\tP 11 13\tDi"]
        (tmp_path / "a.ann").write_text("\n".join([*spans, *lines] if lines else []))
        return read_annotations(tmp_path, omissions=Omissions())[0]

    return brat


def test_brat_equivalences(brat):
    assert [number for _, number in referents(brat("*\tEquiv T1 T3", "*\tAlias T4 T3"))] == [0, 1, 0, 0]
    assert [number for _, number in referents(brat("*\tSibling T1 T3"))] == [None] * 4


@pytest.mark.parametrize(
    ("attributes", "status"),
    [
        (["A1\tStatus R1 Former"], "former"),
        (["A1\tPlanned R1"], "planned"),
        (["A1\tStatus R1 Suspended"], "Suspended"),
        (["A1\tTense R1 Past"], None),
        (["A1\tStatus T1 Former"], None),
        (["A1\tFormer R1", "A2\tPlanned R1"], None),
    ],
)
def test_brat_statuses(brat, attributes, status):
    assert brat("R1\tat Arg1:T1 Arg2:T2", *attributes)["relations"][0].get("status") == status


def test_brat_roles_lose_their_digits_only_beside_the_bare_role(brat):
    found = brat("E1\tP:T1 Arg0:T2 Arg1:T3", "E2\tP:T2 Theme:T3 Theme2:T4")
    assert [relation["label"] for relation in found["relations"]] == ["Arg0", "Arg1", "Theme", "Theme"]


def test_a_brat_text_that_nobody_annotated_is_no_negative(brat):
    assert brat()["complete"] is False

import json

import pytest
from samples import make_records

from mrc_ere import InputError, Schema
from mrc_ere.data_scripts import infer_schema
from mrc_ere.questions_mrc_ere import Questionnaire, fill_head


def test_lists_of_names_allow_any_type_and_get_three_wordings():
    schema = Schema.parse({"entities": ["Peop", "Org"], "relations": ["OrgBased_In"]})
    relation = schema.relations["OrgBased_In"]
    assert (relation.name, relation.head, len(relation.questions)) == ("org based in", ("Org", "Peop"), 3)
    assert Schema.parse(schema.to_dict()) == schema


@pytest.mark.parametrize(
    "content", ["\ufeffentities: [a]\r\n\r\nrelations:\r\n  r:\r\n", '{\n\t"entities": ["a"],\n\t"relations": ["r"]\n}']
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "schema").write_bytes(content.encode())
    assert Schema.parse(tmp_path / "schema") == Schema.parse({"entities": ["a"], "relations": ["r"]})


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"relation": ["r"]}, "Did you mean 'relations'"),
        ({"entities": {"a": {"question": "?"}}}, "entity 'a': unknown key 'question'. Did you mean 'questions'"),
        ({"entities": ["person"], "relations": {"r": {"head": ["Person"]}}}, "Did you mean 'person'"),
        ({"relations": {"r": {"questions": ["Who?"]}}}, "needs {head}"),
        ({"relations": {"r": {"questions": ["{head} {tail}?"]}}}, "unknown slot {tail}"),
        ({"relations": {"r": {"symmetric": "no"}}}, "true or false"),
        ({"entities": "person"}, "list of names"),
        ({"entities": [str(number) for number in range(2001)]}, "limit is 2,000"),
    ],
)
def test_mistakes_are_named(schema, message):
    with pytest.raises(InputError, match=message):
        Schema.parse(schema)


def test_a_wording_with_tail_type_is_asked_for_each_type():
    relation = {"head": ["a"], "questions": ["Which {tail_type} has {head}?", "Who has {head}?"]}
    questionnaire = Questionnaire(Schema.parse({"entities": ["a", "b"], "relations": {"r": relation}}), False)
    assert [topic.wordings for topic in questionnaire.topics[3:]] == [
        ("Which a has {head}?", "Who has {head}? (a)"),
        ("Which b has {head}?", "Who has {head}? (b)"),
    ]


def test_braces_in_a_head_stay_text():
    assert fill_head("Who is {head}?", "{tail_type} {0}") == "Who is {tail_type} {0}?"


def test_inference_finds_types_symmetry_and_untyped_tails():
    relations = infer_schema(make_records(80)).relations
    assert (relations["works_for"].head, relations["works_for"].tail) == (("person",), ("company",))
    assert [label for label, relation in relations.items() if relation.symmetric] == ["married"]
    assert relations["opened"].tail == (None,)


def test_overrides_keep_what_they_omit():
    schema = infer_schema(make_records(80), {"relations": {"works_for": {"name": "is employed by"}}})
    assert list(schema.relations) == ["works_for"] and schema.relations["works_for"].head == ("person",)
    assert "is employed by" in schema.relations["works_for"].questions[0]
    assert len(infer_schema(make_records(80), {"entities": ["city", "company", "person"]}).relations) == 5


def test_labels_worded_alike_get_different_questions():
    records = json.loads(json.dumps(make_records(80)).replace('founded", "tail', 'Works-For", "tail'))
    relations = infer_schema(records).relations
    assert relations["Works-For"].questions != relations["works_for"].questions


def test_what_yaml_takes_for_a_date_that_does_not_exist_is_named(tmp_path):
    (tmp_path / "schema.yaml").write_text("entities: [2020-13-45]")
    with pytest.raises(InputError, match=r"schema.yaml: not valid YAML or JSON: month must be"):
        Schema.parse(tmp_path / "schema.yaml")

import contextlib
import io
import json
from xml.etree import ElementTree

import pytest
from annotation_samples import FACT, attempt, link, read, region, task
from hypothesis import given
from hypothesis import strategies as st
from samples import MIRA, span, triples, write_jsonl

from mrc_ere import InputError
from mrc_ere.apps.formats.label_studio import write_label_studio
from mrc_ere.data_scripts import Omissions, read_annotations


def choice(name, value, **place):
    return {"id": place.pop("id", "c"), "type": "choices", "from_name": name, "value": {**place, "choices": [value]}}


@pytest.mark.parametrize(
    "item",
    [
        choice("sentiment", "Negative"),
        choice("confidence", "Sure"),
        choice("confidence", "Low"),
        choice("polarity", "Neutral"),
        choice("relevance", "Not relevant"),
        choice("status", "Reviewed"),
        choice("negation", "No"),
        choice("sentiment", "Negative", id="b", start=20),
        choice("confidence", "Sure", id="b", start=20),
        choice("polarity", "Neutral", id="b", start=20),
    ],
)
def test_a_choice_about_something_else_leaves_the_relation_alone(item):
    (record,), omitted = read(task(attempt(link(), item)))
    assert triples(record) == {FACT} and "status" not in record["relations"][0]
    assert "1 Label Studio results of the type choices" in omitted


@pytest.mark.parametrize("items", [[link(), choice("c", "Negated")], [link(labels=["works_for", "Negated"])]])
def test_a_negated_relation_is_no_triple(items):
    (record,), omitted = read(task(attempt(*items)))
    assert not record["relations"] and "unannotated" not in record and "1 relations marked as negated" in omitted


def test_a_negated_text_with_several_relations_teaches_none_of_them_as_false():
    (record,), _ = read(task(attempt(link(labels=["works_for", "owns"]), choice("negation", "Yes"))))
    assert not record["relations"] and record["unannotated"] == ["owns", "works_for"]


@pytest.mark.parametrize(
    ("items", "statuses"),
    [
        ([link(), choice("when", "Former")], ["former"]),
        ([link(), choice("when", "planned", id="b", start=20)], ["planned"]),
        ([link(labels=["works_for", "Former"])], ["former"]),
        ([link(labels=["works_for", "owns"]), choice("when", "Former")], [None, None]),
        ([link(), choice("when", "Former"), choice("then", "Current")], [None]),
    ],
)
def test_a_choice_is_a_status_only_where_it_fits_one_relation(items, statuses):
    (record,), omitted = read(task(attempt(*items)))
    assert [relation.get("status") for relation in record["relations"]] == statuses
    assert ("statuses that disagree" in omitted) == (None in statuses)


@pytest.mark.parametrize("field", ["text", "document"])
@pytest.mark.parametrize("address", ["/data/upload/1/0a1b2c3d-staff of norvane.txt", "s3://bucket/reports/2024/a.txt"])
def test_a_text_that_was_loaded_from_an_address_is_refused(field, address):
    annotation = attempt(link())
    for item in annotation["result"][:2]:
        del item["value"]["text"]
    data = {field: address, "title": "A title that is longer than the address of the text is"}
    with pytest.raises(InputError, match="line 1: the text is not in the export"):
        read({"data": data, "annotations": [annotation]})


def test_taxonomy_spans_have_their_last_label():
    def taxonomy(key, start, end, *path):
        value = {"start": start, "end": end, "text": MIRA[start:end], "taxonomy": [list(path)]}
        return {"id": key, "type": "taxonomy", "from_name": "kind", "to_name": "text", "value": value}

    spans = [region("a", 0, 9, "P"), taxonomy("a", 0, 9, "Adult"), taxonomy("b", 20, 27, "Organization", "Company")]
    (record,), _ = read(task({"result": [*spans, link()]}))
    assert triples(record) == {FACT} and [entity["label"] for entity in record["entities"]] == ["P", "Company"]


def test_an_annotation_in_target_storage():
    assert triples(read({**attempt(link()), "task": {"id": 1, "data": {"text": MIRA}}})[0][0]) == {FACT}


def test_spans_in_html_are_refused():
    value = {"start": "/p[1]/text()[1]", "end": "/p[1]/text()[1]", "startOffset": 0, "endOffset": 9}
    with pytest.raises(InputError, match="HTML"):
        read(task({"result": [{"id": "a", "type": "hypertextlabels", "value": value}]}))


def export_of(record):
    """The task as Label Studio exports it once a person has accepted the prediction, and the interface."""
    file = io.StringIO()
    with contextlib.redirect_stderr(io.StringIO()) as printed:
        write_label_studio([record], file, None)
    (written,) = json.loads(file.getvalue())
    view = ElementTree.fromstring(printed.getvalue().partition("\n")[2])
    offered = {
        kind: {tag.get("value") for tag in view.iter(name)}
        for kind, name in (("labels", "Label"), ("relation", "Relation"), ("choices", "Choice"))
    }
    result = written["predictions"][0]["result"]
    for item in result:
        assert set(item.get("labels") or item["value"][item["type"]]) <= offered[item["type"]]
    pairs = [(item["from_id"], item["to_id"]) for item in result if item["type"] == "relation"]
    assert len(set(pairs)) == len(pairs)
    return {"id": 1, "data": written["data"], "annotations": [{"result": result}]}, offered


STORY = "Mira Holt left Norvane in 2019. She is now CEO of Altix."
HOLT, NORVANE, ALTIX = span(STORY, "Mira Holt", "person"), span(STORY, "Norvane", "firm"), span(STORY, "Altix", "firm")
RECORD = {
    "text": STORY,
    "entities": [{**HOLT, "referent": 0}, {**NORVANE, "referent": 1}, {**ALTIX, "referent": 2}],
    "references": [{**span(STORY, "She", "person"), "referent": 0}],
    "relations": [
        {"head": HOLT, "label": "works for", "tail": NORVANE, "status": "former"}
        | {"qualifiers": {"until": span(STORY, "2019", "date")}},
        {"head": HOLT, "label": "works for", "tail": ALTIX, "status": "current"}
        | {
            "qualifiers": {"role": span(STORY, "CEO", "role")},
            "head_reference": {"text": "She", "start": 32, "end": 35},
        },
    ],
}


def test_every_field_comes_back_and_the_interface_allows_corrections():
    exported, offered = export_of(RECORD)
    assert read(exported) == ([{"id": 1, **RECORD}], "")
    assert {"works for", "works for (status: planned)"} <= offered["relation"]
    assert "(reference) firm" in offered["labels"]


def test_a_link_that_a_person_moves_changes_the_fact():
    exported, _ = export_of(RECORD)
    result = exported["annotations"][0]["result"]
    ids = {item["value"]["text"]: item["id"] for item in result if item["type"] == "labels"}
    next(item for item in result if item.get("labels") == ["(same as)"])["to_id"] = ids["Norvane"]
    (record,), _ = read(exported)
    assert record["relations"][1]["head"] == NORVANE and record["references"][0]["referent"] == 1


WORDS = "Ana Ben Cy Di she they 2019 2020"


@st.composite
def records(draw):
    has_coreference = draw(st.booleans())
    names = [span(WORDS, word, "p") for word in WORDS.split()[:4]]
    referents = {}
    entities = [{**name, "referent": referents.setdefault(draw(st.integers(0, 3)), len(referents))} for name in names]
    dates = st.sampled_from([span(WORDS, "2019", "date"), span(WORDS, "2020", None), names[0]])
    relations, references = {}, {}
    for _ in range(draw(st.integers(0, 6))):
        relation = {"label": draw(st.sampled_from(["knows", "a <b> & (c)"]))}
        for side in "head", "tail":
            index = draw(st.integers(0, 3))
            relation[side] = names[index]
            if has_coreference and (word := draw(st.sampled_from([None, "she", "they"]))):
                relation[f"{side}_reference"] = {k: v for k, v in span(WORDS, word, "p").items() if k != "label"}
                references.setdefault(word, set()).add(entities[index]["referent"])
        if status := draw(st.sampled_from([None, "former", "on hold"])):
            relation["status"] = status
        if qualifiers := draw(st.dictionaries(st.sampled_from(["since", "until"]), dates)):
            relation["qualifiers"] = qualifiers
        relations[json.dumps(relation, sort_keys=True)] = relation
    record = {"text": WORDS, "entities": entities if has_coreference else names, "relations": list(relations.values())}
    if references:
        record["references"] = [{**span(WORDS, word, "p"), "referent": min(references[word])} for word in references]
    return record, references


@given(records())
def test_any_record_comes_back(tmp_path_factory, drawn):
    record, possible_referents = drawn
    omissions = Omissions()
    path = write_jsonl(tmp_path_factory.getbasetemp() / "export.jsonl", [export_of(record)[0]])
    (returned,) = read_annotations(path, omissions=omissions)

    def facts(record):
        return sorted(json.dumps(relation, sort_keys=True) for relation in record["relations"])

    assert returned["entities"] == record["entities"] and facts(returned) == facts(record) and not +omissions
    found = {reference["text"]: reference["referent"] for reference in returned.get("references", [])}
    assert found.keys() == possible_referents.keys() and all(found[word] in possible_referents[word] for word in found)

import json

import pytest
from samples import MIRA, make_records, span, triples, write_jsonl

import mrc_ere
from mrc_ere import InputError, RelationExtractionPipeline, new_model
from mrc_ere.apps.cli import main
from mrc_ere.data_scripts import build_dataset, read_annotations
from mrc_ere.labels_mrc_ere import find_meant, read_wanted
from mrc_ere.records_mrc_ere import FoundRelation, Span
from mrc_ere.schema_mrc_ere import Schema
from mrc_ere.training.collator import QuestionCollator
from mrc_ere.training.scoring import cut_at, score

READ, FOUNDED = "Ana read about Altix.", "Ana founded and runs Altix."
QUESTION = "{head} read about?"


def with_drills(record):
    """Reading is no relation, and cities are no entities, so only drills teach them."""
    first, *others = record["entities"]
    return {
        "text": record["text"],
        "entities": [entity for entity in record["entities"] if entity["label"] != "city"],
        "relations": [relation for relation in record["relations"] if relation["label"] != "based_in"],
        "drills": [
            {"question": QUESTION.format(head=first["text"]), "answers": others * ("read" in record["text"])},
            {"question": "Which city is mentioned?", "answers": [e for e in others if e["label"] == "city"]},
        ],
    }


@pytest.fixture(scope="module")
def general(tmp_path_factory, tiny_flags):
    folder = tmp_path_factory.mktemp("general")
    records = [r for r in make_records(320) if any(word in r["text"] for word in (" works ", " read ", " offices "))]
    data = write_jsonl(folder / "data.jsonl", map(with_drills, records))
    flags = ["--train_file", data, "--output_dir", str(folder / "model"), "--num_train_epochs", "30"]
    main(["train", *tiny_flags, *flags, "--answers_new_labels", "--join_share", "0"])
    return folder / "model"


@pytest.fixture(scope="module")
def ask(general):
    return mrc_ere.load(general, "fp32")


def test_trained_labels_answer_to_other_names(extract):
    schema = {
        "entities": {"Peop": {}, "firm": {"name": "company"}},
        "relations": {"Work_For": {}, "F": {"name": "founded"}},
    }
    record = extract(FOUNDED, schema=schema)
    assert triples(record) == {("Ana", "Work_For", "Altix"), ("Ana", "F", "Altix")}
    assert [entity["label"] for entity in record["entities"]] == ["Peop", "firm"]
    given = [span(FOUNDED, "Ana", "PERSON"), span(FOUNDED, "Altix", "company")]
    assert triples(extract({"text": FOUNDED, "entities": given}, schema=schema)) == triples(record)


def test_trained_and_new_relations_mix(ask):
    schema = {"relations": {"job": {"name": "works for"}, "reads": {"questions": [QUESTION], "head": ["person"]}}}
    assert triples(ask(f"{MIRA} {READ}", schema=schema)) == {("Mira Holt", "job", "Norvane"), ("Ana", "reads", "Altix")}
    assert triples(ask(READ)) == set()
    given = {"text": READ, "entities": [span(READ, "Ana", "PER"), span(READ, "Altix", "ORG")]}
    (relation,) = ask(given, schema=schema, explain=True)["relations"]
    assert [vote["question"] for vote in relation["questions"]] == ["Ana read about?"]


def test_a_name_that_occurs_twice_is_answered_once(ask):
    text = "Ana, Ana read about Altix."
    given = [{**span(text, "Ana", "person"), "start": at, "end": at + 3} for at in (0, 5)]
    record = {"text": text, "entities": [*given, span(text, "Altix", "company")]}
    found = ask(record, schema={"relations": [QUESTION]}, threshold=0)["relations"]
    assert [relation["head"]["start"] for relation in found if relation["tail"]["text"] == "Altix"] == [5]


def test_a_new_type_is_asked_beside_the_trained_ones(ask):
    record = ask("Altix has offices in Oslo and Lima.", schema={"entities": ["company", "city"]})
    found = [(entity["text"], entity["label"]) for entity in record["entities"]]
    assert found == [("Altix", "company"), ("Oslo", "city"), ("Lima", "city")]
    with pytest.raises(InputError, match="limit is 200"):
        ask(MIRA, schema={"entities": [f"type {number}" for number in range(201)]})


def test_a_given_entity_of_a_new_type_takes_part_in_trained_relations(ask):
    given = {"text": MIRA, "entities": [span(MIRA, "Mira Holt", "person"), span(MIRA, "Norvane", "airline")]}
    (relation,) = ask(given, schema={"entities": ["person", "airline"], "relations": ["works_for"]})["relations"]
    assert relation["tail"] == span(MIRA, "Norvane", "airline")


def test_only_new_labels_with_fitting_arguments_cost_a_pass(general):
    ask, rows = mrc_ere.load(general, "fp32"), []
    ask.model.encoder.register_forward_hook(lambda _, args, output: rows.append(len(output.last_hidden_state)))
    relations = {"Work_For": {}, "reads": {"head": "person", "tail": "company"}}
    for text, passes in ("Altix has offices in Oslo and Lima.", 1), (READ, 2):
        rows.clear()
        ask(text, schema={"relations": relations})
        assert sum(rows) == passes


def test_the_command_line_takes_a_question(run, general, checkpoint):
    command = ["extract", "--text", READ, "--model", general, "--ask"]
    assert triples(json.loads(run(*command, QUESTION)[1])) == {("Ana", QUESTION, "Altix")}
    assert triples(json.loads(run(*command, f"reads = {QUESTION}")[1])) == {("Ana", "reads", "Altix")}
    assert "needs {head}" in run(*command, "Who reads?")[2]
    assert "does not answer new labels" in run("extract", "--text", READ, "--model", checkpoint, "--ask", QUESTION)[2]


@pytest.mark.parametrize("setting", ["on_request", "implied_by"])
def test_what_follows_from_a_fact_comes_only_when_asked(checkpoint, setting):
    extract = mrc_ere.load(checkpoint, "fp32")
    weaker, stronger = (r["label"] for r in sorted(extract(FOUNDED)["relations"], key=lambda r: r["score"]))
    extract = mrc_ere.load(checkpoint, "fp32")
    extract.model.config.update({setting: [weaker] if setting == "on_request" else {weaker: [[stronger]]}})
    cut = cut_at(extract(FOUNDED, threshold=0), 0.3)
    assert triples(extract(FOUNDED)) == triples(cut) == {("Ana", stronger, "Altix")}
    assert triples(extract(FOUNDED, schema={"relations": [weaker]})) == {("Ana", weaker, "Altix")}


@pytest.mark.parametrize(("premise", "is_hidden"), [(0.55, False), (0.93, True)])
def test_only_triples_that_are_about_as_sure_hide_what_follows_from_them(checkpoint, premise, is_hidden):
    extract = mrc_ere.load(checkpoint, "fp32")
    extract.model.config.implied_by = {"based in": [["based in", "located in"]]}
    firm, city, country = (Span(at, at + 1, None) for at in range(3))
    consequence = FoundRelation(firm, "based in", country, 0.95)
    premises = [FoundRelation(firm, "based in", city, premise), FoundRelation(city, "located in", country, 0.91)]
    assert extract.extractor._without_implied([*premises, consequence]) == premises + [consequence] * (not is_hidden)
    assert [relation.score for relation in premises] == ([0.95, 0.95] if is_hidden else [0.55, 0.91])


KNOWN = Schema.parse(
    {
        "entities": ["person"],
        "relations": {
            **dict.fromkeys(["author", "based in", "founded by", "works for", "directed"]),
            "killed": {"questions": ["Whom did {head} kill?"]},
        },
    }
)


@pytest.mark.parametrize(
    ("label", "meant"),
    [
        *[("Work_For", "works for"), ("worked for", "works for"), ("Authors", "author"), ("Kill", "killed")],
        *[("authored", None), ("direct", None)],
    ],
)
def test_an_ending_is_ignored_only_where_it_cannot_turn_a_relation_round(label, meant):
    assert find_meant(label, KNOWN.relations) == meant


def test_a_misspelt_label_is_refused_and_a_true_neighbour_is_not():
    def pieces_of(word):
        return [0] if word.strip() in ("funded", "fro", "on") else [0, 1]

    for label, near in ("works fro", "works for"), ("basd in", "based in"), ("“works for”", "works for"):
        with pytest.raises(InputError, match=f"Did you mean '{near}'"):
            read_wanted({"relations": [label]}, KNOWN, pieces_of)
    with pytest.raises(InputError, match="Did you mean 'person'"):
        read_wanted({"entities": ["persn"]}, KNOWN, pieces_of)
    own = {"funded by": {}, "based on": {}, "authored": {}, "basd in": {"questions": ["Where is {head} basd?"]}}
    assert read_wanted({"relations": own}, KNOWN, pieces_of).relations.keys() == own.keys()


def test_training_on_keeps_the_wordings_that_fit_and_the_second_reader(general):
    record = json.loads(json.dumps(make_records(1)[0]).replace("person", "PER").replace("works_for", "WorkFor"))
    model = new_model([record], general)
    assert triples(RelationExtractionPipeline(model)(MIRA)) == {("Mira Holt", "WorkFor", "Norvane")}
    assert model.new_label_reader and new_model([record], general, keep_labels=False).new_label_reader is None


def test_without_drills_the_schemas_questions_train_the_second_reader(checkpoint):
    records = make_records(8)
    model = new_model(records, checkpoint, answers_new_labels=True)
    collate = QuestionCollator(model.window_builder, model.questionnaire.types, drills_from_schema=True)
    batch = collate(list(build_dataset(records, model)[0]))
    assert len(batch["drills"]) == 8 and {bool(drill.answers) for drill in batch["drills"]} == {True, False}
    model(**batch).loss.backward()
    assert model.new_label_reader.tags.weight.grad.abs().sum() > 0


def test_an_unannotated_label_is_neither_taught_as_absent_nor_scored(extract):
    model, record = extract.model, {**make_records(1)[0], "relations": []}
    collate = QuestionCollator(model.window_builder, model.questionnaire.types)

    def loss(unannotated):
        return model(**collate(list(build_dataset([{**record, "unannotated": unannotated}], model)[0]))).loss.item()

    assert loss(["works_for"]) < loss([]) / 10
    predicted = [extract(record["text"])]
    assert [
        score([{**record, "unannotated": u}], predicted)["relations"]["predicted"] for u in ([], ["works_for"])
    ] == [1, 0]


def test_drills_are_checked_and_never_ignored(extract, tmp_path):
    record = with_drills(make_records(1)[0])
    with pytest.raises(InputError, match="--answers_new_labels"):
        build_dataset([record], extract.model)
    record["drills"][1]["answers"] = [{"start": 0, "end": 99}]
    with pytest.raises(InputError, match=r"line 1.*drill 2.*outside its text"):
        read_annotations(write_jsonl(tmp_path / "bad.jsonl", [record]))

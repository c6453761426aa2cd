import json
import random

import pytest
from samples import NAMES, span, triples, write_jsonl

import mrc_ere
from mrc_ere import InputError
from mrc_ere.apps.cli import main
from mrc_ere.data_scripts import build_dataset, infer_schema, read_annotations
from mrc_ere.records_mrc_ere import FoundEntity, Span
from mrc_ere.references_mrc_ere import Candidates, find_candidates, link_references
from mrc_ere.training.scoring import cut_at

TEXT = "Ana read about Oslo. She works for Altix."


def story(draw):
    """A person, and then her job: present or past, with or without a city, told of her name or of "She"."""
    name, company, city = (draw.choice(NAMES[kind]) for kind in ("person", "company", "city"))
    subject, is_past, has_city = draw.choice([name, "She"]), draw.random() < 0.5, draw.random() < 0.5
    first = f"{name} read about Oslo. "
    text = first + f"{subject} {'read and ' * is_past}works for {company}{f' in {city}' * has_city}."
    entities = [span(text, name, "person"), span(text, "Oslo", "city"), span(text, company, "company")]
    head = {**span(subject, subject, "person"), "start": len(first), "end": len(first) + len(subject)}
    qualifiers = {"place": span(text, city, "city", -1)} if has_city else {}
    relation = {"head": head, "label": "works_for", "tail": entities[2], "qualifiers": qualifiers}
    mentions = [{**head, "referent": 0}]
    entities = [{**entity, "referent": n} for n, entity in enumerate([*entities, *qualifiers.values()])]
    return {
        "text": text,
        "entities": entities + mentions * (subject == name),
        "references": mentions * (subject != name),
        "relations": [{**relation, "status": "former" if is_past else "current"}],
    }


@pytest.fixture(scope="module")
def linking(tmp_path_factory, tiny_flags):
    folder, draw = tmp_path_factory.mktemp("linking"), random.Random(0)
    data = write_jsonl(folder / "data.jsonl", [story(draw) for _ in range(120)])
    main(
        ["train", *tiny_flags, "--train_file", data, "--output_dir", str(folder / "model"), "--num_train_epochs", "14"]
    )
    return mrc_ere.load(folder / "model", "fp32")


def test_a_relation_stated_of_a_reference_gets_the_name(linking):
    record = linking(TEXT)
    (relation,), (reference,) = record["relations"], record["references"]
    assert (relation["head"], relation["head_reference"]) == (span(TEXT, "Ana", "person"), span(TEXT, "She", "person"))
    assert reference["referent"] == record["entities"][0]["referent"] == 0
    assert [entity["text"] for entity in record["entities"]] == ["Ana", "Oslo", "Altix"]


def test_a_reference_to_nothing_named_gives_a_triple_only_unresolved(linking):
    assert triples(linking("She works for Altix.")) == set()
    assert triples(linking("She works for Altix.", resolve=False)) == {("She", "works_for", "Altix")}
    assert triples(linking(TEXT, resolve=False)) == {("She", "works_for", "Altix")}


def test_status_and_qualifiers_are_learned(linking):
    text = "Greta read and works for Norvane in Lima."
    (former,), (current,) = (record["relations"] for record in linking([text, "Greta works for Norvane."]))
    assert (former["status"], former["qualifiers"]) == ("former", {"place": span(text, "Lima", "city")})
    assert (current["status"], current["qualifiers"]) == ("current", {})
    with pytest.raises(InputError, match=r"not trained on the qualifiers \['pay'\]"):
        linking(text, schema={"relations": {"works_for": {"qualifiers": ["pay"]}}})


def test_a_threshold_only_cuts_resolved_relations(linking):
    text = f"{TEXT} Greta read about Lima. She read and works for Norvane in Turin."
    everything = linking(text, threshold=0)
    for threshold in 0.01, 0.4, 0.7, 0.95:
        cut = cut_at(everything, threshold)["relations"]
        assert linking(text, threshold=threshold)["relations"] == [
            {**r, "score": pytest.approx(r["score"])} for r in cut
        ]


def test_a_prediction_is_training_data(linking, tmp_path):
    records = read_annotations(write_jsonl(tmp_path / "corrected.jsonl", [linking(TEXT)]))
    dataset, coverage = build_dataset(records, linking.model)
    assert coverage.recall_cap("relations") == 1
    assert [(d["head"]["text"], d["status"]) for d in dataset[1]["details"]] == [("She", "current")]
    assert infer_schema(records).entities["person"].reference_questions


def test_a_record_without_references_does_not_teach_that_she_is_none(linking):
    draw = random.Random(0)
    bare = {"text": "She works for Altix.", "entities": [span("She works for Altix.", "Altix", "company")]}
    dataset = build_dataset([{**bare, "relations": []}, *(story(draw) for _ in range(20))], linking.model)[0]
    topics = [linking.model.questionnaire.topics[number] for number in dataset[0]["unannotated"]]
    assert [(t.label, t.is_reference, t.reverse) for t in topics] == [
        ("person", True, False),
        ("works_for", False, True),
    ]


def test_a_users_own_field_named_references_is_not_replaced(linking):
    with pytest.raises(InputError, match="'references'"):
        linking({"text": TEXT, "references": ["Holt 2019"]})
    assert json.dumps(linking({**linking(TEXT), "entities": None})["relations"]) == json.dumps(
        linking(TEXT)["relations"]
    )


def test_chances_add_up_by_referent_and_pass_through_earlier_references():
    names = [FoundEntity(Span(at, at + 1, "person"), referent=referent) for at, referent in enumerate([0, 1, 0])]
    she, her, unsure = (FoundEntity(Span(at, at + 1, "person"), is_reference=True) for at in (3, 4, 5))
    scored = [(Candidates(3, [0, 1, 2], []), [0.3, 0.4, 0.3]), (Candidates(4, [1, 3], []), [0.1, 0.9])]
    link_references([*names, she, her, unsure], [*scored, (Candidates(5, [0, 1], []), [0.4, 0.3])])
    assert [(m.referent, round(m.link_score, 2)) for m in (she, her, unsure)] == [(0, 0.6), (0, 0.54), (None, 1)]


def test_a_reference_has_a_bounded_number_of_candidates_among_which_is_the_first_name():
    mentions = [FoundEntity(Span(at, at + 1, "person"), is_reference=at > 0, referent=0) for at in range(500)]
    last = list(find_candidates("x" * 500, mentions, range(500)))[-1]
    assert last.mentions == [0, *range(469, 499)]


def test_a_lone_status_is_learned_only_beside_those_that_the_start_knows(linking):
    former = [record for record in map(story, map(random.Random, range(9))) if "read and" in record["text"]]
    assert infer_schema(former).relations["works_for"].statuses == {}
    known = infer_schema(former, known=linking.model.questionnaire.schema)
    assert list(known.relations["works_for"].statuses) == ["current", "former"]

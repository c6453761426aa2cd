import json
import random

import pytest
import torch
from samples import NAMES, span, triples, write_jsonl

import mrc_ere
from mrc_ere import InputError
from mrc_ere.apps.cli import main
from mrc_ere.data_scripts import build_dataset, infer_schema, read_annotations
from mrc_ere.records_mrc_ere import FoundEntity, Span
from mrc_ere.references_mrc_ere import Candidates, find_candidates, link_references
from mrc_ere.training.linking import _examples, _link_loss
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


def test_a_he_does_not_go_to_someone_who_has_been_she():
    def last_referent(last):
        words = ["Berg", "Reyes", "she", "her", last]
        text = "".join(word.ljust(9) for word in words)
        spans = [Span(9 * place, 9 * place + len(word), "person") for place, word in enumerate(words)]
        mentions = [
            FoundEntity(span, is_reference=n > 1, referent=None if n > 1 else n) for n, span in enumerate(spans)
        ]
        chances = [0, 1], [0, 1, 0], [0.35, 0.65, 0, 0]
        link_references(mentions, zip(find_candidates(text, mentions, [0]), chances, strict=True))
        return mentions[-1].referent

    assert [last_referent(word) for word in ("she", "I", "he")] == [1, 1, 0]


def test_a_reference_without_a_referent_learns_from_one_that_leads_through_it():
    mentions = [FoundEntity(Span(at, at + 1, "person"), is_reference=at > 1) for at in range(4)]
    candidates = [Candidates(2, [0, 1], []), Candidates(3, [0, 1, 2], [])]
    (example,) = _examples(mentions, [7, 8, None, 8], list(torch.zeros(4, 1)), candidates)
    logits = torch.tensor([[0, 0, 0, -torch.inf], [0, 0, 0, 3]], requires_grad=True)
    _link_loss(logits.log_softmax(dim=1), example).backward()
    assert logits.grad[0, 2] < 0 < logits.grad[0, 1]


def test_a_long_text_makes_examples_of_bounded_size_that_hold_every_reference():
    mentions = [FoundEntity(Span(at, at + 1, "person"), is_reference=at > 0, referent=0) for at in range(1000)]
    found = list(find_candidates("x" * 1000, mentions, range(1000)))
    examples = list(_examples(mentions, [0] * 1000, list(torch.zeros(1000, 1)), found))
    assert sum(len(example.candidates) for example in examples) == 999
    assert max(len(example.vectors) for example in examples) < 200

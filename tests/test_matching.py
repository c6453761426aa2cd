"""New labels that are read beside the text."""

import random

import pytest
import torch
from samples import MIRA, make_encoder, make_records, span, triples, write_jsonl

import mrc_ere
from mrc_ere import InputError, RelationExtractionPipeline, new_model
from mrc_ere.apps.cli import main
from mrc_ere.data_scripts import build_dataset, read_annotations
from mrc_ere.data_scripts.matches import matches_between
from mrc_ere.training.collator import QuestionCollator
from mrc_ere.training.scoring import cut_at

BESIDE = {"answers_new_labels": True, "new_label_reader": "beside"}
READ, OPENED = "Ana read about Altix.", "Altix opened last spring."
QUESTION = "{head} read about?"
# Each label with the word of the sentences that it fits, and whether it runs against their order.
RELATIONS = [("read", "read", False), ("about", "read", True), ("X read about?", "read", False)]
RELATIONS += [("opened", "opened", False), ("happened: read about", "read", False)]


def with_matches(record):
    """Only works_for and its types are trained labels. All else is taught by matches."""
    spans = record["entities"] + [r["tail"] for r in record["relations"] if r["tail"]["label"] is None]
    every_pair = [[head, tail] for head in range(len(spans)) for tail in range(len(spans)) if head != tail]
    labels = [{"label": "offices", "is_type": True, "tagged": [n for n, s in enumerate(spans) if s["label"] == "city"]}]
    for label, word, is_backward in RELATIONS:
        pairs = [[1, 0] if is_backward else [0, 1]] * (word in record["text"])
        false_pairs = [pair for pair in every_pair if pair not in pairs]
        labels.append({"label": label, "tagged": [0, 1] * len(pairs), "pairs": pairs, "false_pairs": false_pairs})
    return {
        "text": record["text"],
        "entities": [entity for entity in record["entities"] if entity["label"] != "city"],
        "relations": [relation for relation in record["relations"] if relation["label"] == "works_for"],
        "matches": {"spans": spans, "labels": labels},
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tiny_flags):
    folder = tmp_path_factory.mktemp("beside")
    words = " works ", " read ", " offices ", " opened "
    records = [with_matches(r) for r in make_records(320) if any(word in r["text"] for word in words)]
    flags = ["--train_file", write_jsonl(folder / "data.jsonl", records), "--output_dir", str(folder / "model")]
    main(
        [
            "train",
            *tiny_flags,
            *flags,
            "--num_train_epochs",
            "20",
            "--answers_new_labels",
            "--new_label_reader",
            "beside",
        ]
    )
    return folder / "model"


@pytest.fixture(scope="module")
def match(folder):
    return mrc_ere.load(folder, "fp32")


def scores(record):
    return {(r["head"]["start"], r["label"], r["tail"]["start"]): r["score"] for r in record["relations"]}


def test_a_triple_reads_as_head_label_tail(match):
    found = match(f"{MIRA} {READ}", schema={"relations": ["works_for", "read", "about"]})
    assert triples(found) == {
        ("Mira Holt", "works_for", "Norvane"),
        ("Ana", "read", "Altix"),
        ("Altix", "about", "Ana"),
    }


def test_a_question_and_a_description_are_read_and_explained(match):
    relations = {QUESTION: {}, "read": {}, "happened": {"description": "read about"}}
    found = match(READ, schema={"relations": relations}, explain=True)["relations"]
    assert {r["label"]: [(vote["question"], vote["answer"]) for vote in r["questions"]] for r in found} == {
        QUESTION: [("Ana read about?", "Altix")],
        "read": [("Ana: read?", "Altix")],
        "happened": [("Ana: happened: read about?", "Altix")],
    }


def test_an_argument_may_be_a_phrase_unless_types_rule_that_out(match):
    assert triples(match(OPENED, schema={"relations": ["opened"]})) == {("Altix", "opened", "last spring")}
    assert not match(OPENED, schema={"entities": ["company"], "relations": ["opened"]})["relations"]
    given = {"text": OPENED, "entities": [span(OPENED, "Altix", "company")]}
    assert not match(given, schema={"relations": ["opened"]})["relations"]


def test_a_new_type_is_found_beside_the_trained_ones(match):
    record = match("Altix has offices in Oslo and Lima.", schema={"entities": ["company", "offices"]})
    found = [(entity["text"], entity["label"]) for entity in record["entities"]]
    assert found == [("Altix", "company"), ("Oslo", "offices"), ("Lima", "offices")]


@pytest.mark.parametrize("others", [3, 150])
def test_no_label_changes_the_score_of_another(match, others):
    """With so many labels, they are spread over several passes."""
    draw, texts = random.Random(0), [f"{MIRA} {READ}", "Greta read about Bluefield Labs."]
    words = ["works", "married", "founded", "Oslo", "runs", "employs", "Lima"]
    labels = ["works_for", "read", *{" ".join(draw.sample(words, 3)) for _ in range(others)}]
    alone = match(texts, schema={"entities": ["person", "company"], "relations": labels[:2]}, threshold=0)
    schema = {"entities": ["person", "company"], "relations": draw.sample(labels, len(labels))}
    for few, many in zip(alone, match(texts, schema=schema, threshold=0), strict=True):
        assert scores(few) == pytest.approx(
            {key: s for key, s in scores(many).items() if key[1] in labels[:2]}, abs=1e-4
        )


def test_all_labels_take_one_pass(folder):
    match, passes = mrc_ere.load(folder, "fp32"), []
    match.model.encoder.register_forward_hook(lambda *_: passes.append(1))
    match(READ, schema={"entities": ["person", "company", "offices"], "relations": ["works_for", "read", "about"]})
    assert len(passes) == 1


def test_a_threshold_only_cuts(match):
    schema = {"relations": ["read", "about", "opened"]}
    for text in READ, OPENED, f"{READ[:-1]} and Norvane opened yesterday.":
        assert cut_at(match(text, schema=schema, threshold=0), 0.3) == match(text, schema=schema, threshold=0.3)


def test_int8_reads_labels_too_and_the_same_in_any_batch(folder, match):
    int8, schema = mrc_ere.load(folder, "int8"), {"relations": ["works_for", "read", "about"]}
    texts = [READ, "Mira Holt read about Kestrel Airways.", MIRA]
    together = int8(texts, schema=schema)
    assert list(map(triples, together)) == list(map(triples, match(texts, schema=schema)))
    assert scores(together[0]) == pytest.approx(scores(int8(READ, schema=schema)), abs=1e-5)


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_the_text_is_read_as_the_bare_encoder_reads_it(tmp_path, kind):
    model = new_model(make_records(8), make_encoder(tmp_path, kind), **BESIDE).eval()
    builder = model.window_builder
    with torch.no_grad():
        beside = model.prepare(model.questionnaire).read([builder.whole(MIRA)], labels=[[builder.label_ids("runs")]])
        bare = model.encoder(builder.inputs([builder.whole(MIRA)], None, "cpu")[0]["input_ids"]).last_hidden_state
    assert torch.allclose(beside.pieces, bare, atol=1e-5)


def test_an_encoder_that_cannot_take_labels_is_refused(tmp_path):
    with pytest.raises(InputError, match="need an encoder of type"):
        new_model(make_records(8), make_encoder(tmp_path, "deberta-v2"), **BESIDE)


def test_without_matches_the_schemas_names_train_the_matcher(encoder):
    records = make_records(8)
    model = new_model(records, encoder, **BESIDE)
    batch = QuestionCollator(model.window_builder, model.questionnaire.types)(list(build_dataset(records, model)[0]))
    (works_for,) = (match for match in batch["examples"][0].matches if match.label == "works for")
    assert (works_for.pairs[0, 1], works_for.pairs[1, 0]) == (1, 0)
    model(**batch).loss.backward()
    assert model.matcher.head.weight.grad.abs().sum() > 0


def test_matches_are_checked_and_never_ignored(extract, tmp_path):
    record = with_matches(make_records(1)[0])
    with pytest.raises(InputError, match="--new_label_reader beside"):
        build_dataset([record], extract.model)
    record["matches"]["labels"][1]["pairs"] = [[0, 7]]
    with pytest.raises(InputError, match=r"line 1.*match 2.*by their numbers"):
        read_annotations(write_jsonl(tmp_path / "bad.jsonl", [record]))


def test_a_window_gets_the_matches_that_lie_in_it():
    text = f"{MIRA} {READ}"
    spans = [span(text, name, None) for name in ("Mira Holt", "Ana", "Altix")]
    match = {"label": "read", "tagged": [1, 2], "unsure": [0], "pairs": [[1, 2]], "false_pairs": [[0, 2], [2, 1]]}
    assert matches_between({"spans": spans, "labels": [match]}, text, text.index(READ), len(text)) == {
        "spans": [span(READ, "Ana", None), span(READ, "Altix", None)],
        "labels": [{"label": "read", "tagged": [0, 1], "unsure": [], "pairs": [[0, 1]], "false_pairs": [[1, 0]]}],
    }


def test_training_on_keeps_the_matcher_unless_told_not_to(folder):
    records = make_records(1)
    kept = RelationExtractionPipeline(new_model(records, folder), precision="fp32")
    assert triples(kept(READ, schema={"relations": ["read"]})) == {("Ana", "read", "Altix")}
    assert new_model(records, folder, keep_labels=False).matcher is None


def test_too_many_entities_in_one_sentence_are_refused(match):
    text = " ".join(["Ana"] * 21)
    spans = [
        {"start": 4 * first, "end": 4 * last + 3, "label": "person"} for last in range(21) for first in range(last)
    ]
    with pytest.raises(InputError, match="210 entities"):
        match({"text": text, "entities": spans}, schema={"relations": ["read"]})

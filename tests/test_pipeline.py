import itertools
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import datasets
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import MIRA, make_encoder, make_records, span, triples

import mrc_ere
from mrc_ere import InputError, RelationExtractionPipeline, new_model
from mrc_ere.training.scoring import cut_at, score

TEXTS = [record["text"] for record in make_records(24, seed=5)]
AWKWARD = [
    "",
    " \r\n\t",
    "\u200b\x00",
    "👩‍🚀 Mira Holt 🎉 works for Norvane.",
    "Mi\u0301ra Ho\u0308lt works for Norvane.",
    "Mira Holt\r\nworks for\r\nNorvane.\r\n",
    "米拉在北京为诺文工作。" * 30,
    "[SEP] Ana [CLS] works for {head} {0} [PAD] <s>.",
    "x" * 3000,
    "e" + "\u0301" * 500,
    "Ana \ud800 works for Altix.",
]


def assert_sound(record, text):
    assert record["text"] == text
    arguments = [relation[side] for relation in record["relations"] for side in ("head", "tail")]
    assert all(s["text"] and text[s["start"] : s["end"]] == s["text"] for s in record["entities"] + arguments)
    assert all(0 <= item["score"] <= 1 for item in record["entities"] + record["relations"])
    assert len({(s["start"], s["end"]) for s in record["entities"]}) == len(record["entities"])


def assert_close(left, right):
    for kind in "entities", "relations":
        assert [{**item, "score": pytest.approx(item["score"], abs=1e-4)} for item in left[kind]] == right[kind]


def test_it_has_learned_the_task(extract):
    gold = make_records(80, seed=9)
    scores = score(gold, extract([record["text"] for record in gold]), symmetric=["married"])
    assert scores["entities"]["f1"] > 0.97 and scores["relations"]["f1"] > 0.95


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ana founded and runs Altix.", {("Ana", "founded", "Altix"), ("Ana", "works_for", "Altix")}),
        ("Altix has offices in Oslo and Lima.", {("Altix", "based_in", "Oslo"), ("Altix", "based_in", "Lima")}),
        ("Greta married Li Wen.", {("Greta", "married", "Li Wen")}),
        ("Altix opened last spring.", {("Altix", "opened", "last spring")}),
        ("Ana read about Altix.", set()),
    ],
)
def test_several_relations_several_tails_symmetry_and_untyped_tails(extract, text, expected):
    assert triples(extract(text)) == expected


def test_the_shape_of_the_output_follows_the_input(extract):
    one = extract(MIRA)
    assert extract([]) == [] and extract([MIRA]) == extract((MIRA,)) == [one]
    assert extract({"id": 7, "text": MIRA, "source": "x"}) == {"id": 7, "source": "x", **one}
    dataset = datasets.Dataset.from_dict({"text": [MIRA]})
    assert list(extract(dataset)) == list(extract(dataset["text"])) == list(extract(iter([MIRA]))) == [one]
    assert triples(next(extract(itertools.repeat(MIRA), batch_size=4))) == triples(one)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (None, "found NoneType"),
        (b"x", "found bytes"),
        ([MIRA, 3], "input 2: "),
        ({"body": ""}, "no 'text'"),
        ("x" * 20_000_001, "limit"),
    ],
    ids=range(5),
)
def test_bad_input_is_named(extract, inputs, message):
    with pytest.raises(InputError, match=message):
        extract(inputs)


@pytest.fixture(
    scope="module",
    params=itertools.product(["bert", "roberta", "deberta-v2", "modernbert"], ["once", "per_question"]),
    ids="-".join,
)
def eager_model(request, tmp_path_factory):
    """An untrained model that finds entities everywhere."""
    kind, reader = request.param
    encoder = make_encoder(tmp_path_factory.mktemp(kind), kind)
    schema = {"entities": ["person", "company"], "relations": ["works_for"]}
    model = new_model(make_records(8), encoder, schema, reader=reader, head_size=16, window_pieces=24)
    tags = model.reader.entity_tagger.tags if reader == "once" else model.reader.tags
    tags.bias.data = torch.tensor([0.0, 1, 3, 1, -3])
    folder = tmp_path_factory.mktemp("saved")
    model.save_pretrained(folder)
    reloaded = mrc_ere.load(folder, "fp32")
    assert_close(RelationExtractionPipeline(model, precision="fp32")(MIRA), reloaded(MIRA))
    return reloaded


def test_awkward_texts_keep_their_offsets_with_every_encoder_and_reader(eager_model):
    records = eager_model(AWKWARD, threshold=0)
    for text, record in zip(AWKWARD, records, strict=True):
        assert_sound(record, text)
    assert records[6]["entities"][-1]["end"] > 300


def test_batches_do_not_change_results_with_any_encoder_or_reader(eager_model):
    for text, record in zip(TEXTS[:6], eager_model(TEXTS[:6], threshold=0), strict=True):
        assert_close(eager_model(text, threshold=0), record)


@given(
    st.lists(st.sampled_from([*MIRA.split(), "Ana", ".", "\r\n", "é", "😀", "北"]) | st.text(max_size=4), max_size=40)
)
def test_any_text_keeps_its_offsets(extract, parts):
    assert_sound(extract(" ".join(parts), threshold=0), " ".join(parts))


def test_a_model_trained_on_whole_tokens_keeps_them_whole_in_tokenised_text_only(checkpoint, encoder):
    extract = mrc_ere.load(checkpoint, "fp32")
    tokenised = "Mira Holt , of Oslo , works for Norvane's ."
    assert "Norvane" in [entity["text"] for entity in extract(tokenised)["entities"]]
    extract.model.config.whole_tokens = True
    assert "Norvane" not in [entity["text"] for entity in extract(tokenised)["entities"]]
    assert triples(extract(MIRA)) == {("Mira Holt", "works_for", "Norvane")}
    record = {"text": "Ana left .", "entities": [span("Ana left .", "Ana", "person")], "relations": []}
    assert (
        new_model([record], encoder).config.whole_tokens and not new_model(make_records(1), encoder).config.whole_tokens
    )


def test_special_tokens_in_a_text_are_plain_text(extract):
    pieces = extract.model.window_builder.windows("a [SEP] b [PAD]")[0].piece_ids
    assert not {extract.tokenizer.sep_token_id, extract.tokenizer.pad_token_id} & set(pieces)


def test_a_long_wrapped_document_is_read_to_its_end_once(extract):
    document = textwrap.fill(" ".join([MIRA] * 700), 50)
    record = extract(document)
    assert_sound(record, document)
    assert len(record["entities"]) == 1400 and len(record["relations"]) == 700
    assert record["relations"][-1]["tail"]["end"] == len(document) - 1


@pytest.mark.parametrize("separator", [". ", " "])
def test_overlapping_windows_leave_no_duplicates(checkpoint, separator):
    extract = mrc_ere.load(checkpoint, "fp32")
    extract.model.config.update({"window_sentences": 2, "window_pieces": 14})
    document = separator.join([MIRA[:-1]] * 40)
    assert len(extract.model.window_builder.windows(document)) > 18
    record = extract(document)
    assert_sound(record, document)
    assert [entity["text"] for entity in record["entities"]] == ["Mira Holt", "Norvane"] * 40
    keys = [(r["head"]["start"], r["label"], r["tail"]["start"]) for r in record["relations"]]
    starts = [entity["start"] for entity in record["entities"]]
    stated = [(head, "works_for", tail) for head, tail in zip(starts[::2], starts[1::2], strict=True)]
    assert len(set(keys)) == len(keys) and set(keys) >= set(stated)
    # Without full stops the model also relates names across facts. Each such triple must be one window's own.
    assert keys == stated or separator == " "
    alone = set()
    for window in extract.model.window_builder.windows(document):
        start, end = window.offsets(0, -1)
        relations = extract(document[start:end])["relations"]
        alone |= {(start + r["head"]["start"], r["label"], start + r["tail"]["start"]) for r in relations}
    assert set(keys) == {key for key in alone if {key[0], key[2]} <= set(starts)}


def test_a_schema_selects_labels_in_any_order(extract):
    text = "Ana founded and runs Altix."
    assert triples(extract(text, schema={"relations": ["founded"]})) == {("Ana", "founded", "Altix")}
    assert [entity["text"] for entity in extract(text, schema={"entities": ["person"]})["entities"]] == ["Ana"]
    schema = {"entities": ["person", "company"], "relations": ["works_for", "founded"]}
    assert extract(text, schema=schema) == extract(text, schema={key: names[::-1] for key, names in schema.items()})


def test_untrained_labels_are_refused(extract):
    with pytest.raises(InputError, match=r"not trained on the relation 'workers_for'.*Did you mean 'works_for'"):
        extract(MIRA, schema={"relations": ["workers_for"]})
    with pytest.warns(UserWarning, match="wordings it was trained on"):
        assert triples(extract(MIRA, schema={"relations": {"works_for": {"questions": ["Who pays {head}?"]}}}))


def test_threshold_zero_gives_every_candidate_and_any_other_cuts_it(extract):
    everything = extract(TEXTS, threshold=0)
    assert {label for _, label, _ in triples(extract(MIRA, threshold=0))} == {"works_for", "founded"}
    for threshold in 0.001, 0.3, 0.9:
        for record, full in zip(extract(TEXTS, threshold=threshold), everything, strict=True):
            assert_close(record, cut_at(full, threshold))
    with pytest.raises(InputError, match="from 0 to 1"):
        extract(MIRA, threshold=50)


def test_explain_gives_each_wordings_vote(extract):
    votes = extract(MIRA, explain=True)["relations"][0]["questions"]
    assert (votes[0]["question"], votes[0]["answer"]) == ("Mira Holt works for what?", "Norvane")
    assert (votes[3]["question"], votes[3]["answer"]) == ("Who or what works for Norvane?", "Mira Holt")
    assert len(votes) == 6 and all(vote["score"] > 0.5 and vote["weight"] > 1 for vote in votes)


def test_given_entities_are_the_only_candidates(extract):
    text = "Altix employs Ana and Greta."
    given = [span(text, "Altix", "company"), span(text, " Greta", "person")]
    record = extract({"text": text, "entities": given})
    assert [{**entity, "score": 1.0, "referent": n} for n, entity in enumerate(given)] == record["entities"]
    assert triples(record) == {(" Greta", "works_for", "Altix")}
    assert extract({"text": text, "entities": []})["relations"] == []
    with pytest.raises(InputError, match="unknown entity type 'planet'"):
        extract({"text": text, "entities": [span(text, "Ana", "planet")]})


def test_threads_may_share_a_pipeline(extract):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(extract, TEXTS)) == [extract(text) for text in TEXTS]


def test_reduced_precision_agrees_and_leaves_the_weights(checkpoint, extract):
    reduced = mrc_ere.load(checkpoint, precision="bf16")
    assert [triples(record) for record in reduced(TEXTS)] == [triples(record) for record in extract(TEXTS)]
    assert {weight.dtype for weight in reduced.model.parameters()} == {torch.float32}


def test_a_model_loaded_in_half_precision_works(checkpoint, extract):
    model = mrc_ere.MrcEreModel.from_pretrained(checkpoint, dtype=torch.bfloat16)
    assert triples(RelationExtractionPipeline(model)(MIRA)) == triples(extract(MIRA))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_agrees_with_the_cpu(checkpoint):
    on_cpu, on_gpu = (mrc_ere.load(checkpoint, device=device)(TEXTS) for device in ("cpu", "cuda"))
    assert [triples(record) for record in on_cpu] == [triples(record) for record in on_gpu]


def test_a_pipeline_follows_its_models_labels_and_weights(checkpoint):
    extract = mrc_ere.load(checkpoint, "bf16")
    model, text = extract.model, "Ana founded and runs Altix."
    assert len(extract(text)["relations"]) == 2
    model.set_schema(mrc_ere.Schema.parse({"relations": ["founded"]}, model.questionnaire.schema))
    assert triples(extract(text)) == {("Ana", "founded", "Altix")}
    state = model.state_dict()
    model.load_state_dict({name: weight * (not name.startswith("encoder.")) for name, weight in state.items()})
    assert triples(extract(text)) == set()


def test_a_text_in_another_language_gets_an_error_and_the_others_go_on(checkpoint):
    extract = mrc_ere.load(checkpoint, "fp32")
    extract.model.config.languages = ["en"]
    german = "Ana arbeitet seit vielen Jahren für die Firma Altix und wohnt mit ihren Kindern in der Nähe von Oslo."
    refused, read = extract([german, MIRA])
    assert (refused["text"], refused["entities"], refused["relations"]) == (german, [], []) and triples(read)
    assert "in German" in refused["error"] and "error" not in read
    assert "error" not in (record := extract(german, check_language=False)) and record["entities"]


def test_interleaved_steps_give_what_a_call_does(extract):
    def finish(steps):
        try:
            while True:
                assert 0 <= next(steps) <= 1
        except StopIteration as stop:
            return stop.value

    long, short = extract.in_steps([" ".join(TEXTS * 10)]), extract.in_steps([MIRA, ""])
    assert [next(long) for _ in range(3)][-1] < 1
    assert finish(short) == extract([MIRA, ""])
    assert_close(finish(long)[0], extract(" ".join(TEXTS * 10)))


def test_forked_workers_of_a_dataset_do_not_wait_for_their_parents_threads(checkpoint):
    program = """
import sys, datasets, torch, mrc_ere
from mrc_ere.data_scripts import with_record_features
torch.set_num_threads(2)
extract, texts = mrc_ere.load(sys.argv[1], "fp32"), [sys.argv[2]] * 200
extract(texts)
rows = datasets.Dataset.from_dict({"text": texts})
rows = rows.map(extract, batched=True, num_proc=2, features=with_record_features(rows.features))
print(sum(map(len, rows["relations"])))
"""
    assert subprocess.check_output([sys.executable, "-c", program, checkpoint, MIRA], timeout=200).split() == [b"200"]

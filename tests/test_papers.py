import json

import pytest
import torch
import yaml
from samples import MIRA, make_records, span, triples, write_jsonl
from transformers import set_seed

import mrc_ere
from mrc_ere import new_model
from mrc_ere.data_scripts import build_dataset
from mrc_ere.questions_mrc_ere import Questionnaire
from mrc_ere.recipes import bundled_recipes, read_recipe
from mrc_ere.schema_mrc_ere import Schema
from mrc_ere.training.collator import QuestionCollator

WITHOUT_A_SCHEMA = {"ade", "umt_duie", "umt_duie_relation_first"}
CONLL04 = {"Kill", "Live_In", "Located_In", "OrgBased_In", "Work_For"}
ACE05 = {"ART", "GEN-AFF", "ORG-AFF", "PART-WHOLE", "PER-SOC", "PHYS"}
SCIERC = {"Compare", "Conjunction", "Evaluate-for", "Feature-of", "Hyponym-of", "Part-of", "Used-for"}
SCHEMA = {
    "entities": {"person": {"questions": ["Mira"]}, "company": {"questions": ["Altix"]}},
    "relations": {
        "works_for": {"questions": ["{head} works for {tail_type}", "employs {head}"]},
        "opened": {"questions": ["{head} opened", "opened {head}"]},
    },
}


@pytest.fixture
def train(run, tiny_flags, tmp_path):
    records = [r for r in make_records(320) if any(word in r["text"] for word in (" works ", " read ", " opened "))]
    data, schema = write_jsonl(tmp_path / "data.jsonl", records), write_jsonl(tmp_path / "schema.json", [SCHEMA])

    def train(recipe, *flags):
        files = ["--train_file", data, "--schema", schema, "--output_dir", tmp_path / recipe]
        settings = ["--num_train_epochs", 36, "--head_learning_rate", 2e-3, "--per_device_train_batch_size", 8]
        status, _, errors = run("train", "--recipe", recipe, *tiny_flags, *files, *settings, *flags)
        assert status == 0, errors
        return mrc_ere.load(tmp_path / recipe, "fp32")

    return train


@pytest.mark.parametrize(
    "recipe",
    ["mrc4ere_pp", "mrc4ere", "umt --fusion_size 32", "umt_duie_relation_first --fusion_size 32"],
)
def test_a_papers_method_learns_relations_and_tails_that_are_no_entities(train, recipe):
    extract = train(*recipe.split())
    assert triples(extract(MIRA)) == {("Mira Holt", "works_for", "Norvane")}
    assert triples(extract("Ana read about Altix.")) == set()
    assert [r["tail"] for r in extract("Altix opened yesterday.")["relations"]] == [
        span("Altix opened yesterday.", "yesterday", None)
    ]


def test_multi_head_selection_relates_entities_only(train):
    extract = train("umt_selection", "--fusion_size", 0)
    assert triples(extract(MIRA)) == {("Mira Holt", "works_for", "Norvane")}
    assert triples(extract("Ana read about Altix.")) == triples(extract("Altix opened yesterday.")) == set()


@pytest.mark.parametrize("reader", ["once", "per_question"])
@pytest.mark.parametrize(("order", "distinct_chances"), [("relation_middle", 2), ("relation_first", 1)])
def test_relation_first_decides_for_the_whole_window(encoder, tmp_path, reader, order, distinct_chances):
    new_model(make_records(8), encoder, reader=reader, order=order, head_size=16).save_pretrained(tmp_path)
    text = "Altix employs Ana and Greta."
    entities = [span(text, "Altix", "company"), span(text, "Ana", "person"), span(text, "Greta", "person")]
    record = mrc_ere.load(tmp_path, "fp32")({"text": text, "entities": entities}, threshold=0, explain=True)
    chances = [r["questions"][0]["predictor"] for r in record["relations"] if r["label"] == "works_for"]
    assert (len(chances), len(set(chances))) == (2, distinct_chances)


@pytest.mark.parametrize("reader", ["once", "per_question", "multi_head_selection"])
def test_fusion_ignores_padding_and_trains_in_mixed_precision(encoder, reader):
    records = make_records(8)
    model = new_model(records, encoder, reader=reader, fusion_size=15, predictor="local_and_global", head_size=16)
    collate = QuestionCollator(model.window_builder, model.questionnaire.types)
    examples = collate(list(build_dataset(records, model)[0])[:4])["examples"]
    alone = sum(model.eval()([example]).loss for example in examples) / len(examples)
    assert model(examples).loss.item() == pytest.approx(alone.item(), rel=1e-4)
    with torch.autocast("cpu"):
        model.train()(examples).loss.backward()
    for part in model.reader.fusion, model.predictor, model.window_predictor:
        assert all(weight.grad.abs().sum() > 0 for weight in part.parameters())


def test_a_labels_signature_is_shared_by_its_wordings_and_goes_with_them_into_another_schema():
    def signatures(*relations):
        questionnaire = Questionnaire(Schema.parse({"entities": ["person"], "relations": list(relations)}), False)
        codes, index = questionnaire.signatures(256), questionnaire.wording_index
        return {topic.label: codes[[index[wording] for wording in topic.wordings]] for topic in questionnaire.topics}

    both = signatures("father", "mother")
    assert len(both["mother"]) > 1 and (both["mother"] == signatures("mother")["mother"][0]).all()
    assert abs(both["father"][0] @ both["mother"][0]) < 64


def test_an_untrained_relation_is_asked_by_its_name_or_in_the_callers_words(encoder, tmp_path):
    switches = {"reader": "per_question", "answers_new_labels": True, "label_rows": True, "both_directions": False}
    new_model(make_records(8), encoder, head_size=16, **switches).save_pretrained(tmp_path)
    relations = {"bank": {"head": ["person"]}, "payer": {"head": ["person"], "questions": ["Who pays {head}?"]}}
    given = {"text": MIRA, "entities": [span(MIRA, "Mira Holt", "person"), span(MIRA, "Norvane", "company")]}
    record = mrc_ere.load(tmp_path, "fp32")(given, schema={"relations": relations}, threshold=0, explain=True)
    asked = [vote["question"] for relation in record["relations"] for vote in relation["questions"]]
    assert asked == ["What is the bank of Mira Holt?", "Who pays Mira Holt?"]


def test_open_tails_are_found_for_given_heads(train):
    extract = train("mrc4ere_rp")
    given = {"text": MIRA, "entities": [span(MIRA, "Mira Holt", "person")]}
    assert triples(extract(given)) == set()
    assert [r["tail"] for r in extract(given, open_tails=True)["relations"]] == [span(MIRA, "Norvane", "company")]


@pytest.fixture(scope="module")
def undecided(encoder, tmp_path_factory):
    """An untrained model with its tags near a tie, so that every switch changes some decision, and its gold file."""
    folder, records = tmp_path_factory.mktemp("undecided"), make_records(8)
    set_seed(0)
    model = new_model(records, encoder, reader="per_question", predictor_threshold=0, head_size=16)
    model.reader.tags.bias.data.zero_()
    model.reader.tags.weight.data *= 30
    # The predictor doubts every relation, which counts only once it has a threshold.
    model.predictor.entity.bias.data += 5
    model.predictor.relation.bias.data -= 5
    model.save_pretrained(folder)
    return [write_jsonl(folder / "gold.jsonl", records), "--model", folder, "--precision", "fp32", "--json"]


@pytest.mark.parametrize(
    "switch", ["--vote best", "--vote tags", "--wordings 1", "--tails spans", "--predictor-threshold 0.5"]
)
def test_each_switch_acts_at_evaluation(run, undecided, switch):
    def found(*flags):
        scores = json.loads(run("evaluate", *undecided, "--threshold", 0.1, *flags)[1])
        return scores["relations"], scores["reliability"]

    assert found(*switch.split()) != found() == found("--vote", "probabilities", "--tails", "entities")


def test_gold_heads_are_given_and_runs_are_gathered(run, checkpoint, tmp_path):
    # One entity has a type that the model would never give it.
    records = make_records(9)[::8]
    records[1]["entities"][0]["label"] = "city"
    gold = write_jsonl(tmp_path / "gold.jsonl", records)
    files = [tmp_path / name / "row.json" for name in ("plain", "heads")]
    for file, flags in zip(files, [[], ["--gold-heads"]], strict=True):
        file.parent.mkdir()
        file.write_text(run("evaluate", gold, "--model", checkpoint, "--json", *flags)[1])
    assert [json.loads(file.read_text())["entities"]["recall"] for file in files] == [0.75, 1]

    own, rows = json.loads(run("gather", *files, checkpoint, "--json")[1])
    assert (own["split"], own["runs"], rows["name"], rows["runs"]) == ("validation", 1, "row", 2)
    assert rows["entities"]["recall"] == pytest.approx({"mean": 0.875, "deviation": 0.25 / 2**0.5})
    assert "±" in run("gather", *files)[1]
    assert "holds no scores" in run("gather", gold)[2]


def test_ace05_trains_from_the_dygie_format(run, tiny_flags, tmp_path):
    document = {
        "doc_key": "invented",
        "sentences": [["Ana", "joined", "Altix", "in", "Oslo", "."], ["Her", "sister", "drives", "a", "van", "."]],
        "ner": [[[0, 0, "PER"], [2, 2, "ORG"], [4, 4, "GPE"]], [[6, 6, "PER"], [7, 7, "PER"], [10, 10, "VEH"]]],
        "relations": [
            [[0, 0, 2, 2, "ORG-AFF"], [0, 0, 4, 4, "PHYS"]],
            [[6, 6, 7, 7, "PER-SOC"], [7, 7, 10, 10, "ART"]],
        ],
    }
    data = write_jsonl(tmp_path / "ace.json", [document])
    flags = ["--train_file", data, "--validation_file", data, "--output_dir", tmp_path / "model", "--max_steps", 1]
    status, _, errors = run("train", "--recipe", "mrc4ere_pp_ace05", *tiny_flags, *flags)
    assert status == 0
    assert "all 4 relations can be represented" in errors
    schema = mrc_ere.load(tmp_path / "model").model.questionnaire.schema
    assert (len(schema.entities), len(schema.relations), schema.symmetric) == (7, 6, ["PER-SOC"])


@pytest.mark.parametrize(("recipe", "count"), [("mrc4ere_pp", 3), ("mrc4ere_pp_ace05", 3), ("umt", 5)])
def test_the_papers_recipes_carry_their_wordings(recipe, count):
    relations = Schema.parse(read_recipe(recipe)["schema"]).relations.values()
    assert {len(relation.questions) for relation in relations} == {count}


@pytest.mark.parametrize("recipe", sorted(bundled_recipes().keys() - WITHOUT_A_SCHEMA))
def test_a_recipes_schema_has_the_relations_of_its_data_set(recipe):
    expected = {"mrc4ere_pp_ace05": ACE05, "scierc": SCIERC, "umt_untrained": CONLL04 - {"Work_For"}}
    assert Schema.parse(read_recipe(recipe)["schema"]).relations.keys() == expected.get(recipe, CONLL04)


def test_a_trained_generator_writes_a_schema_that_keeps_the_heads_slot(run, encoder, tmp_path):
    rewordings = {
        "John ; works for ; company": ["Which company John works for ?", "John works for what ?", "Nothing happened ."],
        "John ; founded ; company": ["John founded what ?", "What company John founded ?", "John read John ."],
    }
    pairs = [(seed, wording) for seed, wordings in rewordings.items() for wording in wordings] * 8
    (tmp_path / "seeds.txt").write_text("\ufeff" + "".join(f"{seed}\r\n" for seed, _ in pairs), encoding="utf-8")
    (tmp_path / "wordings.txt").write_text("\r".join(wording for _, wording in pairs))
    files = ["--source_file", tmp_path / "seeds.txt", "--target_file", tmp_path / "wordings.txt"]
    flags = ["--model_name_or_path", encoder, "--output_dir", tmp_path / "generator", "--bf16", "false"]
    settings = [
        "--max_steps",
        200,
        "--learning_rate",
        5e-3,
        "--per_device_train_batch_size",
        16,
        "--save_strategy",
        "no",
    ]
    assert run("train-generator", *files, *flags, *settings)[0] == 0

    labels = {"entities": ["company"], "relations": ["works_for", "founded"]}
    options = ["--schema", write_jsonl(tmp_path / "in.json", [labels]), "--generator", tmp_path / "generator"]
    assert run("questions", *options, "--seeds", "pseudo", "--count", 2, "-o", tmp_path / "out.yaml")[0] == 0
    relations = yaml.safe_load((tmp_path / "out.yaml").read_text())["relations"]
    assert set(relations["works_for"]["questions"]) == {"Which {tail_type} {head} works for?", "{head} works for what?"}
    assert len(Schema.parse(tmp_path / "out.yaml").relations["founded"].questions) == 2

    (tmp_path / "wordings.txt").write_text("Only one line")
    assert "they must pair" in run("train-generator", *files, *flags, "--overwrite_output_dir")[2]

"""These download the default model's encoder on first use."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import make_records, triples

import mrc_ere
from mrc_ere.recipes.general.markup import read_markup
from mrc_ere.training.scoring import score

ROOT = Path(__file__).parents[1]
TEXT = "Seattle-based Kestrel Airways said its president, Tomas Berg, would retire."
FACTS = {
    ("Kestrel Airways", "based in", "Seattle"),
    ("Tomas Berg", "works for", "Kestrel Airways"),
    ("Tomas Berg", "has role", "president"),
}


@pytest.fixture(scope="module")
def default():
    return mrc_ere.load()


def test_it_finds_stated_facts_and_no_others(default):
    assert triples(default(TEXT)) == FACTS
    assert triples(default("Mira Holt works for Norvane.")) == {("Mira Holt", "works for", "Norvane")}
    assert triples(default("Altix was bought by Norvane.")) == {("Norvane", "acquired", "Altix")}
    for text in "Rain fell in Lyon and in Turin.", "Jon Aldred has no ties to Pfizer.", "Norvane may buy Altix.":
        assert triples(default(text)) == set()


def test_its_accuracy_on_the_claims_has_a_floor(default):
    gold = [{**record, "entities": []} for record in read_markup(ROOT / "benchmarks/claims.txt")]
    schema = default.extractor.schema
    found = default([record["text"] for record in gold], schema={"relations": list(schema.relations)})
    counts = score(gold, found, schema.symmetric)["relations_by_text"]
    assert counts["correct"] >= counts["gold"] - 2 >= 60 and counts["predicted"] - counts["correct"] <= 3


def described(record):
    """Each triple as one line, with its status unless that is current, and its qualifiers."""
    return {
        " | ".join(
            [
                *(r["head"]["text"], r["label"], r["tail"]["text"]),
                *({r.get("status")} - {None, "current"}),
                *(f"{name} {answer['text']}" for name, answer in sorted(r.get("qualifiers", {}).items())),
            ]
        )
        for r in record["relations"]
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Mira Holt left Norvane in 2019. She is now CEO of Altix.",
            [
                "Mira Holt | works for | Norvane | former | until 2019",
                "Mira Holt | has role | CEO",
                "Mira Holt | works for | Altix | role CEO",
            ],
        ),
        (
            "Norvane is a shipping firm. It was founded by Mira Holt in 1999. The company is based in Oslo.",
            ["Norvane | founded by | Mira Holt", "Norvane | founding date | 1999", "Norvane | based in | Oslo"],
        ),
        ("She lives in Oslo.", []),
        ("Mira Holt will join Norvane in March.", ["Mira Holt | works for | Norvane | planned | since March"]),
        ("Norvane fired Mira Holt.", ["Mira Holt | works for | Norvane | former"]),
        ("Norvane agreed to buy Altix for $40 million.", ["Norvane | acquired | Altix | planned | amount $40 million"]),
        ("Norvane bought a 5% stake in Altix.", ["Norvane | invested in | Altix | amount 5%"]),
        ("Norvane bought the chip unit of Altix.", []),
        ("Norvane is owned by Onex Corp.", ["Norvane | owned by | Onex Corp."]),
        ("Pruitt, Alan works for Norvane.", ["Pruitt, Alan | works for | Norvane"]),
        (
            'Mira Holt works for Norvane Inc. "Tomas Berg lives in Oslo."',
            ["Mira Holt | works for | Norvane Inc.", "Tomas Berg | lives in | Oslo"],
        ),
        (
            "Seattle-based Kestrel Airways hired Tomas Berg. Contact : press office.",
            ["Kestrel Airways | based in | Seattle", "Tomas Berg | works for | Kestrel Airways"],
        ),
    ],
)
def test_it_follows_references_and_says_whether_a_fact_holds(default, text, expected):
    assert described(default(text)) == set(expected)


def test_it_reads_a_long_list_to_its_end(default):
    names = [
        f"{first} {last}" for first in ("Ana", "Ben", "Cara", "Dan") for last in ("Ruiz", "Cole", "Fox", "Ito", "Kerr")
    ]
    record = default(f"Norvane employs {', '.join(names[:-1])} and {names[-1]}.")
    assert triples(record) == {(name, "works for", "Norvane") for name in names}


def test_a_label_near_a_trained_one_keeps_its_own_sense(default):
    wrote = default("Mira Holt wrote the novel Winter Harbour.", schema={"relations": ["authored"]})
    assert triples(wrote) == {("Mira Holt", "authored", "Winter Harbour")}
    sits = default("Mira Holt is a director of Norvane.", schema={"relations": ["director"]})
    assert triples(sits) == {("Norvane", "director", "Mira Holt")}
    with pytest.raises(mrc_ere.InputError, match="Did you mean 'based in'"):
        default(TEXT, schema={"relations": ["basd in"]})


def test_inverses_and_consequences_come_only_on_request(default):
    text = "Kestrel Airways is based in Halifax, Canada."
    assert triples(default(text)) == {("Kestrel Airways", "based in", "Halifax"), ("Halifax", "located in", "Canada")}
    assert ("Kestrel Airways", "based in", "Canada") in triples(default(text, schema={"relations": ["based in"]}))
    text = "Kestrel Airways is a subsidiary of Norvane."
    assert triples(default(text)) == {("Kestrel Airways", "owned by", "Norvane")}
    asked = default(text, schema={"relations": ["subsidiary"]})
    assert triples(asked) == {("Norvane", "subsidiary", "Kestrel Airways")}


def test_it_answers_a_question_and_a_type_that_it_never_saw(default):
    question = "Whom did {head} make fun of?"
    record = default("Ana Reyes was mocked by Tomas Berg.", schema={"relations": [question]})
    assert triples(record) == {("Tomas Berg", question, "Ana Reyes")}
    record = default("Ana Reyes planted tulips in Lima.", schema={"entities": ["PER", "flower"]})
    assert [(entity["text"], entity["label"]) for entity in record["entities"]] == [
        ("Ana Reyes", "PER"),
        ("tulips", "flower"),
    ]


def test_both_arguments_of_a_new_relation_may_be_common_nouns(default):
    record = default("Rash occurred in two patients taking methotrexate.", schema={"relations": ["treats", "causes"]})
    assert triples(record) == {("methotrexate", "causes", "Rash")}


def test_a_mutual_relation_keeps_both_directions(default):
    record = default("Ana Reyes met Tomas Berg in Lima.", schema={"relations": ["Whom did {head} meet?"]})
    assert {head for head, _, _ in triples(record)} == {"Ana Reyes", "Tomas Berg"}


def test_training_starts_from_it_even_beside_a_folder_of_its_name(tmp_path, monkeypatch):
    (tmp_path / "default").mkdir()
    monkeypatch.chdir(tmp_path)
    model = mrc_ere.new_model(make_records(1))
    found = mrc_ere.RelationExtractionPipeline(model, precision="fp32")(TEXT)
    assert ("Tomas Berg", "works_for") in {(head, label) for head, label, _ in triples(found)}


def test_the_bundle_is_small():
    assert sum(path.stat().st_size for path in (ROOT / "default_model").glob("*.*")) < 20_000_000


def test_the_wheel_extracts_outside_the_checkout(tmp_path):
    shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "runs", "build", "*.egg-info"))
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site"]
    subprocess.run([*install, tmp_path / "source"], check=True)
    sources = {path.relative_to(tmp_path / "source") for path in (tmp_path / "source").rglob("*.py")}
    expected = {path for path in sources if path.parts[0] not in ("tests", "benchmarks", "build")}
    assert {path for path in expected if not (tmp_path / "site/mrc_ere" / path).exists()} == set()
    output = subprocess.check_output(
        [sys.executable, tmp_path / "site/bin/mrc-ere", "extract", "--text", TEXT],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path / "site")},
    )
    assert triples(json.loads(output)) == FACTS

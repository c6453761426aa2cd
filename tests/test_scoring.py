import evaluate
import numpy as np
import pytest
from samples import make_records

from mrc_ere import InputError
from mrc_ere.decoding_mrc_ere import scale_scores
from mrc_ere.training.calibration import calibrate
from mrc_ere.training.error_analysis import analyse_errors, reliability
from mrc_ere.training.scoring import judge, mean_reciprocal_rank, score
from mrc_ere.training.strict_f1 import STRICT_F1

A, B = {"start": 0, "end": 1, "label": "x", "text": "a"}, {"start": 2, "end": 3, "label": "y", "text": "b"}


def record(*relations, **fields):
    return {
        "text": "a b",
        "entities": [A, B],
        "relations": [dict(zip(("head", "label", "tail", "score"), r, strict=False)) for r in relations],
        **fields,
    }


@pytest.mark.parametrize(
    ("predicted", "strict", "untyped"),
    [
        ((A, "r", B), 1, 1),
        ((B, "r", A), 0, 0),
        ((A, "s", B), 0, 0),
        ((A, "r", {**B, "end": 4}), 0, 0),
        ((A, "r", {**B, "label": "x"}), 0, 1),
    ],
)
def test_what_makes_a_relation_right(predicted, strict, untyped):
    scores = score([record((A, "r", B))], [record(predicted)])
    assert (scores["relations"]["f1"], scores["relations_ignoring_types"]["f1"]) == (strict, untyped)


def test_another_mention_of_the_same_name_counts_only_by_text():
    again = {**B, "start": 4, "end": 5}
    scores = score([record((A, "r", B), text="a b b")], [record((A, "r", again), (again, "r", A), text="a b b")])
    assert (scores["relations"]["correct"], scores["relations_by_text"]["precision"]) == (0, 0.5)


def test_micro_average_with_repeats_counted_once():
    scores = score(
        [record((A, "r", B)), record((A, "r", B), (A, "s", B))], [record((A, "r", B), (A, "r", B)), record()]
    )
    assert [scores["relations"][name] for name in ("precision", "recall", "f1")] == pytest.approx([1, 1 / 3, 0.5])
    assert scores["relations"]["labels"]["r"]["recall"] == 0.5


def test_a_symmetric_relation_counts_once():
    scores = score([record((A, "r", B), (B, "r", A))], [record((B, "r", A))], symmetric=["r"])["relations"]
    assert (scores["gold"], scores["f1"]) == (1, 1)


def measured(row):
    return row["precision"], row["recall"], row["f1"]


@pytest.mark.parametrize("fields", [{"complete": False}, {"unannotated": ["r", "s"]}])
def test_partial_records_give_recall_alone(fields):
    scores = score([record((A, "r", B), **fields)], [record((A, "r", B), (A, "s", B), (B, "r", A))])
    for kind in "relations", "relations_ignoring_types", "relations_by_text":
        assert measured(scores[kind]) == measured(scores[kind]["labels"]["r"]) == (None, 1, None)
        assert list(scores[kind]["labels"]) == ["r"]


def test_precision_comes_from_the_complete_records_alone():
    gold = [record((A, "r", B)), *[record((A, "r", B), complete=False)] * 3]
    predicted = [record((A, "r", B), (B, "r", A))] * 3 + [record()]
    assert measured(score(gold, predicted)["relations"]) == pytest.approx((0.5, 0.75, 0.6))
    assert judge(gold, [record((A, "r", B, 0.9))] * 4, []) == (1, [0.9], [True])


def test_complete_records_without_relations_give_no_precision_for_the_partial_ones():
    gold, predicted = [record(), record((A, "r", B), complete=False)], [record((A, "r", B, 0.9))] * 2
    assert measured(score(gold, predicted)["relations"]) == (None, 1, None)
    assert not any(row["predicted"] for row in reliability(gold, predicted, []))


def test_gold_without_relations_gives_no_relation_score():
    scores = score([record()], [record((A, "r", B))])
    assert (measured(scores["relations"]), scores["relations"]["predicted"]) == ((None, None, None), 1)
    assert measured(scores["entities"]) == (1, 1, 1)


@pytest.mark.parametrize(("own", "expected"), [([0.9], 1), ([0.6], 1 / 2), ([0.5], 1 / 3), ([], 0)])
def test_a_triple_ranks_behind_the_unlisted_ones_that_score_as_high(own, expected):
    predicted = record((A, "s", B, 0.7), (B, "r", A, 0.5), *((A, "r", B, score) for score in own))
    assert mean_reciprocal_rank([record((A, "r", B), complete=False)], [predicted], "relations", []) == expected


def test_an_unannotated_label_is_not_listed_among_the_errors():
    errors = analyse_errors([record(unannotated=["r"])], [record((A, "r", B), (A, "s", B))], [record()], [], 0.3)
    assert [example["label"] for example in errors["wrong"]["unrelated pair"]["examples"]] == ["s"]


def test_unequal_lengths_are_refused():
    with pytest.raises(InputError, match="1 gold records and 0 predicted"):
        score([record()], [])


def test_the_metric_loads_through_evaluate():
    gold, predicted = make_records(16), make_records(16, seed=1)
    assert evaluate.load(STRICT_F1).compute(predictions=predicted, references=gold) == score(gold, predicted)


def test_scaling_makes_overconfident_scores_true_given_enough_data():
    scores = [0.999] * 500 + [0.9] * 500
    right = [index % 10 < 9 for index in range(500)] + [index % 10 < 2 for index in range(500)]
    scaling, threshold = calibrate(600, scores, right)
    assert (
        scale_scores(np.array([0.999, 0.9]), scaling) == pytest.approx([0.9, 0.2], abs=0.03) and 0.25 < threshold < 0.85
    )


@pytest.mark.parametrize(("wrong", "moves"), [(1, False), (20, True)])
def test_little_data_moves_the_usual_threshold_only_on_clear_evidence(wrong, moves):
    scaling, threshold = calibrate(20, [0.99] * 20 + [0.2] * wrong, [True] * 20 + [False] * wrong)
    assert (scaling, threshold > 0.35) == ([0.4, 0], moves)


def asked(predictor):
    return {"relations": [{"head": A, "label": "r", "tail": B, "questions": [{"predictor": predictor}]}]}


@pytest.mark.parametrize(
    ("predicted", "unpruned", "missed", "wrong"),
    [
        (record((B, "r", A)), record(), "direction", ["direction"]),
        (record((A, "s", B)), record(), "another label", ["another label"]),
        (record((A, "r", {**B, "end": 4}), entities=[A]), record(), "boundary", ["boundary"]),
        (record((A, "r", {**B, "label": "x"}), entities=[A]), record(), "type", ["type"]),
        (record(entities=[B]), record(), "missed head", []),
        (record(), asked(0.1), "pruned by the predictor", []),
        (record(), asked(0.9), "below the threshold", []),
    ],
)
def test_errors_are_sorted_by_cause(predicted, unpruned, missed, wrong):
    errors = analyse_errors([record((A, "r", B))], [predicted], [unpruned], [], 0.3)
    assert (list(errors["missed"]), list(errors["wrong"])) == ([missed], wrong)
    assert errors["missed"][missed]["examples"] == [{"head": "a", "label": "r", "tail": "b", "text": "a b"}]


def test_reliability_counts_right_predictions_by_score():
    rows = reliability([record((A, "r", B))], [record((A, "r", B, 0.9), (A, "s", B, 0.92), (B, "s", A, 1.0))], [])
    assert [(row["from"], row["correct"], row["predicted"]) for row in rows[-2:]] == [(0.85, 1, 2), (0.95, 0, 1)]

import evaluate
import numpy as np
import pytest
from samples import make_records

from mrc_ere import InputError
from mrc_ere.decoding_mrc_ere import scale_scores
from mrc_ere.training.calibration import calibrate
from mrc_ere.training.error_analysis import analyse_errors, reliability
from mrc_ere.training.scoring import score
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


def test_a_partly_annotated_record_does_not_punish_what_it_omits():
    assert score([record((A, "r", B), complete=False)], [record((A, "r", B), (A, "s", B))])["relations"]["f1"] == 1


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

import pytest

from aggregation_hub import aggregate
from aggregation_hub.result.verdict import verdict_of
from aggregation_hub.testing import simulate_choices


def quality(alpha=0.85, estimate=0.97, gold=None):
    interval = {"value": alpha, "low": alpha - 0.05, "high": alpha + 0.05} if alpha else None
    return {
        "agreement": {"alpha": interval},
        "estimated_accuracy": estimate,
        "cross_validated_accuracy": gold,
    }


def gold(items, value, high):
    return {"items": items, "value": value, "high": high}


@pytest.mark.parametrize(
    ("figures", "verdict"),
    [
        (quality(), ("good", "estimated_accuracy", 0.97)),
        (quality(estimate=0.8), ("poor", "estimated_accuracy", 0.8)),
        (quality(alpha=0.55), ("fair", "alpha", 0.55)),
        (quality(alpha=0.05), ("poor", "alpha", 0.05)),
        (quality(estimate=None), ("good", "alpha", 0.85)),
        (quality(alpha=None), ("unknown", None, None)),
        (quality(gold=gold(40, 0.85, 0.93)), ("fair", "cross_validated_accuracy", 0.85)),
        (quality(gold=gold(5, 0.8, 0.96)), ("good", "estimated_accuracy", 0.97)),
        (quality(gold=gold(1, 0.0, 0.79)), ("good", "estimated_accuracy", 0.97)),
        (quality(gold=gold(5, 0.0, 0.43)), ("poor", "cross_validated_accuracy", 0.0)),
        (quality(alpha=None, gold=gold(5, 0.0, 0.43)), ("poor", "cross_validated_accuracy", 0.0)),
    ],
)
def test_a_grade_rests_on_one_figure(figures, verdict):
    assert verdict_of(figures) == verdict


def test_a_run_has_the_verdict_of_its_worst_question():
    answers = simulate_choices(accuracy=(0.95, 0.98)).answers
    answers["noise"] = simulate_choices(accuracy=(0.35, 0.4)).answers["label"]
    verdict = aggregate(answers, label=["label", "noise"], method="majority").record["verdict"]
    assert (verdict["grade"], verdict["question"]) == ("poor", "noise")
    assert verdict["questions"]["label"]["grade"] == "good"

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import KINDS, aggregate
from aggregation_hub.testing import simulate, simulate_choices

WEAK = simulate_choices(items=600, classes=2, answers_per_item=3, accuracy=(0.6, 0.7))


def estimate_and_truth(result, truth):
    quality = result.record["questions"]["label"]["quality"]
    ends = [quality[f"estimated_accuracy{end}"] for end in ("_low", "", "_high")]
    labels = result.consensus.set_index("item")["label"]
    return *ends, (labels == truth[labels.index]).mean()


@pytest.mark.parametrize("method", ["majority", "bwa", "dawid_skene", "auto"])
def test_no_figure_inherits_a_methods_confidence(method):
    result = aggregate(WEAK.answers, method=method)
    low, value, high, truth = estimate_and_truth(result, WEAK.truth)
    assert value == pytest.approx(truth, abs=0.06)
    assert low < truth < high
    assert result.workers["reliability"].mean() == pytest.approx(0.65, abs=0.045)
    assert (result.consensus["item_status"] == "settled").mean() < 0.1
    assert f"{value:.0%} (between {low:.0%} and {high:.0%}" in str(result)


def test_the_interval_allows_for_shared_mistakes_and_gold_narrows_it():
    crowd = simulate_choices(items=1000, accuracy=(0.7, 0.9))
    truth = crowd.truth.where(np.arange(1000) % 5 > 0, "what nobody saw")
    low, value, high, right = estimate_and_truth(aggregate(crowd.answers, method="bwa"), truth)
    assert low < right < value - 0.05

    gold = truth.iloc[:200].rename_axis("item").reset_index(name="label")
    checked = aggregate(crowd.answers, method="bwa", gold=gold)
    new_low, value, new_high, right = estimate_and_truth(checked, truth)
    assert new_low < right < new_high < new_low + (high - low) / 3
    assert value == pytest.approx(right, abs=0.03)


@pytest.mark.parametrize("method", ["majority", "auto"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_kind_is_certain_when_only_one_label_was_ever_given(kind, method):
    answers: pd.DataFrame = simulate(kind, items=3, answers_per_item=3).answers
    answers["label"] = answers["label"].iloc[0]
    assert aggregate(answers, kind=kind, method=method).consensus["confidence"].max() <= 4 / 5

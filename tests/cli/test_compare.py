import re

import numpy as np
import pytest

from aggregation_hub.engine.comparison import Trial
from aggregation_hub.registry import installed
from aggregation_hub.testing import simulate_choices


def compare(hub, gold_items):
    crowd = simulate_choices(items=500, workers=5, classes=4, accuracy=(0.2, 0.95))
    crowd.answers.to_csv("votes.csv", index=False)
    crowd.truth[:gold_items].rename("label").to_csv("gold.csv", index_label="item")
    return hub("compare", "votes.csv", "--gold", "gold.csv").stdout


def test_every_method_of_the_kind_is_scored_and_the_majority_comes_last(hub):
    output = compare(hub, 500)
    ranked = re.findall(r"(?m)^(\w+) +[\d.]+% +[\d.]+% to [\d.]+% +[\d.]+ +[\d.]+$", output)
    assert sorted(ranked) == sorted(installed().aggregators_for("choice"))
    assert ranked[-1] == "majority"
    assert re.search(r"clearly better than .*majority", output)


def test_a_little_gold_cannot_tell_the_methods_apart(hub):
    assert "too small to tell these methods apart" in compare(hub, 10)


def test_without_gold_there_is_nothing_to_compare(hub):
    simulate_choices().answers.to_csv("votes.csv", index=False)
    assert "--gold" in hub("compare", "votes.csv", status=2).stderr


def test_the_interval_is_wilsons():
    # scipy.stats.binomtest(81, 263).proportion_ci(method="wilson")
    trial = Trial("any", np.arange(263) < 81, np.ones(263), 0)
    assert trial.interval == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_the_calibration_error_is_the_mean_gap_over_bins():
    trial = Trial("any", np.array([1, 0, 1, 1.0]), np.array([0.95, 0.95, 0.65, 0.65]), 0)
    assert trial.calibration_error == pytest.approx((0.45 + 0.35) / 2)

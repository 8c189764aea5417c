import numpy as np
import pandas as pd
import pytest

from aggregation_hub import KINDS, Context, Threads, aggregate, estimate_reliability
from aggregation_hub.testing import simulate, simulate_choices


@pytest.mark.parametrize("method", ["majority", "dwmv", "dawid_skene", "bwa"])
def test_reliability_recovers_planted_accuracy_whatever_the_method(method):
    crowd = simulate_choices(items=2000, workers=20, answers_per_item=3, accuracy=(0.5, 0.95))
    workers = aggregate(crowd.answers, method=method).workers
    planted = np.linspace(0.5, 0.95, 20)
    assert np.abs(workers["reliability"] - planted).mean() < 0.04
    covered = (workers["reliability_low"] <= planted) & (planted <= workers["reliability_high"])
    assert covered.mean() >= 0.8


@pytest.mark.parametrize("kind", KINDS)
def test_reliability_ranks_the_workers_of_every_kind(kind):
    crowd = simulate(kind, items=100, workers=5, answers_per_item=4)
    reliability = aggregate(crowd.answers, kind=kind, method="majority").workers["reliability"]
    assert np.corrcoef(reliability, np.arange(5))[0, 1] > 0.85


@pytest.mark.parametrize("method", ["majority", "dawid_skene"])
def test_a_worker_cannot_vouch_for_themselves(method):
    answers = simulate_choices(accuracy=(0.7, 0.7)).answers
    alone = pd.DataFrame(
        {"item": [f"own{n}" for n in range(500)], "worker": "loner", "label": "c0"}
    )
    loner = aggregate(pd.concat([answers, alone]), method=method).workers.iloc[-1]
    assert loner["reliability"] == pytest.approx(0.7, abs=0.06)
    assert (loner["reliability_low"], loner["reliability_high"]) == pytest.approx((0, 1))


@pytest.mark.parametrize("method", ["majority", "dawid_skene"])
def test_reliability_does_not_depend_on_the_blocks(method):
    crowd = simulate_choices()
    gold = crowd.truth.iloc[::5].rename_axis("item").reset_index(name="label")
    question = aggregate(crowd.answers, method=method, gold=gold).questions["label"]
    context = Context(executor=Threads(answers_per_block=64))
    in_blocks = estimate_reliability(question.annotations, question.consensus, context)
    assert in_blocks == pytest.approx(question.reliability)


def test_accuracy_on_gold_counts_each_workers_answers_to_gold_items():
    answers = pd.DataFrame(
        {"item": list("aabbcc"), "worker": list("xyxyxz"), "label": list("112221")}
    )
    gold = pd.DataFrame({"item": ["a", "b"], "label": ["1", "1"]})
    workers = aggregate(answers, method="majority", gold=gold).workers
    assert workers["gold_answers"].tolist() == [2, 2, 0]
    assert workers["gold_accuracy"].tolist() == pytest.approx([0.5, 0.5, np.nan], nan_ok=True)

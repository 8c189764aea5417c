from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import Aggregator, Choices, Context, read_answers
from aggregation_hub.engine.chain import run_chain
from aggregation_hub.testing import simulate_choices
from aggregation_hub_plugins.choice import Auto, DawidSkene, Majority
from tests.crowds import gold, table


class Boastful(Aggregator[Choices]):
    """The majority, nearly certain of everything."""

    name = "boastful"

    def aggregate(self, annotations, context):
        consensus = Majority().aggregate(annotations, context)
        return replace(consensus, confidence=np.full(annotations.item_count, 0.999))


def known(truth):
    return pd.DataFrame({"item": truth.index, "label": truth.to_numpy()})


@pytest.mark.parametrize("method", [Majority(), DawidSkene(), Auto()], ids=lambda each: each.name)
def test_a_gold_item_gets_its_gold_label_even_one_that_nobody_gave(method):
    annotations = read_answers(table(i="aab", j="bbb", k="aaa"), gold=gold(i="b", j="c"))
    consensus = run_chain([method], annotations, Context()).consensus
    assert list(consensus.values)[:2] == ["b", "c"]
    assert list(consensus.confidence[:2]) == [1, 1]


def test_accuracy_on_gold_is_measured_with_that_gold_hidden():
    crowd = simulate_choices(items=300, classes=2)
    noise = pd.Series(np.random.default_rng(1).choice(["c0", "c1"], 300), crowd.truth.index)
    annotations = read_answers(crowd.answers, gold=known(noise))
    result = run_chain([Auto()], annotations, Context())
    assert annotations.gold.values.similarity(result.consensus.values).mean() == 1
    assert annotations.gold.values.similarity(result.held_out.values).mean() == pytest.approx(
        0.5, abs=0.1
    )


def test_held_out_labels_line_up_with_their_items():
    annotations = read_answers(
        table(**{f"i{n}": "abcdefg"[n] * 3 for n in range(7)}),
        gold=gold(**{f"i{n}": "a" for n in range(1, 7)}),
    )
    assert list(run_chain([Majority()], annotations, Context()).held_out.values) == list("bcdefg")


@pytest.mark.parametrize("method", [Boastful(), Auto()], ids=lambda each: each.name)
def test_gold_calibrates_the_confidence_of_the_other_items(method):
    crowd = simulate_choices(items=2000, accuracy=(0.45, 0.7))
    annotations = read_answers(crowd.answers, gold=known(crowd.truth[:500]))
    consensus = run_chain([method], annotations, Context()).consensus
    accuracy = (np.array(list(consensus.values)) == crowd.truth)[500:].mean()
    assert consensus.confidence[500:].mean() == pytest.approx(accuracy, abs=0.04)


def test_a_little_gold_leaves_the_confidence_alone():
    crowd = simulate_choices()
    annotations = read_answers(crowd.answers, gold=known(crowd.truth[:19]))
    assert run_chain([Boastful()], annotations, Context()).consensus.confidence[19:].min() == 0.999

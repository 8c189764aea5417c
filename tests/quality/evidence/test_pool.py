"""With very many different labels, a sample of them stands for the rest."""

import numpy as np
import pandas as pd
import pytest

import aggregation_hub as hub
from aggregation_hub.quality.evidence import pool
from aggregation_hub.testing import simulate


def overall_agreement(answers):
    table = hub.aggregate(answers, kind="number", method="majority").tables["agreement"]
    return table.set_index("measure")["value"]


def test_a_sampled_pool_gives_nearly_the_agreement_that_all_the_labels_do(monkeypatch):
    answers = simulate("number", items=1000, answers_per_item=3).answers
    exact = overall_agreement(answers)
    monkeypatch.setattr(pool, "MAX_POOL", 500)
    sampled = overall_agreement(answers)
    assert sampled["alpha"] != exact["alpha"]
    assert sampled.to_dict() == pytest.approx(exact.to_dict(), abs=0.01)
    assert sampled["alpha_interval"] == pytest.approx(exact["alpha_interval"], abs=1e-12)


def test_a_label_outside_the_pool_counts_as_the_next_in_length():
    kept = hub.Texts.of(["a long sentence", "no", "yes"])
    given = hub.Texts.of(["yes", "hm", "sentence", "a far longer sentence"])
    stand_ins = kept.with_codes(pool.places_in(kept, given)[given.codes])
    assert list(stand_ins) == ["yes", "no", "a long sentence", "a long sentence"]


def test_the_sample_does_not_depend_on_the_workers_names(monkeypatch):
    monkeypatch.setattr(pool, "MAX_POOL", 20)
    answers = simulate("text", items=30).answers
    renamed = answers.assign(worker=pd.factorize(answers["worker"])[0])
    one, other = (pool.pool_of(hub.read_answers(each, kind="text")) for each in (answers, renamed))
    assert 10 < len(one.labels) < 30
    assert one.labels == other.labels


@pytest.mark.parametrize("common", [0.0, 5.0, 40.0])
def test_alpha_is_near_its_exact_value_where_one_answer_is_common_and_the_rest_are_rare(common):
    random = np.random.default_rng(0)
    numbers = random.lognormal(3, 1.5, (1500, 1)) * random.lognormal(0, 0.1, (1500, 4))
    numbers[:, 3] = common
    answers = pd.DataFrame(numbers).rename_axis("item").reset_index()
    answers = answers.melt("item", var_name="worker", value_name="label")
    scale = hub.Numbers.of(numbers.ravel()).scale

    def distance(one, other):
        return np.minimum(np.abs(one - other) / scale, 1).mean()

    observed = distance(numbers[:, :, None], numbers[:, None, :]) * 4 / 3
    by_chance = distance(*random.choice(numbers.ravel(), (2, 1_000_000)))
    assert overall_agreement(answers)["alpha"] == pytest.approx(1 - observed / by_chance, abs=0.005)

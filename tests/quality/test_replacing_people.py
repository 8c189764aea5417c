"""The alternative annotator test, the models' biases, and the labels' shares."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from aggregation_hub import aggregate
from aggregation_hub.quality.models.shares import _interval, ppi
from examples.tickets.simulate import PEOPLE, answers, tickets

TICKETS = tickets(1000)


def tables(*given, **options):
    result = aggregate(pd.concat(given), method="majority", **options)
    return result._models["label"].tables()


def people(count, accuracy=0.8):
    return pd.concat(answers(TICKETS[:count], name, accuracy) for name in (*PEOPLE, "dara"))


def by_the_paper(given, model, closeness, epsilon):
    """The winning rate and the advantage probability, one person and one item at a time."""
    by_item = given.pivot(index="item", columns="worker", values="label")
    p_values, advantages = [], []
    for person in by_item:
        duels = []
        for item, row in by_item.dropna(subset=person).iterrows():
            if len(others := row.drop(person).dropna()):
                of_model, of_person = closeness(model[item], others), closeness(row[person], others)
                duels.append((of_model >= of_person, of_person >= of_model))
        model_wins, person_wins = np.array(duels, dtype=float).T
        lag = person_wins - model_wins
        p_values.append(stats.ttest_1samp(lag, epsilon, alternative="less").pvalue)
        advantages.append(model_wins.mean())
    return np.mean(stats.false_discovery_control(p_values, method="by") < 0.05), np.mean(advantages)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "closeness"),
    [
        ("choice", lambda label, others: (others == label).mean()),
        ("rating", lambda label, others: -np.sqrt(((others - label) ** 2).mean())),
    ],
    ids=["accuracy", "squared error"],
)
def test_the_figures_are_those_of_the_papers_procedure(kind, closeness):
    def graded(table):
        return table.assign(label=table["label"].map({"billing": 1, "bug": 2, "delivery": 5}))

    given = graded(people(100).sample(frac=0.8, random_state=0))
    model = graded(answers(TICKETS, "model:a", 0.8))
    expected = by_the_paper(given, model.set_index("item")["label"], closeness, 0.15)
    (row,) = tables(given, model, kind=kind, epsilon=0.15)["models"].itertuples()
    assert (row.winning_rate, row.advantage_probability) == pytest.approx(expected)


def test_a_good_model_can_replace_a_person_and_a_poor_one_cannot():
    models = answers(TICKETS, "model:good", 0.9), answers(TICKETS, "model:poor", 0.4)
    assert tables(people(200), *models)["models"]["can_replace"].tolist() == ["yes", "no"]


def test_too_few_items_are_told_how_many_more_it_takes():
    (row,) = tables(people(12), answers(TICKETS, "model:a", 0.9))["models"].itertuples()
    assert (row.can_replace, row.more_items) == ("too few to tell", 18)
    assert "18 more items" in row.verdict


def test_a_model_that_is_not_yet_proved_is_not_refused():
    model = answers(TICKETS, "model:a", 0.8)
    (few,) = tables(people(40), model, epsilon=0.05)["models"].itertuples()
    (many,) = tables(people(1000), model, epsilon=0.05)["models"].itertuples()
    assert (few.can_replace, many.can_replace) == ("too few to tell", "yes")
    assert few.more_items > 0


def test_a_models_favourite_label_shows_as_bias_and_not_in_the_shares():
    found = tables(people(200, accuracy=1), answers(TICKETS, "model:a", 0.5, favourite="bug"))
    bias, share = (found[name].set_index("label").loc["bug"] for name in list(found)[1:])
    # Half of the 70% that are no bug are called one.
    assert 0.25 < bias["low"] < 0.35 < bias["high"]
    assert share["low"] < (TICKETS["topic"] == "bug").mean() < share["high"] < 0.45
    assert share["models_share"] > 0.6


def test_items_that_were_picked_for_the_models_answer_give_no_shares():
    model = answers(TICKETS, "model:a", 0.8)
    picked = answers(TICKETS[model["label"] == "bug"], "ana", 1)
    assert tables(picked, model)["label_shares"]["share"].isna().all()


@pytest.mark.parametrize(("share", "skill"), [(0.3, 0.9), (0.3, 0), (0.03, 0.9)])
def test_the_interval_holds_the_share_however_good_the_model(share, skill):
    random, shape = np.random.default_rng(0), (1000, 400)
    truth = (random.random(shape) < share).astype(float)
    guess = np.where(random.random(shape) < skill, truth, random.random(shape) < 0.6)
    found, variance = ppi(truth[:100], guess[:100], guess[100:])
    interval = _interval(found.clip(0, 1), variance, 100)
    assert 0.9 <= np.mean((interval.low <= share) & (share <= interval.high)) < 1
    assert found.std() < (0.8 if skill and share > 0.1 else 1.05) * truth[:100].mean(axis=0).std()

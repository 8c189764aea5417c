from itertools import permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from safetensors.numpy import load_file
from scipy.special import expit, softmax

from aggregation_hub import Context, InputError, aggregate, read_answers
from aggregation_hub.testing import simulate_choices, simulate_exam
from aggregation_hub_plugins.choice import Majority
from aggregation_hub_plugins.choice.ability_difficulty import AbilityDifficulty
from aggregation_hub_plugins.choice.deepagg.aggregator import DeepAgg
from aggregation_hub_plugins.choice.deepagg.features import answer_sheet, describe
from aggregation_hub_plugins.choice.deepagg.networks import SHIPPED
from aggregation_hub_plugins.choice.tally import Tally

STORED = Path(__file__).parents[2] / "data" / "models" / "deepagg-1.safetensors"
LABELS = 4
MATRIX = np.array([[0, 0, 1, 2, 0, 1], [0, 0, 1, 2, 1, 2], [0, 1, 1, 0, 1, 2]])
KEY = np.array([0, 0, 1, 2, 1, 2])


def read(matrix):
    """Workers by items, as in the paper, with -1 for no answer."""
    worker, item = np.nonzero(matrix >= 0)
    return read_answers(
        pd.DataFrame({"item": item, "worker": worker, "label": matrix[matrix >= 0]})
    )


def features_of(matrix):
    tally = Tally.of(read(matrix))
    return describe(tally, answer_sheet(tally, tally.votes()))


def forward(weights, network, rows):
    for layer in range(3):
        rows = np.tanh(
            rows @ weights[f"{network}.{layer}.weight"].T + weights[f"{network}.{layer}.bias"]
        )
    return rows @ weights[f"{network}.3.weight"][0] + weights[f"{network}.3.bias"]


def test_the_features_are_the_papers_averaged_over_every_order_of_equals():
    def by_third(cells, scores):
        orders = [
            list(o) for o in permutations(range(len(scores))) if all(np.diff(scores[list(o)]) >= 0)
        ]
        thirds = [cells[:, order].reshape(len(cells), 3, -1).mean(axis=2) for order in orders]
        return np.column_stack([cells.mean(axis=1), np.mean(thirds, axis=0)])

    right, features = MATRIX == KEY, features_of(MATRIX)
    assert features.ability == pytest.approx(by_third(right, (~right).sum(axis=0)))
    assert features.difficulty == pytest.approx(by_third(~right.T, right.sum(axis=1)))


def test_a_missing_answer_is_neither_right_nor_wrong():
    features = features_of(np.vstack([MATRIX, [0, -1, -1, -1, -1, -1]]))
    assert features.ability[3].tolist() == [1, 1, 1, 1]
    assert features.difficulty[:, 0] == pytest.approx([0, 1 / 3, 0, 1 / 3, 1 / 3, 1 / 3])


@pytest.mark.parametrize("block", ["equation", "network"])
def test_one_refinement_with_a_stored_version_1_file_follows_equations_3_and_4(block):
    random = np.random.default_rng(0)
    matrix = np.where(
        random.random((10, 9)) < 0.75, np.arange(9) % 3, random.integers(3, size=(10, 9))
    )
    weights, (ability, difficulty) = load_file(STORED), features_of(matrix)
    rows = np.array([[*worker, *item] for worker, item in product(ability, difficulty)])
    success = expit(forward(weights, "first", rows)).reshape(10, 9, 1)
    u = np.where(matrix[..., None] == np.arange(3), success, (1 - success) / 2).transpose(1, 2, 0)
    scores = (
        np.log(u).sum(axis=2) if block == "equation" else forward(weights, "second", np.sort(u))
    )

    method = DeepAgg(model=STORED, second_block=block, max_iterations=1)
    found = method.aggregate(read(matrix), Context()).probabilities
    assert found == pytest.approx(softmax(scores, axis=1), abs=1e-5)


def test_the_networks_have_the_papers_sizes():
    shapes = {name: tensor.shape for name, tensor in load_file(SHIPPED).items()}
    first, second = ([shapes[f"{n}.{i}.weight"] for i in range(4)] for n in ("first", "second"))
    assert first == [(10, 8), (10, 10), (10, 10), (1, 10)]
    assert second == [(15, 10), (15, 15), (15, 15), (1, 15)]


@st.composite
def matrices(draw):
    """Ten workers, with gaps. One item shows all the labels, which fixes the paper's `a`."""
    matrix = draw(arrays(int, (10, draw(st.integers(1, 8))), elements=st.integers(-1, LABELS - 1)))
    matrix[:, 0] = draw(st.permutations(np.arange(10) % LABELS))
    return matrix[:, (matrix >= 0).any(axis=0)]


each_method = pytest.mark.parametrize(
    "method",
    [DeepAgg(), DeepAgg(second_block="network"), AbilityDifficulty()],
    ids=["equation", "network", "ability_difficulty"],
)


def assert_same(found, probabilities, labels, tied):
    assert found.probabilities == pytest.approx(probabilities, abs=1e-7)
    assert found.tied.tolist() == tied.tolist()
    assert found.values.codes[~tied].tolist() == labels[~tied].tolist()


@each_method
@settings(max_examples=15)
@given(matrices(), st.permutations(range(10)))
def test_the_order_of_the_workers_does_not_matter(method, matrix, order):
    before, after = (method.aggregate(read(each), Context()) for each in (matrix, matrix[order]))
    assert_same(after, before.probabilities, before.values.codes, before.tied)
    assert after.weights == pytest.approx(before.weights[order])


@each_method
@settings(max_examples=15)
@given(matrices(), st.data())
def test_the_order_of_the_items_does_not_matter(method, matrix, data):
    order = data.draw(st.permutations(range(matrix.shape[1])))
    before, after = (method.aggregate(read(each), Context()) for each in (matrix, matrix[:, order]))
    assert_same(after, before.probabilities[order], before.values.codes[order], before.tied[order])


@each_method
@settings(max_examples=15)
@given(matrices(), st.data())
def test_each_items_labels_may_be_shuffled_on_their_own(method, matrix, data):
    items = np.arange(matrix.shape[1])
    shuffles = np.array([data.draw(st.permutations(range(LABELS))) for _ in items])
    shuffled = np.where(matrix < 0, -1, shuffles[items, matrix])
    before, after = (method.aggregate(read(each), Context()) for each in (matrix, shuffled))
    moved = np.take_along_axis(before.probabilities, shuffles.argsort(axis=1), axis=1)
    assert_same(after, moved, shuffles[items, before.values.codes], before.tied)


@each_method
@pytest.mark.parametrize("coverage", [1, 0.6])
def test_it_beats_the_majority_on_a_test(method, coverage):
    crowd = simulate_exam(items=1000, coverage=coverage, seed=2)
    annotations = crowd.annotations()
    ours, majority = (m.aggregate(annotations, Context()) for m in (method, Majority()))
    assert crowd.score(annotations, ours) > crowd.score(annotations, majority) + 0.02


@pytest.mark.parametrize("model", [None, STORED], ids=["shipped", "stored"])
@pytest.mark.parametrize("labels", [2, 3])
def test_a_vote_among_few_labels_is_not_inverted(model, labels):
    crowd = simulate_choices(items=300, classes=labels, answers_per_item=10, accuracy=(0.6, 0.7))
    annotations = crowd.annotations()
    ours, majority = (
        crowd.score(annotations, method.aggregate(annotations, Context()))
        for method in (DeepAgg(model=model), Majority())
    )
    assert ours > majority - 0.02 > 0.8


@pytest.mark.parametrize("method", ["deepagg", "ability_difficulty"])
def test_the_tables_give_abilities_and_difficulties_that_follow_the_truth(method):
    crowd = simulate_exam(items=60, workers=30, difficulty=0)
    result, answers = aggregate(crowd.answers, method=method), crowd.answers
    right = answers["label"] == answers["item"].map(crowd.truth)
    ability = result.workers.set_index("worker")["ability"]
    difficulty = result.consensus.set_index("item")["difficulty"]
    assert ability.corr(right.groupby(answers["worker"]).mean()) > 0.9
    assert difficulty.corr(right.groupby(answers["item"]).mean()) < -0.9


def test_refinement_stops_at_a_fixed_point_or_says_why_not():
    ends = set()
    for seed in range(15):
        annotations = simulate_exam(seed=seed).annotations()
        once, settled, later = (
            DeepAgg(max_iterations=n).aggregate(annotations, Context()) for n in (1, 100, 101)
        )
        assert settled.converged
        assert later.probabilities.tolist() == settled.probabilities.tolist()
        ends.add("cycle" if settled.notes else "at once" if once.converged else "fixed point")
    assert ends >= {"cycle", "fixed point"}


def test_the_second_network_refuses_a_crowd_of_another_size():
    with pytest.raises(InputError, match=r"trained for 10 workers.* has 3.*crowd_size=3"):
        DeepAgg(second_block="network").aggregate(read(MATRIX), Context())


def test_a_crowd_too_large_for_a_product_of_chances_is_decided():
    matrix = np.tile(MATRIX, (1000, 1))
    assert DeepAgg().aggregate(read(matrix), Context()).values.codes.tolist() == KEY.tolist()

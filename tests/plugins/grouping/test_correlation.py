from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggregation_hub import Context, Pairs, aggregate, read_answers
from aggregation_hub.testing import simulate_pairs
from aggregation_hub_plugins.choice import Majority
from aggregation_hub_plugins.grouping import Correlation, Hierarchical
from aggregation_hub_plugins.grouping.partition import SignedGraph
from benchmarks.grouping import adjusted_rand_index


def group(annotations, grouper=None):
    context = Context(warn=lambda _: None)
    consensus = Majority().aggregate(annotations, context)
    return (grouper or Correlation()).group(annotations, consensus, context)


def judge(left, right, truth, error_rates, random):
    """Three workers, from different thirds of the crowd, answer each pair."""
    left, right = np.repeat([left, right], 3, axis=1)
    worker = 3 * random.integers(len(error_rates) // 3, size=len(left)) + np.arange(len(left)) % 3
    said = (truth[left] == truth[right]) ^ (random.random(len(left)) < error_rates[worker])
    table = pd.DataFrame({"left": left, "right": right, "worker": worker, "label": said})
    return read_answers(table, kind="similarity")


def test_the_rand_index_is_hubert_and_arabies():
    # One pair is together in both; by chance 1 x 2 / 6 would be, and at best 3 / 2.
    assert adjusted_rand_index([0, 0, 1, 2], [0, 0, 1, 1]) == pytest.approx(4 / 7)


def test_groups_are_found_where_too_few_pairs_were_judged_for_the_papers_grouper():
    crowd = simulate_pairs(members=150, groups=4, coverage=0.02)
    assert adjusted_rand_index(group(crowd.annotations()), crowd.groups) > 0.85
    assert adjusted_rand_index(group(crowd.annotations(), Hierarchical()), crowd.groups) < 0.1


def test_false_matches_between_two_lists_do_not_chain():
    random, truth = np.random.default_rng(0), np.tile(np.arange(300), 2)
    left = np.repeat(np.arange(300), 5)
    right = 300 + np.where(np.arange(1500) % 5, random.integers(300, size=1500), left)
    annotations = judge(left, right, truth, np.linspace(0, 0.4, 30), random)
    assert adjusted_rand_index(group(annotations), truth) > 0.8


def test_comparing_everything_with_one_sample_of_each_group_gives_whole_groups():
    random, truth = np.random.default_rng(0), np.arange(204) % 4
    left, right = np.repeat(np.arange(4, 204), 4), np.tile(np.arange(4), 200)
    annotations = judge(left, right, truth, np.full(9, 0.03), random)
    assert adjusted_rand_index(group(annotations), truth) > 0.9


def test_gold_on_a_pair_overrules_every_worker():
    table = pd.DataFrame({"left": "a", "right": "b", "worker": range(9), "label": "yes"})
    gold = pd.DataFrame({"left": ["b"], "right": ["a"], "label": ["no"]})
    assert len(set(group(read_answers(table, kind="similarity")))) == 1
    assert len(set(group(read_answers(table, kind="similarity", gold=gold)))) == 2


def test_things_that_no_answer_links_stay_apart():
    table = pd.DataFrame({"left": [*"ace"], "right": [*"bdf"], "worker": "w", "label": [1, 1, 0]})
    groups = group(read_answers(table, kind="similarity"))
    assert pd.factorize(groups)[0].tolist() == [0, 0, 1, 1, 2, 3]


def test_neither_the_order_of_rows_nor_the_names_of_workers_matter():
    table = simulate_pairs(members=40, coverage=0.03).answers
    shuffled = table.sample(frac=1, random_state=0).assign(worker=lambda t: t["worker"].str[::-1])
    shuffled["worker"] = shuffled["worker"].replace({"0w": "last"})
    one, other = (group(read_answers(each, kind="similarity")) for each in (table, shuffled))
    assert one.tolist() == other.tolist()


@given(
    st.dictionaries(st.sampled_from([*combinations(range(7), 2)]), st.integers(-3, 3), min_size=1),
    st.sampled_from([0, -0.4]),
)
def test_no_single_move_and_no_merge_improves_on_the_search(weights, unjudged):
    def total(groups):
        together = [(a, b) for a, b in combinations(range(7), 2) if groups[a] == groups[b]]
        return sum(weights.get(pair, unjudged) for pair in together)

    pairs = Pairs(pd.Index([*"abcdefg"]), *np.array(list(weights)).T)
    graph = SignedGraph(pairs, np.array([*weights.values()], dtype=float), unjudged)
    groups = graph.climb(np.arange(7), np.random.default_rng(0))
    for member in range(7):
        for moved in (np.arange(7) == member, groups == groups[member]):
            assert all(
                total(np.where(moved, to, groups)) <= total(groups) + 1e-5 for to in range(8)
            )


def test_weakly_judged_pairs_give_the_same_groups_under_every_seed():
    crowd = simulate_pairs(false_positive=0.6, false_negative=0.6, coverage=0.03)
    first, second = (
        aggregate(crowd.answers, kind="similarity", method="majority", seed=seed).groups
        for seed in (1, 2)
    )
    assert first.equals(second)

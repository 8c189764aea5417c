import json

import pytest

from aggregation_hub import InputError, aggregate
from aggregation_hub_plugins.ranking.kind import Rankings
from tests.plugins.kinds.deciding import METHODS, decide, labels, written

every_method = pytest.mark.parametrize("method", METHODS)


def similarity(one, other):
    return Rankings.of([]).compare(*(Rankings.parse(json.dumps(each)) for each in (one, other)))


def test_similarity_is_the_share_of_pairs_in_the_same_order():
    assert similarity(list("abc"), list("cba")) == 0
    assert similarity(list("abc"), list("acb")) == pytest.approx(2 / 3)
    assert similarity(list("abc"), list("a")) == pytest.approx(2.5 / 3)


def test_with_buckets_the_order_of_the_unsorted_does_not_count():
    assert similarity({"keep": ["a"], "_": ["b", "c"]}, {"keep": ["a"], "_": ["c", "b"]}) == 1
    assert similarity({"keep": ["a", "b"]}, {"keep": ["b", "a"]}) == 0.5
    assert similarity({"keep": ["a"], "drop": ["b"]}, {"keep": ["a", "b"]}) == 0.5


def test_one_worker_who_buries_a_name_moves_it_in_bordas_count_but_not_in_auto():
    annotations = written("ranking", [*[list("abcdefgh")] * 4, list("bcdefgha")])
    assert labels(annotations, "majority") == [list("bacdefgh")]
    assert labels(annotations, "auto") == [list("abcdefgh")]


@every_method
def test_names_that_a_list_leaves_out_come_last(method):
    assert labels(written("ranking", [["c"], ["c", "a"], ["a", "c", "b"]]), method) == [list("cab")]


@every_method
def test_each_name_goes_to_its_most_chosen_bucket_and_is_ranked_there(method):
    usual = {"drop": ["b"], "keep": ["c", "a"]}
    annotations = written("ranking", [usual, usual, {"keep": ["a", "b", "c"], "drop": []}])
    assert labels(annotations, method) == [usual]


@every_method
def test_two_opposite_orders_are_a_tie(method):
    assert decide(written("ranking", [["a", "b"], ["b", "a"]]), method).tied.tolist() == [True]


def test_buckets_are_recognised_without_a_kind():
    answers = written("ranking", [{"keep": ["a", "b"]}] * 2).to_frame()
    assert aggregate(answers).questions["label"].annotations.kind == "ranking"


@pytest.mark.parametrize(
    ("ranking", "message"), [(["a", "a"], "different names"), (list(range(2001)), "limit is 2,000")]
)
def test_a_name_given_twice_or_too_many_names_are_refused(ranking, message):
    with pytest.raises(InputError, match=message):
        written("ranking", [ranking])


def test_lists_with_different_names_are_compared_pair_by_pair():
    # In the same order: ac. Reversed: ab, ad, cb and cd. Tied in the first list: bd.
    assert similarity(list("ac"), list("bdac")) == pytest.approx(1.5 / 6)
    # Reversed: all four pairs across the lists. Tied in one of them: ab and cd.
    assert similarity(list("ab"), list("cd")) == pytest.approx(1 / 6)

import numpy as np
import pytest

from tests.plugins.kinds.deciding import METHODS, labels, planted, score, written

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
@pytest.mark.parametrize(
    ("answers", "deepest"),
    [
        (["animal>dog>pug", "animal>dog>pug", "animal>dog>collie"], ["animal", "dog", "pug"]),
        (["animal>dog>pug", "animal>dog>boxer", "animal>dog>collie"], ["animal", "dog"]),
        (["animal>dog>pug", "animal>cat>manx", "animal>bird"], ["animal"]),
        (["animal>dog", "animal>dog", "animal>dog>pug"], ["animal", "dog"]),
        (["animal>dog>pug", "animal>dog>boxer", "plant>fern"], ["animal", "dog"]),
    ],
)
def test_the_consensus_is_the_deepest_node_that_the_answers_support(answers, deepest, method):
    settled = [[path] * 3 for path in ("animal>dog>pug", "animal>cat>manx", "plant>fern")] * 3
    assert labels(written("taxonomy", answers, *settled), method)[0] == [deepest]


@every_method
def test_planted_depths_are_recovered_where_workers_can_only_guess_below_them(method):
    random = np.random.default_rng(0)
    truths = [[random.choice(list("abc"), 1 + item % 3).tolist()] for item in range(150)]

    def answer(truth, _):
        return [truth[0] + [f"guess{random.integers(30)}" for _ in range(3 - len(truth[0]))]]

    found = labels(planted("taxonomy", truths, answer).annotations(), method)
    assert np.mean([one == truth for one, truth in zip(found, truths, strict=True)]) > 0.9


def test_two_careful_workers_lead_deeper_than_three_who_guess_the_leaf():
    random = np.random.default_rng(0)
    leaves = list("uvwxyz")
    truths = [[[random.choice(list("ab")), random.choice(leaves)]] for _ in range(150)]
    crowd = planted(
        "taxonomy",
        truths,
        lambda truth, worker: truth if worker < 2 else [[truth[0][0], random.choice(leaves)]],
    )
    assert score(crowd, "majority") < 0.87
    assert score(crowd) > 0.98


@every_method
def test_each_of_several_paths_backs_off_by_itself(method):
    answers = [[["animal", "dog"], ["plant", leaf]] for leaf in ("fern", "moss", "oak")]
    settled = [[[["animal", "cat"], ["plant", leaf]]] * 3 for leaf in ("fern", "moss", "oak")] * 3
    found = labels(written("taxonomy", answers, *settled), method)
    assert found[0] == [["animal", "dog"], ["plant"]]


@every_method
def test_leaves_of_one_name_under_different_parents_are_different(method):
    annotations = written("taxonomy", ["a>other", "a>x", "a>y", "b>other", "c>other"])
    assert labels(annotations, method) == [[["a"]]]

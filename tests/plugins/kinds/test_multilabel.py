import numpy as np
import pytest

from tests.plugins.kinds.deciding import decide, labels, planted, score, written


def crowd(classes, per_item, recall, inventions, items=300):
    """`recall` is per worker. `inventions` is the mean number of wrong classes in an answer."""
    random = np.random.default_rng(0)
    names = np.array([f"c{code}" for code in range(classes)])
    truths = [names[random.random(classes) < per_item / classes].tolist() for _ in range(items)]

    def answer(truth, worker):
        chances = np.where(np.isin(names, truth), recall[worker], inventions / (classes - per_item))
        return names[random.random(classes) < chances].tolist()

    return planted("multilabel", truths, answer, workers=len(recall))


@pytest.mark.parametrize(("classes", "per_item"), [(4, 1.5), (400, 4)])
def test_auto_recovers_the_classes_that_most_workers_miss(classes, per_item):
    forgetful = crowd(classes, per_item, recall=[0.4] * 5, inventions=0.03)
    assert score(forgetful, "majority") < 0.55
    assert score(forgetful) > 0.88


@pytest.mark.parametrize(("classes", "per_item", "inventions"), [(4, 1.5, 0.6), (400, 4, 6)])
def test_auto_drops_the_classes_that_workers_invent(classes, per_item, inventions):
    lavish = crowd(classes, per_item, recall=[0.95] * 5, inventions=inventions, items=150)
    assert score(lavish) > 0.96


def test_each_workers_recall_is_recovered():
    recall = [0.3, 0.45, 0.6, 0.75, 0.9]
    found = decide(crowd(20, 3, recall, inventions=0.1).annotations()).worker_columns
    assert found["recall"] == pytest.approx(recall, abs=0.06)


def test_where_no_answer_is_empty_no_consensus_is():
    scattered = [[name] for name in "abcde"]
    annotations = written("multilabel", scattered, *([[name]] * 5 for name in "abcde" * 4))
    assert labels(annotations)[0] == ["a"]
    assert decide(annotations).tied[0]

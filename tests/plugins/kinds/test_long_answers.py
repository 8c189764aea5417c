"""Answers with many words or regions: how they are compared, and where they are refused."""

import json
import pickle
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from rapidfuzz.distance import Levenshtein

from aggregation_hub import Boxes, InputError, Texts, aggregate
from benchmarks.long_answers import long_regions, long_texts


@pytest.fixture
def compared(monkeypatch):
    """How often each two texts have been compared."""
    counts, compare = Counter(), Texts.compare

    def counting(self, one, other):
        counts[frozenset((one, other))] += 1
        return compare(self, one, other)

    monkeypatch.setattr(Texts, "compare", counting)
    return counts


def test_parts_of_a_column_compare_two_labels_once_in_either_order(compared):
    column = Texts.of(["abcd", "abcx", "axyz"])
    assert column.take([0, 0]).similarity(column.take([1, 2])).tolist() == [0.75, 0.25]
    assert column.take([2, 1, 1]).similarity(column.take([0, 2, 0])).tolist() == [0.25, 0.25, 0.75]
    assert list(compared.values()) == [1, 1, 1]


def test_columns_with_other_labels_and_copies_get_their_own_similarities():
    column, same, unlike = Texts.of(["ab"]), Texts.of(["ab"]), Texts.of(["xy"])
    assert [column.similarity(other)[0] for other in (same, unlike, same)] == [1, 0, 1]
    assert pickle.loads(pickle.dumps(column)).similarity(unlike).tolist() == [0]


def test_long_texts_have_their_exact_similarity_whether_or_not_they_are_alike():
    column = Texts.of(long_texts(items=2, words=300, workers=2)["label"])
    for one, other in combinations(column, 2):
        assert column.compare(one, other) == Levenshtein.normalized_similarity(one, other)


def test_answers_matched_in_one_batch_score_as_they_do_alone():
    column = Boxes.of(map(Boxes.parse, [*long_regions("boxes", 2, 40, workers=2)["label"], "[]"]))
    ones, others = np.indices((5, 5)).reshape(2, -1)
    alone = list(map(column.compare, column.take(ones), column.take(others)))
    assert column.take(ones).similarity(column.take(others)).tolist() == pytest.approx(alone)


@pytest.mark.slow
def test_alpha_on_long_texts_takes_few_comparisons_and_is_near_the_exact_one(compared, monkeypatch):
    answers = long_texts(items=30, words=40, workers=3)
    shares = np.repeat(np.linspace(0.2, 1, 30), 3)
    texts = [
        text[: int(len(text) * share)] for text, share in zip(answers["label"], shares, strict=True)
    ]
    distances = np.array([[Levenshtein.normalized_distance(a, b) for a in texts] for b in texts])
    observed = distances[np.kron(np.eye(30), 1 - np.eye(3)) > 0].mean()
    exact = 1 - observed / distances[~np.eye(90, dtype=bool)].mean()

    monkeypatch.setattr(Texts, "comparison_cost", lambda self, label: 5.0 * len(label))
    result = aggregate(answers.assign(label=texts), kind="text")
    alpha = result.record["questions"]["label"]["quality"]["agreement"]["alpha"]["value"]
    assert alpha == pytest.approx(exact, abs=0.02)
    assert 90 < compared.total() < 250  # Of 4,005 pairs, 90 are within an item.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "labels", "limit"),
    [
        ("text", ["a" * 200_001, "b"], "the limit is 200,000"),
        ("text", [f"text {number}" for number in range(10_001)], "10,000 texts"),
        ("text", [f"{number} " * 90_000 for number in "abcdefghijkl"], "1,000,000 words"),
        ("points", [json.dumps([{"x": 1, "y": 1, "label": "a"}] * 20_001)], "limit is 20,000"),
        ("ranking", [json.dumps(list(range(2_001)))], "the limit is 2,000"),
        ("ranking", [json.dumps([n, n + 1_000]) for n in range(1_000)], "so many names is 500"),
        ("taxonomy", [">".join("a" * 101)], "101 levels, and the limit is 100"),
        ("taxonomy", [json.dumps([["a", n] for n in range(50_001)])], "the limit is 100,000"),
    ],
    ids=["characters", "texts", "words", "regions", "names", "rankings", "levels", "paths"],
)
def test_what_is_past_a_limit_is_refused_with_the_limit(kind, labels, limit):
    answers = pd.DataFrame({"item": "i", "worker": range(len(labels)), "label": labels})
    with pytest.raises(InputError, match=limit):
        aggregate(answers, kind=kind)

import json
from dataclasses import replace

import pandas as pd
import pytest

from aggregation_hub import aggregate, read_answers
from aggregation_hub.quality import models_table


def score(kind, answers, predictions):
    """The answers are one per item, by two workers alike."""
    people = pd.concat(
        pd.DataFrame({"item": list(answers), "worker": name, "label": list(answers.values())})
        for name in "ab"
    )
    models = read_answers(pd.DataFrame(predictions, columns=["item", "worker", "label"]), kind=kind)
    result = aggregate(people, kind=kind, method="majority")
    result = replace(result, dataset=replace(result.dataset, predictions=[models]))
    return result.tables["models"].set_index("model")


def test_a_model_is_scored_on_the_items_that_people_answered():
    models = score(
        "choice",
        {"1": "cat", "2": "dog", "3": "dog"},
        [
            (1, "llm", "cat"),
            (2, "llm", "axolotl"),
            (3, "llm", "dog"),
            (4, "llm", "dog"),
            (4, "late", "cat"),
        ],
    )
    assert models.loc["llm", ["agreement", "items"]].tolist() == pytest.approx([2 / 3, 3])
    assert models.loc["llm", "low"] < 0.25 < 0.9 < models.loc["llm", "high"]
    assert models.loc["late", "items"] == 0
    assert pd.isna(models.loc["late", "agreement"])


def test_a_models_ratings_are_compared_on_the_peoples_scale():
    models = score("rating", {"1": 1, "2": 5}, [(1, "llm", 2), (2, "llm", 3)])
    assert models.loc["llm", "agreement"] == pytest.approx((3 / 4 + 2 / 4) / 2)


@pytest.mark.parametrize(("item", "agreement"), [(1, 2 / 3), (2, float("nan"))])
def test_a_models_boxes_are_matched_to_the_peoples(item, agreement):
    car, bus = ({"x": x, "y": 0, "width": 9, "height": 9, "label": "car"} for x in (0, 50))
    models = score("boxes", {"1": json.dumps([car, bus])}, [(item, "net", json.dumps([bus]))])
    assert models.loc["net", "agreement"] == pytest.approx(agreement, nan_ok=True)


def test_a_model_may_have_its_own_words_for_alike_and_unlike():
    pairs = pd.DataFrame({"item": ["1", "2"], "left": "a", "right": ["b", "c"]})
    people = pd.concat(pairs.assign(worker=name, label=["yes", "no"]) for name in "xy")
    models = read_answers(pairs.assign(worker="llm", label="same"), kind="similarity")
    result = aggregate(people, kind="similarity", method="majority").questions["label"]
    table = models_table(result.annotations, result.consensus, models)
    assert table["agreement"].tolist() == [0.5]

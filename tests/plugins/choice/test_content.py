"""auto with the items' content, on simulated tickets whose true topic is known."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import InputError, aggregate
from aggregation_hub_plugins.choice.content import features
from aggregation_hub_plugins.choice.content.ridge import _PENALTIES, Ridge
from examples.tickets.simulate import PEOPLE, TOPICS, answers, tickets

pytestmark = pytest.mark.slow

TICKETS = tickets(300)
TRUTH = TICKETS.set_index("item")["topic"]
TEXTS = TICKETS[["item", "text"]]
LONE = pd.concat(answers(TICKETS[turn::3], name, 0.7) for turn, name in enumerate(PEOPLE))
DOUBLE = pd.concat(answers(TICKETS, name, 0.7) for name in PEOPLE[:2])


def with_texts(given, texts=TEXTS, **options):
    return aggregate(given, items=texts, content="text", **options)


def accuracy(table):
    return (table.set_index("item")["label"].reindex(TRUTH.index) == TRUTH).mean()


def notes(result):
    return " ".join(result.record["questions"]["label"]["notes"])


def telling_vectors():
    noise = np.random.default_rng(0).normal(scale=0.3, size=(len(TRUTH), len(TOPICS)))
    return pd.get_dummies(TRUTH).to_numpy() + noise


def as_items(vectors):
    return TEXTS.assign(text=[json.dumps(row) for row in vectors.tolist()])


def test_texts_correct_lone_answers_and_the_queue_starts_with_the_wrong_ones():
    result = with_texts(LONE)
    assert accuracy(result.consensus) > accuracy(LONE) + 0.05
    assert "predicts the labels" in notes(result)
    first = result.review.head(10)
    is_wrong = LONE.set_index("item")["label"][first["item"]] != TRUTH[first["item"]]
    assert set(first["reason"]) == {"answer looks wrong"}
    assert is_wrong.sum() >= 9


def test_items_that_the_content_backs_settle_without_a_second_answer():
    assert set(aggregate(LONE, max_answers=3).consensus["item_status"]) == {"needs_answer"}
    table = with_texts(LONE, max_answers=3).consensus.set_index("item")
    settled = table[table["item_status"] == "settled"]
    assert len(settled) > len(table) / 2
    assert (settled["label"] == TRUTH[settled.index]).mean() > 0.92


@pytest.mark.parametrize("given", [LONE, DOUBLE], ids=["one answer", "two answers"])
@pytest.mark.parametrize("texts", [tickets(300, seed=1)["text"], "alike"], ids=["other", "same"])
def test_content_that_predicts_nothing_leaves_the_plain_result(given, texts):
    result, columns = with_texts(given, TEXTS.assign(text=texts)), ["label", "confidence"]
    pd.testing.assert_frame_equal(result.consensus[columns], aggregate(given).consensus[columns])
    assert "no better than chance" in notes(result)


def test_vectors_of_any_scale_serve_as_content_and_an_item_may_lack_one():
    items = as_items(telling_vectors() * [1, 1000, 0.001])
    result = with_texts(LONE, items.assign(text=items["text"].mask(items.index < 5, "")))
    assert accuracy(result.consensus) > 0.9
    assert "empty for 5 of the items" in notes(result)


def test_the_order_of_the_rows_changes_nothing():
    shuffled = (table.sample(frac=1, random_state=0) for table in (DOUBLE, TEXTS))
    pd.testing.assert_frame_equal(with_texts(*shuffled).consensus, with_texts(DOUBLE).consensus)


@pytest.mark.parametrize(
    ("cell", "message"),
    [("[1, 2]", "has 2 numbers for the item"), ("[1, NaN, 2]", "finite"), ("soon", "JSON list")],
)
def test_a_faulty_vector_is_refused_with_its_item(cell, message):
    items = as_items(telling_vectors())
    with pytest.raises(InputError, match=message) as error:
        with_texts(LONE, items.assign(text=items["text"].mask(items.index == 7, cell)))
    assert "t00007" in str(error.value)


def test_a_misspelt_field_is_refused_with_the_right_one():
    with pytest.raises(InputError, match=r'no field "txet".*"text"'):
        aggregate(LONE, items=TEXTS, content="txet")


def test_too_few_items_and_another_method_say_that_the_content_was_not_used():
    assert "it takes 30 items" in notes(with_texts(LONE.head(20)))
    assert "content was not used" in " ".join(with_texts(DOUBLE, method="majority").warnings)


def test_many_texts_are_read_by_their_commonest_terms(monkeypatch):
    monkeypatch.setattr(features, "MAX_SIDE", 50)
    assert accuracy(with_texts(LONE).consensus) > accuracy(LONE) + 0.05


def test_the_named_embeddings_read_the_texts(monkeypatch):
    def load(name):
        if name != "some/encoder":
            raise OSError("no such model")
        return SimpleNamespace(encode=lambda texts, **_: telling_vectors())

    library = SimpleNamespace(SentenceTransformer=load, __spec__=object())
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    mute = TEXTS.assign(text="only the encoder tells these apart")
    assert accuracy(with_texts(LONE, mute, options={"embeddings": "some/encoder"}).consensus) > 0.9
    with pytest.raises(InputError, match='cannot load the embeddings "typo": no such model'):
        with_texts(LONE, options={"embeddings": "typo"})


@pytest.mark.parametrize("width", [5, 40], ids=["tall", "wide"])
def test_held_out_scores_are_those_of_a_regression_fitted_without_each_item(width):
    random = np.random.default_rng(0)
    table = random.normal(size=(20, width))
    targets = np.eye(2)[(table[:, 0] > 0).astype(int)]

    def without(item, penalty):
        rows, wanted = np.delete(table, item, axis=0), np.delete(targets, item, axis=0)
        centred = rows - rows.mean(axis=0)
        damped = centred.T @ centred + penalty * table.var(axis=0).sum() * np.eye(width)
        return (table[item] - rows.mean(axis=0)) @ np.linalg.solve(damped, centred.T @ wanted)

    slow = (np.array([without(item, penalty) for item in range(20)]) for penalty in _PENALTIES)
    best = max((each / each.std() for each in slow), key=lambda each: np.vdot(each, targets))
    assert Ridge.of(table).held_out_scores(targets).by_label == pytest.approx(best, abs=1e-3)

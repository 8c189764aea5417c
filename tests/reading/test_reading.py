import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from aggregation_hub import InputError, join_key, read_answers
from tests.crowds import answers, gold, table, tables


def rows(*cells, columns=("item", "worker", "label")):
    return pd.DataFrame(cells, columns=list(columns))


def test_ids_stay_text_and_come_in_natural_order():
    annotations = read_answers(rows(*[(item, "w", "x") for item in ["10", "007", "7", "9", "7.0"]]))
    assert list(annotations.item_ids) == ["7", "9", "10", "007", "7.0"]


@pytest.mark.parametrize("dtype", ["int64", "float64", "Int64", "object", "category", "str"])
def test_a_dataframes_numbers_read_as_a_file_would_spell_them(dtype):
    numbers = pd.Series([10, 9, 10]).astype(dtype)
    annotations = read_answers(
        pd.DataFrame({"item": numbers, "worker": [1, 1, 2], "label": numbers})
    )
    assert list(annotations.item_ids) == ["9", "10"]
    assert list(annotations.values) == ["9", "10", "10"]


def test_every_dropped_row_is_counted_once_under_its_reason():
    annotations = read_answers(
        rows(("", "", ""), ("a", " ", "x"), ("a", "w", None), ("a", "w", "x"), ("a ", "w", " x")),
        dropped={"skipped": 2},
    )
    assert len(annotations) == 1
    assert annotations.dropped == {
        "skipped": 2,
        "no item": 1,
        "no worker": 1,
        "no answer": 1,
        "answered again later": 1,
    }


def test_the_latest_timestamp_wins_wherever_its_row_is():
    repeats = rows(("a", "w", "new"), ("a", "w", "old"), ("a", "w", "undated"))
    repeats["timestamp"] = pd.to_datetime(["2026-01-02", "2026-01-01", None], utc=True)
    warnings = []
    assert list(read_answers(repeats, warn=warnings.append).values) == ["new"]
    assert warnings == []


def test_without_timestamps_the_last_row_wins_with_a_warning():
    warnings = []
    annotations = read_answers(rows(("a", "w", "y"), ("a", "w", "x")), warn=warnings.append)
    assert list(annotations.values) == ["x"]
    assert "The last row counts" in warnings[0]


def test_a_label_that_only_dropped_answers_have_is_no_label():
    annotations = read_answers(rows(("a", "w", "old"), ("a", "w", "new"), ("", "w", "stray")))
    assert annotations.values.labels == ("new",)


def test_an_empty_list_is_a_vote_and_an_empty_cell_is_not():
    annotations = read_answers(rows(("a", "w", "[]"), ("a", "v", []), ("a", "u", "")), kind="spans")
    assert list(annotations.values) == [(), ()]
    assert annotations.dropped == {"no answer": 1}


def test_a_label_of_the_wrong_shape_is_refused_with_its_item():
    with pytest.raises(InputError, match=r'"oops" on item "b" does not fit the kind spans'):
        read_answers(rows(("a", "w", "[]"), ("b", "w", "oops")), kind="spans")


def test_gold_shares_the_answers_labels_even_one_that_nobody_gave():
    warnings = []
    annotations = read_answers(table(i="aa", j="aa"), gold=gold(j="b", k="a"), warn=warnings.append)
    assert annotations.values.labels == ("a", "b")
    assert (list(annotations.gold.items), list(annotations.gold.values)) == ([1], ["b"])
    assert warnings == ["Ignored the gold of 1 item that nobody answered."]


@pytest.mark.parametrize(
    ("known", "message"),
    [
        (rows(("i", "a"), ("i", "b"), columns=["item", "label"]), "two different labels"),
        (gold(other="a"), "no gold item has an answer"),
    ],
)
def test_unusable_gold_is_refused(known, message):
    with pytest.raises(InputError, match=message):
        read_answers(table(i="aa"), gold=known)


def test_keys_of_several_columns_never_collide():
    first, second = (
        pd.Series(["a|b", "a", "a\\", "1", "11"]),
        pd.Series(["c", "b|c", "|c", "12", "2"]),
    )
    assert join_key([first, second]).is_unique


def test_keeping_some_answers_renumbers_items_workers_and_gold():
    annotations = read_answers(table(i="a--", j="abb"), gold=gold(i="a", j="b"))
    kept = annotations.keep(annotations.workers != 0, "why")
    assert kept.to_frame().to_numpy().tolist() == [["j", "w1", "b"], ["j", "w2", "b"]]
    assert (list(kept.gold.items), list(kept.gold.values)) == ([0], ["b"])
    assert kept.dropped == {"why": 2}


def test_annotations_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        answers(i="ab").values.codes[0] = 1


@given(tables())
def test_row_order_leaves_no_trace(votes):
    shuffled = votes.sample(frac=1, random_state=np.random.default_rng(0))
    pd.testing.assert_frame_equal(read_answers(votes).to_frame(), read_answers(shuffled).to_frame())

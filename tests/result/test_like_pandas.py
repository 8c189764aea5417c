import pandas as pd
import pytest

from aggregation_hub import InputError, aggregate

VOTES = pd.DataFrame(
    {
        "task": [10, 10, 10, 9, 9, 9],
        "worker": [1, 2, 3, 1, 2, 3],
        "label": [0, 0, 1, 1, 1, 1],
    }
)


def by_item(result, column="label"):
    return result.consensus.set_index("item")[column].to_dict()


def test_ids_and_labels_are_text_unless_the_own_types_are_asked_for():
    assert by_item(aggregate(VOTES)) == {"10": "0", "9": "1"}
    result = aggregate(VOTES, keep_types=True)
    merged = VOTES.merge(result.consensus, left_on="task", right_on="item")
    assert list(merged["label_x"] == merged["label_y"]) == [True, True, False, True, True, True]
    assert list(result.workers["worker"]) == [1, 2, 3]
    assert result.probabilities.loc[9].idxmax() == 1
    assert result.tables["label_next"]["item"].dtype == VOTES["task"].dtype


@pytest.mark.parametrize("dtype", [bool, float, "Int64", "category"])
def test_a_label_keeps_its_type(dtype):
    votes = VOTES.astype({"label": dtype})
    labels = aggregate(votes, kind="choice", keep_types=True).consensus.set_index("item")["label"]
    assert labels.dtype == votes["label"].dtype
    assert labels.to_dict() == {10: 0, 9: 1}


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_gold_and_decisions_may_be_a_series_or_a_dictionary(form):
    result = aggregate(VOTES, gold=form({9: 1}), decisions=form({10: 1}), keep_types=True)
    assert by_item(result) == {9: 1, 10: 1}
    assert by_item(result, "item_status") == {9: "gold", 10: "decided"}
    assert result.probabilities.to_dict("index") == {9: {0: 0, 1: 1}, 10: {0: 0, 1: 1}}


def test_a_dictionary_may_hold_lists_and_be_keyed_by_pairs():
    tags = VOTES.assign(label=[["a"], ["a"], ["a", "b"], ["b"], ["b"], []])
    assert by_item(aggregate(tags, kind="multilabel", decisions={9: ["a", "b"]}))["9"] == ["a", "b"]
    pairs = pd.DataFrame({"left": "x", "right": "y", "worker": [1, 2], "label": "left"})
    result = aggregate(pairs, kind="preference", gold={("x", "y"): "right"})
    assert list(result.consensus["label"]) == ["right"]


def test_the_majoritys_probabilities_are_the_shares_of_the_votes():
    chances = aggregate(VOTES, method="majority").probabilities
    assert list(chances.loc["10"]) == pytest.approx([2 / 3, 1 / 3])


def test_each_of_several_labels_has_a_chance_of_its_own():
    tags = VOTES.assign(label=[["a"], ["a"], ["a", "b"], ["b"], ["b"], []])
    chances = aggregate(tags, kind="multilabel").probabilities
    assert chances.loc["10"].to_dict() == pytest.approx({"a": 1, "b": 1 / 3})


def test_several_questions_have_a_level_of_columns():
    both = pd.concat([VOTES.assign(question="p"), VOTES.assign(question="q")])
    chances = aggregate(both).probabilities
    assert list(chances.columns) == [("p", "0"), ("p", "1"), ("q", "0"), ("q", "1")]


def test_numbers_have_no_probabilities():
    with pytest.raises(InputError, match="only labels that are classes"):
        _ = aggregate(VOTES, kind="number").probabilities


def test_jupyter_gets_the_summary_and_the_labels_as_text():
    html = aggregate(VOTES.assign(label="<b>", question="<i>"))._repr_html_()
    assert "Used 6 answers" in html
    assert "<td>&lt;b&gt;</td>" in html
    assert "<i>" not in html

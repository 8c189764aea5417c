import pandas as pd
import pytest

from aggregation_hub import aggregate
from aggregation_hub.testing import simulate_choices


def with_items(**items):
    """A crowd from `w0`, the worst, to `w9`, and more items, each as its answers by worker."""
    rows = [(item, *answer) for item, answers in items.items() for answer in answers.items()]
    extra = pd.DataFrame(rows, columns=["item", "worker", "label"])
    return pd.concat([simulate_choices(items=400).answers, extra])


def test_each_item_in_the_queue_has_its_reason():
    answers = with_items(
        tie={"w3": "c0", "w4": "c1"},
        single={"w5": "c0"},
        outvoted={"w0": "c0", "w1": "c0", "w9": "c1"},
        unsure={"w2": "c0", "w5": "c0", "w3": "c1", "w4": "c2"},
        clear={"w7": "c0", "w8": "c0", "w9": "c0", "w0": "c1"},
    )
    review = aggregate(answers, method="majority", target=0.99).review.set_index("item")
    assert review["reason"][~review.index.str.startswith("i")].to_dict() == {
        "tie": "tie",
        "single": "one answer",
        "outvoted": "best workers outvoted",
        "unsure": "low confidence",
    }
    assert review.loc["outvoted", ["label", "alternative"]].tolist() == ["c0", "c1"]


@pytest.mark.parametrize("method", ["majority", "dwmv", "dawid_skene"])
def test_the_top_of_the_queue_is_several_times_likelier_to_be_wrong(method):
    crowd = simulate_choices(items=2000, answers_per_item=3)
    result = aggregate(crowd.answers, method=method)

    def errors(table):
        return (table["label"] != table["item"].map(crowd.truth)).mean()

    assert errors(result.review.head(100)) > 2.5 * errors(result.consensus)


def test_gold_that_the_answers_contradict_comes_first():
    answers = with_items(bad={"w7": "c0", "w8": "c0", "w9": "c0"}, good={"w8": "c1", "w9": "c1"})
    gold = pd.DataFrame({"item": ["bad", "good"], "label": ["c2", "c1"]})
    result = aggregate(answers, method="majority", gold=gold)
    first = result.review.iloc[0]
    assert first[["item", "reason", "label", "alternative"]].tolist() == [
        "bad",
        "gold looks wrong",
        "c2",
        "c0",
    ]
    assert "good" not in result.review["item"].tolist()
    assert "Cross-validated accuracy on 2 gold items: 50%" in str(result)


@pytest.mark.parametrize("method", ["majority", "dawid_skene"])
def test_another_answer_goes_to_a_thin_item_before_one_that_many_could_not_settle(method):
    answers = with_items(
        thin={"w0": "c0"},
        unclear={f"w{n}": "c0" if n in (0, 3, 4, 7, 8) else "c1" for n in range(10)},
        clear={f"w{n}": "c0" for n in range(5, 10)},
    )
    table = (
        aggregate(answers, method=method).tables["label_next"].query("not item.str.startswith('i')")
    )
    assert table["item"].tolist() == ["thin", "unclear", "clear"]
    assert table.set_index("item")["settled"][["thin", "clear"]].tolist() == [False, True]


@pytest.mark.parametrize("method", ["majority", "dawid_skene"])
def test_settled_labels_are_about_as_often_right_as_the_target(method):
    crowd = simulate_choices(items=2000, answers_per_item=3)
    result = aggregate(crowd.answers, method=method)
    settled = result.tables["label_next"].query("settled")["item"]
    assert len(settled) > 500
    assert (result.consensus.set_index("item")["label"] == crowd.truth)[
        settled
    ].mean() == pytest.approx(0.95, abs=0.025)

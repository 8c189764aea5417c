import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import InputError, Similarities, aggregate, read_answers
from aggregation_hub.registry import installed
from aggregation_hub.testing import simulate_pairs

EXPORT = Path(__file__).parents[1] / "data" / "label_studio" / "similarity_pairs"


def pairs(*rows):
    return pd.DataFrame(map(str.split, rows), columns=["left", "right", "worker", "label"])


def sortings(**workers):
    """`sortings(ann="ab c")`: ann put a with b, and c apart, in groups with names of her own."""
    rows = [
        (thing, worker, f"{worker}'s {number}")
        for worker, groups in workers.items()
        for number, group in enumerate(groups.split())
        for thing in group
    ]
    return pd.DataFrame(rows, columns=["item", "worker", "label"])


def members(result):
    return sorted(result.groups.groupby("group")["item"].agg(lambda ids: "".join(sorted(ids))))


@pytest.mark.parametrize(
    "labels", [("1", "0"), ("YES", "no"), ("True", "False"), ("Same", "different"), ("yes", "nope")]
)
def test_the_usual_words_mean_alike_in_any_case(labels):
    assert Similarities.of(labels).alike.tolist() == [True, False]


@pytest.mark.parametrize("labels", [("match", "other"), ("2", "1"), ("no", "yes")])
def test_only_the_named_label_means_alike(labels):
    assert Similarities.of(labels, alike=labels[0]).alike.tolist() == [True, False]


@pytest.mark.parametrize(
    ("labels", "alike", "message"),
    [
        (["match", "other"], None, "cannot tell which .* --alike"),
        (["match", "other"], "mach", 'Did you mean "match"'),
        (["yes", "no", "unsure"], None, "has two answers"),
    ],
)
def test_labels_whose_meaning_is_unclear_are_refused(labels, alike, message):
    with pytest.raises(InputError, match=message):
        Similarities.of(labels, alike=alike)


@pytest.mark.parametrize(("label", "alike"), [("no", None), ("yes", None), ("different",) * 2])
def test_a_unanimous_crowd_still_has_two_labels(label, alike):
    assert len(set(Similarities.of([label], alike=alike).labels)) == 2


def test_columns_from_other_processes_join_in_the_users_words():
    part = Similarities.of(["match", "other"], alike="match")
    joined = Similarities.concatenate([part, pickle.loads(pickle.dumps(part))])
    assert list(joined) == ["match", "other", "match", "other"]


def test_a_pair_is_one_item_in_either_order_and_never_a_thing_with_itself():
    read = read_answers(pairs("a b w1 1", "b a w2 1", "a b w3 0", "c c w1 1"), kind="similarity")
    assert list(read.item_ids) == ["a|b"]
    assert read.columns["swapped"].tolist() == [False, True, False]
    assert read.dropped == {"a thing paired with itself": 1}


def test_a_sorting_answers_every_pair_in_it_whatever_its_groups_are_called():
    table = sortings(ann="ab c", bo="a c", cy="d")
    read = read_answers(table, kind="similarity", declared_labels=table["label"].unique())
    assert read.to_frame()[["item", "worker", "label"]].to_numpy().tolist() == [
        ["a|b", "ann", "same"],
        ["a|c", "bo", "different"],
        ["a|c", "ann", "different"],
        ["b|c", "ann", "different"],
    ]
    assert read.dropped == {"the only thing that its worker sorted": 1}


def test_sortings_take_known_groups_as_gold():
    gold = pd.DataFrame({"item": ["a", "b", "c"], "label": ["x", "y", "y"]})
    table = sortings(ann="ab c d", bo="ab c d")
    result = aggregate(table, kind="similarity", method="majority", gold=gold)
    assert members(result) == ["a", "bc", "d"]


def test_sortings_with_too_many_pairs_are_refused_before_any_is_made():
    table = pd.DataFrame({"item": range(5000), "worker": "ann", "label": np.arange(5000) % 3})
    with pytest.raises(InputError, match="12,497,500 answers on pairs"):
        read_answers(table, kind="similarity")


def test_the_command_writes_groups_and_the_pairs_that_contradict_them(hub):
    verdicts = ["a b 1", "a c 1", "a d 1", "b c 1", "b d 1", "c d 0", "d e 0"]
    rows = [f"{row[:3]} {worker} {row[4]}" for row in verdicts for worker in ("w1", "w2", "w3")]
    pairs(*rows).to_csv("pairs.csv", index=False)
    hub("aggregate", "pairs.csv", "--kind", "similarity", "--item", "left,right", "--out", "out")
    assert pd.read_csv("out/groups.csv")["group"].tolist() == [1, 1, 1, 1, 2]
    assert pd.read_csv("out/contradictions.csv")["item"].tolist() == ["c|d"]


def test_a_label_studio_export_groups_the_things_that_its_tasks_name():
    result = aggregate(EXPORT / "export.json", config=EXPORT / "config.xml", kind="similarity")
    group = result.groups.set_index("item")["group"]
    assert group["red mug"] == group["crimson cup"] != group["green tea"]


@pytest.mark.parametrize("method", installed().aggregators_for("choice"))
def test_every_aggregator_for_choices_works_on_pairs(method):
    crowd = simulate_pairs(members=15, groups=3, false_positive=0.2, false_negative=0.2)
    result = aggregate(crowd.answers, kind="similarity", item=["left", "right"], method=method)
    assert result.groups["group"].tolist() == (pd.factorize(crowd.groups)[0] + 1).tolist()

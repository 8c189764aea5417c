"""A decision is final, and is neither a vote nor gold."""

import pandas as pd
import pytest

from aggregation_hub import KINDS, InputError, aggregate, run
from aggregation_hub.testing import simulate


def rows(*answers, columns=("item", "worker", "label")):
    return pd.DataFrame(answers, columns=list(columns))


def decide(**labels):
    return pd.DataFrame({"item": list(labels), "decision": list(labels.values())})


def by_item(result, *columns):
    return result.consensus.set_index("item")[list(columns)].T.to_dict("list")


VOTES = rows(("1", "a", "cat"), ("1", "b", "cat"), ("2", "a", "dog"), ("2", "b", "cat"))


def test_a_reviewer_overrules_everyone_and_is_no_worker():
    result = aggregate(pd.concat([VOTES, rows(("1", "Lead", "dog"))]), reviewers="lead")
    assert by_item(result, "label", "confidence", "answers", "item_status")["1"] == [
        "dog",
        1.0,
        2,
        "decided",
    ]
    assert result.workers["worker"].tolist() == ["a", "b"]
    assert result.record["dropped"] == {"used as a decision": 1}
    assert "Dropped" not in str(result)
    assert result.record["questions"]["label"]["quality"]["cross_validated_accuracy"] is None


@pytest.mark.parametrize("kind", KINDS)
def test_a_decision_stands_for_every_kind(kind):
    crowd = simulate(kind, items=20)
    reading = {"kind": kind, **({"item": ["left", "right"]} if KINDS[kind].on_pairs else {})}
    first = aggregate(crowd.answers, target=1, **reading)
    row = first.review[first.review["alternative"] != ""].iloc[0]
    decisions = decide(**{row["item"]: row["alternative"]})
    second = aggregate(crowd.answers, target=1, decisions=decisions, **reading)
    question = second.questions["label"]
    label = question.consensus.values[question.annotations.item_ids.get_loc(row["item"])]
    assert KINDS[kind].to_text(label) == row["alternative"]
    assert question.statuses[row["item"]] == "decided"
    assert row["item"] not in second.review["item"].tolist()


def test_an_item_that_only_a_reviewer_answered_is_in_the_consensus():
    result = aggregate(pd.concat([VOTES, rows(("3", "lead", "fox"))]), reviewers=["lead"])
    assert by_item(result, "label", "answers", "item_status")["3"] == ["fox", 0, "decided"]
    assert result.record["progress"]["decided"] == 1


def test_a_decision_outlives_a_filter_that_drops_its_item():
    answers = pd.concat([VOTES, rows(("3", "a", "cat"))])
    result = run(
        {
            "source": {"use": "files", "with": {"table": answers}},
            "chain": [{"use": "min_answers", "with": {"answers": 2}}, "majority"],
            "review": {"decisions": decide(**{"3": "dog"})},
        }
    )
    assert by_item(result, "label", "item_status")["3"] == ["dog", "decided"]


def test_the_latest_of_two_reviewers_counts_and_the_run_says_so():
    answers = pd.concat([VOTES, rows(("2", "first", "cat"), ("2", "second", "dog"))])
    reviewers = ["first", "second"]
    untimed = aggregate(answers, reviewers=reviewers)
    assert by_item(untimed, "label")["2"] == ["cat"]
    assert any('Reviewers differ on 1 item of "label", such as "2"' in w for w in untimed.warnings)
    timed = answers.assign(timestamp=pd.date_range("2026-01-01", periods=len(answers)))
    assert by_item(aggregate(timed, reviewers=reviewers), "label")["2"] == ["dog"]


def test_the_table_overrules_a_reviewer_and_gold():
    answers = pd.concat([VOTES, rows(("2", "lead", "cat"))])
    gold = rows(("1", "cat"), columns=("item", "label"))
    decisions = decide(**{"1": "dog", "2": "dog"})
    result = aggregate(answers, reviewers="lead", gold=gold, decisions=decisions)
    assert by_item(result, "label", "item_status") == {each: ["dog", "decided"] for each in "12"}
    assert any("The table counts" in warning for warning in result.warnings)


def test_a_reviewer_who_answers_most_items_or_none_is_pointed_out(team):
    warnings = " ".join(aggregate(team.answers, reviewers=["w0", "w11"]).warnings)
    assert 'The reviewer "w0" has answered most items' in warnings
    assert 'The reviewer "w11" has not answered anything yet. The nearest name is "w1"' in warnings


@pytest.mark.parametrize(
    ("decisions", "message"),
    [
        (decide(**{"1": "", "9": "cat"}), 'decisions, row 3: there is no item "9"'),
        (decide(**{"1": "catt"}), 'row 2: there is no label "catt". Did you mean "cat"?'),
        (decide(**{"1": "cat", "01": "dog"}), 'row 3: row 2 decides the item "01" otherwise'),
        (decide(**{"1": "cat"}).assign(question="tone"), 'row 2: there is no question "tone"'),
        (VOTES, 'decisions need the columns "item" and "decision"'),
    ],
)
def test_a_faulty_table_is_refused_by_row(decisions, message):
    with pytest.raises(InputError) as error:
        aggregate(VOTES, decisions=decisions)
    assert message in str(error.value)


def test_what_a_spreadsheet_does_to_ids_and_labels_is_undone():
    answers = rows(("007", "a", "true"), ("007", "b", "false"), ("=x", "a", "true"))
    result = aggregate(answers, decisions=decide(**{"7": "TRUE", "'=x": "FALSE"}))
    assert by_item(result, "label") == {"007": ["true"], "=x": ["false"]}


@pytest.mark.parametrize("decision", [{"x|y": "right"}, {"y|x": "left"}, {"y|x": "y"}])
def test_a_preference_is_decided_whichever_way_round_the_pair_is_named(decision):
    answers = rows(("x", "y", "a", "left"), columns=("left", "right", "worker", "label"))
    result = aggregate(answers, kind="preference", decisions=decide(**decision))
    assert by_item(result, "label") == {"x|y": ["right"]}


@pytest.mark.parametrize("method", ["auto", "dawid_skene", "dwmv"])
def test_decisions_teach_the_method_whom_to_believe(method):
    """Two workers always differ, so only the decisions can tell which of them is right."""
    truth = {str(item): "cat" if item % 2 else "dog" for item in range(60)}
    other = {"cat": "dog", "dog": "cat"}
    answers = rows(
        *((item, "careful", label) for item, label in truth.items()),
        *((item, "contrary", other[label]) for item, label in truth.items()),
    )
    result = aggregate(answers, method=method, decisions=decide(**dict(list(truth.items())[:20])))
    assert result.consensus.set_index("item")["label"].to_dict() == truth


@pytest.mark.parametrize("method", ["auto", "dawid_skene", "majority"])
def test_deciding_the_hardest_items_makes_nobody_look_worse_and_unsettles_nothing(team, method):
    first = aggregate(team.answers, method=method, target=0.95)
    hardest = team.truth[first.review["item"].head(40)]
    second = aggregate(team.answers, method=method, target=0.95, decisions=decide(**hardest))
    assert len(hardest) >= 20
    assert second.record["progress"]["settled"] >= 0.9 * first.record["progress"]["settled"] > 100
    assert second.workers["reliability"].mean() > first.workers["reliability"].mean() - 0.02

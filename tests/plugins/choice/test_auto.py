import json
from pathlib import Path

import numpy as np
import pytest

from aggregation_hub import Context, Threads, read_answers
from aggregation_hub.engine.comparison import Trial
from aggregation_hub.testing import simulate_choices
from aggregation_hub_plugins.choice import Auto, DeepAggPlus, Majority
from aggregation_hub_plugins.choice.auto import Opinions
from tests.crowds import answers, table
from tests.plugins.choice import planted


def trial(method, scenario):
    """The method on some 1,500 items of the scenario, in as many crowds as that takes."""
    right, confidence = [], []
    while sum(map(len, right)) < (400 if scenario is planted.twenty_items else 1500):
        crowd = scenario(len(right))
        truth = crowd.truth.rename_axis("item").reset_index(name="label")
        consensus = method.aggregate(crowd.annotations(), Context())
        right.append(
            read_answers(crowd.answers, gold=truth).gold.values.similarity(consensus.values)
        )
        confidence.append(consensus.confidence)
    return Trial(method.name, np.concatenate(right), np.concatenate(confidence), 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "gain"),
    [
        (planted.two_workers, -0.02),
        (planted.three_equal_workers, -0.01),
        (planted.an_expert_and_two_novices, 0.05),
        (planted.five_workers_with_two_guessers, 0.05),
        (planted.most_items_have_one_answer, -0.005),
        (planted.a_class_of_one_percent, 0),
        (planted.two_hundred_classes, 0.04),
        (planted.twenty_items, -0.005),
        (planted.a_school_that_errs_together, 0),
        (planted.options_that_differ_by_item, 0.01),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_auto_holds_up_against_the_majority_and_is_not_overconfident(scenario, gain):
    auto = trial(Auto(), scenario)
    assert auto.accuracy >= trial(Majority(), scenario).accuracy + gain
    assert -0.14 < auto.confidence.mean() - auto.accuracy < 0.02


@pytest.mark.slow
def test_copies_who_outnumber_the_crowd_leave_auto_within_a_point_of_the_majority():
    auto, majority = (trial(m, planted.ten_copies_of_a_weak_worker) for m in (Auto(), Majority()))
    assert auto.accuracy >= majority.accuracy - 0.01


def test_a_class_of_one_percent_is_found_and_not_invented():
    crowd = planted.a_class_of_one_percent(0)
    found = Auto().aggregate(crowd.annotations(), Context()).values.codes == 1
    rare = crowd.truth.to_numpy() == 1
    assert rare[found].mean() > 0.85
    assert found[rare].mean() > 0.85


def test_the_consensus_is_always_a_label_that_somebody_gave():
    crowd = planted.most_items_have_one_answer(0)
    votes = crowd.answers.assign(
        label=lambda v: v["label"].mask(v["worker"] == 4, (v["label"] + 1) % 3)
    )
    annotations = read_answers(votes)
    consensus = Auto().aggregate(annotations, Context())
    backed = consensus.values.codes[annotations.items] == annotations.values.codes
    assert annotations.sum_by_item(backed).all()
    assert (consensus.probabilities.argmax(axis=1) == consensus.values.codes).all()


@pytest.mark.parametrize(
    ("annotations", "said"),
    [
        (lambda: answers(i="aa", j="aa"), "nothing to decide"),
        (lambda: answers(i="a-", j="-b"), "the confidence is a guess"),
        (lambda: answers(i="ab", j="cc"), "deepagg_plus alone"),
        (lambda: simulate_choices().annotations(), "with ebcc"),
    ],
)
def test_auto_says_what_it_did(annotations, said):
    (note,) = Auto().aggregate(annotations(), Context()).notes
    assert said in note


def test_the_summary_and_the_record_repeat_it(hub):
    table(i="aab", j="bbb").to_csv("votes.csv", index=False)
    summary = hub("aggregate", "votes.csv", "--out", "out").stdout
    (note,) = json.loads(Path("out/run.json").read_text())["questions"]["label"]["notes"]
    assert note.startswith("auto ran")
    assert note in " ".join(summary.split())


def equal_workers(classes, answers_per_item=3, items=300, seed=0):
    """Three independent workers, who are each 80% right."""
    return simulate_choices(
        items=items,
        workers=3,
        classes=classes,
        answers_per_item=answers_per_item,
        accuracy=(0.8, 0.8),
        seed=seed,
    )


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_unanimous_independent_workers_get_about_the_true_posterior(classes):
    annotations = equal_workers(classes).annotations()
    unanimous = Majority().aggregate(annotations, Context()).confidence == 1
    confidence = Auto().aggregate(annotations, Context()).confidence[unanimous]
    by_bayes = 0.8**3 / (0.8**3 + (classes - 1) * (0.2 / (classes - 1)) ** 3)
    assert confidence == pytest.approx(by_bayes, abs=0.02)


@pytest.mark.parametrize("classes", [2, 4, 10, 30])
def test_a_lone_answer_is_taken_to_be_three_quarters_right(classes):
    annotations = equal_workers(classes, answers_per_item=1, items=900).annotations()
    consensus = Auto().aggregate(annotations, Context())
    assert list(consensus.values) == list(annotations.values)
    assert consensus.confidence == pytest.approx(0.75, abs=1e-3)


@pytest.mark.parametrize(
    ("scenario", "said"),
    [
        (planted.three_equal_workers, "err independently"),
        (planted.judges_in_two_families, "err together"),
    ],
)
def test_auto_says_whether_the_workers_err_together(scenario, said):
    (note,) = Auto().aggregate(scenario(0).annotations(), Context()).notes
    assert said in note


def test_blocks_change_no_probability():
    annotations = planted.judges_in_two_families(0).annotations()
    whole, cut = (
        Auto().aggregate(annotations, Context(executor=Threads(1, answers_per_block=size)))
        for size in (len(annotations), len(annotations) // 3)
    )
    assert cut.probabilities == pytest.approx(whole.probabilities, abs=1e-9)


def test_a_large_panel_who_all_answer_everything_is_checked_for_shared_errors():
    blocks = Threads().split(planted.judges_in_two_families(0, 12).annotations())
    assert Opinions.of(blocks).dependence.everywhere > 0.15


def test_guessers_are_not_taken_for_sound_independent_workers():
    crowd = simulate_choices(
        items=600, workers=3, classes=2, answers_per_item=3, accuracy=(0.5, 0.5)
    )
    consensus = Auto().aggregate(crowd.annotations(), Context())
    assert "independently" not in consensus.notes[0]


def test_models_with_no_people_are_still_weighed_against_each_other():
    crowd = planted.five_workers_with_two_guessers(0)
    named = crowd.answers.assign(worker="model:" + crowd.answers["worker"].astype(str))
    as_models, as_people = (
        Auto().aggregate(read_answers(each), Context()) for each in (named, crowd.answers)
    )
    assert list(as_models.values) == list(as_people.values)
    assert as_models.confidence.max() == pytest.approx(0.75)


@pytest.mark.slow
@pytest.mark.parametrize(
    "scenario",
    [planted.five_workers_with_two_guessers, planted.a_class_of_one_percent],
    ids=lambda each: each.__name__,
)
def test_stopping_early_changes_few_labels_and_is_the_same_in_any_blocks(scenario, monkeypatch):
    annotations = scenario(0).annotations()
    in_full = Auto().aggregate(annotations, Context())
    monkeypatch.setattr("aggregation_hub_plugins.choice.auto.STOPS_EARLY_FROM", 0)
    whole, cut = (
        Auto().aggregate(annotations, Context(executor=Threads(count, len(annotations) // count)))
        for count in (1, 3)
    )
    assert not np.array_equal(whole.confidence, in_full.confidence)
    assert (whole.values.codes == in_full.values.codes).mean() > 0.99
    assert cut.probabilities == pytest.approx(whole.probabilities, abs=1e-9)


def test_the_network_gives_the_same_on_many_columns_as_on_few():
    annotations = simulate_choices(items=2000, workers=10).annotations()
    whole, cut = (
        DeepAggPlus().aggregate(annotations, Context(executor=Threads(1, size)))
        for size in (len(annotations), len(annotations) // 4)
    )
    assert cut.probabilities == pytest.approx(whole.probabilities, abs=1e-9)

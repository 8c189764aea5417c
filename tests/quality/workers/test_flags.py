import numpy as np
import pandas as pd
import pytest

from aggregation_hub import KINDS, aggregate
from aggregation_hub.testing import simulate, simulate_choices
from benchmarks.flags import flagged_shares


def team(kind="choice", items=120):
    """Six honest workers who each answer every item."""
    return simulate(kind, items=items, workers=6, answers_per_item=6, accuracy=(0.75, 0.9))


def newcomer(answers, labels):
    return pd.concat([answers, answers.query("worker == 'w0'").assign(worker="new", label=labels)])


def assess(answers, kind="choice"):
    return aggregate(answers, kind=kind, method="majority").workers.set_index("worker")


def flags(answers, kind="choice"):
    return assess(answers, kind).query("status == 'flagged'")["flags"].to_dict()


@pytest.mark.parametrize(("classes", "answers_per_item"), [(2, 5), (4, 3)])
def test_nine_in_ten_cheats_are_caught_and_at_most_one_in_fifty_honest_workers(
    classes, answers_per_item
):
    shares = flagged_shares(classes, answers_per_item, seeds=range(12))
    assert shares["guesser"] >= 0.9
    assert shares["copier"] >= 0.9
    assert shares["honest"] <= 0.02


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_guesser_is_caught_in_every_kind(kind):
    answers = team(kind, items=60 if kind == "boxes" else 150).answers
    guesses = answers.query("worker == 'w0'")["label"].sample(frac=1, random_state=1).to_numpy()
    assert flags(newcomer(answers, guesses), kind) == {"new": "guessing"}


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_copier_is_caught_in_every_kind(kind):
    answers = team(kind, items=60 if kind == "boxes" else 150).answers
    copies = answers.query("worker == 'w0'")["label"].to_numpy()
    assert flags(newcomer(answers, copies), kind) == {"w0": "copying", "new": "copying"}


def test_a_copier_is_caught_in_a_team_whose_honest_workers_are_close_too():
    crowd = simulate_choices(items=300, workers=3, answers_per_item=3, accuracy=(0.88, 0.92))
    own = crowd.answers.query("worker == 'w0'")
    guesser = own.assign(worker="w3", label=own["label"].sample(frac=1, random_state=0).to_numpy())
    answers = pd.concat([newcomer(crowd.answers, own["label"].to_numpy()), guesser])
    assert flags(answers) == {"w0": "copying", "new": "copying", "w3": "guessing"}


def test_timestamps_clear_the_worker_who_answered_first():
    answers = team().answers
    answers = newcomer(answers, answers.query("worker == 'w0'")["label"].to_numpy())
    answers["timestamp"] = pd.to_datetime((answers["worker"] == "new").astype(int), unit="D")
    assert flags(answers) == {"new": "copying"}
    assert '"w0" on 120 of 120 items' in assess(answers).loc["new", "reason"]


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("size", [46, 120])
def test_every_member_of_a_large_ring_is_caught(size, timed):
    honest = team().answers
    source = honest.query("worker == 'w0'")
    ring = [f"copy{n}" for n in range(size)]
    answers = pd.concat([honest, *(source.assign(worker=name) for name in ring)])
    if timed:
        answers["timestamp"] = pd.to_datetime(pd.factorize(answers["worker"])[0], unit="D")
    assert flags(answers) == dict.fromkeys(ring if timed else [*ring, "w0"], "copying")


def test_two_experts_who_never_differ_are_not_copiers():
    crowd = simulate_choices(items=200, workers=5, answers_per_item=5, accuracy=(0.65, 0.75))
    experts = [
        crowd.truth.rename_axis("item").reset_index(name="label").assign(worker=name)
        for name in "ab"
    ]
    assert flags(pd.concat([crowd.answers, *experts])) == {}


def test_always_one_label_is_flagged_as_that_alone():
    answers = newcomer(team().answers, "c1")
    assert flags(answers) == {"new": "always one label"}
    assert assess(answers).loc["new", "reason"].startswith('Answered "c1" on 120 of 120 items')


def test_nobody_is_flagged_for_giving_the_label_that_nearly_every_item_has():
    random = np.random.default_rng(0)
    truth = random.random(400) < 0.02
    answers = pd.DataFrame(
        [
            (item, f"w{error}", label ^ (random.random() < error))
            for item, label in enumerate(truth)
            for error in (0, 0.01, 0.02, 0.05, 0.08)
        ],
        columns=["item", "worker", "label"],
    )
    assert flags(answers) == {}


def test_a_worker_who_always_picks_the_side_shown_first_gives_one_label():
    answers = (
        team("preference").answers.drop(columns="item").drop_duplicates(["left", "right", "worker"])
    )
    own = answers.query("worker == 'w0'").assign(worker="new", label="left")
    own.iloc[::2, [own.columns.get_loc("left"), own.columns.get_loc("right")]] = own[
        ["right", "left"]
    ].to_numpy()[::2]
    result = aggregate(
        pd.concat([answers, own]), kind="preference", item="left,right", method="majority"
    )
    assert result.workers.set_index("worker").loc["new", "flags"] == "always one label"


def test_a_worker_who_reads_the_scale_backwards_is_opposite():
    answers = team("rating").answers
    backwards = 6 - answers.query("worker == 'w5'")["label"].astype(int).to_numpy()
    assert flags(newcomer(answers, backwards.astype(str)), "rating") == {"new": "opposite"}


def test_a_worker_far_faster_than_the_rest_is_too_fast():
    answers = team().answers
    answers["seconds"] = answers["worker"].map({"w0": 1.5, "w1": 6.0}).fillna(10.0)
    answers.loc[answers.index[:30], "seconds"] = np.nan
    workers = assess(answers)
    assert flags(answers) == {"w0": "too fast"}
    assert (
        workers.loc["w0", "reason"]
        == "Takes 1.5 s an answer, where the typical worker takes 10.0 s."
    )
    assert workers["seconds"].tolist() == [1.5, 6, 10, 10, 10, 10]


def test_a_worker_who_never_changes_the_prefill_is_flagged():
    crowd = team()
    model = crowd.truth.mask(np.arange(120) % 7 == 0, "c0")
    answers = newcomer(crowd.answers, model.to_numpy())
    answers["prefill"] = answers["item"].map(model)
    assert flags(answers) == {"new": "keeps the prefill"}


def tiring(workers):
    answers = team(items=200).answers
    hour = answers["item"].str[1:].astype(int)
    late = answers["worker"].isin(workers) & (hour >= 100)
    answers.loc[late, "label"] = np.random.default_rng(0).choice(["c0", "c1", "c2"], late.sum())
    return answers.assign(timestamp=pd.to_datetime(hour, unit="h"))


def test_a_worker_who_starts_to_guess_is_getting_worse():
    assert flags(tiring(["w5"])) == {"w5": "getting worse"}


def test_items_that_get_harder_for_everyone_are_nobodys_fault():
    assert flags(tiring([f"w{worker}" for worker in range(6)])) == {}


def test_a_dozen_wrong_answers_are_not_enough_to_tell():
    answers = team().answers
    few = answers.query("worker == 'w0'").head(12).assign(worker="new", label="other")
    workers = assess(pd.concat([answers, few]))
    assert workers["status"].to_dict() == {"new": "not enough to tell"} | {
        f"w{n}": "ok" for n in range(6)
    }


def test_of_two_workers_who_disagree_neither_can_be_blamed():
    answers = team().answers.query("worker == 'w0'")
    workers = assess(newcomer(answers, answers["label"].sample(frac=1, random_state=0).to_numpy()))
    assert workers["status"].tolist() == ["not enough to tell"] * 2

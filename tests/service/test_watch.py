"""Requirements, the trend and notifications, over a project that changes from run to run."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import InputError, aggregate
from aggregation_hub.service import History, history
from tests.inbox import SECRET


def answers(first_item, items, **accuracy):
    """Each named worker answers each item, and is right as often as given."""
    random = np.random.default_rng(first_item)
    truth = random.integers(2, size=items)
    return pd.concat(
        pd.DataFrame(
            {
                "item": first_item + np.arange(items),
                "worker": worker,
                "label": np.where(truth ^ (random.random(items) > right), "cat", "dog"),
            }
        )
        for worker, right in accuracy.items()
    )


GOOD = answers(0, 150, a=0.97, b=0.97, c=0.97, d=0.97, e=0.97)
SLIPPING = pd.concat([GOOD, answers(150, 150, a=0.97, b=0.97, c=0.97, d=0.97, e=0.5)])


def write_spec(table, more=""):
    table.to_csv("answers.csv", index=False)
    Path("hub.yaml").write_text(
        f"source: {{use: files, with: {{paths: answers.csv}}}}\nchain: [dawid_skene]\n{more}"
    )


def test_an_unmet_requirement_is_exit_status_3_after_everything_is_written(hub):
    GOOD.to_csv("answers.csv", index=False)
    command = ("aggregate", "answers.csv", "--out", "out", "--method", "dawid_skene")
    hub(*command, "--require", "alpha=0.8", "--require", "accuracy=0.9")
    summary = hub(*command, "--require", "alpha=0.99", status=3).stdout
    assert 'Requirement not met: alpha of "label" must be at least 0.99, and is 0.' in summary
    verdict = json.loads(Path("out/run.json").read_text())["verdict"]
    assert (verdict["met"], verdict["requirements"][0]["least"]) == (False, 0.99)
    assert 'Did you mean "alpha"?' in hub(*command, "--require", "alfa=0.5", status=2).stderr
    assert "less than or equal to 1" in hub(*command, "--require", "accuracy=90", status=2).stderr


def test_an_idle_run_fails_the_gate_too(hub):
    write_spec(GOOD, "require: {alpha: 0.99}\n")
    hub("run", "hub.yaml", status=3)
    idle = hub("run", "hub.yaml", status=3).stdout
    assert "nothing has changed" in idle
    assert "Requirement not met" in idle


def test_a_run_is_not_idle_after_an_edit_to_a_file_that_has_only_a_kind(hub):
    write_spec(GOOD, "plugins: [mine.py]\n")
    kind = (
        "from aggregation_hub import Choices, hookimpl\n"
        "class Pets(Choices):\n    kind = 'pets'\n"
        "@hookimpl\ndef register_kinds():\n    return [Pets]\n"
    )
    Path("mine.py").write_text(kind)
    hub("run", "hub.yaml")
    assert "nothing has changed" in hub("run", "hub.yaml").stdout
    Path("mine.py").write_text(f"{kind}Pets.expects = 'a pet'\n")
    assert "nothing has changed" not in hub("run", "hub.yaml").stdout


def test_what_cannot_be_measured_is_not_met():
    result = aggregate(GOOD[GOOD["worker"] == "a"], method="majority", require={"alpha": 0.1})
    assert not result.record["verdict"]["met"]
    assert "cannot be measured: no item has two answers" in str(result)
    with pytest.raises(InputError, match='unknown key "kappa"'):
        aggregate(GOOD, require={"kappa": 0.5})


def test_gold_overrules_the_estimate_of_accuracy():
    labels = aggregate(GOOD, method="majority").consensus[["item", "label"]].head(40)
    gold = labels.assign(label=labels["label"].where(labels.index % 2 == 0, "fox"))
    result = aggregate(GOOD, method="majority", gold=gold, require={"accuracy": 0.9})
    assert result.record["verdict"]["requirements"][0]["value"] == 0.5


def test_the_history_shows_the_figures_and_only_the_worker_who_slipped(hub):
    for table in (GOOD, SLIPPING):
        write_spec(table)
        hub("run", "hub.yaml")
    shown = hub("history").stdout
    assert [line.split()[1] for line in shown.splitlines() if " is getting " in line] == ['"e"']
    assert '"e" is getting worse at "label"' in shown
    assert "on their latest 150 answers" in shown
    first, second = json.loads(hub("history", "--json").stdout)
    alphas = [run["figures"]["questions"]["label"]["alpha"] for run in (first, second)]
    assert alphas[0] > alphas[1] + 0.1
    assert f"agreement {alphas[1]:.2f}" in shown


def test_reliability_is_kept_for_the_latest_runs_and_each_days_last(hub, monkeypatch):
    monkeypatch.setattr(history, "RECENT_RUNS", 1)
    for rows in (700, 720, 740, 750):
        write_spec(GOOD.head(rows))
        hub("run", "hub.yaml")
        with closing(sqlite3.connect(History(Path("hub.yaml")).path)) as database, database:
            database.execute("UPDATE runs SET started = '2020-01-01T00:00:00+00:00' WHERE id < 3")
    figures = History(Path("hub.yaml")).worker_figures()
    assert [each.answers for each in figures if each.worker == "e"] == [120, 150]


NOTIFY = "sinks: [{use: notify, with: {url: '${HOOK}', failures: 2}}]\n"


@pytest.mark.slow
def test_each_change_is_one_message_and_a_run_without_one_is_none(hub, inbox):
    def messages(table, *flags, status=0):
        write_spec(table, f"require: {{alpha: 0.8}}\n{NOTIFY}")
        hub("run", "hub.yaml", *flags, status=status)
        return inbox.take()

    assert messages(GOOD, "--dry-run") == []
    assert messages(GOOD) == ["The queue is empty. Done: all 150 labels."]
    assert messages(GOOD) == []
    guesser = pd.concat([GOOD, answers(0, 150, f=0.5)])
    broken, flagged = messages(guesser, status=3)
    assert broken.startswith("Requirement not met: alpha")
    assert flagged.startswith('1 worker newly flagged:\n"f": Agreement with the others')
    assert messages(guesser, status=3) == []
    [recovered] = messages(GOOD)
    assert recovered.startswith("Requirement met: alpha")

    unreadable = GOOD[["item"]]
    assert messages(unreadable, status=2) == []
    [failing] = messages(unreadable, status=2)
    assert failing.startswith("The last 2 runs failed. The latest error: answers.csv")
    assert messages(unreadable, status=2) == []
    assert messages(GOOD) == ["Runs work again."]


@pytest.mark.slow
def test_an_undelivered_message_is_sent_later_and_the_address_stays_secret(hub, inbox, caplog):
    write_spec(GOOD, NOTIFY)
    inbox.status = 500
    failed = hub("run", "hub.yaml", status=1).output
    assert "the message was not delivered" in failed
    inbox.status = 200
    shown = failed + hub("run", "hub.yaml").output + hub("check", "hub.yaml").output + caplog.text
    assert len(inbox.take()) == 1
    stored = b"".join(path.read_bytes() for path in Path(".aggregation-hub/hub.yaml").iterdir())
    assert SECRET not in shown
    assert SECRET.encode() not in stored


@pytest.mark.slow
def test_a_faulty_address_is_found_before_there_is_news(hub, monkeypatch):
    monkeypatch.setenv("HOOK", f"nonsense-{SECRET}")
    write_spec(GOOD, NOTIFY)
    error = hub("check", "hub.yaml", status=2).stderr
    assert "no Apprise URL" in error
    assert SECRET not in error

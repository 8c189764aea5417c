"""The loop from files: fill in review.csv, hand it back, and run again."""

from pathlib import Path

import pandas as pd
import pytest

QUEUE = Path("out/review.csv")


@pytest.fixture
def aggregate(hub, team):
    team.answers.to_csv("answers.csv", index=False)

    def run(*flags, **options):
        arguments = ("answers.csv", "--out", "out", "--method", "dawid_skene")
        return hub("aggregate", *arguments, *flags, **options)

    run()
    return run


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def fill_in(team, count, to=QUEUE, **saving):
    """Decides the first open rows as the truth has them, and returns their items."""
    queue = read(QUEUE)
    rows = queue.index[queue["decision"] == ""][:count]
    queue.loc[rows, "decision"] = team.truth[queue["item"][rows]].to_numpy()
    queue.to_csv(to, index=False, **saving)
    return set(queue["item"][rows])


def having(status):
    consensus = read("out/consensus.csv")
    return set(consensus["item"][consensus["item_status"] == status])


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_the_queue_is_filled_in_where_it_lies_until_it_is_empty(aggregate, team, separator):
    decided = set()
    while having("needs_review"):
        decided |= fill_in(team, 25, sep=separator, encoding="utf-8-sig", lineterminator="\r\n")
        summary = aggregate("--decisions", QUEUE).stdout
        queue = read(QUEUE)
        assert having("decided") == set(queue["item"][queue["decision"] != ""]) == decided
        assert having("needs_review") == set(queue["item"][queue["decision"] == ""])
    assert len(decided) > 25
    assert "Nothing is open." in summary


def test_a_run_that_is_not_given_the_decisions_keeps_them_and_says_so(aggregate, team):
    decided = fill_in(team, 3)
    read(QUEUE).assign(note="asked the client").to_csv(QUEUE, index=False)
    assert "holds 3 decisions that this run did not use" in aggregate().stdout
    queue = read(QUEUE)
    assert set(queue["item"][queue["note"] != ""]) == decided
    assert queue["item"].is_unique
    aggregate("--format", "parquet")
    aggregate("--decisions", QUEUE)
    assert having("decided") == decided


def test_decisions_that_were_copied_elsewhere_leave_the_queue(aggregate, team):
    decided = fill_in(team, 3)
    Path("out/decisions.csv").write_bytes(QUEUE.read_bytes())
    for _ in range(2):
        assert "Warning" not in aggregate("--decisions", "out/decisions.csv").stdout
        assert having("decided") == decided
        assert set(read(QUEUE)["item"]) == having("needs_review")


def test_a_queue_that_cannot_be_read_is_not_replaced(aggregate):
    QUEUE.write_bytes(saved := "item;decision\ni1;café\n".encode("cp1252"))
    assert "It may hold decisions" in aggregate(status=1).stderr
    assert QUEUE.read_bytes() == saved
    assert 'Save it as "CSV UTF-8"' in aggregate("--decisions", QUEUE, status=2).stderr


def test_another_output_that_holds_the_decisions_is_not_replaced(aggregate):
    read("out/consensus.csv").assign(decision="c0").to_csv("out/consensus.csv", index=False)
    assert "holds the decisions" in aggregate("--decisions", "out/consensus.csv", status=1).stderr
    assert "decision" in read("out/consensus.csv")


def test_a_missing_file_is_an_error_as_a_flag_and_a_wait_in_a_spec(aggregate, hub, team):
    assert "no such file of decisions" in aggregate("--decisions", "done.csv", status=2).stderr
    Path("hub.yaml").write_text(
        "source: {use: files, with: {paths: answers.csv}}\n"
        "chain: [dawid_skene]\n"
        "review: {decisions: done.csv}\n"
        "sinks: [{use: files, with: {folder: out}}]\n"
    )
    assert "There are no decisions yet" in hub("run", "hub.yaml").stdout
    assert "nothing has changed" in hub("run", "hub.yaml").stdout
    decided = fill_in(team, 2, to="done.csv")
    hub("run", "hub.yaml")
    assert having("decided") == decided


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_an_empty_queue_can_be_handed_back_and_replaced(aggregate, format):
    flags = ("--format", format, "--target", 0.5)
    aggregate(*flags)
    assert "Nothing is open" in aggregate(*flags).stdout
    assert "Nothing is open" in aggregate(*flags, "--decisions", f"out/review.{format}").stdout


def test_a_faulty_row_is_named_as_the_spreadsheet_numbers_it(aggregate):
    Path("done.csv").write_text("item;decision\ni1;c0\n\ni2;c9\n")
    error = aggregate("--decisions", "done.csv", status=2).stderr
    assert 'done.csv, row 4: there is no label "c9"' in error

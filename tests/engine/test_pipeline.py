import traceback
from pathlib import Path

import pandas as pd
import pytest

from aggregation_hub import InputError, RunError, SinkError, aggregate, run
from tests.crowds import table

PLUGINS = Path(__file__).parents[1] / "data" / "odd_plugins.py"
VOTES = table(i="aab", j="bba", k="aab", m="--a")


def spec(votes=VOTES, **keys):
    return {"plugins": [PLUGINS], "source": {"use": "files", "with": {"table": votes}}, **keys}


def step(name, **options):
    return {"use": name, "with": options}


def test_each_question_runs_its_own_chain():
    votes = VOTES.assign(other=VOTES["label"].str.upper())
    source = step("files", table=votes, label=["label", "other"])
    result = run(
        {"source": source, "chain": ["majority"], "questions": {"other": {"chain": ["dwmv"]}}}
    )
    chains = {name: each["chain"][0]["use"] for name, each in result.record["questions"].items()}
    assert chains == {"label": "majority", "other": "dwmv"}
    assert "".join(result.consensus["label"]) == "abaaABAA"
    assert result.record["counts"] == {"items": 4, "workers": 3, "answers": 20}


def test_a_later_aggregator_sees_the_earlier_consensus_of_the_items_that_are_left():
    result = run(spec(chain=["majority", step("drop_workers", workers=["w2"]), "echo"]))
    assert result.consensus["item"].tolist() == ["i", "j", "k"]
    assert result.consensus["confidence"].tolist() == pytest.approx([2 / 3] * 3)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raises", r'the aggregator "faulty" failed: ZeroDivisionError.*odd_plugins.py:\d+'),
        ("nothing", '"faulty" is faulty: it must return a Consensus'),
        ("short", "one label per item"),
        ("overconfident", "confidences from 0 to 1"),
        ("nan", "finite weights"),
        ("bare note", "a tuple of sentences"),
        ("escapes", "tables under plain names"),
    ],
)
def test_a_faulty_plugin_is_blamed_by_name(fault, message):
    with pytest.raises(RunError, match=message):
        run(spec(chain=[step("faulty", fault=fault)]))


def test_a_failing_sink_does_not_stop_the_next_and_its_secret_stays_hidden(tmp_path):
    sinks = [step("leaky", token="hunter" + "2-secret"), step("files", folder=tmp_path)]
    with pytest.raises(SinkError, match=r"refused \*\*\*") as error:
        run(spec(sinks=sinks))
    assert len(pd.read_csv(tmp_path / "consensus.csv")) == 4
    assert "hunter2" not in "".join(traceback.format_exception(error.value)) + str(
        error.value.result
    )


def test_a_dry_run_says_what_it_would_write_and_writes_nothing(tmp_path):
    result = run(spec(sinks=[step("files", folder=tmp_path / "out")]), dry_run=True)
    assert "Would write" in str(result)
    assert list(tmp_path.iterdir()) == []


def test_the_summary_says_what_was_used_and_what_was_dropped():
    summary = str(aggregate(pd.concat([VOTES, table(n=[""])]), method="majority"))
    assert "Used 10 answers by 3 workers on 4 items." in summary
    assert "Dropped 1: 1 no answer." in summary


def test_a_grouper_without_a_similarity_question_is_an_error():
    with pytest.raises(InputError, match="a grouper needs a question of the kind similarity"):
        aggregate(VOTES, grouper="correlation")


def test_a_grouper_waits_for_a_similarity_question_that_nobody_has_answered_yet():
    source = step("files", table=VOTES.assign(same=""), label=["label", "same"])
    same = {"kind": "similarity", "chain": ["auto", "hierarchical"]}
    result = run({"source": source, "questions": {"same": same}})
    assert list(result.questions) == ["label"]


KEYS = {"api": ["hunter" + "2", "hunter" + "2-and-more", "    "]}


def test_a_steps_secrets_stay_out_of_the_warnings():
    result = run(spec(chain=[step("chatty", keys=KEYS), "majority"]))
    assert "Tried *** and *** and     ." in result.warnings


@pytest.mark.parametrize(
    "failing", [step("chatty", keys=KEYS, fails=True), step("fussy", key=KEYS["api"][0])]
)
def test_a_failing_step_is_named_and_its_secrets_stay_out_of_the_traceback(failing):
    with pytest.raises(RunError, match=f'"{failing["use"]}" failed') as error:
        run(spec(chain=[failing, "majority"]))
    assert "hunter2" not in "".join(traceback.format_exception(error.value))


def test_a_sinks_secret_stays_out_of_the_summary():
    assert "rows at ***" in str(run(spec(sinks=[step("telling", token=KEYS["api"][0])])))


def test_a_method_may_give_lists_for_arrays():
    result = run(spec(chain=["listy", "min_answers", "echo"]))
    assert result.consensus["number"].tolist() == [0, 1, 2]

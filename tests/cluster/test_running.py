"""On a real cluster. What is right is what one process makes of the same files."""

import json
import os
import signal
from pathlib import Path

import dask.config
import numpy as np
import pandas as pd
import pytest
import yaml

from aggregation_hub import InputError, RunError, run
from aggregation_hub.engine.runner import Runner
from aggregation_hub.execution import dask as connection
from aggregation_hub.execution import shuffle
from aggregation_hub.spec import load_spec
from aggregation_hub.testing import simulate_choices

WORKER_COLUMNS = ["worker", "question", "reliability", "weight", "answers", "reliability_low"]
DAWID_SKENE = {"use": "dawid_skene", "with": {"tolerance": 0.005}}

LOCAL_PLUGINS = '''
import numpy as np
from aggregation_hub import BlockwiseAggregator, Choices, Consensus, hookimpl

class First(BlockwiseAggregator[Choices]):
    """Believes each item's first worker."""
    name = "first"
    confidence: float = 1.0

    def aggregate_blocks(self, blocks, context):
        return blocks.map(self.decide)

    def decide(self, block):
        values, sure = block.values.take(block.offsets[:-1]), np.ones(block.item_count)
        return Consensus(values, self.confidence * sure, sure < 0, np.ones(block.worker_count))

@hookimpl
def register_aggregators():
    return [First]
'''


def save(*tables):
    Path("answers").mkdir(exist_ok=True)
    for number, table in enumerate(tables):
        pd.DataFrame(table).to_parquet(f"answers/{number}.parquet", index=False)


def save_crowd(items=300):
    """Each item's answers are strewn over three files, and one label is given only once."""
    answers = simulate_choices(
        items=items, workers=12, answers_per_item=4, accuracy=(0.7, 0.95)
    ).answers
    answers.loc[7, ["worker", "label"]] = "visitor", "a rare label"
    answers = answers.sample(frac=1, random_state=0)
    save(*(answers[start::3] for start in range(3)))


def here(method="majority", reading=(), **keys):
    source = {"use": "files", "with": {"paths": ["answers"], **dict(reading)}}
    return {"source": source, "chain": [method], **keys}


def there(client, method="majority", size=500, **keys):
    options = {"address": client.scheduler.address, "answers_per_partition": size, "timeout": 120}
    sinks = [{"use": "files", "with": {"folder": "out"}}]
    return here(method, executor={"use": "dask", "with": options}, sinks=sinks, **keys)


def assert_written_as(expected):
    def in_order(table):
        return table.sort_values(list(table.columns[:2]), ignore_index=True)

    for name, table in (("consensus", expected.consensus), ("workers", expected.workers)):
        written = pd.read_parquet(f"out/{name}.parquet")
        columns = WORKER_COLUMNS if name == "workers" else list(table.drop(columns="item_status"))
        pd.testing.assert_frame_equal(
            in_order(written[columns]), in_order(table[columns]), rtol=0, atol=1e-9
        )
    record = json.loads(Path("out/run.json").read_text())
    assert record.keys() >= expected.record.keys() - {"progress", "verdict"}
    for key in ("counts", "dropped"):
        assert record[key] == expected.record[key]
    assert sorted(record["warnings"]) == sorted(expected.warnings)
    for name, question in expected.record["questions"].items():
        assert record["questions"][name] | {"quality": question["quality"]} == question


@pytest.mark.parametrize("method", ["majority", "dwmv", DAWID_SKENE, "deepagg_plus", "auto"])
def test_a_cluster_finds_what_one_process_does(client, method):
    save_crowd()
    run(there(client, method))
    assert len(list(Path("out/consensus.parquet").iterdir())) == 3
    assert_written_as(run(here(method)))


@pytest.mark.parametrize(
    ("method", "moment"),
    [
        ("majority", ("Sorting by item", 1)),
        ("dwmv", ("Writing", 1)),
        (DAWID_SKENE, ("Passes over the answers", 3)),
        ("deepagg_plus", ("Passes over the answers", 3)),
    ],
)
def test_killing_a_dask_worker_midway_changes_nothing(client, monkeypatch, method, moment):
    # As at full size, the model and the partial sums lie on Dask workers too.
    monkeypatch.setattr(connection, "INLINE_BYTES", 1000)
    monkeypatch.setattr(connection, "ADDED_AT_ONCE", 2)
    save_crowd()
    client.wait_for_workers(2)
    killed = []

    def kill_the_fullest(activity, done, total):
        if (activity, done) == moment:
            held = {address: len(keys) for address, keys in client.has_what().items()}
            fullest = max(held, key=held.get)
            os.kill(client.run(os.getpid, workers=[fullest])[fullest], signal.SIGKILL)
            killed.append(held[fullest])

    Runner(load_spec(there(client, method)), progress=kill_the_fullest).run()
    assert len(killed) == 1
    assert killed[0] > 0
    assert_written_as(run(here(method)))


def test_the_reading_rules_hold_across_files_and_rounds_of_the_shuffle(client, monkeypatch):
    monkeypatch.setattr(shuffle, "WAYS", 2)
    random = np.random.default_rng(0)
    pairs = pd.MultiIndex.from_product([range(40), ["ann", "ben", "007", "7"]])
    first = pairs.to_frame(index=False, name=["item", "worker"])
    first["label"] = random.choice(["cat", " cat", "dog", "dog ", "", None], len(first))
    first.loc[0, "label"] = "taken back"
    again = first[::5].assign(item=lambda table: " " + table["item"].astype(str), label="dog")
    odd = {"item": ["1", None, "2"], "worker": [None, "ann", "eve"], "label": "cat"}
    save(first, again.rename(columns={"label": "Label"}), first[:0], odd)
    run(there(client, size=40))
    Path("answers/2.parquet").unlink()
    expected = run(here())
    assert expected.record["dropped"].keys() == {
        "no item",
        "no worker",
        "no answer",
        "answered again later",
    }
    assert "no timestamp tells" in expected.warnings[0]
    assert_written_as(expected)


def test_the_latest_answer_counts_whichever_file_has_it(client):
    answer = {"item": ["a", "a"], "worker": ["ann", "ben"]}
    save(
        answer | {"label": "new", "timestamp": pd.Timestamp("2026-02-01")},
        answer | {"label": "old", "timestamp": pd.Timestamp("2026-01-01")},
        answer | {"label": "undated"},
    )
    result = run(there(client, size=1))
    assert pd.read_parquet("out/consensus.parquet")["label"].tolist() == ["new"]
    assert result.record["dropped"] == {"answered again later": 4}


def test_each_question_has_its_own_method_and_spellings_are_compared_across_files(client):
    answers = simulate_choices(items=60).answers.rename(columns={"label": "topic"})
    answers["tone"] = answers["topic"].where(answers.index < 100, "")
    save(answers[::2], answers[1::2].replace({"tone": {"c0": "C0"}}))
    keys = {"reading": {"label": ["topic", "tone"]}, "questions": {"tone": {"chain": ["dwmv"]}}}
    result = run(there(client, **keys))
    assert "nearly the same" in result.warnings[0]
    assert_written_as(run(here(**keys)))


def test_a_local_plugin_runs_on_the_cluster_and_is_blamed_for_its_faults(client):
    save_crowd(200)
    Path("mine.py").write_text(LOCAL_PLUGINS)
    run(there(client, "first", plugins=["mine.py"]))
    assert_written_as(run(here("first", plugins=["mine.py"])))
    with pytest.raises(RunError, match='"first" is faulty: it must return confidences from 0 to 1'):
        run(there(client, {"use": "first", "with": {"confidence": 2}}, plugins=["mine.py"]))


def test_a_spec_file_has_a_dry_run_a_summary_and_a_history(client, hub):
    save_crowd(200)
    Path("job.yaml").write_text(yaml.safe_dump(there(client) | {"executor": "dask"}))
    with dask.config.set({"scheduler-address": client.scheduler.address}):
        client.wait_for_workers(1)
        planned = hub("run", "job.yaml", "--dry-run").stdout
        assert "Nothing was written" in hub("check", "job.yaml").stdout
        assert not Path("out").exists()
        summary = hub("run", "job.yaml").stdout
    assert planned.replace("Would write", "Wrote") == summary
    assert "Used 800 answers by 13 workers on 200 items." in summary
    assert "consensus.parquet (200 rows in 1 file)" in summary
    assert "800 answers by 13 workers on 200 items." in hub("history", "job.yaml").stdout


def test_either_executor_replaces_what_the_other_wrote(client):
    save_crowd(200)
    local = here(sinks=[{"use": "files", "with": {"folder": "out", "format": "parquet"}}])
    run(local)
    run(there(client, size=300))
    result = run(there(client, size=500))
    assert sorted(map(str, Path("out").rglob("*"))) == [
        "out/consensus.parquet",
        "out/consensus.parquet/part-00000.parquet",
        "out/consensus.parquet/part-00001.parquet",
        "out/run.json",
        "out/workers.parquet",
    ]
    assert len(result.workers) == 13
    with pytest.raises(InputError, match=r"Read consensus\.parquet"):
        result.consensus  # noqa: B018
    run(local)
    assert Path("out/consensus.parquet").is_file()


@pytest.mark.parametrize(
    ("table", "reading", "message"),
    [
        ({"item": [1], "label": ["a"]}, {}, "0.parquet: cannot tell which column holds the worker"),
        ({"item": [1], "worker": [1], "label": ["a"]}, {"label": "tone"}, 'no column "tone"'),
        ({"item": [1], "worker": [1], "label": [""]}, {}, "no answers in answers, 1 Parquet file"),
        ({"item": [1], "worker": [1], "label": ['["a"]']}, {}, '"label" is of the kind multilabel'),
        ({"item": [1], "worker": [1], "label": [2]}, {"kind": "number"}, "of the kind number"),
    ],
)
def test_a_fault_in_a_file_comes_back_as_a_fault_of_the_input(client, table, reading, message):
    save(table)
    with pytest.raises(InputError, match=message):
        run(there(client, reading=reading))
    assert not Path("out").exists()


def test_dask_workers_with_another_release_are_refused(client, monkeypatch):
    save_crowd(20)
    client.wait_for_workers(1)
    mine = os.getpid()
    monkeypatch.setattr(connection, "version", lambda _: "2.0" if os.getpid() == mine else "1.0")
    with pytest.raises(RunError, match=r"Install 2\.0 on each"):
        run(there(client))


def test_a_file_that_changes_during_the_run_is_not_read_again():
    save_crowd(20)
    reader = load_spec(here()).source.partitions().readers[0]
    save_crowd(40)
    with pytest.raises(RunError, match=r"0\.parquet changed during the run"):
        reader({}, print)

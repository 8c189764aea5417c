"""On a real cluster. What is right is what one process makes of the same files."""

import os
import signal
from functools import partial
from pathlib import Path

import dask.config
import pytest
import yaml

from aggregation_hub import InputError, RunError, run
from aggregation_hub.engine.runner import Runner
from aggregation_hub.execution import dask as connection
from aggregation_hub.spec import load_spec
from aggregation_hub_adapters.files import partitions
from tests.cluster import crowds
from tests.cluster.crowds import (
    WORDS,
    assert_same,
    assert_written_as,
    here,
    save,
    save_crowd,
    save_crowd_of,
    save_troubled_crowd,
)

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


@pytest.fixture
def there(client):
    return partial(crowds.there, client.scheduler.address)


def test_a_cluster_finds_what_one_process_does(there):
    keys = save_troubled_crowd()
    chain = ("min_answers", "dwmv")
    sinks = [{"use": name, "with": {"folder": "out"}} for name in ("files", "report")]
    result, expected = run(there(*chain, size=1000, sinks=sinks, **keys)), run(here(*chain, **keys))
    assert_same(result, expected)
    assert_written_as(expected)
    assert Path("out/review.html").is_file()


def test_the_default_method_runs_on_a_cluster(there):
    save_crowd(200)
    assert_same(run(there("auto")), run(here("auto")))


@pytest.mark.parametrize(
    ("method", "moment"),
    [
        ("majority", ("Sorting by item", 1)),
        ("dwmv", ("Measuring quality", 0)),
        (DAWID_SKENE, ("Passes over the answers", 3)),
    ],
)
def test_killing_a_dask_worker_midway_changes_nothing(client, there, monkeypatch, method, moment):
    # As at full size, the model and the partial sums lie on Dask workers too.
    monkeypatch.setattr(connection, "INLINE_BYTES", 1000)
    monkeypatch.setattr(connection, "ADDED_AT_ONCE", 2)
    save_crowd()
    client.wait_for_workers(2)
    killed = []

    def kill_the_fullest(activity, done, total):
        if (activity, done) == moment and not killed:
            held = {address: len(keys) for address, keys in client.has_what().items()}
            fullest = max(held, key=held.get)
            os.kill(client.run(os.getpid, workers=[fullest])[fullest], signal.SIGKILL)
            killed.append(held[fullest])

    result = Runner(load_spec(there(method)), progress=kill_the_fullest).run()
    assert len(killed) == 1
    assert killed[0] > 0
    assert_same(result, run(here(method)))


def test_a_local_plugin_runs_on_the_cluster_and_is_blamed_for_its_faults(there):
    save_crowd(200)
    Path("mine.py").write_text(LOCAL_PLUGINS)
    run(there("first", plugins=["mine.py"]))
    assert_written_as(run(here("first", plugins=["mine.py"])))
    with pytest.raises(RunError, match='"first" is faulty: it must return confidences from 0 to 1'):
        run(there({"use": "first", "with": {"confidence": 2}}, plugins=["mine.py"]))


def test_a_local_kind_whose_labels_all_differ_runs_on_the_cluster(there):
    Path("words.py").write_text(WORDS)
    keys = save_crowd_of("text") | {"plugins": ["words.py"]}
    keys["reading"] = {"kind": "words"}
    assert_same(run(there("auto", size=70, **keys)), run(here("auto", **keys)))


def test_a_spec_file_has_a_dry_run_a_summary_and_a_history(client, there, hub):
    save_crowd(200)
    Path("job.yaml").write_text(yaml.safe_dump(there() | {"executor": "dask"}))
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


def test_either_executor_replaces_what_the_other_wrote(there, monkeypatch):
    monkeypatch.setattr(partitions, "ROWS_PER_PART", 150)
    save_crowd(200)
    local = here(sinks=[{"use": "files", "with": {"folder": "out", "format": "parquet"}}])
    run(local)
    result = run(there())
    parts = sorted(path.name for path in Path("out/consensus.parquet").iterdir())
    assert parts == ["part-00000.parquet", "part-00001.parquet"]
    assert not Path("out/review.parquet").exists()
    assert_written_as(result)
    with pytest.raises(InputError, match="keeps only during the run"):
        result.probabilities  # noqa: B018
    run(local)
    assert Path("out/consensus.parquet").is_file()


def test_a_fault_in_a_file_comes_back_as_a_fault_of_the_input(there):
    save({"item": [1], "label": ["a"]})
    with pytest.raises(InputError, match=r"0\.parquet: cannot tell which column holds the worker"):
        run(there())


def test_dask_workers_with_another_release_are_refused(client, there, monkeypatch):
    save_crowd(20)
    client.wait_for_workers(1)
    mine = os.getpid()
    monkeypatch.setattr(connection, "version", lambda _: "2.0" if os.getpid() == mine else "1.0")
    with pytest.raises(RunError, match=r"Install 2\.0 on each"):
        run(there())


def test_a_file_that_changes_during_the_run_is_not_read_again():
    save_crowd(20)
    reader = load_spec(here()).source.partitions().readers[0]
    save_crowd(40)
    with pytest.raises(RunError, match=r"0\.parquet changed during the run"):
        reader({}, print)

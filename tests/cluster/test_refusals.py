"""What cannot run on a cluster, and clusters that cannot run anything."""

import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster

from aggregation_hub import RunError, Threads
from aggregation_hub.engine.runner import Runner
from aggregation_hub.execution.dask import connect
from aggregation_hub.plugins.context import no_progress
from aggregation_hub.spec import load_spec

SPEC = {
    "source": "{use: files, with: {paths: [answers]}}",
    "chain": "[majority]",
    "sinks": "[{use: files, with: {folder: out}}]",
    "executor": "dask",
}

LOCAL_SOURCE = """
from aggregation_hub import Dataset, Source, hookimpl

class Nothing(Source):
    name = "nothing"

    def read(self, questions, context):
        return Dataset("nothing", [])

@hookimpl
def register_sources():
    return [Nothing]
"""


def write(**keys):
    Path("answers").mkdir()
    pd.DataFrame({"item": [1], "worker": [1], "label": ["a"]}).to_parquet("answers/0.parquet")
    Path("job.yaml").write_text("".join(f"{key}: {text}\n" for key, text in (SPEC | keys).items()))
    return "job.yaml"


def on(address):
    return f"{{use: dask, with: {{address: '{address}', timeout: 1}}}}"


@pytest.fixture
def idle_scheduler():
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "job.yaml:4: dask needs a scheduler's address. Write `executor: {use: dask, with:"),
        ({"executor": "dusk"}, 'job.yaml:4: unknown executor "dusk". Did you mean "dask"?'),
        ({"executor": "tcp://HOST:8786"}, "job.yaml:4: write the executor as `executor: {use: d"),
        ({"executor": "4"}, "or as `executor: {use: threads, with: {count: 4}}`"),
        ({"executor": "[dask]"}, "write the executor as"),
        ({"executor": "{dask: {address: x}}"}, "write the executor as"),
        ({"executor": "{use: dask, address: x}"}, "write the executor as"),
        ({"executor": "{use: dask, with: x}"}, "write the executor as"),
        ({"executor": "{use: dask, with: {scheduler: x}}"}, 'Did you mean "address"?'),
        ({"executor": "{use: dask, with: {adress: x}}"}, 'Did you mean "address"?'),
        ({"executor": "{use: threads, with: {count: 0}}"}, '"count" of threads: input should be'),
        ({"executor": on("http://HOST:8787/status")}, "and not its dashboard's"),
        ({"scheduler": "x"}, 'job.yaml:5: unknown key "scheduler". Write the executor as'),
        ({"chain": "[deepagg]"}, 'job.yaml:2: the aggregator "deepagg" for the kind choice needs'),
        ({"models": "[gpt]"}, "a cluster cannot use `content` or `models`"),
        ({"questions": "{q: {chain: [deepagg]}}"}, "job.yaml:5: the aggregator"),
        ({"questions": "{q: {kind: preference}}"}, "job.yaml:5: a cluster cannot aggregate pairs"),
        (
            {"source": "{use: files, with: {paths: [answers], ground_truth: true}}"},
            "`ground_truth`",
        ),
        ({"source": "{use: files, with: {paths: [answers, job.yaml]}}"}, "reads only Parquet"),
        ({"source": "{use: files, with: {paths: [empty]}}"}, "empty: there are no answers"),
        ({"source": "{use: files, with: {paths: [missing]}}"}, "missing: cannot read it"),
        ({"source": "nothing", "plugins": "[mine.py]"}, ':1: a cluster cannot read the source "no'),
    ],
    ids=lambda given: str(given)[:50],
)
def test_a_spec_that_cannot_run_is_refused_before_any_connection(hub, monkeypatch, keys, message):
    monkeypatch.delattr("aggregation_hub.execution.dask.Client")
    Path("empty").mkdir()
    Path("mine.py").write_text(LOCAL_SOURCE)
    assert message in hub("run", write(**keys), status=2).stderr


def test_the_number_of_threads_reaches_the_plugins():
    spec = load_spec(write(executor="{use: threads, with: {count: 3}}"))
    assert Runner(spec).context.executor == Threads(3)


def test_a_missing_extra_is_named(hub, monkeypatch):
    monkeypatch.delitem(sys.modules, "aggregation_hub.execution.dask")
    monkeypatch.delattr("aggregation_hub.execution.dask")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install "aggregation-hub[dask]"' in hub("run", write(), status=2).stderr


def test_loading_a_spec_and_every_plugin_does_not_import_dask():
    program = (
        "import sys, aggregation_hub.engine.runner, aggregation_hub.spec as s;"
        f"s.load_spec({write()!r});"
        "sys.exit(sorted({'dask', 'distributed'} & sys.modules.keys()) or None)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_an_unreachable_scheduler_is_named(hub):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        error = hub("run", write(executor=on(address)), status=1).stderr
    assert f"cannot reach a Dask scheduler at {address}" in error


def test_a_cluster_without_dask_workers_is_not_waited_for_for_ever(hub, idle_scheduler):
    error = hub("run", write(executor=on(idle_scheduler.scheduler_address)), status=1).stderr
    assert "no Dask worker took a task within 1 s" in error


def test_losing_the_scheduler_ends_the_run(idle_scheduler, monkeypatch):
    monkeypatch.setattr("aggregation_hub.execution.dask._require_workers", lambda *_: None)
    with connect(idle_scheduler.scheduler_address, timeout=1, progress=no_progress) as cluster:
        pending = cluster.map(abs, [1])
        idle_scheduler.close()
        with pytest.raises(RunError, match="lost the Dask scheduler"):
            cluster.wait(pending, "Waiting")
        with pytest.raises(RunError, match="lost the Dask scheduler"):
            cluster.sum(cluster.map(abs, pending))

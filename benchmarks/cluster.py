"""What a run costs on a Dask cluster and in one process, and what a billion answers would cost.

    python -m benchmarks.cluster [--answers N] [--workers N] [METHOD]...

The cluster is two processes on this machine. Each side reads the same Parquet files, finds the
consensus and the workers' reliability, and writes the consensus. Times are CPU time.

Every task is about one file or one partition, so with the same workers more answers are
more of the same tasks. The exception is the shuffle, which takes a second round from 33
partitions on: the estimate counts all that comes before the method twice.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import dask.config
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from aggregation_hub import run
from aggregation_hub.engine.runner import Runner
from aggregation_hub.spec import load_spec
from aggregation_hub.testing import simulate_choices

METHODS = {
    "majority": {},
    "dwmv": {},
    "dawid_skene": {"max_iterations": 20, "tolerance": 0},
    "deepagg_plus": {},
    "auto": {},
}
ANSWERS_PER_FILE = 1_000_000
BILLION = 1e9


def save_crowd(folder, answers, workers):
    """In random order, so that the shuffle has to move nearly every answer."""
    crowd = simulate_choices(items=answers // 5, workers=workers, classes=5).answers
    crowd = crowd.sample(frac=1, random_state=0)
    folder.mkdir()
    for start in range(0, len(crowd), ANSWERS_PER_FILE):
        crowd[start : start + ANSWERS_PER_FILE].to_parquet(folder / f"{start}.parquet", index=False)


def warm_up():
    for module in ("aggregation_hub_adapters.files", "scipy.sparse", "pyarrow.parquet"):
        import_module(module)


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def in_one_process(spec, out):
    warm_up()
    start, idle = time.process_time(), peak_bytes()
    result = run(spec)
    result.consensus.to_parquet(out)
    assert len(result.questions["label"].reliability)
    return time.process_time() - start, peak_bytes() - idle


def usage(dask_worker):
    return time.process_time(), peak_bytes(), dask_worker.transfer_outgoing_bytes_total


def on_a_cluster(spec, out):
    with (
        # The sampling profiler's cost grows with the time on the clock, and not with the work.
        dask.config.set({"distributed.worker.profile.enabled": False}),
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.run(warm_up)
        marks, held = {}, []

        def total():
            return np.sum(list(client.run(usage).values()), axis=0)

        def mark(activity, *_):
            held.append(cluster.scheduler.memory.managed_total)
            if activity not in marks:
                marks[activity] = total()

        executor = {"use": "dask", "with": {"address": cluster.scheduler_address, "timeout": 120}}
        sinks = [{"use": "files", "with": {"folder": out}}]
        first = total()
        Runner(load_spec(spec | {"executor": executor, "sinks": sinks}), progress=mark).run()
        seconds, memory, sent = total() - first
        return {
            "seconds": seconds,
            "reading": (marks["Aggregating"] - first)[0],
            "memory": memory,
            "held": max(held),
            "sent": sent,
            "tasks": cluster.scheduler.n_tasks,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("methods", nargs="*", default=list(METHODS), metavar="METHOD")
    parser.add_argument("--answers", type=int, default=2_000_000)
    parser.add_argument("--workers", type=int, default=10_000)
    arguments = parser.parse_args()
    measured, estimated, scale = {}, {}, BILLION / arguments.answers
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as fresh,
    ):
        answers, out = Path(scratch, "answers"), Path(scratch, "out")
        fresh.submit(save_crowd, answers, arguments.answers, arguments.workers).result()
        for method in arguments.methods:
            spec = {
                "source": {"use": "files", "with": {"paths": [answers]}},
                "chain": [{"use": method, "with": METHODS.get(method, {})}],
            }
            seconds, memory = fresh.submit(in_one_process, spec, f"{out}.parquet").result()
            cost = on_a_cluster(spec, out)
            one = pd.read_parquet(f"{out}.parquet").set_index("item")["label"]
            many = pd.read_parquet(out / "consensus.parquet").set_index("item")["label"]
            measured[method] = {
                "one process, s": seconds,
                "one process, bytes an answer": memory / arguments.answers,
                "Dask workers, s": cost["seconds"],
                "  of which before the method, s": cost["reading"],
                "  times one process": cost["seconds"] / seconds,
                "Dask workers, bytes an answer": cost["memory"] / arguments.answers,
                "  as Dask counts them": cost["held"] / arguments.answers,
                "sent between them, bytes an answer": cost["sent"] / arguments.answers,
                "tasks": cost["tasks"],
                "labels that differ": (many.reindex(one.index) != one).sum(),
            }
            print(f"Measured {method}.", file=sys.stderr)
            estimated[method] = {
                "core hours": (cost["seconds"] + cost["reading"]) * scale / 3600,
                "memory, GB": max(cost["memory"], cost["held"]) * scale / 1e9,
                # Two rounds, and on a large cluster every answer moves, where here half do.
                "network, GB": 4 * cost["sent"] * scale / 1e9,
            }
    print(f"Measured: {arguments.answers:,} answers by {arguments.workers:,} workers")
    print(pd.DataFrame(measured).round(1).to_string())
    print("\nEstimated: a billion answers by as many workers")
    print(pd.DataFrame(estimated).round(1).to_string())


if __name__ == "__main__":
    main()

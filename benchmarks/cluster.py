"""What a whole run costs on a Dask cluster and in one process.

    python -m benchmarks.cluster [METHOD] [--kind KIND] [--answers N] [--memory 2GB] [--kill]

The cluster is a few processes on this machine. Each side reads the same Parquet files, finds the
consensus, works out every statistic, and writes every table and the report. Times are CPU time,
and memory is each process's peak resident size.
"""

import argparse
import os
import resource
import signal
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import dask.config
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from aggregation_hub.engine.runner import Runner
from aggregation_hub.spec import load_spec
from aggregation_hub.testing import simulate

ANSWERS_PER_FILE = 1_000_000
ANSWERS_PER_ITEM = 5
ITEMS_PER_SIMULATION = 10_000
"""Other kinds than choices are simulated in batches, which bounds the memory that it takes."""
CLASSES = pd.Index([f"c{number}" for number in range(5)])
MOMENT_TO_KILL = ("Passes over the answers", 2)
"""By then the answers are sorted, and each Dask worker holds its share of them."""
GB = 1e9
SETTINGS = {
    # The sampling profiler's cost grows with the time on the clock, and not with the work.
    "distributed.worker.profile.enabled": False,
    # By default, a local cluster gives up a killed Dask worker that is not back in 15 seconds.
    "distributed.deploy.lost-worker-timeout": "10m",
}


def truth_of(items):
    return (pd.util.hash_array(np.asarray(items, dtype=np.int64)) % len(CLASSES)).astype(int)


def save_crowd(folder, answers, workers):
    """Each file has one answer on items from all over, so that nearly every answer has to move."""
    random, item_count = np.random.default_rng(0), answers // ANSWERS_PER_ITEM
    accuracy = random.uniform(0.5, 0.95, workers)
    files_per_turn = -(-item_count // ANSWERS_PER_FILE)
    folder.mkdir()
    for turn, first in np.ndindex(ANSWERS_PER_ITEM, files_per_turn):
        items = random.permutation(np.arange(first, item_count, files_per_turn))
        # Each turn has its own workers, so that nobody answers an item twice.
        by = random.choice(np.arange(turn, workers, ANSWERS_PER_ITEM), len(items))
        errs = random.random(len(items)) > accuracy[by]
        given = truth_of(items) + errs * random.integers(1, len(CLASSES), len(items))
        table = pd.DataFrame({"item": items, "worker": by, "label": CLASSES[given % len(CLASSES)]})
        table.to_parquet(folder / f"{turn}-{first}.parquet", index=False)


def save_crowd_of(kind, folder, answers, workers):
    """Here too, each of an item's answers lies in another file."""
    item_count = answers // ANSWERS_PER_ITEM
    folder.mkdir()
    for first in range(0, item_count, ITEMS_PER_SIMULATION):
        items = min(ITEMS_PER_SIMULATION, item_count - first)
        table = simulate(
            kind, items=items, workers=workers, answers_per_item=ANSWERS_PER_ITEM, seed=first
        ).answers
        table = table.assign(item=table["item"] + f"-{first}")
        for turn, rows in table.groupby(table.groupby("item").cumcount()):
            rows.to_parquet(folder / f"{turn}-{first}.parquet", index=False)


def usage():
    """This process's id, CPU seconds and peak bytes."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return os.getpid(), time.process_time(), peak


def run_and_measure(spec, victim=None):
    """Runs the spec. `victim` is the scheduler's address and that of a Dask worker to kill."""
    killed, seen, start = [], set(), time.monotonic()

    def watch(activity, done, _):
        if activity not in seen:
            seen.add(activity)
            print(f"{time.monotonic() - start:6.0f} s  {activity}", file=sys.stderr)
        if victim and not killed and (activity, done) == MOMENT_TO_KILL:
            with Client(victim[0], set_as_default=False) as client:
                assert client.has_what()[victim[1]], "the Dask worker to kill holds nothing"
                killed.append(client.run(usage, workers=[victim[1]])[victim[1]])
            os.kill(killed[0][0], signal.SIGKILL)

    result = Runner(load_spec(spec), progress=watch).run()
    assert killed or not victim, "the run ended before a Dask worker was killed"
    return usage(), killed, result.record["counts"]["answers"]


def on_a_cluster(spec, fresh, arguments):
    with (
        dask.config.set(SETTINGS),
        LocalCluster(
            n_workers=arguments.dask_workers,
            threads_per_worker=1,
            memory_limit=arguments.memory,
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        at_first, address = client.run(usage), cluster.scheduler_address
        victim = (address, min(at_first)) if arguments.kill else None
        spec = spec | {"executor": {"use": "dask", "with": {"address": address, "timeout": 120}}}
        (_, seconds, peak), killed, answers = fresh.submit(run_and_measure, spec, victim).result()
        at_last = client.run(usage)
        _, their_seconds, their_peaks = np.transpose([*at_last.values(), *killed])
        return {
            "answers used": answers,
            "Dask workers lost": len(at_first.keys() - at_last.keys()),
            "Dask workers, s": their_seconds.sum(),
            "the command, s": seconds,
            "the scheduler, s": usage()[1],
            "fullest Dask worker, GB": their_peaks.max() / GB,
            "all Dask workers, GB": their_peaks[: len(at_last)].sum() / GB,
            "the command, GB": peak / GB,
            "the scheduler, GB": usage()[2] / GB,
        }


def score(kind, out, other=None):
    """The share of right choices and, with another run's folder, how many rows differ from it."""
    columns = ["item", "label", "item_status"]
    table, scores = pd.read_parquet(out / "consensus.parquet", columns=columns), {}
    if kind == "choice":
        is_right = CLASSES[truth_of(table["item"].astype(np.int64))] == table["label"]
        scores["right labels, %"] = 100 * is_right.mean()
    if other is not None:
        expected = pd.read_parquet(other / "consensus.parquet", columns=columns)
        differs = table.map(str) != expected.map(str)
        scores |= {f"rows that differ in {name}": differs[name].sum() for name in columns}
    return scores


def measure(method, scratch, fresh, arguments):
    def spec(out):
        return {
            "source": {
                "use": "files",
                "with": {"paths": [scratch / "answers"], "kind": arguments.kind},
            },
            "chain": [method],
            "sinks": [
                {"use": "files", "with": {"folder": out, "format": "parquet"}},
                {"use": "report", "with": {"folder": out}},
            ],
        }

    many, one = scratch / "many", None if arguments.cluster_only else scratch / "one"
    measured = on_a_cluster(spec(many), fresh, arguments)
    if one:
        (_, seconds, peak), _, _ = fresh.submit(run_and_measure, spec(one)).result()
        in_all = sum(cost for name, cost in measured.items() if name.endswith(", s"))
        measured |= {
            "one process, s": seconds,
            "one process, GB": peak / GB,
            "the cluster's time over one process's": in_all / seconds,
        }
    return measured | fresh.submit(score, arguments.kind, many, one).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("method", nargs="?", default="auto")
    parser.add_argument("--kind", default="choice", help="of the answers, such as text or boxes")
    parser.add_argument("--answers", type=int, default=5_000_000)
    parser.add_argument("--workers", type=int, default=10_000)
    parser.add_argument("--dask-workers", type=int, default=2)
    parser.add_argument("--memory", default="2GB", help="the limit for each Dask worker")
    parser.add_argument("--kill", action="store_true", help="kill a Dask worker midway")
    parser.add_argument("--cluster-only", action="store_true", help="do not run one process too")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as fresh,
    ):
        answers = Path(scratch, "answers")
        save = save_crowd if arguments.kind == "choice" else partial(save_crowd_of, arguments.kind)
        fresh.submit(save, answers, arguments.answers, arguments.workers).result()
        measured = measure(arguments.method, Path(scratch), fresh, arguments)
    print(f"{arguments.method} on {arguments.answers:,} answers by {arguments.workers:,} workers")
    print(pd.Series(measured).to_string(float_format="{:,.2f}".format))


if __name__ == "__main__":
    main()

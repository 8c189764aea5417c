"""How time and memory grow with the size and the shape of a job.

python -m benchmarks.scale sizes|shapes|huge|bandwidth
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd

from aggregation_hub import Context, read_answers
from aggregation_hub.testing import simulate_choices
from aggregation_hub.testing.crowds import assign_workers
from aggregation_hub_plugins.choice import DawidSkene
from benchmarks.processes import measure

MILLION = 1_000_000


def crowd(answers, **changes):
    usual = {"items": answers // 5, "workers": answers // 1000, "classes": 5}
    return simulate_choices(**usual | changes).answers


def one_crowded_item():
    table = crowd(900_000)
    return pd.concat(
        [table, crowd(100_000, items=20_000).assign(item="all", worker=range(100_000))]
    )


def fifty_questions():
    table = crowd(20_000)
    labels = {f"q{seed}": crowd(20_000, seed=seed)["label"] for seed in range(50)}
    return table.drop(columns="label").assign(**labels)


def whole_runs(jobs):
    """Times the command `aggregate`, from a CSV file to all the output files."""
    print("| Job | Method | Seconds | Peak GB |", "|---" * 4 + "|", sep="\n")
    for job, simulate in jobs.items():
        with tempfile.TemporaryDirectory() as folder:
            (table := simulate()).to_csv(path := Path(folder, "answers.csv"), index=False)
            command = [sys.executable, "-m", "aggregation_hub", "aggregate", path]
            command += [f"--out={folder}/out", *(f"--label={name}" for name in table.columns[2:])]
            for method in ("dawid_skene", "auto"):
                run = measure([*command, "--method", method])
                print(f"| {job} | {method} | {run.seconds:.1f} | {run.gigabytes:.2f} |", flush=True)


def sizes():
    whole_runs({f"{n:,} answers": lambda n=n: crowd(n) for n in (100_000, MILLION, 10 * MILLION)})


def shapes():
    whole_runs(
        {
            "5 classes, 1,000 workers": lambda: crowd(MILLION),
            "1,000 classes": lambda: crowd(MILLION, classes=1000),
            "50 classes": lambda: crowd(MILLION, classes=50),
            "One item with 100,000 answers": one_crowded_item,
            "50 questions": fifty_questions,
            "A million workers, 2 million answers": lambda: crowd(2 * MILLION, workers=MILLION),
        }
    )


def numbered_crowd(answers):
    """The usual crowd with numbers as ids, which takes less memory than text. And its truth."""
    random, items, workers = np.random.default_rng(0), answers // 5, answers // 1000
    item, worker = assign_workers(items, workers, 5, random)
    truth = random.integers(5, size=items, dtype=np.int8)
    wrong = random.random(answers, np.float32) > np.linspace(0.5, 0.95, workers, dtype="f")[worker]
    label = (truth[item] + wrong * random.integers(1, 5, answers, np.int8)) % 5
    columns = {"item": item.astype(np.int32), "worker": worker.astype(np.int32), "label": label}
    return pd.DataFrame(columns, copy=False), truth


def huge():
    table, truth = numbered_crowd(100 * MILLION)
    start = time.perf_counter()
    consensus = DawidSkene(max_iterations=20, tolerance=0).aggregate(read_answers(table), Context())
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    accuracy = (consensus.values.codes == truth).mean()
    print(
        f"{len(table):,} answers: {seconds:.0f} s, {peak * 1024 / 1e9:.1f} GB, {accuracy:.2%} right"
    )


def bandwidth():
    parts = [np.ones(50 * MILLION, np.int64) for _ in range(cpu_count())]
    with ThreadPoolExecutor(len(parts)) as pool:
        seconds = min(repeat(lambda: list(pool.map(np.bitwise_or.reduce, parts)), number=1))
    rate = sum(part.nbytes for part in parts) / seconds
    annotations = read_answers(numbered_crowd(10 * MILLION)[0])

    def seconds_for(steps):
        method = DawidSkene(max_iterations=steps, tolerance=0)
        return min(repeat(lambda: method.aggregate(annotations, Context()), number=1, repeat=2))

    step = (seconds_for(21) - seconds_for(1)) / 20
    # A step must read each answer's column and value, and each item's offset: 4 bytes each.
    least = (8 * len(annotations) + 4 * annotations.item_count) / rate
    print(f"All cores read {rate / 1e9:.1f} GB/s. One step on {len(annotations):,} answers takes")
    print(
        f"{1000 * step:.0f} ms, {step / least:.0f} times the {1000 * least:.1f} ms of reading them."
    )


if __name__ == "__main__":
    {"sizes": sizes, "shapes": shapes, "huge": huge, "bandwidth": bandwidth}[sys.argv[1]]()

"""How time and memory grow with the size and the shape of a job.

python -m benchmarks.scale sizes|shapes|huge|bandwidth
python -m benchmarks.scale release PYTHON
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import cpu_count
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd

from aggregation_hub import Context, Threads, read_answers
from aggregation_hub.testing import simulate_choices
from aggregation_hub.testing.crowds import assign_workers
from aggregation_hub_plugins.choice import DawidSkene
from benchmarks.processes import best_of_rounds, measure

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


def release(python):
    """`auto` from a CSV file to every result, beside the release that `python` has installed."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "answers.csv")
        crowd(2 * MILLION).sample(frac=1, random_state=0).to_csv(path, index=False)
        command = ["-P", "-m", "aggregation_hub", "aggregate", path, "--out"]
        sides = {"ours": sys.executable, "theirs": python}
        ours, theirs = best_of_rounds(
            [[sides[side], *command, Path(folder, f"{side}-{number}")] for side in sides]
            for number in range(5)
        )
    for clock in ("seconds", "cpu_seconds"):
        now, before = getattr(ours, clock), getattr(theirs, clock)
        print(f"{clock}: {now:.1f} against {before:.1f}, {before / now:.2f} times as fast")


def huge():
    method, seconds = DawidSkene(max_iterations=20, tolerance=0), []
    # Imports and compiling would count against the smaller job alone, and flatter the ratio.
    method.aggregate(read_answers(numbered_crowd(10 * MILLION)[0]), Context())
    for answers in (10 * MILLION, 100 * MILLION):
        table, truth = numbered_crowd(answers)
        start = np.array([time.perf_counter(), time.process_time()])
        consensus = method.aggregate(read_answers(table), Context())
        seconds.append([time.perf_counter(), time.process_time()] - start)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        right = (consensus.values.codes == truth).mean()
        print(f"{answers:,} answers: {seconds[-1][0]:.1f} s, {peak:.1f} GB, {right:.2%} right")
    by_clock, by_cpu = seconds[1] / seconds[0]
    print(f"Ten times the answers take {by_clock:.1f} times as long, or {by_cpu:.1f} by CPU time.")


def bandwidth():
    """On one core in CPU time, which holds on a busy machine, and on all cores by the clock."""
    annotations = read_answers(numbered_crowd(10 * MILLION)[0])
    for cores, timer in ((1, time.process_time), (cpu_count(), time.perf_counter)):
        rate, step = reading_rate(cores, timer), step_seconds(annotations, cores, timer)
        # A step must read each answer's column and value, and each item's offset: 4 bytes each.
        least = (8 * len(annotations) + 4 * annotations.item_count) / rate
        print(
            f"{cores} cores read {rate / 1e9:.1f} GB/s. A step takes {1000 * step:.0f} ms, "
            f"{step / least:.0f} times the {1000 * least:.1f} ms of reading its answers."
        )


def reading_rate(cores, timer):
    """In bytes a second."""
    parts = [np.ones(50 * MILLION, np.int64) for _ in range(cores)]
    with ThreadPoolExecutor(cores) as pool:
        times = repeat(lambda: list(pool.map(np.bitwise_or.reduce, parts)), timer=timer, number=1)
    return sum(part.nbytes for part in parts) / min(times)


def step_seconds(annotations, cores, timer):
    context = Context(executor=Threads(cores))

    def seconds_for(steps):
        run = partial(DawidSkene(max_iterations=steps, tolerance=0).aggregate, annotations, context)
        return min(repeat(run, timer=timer, number=1, repeat=2))

    return (seconds_for(21) - seconds_for(1)) / 20


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (sizes, shapes, release, huge, bandwidth)}
    benchmarks[sys.argv[1]](*sys.argv[2:])

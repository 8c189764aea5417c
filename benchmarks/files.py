"""What reading and writing files costs, beside pandas and the json module in the same run.

python -m benchmarks.files [ROWS [TASKS]]

Each figure comes from a process of its own. Memory is the peak beyond that of the imports.
"""

import json
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from aggregation_hub import Context
from aggregation_hub_adapters.files.source import FilesSource
from aggregation_hub_adapters.files.writing import write_csv, write_jsonl

CLASSES = np.array(["cat", "dog", "emu", "fox", "gnu"])


def write_answers(path, rows):
    rng, row = np.random.default_rng(0), np.arange(rows)
    columns = {
        "item": row // 5,
        "worker": row % (rows // 1_000),
        "label": rng.choice(CLASSES, rows),
    }
    write_csv(pd.DataFrame(columns), path)


def consensus(rows):
    rng = np.random.default_rng(0)
    columns = {"item": np.arange(rows).astype(str), "question": "label"}
    columns |= {"label": rng.choice(CLASSES, rows), "confidence": rng.random(rows)}
    return pd.DataFrame(columns).assign(answers=5, tied=False)


def write_export(path, tasks, draft_size):
    """Three annotations a task, with the keys of Label Studio 1.23. Drafts are not answers."""
    when = dict.fromkeys(("created_at", "updated_at"), "2026-03-02T09:00:00.000000Z")
    unused = ("import_id", "last_action", "parent_prediction", "parent_annotation", "updated_by")
    with path.open("w") as file:
        for task in range(tasks):
            annotations = [
                {"id": 3 * task + n, "completed_by": (task + n) % 50, "lead_time": 4.5 + n}
                | {"result": [choice(CLASSES[(task + n // 2) % 5])], "task": task, "project": 1}
                | {"was_cancelled": False, "ground_truth": False, "prediction": {}}
                | {"unique_id": f"{task:036}", **when, **dict.fromkeys(unused)}
                for n in range(3)
            ]
            record = {"id": task, "annotations": annotations, "drafts": ["x" * draft_size], **when}
            record["data"] = {"text": f"Message number {task}, which is about as long as a tweet."}
            file.write(f"{',' if task else '['}{json.dumps(record, separators=(',', ':'))}")
        file.write("]")


def choice(label):
    control = {"id": "0123456789", "from_name": "pet", "to_name": "text", "type": "choices"}
    return control | {"origin": "manual", "value": {"choices": [label]}}


def read(path):
    return FilesSource(paths=(path,)).read({}, Context())


def read_with_pandas(path):
    """To the same point: text, and a code for each cell."""
    table = pd.read_csv(path, dtype=str, na_filter=False)
    return [pd.factorize(table[name]) for name in table]


def read_with_json(path):
    return json.loads(path.read_bytes())


def write_csv_with_pandas(table, path):
    table.to_csv(path, index=False)


def write_jsonl_with_pandas(table, path):
    table.to_json(path, orient="records", lines=True, double_precision=15)


def cost_of_reading(read, path):
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    read(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{time.process_time() - start:.2f} s, {(peak - before) / 1024:,.0f} MB"


def cost_of_writing(write, path, rows):
    table, start = consensus(rows), time.process_time()
    write(table, path)
    return f"{time.process_time() - start:.2f} s"


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def compare(title, cost, ours, theirs, *arguments):
    own, other = (apart(cost, job, *arguments) for job in (ours, theirs))
    print(f"{title}: {own}; {theirs.__name__}: {other}", flush=True)


def main(rows=2_000_000, tasks=100_000):
    with tempfile.TemporaryDirectory() as folder:
        table, export = Path(folder, "answers.csv"), Path(folder, "export.json")
        apart(write_answers, table, rows)
        compare(f"Read {rows:,} rows of CSV", cost_of_reading, read, read_with_pandas, table)
        compare(
            f"Write {rows:,} rows of CSV",
            cost_of_writing,
            write_csv,
            write_csv_with_pandas,
            table,
            rows,
        )
        compare(
            f"Write {rows:,} JSON Lines",
            cost_of_writing,
            write_jsonl,
            write_jsonl_with_pandas,
            table,
            rows,
        )
        for draft_size in (0, 8_000):
            write_export(export, tasks, draft_size)
            size = export.stat().st_size / 2**20
            compare(
                f"Read {tasks:,} tasks in {size:,.0f} MB",
                cost_of_reading,
                read,
                read_with_json,
                export,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

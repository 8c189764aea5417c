"""Times syncs against the server's own JSON export of the same project.

python -m benchmarks.label_studio [--tasks 5000]
python -m benchmarks.label_studio --data FOLDER   # syncs a folder's labels.csv, truth.csv
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from aggregation_hub.testing import simulate_choices
from examples.label_studio.owner import Owner, choice_config
from examples.label_studio.server import TOKEN, LocalServer

NEW_ANNOTATIONS = 50


def load(owner: Owner, answers: pd.DataFrame) -> int:
    """Makes a project with a task for each item, whose text is the item's id."""
    votes: dict[str, dict[str, str]] = {}
    for item, worker, label in answers[["item", "worker", "label"]].itertuples(index=False):
        votes.setdefault(item, {})[worker] = label
    config = choice_config(sorted(set(answers["label"])))
    return owner.create_project("Benchmark", config, owner.choice_tasks(votes))


def hub(folder: Path, *arguments: str) -> str:
    """Runs a command in a process of its own, as cron would."""
    command = [sys.executable, "-m", "aggregation_hub", *arguments]
    environment = {**os.environ, "LABEL_STUDIO_API_KEY": TOKEN, "no_proxy": "127.0.0.1"}
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def clocks(server: LocalServer) -> np.ndarray:
    """The wall clock, and the CPU seconds of the server and the hub together, on Linux."""
    ticks = Path(f"/proc/{server.pid}/stat").read_text().split()[13:15]
    own = os.times()
    cpu = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + own.children_user + own.children_system
    return np.array([time.perf_counter(), cpu])


def measure_speed(server: LocalServer, folder: Path, tasks: int) -> None:
    def seconds(action: Callable[[], object]) -> np.ndarray:
        start = clocks(server)
        action()
        return clocks(server) - start

    url, owner = server.url, Owner(server.url)
    answers = simulate_choices(items=tasks, workers=5, answers_per_item=3).answers
    project = load(owner, answers)
    hub(folder, "init", f"{url}/projects/{project}")
    export = partial(owner.call, "GET", f"projects/{project}/export", exportType="JSON")
    sync = partial(hub, folder, "run", "hub.yaml")
    # An export on either side of the syncs evens out a change in the machine's load.
    exports = [seconds(export)]
    times = {"First sync": seconds(sync)}
    times["Idle sync, median of 3"] = np.median([seconds(sync) for _ in range(3)], axis=0)
    exports.append(seconds(export))
    predictions = owner.call("GET", "predictions/", project=project)
    assert len(predictions) == tasks
    for prediction in predictions[:NEW_ANNOTATIONS]:
        annotation = owner.choice("newcomer", answers["label"].iloc[0])
        owner.call("POST", f"tasks/{prediction['task']}/annotations/", annotation)
    times[f"Sync of {NEW_ANNOTATIONS} new annotations"] = seconds(sync)

    baseline = np.mean(exports, axis=0)
    print(f"{tasks:,} tasks x 3 annotations, with the spec that init writes")
    for name, took in {"JSON export, mean of 2": baseline, **times}.items():
        wall, cpu = (f"{t:6.1f} s, {r:.2f} x" for t, r in zip(took, took / baseline, strict=True))
        print(f"{name:28} wall {wall}   CPU {cpu}")


def measure_accuracy(url: str, folder: Path, data: Path) -> None:
    owner = Owner(url)
    project = load(owner, pd.read_csv(data / "labels.csv", dtype=str))
    truth = pd.read_csv(data / "truth.csv", dtype=str).set_index("item")["label"]
    hub(folder, "init", f"{url}/projects/{project}")
    spec = folder / "hub.yaml"
    spec.write_text(spec.read_text().replace("use: auto", "use: dawid_skene"))
    predictions = partial(owner.call, "GET", "predictions/", project=project)
    hub(folder, "run", "hub.yaml", "--dry-run")
    print(f"After a dry run: {len(predictions())} predictions")
    hub(folder, "run", "hub.yaml")
    tasks = owner.call("GET", "tasks/", project=project, include="id,data", page_size=10**6)
    items = {task["id"]: task["data"]["text"] for task in tasks["tasks"]}
    labels = [(items[p["task"]], p["result"][0]["value"]["choices"][0]) for p in predictions()]
    right = sum(truth.get(item) == label for item, label in labels)
    print(f"After a run: {len(labels)} predictions, {right} of them right")
    before = predictions()
    print(f"A second run says: {hub(folder, 'run', 'hub.yaml').strip()}")
    print(f"After it, the predictions are {'the same' if predictions() == before else 'CHANGED'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tasks", type=int, default=5000)
    parser.add_argument("--data", type=Path, help="check accuracy on this set of choices instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, LocalServer(Path(scratch, "server")) as server:
        if options.data:
            measure_accuracy(server.url, Path(scratch), options.data)
        else:
            measure_speed(server, Path(scratch), options.tasks)


if __name__ == "__main__":
    main()

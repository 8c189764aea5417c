"""Starts a local Label Studio, fills a project with simulated annotations, and syncs it."""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from examples.label_studio.owner import Owner, choice_config
from examples.label_studio.server import OWNER, PASSWORD, TOKEN, LocalServer

ACCURACY = {"ana": 0.95, "ben": 0.9, "chen": 0.85, "dara": 0.75, "eli": 0.4}
"""The simulated annotators, and how often each is right."""

_PRODUCTS = ("kettle", "bag", "lamp", "clock", "tent", "blender", "fan", "desk", "drill", "helmet")
_REVIEWS = {
    "Positive": (
        "The {} works even better than I hoped.",
        "A year on, the {} is as good as new.",
        "I liked the {} so much that I bought another.",
        "Best {} that I have owned.",
    ),
    "Neutral": (
        "The {} came on Tuesday.",
        "It is a {}, no more and no less.",
        "I have not tried the {} yet.",
        "The {} is about what the price suggests.",
    ),
    "Negative": (
        "The {} broke within a week.",
        "I sent the {} back the same day.",
        "The {} looks nothing like its picture.",
        "Do not waste money on this {}.",
    ),
}


def fill(owner: Owner) -> int:
    """Makes a project of 120 reviews with three simulated annotations each, or so far two."""
    chance = random.Random(0)
    reviews = [
        (review.format(product), truth)
        for truth, patterns in _REVIEWS.items()
        for review in patterns
        for product in _PRODUCTS
    ]
    chance.shuffle(reviews)

    def answer(name: str, truth: str) -> str:
        wrong = chance.choice([label for label in _REVIEWS if label != truth])
        return truth if chance.random() < ACCURACY[name] else wrong

    votes = {
        text: {name: answer(name, truth) for name in chance.sample(list(ACCURACY), 2 + (n < 100))}
        for n, (text, truth) in enumerate(reviews)
    }
    tasks = owner.choice_tasks(votes)
    return owner.create_project(
        "Product reviews", choice_config(_REVIEWS), tasks, maximum_annotations=3
    )


def sync(project_url: str, folder: Path) -> None:
    """Takes the steps of the tutorial, with the options that show the most."""
    spec = folder / "hub.yaml"
    spec.unlink(missing_ok=True)
    _hub("init", project_url, "--out", str(spec))
    options = spec.read_text().replace("review: false", "review: true ")
    spec.write_text(options.replace("# data_columns: true", "data_columns: true  "))
    _hub("run", str(spec))


def _hub(*arguments: str) -> None:
    print(f"\n$ aggregation-hub {' '.join(arguments)}", flush=True)
    environment = {**os.environ, "LABEL_STUDIO_API_KEY": TOKEN, "no_proxy": "127.0.0.1"}
    subprocess.run(
        [sys.executable, "-m", "aggregation_hub", *arguments], env=environment, check=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out/label-studio"), help="for the spec")
    parser.add_argument("--stay", action="store_true", help="keep serving, also without a terminal")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print("Starting Label Studio. The first start takes a few minutes.", flush=True)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory() as data,
        LocalServer(Path(data)) as server,
    ):
        project = fill(Owner(server.url))
        sync(f"{server.url}/projects/{project}", options.out)
        print(
            f"\nLog in at {server.url} as {OWNER}, password {PASSWORD}, and look at:\n"
            f'  {server.url}/projects/{project}/data   the tab "Needs review"\n'
            f"  {server.url}/projects/{project + 1}/data   each annotator's reliability\n"
            f"  {options.out / 'out'}   report.html, consensus.csv and workers.csv\n"
            f"To run the spec yourself: export LABEL_STUDIO_API_KEY={TOKEN}"
        )
        if options.stay or sys.stdin.isatty():
            print("Ctrl-C stops the server and deletes its data.", flush=True)
            threading.Event().wait()
        print("There is no terminal, so the server stops now. With --stay it keeps running.")


if __name__ == "__main__":
    main()

"""Starts a local Label Studio, fills a project with simulated annotations, and syncs it."""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from examples.label_studio.member import Member
from examples.label_studio.owner import Owner, choice_config
from examples.label_studio.server import PASSWORD, TOKEN, LocalServer

ACCURACY = {"ana": 0.95, "ben": 0.9, "chen": 0.85, "dara": 0.75, "eli": 0.4}
"""The simulated annotators, and how often each is right."""

_PROGRAM = Path(sys.executable).with_name("aggregation-hub")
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
    """Makes a project of 120 reviews with two simulated annotations each."""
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
        text: {name: answer(name, truth) for name in chance.sample(list(ACCURACY), 2)}
        for text, truth in reviews
    }
    tasks = owner.choice_tasks(votes)
    return owner.create_project(
        "Product reviews", choice_config(_REVIEWS), tasks, maximum_annotations=2
    )


def sync(project_url: str, reviewer: str, spec: Path) -> None:
    """Takes the first steps of the tutorial."""
    spec.unlink(missing_ok=True)
    _hub("init", project_url, "--reviewer", reviewer, "--out", str(spec))
    text = spec.read_text("utf-8").replace("# route: true", "route: true  ")
    spec.write_text(text.replace("# max_answers: 5", "max_answers: 3  "), "utf-8")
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
    parser.add_argument("--port", type=int, default=0, help="by default, any that is free")
    options = parser.parse_args()
    spec = options.out / "hub.yaml"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory() as data, ExitStack() as stack:
        try:
            server = LocalServer(Path(data), options.port)
        except (OSError, OverflowError) as error:
            parser.error(f"cannot serve on port {options.port} ({error}). Choose another.")
        print("Starting Label Studio. The first start takes a few minutes.", flush=True)
        stack.enter_context(server)
        project = fill(Owner(server.url))
        reviewer, annotator = Member(server.url, "lead"), Member(server.url, "fay")
        sync(f"{server.url}/projects/{project}", reviewer.email, spec)
        print(
            f"\nOpen {server.url}/projects/{project}/data. The password is {PASSWORD}.\n"
            f'  As the annotator {annotator.email}, press "Label All Tasks".\n'
            f'  As the reviewer {reviewer.email}, decide the tasks in the tab "Needs review".\n'
            "After each turn, run the hub again, until the tab is empty:\n"
            f"  LABEL_STUDIO_API_KEY={TOKEN} {_PROGRAM} run {spec}\n"
            f"The labels and the report are in {options.out / 'out'}."
        )
        if options.stay or sys.stdin.isatty():
            print("Ctrl-C stops the server and deletes its data.", flush=True)
            threading.Event().wait()
        print("There is no terminal, so the server stops now. With --stay it keeps running.")


if __name__ == "__main__":
    main()

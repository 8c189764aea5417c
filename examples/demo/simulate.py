"""Writes export.json: simulated annotators route invented support messages in Label Studio.

Run it as `python examples/demo/simulate.py`. It also writes truth.csv, the planted labels, and
the copy of the export that is installed with `aggregation-hub demo`.
"""

import json
import random
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from typing import NamedTuple

MESSAGES = {
    "Billing": [
        "I was charged twice for the {}.",
        "The invoice for my {} shows the wrong VAT.",
        "My discount code was not applied to the {}.",
        "Can I pay for the {} in instalments?",
        "You billed me for a {} that I had cancelled.",
    ],
    "Delivery": [
        "My {} was due on Monday and has not come.",
        "Tracking says delivered, but there is no {} here.",
        "Can you send the {} to my office instead?",
        "The courier left the {} out in the rain.",
    ],
    "Returns": [
        "I would like to send the {} back.",
        "Can I swap the {} for another colour?",
        "I returned the {} last week. Where is my refund?",
    ],
    "Faulty": [
        "The {} stopped working after two days.",
        "There is a crack in my new {}.",
        "The {} rattles. Should I send it back?",
    ],
}
GOODS = ["kettle", "desk lamp", "toaster", "radio", "blender", "fan", "printer", "heater"]
MISTAKEN_FOR = {
    "Billing": "Returns",
    "Delivery": "Faulty",
    "Returns": "Billing",
    "Faulty": "Returns",
}
ANSWERS_PER_TASK = 4
START = datetime(2026, 3, 2, 9, tzinfo=UTC)


class Annotator(NamedTuple):
    email: str
    accuracy: float | None
    """None for one who guesses."""
    seconds: float


ANNOTATORS = [
    Annotator("annotator1@example.com", 0.96, 11),
    Annotator("annotator2@example.com", 0.92, 9),
    Annotator("annotator3@example.com", 0.85, 13),
    Annotator("annotator4@example.com", 0.72, 8),
    Annotator("annotator5@example.com", None, 1.1),
]


def answer(annotator: Annotator, truth: str, rng: random.Random) -> str:
    if annotator.accuracy is None:
        return rng.choice(list(MESSAGES))
    if rng.random() < annotator.accuracy:
        return truth
    others = [topic for topic in MESSAGES if topic != truth]
    return MISTAKEN_FOR[truth] if rng.random() < 0.7 else rng.choice(others)


def annotate(task: int, annotator: Annotator, truth: str, rng: random.Random) -> dict:
    user = ANNOTATORS.index(annotator) + 1
    when = START + timedelta(hours=5 * user, seconds=40 * task + rng.randrange(20))
    skipped = rng.random() < 0.01
    value = {"choices": [answer(annotator, truth, rng)]}
    result = {"from_name": "topic", "to_name": "text", "type": "choices", "value": value}
    return {
        "id": task * 10 + user,
        "completed_by": {"id": user, "email": annotator.email},
        "result": [] if skipped else [result],
        "was_cancelled": skipped,
        "ground_truth": False,
        "created_at": f"{when:%Y-%m-%dT%H:%M:%S.%fZ}",
        "lead_time": round(annotator.seconds * rng.lognormvariate(0, 0.35), 1),
    }


def simulate(seed: int = 0) -> tuple[list[dict], dict[int, str]]:
    """The tasks, and each one's true topic."""
    rng = random.Random(seed)
    texts = [
        (message.format(goods), topic)
        for topic, messages in MESSAGES.items()
        for message, goods in product(messages, GOODS)
    ]
    rng.shuffle(texts)
    tasks = []
    for task, (text, topic) in enumerate(texts, 1):
        team = sorted(rng.sample(ANNOTATORS, ANSWERS_PER_TASK))
        annotations = [annotate(task, annotator, topic, rng) for annotator in team]
        tasks.append({"id": task, "data": {"text": text}, "annotations": annotations})
    return tasks, {task: topic for task, (_, topic) in enumerate(texts, 1)}


if __name__ == "__main__":
    tasks, truth = simulate()
    folder = Path(__file__).parent
    lines = ",\n".join(json.dumps(task, separators=(",", ":")) for task in tasks)
    for path in (folder / "export.json", folder / "../../aggregation_hub/cli/_demo.json"):
        path.write_text(f"[\n{lines}\n]\n", newline="\n")
    rows = "".join(f"{task},{topic}\n" for task, topic in truth.items())
    (folder / "truth.csv").write_text(f"item,label\n{rows}", newline="\n")

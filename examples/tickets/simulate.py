"""Simulates support tickets, and the answers of people and models who sort them by topic."""

from pathlib import Path

import numpy as np
import pandas as pd

WORDS = {
    "billing": ["invoice", "refund", "charged", "card", "price", "receipt", "payment", "tax"],
    "bug": ["crash", "error", "frozen", "blank", "broken", "slow", "button", "update"],
    "delivery": ["parcel", "late", "courier", "address", "tracking", "lost", "box", "door"],
}
TOPICS = list(WORDS)
PEOPLE = ("ana", "ben", "chen")

_ANY_WORD = [word for words in WORDS.values() for word in words]
_WORDS_A_TICKET = 10
_ON_TOPIC = 0.45
"""The share of a ticket's words that are drawn from its own topic."""


def tickets(count: int, seed: int = 0) -> pd.DataFrame:
    """A table of `item`, `text` and the true `topic`."""
    random = np.random.default_rng(seed)
    topics = random.choice(TOPICS, count, p=[0.5, 0.3, 0.2])
    shape = count, _WORDS_A_TICKET
    on_topic = np.array([random.choice(WORDS[topic], _WORDS_A_TICKET) for topic in topics])
    words = np.where(random.random(shape) < _ON_TOPIC, on_topic, random.choice(_ANY_WORD, shape))
    items = [f"t{number:05}" for number in range(count)]
    return pd.DataFrame({"item": items, "text": map(" ".join, words), "topic": topics})


def answers(
    table: pd.DataFrame, worker: str, accuracy: float, favourite: str | None = None
) -> pd.DataFrame:
    """One worker's answers, who knows the share `accuracy` and else guesses or says `favourite`."""
    random = np.random.default_rng(list(worker.encode()))
    knows = random.random(len(table)) < accuracy
    labels = np.where(knows, table["topic"], favourite or random.choice(TOPICS, len(table)))
    return pd.DataFrame({"item": table["item"], "worker": worker, "label": labels})


def write_for_models(folder: Path = Path()) -> None:
    """Two models' answers to 2,000 tickets, and three people's to a random 200 of them."""
    every = tickets(2000)
    models = answers(every, "model:large", 0.88), answers(every, "model:small", 0.5, "bug")
    pd.concat(models).to_csv(folder / "by_models.csv", index=False)
    sample = every.sample(200, random_state=0)
    people = (answers(sample, name, 0.88) for name in PEOPLE)
    pd.concat(people).to_csv(folder / "by_people.csv", index=False)


def write_for_content(folder: Path = Path()) -> None:
    """The texts of 600 tickets, and one answer to each."""
    every = tickets(600)
    every[["item", "text"]].to_csv(folder / "tickets.csv", index=False)
    shares = (answers(every[turn :: len(PEOPLE)], name, 0.75) for turn, name in enumerate(PEOPLE))
    pd.concat(shares).to_csv(folder / "answers.csv", index=False)

"""The simulated crowds of the two papers: workers who judge pairs, and workers who sit an exam."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from aggregation_hub.arrays import TEXT_DTYPE, FloatArray, IntArray, renumber
from aggregation_hub.kinds import Similarities
from aggregation_hub.model import Annotations, Gold, Pairs
from aggregation_hub.testing.crowds import Crowd


@dataclass(frozen=True, eq=False)
class PairCrowd:
    """Simulated answers on pairs, and the groups and error rates behind them."""

    _annotations: Annotations[Similarities]
    groups: "pd.Series[int]"
    """The true group of each member that is in a judged pair, in the order of `member_ids`."""
    false_positive_rates: FloatArray
    """For each worker, the chance of calling an unlike pair alike."""
    false_negative_rates: FloatArray
    """For each worker, the chance of calling an alike pair unlike."""

    def annotations(self) -> Annotations[Similarities]:
        """The answers, ready for a plugin."""
        return self._annotations

    @property
    def answers(self) -> pd.DataFrame:
        """The answers, as a table of `left`, `right`, `worker` and `label`."""
        table, pairs = self._annotations.to_frame(), self._annotations.pairs
        assert pairs is not None
        pairs = pairs.take(self._annotations.items)
        table = table.assign(left=pairs.member_ids[pairs.left], right=pairs.member_ids[pairs.right])
        return table[["left", "right", "worker", "label"]]


def simulate_pairs(
    *,
    members: int = 50,
    groups: int = 5,
    workers: int = 10,
    false_positive: float = 0.3,
    false_negative: float = 0.3,
    coverage: float = 0.6,
    seed: int = 0,
) -> PairCrowd:
    """The simulation study of Prihar and Heffernan, in which every pair may be asked.

    Each member joins a group at random. Each worker draws two error rates, uniformly from 0 up to
    `false_positive` and `false_negative`, and judges each pair with the chance `coverage`.

    >>> len(simulate_pairs(members=5, workers=3, coverage=1).answers)
    30
    """
    random = np.random.default_rng(seed)
    truth = random.integers(groups, size=members)
    error_rates = random.uniform(0, [false_positive, false_negative], (workers, 2))
    pairs, pair_ids = _all_pairs(members)
    pair, worker = np.nonzero(random.random((len(pair_ids), workers)) < coverage)
    alike = (truth[pairs.left] == truth[pairs.right]).astype(np.int64)[pair]
    said = alike ^ (random.random(len(pair)) < error_rates[worker, alike])

    pair, judged = renumber(pair, len(pair_ids))
    worker, active = renumber(worker, workers)
    sides, seen = renumber(np.array([pairs.left[judged], pairs.right[judged]]), members)
    values = Similarities(said, ("different", "same"))
    # Reading the answers from a table would take most of a study's time.
    annotations = Annotations(
        question="label",
        item_ids=pair_ids[judged],
        worker_ids=_names("w", np.flatnonzero(active)),
        items=pair,
        workers=worker,
        values=values,
        gold=Gold(pair[:0], values.take(slice(0))),
        pairs=Pairs(pairs.member_ids[seen], *sides),
    )
    planted = pd.Series(truth[seen], index=pairs.member_ids[seen])
    return PairCrowd(annotations, planted, *error_rates[active].T)


def simulate_exam(
    *,
    items: int = 46,
    workers: int = 10,
    classes: int = 8,
    difficulty: float = 0.5,
    lure: float = 1.0,
    coverage: float = 1.0,
    seed: int = 0,
) -> Crowd:
    """A multiple-choice test, like the intelligence test of Gaunt, Borsa and Bachrach.

    A worker knows an item's answer with a chance that rises with ability minus difficulty, and
    otherwise guesses. Abilities are standard normal.

    Args:
        difficulty: The items' mean difficulty, on the scale of the abilities.
        lure: How unevenly an item's labels attract guesses. At 0, guesses are uniform.
        coverage: The chance that a worker answers an item.
    """
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=items)
    margin = random.normal(size=workers) - random.normal(difficulty, size=(items, 1))
    discrimination = random.lognormal(0.4, 0.3, (items, 1))
    knows = random.logistic(size=margin.shape) < discrimination * margin
    appeal = random.normal(0, lure, (items, 1, classes))
    guess = (appeal + random.gumbel(size=(items, workers, classes))).argmax(axis=2)
    label = np.where(knows, truth[:, None], guess)
    item, worker = np.nonzero(random.random(label.shape) < coverage)
    answers = {
        "item": _names("i", item),
        "worker": _names("w", worker),
        "label": _names("c", label[item, worker]),
    }
    answered = np.unique(item)
    return Crowd(
        pd.DataFrame(answers), pd.Series(_names("c", truth[answered]), _names("i", answered))
    )


@lru_cache(maxsize=4)
def _all_pairs(members: int) -> tuple[Pairs, "pd.Index[str]"]:
    left, right = np.triu_indices(members, 1)
    member_ids = _names("m", np.arange(members))
    return Pairs(member_ids, left, right), member_ids[left] + "|" + member_ids[right]


def _names(prefix: str, numbers: IntArray) -> "pd.Index[str]":
    return prefix + pd.Index(numbers).astype(TEXT_DTYPE)

"""The alternative annotator test (Calderon, Reichart and Dror, 2025).

Each person is left out in turn. On each item, the model and that person are both compared with
the remaining people. The model wins against the person if it is the closer, or as close, about as
often as the person is: it may trail by epsilon. It passes if it wins against half of the people.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from aggregation_hub.arrays import FloatArray, expand
from aggregation_hub.model.annotations import MIN_TO_CHECK_A_MODEL
from aggregation_hub.model.consensus import TIE_TOLERANCE
from aggregation_hub.quality.models.comparison import Comparison
from aggregation_hub.wording import counted

YES, NO, TOO_FEW = "yes", "no", "too few to tell"

_FALSE_DISCOVERY_RATE = 0.05
_PASSING_RATE = 0.5
_MIN_PEOPLE = 2
_POWER = 0.8
"""The further items that are asked for give a model that is as good as it looks this chance."""
_MOST_WORTH_LABELLING = 1000
"""A model that needs more further items than this to pass is too near the line to count on."""


class Outcome(NamedTuple):
    """The test of one model. The fields are columns of `models.csv`."""

    can_replace: str
    winning_rate: float
    advantage_probability: float
    people_compared: int
    more_items: int
    verdict: str
    """The answer in one sentence, and then the reason."""


def alt_test_table(comparison: Comparison, epsilon: float) -> pd.DataFrame:
    """A row for each model, in the order of their ids."""
    models = range(comparison.models.worker_count)
    return pd.DataFrame([_test(_duels(comparison, model), epsilon) for model in models])


def _duels(comparison: Comparison, model: int) -> pd.DataFrame:
    """A row for each person's answer that has both the model's and another person's beside it.

    `model` and `person` say who is as close to the other people as the other is, or closer.
    """
    people, models = comparison.people, comparison.models
    rows = np.flatnonzero(models.workers == model)
    items = people.item_ids.get_indexer(models.item_ids)[models.items[rows]]
    is_shared = np.isin(items, np.flatnonzero(people.answers_per_item > 1))
    if not is_shared.any():
        return pd.DataFrame({"worker": [], "model": [], "person": []})
    entries, answers = expand(people.offsets, items[is_shared])
    to_each = _closeness(people.values.take(answers), models.values.take(rows[is_shared][entries]))
    of_model = np.bincount(entries, to_each)[entries] - to_each
    of_person = _closeness_to_peers(comparison)[answers]
    ties = np.isclose(of_model, of_person, rtol=TIE_TOLERANCE, atol=TIE_TOLERANCE)
    return pd.DataFrame(
        {
            "worker": people.workers[answers],
            "model": (ties | (of_model > of_person)).astype(float),
            "person": (ties | (of_model < of_person)).astype(float),
        }
    )


def _closeness(one: Any, other: Any) -> FloatArray:
    """Row by row, the similarity or, for labels on a scale, the negative squared distance."""
    if (positions := one.positions()) is None:
        return np.asarray(one.similarity(other))
    return np.asarray(-((positions - other.positions()) ** 2))


def _closeness_to_peers(comparison: Comparison) -> FloatArray:
    """For each person's answer, the sum of its closeness to the other people's."""
    people, peers = comparison.people, comparison.peers
    counts = people.answers_per_item[people.items]
    if (positions := people.values.positions()) is None:
        return np.asarray(peers.agreement[peers.votes.chosen] * (counts - 1))
    squares = (positions - people.sum_by_item(positions)[people.items] / counts) ** 2
    return np.asarray(-(counts * squares + people.sum_by_item(squares)[people.items]))


def _test(duels: pd.DataFrame, epsilon: float) -> Outcome:
    by_person = duels.assign(lag=duels["person"] - duels["model"]).groupby("worker")
    people = by_person.agg(
        count=("lag", "size"), lag=("lag", "mean"), spread=("lag", "std"), model=("model", "mean")
    )
    compared = people[people["count"] >= MIN_TO_CHECK_A_MODEL]
    if len(compared) < _MIN_PEOPLE:
        busiest = [*people["count"].nlargest(_MIN_PEOPLE), *[0] * _MIN_PEOPLE]
        more = MIN_TO_CHECK_A_MODEL - int(busiest[_MIN_PEOPLE - 1])
        verdict = (
            f"Too few to tell. The same two people, or better three, must each label at least "
            f"{counted(more, 'more item')} that the model has labelled."
        )
        return Outcome(TOO_FEW, math.nan, math.nan, 0, more, verdict)

    count, spread = compared["count"].to_numpy(), compared["spread"].to_numpy()
    room = epsilon - compared["lag"].to_numpy()
    t = room * np.sqrt(count) / np.maximum(spread, TIE_TOLERANCE)
    adjusted = scipy.stats.false_discovery_control(scipy.stats.t.sf(t, count - 1), method="by")
    wins = adjusted <= _FALSE_DISCOVERY_RATE
    figures = float(wins.mean()), float(compared["model"].mean()), len(wins)
    record = f"as good as {wins.sum()} of {len(wins)} people, within a margin of {epsilon:g}"
    if wins.mean() >= _PASSING_RATE:
        return Outcome(YES, *figures, 0, f"Yes. It proved {record}.")
    more_items = _more_items(count, room, spread)
    if more_items > _MOST_WORTH_LABELLING:
        needed = "To pass, it must match half of them, and more items are unlikely to show that."
        return Outcome(NO, *figures, 0, f"No. It proved {record}. {needed}")
    verdict = (
        f"Too few to tell. So far it proved {record}. It would likely pass if each of them "
        f"labelled {counted(int(more_items), 'more item')} that others label too."
    )
    return Outcome(TOO_FEW, *figures, int(more_items), verdict)


def _more_items(count: FloatArray, room: FloatArray, spread: FloatArray) -> float:
    """How many more items each person needs for the model to pass, if it goes on as it has."""
    wins_needed = math.ceil(_PASSING_RATE * len(count))
    harmonic_sum = (1 / np.arange(1, len(count) + 1)).sum()
    level = _FALSE_DISCOVERY_RATE * wins_needed / len(count) / harmonic_sum
    z = scipy.stats.norm.isf(level) + scipy.stats.norm.ppf(_POWER)
    needed = np.where(room > 0, (z * spread / np.maximum(room, TIE_TOLERANCE)) ** 2, np.inf)
    return float(np.ceil(np.sort(needed - count)[wins_needed - 1]).clip(min=1))

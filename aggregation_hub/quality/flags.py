"""Flags on workers, each with its reason in plain words."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, FloatArray
from aggregation_hub.kinds import Preferences
from aggregation_hub.model import Consensus
from aggregation_hub.quality.copying import copying, copying_prefill
from aggregation_hub.quality.pace import getting_worse, too_fast
from aggregation_hub.quality.peers import Peers
from aggregation_hub.quality.skill import MIN_ANSWERS, Skill, measure_skill, weigh_by_skill
from aggregation_hub.quality.votes import Votes
from aggregation_hub.quality.worker_pairs import WorkerPairs
from aggregation_hub.wording import quoted

STATUSES = ("not enough to tell", "ok", "flagged")

_ABOVE_CHANCE = 1.65
"""The standard errors by which a worker must beat chance to be ok."""
_NEAR_CHANCE = 2.33
"""The standard errors above chance within which 99 in 100 guessers stay."""


def flag_workers(
    peers: Peers,
    pairs: WorkerPairs,
    consensus: Consensus[Any],
    reliability: FloatArray,
    seconds: FloatArray,
) -> dict[str, Any]:
    """The columns `status`, `flags` and `reason` of the workers table."""
    annotations = peers.annotations
    weights = weigh_by_skill(peers)
    skill = measure_skill(peers, weights)
    alone = annotations.workers[annotations.offsets[:-1][annotations.answers_per_item == 1]]
    compared = annotations.answers_per_worker - np.bincount(alone, minlength=len(weights))
    enough = compared >= MIN_ANSWERS
    one_label = dict(_one_label(peers, consensus))
    # One label throughout is also no better than chance, and the same as anyone's who does so too.
    varied = np.ones(annotations.worker_count, dtype=bool)
    varied[list(one_label)] = False
    # Where one label dominates, a careful worker among careless peers can be near chance too.
    weak = reliability < np.average(reliability, weights=annotations.answers_per_worker)
    opposite = enough & varied & weak & _is_opposite(skill)
    guessing = enough & varied & weak & ~opposite & _is_guessing(skill)
    findings = {
        "guessing": _against_chance(skill, guessing, "about what guessing would give"),
        "always one label": one_label.items(),
        "opposite": _against_chance(skill, opposite, "well below what guessing would give"),
        "too fast": too_fast(annotations, seconds),
        "copying": copying(peers, pairs.take(varied[pairs.one] & varied[pairs.other]), weights),
        "keeps the prefill": copying_prefill(peers),
        "getting worse": getting_worse(peers),
    }
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for flag, reasons in findings.items():
        for worker, reason in reasons:
            found[worker].setdefault(flag, reason)

    status = (enough & (skill.excess >= _ABOVE_CHANCE * skill.error)).astype(int)
    status[list(found)] = STATUSES.index("flagged")
    positions = np.zeros(annotations.worker_count, dtype=int)
    positions[list(found)] = np.arange(1, len(found) + 1)
    return {
        "status": pd.Index(STATUSES)[status],
        "flags": pd.Index(["", *map(", ".join, found.values())])[positions],
        "reason": pd.Index(["", *(" ".join(each.values()) for each in found.values())])[positions],
    }


def _is_guessing(skill: Skill) -> BoolArray:
    """Near chance, and so far below the typical worker that few answers cannot explain it."""
    near_chance = np.clip(_NEAR_CHANCE * skill.error, skill.typical / 10, 0.36 * skill.typical)
    return np.asarray(skill.excess < np.minimum(near_chance, skill.typical - 2.5 * skill.error))


def _is_opposite(skill: Skill) -> BoolArray:
    return np.asarray(skill.excess < -np.maximum(3 * skill.error, skill.typical / 10))


def _against_chance(skill: Skill, caught: BoolArray, verdict: str) -> Iterator[tuple[int, str]]:
    for worker in np.flatnonzero(caught).tolist():
        agreement, chance = skill.agreement[worker], skill.agreement[worker] - skill.excess[worker]
        yield worker, f"Agreement with the others is {agreement:.0%}, {verdict} ({chance:.0%})."


def _one_label(peers: Peers, consensus: Consensus[Any]) -> Iterator[tuple[int, str]]:
    """Each worker who gives one label nearly always, where the consensus often has another."""
    annotations = peers.annotations
    values, answers = annotations.values, annotations.answers_per_worker
    if isinstance(values, Preferences):
        values = values.mirrored(annotations.columns["swapped"])
    votes = Votes.of(annotations.workers, values)
    favourites = votes.best(votes.counts.astype(float))
    times = votes.counts[favourites]
    suspect = (answers >= MIN_ANSWERS) & (times >= 0.9 * answers)
    if not suspect.any():
        return
    rows = np.flatnonzero(
        (votes.chosen == favourites[annotations.workers]) & suspect[annotations.workers]
    )
    decided = consensus.values.take(annotations.items[rows])
    distance = 1 - annotations.values.take(rows).similarity(decided)
    misses = np.bincount(annotations.workers[rows], distance, annotations.worker_count)
    caught = suspect & (misses >= 5) & (misses >= 3 * (answers - times))
    for worker in np.flatnonzero(caught).tolist():
        label = quoted(values.to_text(votes.values[favourites[worker]]))
        habit = f"Answered {label} on {times[worker]:,} of {answers[worker]:,} items"
        agreement = 1 - misses[worker] / times[worker]
        yield worker, f"{habit}, where agreement with the consensus is {agreement:.0%}."

"""Finds workers who give the same label whatever the item."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.model import Annotations, Values
from aggregation_hub.model.own_labels import joined, trimmed
from aggregation_hub.quality.evidence import Evidence, Part, Votes
from aggregation_hub.quality.workers.findings import MIN_ANSWERS, Findings
from aggregation_hub.wording import quoted

_NEARLY_ALWAYS = 0.9
"""The share of a worker's answers that one label must have. It allows for a few stray clicks."""
_MIN_MISSES = 5
"""Where one label is nearly always right, a careful worker gives it wrongly a few times too."""
_MISSES_PER_OTHER_ANSWER = 3
"""A worker who does look finds a fair part of the items that have another label."""


@dataclass(frozen=True, eq=False)
class _Leads:
    """The only label that can be most of a worker's answers, by Boyer and Moore's majority vote."""

    workers: IntArray
    labels: Values[Any]
    margins: IntArray
    """No less than its count less that of all the worker's other answers."""

    @classmethod
    def of(cls, part: Part) -> Self:
        annotations = part.annotations
        votes = Votes.of(annotations.workers, _as_shown(annotations))
        margins = 2 * votes.counts - annotations.answers_per_worker[votes.groups]
        return cls(votes.groups, votes.values, margins).take(margins > 0)

    def take(self, rows: Any) -> Self:
        return type(self)(self.workers[rows], trimmed(self.labels.take(rows)), self.margins[rows])

    def __add__(self, other: Self) -> Self:
        """Where a worker has two different leads, they cancel out."""
        workers = np.concatenate([self.workers, other.workers])
        votes = Votes.of(workers, joined([self.labels, other.labels]))
        own = votes.sum_by_vote(np.concatenate([self.margins, other.margins]))
        margins = (2 * own - votes.sum_by_group(own)[votes.groups]).astype(np.int64)
        return type(self)(votes.groups, votes.values, margins).take(margins > 0)


def always_one_label(evidence: Evidence) -> Findings:
    """The workers who nearly always give one label, where the consensus often has another."""
    answers, leads = evidence.annotations.answers_per_worker, evidence.parts.sum(_Leads.of)
    own_answers = answers[leads.workers]
    leads = leads.take((own_answers >= MIN_ANSWERS) & (2 * leads.margins > own_answers))
    if not len(leads.workers):
        return

    times, misses = evidence.parts.sum(_count_favourites, leads)
    often_wrong = misses >= np.maximum(_MIN_MISSES, _MISSES_PER_OTHER_ANSWER * (answers - times))
    is_caught = (times >= _NEARLY_ALWAYS * answers) & often_wrong
    caught = leads.take(is_caught[leads.workers])
    for worker, favourite in zip(caught.workers.tolist(), caught.labels, strict=True):
        label = quoted(caught.labels.to_text(favourite))
        habit = f"Answered {label} on {times[worker]:,.0f} of {answers[worker]:,} items"
        agreement = 1 - misses[worker] / times[worker]
        yield worker, f"{habit}, where agreement with the consensus is {agreement:.0%}."


def _count_favourites(part: Part, leads: _Leads) -> tuple[FloatArray, FloatArray]:
    """For each worker, how often they gave their favourite label, and how often it was wrong."""
    annotations = part.annotations
    code_of = {label: code for code, label in enumerate(annotations.values.labels)}
    favourites = np.full(annotations.worker_count, -1)
    favourites[leads.workers] = [code_of.get(label, -1) for label in leads.labels]
    is_favourite = _as_shown(annotations).codes == favourites[annotations.workers]
    misses = (1 - part.votes_against_consensus[part.votes.chosen]) * is_favourite
    return annotations.sum_by_worker(is_favourite), annotations.sum_by_worker(misses)


def _as_shown(annotations: Annotations[Any]) -> Values[Any]:
    """On pairs, the habit is to pick one side of the screen, whichever member is there."""
    values: Values[Any] = annotations.values
    swapped = annotations.columns.get("swapped")
    return values if swapped is None else values.mirrored(swapped)

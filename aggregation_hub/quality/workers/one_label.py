"""Finds workers who give the same label whatever the item."""

from typing import Any

import numpy as np
import scipy

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.model import Annotations, Values
from aggregation_hub.quality.evidence import Evidence, Part, Votes
from aggregation_hub.quality.workers.findings import MIN_ANSWERS, Findings
from aggregation_hub.wording import quoted

_NEARLY_ALWAYS = 0.9
"""The share of a worker's answers that one label must have. It allows for a few stray clicks."""
_MIN_MISSES = 5
"""Where one label is nearly always right, a careful worker gives it wrongly a few times too."""
_MISSES_PER_OTHER_ANSWER = 3
"""A worker who does look finds a fair part of the items that have another label."""


def always_one_label(evidence: Evidence) -> Findings:
    """The workers who nearly always give one label, where the consensus often has another."""
    answers, values = evidence.annotations.answers_per_worker, evidence.annotations.values
    # In the parts where such a label does not lead, it is given no more often than the others are.
    leads = evidence.parts.sum(_leading_labels).tocoo()
    may_be = (answers[leads.row] >= MIN_ANSWERS) & (
        leads.data >= (2 * _NEARLY_ALWAYS - 1) * answers[leads.row]
    )
    if not may_be.any():
        return
    favourites = np.full(len(answers), -1)
    favourites[leads.row[may_be]] = leads.col[may_be]

    times, misses = evidence.parts.sum(_count_favourites, favourites)
    often_wrong = misses >= np.maximum(_MIN_MISSES, _MISSES_PER_OTHER_ANSWER * (answers - times))
    for worker in np.flatnonzero((times >= _NEARLY_ALWAYS * answers) & often_wrong).tolist():
        label = quoted(values.to_text(values.labels[favourites[worker]]))
        habit = f"Answered {label} on {times[worker]:,.0f} of {answers[worker]:,} items"
        agreement = 1 - misses[worker] / times[worker]
        yield worker, f"{habit}, where agreement with the consensus is {agreement:.0%}."


def _leading_labels(part: Part) -> Any:
    """A sparse matrix of workers by labels, with the count of each that is most of a worker's."""
    annotations = part.annotations
    by_worker = Votes.of(annotations.workers, _as_shown(annotations))
    leads = 2 * by_worker.counts > annotations.answers_per_worker[by_worker.groups]
    cells = by_worker.groups[leads], by_worker.values.codes[leads]
    shape = annotations.worker_count, len(annotations.values.labels)
    return scipy.sparse.csr_array((by_worker.counts[leads], cells), shape=shape)


def _count_favourites(part: Part, favourites: IntArray) -> tuple[FloatArray, FloatArray]:
    """For each worker, how often they gave their favourite label, and how often it was wrong."""
    annotations = part.annotations
    is_favourite = _as_shown(annotations).codes == favourites[annotations.workers]
    misses = (1 - part.votes_against_consensus[part.votes.chosen]) * is_favourite
    return annotations.sum_by_worker(is_favourite), annotations.sum_by_worker(misses)


def _as_shown(annotations: Annotations[Any]) -> Values[Any]:
    """On pairs, the habit is to pick one side of the screen, whichever member is there."""
    values: Values[Any] = annotations.values
    swapped = annotations.columns.get("swapped")
    return values if swapped is None else values.mirrored(swapped)

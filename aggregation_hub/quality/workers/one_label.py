"""Finds workers who give the same label whatever the item."""

import numpy as np

from aggregation_hub.quality.evidence import Evidence, Votes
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
    annotations = evidence.annotations
    answers, as_shown = annotations.answers_per_worker, annotations.values
    if "swapped" in annotations.columns:
        # On pairs, the habit is to pick one side of the screen, whichever member is there.
        as_shown = as_shown.mirrored(annotations.columns["swapped"])
    by_worker = Votes.of(annotations.workers, as_shown)
    favourites = by_worker.best(by_worker.counts.astype(float))
    times = by_worker.counts[favourites]
    suspect = (answers >= MIN_ANSWERS) & (times >= _NEARLY_ALWAYS * answers)
    if not suspect.any():
        return

    is_favourite = by_worker.chosen == favourites[annotations.workers]
    distance = 1 - evidence.votes_against_consensus[evidence.votes.chosen]
    misses = annotations.sum_by_worker(distance * is_favourite)
    often_wrong = misses >= np.maximum(_MIN_MISSES, _MISSES_PER_OTHER_ANSWER * (answers - times))
    for worker in np.flatnonzero(suspect & often_wrong).tolist():
        label = quoted(as_shown.to_text(by_worker.values[favourites[worker]]))
        habit = f"Answered {label} on {times[worker]:,} of {answers[worker]:,} items"
        agreement = 1 - misses[worker] / times[worker]
        yield worker, f"{habit}, where agreement with the consensus is {agreement:.0%}."

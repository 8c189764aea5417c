"""The classes that each worker confuses, in words."""

from functools import lru_cache

import numpy as np

from aggregation_hub.quality.evidence import Evidence
from aggregation_hub.wording import quoted

_MIN_TIMES = 3
"""A confusion made once or twice is a slip, not a habit."""
_NAMED_PER_WORKER = 2
"""As many as fit in a table's cell."""


def describe_confusions(evidence: Evidence) -> list[str]:
    """For each worker, their commonest confusions in words, or an empty text."""
    confusions, names = evidence.confusions, evidence.confusions.names
    counts = confusions.counts.tocoo()
    is_habit = counts.data >= _MIN_TIMES
    workers, habits, times = counts.row[is_habit], counts.col[is_habit], counts.data[is_habit]

    order = np.lexsort((habits, -times, workers))
    rank_for_worker = np.arange(len(order)) - np.searchsorted(workers[order], workers[order])
    named = order[rank_for_worker < _NAMED_PER_WORKER]
    rows = np.column_stack([workers, confusions.wanted[habits], confusions.given[habits], times])

    words = [""] * evidence.annotations.worker_count
    for worker, wanted, given, count in rows[named].tolist():
        phrase = f"{_describe(names[wanted], names[given])} ({count:,} times)"
        words[worker] += f"; {phrase}" if words[worker] else phrase
    return words


@lru_cache(maxsize=1024)
def _describe(wanted: str, given: str) -> str:
    """One confusion in words.

    >>> _describe("cat", "dog"), _describe("cat", ""), _describe("", "dog")
    ('says "dog" for "cat"', 'misses "cat"', 'adds "dog"')
    """
    if wanted and given:
        return f"says {quoted(given)} for {quoted(wanted)}"
    return f"misses {quoted(wanted)}" if wanted else f"adds {quoted(given)}"

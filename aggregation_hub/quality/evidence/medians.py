"""Each worker's median, which no sum over parts can give."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import FloatArray
from aggregation_hub.execution import Parts
from aggregation_hub.quality.evidence.part import Part


def median_by_worker(
    parts: Parts[Part], per_answer: Callable[[Part], FloatArray], worker_count: int
) -> FloatArray:
    """The median of each worker's numbers that are not NaN, or NaN if there are none."""
    by_worker = parts.map(_table, per_answer).regroup(_workers)
    return np.asarray(np.fmax.reduce(by_worker.collect(_medians, worker_count)))


def _table(part: Part, per_answer: Callable[[Part], FloatArray]) -> pd.DataFrame:
    columns = {"worker": part.annotations.workers, "number": per_answer(part)}
    return pd.DataFrame(columns, copy=False)


def _workers(table: pd.DataFrame) -> Any:
    return table["worker"].to_numpy()


def _medians(table: pd.DataFrame, worker_count: int) -> FloatArray:
    workers = pd.Categorical.from_codes(_workers(table), pd.RangeIndex(worker_count))
    return np.asarray(table["number"].groupby(pd.Series(workers), observed=False).median())

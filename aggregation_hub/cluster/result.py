"""The outcome of a run whose consensus never was in one process."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from aggregation_hub.errors import InputError
from aggregation_hub.result import RunResult


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClusterResult(RunResult):
    """Has the record and the small tables. `questions` is empty, and `dataset` has no answers."""

    _record: Mapping[str, Any]
    _tables: Mapping[str, pd.DataFrame]

    @cached_property
    def consensus(self) -> pd.DataFrame:
        raise InputError(
            "a cluster's consensus is not gathered. Read consensus.parquet in the sink's folder."
        )

    @cached_property
    def review(self) -> pd.DataFrame:
        raise InputError("a cluster makes no review queue. Sort its consensus by confidence.")

    @cached_property
    def workers(self) -> pd.DataFrame:
        return self._tables["workers"]

    @cached_property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        return self._tables

    @cached_property
    def record(self) -> Mapping[str, Any]:
        return self._record

    def __repr__(self) -> str:
        return f"<RunResult of {self.name}: {', '.join(self.record['questions'])}>"

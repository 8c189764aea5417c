"""The outcome of one question's chain."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.context import Context
from aggregation_hub.kinds import Values
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.plugin import Plugin
from aggregation_hub.quality import estimate_reliability
from aggregation_hub.result.groups import group_tables


@dataclass(frozen=True, eq=False)
class QuestionResult:
    """The answers that were kept, and what was made of them. Statistics are computed on demand."""

    annotations: Annotations[Any]
    consensus: Consensus[Any]
    steps: tuple[Plugin, ...]
    _context: Context
    _groups: IntArray | None = None
    held_out: Consensus[Any] | None = None
    """For each gold item, what the chain decides when that item's gold is hidden from it."""

    @property
    def name(self) -> str:
        return self.annotations.question

    @cached_property
    def reliability(self) -> FloatArray:
        """For each worker, the estimated chance that an answer is right."""
        return estimate_reliability(self.annotations, self.consensus, self._context)

    def _consensus_table(self) -> pd.DataFrame:
        annotations, consensus, pairs = self.annotations, self.consensus, self.annotations.pairs
        columns: dict[str, Any] = {
            "item": annotations.item_ids,
            "label": _plain(consensus.values),
            "confidence": np.minimum(consensus.confidence, 1.0),
            "answers": annotations.answers_per_item,
            "tied": consensus.tied,
        }
        if pairs:
            columns |= {
                "left": pairs.member_ids[pairs.left],
                "right": pairs.member_ids[pairs.right],
            }
        return pd.DataFrame(_extended(columns, consensus.item_columns))

    def _workers_table(self) -> pd.DataFrame:
        columns = {
            "worker": self.annotations.worker_ids,
            "reliability": self.reliability,
            "weight": self.consensus.weights,
            "answers": self.annotations.answers_per_worker,
        }
        return pd.DataFrame(_extended(columns, self.consensus.worker_columns))

    def _other_tables(self) -> dict[str, pd.DataFrame]:
        tables = dict(self.consensus.tables)
        if self._groups is not None:
            tables |= group_tables(self.annotations, self.consensus, self._groups)
        return tables

    def _record(self) -> dict[str, Any]:
        annotations = self.annotations
        return {
            "kind": annotations.kind,
            "counts": {
                "items": annotations.item_count,
                "workers": annotations.worker_count,
                "answers": len(annotations),
                "tied": int(self.consensus.tied.sum()),
            },
            "dropped": dict(annotations.dropped),
            "chain": [{"use": step.name, "with": _options(step)} for step in self.steps],
            "converged": bool(self.consensus.converged),
            "notes": list(self.consensus.notes),
        }


def _plain(values: Values[Any]) -> Any:
    """A column of text, of numbers, or of lists."""
    return pd.Series([values.to_json(label) for label in values.labels]).array.take(values.codes)


def _extended(columns: Mapping[str, Any], more: Mapping[str, Any]) -> dict[str, Any]:
    """Adds a method's columns, under another name where one would replace the host's."""
    taken = {*columns, "question"}
    return {**columns, **{f"method_{name}" if name in taken else name: more[name] for name in more}}


def _options(step: Plugin) -> dict[str, Any]:
    return step.model_dump(
        mode="json", fallback=lambda option: getattr(option, "__name__", repr(option))
    )

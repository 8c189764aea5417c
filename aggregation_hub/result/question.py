"""The outcome of one question's chain."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import TEXT_DTYPE, FloatArray, IntArray
from aggregation_hub.model import Annotations, Consensus, Pairs
from aggregation_hub.model.review import ITEM_STATUSES, ReviewState
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.roles import Plugin
from aggregation_hub.quality import REASONS, Assessment, Evidence
from aggregation_hub.result.groups import group_tables
from aggregation_hub.result.probabilities import probabilities_table
from aggregation_hub.result.tables import extended, label_column, renamed

_HOST_TABLES = (
    "review",
    "label_next",
    "comments",
    "agreement",
    "worker_pairs",
    "confusions",
    "models",
    "model_bias",
    "label_shares",
)


@dataclass(frozen=True, eq=False)
class QuestionResult:
    """The answers that were kept, and what was made of them. Statistics are computed on demand.

    On a cluster, the answers stay there: `annotations` has the items, the workers and the gold.
    """

    annotations: Annotations[Any]
    consensus: Consensus[Any]
    steps: tuple[Plugin, ...]
    _context: Context
    _groups: IntArray | None = None
    held_out: Consensus[Any] | None = None
    """For each gold item, what the chain decides when that item's gold is hidden from it."""
    _review: ReviewState = field(default_factory=ReviewState)
    _raw_confidence: FloatArray | None = None

    @property
    def name(self) -> str:
        return self.annotations.question

    @property
    def reliability(self) -> FloatArray:
        """For each worker, the estimated chance that an answer is right."""
        return self._assessment.reliability.value

    @cached_property
    def statuses(self) -> "pd.Series[str]":
        """Each item's `item_status` by its id, in the order of the consensus table.

        The items of `annotations` come first, and then those that have a decision but no vote.
        """
        codes = self._assessment.triage.statuses
        unvoted = pd.Index(self._unvoted["item"], dtype=TEXT_DTYPE)
        codes = np.append(codes, np.full(len(unvoted), ITEM_STATUSES.index("decided")))
        statuses = pd.Index(ITEM_STATUSES, dtype=TEXT_DTYPE)[codes]
        return pd.Series(statuses, self.annotations.item_ids.append(unvoted), name="item_status")

    @cached_property
    def probabilities(self) -> pd.DataFrame | None:
        """Soft labels: a row per item and a column per class. None if the labels are no classes."""
        return probabilities_table(self.annotations, self.consensus, self._review.decisions)

    @cached_property
    def _assessment(self) -> Assessment:
        evidence = Evidence(
            self.annotations,
            self.consensus,
            self.held_out,
            self._context.executor,
            self._review,
            self._raw_confidence,
        )
        return Assessment(evidence)

    def _consensus_table(self) -> pd.DataFrame:
        table = _item_rows(self.annotations, self.consensus)
        return pd.concat([table, self._unvoted], ignore_index=True) if len(self._unvoted) else table

    @cached_property
    def _unvoted(self) -> pd.DataFrame:
        """The rows of the consensus table for items that have a decision, but no vote."""
        if (decisions := self._review.decisions) is None:
            return pd.DataFrame({"item": []})
        rows = ~decisions.item_ids.isin(self.annotations.item_ids)
        columns = {
            "item": decisions.item_ids[rows],
            "label": label_column(decisions.values.take(rows)),
            "confidence": 1.0,
            "answers": 0,
            "tied": False,
        }
        return pd.DataFrame(columns | _members(decisions.pairs and decisions.pairs.take(rows)))

    @cached_property
    def _workers_table(self) -> pd.DataFrame:
        columns = {
            "worker": self.annotations.worker_ids,
            "reliability": self.reliability,
            "weight": self.consensus.weights,
            "answers": self.annotations.answers_per_worker,
            **self._assessment.worker_columns,
        }
        return pd.DataFrame(extended(columns, self.consensus.worker_columns))

    def _review_table(self) -> pd.DataFrame:
        annotations, review = self.annotations, self._assessment.review
        return pd.DataFrame(
            {
                "item": annotations.item_ids[review.items],
                "reason": pd.Index(REASONS)[review.reasons],
                "doubt": review.doubt,
                "label": label_column(self.consensus.values.take(review.items)),
                "alternative": review.alternatives,
                "confidence": np.minimum(self.consensus.confidence[review.items], 1.0),
                "answers": annotations.answers_per_item[review.items],
            }
        )

    @cached_property
    def _method_tables(self) -> dict[str, pd.DataFrame]:
        tables = renamed(self.consensus.tables, _HOST_TABLES)
        if self._groups is not None:
            tables |= group_tables(self.annotations, self.consensus, self._groups)
        return tables

    @cached_property
    def _record(self) -> dict[str, Any]:
        """This question's part of `run.json`."""
        return {
            "kind": self.annotations.kind,
            "counts": {
                "items": self.annotations.item_count,
                "workers": self.annotations.worker_count,
                "answers": len(self.annotations),
                "tied": int(np.count_nonzero(self.consensus.tied)),
            },
            "dropped": dict(self.annotations.dropped),
            "chain": [{"use": step.name, "with": _options(step)} for step in self.steps],
            "converged": bool(self.consensus.converged),
            "notes": list(self.consensus.notes),
            "quality": self._quality(),
        }

    def _quality(self) -> dict[str, Any]:
        counts = self.statuses.value_counts()
        progress = {status: int(counts.get(status, 0)) for status in ITEM_STATUSES}
        return self._assessment.figures() | {"progress": progress}


def _item_rows(annotations: Annotations[Any], consensus: Consensus[Any]) -> pd.DataFrame:
    columns: dict[str, Any] = {
        "item": annotations.item_ids,
        "label": label_column(consensus.values),
        "confidence": np.minimum(consensus.confidence, 1.0),
        "answers": annotations.answers_per_item,
        "tied": consensus.tied,
    }
    return pd.DataFrame(extended(columns | _members(annotations.pairs), consensus.item_columns))


def _members(pairs: Pairs | None) -> dict[str, Any]:
    if pairs is None:
        return {}
    return {"left": pairs.member_ids[pairs.left], "right": pairs.member_ids[pairs.right]}


def _options(step: Plugin) -> dict[str, Any]:
    return step.model_dump(
        mode="json", fallback=lambda option: getattr(option, "__name__", repr(option))
    )

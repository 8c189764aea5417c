"""The outcome of one question's chain."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.roles import Plugin
from aggregation_hub.quality import Assessment
from aggregation_hub.quality.review import REASONS
from aggregation_hub.result.groups import group_tables
from aggregation_hub.result.record import Counts, question_record
from aggregation_hub.result.tables import extended, label_column, renamed

_HOST_TABLES = ("review", "label_next", "agreement", "worker_pairs", "confusions", "models")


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

    @property
    def reliability(self) -> FloatArray:
        """For each worker, the estimated chance that an answer is right."""
        return self._assessment.reliability.value

    @cached_property
    def _assessment(self) -> Assessment:
        return Assessment(self.annotations, self.consensus, self.held_out, self._context)

    def _consensus_table(self) -> pd.DataFrame:
        annotations, consensus, pairs = self.annotations, self.consensus, self.annotations.pairs
        columns: dict[str, Any] = {
            "item": annotations.item_ids,
            "label": label_column(consensus.values),
            "confidence": np.minimum(consensus.confidence, 1.0),
            "answers": annotations.answers_per_item,
            "tied": consensus.tied,
        }
        if pairs:
            columns |= {
                "left": pairs.member_ids[pairs.left],
                "right": pairs.member_ids[pairs.right],
            }
        return pd.DataFrame(extended(columns, consensus.item_columns))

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
        positions, codes = pd.factorize(review.alternatives)
        labels, to_text = annotations.values.labels, annotations.values.to_text
        alternatives = [to_text(labels[code]) if code >= 0 else "" for code in codes]
        return pd.DataFrame(
            {
                "item": annotations.item_ids[review.items],
                "reason": pd.Index(REASONS)[review.reasons],
                "doubt": review.doubt,
                "label": label_column(self.consensus.values.take(review.items)),
                "alternative": pd.Index(alternatives, dtype="str")[positions],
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

    def _record(self) -> dict[str, Any]:
        annotations = self.annotations
        record = question_record(
            self.consensus,
            self.steps,
            counts=Counts(annotations.item_count, annotations.worker_count, len(annotations)),
            tied=int(self.consensus.tied.sum()),
            dropped=annotations.dropped,
        )
        return record | {"quality": self._assessment.figures()}

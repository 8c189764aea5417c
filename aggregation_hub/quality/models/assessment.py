"""All the statistics on one question's models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from aggregation_hub.model import Annotations
from aggregation_hub.quality.evidence import Evidence
from aggregation_hub.quality.models.alt_test import alt_test_table
from aggregation_hub.quality.models.comparison import Comparison
from aggregation_hub.quality.models.scores import models_table
from aggregation_hub.quality.models.shares import MIN_SAMPLE, Shares

_MODELS_IN_WORDS = 10


@dataclass(frozen=True, eq=False)
class ModelAssessment:
    """How the models that vote, and those that are only scored, compare with the people."""

    comparisons: Sequence[Comparison]

    @classmethod
    def of(cls, evidence: Evidence, predictions: Sequence[Annotations[Any]]) -> Self | None:
        """None if the question has no models. `predictions` may be for any question."""
        annotations = evidence.annotations
        groups = [each for each in predictions if each.question == annotations.question]
        if annotations.is_model.any():
            groups.insert(0, annotations.keep(annotations.is_model[annotations.workers], "people"))
        comparisons = [Comparison(evidence, models) for models in groups if len(models)]
        return cls(comparisons) if comparisons else None

    @cached_property
    def models(self) -> pd.DataFrame:
        return pd.concat(map(_scores_and_test, self.comparisons), ignore_index=True)

    @cached_property
    def label_shares(self) -> pd.DataFrame:
        """From the models that vote, if any do."""
        return Shares(self.comparisons[0]).shares_table()

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables by name, without those that would be empty."""
        biases = pd.concat([Shares(each).bias_table() for each in self.comparisons])
        tables = {"models": self.models, "model_bias": biases, "label_shares": self.label_shares}
        return {name: table for name, table in tables.items() if len(table)}

    def findings(self) -> Iterator[str]:
        """Sentences for the summary and `run.json`."""
        best = self.models.sort_values("agreement", ascending=False, kind="stable")
        by_verdict = best.head(_MODELS_IN_WORDS).groupby("verdict", sort=False)["model"]
        for verdict, models in by_verdict:
            yield f"Can {' or '.join(models)} replace an annotator? {verdict}"
        if self.label_shares["share"].isna().any():
            yield (
                f"The labels' shares in the whole set need {MIN_SAMPLE} or more items that people "
                "labelled and that were picked at random. Add gold, or an audit (--audit)."
            )


def _scores_and_test(comparison: Comparison) -> pd.DataFrame:
    evidence = comparison.evidence
    scores = models_table(evidence.annotations, comparison.peoples_consensus, comparison.models)
    return scores.join(alt_test_table(comparison, evidence.review.policy.epsilon))

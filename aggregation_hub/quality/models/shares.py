"""How common each class is: by each model against the people, and in the whole set."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy

from aggregation_hub.arrays import TEXT_DTYPE, BoolArray, FloatArray
from aggregation_hub.model import Annotations, Gold, Values
from aggregation_hub.quality.intervals import Estimate, margin_of_error, ratio, share_of
from aggregation_hub.quality.models.comparison import Comparison

MIN_SAMPLE = 10
"""With fewer items that both people and models labelled, not even a variance can be estimated."""
_MAX_CLASSES = 50
"""Only the commonest classes are listed."""
_NOT_RANDOM = 4
"""People's items that differ from the rest by this many standard errors are no random sample."""
_Z = 1.959964


@dataclass(frozen=True, eq=False)
class Shares:
    """Each table here has a row for each of the comparison's items, and a column for each class."""

    comparison: Comparison

    @cached_property
    def classes(self) -> list[str]:
        annotations, uses = self.comparison.evidence.annotations, dict[str, int]()
        for values in (self.comparison.people.values, self.comparison.models.values):
            for code, count in zip(*np.unique(values.codes, return_counts=True), strict=True):
                for name in values.classes(values.labels[code]):
                    uses[name] = uses.get(name, 0) + count
        for label in annotations.known.values:
            uses |= {name: 1 for name in annotations.values.classes(label) if name not in uses}
        return sorted(sorted(uses, key=lambda name: (-uses[name], name))[:_MAX_CLASSES])

    def bias_table(self) -> pd.DataFrame:
        """For each model and class, how much more often it gives the class than people do."""
        comparison, tables = self.comparison, []
        models, items = comparison.models, comparison.items_of(comparison.models)
        by_people, is_labelled = self._by_people(comparison.evidence.annotations.known)
        for code, model in enumerate(models.worker_ids):
            rows = np.flatnonzero((models.workers == code) & is_labelled[items])
            if len(rows) < 2 or not self.classes:
                continue
            own, theirs = self._uses(models.values.take(rows)), by_people[items[rows]]
            bias, spread = (own - theirs).mean(axis=0), (own - theirs).std(axis=0, ddof=1)
            margin = margin_of_error(spread / np.sqrt(len(rows)), np.full(len(bias), len(rows)))
            columns = {
                "model_share": own.mean(axis=0),
                "people_share": theirs.mean(axis=0),
                "bias": bias,
                "low": bias - margin,
                "high": bias + margin,
                "items": len(rows),
            }
            tables.append(pd.DataFrame({"model": model, "label": self._names, **columns}))
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def shares_table(self) -> pd.DataFrame:
        """Each class's share of the answers that people would give to all items, by PPI++.

        It takes a random sample: the people's items and the gold or, failing that, the gold alone.
        """
        comparison, gold = self.comparison, self.comparison.evidence.annotations.gold
        by_models, has_models = self._mean_uses(comparison.models)
        by_people, is_labelled = self._by_people(gold)
        sample = is_labelled & has_models
        if not self._is_random(by_models[has_models], sample[has_models]):
            sample = has_models & np.isin(np.arange(len(sample)), gold.items)
        estimate = Estimate(*np.full((3, len(self.classes)), np.nan))
        if sample.sum() >= MIN_SAMPLE:
            rest, without_models = has_models & ~sample, ~has_models
            share, variance = ppi(by_people[sample], by_models[sample], by_models[rest])
            weight = has_models.mean()
            share = weight * share + by_people[without_models].sum(axis=0) / len(has_models)
            estimate = _interval(share.clip(0, 1), weight**2 * variance, int(sample.sum()))
        return pd.DataFrame(
            {
                "label": self._names,
                "share": estimate.value,
                "low": estimate.low,
                "high": estimate.high,
                "models_share": by_models[has_models].mean(axis=0),
                "sample": int(sample.sum()),
                "items": len(has_models),
            }
        )

    def _is_random(self, by_models: FloatArray, sample: BoolArray) -> bool:
        """Whether nothing shows that the people's items were picked for what the models said."""
        count, evidence = int(sample.sum()), self.comparison.evidence
        if count in (0, len(sample)):
            return True
        if evidence.review.policy.max_answers and evidence.annotations.is_model.any():
            return False
        traits = np.column_stack([by_models, (by_models**2).sum(axis=1)])
        # One item's worth of difference is forgiven, as a rare class is far from normal.
        difference = np.abs(traits[sample].mean(axis=0) - traits.mean(axis=0)) - 1 / count
        standard_error = traits.std(axis=0) * np.sqrt(1 / count - 1 / len(sample))
        return bool((difference <= _NOT_RANDOM * standard_error).all())

    @property
    def _names(self) -> "pd.Index[str]":
        return pd.Index(self.classes, dtype=TEXT_DTYPE)

    def _uses(self, values: Values[Any]) -> FloatArray:
        """Rows by classes: 1 where the label uses the class."""
        return np.asarray(self._uses_by_label(values)[values.codes])

    def _uses_by_label(self, values: Values[Any]) -> FloatArray:
        used = [set(values.classes(label)) for label in values.labels]
        table = np.array([[name in each for name in self.classes] for each in used], dtype=float)
        return table.reshape(len(used), len(self.classes))

    def _mean_uses(self, answers: Annotations[Any]) -> tuple[FloatArray, BoolArray]:
        """The share of each item's answers that use each class, and which items have answers."""
        items = self.comparison.items_of(answers)
        shape = len(self.comparison.item_ids), len(answers.values.labels)
        votes = scipy.sparse.csr_array((np.ones(len(items)), (items, answers.values.codes)), shape)
        counts = np.bincount(items, minlength=shape[0])
        sums = votes @ self._uses_by_label(answers.values)
        return sums / np.maximum(counts, 1)[:, None], counts > 0

    def _by_people(self, known: Gold[Any]) -> tuple[FloatArray, BoolArray]:
        """`_mean_uses` for the people, with these known labels in place of their answers."""
        shares, is_labelled = self._mean_uses(self.comparison.people)
        shares[known.items], is_labelled[known.items] = self._uses(known.values), True
        return shares, is_labelled


def ppi(truth: FloatArray, guess: FloatArray, rest: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each column's mean and its variance, by PPI++ (Angelopoulos, Duchi and Zrnic, 2023).

    `truth` and `guess` are of a random sample, and `rest` has the guesses for all other items. The
    guesses get the weight that makes the variance least, which is 0 if they tell nothing.
    """
    count = len(truth)
    if not len(rest):
        return truth.mean(axis=0), truth.var(axis=0, ddof=1) / count
    covariance = ((truth - truth.mean(axis=0)) * (guess - guess.mean(axis=0))).mean(axis=0)
    spread = np.concatenate([guess, rest]).var(axis=0, ddof=1)
    weight = np.nan_to_num(ratio(covariance, (1 + count / len(rest)) * spread)).clip(0, 1)
    errors = truth - weight * guess
    variance = errors.var(axis=0, ddof=1) / count + weight**2 * spread / len(rest)
    return weight * rest.mean(axis=0) + errors.mean(axis=0), variance


def _interval(share: FloatArray, variance: FloatArray, count: int) -> Estimate:
    """Wilson's interval for as many items as would give this variance, widened by Student's t.

    Unlike the share plus or minus a margin, it does not vanish for a class that the sample lacks.
    """
    margin = margin_of_error(np.sqrt(variance), np.full(len(share), count))
    worth = ratio(share * (1 - share), (margin / _Z) ** 2)
    return share_of(share, np.where(worth > 0, worth, count))

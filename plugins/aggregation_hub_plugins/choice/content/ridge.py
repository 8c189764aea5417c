"""Ridge regression that scores each item as if it had been left out (Rifkin and Lippert, 2007)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from aggregation_hub import FloatArray
from aggregation_hub.provisional import Content
from aggregation_hub_plugins.choice.content.features import MAX_CELLS, features_of

_PENALTIES = np.array([0.1, 0.3, 1, 3, 10, 30], dtype=np.float32)
"""The strengths of regularisation to choose from, for features with a total variance of 1."""
_NEGLIGIBLE = 1e-3
"""A component with less variance than this, of 1 for each item, is rounding error."""


class Scores(NamedTuple):
    """What the content of each item says, learned from the other items alone."""

    by_label: FloatArray
    """Items by labels, with a standard deviation of 1."""
    z: float
    """By how many standard errors the scores fit the targets better than chance."""


@dataclass(frozen=True, eq=False)
class Ridge:
    """The principal components of the items' features, which serve any targets and penalty."""

    components: FloatArray
    """Items by components. The columns are orthonormal, the weightiest first."""
    variances: FloatArray
    """Each component's sum of squares, if that of all the features is 1 for each item."""

    @classmethod
    def of(cls, features: Any) -> Self:
        """Decomposes the products of the rows or of the columns, whichever are fewer."""
        from scipy.linalg import eigh
        from sklearn.utils.extmath import safe_sparse_dot

        count, width = features.shape
        mean = np.asarray(features.mean(axis=0, dtype=float)).ravel()
        if count <= width:
            products = safe_sparse_dot(features, features.T, dense_output=True)
            offsets = features @ mean - mean @ mean / 2
            products -= offsets[:, None] + offsets
        else:
            products = safe_sparse_dot(features.T, features, dense_output=True)
            products -= count * np.outer(mean, mean)
        unit = max(np.trace(products) / count, _NEGLIGIBLE)
        squares, vectors = eigh(products, driver="evd", overwrite_a=True)
        kept = np.flatnonzero(squares > _NEGLIGIBLE * unit)[::-1][: MAX_CELLS // count]
        squares, vectors = squares[kept], vectors[:, kept]
        if count > width:
            rotation = vectors / np.sqrt(squares)
            vectors = features @ rotation
            vectors -= mean @ rotation
        return cls(vectors, squares / unit)

    def leading(self, count: int) -> FloatArray:
        """Each item's coordinates on the first components."""
        return self.components[:, :count] * np.sqrt(self.variances[:count])

    def held_out_scores(self, targets: FloatArray) -> Scores:
        """The scores for a table of items by labels, with the penalty that predicts it best."""
        centred = targets - targets.mean(axis=0)
        projected = self.components.T @ centred.astype(np.float32)
        candidates = (
            _left_out(centred, self.components @ (shrinkage[:, None] * projected), leverage)
            for shrinkage, leverage in zip(self._shrinkages, self._leverages, strict=True)
        )
        best = max(candidates, key=lambda scores: np.vdot(scores, centred))
        fit = (best * centred).sum(axis=1)
        # Each pair of items enters the sum twice, once in the score of each.
        standard_error = np.sqrt(2 * fit @ fit)
        return Scores(best, float(fit.sum() / standard_error) if standard_error else 0.0)

    @cached_property
    def _shrinkages(self) -> FloatArray:
        return self.variances / (self.variances + _PENALTIES[:, None])

    @cached_property
    def _leverages(self) -> list[FloatArray]:
        """For each penalty, the share that each item's own target has in its fitted value."""
        components, of_the_mean = self.components, 1 / len(self.components)
        return [
            np.einsum("ij,ij,j->i", components, components, shrinkage) + of_the_mean
            for shrinkage in self._shrinkages
        ]


def _left_out(targets: FloatArray, fitted: FloatArray, leverage: FloatArray) -> FloatArray:
    """What would be fitted to each item without it, less the mean of the others, standardised."""
    predicted = targets - (targets - fitted) / (1 - leverage[:, None])
    scores = predicted + targets / (len(targets) - 1)
    spread = scores.std()
    return np.asarray(scores / spread if spread > _NEGLIGIBLE**2 else np.zeros_like(scores))


_latest: WeakKeyDictionary[Content, dict[object, Ridge]] = WeakKeyDictionary()


def ridge_for(content: Content, items: "pd.Index[str]", embeddings: str | None) -> Ridge:
    """The regression on these items' content.

    The host runs a method again for each fold of the gold, so the latest question's is kept.
    """
    if content not in _latest:
        _latest.clear()
    known = _latest.setdefault(content, {})
    key = embeddings, pd.util.hash_array(items.to_numpy()).tobytes()
    if key not in known:
        known[key] = Ridge.of(features_of(content, items, embeddings))
    return known[key]

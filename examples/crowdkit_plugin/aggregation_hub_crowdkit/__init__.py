"""Crowd-Kit's GLAD and MACE, as aggregators.

The hub imports every plugin at each start, so Crowd-Kit is only imported once a method runs.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from aggregation_hub import (
    Aggregator,
    Annotations,
    Choices,
    Consensus,
    Context,
    FloatArray,
    hookimpl,
)


class Fit(NamedTuple):
    """What Crowd-Kit found, indexed by the codes that it was given."""

    probabilities: pd.DataFrame
    weights: "pd.Series[float]"
    item_columns: dict[str, "pd.Series[float]"]


class CrowdKitAggregator(Aggregator[Choices]):
    """Translates between the hub's arrays and Crowd-Kit's tables."""

    @abstractmethod
    def fit(self, table: pd.DataFrame, context: Context) -> Fit:
        """Fits the model to a table of `task`, `worker` and `label`, with two labels or more."""

    def aggregate(self, annotations: Annotations[Choices], context: Context) -> Consensus[Choices]:
        # MACE numbers ids by first appearance in one place, and sorts them in another. These
        # codes make the two orders the same.
        workers, worker_of_code = pd.factorize(annotations.workers)
        labels, label_of_code = pd.factorize(annotations.values.codes)
        probabilities = np.zeros((annotations.item_count, len(annotations.values.labels)))
        weights = np.ones(annotations.worker_count)
        if len(label_of_code) == 1:
            probabilities[:, label_of_code] = 1
            return Consensus.from_probabilities(annotations, probabilities, weights)
        table = pd.DataFrame({"task": annotations.items, "worker": workers, "label": labels})
        fit = self.fit(table, context)
        probabilities[:, label_of_code] = _in_order(fit.probabilities.sort_index(axis="columns"))
        weights[worker_of_code] = _in_order(fit.weights)
        columns = {name: _in_order(column) for name, column in fit.item_columns.items()}
        return Consensus.from_probabilities(
            annotations, probabilities, weights, item_columns=columns
        )


class Glad(CrowdKitAggregator):
    """GLAD (Whitehill et al., 2009): workers differ in ability, and items in difficulty.

    A worker's weight is their ability, alpha. The column `difficulty` is the paper's 1 / beta.
    """

    name = "glad"

    max_iterations: PositiveInt = 100
    """The most EM steps to take."""

    def fit(self, table: pd.DataFrame, context: Context) -> Fit:
        from crowdkit.aggregation import GLAD

        model = GLAD(n_iter=self.max_iterations).fit(table)
        return Fit(model.probas_, model.alphas_, {"difficulty": np.exp(-model.betas_)})


class Mace(CrowdKitAggregator):
    """MACE (Hovy et al., 2013): on each item, a worker either knows the label or spams.

    A worker's weight is their competence, the chance that they know.
    """

    name = "mace"

    iterations: PositiveInt = 50
    """How many variational steps to take."""

    def fit(self, table: pd.DataFrame, context: Context) -> Fit:
        from crowdkit.aggregation import MACE

        # Crowd-Kit seeds every restart alike, so more than one would find nothing new.
        model = MACE(n_restarts=1, n_iter=self.iterations, random_state=context.seed).fit(table)
        return Fit(model.probas_, pd.Series(model.spamming_[:, 1]), {})


def _in_order(by_code: "pd.DataFrame | pd.Series[float]") -> FloatArray:
    return by_code.sort_index().to_numpy()


@hookimpl
def register_aggregators() -> list[type[Aggregator[Choices]]]:
    return [Glad, Mace]

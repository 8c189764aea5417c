"""Stacking (Wolpert, 1992): a logistic regression from the models' answers to the people's label.

With nothing to learn from, all of an item's models together count as one fair worker. Only
people's labels can raise that, so the models' agreement with each other proves nothing.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from aggregation_hub import Annotations, Choices, FloatArray, IntArray
from aggregation_hub_plugins.choice.posterior import softmax

_UNCHECKED_ODDS = 3
"""Unchecked models that agree are taken to be right three times in four."""

# The standard deviations of the Gaussian priors, in logits.
_SHARED_WEIGHT_SPREAD = 2.0
_OWN_WEIGHT_SPREAD = 6.0
"""Wide, since a model casts only its share of one vote, and may deserve all of it."""
_BIAS_SPREAD = 1.0
_SHARED_CONFUSION_SPREAD = 1.0
_OWN_CONFUSION_SPREAD = 0.5
_CONTENT_SPREAD = 1.5

_MAX_CONFUSIONS = 250_000
"""Beyond this many pairs of labels over all models, only weights and biases are learned."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """What the regression knows of some items, in sparse tables."""

    votes: Any
    """A row for each item and label, and a column for each model: its share of the item's vote."""
    features: Any
    """A row for each item, with each column scaled by the spread of its prior."""
    label_count: int

    @classmethod
    def of(cls, annotations: Annotations[Choices], content: FloatArray | None = None) -> Self:
        """The inputs of all items. `content` has a row of coordinates for each."""
        from scipy import sparse

        rows = annotations.is_model[annotations.workers]
        items, given = annotations.items[rows], annotations.values.codes[rows]
        models = (np.cumsum(annotations.is_model) - 1)[annotations.workers[rows]]
        shares = 1 / annotations.models_per_item[items]
        count, width = annotations.item_count, len(annotations.values.labels)
        model_count = int(annotations.is_model.sum())

        def by_item(values: FloatArray, columns: IntArray, column_count: int) -> Any:
            return sparse.csr_array((values, (items, columns)), shape=(count, column_count))

        features = [sparse.csr_array(np.full((count, 1), _BIAS_SPREAD))]
        if model_count * width**2 <= _MAX_CONFUSIONS:
            own = by_item(np.sqrt(shares), models * width + given, model_count * width)
            features.append(_SHARED_CONFUSION_SPREAD * by_item(shares, given, width))
            features.append(_OWN_CONFUSION_SPREAD * own)
        if content is not None:
            features.append(sparse.csr_array(_CONTENT_SPREAD * content))
        votes = sparse.csr_array(
            (shares, (items * width + given, models)), shape=(count * width, model_count)
        )
        return cls(votes, sparse.hstack(features, format="csr"), width)

    def take(self, items: IntArray) -> Self:
        cells = (items[:, None] * self.label_count + np.arange(self.label_count)).ravel()
        return type(self)(self.votes[cells], self.features[items], self.label_count)


@dataclass(frozen=True, eq=False)
class Stack:
    """A fitted regression."""

    weights: FloatArray
    """For each model, what its share of the vote adds to the logit of the label that it gave."""
    coefficients: FloatArray
    """Features by labels."""

    @classmethod
    def fit(cls, inputs: Inputs, targets: FloatArray) -> "Stack":
        """The likeliest regression, given the chance of each label for each item of `inputs`."""
        from scipy.optimize import minimize

        model_count, width = inputs.votes.shape[1], inputs.label_count
        unchecked = np.log(_UNCHECKED_ODDS * (width - 1))

        # Each parameter is in units of its prior's spread, so that the priors are all alike.
        def stack_of(parameters: FloatArray) -> "Stack":
            shared, own, coefficients = np.split(parameters, [1, 1 + model_count])
            weights = unchecked + _SHARED_WEIGHT_SPREAD * shared + _OWN_WEIGHT_SPREAD * own
            return cls(weights, coefficients.reshape(-1, width))

        def loss_and_gradient(parameters: FloatArray) -> tuple[float, FloatArray]:
            predicted = stack_of(parameters).predict(inputs)
            excess = predicted - targets
            by_weight = inputs.votes.T @ excess.ravel()
            gradient = [
                [_SHARED_WEIGHT_SPREAD * by_weight.sum()],
                _OWN_WEIGHT_SPREAD * by_weight,
                (inputs.features.T @ excess).ravel(),
            ]
            loss = parameters @ parameters / 2 - (targets * np.log(predicted)).sum()
            return loss, np.concatenate(gradient) + parameters

        start = np.zeros(1 + model_count + inputs.features.shape[1] * width)
        if not len(targets):
            return stack_of(start)
        return stack_of(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x)

    def predict(self, inputs: Inputs) -> FloatArray:
        """Items by labels: the chance that people would give each."""
        from_votes = (inputs.votes @ self.weights).reshape(-1, inputs.label_count)
        return softmax(from_votes + inputs.features @ self.coefficients)

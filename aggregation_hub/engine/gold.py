"""What the host does with gold, whatever the method."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.model import Annotations, Consensus, Gold
from aggregation_hub.model.annotations import V
from aggregation_hub.plugins.context import Context
from aggregation_hub.wording import counted

FOLDS = 5
MIN_GOLD_TO_CALIBRATE = 20


def pin_gold(consensus: Consensus[V], gold: Gold[V]) -> Consensus[V]:
    """Gives each gold item its gold label, with full confidence."""
    if not len(gold):
        return consensus
    both = consensus.values.concatenate([consensus.values, gold.values])
    codes = both.codes[: -len(gold)].copy()
    codes[gold.items] = both.codes[-len(gold) :]
    confidence, tied = consensus.confidence.copy(), consensus.tied.copy()
    confidence[gold.items], tied[gold.items] = 1.0, False
    probabilities = None
    if consensus.probabilities is not None and both.labels == consensus.values.labels:
        probabilities = consensus.probabilities.copy()
        probabilities[gold.items] = 0.0
        probabilities[gold.items, codes[gold.items]] = 1.0
    return replace(
        consensus,
        values=both.with_codes(codes),
        confidence=confidence,
        tied=tied,
        probabilities=probabilities,
    )


def cross_validate(
    decide: Callable[[Annotations[V]], Consensus[V]], annotations: Annotations[V], context: Context
) -> Consensus[V]:
    """For each gold item, what is decided when its fold's gold is hidden and the rest is shown."""
    gold = annotations.gold
    folds = context.random().permutation(len(gold)) % FOLDS
    count, parts = int(folds.max()) + 1, []
    for fold in range(count):
        context.progress("Checking against gold", fold, count)
        consensus = decide(replace(annotations, gold=gold.take(folds != fold)))
        part = consensus.take(gold.items[folds == fold])
        parts.append(Consensus(part.values, part.confidence, part.tied, part.weights))
    context.progress("Checking against gold", count, count)
    return Consensus.concatenate(parts).take(np.argsort(np.argsort(folds, kind="stable")))


def calibrate(consensus: Consensus[V], held_out: Consensus[V], gold: Gold[V]) -> Consensus[V]:
    """Bends the confidence toward how often held-out labels of that confidence were right.

    The curve never falls, so labels and their order by confidence stay. It starts as the identity,
    and moves only as far as the gold gives reason to.
    """
    if len(gold) < MIN_GOLD_TO_CALIBRATE:
        return consensus
    curve = _fit_curve(_terms(held_out.confidence), gold.values.similarity(held_out.values))
    confidence = 1 / (1 + np.exp(-_terms(consensus.confidence) @ curve))
    probabilities = consensus.probabilities
    if probabilities is not None and len(consensus.values.labels) > 1:
        chosen = np.arange(len(confidence)), consensus.values.codes
        others = probabilities + 1e-12
        others[chosen] = 0
        others /= others.sum(axis=1, keepdims=True)
        level_with_next = others.max(axis=1) / (1 + others.max(axis=1))
        confidence = np.where(
            consensus.tied, level_with_next, np.maximum(confidence, level_with_next)
        )
        probabilities = others * (1 - confidence[:, None])
        probabilities[chosen] = confidence
    note = f"The confidence is calibrated on the gold of {counted(len(gold), 'item')}."
    return replace(
        consensus,
        confidence=confidence,
        probabilities=probabilities,
        notes=(*consensus.notes, note),
    )


def _terms(confidence: FloatArray) -> FloatArray:
    """Platt's two terms, and a third that can flatten near-certainty without the rest."""
    confidence = confidence.clip(1e-6, 1 - 1e-6)
    logit = np.log(confidence / (1 - confidence))
    return np.column_stack([np.ones_like(logit), logit, np.arcsinh(logit)])


def _fit_curve(terms: FloatArray, right: FloatArray) -> FloatArray:
    from scipy.optimize import minimize

    identity, firmness = np.array([0.0, 1.0, 0.0]), np.array([4.0, 2.0, 2.0])

    def loss(curve: FloatArray) -> tuple[float, FloatArray]:
        logit, pull = terms @ curve, firmness * (curve - identity)
        value = (np.logaddexp(0, logit) - right * logit).sum() + pull @ (curve - identity) / 2
        return float(value), terms.T @ ((1 + np.tanh(logit / 2)) / 2 - right) + pull

    return np.asarray(minimize(loss, identity, jac=True, bounds=[(-8, 8), (0.01, 4), (0, 4)]).x)

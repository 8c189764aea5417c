"""What the host does with gold, whatever the method."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.model import Annotations, Consensus, Gold
from aggregation_hub.model.annotations import V
from aggregation_hub.plugins.context import Context
from aggregation_hub.quality import MIN_TO_CALIBRATE, Calibration
from aggregation_hub.wording import counted

FOLDS = 5
"""The usual number: each fold's run still sees four fifths of the gold."""
_NEVER_ZERO = 1e-12
"""Lets the other labels share what a label that had all the probability gives up."""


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
    """Bends the confidence toward how often held-out labels of that confidence were right."""
    if len(gold) < MIN_TO_CALIBRATE:
        return consensus
    curve = Calibration.fit(held_out.confidence, gold.values.similarity(held_out.values))
    confidence, probabilities = curve(consensus.confidence), consensus.probabilities
    if probabilities is not None and len(consensus.values.labels) > 1:
        confidence, probabilities = _rescale(consensus, probabilities, confidence)
    note = f"The confidence is calibrated on {counted(len(gold), 'item')} whose label is known."
    return replace(
        consensus,
        confidence=confidence,
        probabilities=probabilities,
        notes=(*consensus.notes, note),
    )


def _rescale(
    consensus: Consensus[V], probabilities: FloatArray, confidence: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The new confidence, raised where the label would lose its lead, and probabilities to fit."""
    chosen = np.arange(len(confidence)), consensus.values.codes
    others = probabilities + _NEVER_ZERO
    others[chosen] = 0
    others /= others.sum(axis=1, keepdims=True)
    runner_up = others.max(axis=1)
    level_with_next = runner_up / (1 + runner_up)
    confidence = np.where(consensus.tied, level_with_next, np.maximum(confidence, level_with_next))
    probabilities = others * (1 - confidence[:, None])
    probabilities[chosen] = confidence
    return confidence, probabilities

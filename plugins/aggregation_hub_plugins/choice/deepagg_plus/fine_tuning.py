"""Adapts the network to a user's answers and gold."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from aggregation_hub import (
    Annotations,
    Blocks,
    Choices,
    Consensus,
    Context,
    FloatArray,
    Gold,
    InputError,
    TrainedModel,
    counted,
)
from aggregation_hub_plugins.choice.deepagg_plus.learning import Lesson, learn
from aggregation_hub_plugins.choice.deepagg_plus.network import FORMAT
from aggregation_hub_plugins.choice.deepagg_plus.prediction import predict
from aggregation_hub_plugins.choice.deepagg_plus.pretraining import simulated_lesson
from aggregation_hub_plugins.choice.majority import Majority

MIN_GOLD = 40
"""This leaves 10 items to test on."""
_HELD_OUT = 0.25
_ANSWERS_PER_LESSON = 12_000
"""A larger job is subsampled to about this size, which bounds the time of an update."""
_EVEN_MIX_GOLD = 300
"""With this much gold, half of the lessons are the user's. A little gold is soon learned by heart,
so simulated crowds make up the rest."""
_LEARNING_RATE = 1e-3
"""An eighth of that of pretraining, so that the network keeps what it knows."""


def fine_tune(
    start: Mapping[str, FloatArray],
    annotations: Annotations[Choices],
    updates: int,
    context: Context,
) -> TrainedModel:
    """Learns from three quarters of the gold, and reports on the quarter that it never saw."""
    gold, random = annotations.gold, context.random()
    if len(gold) < MIN_GOLD or len(annotations.values.labels) < 2:
        raise InputError(
            f"too little gold: deepagg_plus needs at least {MIN_GOLD} answered items with gold, in "
            f"two labels or more, and there are {len(gold)}. Add more, or use the shipped weights."
        )
    held_out = random.permutation(len(gold)) < _HELD_OUT * len(gold)
    taught = replace(annotations, gold=gold.take(~held_out))
    own_share = len(taught.gold) / (len(taught.gold) + _EVEN_MIX_GOLD)

    def lesson(random: np.random.Generator) -> Lesson:
        if random.random() < own_share:
            return _subsample(taught, random)
        return simulated_lesson(random)

    tuned = learn(start, lesson, updates, _LEARNING_RATE, random, context.progress)
    blocks = context.executor.split(_without_gold(annotations))
    test = gold.take(held_out)
    before, after = (_accuracy(predict(weights, blocks), test) for weights in (start, tuned))
    majority = _accuracy(Majority().aggregate_blocks(blocks, context), test)
    summary = [
        f"Fine-tuned on the gold of {counted(len(taught.gold), 'item')}.",
        f"Accuracy on {counted(len(test), 'held-out item')}: {after:.1%}, against {before:.1%} "
        f"before training and {majority:.1%} for the majority.",
    ]
    if after <= before:
        summary.append("Training did not help here. Passing --gold to aggregate may serve better.")
    return TrainedModel(FORMAT.write(tuned), tuple(summary))


def _without_gold(annotations: Annotations[Choices]) -> Annotations[Choices]:
    return replace(annotations, gold=annotations.gold.take(slice(0)))


def _subsample(annotations: Annotations[Choices], random: np.random.Generator) -> Lesson:
    """A lesson on a random part of the items, whose gold is hidden and serves as the truth."""
    share = min(1.0, _ANSWERS_PER_LESSON / len(annotations)) * random.uniform(0.6, 1)
    stays = random.random(annotations.item_count) < share
    stays[random.choice(annotations.gold.items, MIN_GOLD // 2, replace=False)] = True
    part = annotations.keep(stays[annotations.items], "left out of a lesson")
    return Lesson(_without_gold(part), part.gold, consult=False)


def _accuracy(blocks: Blocks[Consensus[Choices]], gold: Gold[Choices]) -> float:
    labels = Consensus.concatenate(blocks.collect()).values.take(gold.items)
    return float(gold.values.similarity(labels).mean())

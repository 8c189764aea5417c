"""How much each label is in doubt, and so where one more answer is worth most."""

from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import FloatArray, IntArray, sort
from aggregation_hub.kinds import Choices
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.quality.peers import Peers
from aggregation_hub.quality.reliability import chance_of_votes, has_probabilities

SETTLED = 0.05
"""The most doubt that a settled item may have."""

_PRIOR_ANSWERS = 2


def estimate_doubt(peers: Peers, consensus: Consensus[Any], reliability: FloatArray) -> FloatArray:
    """For each item, the expected distance of its label from the truth: the chance of an error.

    A share of votes will not do, since it is 1 for a single answer by the worst worker.
    """
    annotations, votes = peers.annotations, peers.votes
    if has_probabilities(annotations, consensus):
        doubt = 1 - consensus.confidence
    elif isinstance(annotations.values, Choices):
        backs = votes.values.similarity(consensus.values.take(votes.groups))
        doubt = 1 - votes.sum_by_group(backs * chance_of_votes(annotations, votes, reliability))
    else:
        # Like a standard error: the answers' spread, drawn to their workers' usual, over root n.
        answers = annotations.answers_per_item
        usual = 1 - annotations.sum_by_item(reliability[annotations.workers]) / answers
        seen = (answers - 1) * (1 - consensus.confidence)
        doubt = (seen + _PRIOR_ANSWERS * usual) / (answers - 1 + _PRIOR_ANSWERS) / np.sqrt(answers)
    doubt[annotations.gold.items] = 0
    return np.asarray(doubt.clip(0, 1))


def label_next_table(annotations: Annotations[Any], doubt: FloatArray) -> pd.DataFrame:
    """Every item, from the one that gains most from another answer down to the settled ones."""
    answers = annotations.answers_per_item
    # An item that is still in doubt after many answers is unclear, and one more will not help.
    gain = doubt * (1 - np.sqrt(answers / (answers + 1)))
    settled = (doubt <= SETTLED) & (answers > 1)
    settled[annotations.gold.items] = True
    order = highest_first((gain + ~settled) / 2)
    return pd.DataFrame(
        {
            "item": annotations.item_ids[order],
            "gain": gain[order],
            "settled": settled[order],
            "answers": answers[order],
        }
    )


def highest_first(scores: FloatArray) -> IntArray:
    """The order of scores from 0 to 1. Those that differ only by rounding keep their order."""
    order, _ = sort(np.rint((1 - scores) * 2**28).astype(np.int64))
    return order

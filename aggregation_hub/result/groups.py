"""The tables that show a grouping."""

import numpy as np
import pandas as pd

from aggregation_hub.arrays import IntArray
from aggregation_hub.kinds import Similarities
from aggregation_hub.model import Annotations, Consensus


def group_tables(
    annotations: Annotations[Similarities], consensus: Consensus[Similarities], groups: IntArray
) -> dict[str, pd.DataFrame]:
    """`groups`, numbered from 1 by first member, and the judged pairs that contradict them."""
    pairs = annotations.pairs
    assert pairs is not None
    numbers = pd.factorize(groups)[0] + 1
    together = numbers[pairs.left] == numbers[pairs.right]
    against = np.flatnonzero((together != consensus.values.alike) & ~consensus.tied)
    against = against[np.argsort(-consensus.confidence[against].round(9), kind="stable")]
    left, right = pairs.left[against], pairs.right[against]
    return {
        "groups": pd.DataFrame({"item": pairs.member_ids, "group": numbers}),
        "contradictions": pd.DataFrame(
            {
                "item": annotations.item_ids[against],
                "left": pairs.member_ids[left],
                "right": pairs.member_ids[right],
                "label": pd.Index(consensus.values.labels)[consensus.values.codes[against]],
                "confidence": consensus.confidence[against],
                "left_group": numbers[left],
                "right_group": numbers[right],
            }
        ),
    }

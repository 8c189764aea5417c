"""A bounded sample of the items, for statistics that no sum gives, such as quantiles."""

from typing import Any

import numpy as np

from aggregation_hub import Annotations, BoolArray, Shape

SAMPLED_ANSWERS = 500_000
"""About how many answers the sampled items have. A smaller question is taken whole."""
_GOLDEN_RATIO = (1 + 5**0.5) / 2
"""The fractions of its multiples spread evenly, and fall in with no period of the items."""


def sampled_items(block: Annotations[Any], shape: Shape) -> BoolArray:
    """For each of a block's items, whether it is in the sample, as the question's first always is.

    That depends only on the item's position in the question, and so not on how blocks are cut.
    """
    positions = block.first_item + np.arange(block.item_count)
    return np.asarray(positions * _GOLDEN_RATIO % 1 < SAMPLED_ANSWERS / shape.answer_count)

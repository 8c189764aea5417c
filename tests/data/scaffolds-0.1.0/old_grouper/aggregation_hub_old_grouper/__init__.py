"""The grouper old_grouper."""

import numpy as np
from pydantic import Field
from scipy.sparse import coo_array, csgraph

from aggregation_hub import (
    Annotations,
    Consensus,
    Context,
    Grouper,
    IntArray,
    Similarities,
    hookimpl,
)


class OldGrouperGrouper(Grouper):
    """Puts things in one group whenever a chain of alike pairs connects them."""

    name = "old_grouper"

    confidence: float = Field(default=0.6, ge=0, le=1)
    """How sure the consensus must be that a pair is alike."""

    def group(
        self,
        annotations: Annotations[Similarities],
        consensus: Consensus[Similarities],
        context: Context,
    ) -> IntArray:
        pairs = annotations.pairs
        assert pairs is not None
        linked = consensus.values.alike & (consensus.confidence >= self.confidence)
        ends, count = (pairs.left[linked], pairs.right[linked]), len(pairs.member_ids)
        links = coo_array((np.ones(linked.sum()), ends), shape=(count, count))
        _, groups = csgraph.connected_components(links, directed=False)
        return groups


@hookimpl
def register_groupers() -> list[type[Grouper]]:
    return [OldGrouperGrouper]

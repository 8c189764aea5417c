"""Hierarchical clustering on the Jaccard distance between neighbour sets.

Ethan Prihar and Neil Heffernan, "A Novel Algorithm for Aggregating Crowdsourced Opinions".
"""

from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from aggregation_hub import Annotations, Consensus, Context, Grouper, IntArray, Pairs, Similarities
from aggregation_hub_plugins.grouping.linkage import Linkage, agglomerate


class Hierarchical(Grouper):
    """Groups things that are alike to the same things. It needs most pairs to have been judged.

    This is the grouping of Prihar and Heffernan. A thing's neighbours are itself and whatever the
    consensus calls alike to it, so a pair that nobody judged counts as unlike.
    """

    name = "hierarchical"

    threshold: Annotated[float, Field(ge=0, lt=1)] = 0.75
    """The greatest Jaccard distance at which two groups still merge."""
    linkage: Linkage = "average"
    """Whether two groups are as far apart as their mean, farthest or nearest pair of members."""

    def group(
        self,
        annotations: Annotations[Similarities],
        consensus: Consensus[Similarities],
        context: Context,
    ) -> IntArray:
        assert annotations.pairs is not None
        self._check_coverage(annotations.pairs, annotations.question, context)
        neighbours = neighbour_sets(annotations.pairs.take(consensus.values.alike))
        return agglomerate(neighbours, self.linkage, self.threshold)

    def _check_coverage(self, pairs: Pairs, question: str, context: Context) -> None:
        members = len(pairs.member_ids)
        judged, possible = len(pairs.left), members * (members - 1) // 2
        # With a share c of pairs judged, members of one large group are 1 - c / (2 - c) apart,
        # even if every answer is right.
        needed = max(0.5, 2 * (1 - self.threshold) / (2 - self.threshold))
        if judged < needed * possible:
            context.warn(
                f'Too few pairs of "{question}" were judged for the grouper "hierarchical": '
                f"{judged:,} of {possible:,}, where it needs {needed:.0%}. It reads the others "
                'as unlike, which splits groups. The grouper "correlation" does not.'
            )


def neighbour_sets(alike: Pairs) -> "scipy.sparse.csr_array[np.int32]":
    """A row for each member, with a 1 for each of its neighbours."""
    selves = np.arange(len(alike.member_ids))
    rows = np.concatenate([selves, alike.left, alike.right], dtype=np.int32)
    columns = np.concatenate([selves, alike.right, alike.left], dtype=np.int32)
    neighbours = scipy.sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)))
    # A source with ids of its own for pairs may hold one pair twice.
    neighbours.data[:] = 1
    return neighbours

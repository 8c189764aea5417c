"""The plain vote on texts."""

from collections import Counter
from itertools import pairwise

import numpy as np

from aggregation_hub import Aggregator, Annotations, Consensus, Context, Texts
from aggregation_hub.provisional import Itemwise
from aggregation_hub_plugins.text.medoid import medoids
from aggregation_hub_plugins.text.words import split


class Majority(Aggregator[Texts], Itemwise):
    """Picks the whole answer that the fewest word edits separate from the item's other answers.

    Among equals it takes the one given most often, and then the first in alphabetical order, which
    is flagged as a tie. The confidence is the answers' mean similarity to it.
    """

    name = "majority"

    def aggregate(self, annotations: Annotations[Texts], context: Context) -> Consensus[Texts]:
        values, codes, tied = annotations.values, [], []
        given = values.codes.tolist()
        for start, stop in pairwise(annotations.offsets.tolist()):
            distinct, counts = np.transpose(sorted(Counter(given[start:stop]).items()))
            leaders = medoids([split(values.labels[code]) for code in distinct], counts)
            leaders = leaders[counts[leaders] == counts[leaders].max()]
            codes.append(distinct[leaders[0]])
            tied.append(len(leaders) > 1)
        chosen = values.with_codes(np.array(codes))
        agreement = annotations.sum_by_item(values.similarity(chosen.take(annotations.items)))
        confidence = agreement / annotations.answers_per_item
        return Consensus(chosen, confidence, np.array(tied), np.ones(annotations.worker_count))

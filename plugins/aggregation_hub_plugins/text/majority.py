"""The plain vote on texts."""

from itertools import pairwise

import numpy as np

from aggregation_hub import TIE_TOLERANCE, Aggregator, Annotations, Consensus, Context, Texts


class Majority(Aggregator[Texts]):
    """Picks the answer that is most like the item's other answers."""

    name = "majority"

    def aggregate(self, annotations: Annotations[Texts], context: Context) -> Consensus[Texts]:
        values, codes, confidence, tied = annotations.values, [], [], []
        for start, stop in pairwise(annotations.offsets.tolist()):
            given, counts = np.unique(values.codes[start:stop], return_counts=True)
            texts = [values.labels[code] for code in given]
            support = np.array([[values.compare(a, b) for b in texts] for a in texts]) @ counts
            leaders = given[support >= support.max() - TIE_TOLERANCE]
            codes.append(leaders[0])
            confidence.append(support.max() / counts.sum())
            tied.append(len(leaders) > 1)
        weights = np.ones(annotations.worker_count)
        return Consensus(
            values.with_codes(np.array(codes)), np.array(confidence), np.array(tied), weights
        )

"""What the host does with gold, whatever the method."""

from dataclasses import replace

from aggregation_hub.model import Consensus, Gold
from aggregation_hub.model.annotations import V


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

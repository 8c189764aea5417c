"""The counts and comparisons of one question's answers that the statistics are computed from."""

from aggregation_hub.quality.evidence.classes import Classes
from aggregation_hub.quality.evidence.pairs import WorkerPairs
from aggregation_hub.quality.evidence.question import Evidence
from aggregation_hub.quality.evidence.reliability import (
    PRIOR_ANSWERS,
    Decided,
    beside,
    estimate_reliability,
    has_probabilities,
    reliability_of,
    vote_posteriors,
)
from aggregation_hub.quality.evidence.votes import Votes

__all__ = [
    "PRIOR_ANSWERS",
    "Classes",
    "Decided",
    "Evidence",
    "Votes",
    "WorkerPairs",
    "beside",
    "estimate_reliability",
    "has_probabilities",
    "reliability_of",
    "vote_posteriors",
]

"""The counts and comparisons of one question's answers that the statistics are computed from."""

from aggregation_hub.quality.evidence.classes import Classes
from aggregation_hub.quality.evidence.medians import median_by_worker
from aggregation_hub.quality.evidence.pairs import WorkerPairs
from aggregation_hub.quality.evidence.part import Part
from aggregation_hub.quality.evidence.question import Evidence
from aggregation_hub.quality.evidence.reliability import (
    PRIOR_ANSWERS,
    Posteriors,
    estimate_reliability,
    has_probabilities,
    vote_posteriors,
)
from aggregation_hub.quality.evidence.votes import Votes

__all__ = [
    "PRIOR_ANSWERS",
    "Classes",
    "Evidence",
    "Part",
    "Posteriors",
    "Votes",
    "WorkerPairs",
    "estimate_reliability",
    "has_probabilities",
    "median_by_worker",
    "vote_posteriors",
]

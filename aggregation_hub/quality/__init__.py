"""How good the answers and the workers are, worked out once for every kind."""

from aggregation_hub.quality.assessment import Assessment
from aggregation_hub.quality.doubt import highest_first
from aggregation_hub.quality.intervals import Estimate, share_of
from aggregation_hub.quality.models import models_table
from aggregation_hub.quality.reliability import (
    Decided,
    beside,
    estimate_reliability,
    reliability_of,
)
from aggregation_hub.quality.review import REASONS

__all__ = [
    "REASONS",
    "Assessment",
    "Decided",
    "Estimate",
    "beside",
    "estimate_reliability",
    "highest_first",
    "models_table",
    "reliability_of",
    "share_of",
]

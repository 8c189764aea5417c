"""Statistics on the quality of the answers, the workers and the labels, for any kind and method.

`evidence` counts and compares one question's answers, once. `agreement`, `workers` and `items`
each turn that `Evidence` into their own statistics, and an `Assessment` gathers them.
"""

from aggregation_hub.quality.assessment import Assessment
from aggregation_hub.quality.calibration import MIN_TO_CALIBRATE, Calibration
from aggregation_hub.quality.evidence import (
    Evidence,
    Part,
    estimate_reliability,
)
from aggregation_hub.quality.intervals import Estimate, share_of
from aggregation_hub.quality.items import REASONS, highest_first
from aggregation_hub.quality.models import ModelAssessment, models_table

__all__ = [
    "MIN_TO_CALIBRATE",
    "REASONS",
    "Assessment",
    "Calibration",
    "Estimate",
    "Evidence",
    "ModelAssessment",
    "Part",
    "estimate_reliability",
    "highest_first",
    "models_table",
    "share_of",
]

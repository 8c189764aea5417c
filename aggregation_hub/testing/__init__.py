"""For plugin authors: conformance checks, and simulated crowds with a planted truth."""

from aggregation_hub.testing.any_kind import simulate
from aggregation_hub.testing.conformance import check_plugin
from aggregation_hub.testing.crowds import Crowd, simulate_choices
from aggregation_hub.testing.papers import PairCrowd, simulate_exam, simulate_pairs

__all__ = [
    "Crowd",
    "PairCrowd",
    "check_plugin",
    "simulate",
    "simulate_choices",
    "simulate_exam",
    "simulate_pairs",
]

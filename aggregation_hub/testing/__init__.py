"""For plugin authors: simulated crowds with a planted truth."""

from aggregation_hub.testing.crowds import Crowd, simulate_choices

__all__ = ["Crowd", "simulate_choices"]

"""For plugin authors: simulated crowds with a planted truth."""

from aggregation_hub.testing.crowds import Crowd, simulate_choices
from aggregation_hub.testing.structured import simulate

__all__ = ["Crowd", "simulate", "simulate_choices"]

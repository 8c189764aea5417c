"""How good the answers and the workers are, worked out once for every kind."""

from aggregation_hub.quality.reliability import estimate_reliability

__all__ = ["estimate_reliability"]

"""How good the answers and the workers are, worked out once for every kind."""

from aggregation_hub.quality.assessment import Assessment
from aggregation_hub.quality.models import models_table
from aggregation_hub.quality.reliability import estimate_reliability

__all__ = ["Assessment", "estimate_reliability", "models_table"]

"""Statistics on models, whether they vote or are only scored. All of them read one `Comparison`."""

from aggregation_hub.quality.models.assessment import ModelAssessment
from aggregation_hub.quality.models.scores import models_table

__all__ = ["ModelAssessment", "models_table"]

"""The data model: what sources read, and what aggregators decide. All of it is frozen."""

from aggregation_hub.model.annotations import Annotations, Gold, Pairs
from aggregation_hub.model.consensus import TIE_TOLERANCE, Consensus
from aggregation_hub.model.dataset import Dataset
from aggregation_hub.model.values import Values

__all__ = ["TIE_TOLERANCE", "Annotations", "Consensus", "Dataset", "Gold", "Pairs", "Values"]

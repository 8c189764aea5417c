"""The data model: what sources read, and what aggregators decide."""

from aggregation_hub.model.annotations import Annotations, Gold, Pairs
from aggregation_hub.model.cells import as_text, join_key
from aggregation_hub.model.consensus import TIE_TOLERANCE, Consensus
from aggregation_hub.model.dataset import Dataset
from aggregation_hub.model.reading import read_answers

__all__ = [
    "TIE_TOLERANCE",
    "Annotations",
    "Consensus",
    "Dataset",
    "Gold",
    "Pairs",
    "as_text",
    "join_key",
    "read_answers",
]

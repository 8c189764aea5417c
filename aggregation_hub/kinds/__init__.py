"""The built-in kinds of answer: the vocabulary that methods and adapters share."""

from aggregation_hub.kinds.boxes import Box, Boxes
from aggregation_hub.kinds.choice import Choices
from aggregation_hub.kinds.multilabel import Multilabels
from aggregation_hub.kinds.number import Numbers, Ratings
from aggregation_hub.kinds.preference import Preferences
from aggregation_hub.kinds.regions import Regions
from aggregation_hub.kinds.similarity import Similarities
from aggregation_hub.kinds.spans import Span, Spans
from aggregation_hub.kinds.taxonomy import Taxonomies
from aggregation_hub.kinds.text import Texts

__all__ = [
    "Box",
    "Boxes",
    "Choices",
    "Multilabels",
    "Numbers",
    "Preferences",
    "Ratings",
    "Regions",
    "Similarities",
    "Span",
    "Spans",
    "Taxonomies",
    "Texts",
]

"""Names that plugins may import, but that a later release may still change.

The built-in plugins and adapters use them. Once a name has proved itself, it moves to
`aggregation_hub`, and from then on it stays as it is.
"""

from aggregation_hub.arrays import TEXT_DTYPE, expand
from aggregation_hub.kinds.attributes import RegionChoices
from aggregation_hub.kinds.medians import middle_two, robust_mean, weighted_median
from aggregation_hub.kinds.notes import region_note
from aggregation_hub.kinds.regions import (
    MATCH_OVERLAP,
    Overlaps,
    Region,
    overlaps_between,
    overlaps_within,
)
from aggregation_hub.model.annotations import MIN_TO_CHECK_A_MODEL
from aggregation_hub.model.content import Content
from aggregation_hub.model.figures import Dot, Entry, Figure, Highlight, Outline, Period, Words
from aggregation_hub.model.review import DONE, ITEM_STATUSES, ReviewPolicy, Roster
from aggregation_hub.reading.decisions import decision_rows
from aggregation_hub.result.partitioned import Parts, consensus_parts
from aggregation_hub.result.run import review_policy

__all__ = [
    "DONE",
    "ITEM_STATUSES",
    "MATCH_OVERLAP",
    "MIN_TO_CHECK_A_MODEL",
    "TEXT_DTYPE",
    "Content",
    "Dot",
    "Entry",
    "Figure",
    "Highlight",
    "Outline",
    "Overlaps",
    "Parts",
    "Period",
    "Region",
    "RegionChoices",
    "ReviewPolicy",
    "Roster",
    "Words",
    "consensus_parts",
    "decision_rows",
    "expand",
    "middle_two",
    "overlaps_between",
    "overlaps_within",
    "region_note",
    "review_policy",
    "robust_mean",
    "weighted_median",
]

"""Names that plugins may import, but that a later release may still change.

The built-in plugins and adapters use them. Once a name has proved itself, it moves to
`aggregation_hub`, and from then on it stays as it is.
"""

from aggregation_hub.arrays import expand
from aggregation_hub.kinds.attributes import RegionChoices
from aggregation_hub.kinds.medians import middle_two, robust_mean, weighted_median
from aggregation_hub.kinds.regions import (
    MATCH_OVERLAP,
    Overlaps,
    Region,
    overlaps_between,
    overlaps_within,
)
from aggregation_hub.result.partitioned import Parts, consensus_parts

__all__ = [
    "MATCH_OVERLAP",
    "Overlaps",
    "Parts",
    "Region",
    "RegionChoices",
    "consensus_parts",
    "expand",
    "middle_two",
    "overlaps_between",
    "overlaps_within",
    "robust_mean",
    "weighted_median",
]

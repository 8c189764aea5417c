"""Names that plugins may import, but that a later release may still change.

The built-in plugins and adapters use them. Once a name has proved itself, it moves to
`aggregation_hub`, and from then on it stays as it is.
"""

from aggregation_hub.arrays import TEXT_DTYPE, expand
from aggregation_hub.execution import Rule, labels_given, parts_of
from aggregation_hub.execution.threads import one_blas_thread
from aggregation_hub.kinds.attributes import (
    RELATIONS,
    Attribute,
    Link,
    Region,
    RegionChoices,
    bare,
    region_note,
    with_relations,
)
from aggregation_hub.kinds.medians import middle_two, robust_mean, weighted_median
from aggregation_hub.kinds.neighbours import MOST_PAIRS, batches
from aggregation_hub.kinds.parsing import parse_image_size, parse_name, parse_number
from aggregation_hub.kinds.rectangles import middle_rectangles, rectangle_corners, rectangle_ious
from aggregation_hub.kinds.regions import (
    MATCH_OVERLAP,
    Overlaps,
    first_object,
    overlaps_between,
    overlaps_on_layers,
    overlaps_within,
)
from aggregation_hub.model.annotations import MIN_TO_CHECK_A_MODEL
from aggregation_hub.model.content import Content
from aggregation_hub.model.figures import Dot, Entry, Figure, Highlight, Outline, Period, Words
from aggregation_hub.model.form import Condition, Display
from aggregation_hub.model.review import DONE, ITEM_STATUSES, ReviewPolicy, Roster, suggested_audit
from aggregation_hub.plugins.partitioned import BlockwiseFilter, Itemwise
from aggregation_hub.plugins.roles import SpecPathOrUrl
from aggregation_hub.reading.decisions import decision_rows
from aggregation_hub.registry import kind_recognising
from aggregation_hub.remote import AnyPath, RemotePath, listing, same_file, stamp
from aggregation_hub.result.feedback import Feedback
from aggregation_hub.result.requirements import describe_requirement
from aggregation_hub.result.run import review_policy
from aggregation_hub.result.verdict import GOOD_ALPHA, WEAK_ALPHA
from aggregation_hub.service.trend import Trend, trend_of
from aggregation_hub.spec.drafting import draft_review

__all__ = [
    "DONE",
    "GOOD_ALPHA",
    "ITEM_STATUSES",
    "MATCH_OVERLAP",
    "MIN_TO_CHECK_A_MODEL",
    "MOST_PAIRS",
    "RELATIONS",
    "TEXT_DTYPE",
    "WEAK_ALPHA",
    "AnyPath",
    "Attribute",
    "BlockwiseFilter",
    "Condition",
    "Content",
    "Display",
    "Dot",
    "Entry",
    "Feedback",
    "Figure",
    "Highlight",
    "Itemwise",
    "Link",
    "Outline",
    "Overlaps",
    "Period",
    "Region",
    "RegionChoices",
    "RemotePath",
    "ReviewPolicy",
    "Roster",
    "Rule",
    "SpecPathOrUrl",
    "Trend",
    "Words",
    "bare",
    "batches",
    "decision_rows",
    "describe_requirement",
    "draft_review",
    "expand",
    "first_object",
    "kind_recognising",
    "labels_given",
    "listing",
    "middle_rectangles",
    "middle_two",
    "one_blas_thread",
    "overlaps_between",
    "overlaps_on_layers",
    "overlaps_within",
    "parse_image_size",
    "parse_name",
    "parse_number",
    "parts_of",
    "rectangle_corners",
    "rectangle_ious",
    "region_note",
    "review_policy",
    "robust_mean",
    "same_file",
    "stamp",
    "suggested_audit",
    "trend_of",
    "weighted_median",
    "with_relations",
]

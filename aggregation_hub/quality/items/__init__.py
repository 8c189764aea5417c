"""Statistics on each item: the doubt in its label, and whether it needs a review or an answer."""

from aggregation_hub.quality.items.doubt import estimate_doubt, highest_first
from aggregation_hub.quality.items.label_next import label_next_table
from aggregation_hub.quality.items.review import REASONS, Review, review_queue

__all__ = [
    "REASONS",
    "Review",
    "estimate_doubt",
    "highest_first",
    "label_next_table",
    "review_queue",
]

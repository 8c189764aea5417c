"""Statistics on each item: the doubt in its label, and whether it needs a review or an answer."""

from aggregation_hub.quality.items.doubt import estimate_doubt, highest_first
from aggregation_hub.quality.items.label_next import label_next_table
from aggregation_hub.quality.items.review import REASONS, Review, review_queue
from aggregation_hub.quality.items.triage import Triage, triage

__all__ = [
    "REASONS",
    "Review",
    "Triage",
    "estimate_doubt",
    "highest_first",
    "label_next_table",
    "review_queue",
    "triage",
]

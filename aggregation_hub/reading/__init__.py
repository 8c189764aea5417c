"""From a table to `Annotations`."""

from aggregation_hub.reading.answers import read_answers
from aggregation_hub.reading.cells import as_text, join_key

__all__ = ["as_text", "join_key", "read_answers"]

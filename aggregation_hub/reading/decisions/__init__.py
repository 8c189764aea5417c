"""Takes reviewers' decisions from among the answers, and from a table."""

from aggregation_hub.reading.decisions.reviewers import warn_of_absent_reviewers
from aggregation_hub.reading.decisions.separating import separate_decisions
from aggregation_hub.reading.decisions.table import DecisionTable, decision_rows

__all__ = ["DecisionTable", "decision_rows", "separate_decisions", "warn_of_absent_reviewers"]

"""What a run gives back."""

from aggregation_hub.result.question import QuestionResult
from aggregation_hub.result.run import RunResult
from aggregation_hub.result.summary import Delivery

__all__ = ["Delivery", "QuestionResult", "RunResult"]

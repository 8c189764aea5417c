"""The filter old_filter."""

from typing import Any

from pydantic import PositiveInt

from aggregation_hub import Annotations, BoolArray, Context, Filter, hookimpl


class OldFilterFilter(Filter):
    """Drops workers who gave too few answers to be judged."""

    name = "old_filter"

    answers: PositiveInt = 2
    """The fewest answers that a worker must have given."""

    def keep(self, annotations: Annotations[Any], context: Context) -> BoolArray:
        return annotations.answers_per_worker[annotations.workers] >= self.answers


@hookimpl
def register_filters() -> list[type[Filter]]:
    return [OldFilterFilter]

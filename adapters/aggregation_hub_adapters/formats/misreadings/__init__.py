"""Signs that a file was read otherwise than it was meant, each with the flag that mends it."""

from collections.abc import Callable

from aggregation_hub import Dataset
from aggregation_hub_adapters.formats.misreadings.ids import warn_of_dropped_rows, warn_of_ids
from aggregation_hub_adapters.formats.misreadings.kinds import (
    free_text_problem,
    json_problem,
    warn_of_kinds,
    warn_of_nothing,
)
from aggregation_hub_adapters.formats.misreadings.spellings import warn_of_spellings
from aggregation_hub_adapters.formats.misreadings.values import check_gold, warn_of_stray_ratings

__all__ = [
    "free_text_problem",
    "json_problem",
    "warn_of_kinds",
    "warn_of_misreadings",
    "warn_of_nothing",
]


def warn_of_misreadings(dataset: Dataset, warn: Callable[[str], None], *, files: int) -> None:
    """Warns of signs of a misreading in a dataset, which was read from `files` files.

    Raises:
        InputError: The gold cannot be about these answers.
    """
    for annotations in filter(len, dataset.questions):
        warn_of_spellings(annotations, warn)
        warn_of_ids(annotations, warn, files=files)
        warn_of_stray_ratings(annotations, warn)
        check_gold(annotations, warn)
    warn_of_dropped_rows(dataset, warn)

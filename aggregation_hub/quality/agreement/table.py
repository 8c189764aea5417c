"""The table of the crowd's agreement, over the items that have at least two answers."""

import numpy as np
import pandas as pd

from aggregation_hub.quality.agreement.by_class import ClassSplits, measures_by_class
from aggregation_hub.quality.agreement.overall import overall_measures
from aggregation_hub.quality.agreement.patterns import Patterns
from aggregation_hub.quality.evidence import Evidence

_COLUMNS = ["measure", "label", "value", "low", "high", "items"]


def agreement_table(evidence: Evidence) -> pd.DataFrame:
    """A row per measure, with an empty `label`, and then a row per measure and class."""
    item_count = int((evidence.annotations.answers_per_item > 1).sum())
    if not item_count:
        return pd.DataFrame(columns=_COLUMNS)
    patterns = evidence.parts.map(Patterns.of)
    # Each piece is a few rows, as a tuple of columns.
    pieces: list[tuple[object, ...]] = [
        ([measure], [""], *estimate, [item_count])
        for measure, estimate in overall_measures(evidence, patterns)
    ]
    if splits := ClassSplits.of(patterns, evidence.classes):
        pieces += [
            ([measure] * len(splits.names), splits.names, *estimate, splits.items_per_class)
            for measure, estimate in measures_by_class(splits)
        ]
    columns = map(np.concatenate, zip(*pieces, strict=True))
    return pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))

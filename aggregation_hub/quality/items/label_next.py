"""Where one more answer is worth most."""

import numpy as np
import pandas as pd

from aggregation_hub.arrays import FloatArray
from aggregation_hub.quality.evidence import Evidence
from aggregation_hub.quality.items.doubt import highest_first
from aggregation_hub.quality.items.triage import Triage


def label_next_table(evidence: Evidence, doubt: FloatArray, triage: Triage) -> pd.DataFrame:
    """Every item, from the one that gains most from another answer down to the settled ones."""
    answers = evidence.annotations.answers_per_item
    # Doubt falls with the root of the answers, so an item that many left unclear gains little.
    gain = doubt * (1 - np.sqrt(answers / (answers + 1)))
    settled = triage.is_done
    unsettled_first = (gain + ~settled) / 2
    order = highest_first(unsettled_first)
    return pd.DataFrame(
        {
            "item": evidence.annotations.item_ids[order],
            "gain": gain[order],
            "settled": settled[order],
            "answers": answers[order],
        }
    )

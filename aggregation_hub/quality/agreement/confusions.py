"""The classes that the crowd confuses."""

import numpy as np
import pandas as pd

from aggregation_hub.arrays import TEXT_DTYPE
from aggregation_hub.quality.evidence import Evidence
from aggregation_hub.quality.intervals import ratio

_MAX_ROWS = 1000


def confusions_table(evidence: Evidence) -> pd.DataFrame:
    """The commonest confusions, commonest first."""
    confusions = evidence.confusions
    answers = confusions.counts.sum(axis=0)
    listed = np.argsort(-answers, kind="stable")[:_MAX_ROWS]
    wanted, given = confusions.wanted[listed], confusions.given[listed]
    names = pd.Index(confusions.names, dtype=TEXT_DTYPE)
    return pd.DataFrame(
        {
            "consensus": names[wanted],
            "label": names[given],
            "answers": answers[listed],
            "share": ratio(answers[listed], confusions.opportunities[wanted]),
        }
    )

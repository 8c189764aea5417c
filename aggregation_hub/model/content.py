"""What the items themselves say."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False)
class Content:
    """One field of the items' own data, for methods that learn from it."""

    field: str
    cells: "pd.Series[str]"
    """By item id, a text or a JSON list of numbers. Items without one are left out."""

"""Tells what a box for free text is used for: one text, a list of entries, or comments."""

import json
from collections.abc import Mapping

import pandas as pd

from aggregation_hub.provisional import TEXT_DTYPE
from aggregation_hub_adapters.formats.label_studio.codec import Control
from aggregation_hub_adapters.formats.label_studio.results import FAULT

_MOST = 0.5
_MANY_LISTS = 0.25
"""Below this share of answers with several entries, those are strays and not the box's purpose."""


def holds_comments(control: Control, rows: pd.DataFrame) -> bool:
    """Whether a box is optional, few annotators fill it in, and those write different things."""
    if not control.codec.is_free_text or control.is_on("required"):
        return False
    return 0 < filled_share(rows) < _MOST and _repeated_share(_entries(rows)) < _MOST


def holds_lists(rows: pd.DataFrame) -> bool:
    """Whether a box's answers are lists of entries that annotators agree on letter by letter."""
    entries = _entries(rows)
    has_several = entries.groupby(level=0).size() > 1
    return bool(has_several.mean() >= _MANY_LISTS) and _repeated_share(entries) >= _MOST


def filled_share(rows: pd.DataFrame) -> float:
    """The share of people's annotations that have text in a box."""
    return _entries(rows).index.nunique() / max(1, int((~rows["model"]).sum()))


def comments_in(boxes: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each entry in these boxes, in the form of `Dataset.comments`."""
    columns = ["item", "worker", "question", "text"]
    tables = [_entries(rows).assign(question=name)[columns] for name, rows in boxes.items()]
    table = pd.concat(tables) if tables else pd.DataFrame(columns=columns)
    return table.drop_duplicates().sort_values(columns, ignore_index=True).astype(TEXT_DTYPE)


def _entries(rows: pd.DataFrame) -> pd.DataFrame:
    """The item, worker and text of each entry by a person, under its annotation's index."""
    labels = rows["label"][~rows["model"]].dropna()
    texts: list[list[str]] = [
        [] if label.startswith(FAULT) else json.loads(label) for label in labels
    ]
    table = rows.loc[labels.index, ["item", "worker"]]
    table = table.assign(text=pd.Series(texts, labels.index, dtype=object))
    return table.explode("text").dropna(subset="text")


def _repeated_share(entries: pd.DataFrame) -> float:
    """The share of the entries that another annotator has on the same item."""
    return float(entries.drop_duplicates().duplicated(["item", "text"], keep=False).mean())

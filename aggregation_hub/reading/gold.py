"""Matches a table of gold labels to the items that were answered."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.errors import InputError
from aggregation_hub.model import Gold, Values
from aggregation_hub.reading.cells import as_text, join_key
from aggregation_hub.reading.pairs import sides_from_winners
from aggregation_hub.wording import counted, quoted


def match_gold(
    gold: pd.DataFrame | None,
    item_ids: "pd.Index[str]",
    values_type: type[Values[Any]],
    warn: Callable[[str], None],
    *,
    has_rows: bool = True,
) -> pd.DataFrame:
    """The rows of gold that are about these items, as `item`, `label` and `swapped`."""
    if gold is None or gold.empty:
        return pd.DataFrame({"item": [], "label": [], "swapped": np.empty(0, dtype=bool)})
    known = _by_item(gold) if "item" in gold else _by_pair(gold, item_ids, values_type)
    known = known[known["label"] != ""]
    found = known["item"].isin(item_ids)
    if len(known) and has_rows and not found.any():
        raise InputError(
            f"no gold item has an answer. The gold names items like {quoted(known['item'].iloc[0])}"
            f" and the answers like {quoted(item_ids[0] if len(item_ids) else '')}."
        )
    if not found.all():
        warn(f"Ignored the gold of {counted(int((~found).sum()), 'item')} that nobody answered.")
    return known[found]


def build_gold(known: pd.DataFrame, values: Values[Any], item_ids: "pd.Index[str]") -> Gold[Any]:
    """One gold label for each of these items that has any. Raises if an item has two."""
    if known.empty:  # Looking nothing up would still hash every item's id.
        return Gold(np.empty(0, dtype=np.int64), values)
    items = item_ids.get_indexer(pd.Index(known["item"]))
    rows = np.column_stack([items, values.codes])[items >= 0]
    gold_items, codes = np.unique(rows, axis=0).T
    repeated = gold_items[1:][np.diff(gold_items) == 0]
    if len(repeated):
        item = quoted(item_ids[repeated[0]])
        raise InputError(f"the gold gives item {item} two different labels. Keep one.")
    return Gold(gold_items.copy(), values.with_codes(codes.copy()))


def _by_item(gold: pd.DataFrame) -> pd.DataFrame:
    item, label = as_text(gold["item"]), as_text(gold["label"])
    return pd.DataFrame({"item": item, "label": label, "swapped": False})


def _by_pair(
    gold: pd.DataFrame, item_ids: "pd.Index[str]", values_type: type[Values[Any]]
) -> pd.DataFrame:
    """Gold that names a pair by its members, in either order."""
    as_given = join_key([gold["left"], gold["right"]])
    swapped = ~as_given.isin(item_ids)
    item = as_given.mask(swapped, join_key([gold["right"], gold["left"]]))
    picks = values_type.picks_a_side
    label = sides_from_winners(gold, values_type) if picks else as_text(gold["label"])
    return pd.DataFrame({"item": item, "label": label, "swapped": swapped})

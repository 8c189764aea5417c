"""The items' own data, from the columns that stand beside the answers."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from aggregation_hub import as_text, quoted
from aggregation_hub_adapters.formats.columns import CONTENT, named, plain
from aggregation_hub_adapters.formats.layout import POSITION, Layout, key_of, shared_rows


def item_table(layouts: Sequence[Layout], warn: Callable[[str], None]) -> pd.DataFrame:
    """The columns that are the same for all of an item's rows, and the parts of a long key."""
    columns = defaultdict(list)
    for layout in layouts:
        is_pair = list(map(plain, layout.item)) == ["left", "right"]
        parts = layout.item if len(layout.item) > 1 and not is_pair else ()
        names = [name for name in dict.fromkeys([*parts, *layout.data]) if name != POSITION]
        names = [name for name in names if name not in ("left", "right") or name in parts]
        if names:
            codes, items = pd.factorize(as_text(key_of(layout.table, layout.item)))
            for name in names:
                if (rows := shared_rows(layout.table[name], codes)) is not None and len(rows):
                    columns[name].append(layout.table[name].take(rows).set_axis(items[codes[rows]]))
    stacked = {name: pd.concat(parts) for name, parts in columns.items()}
    if len(layouts) > 1 and (content := named(stacked, *CONTENT)):
        _warn_of_other_ids(as_text(stacked[content]), content, warn)
    return pd.DataFrame({name: cells[~cells.index.duplicated()] for name, cells in stacked.items()})


def _warn_of_other_ids(cells: "pd.Series[Any]", name: str, warn: Callable[[str], None]) -> None:
    """Warns if the files number their items differently. `cells` has each file's, by item."""
    versions = cells.groupby(level=0).nunique()[cells.index[cells.index.duplicated()].unique()]
    if 2 * (versions > 1).sum() > len(versions):
        warn(
            f"The files differ in {quoted(name)} for the same item, such as "
            f"{quoted(str(versions.idxmax()))}. If each has ids of its own, add --join-on {name}."
        )

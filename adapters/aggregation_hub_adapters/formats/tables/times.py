"""When answers were given, and how long they took."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

from aggregation_hub import as_text


def to_seconds(cells: "pd.Series[Any]") -> "pd.Series[float]":
    if pd.api.types.is_timedelta64_dtype(cells):
        return pd.to_timedelta(cells).dt.total_seconds()
    if not pd.api.types.is_numeric_dtype(cells):
        codes, texts = pd.factorize(as_text(cells))
        numbers = pd.to_numeric(pd.Series(texts).str.replace(",", "."), errors="coerce")
        cells = pd.Series(numbers.to_numpy()[codes], index=cells.index)
    return cells.astype(float)


def to_timestamps(cells: "pd.Series[Any]", *, day_first: bool | None = None) -> "pd.Series[Any]":
    """Times in UTC. They are unknown if their order depends on whether 1/2 is in January."""
    if pd.api.types.is_datetime64_any_dtype(cells):
        return pd.to_datetime(cells, utc=True).dt.as_unit("us")
    cells = as_text(cells)
    for zone in (None, "UTC"):
        # Where every cell is ISO 8601, Arrow is ten times faster than what follows.
        with suppress(pa.ArrowInvalid):
            pa.array(cells.head(10)).cast(pa.timestamp("us", zone))  # A failure on all is slow.
            times = pa.array(cells).cast(pa.timestamp("us", zone)).to_pandas()
            return pd.Series(pd.to_datetime(times, utc=True).array, index=cells.index)
    codes, distinct = pd.factorize(cells)
    texts = pd.Series(distinct).replace("", None)
    if texts.dropna().str.fullmatch(r"\d{1,20}(\.\d*)?").all():
        numbers = texts.astype(float)
        while numbers.max() > 1e11:  # Milliseconds, or finer.
            numbers /= 1000
        times = pd.to_datetime(numbers, unit="s", utc=True, errors="coerce")
    else:
        times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        if times.count() < texts.count() / 2:
            times = _local_times(texts, [False, True] if day_first is None else [day_first])
    return pd.Series(times.dt.as_unit("us").array.take(codes), index=cells.index)


def _local_times(texts: "pd.Series[Any]", orders: Sequence[bool]) -> "pd.Series[Any]":
    with warnings.catch_warnings(action="ignore"):
        readings = [pd.to_datetime(texts, dayfirst=o, utc=True, errors="coerce") for o in orders]
    best = max(readings, key=lambda times: times.count())
    rivals = (times for times in readings if times.count() == best.count())
    settled = all(times.rank().equals(best.rank()) for times in rivals)
    return best if settled else best.where(best.isna())


def page_facts(
    started: "pd.Series[Any]", submitted: "pd.Series[Any]", worker: "pd.Series[Any]"
) -> dict[str, "pd.Series[Any]"]:
    """Platforms time a page of tasks, so each of its answers gets an equal share."""
    seconds = (submitted - started).dt.total_seconds()
    sharing = seconds.groupby([worker, started]).transform("size")
    return {"seconds": seconds / sharing, "timestamp": submitted.fillna(started)}

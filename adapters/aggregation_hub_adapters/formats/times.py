"""When answers were given, and how long they took."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

from aggregation_hub import as_text

_LATEST_EPOCH = 1e11
"""As seconds since 1970 this is after the year 5000, so a larger time is in a finer unit."""
_LOCAL_DATE = r"^(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)\b,?"
_ZONE_NAME = r" (UTC|[A-Z]{1,3}T)$"
"""Such as CET. A file's times are nearly always in one zone, and only their order matters."""


def to_seconds(cells: "pd.Series[Any]") -> "pd.Series[float]":
    """Durations as numbers, with NaN for a cell that is none."""
    if pd.api.types.is_timedelta64_dtype(cells):
        return pd.to_timedelta(cells).dt.total_seconds()
    if not pd.api.types.is_numeric_dtype(cells):
        codes, texts = pd.factorize(as_text(cells))
        numbers = pd.to_numeric(pd.Series(texts).str.replace(",", "."), errors="coerce")
        cells = pd.Series(numbers.to_numpy()[codes], index=cells.index)
    return cells.astype(float)


def to_timestamps(cells: "pd.Series[Any]", *, day_first: bool | None = None) -> "pd.Series[Any]":
    """Times in UTC, from ISO 8601, numbers since 1970 or local dates. Otherwise unknown."""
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
        while numbers.max() > _LATEST_EPOCH:
            numbers /= 1000
        times = pd.to_datetime(numbers, unit="s", utc=True, errors="coerce")
    else:
        times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        if times.count() < texts.count() / 2:
            times = _local_times(texts, [False, True] if day_first is None else [day_first])
    return pd.Series(times.dt.as_unit("us").array.take(codes), index=cells.index)


def _local_times(texts: "pd.Series[Any]", orders: Sequence[bool]) -> "pd.Series[Any]":
    """Dates such as 1/2/2026 9:05 PM, read day first or month first, whichever fits more of them.

    If both fit equally well but put the rows in different orders, all are unknown.
    """
    texts = texts.str.replace(_ZONE_NAME, "", regex=True)
    readings = [_year_first(texts, day_first) for day_first in orders]
    best = max(readings, key=lambda times: times.count())
    rivals = (times for times in readings if times.count() == best.count())
    settled = all(times.rank().equals(best.rank()) for times in rivals)
    return best if settled else best.where(best.isna())


def _year_first(texts: "pd.Series[Any]", day_first: bool) -> "pd.Series[Any]":
    """The times, if dates in numbers have this order. pandas would change it where it must."""

    def reordered(date: re.Match[str]) -> str:
        first, second, year = date.groups()
        month, day = (second, first) if day_first else (first, second)
        century = "20" if len(year) == 2 else ""
        return f"{century}{year}-{month:0>2}-{day:0>2}" if int(month) <= 12 else "no date"

    texts = texts.str.replace(_LOCAL_DATE, reordered, regex=True)
    times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
    # This is far slower, so it only gets what is left, such as AM and PM or the names of months.
    rest = texts.where(times.isna() & texts.str.contains(r"\d{4}", na=False))
    with warnings.catch_warnings(action="ignore"):
        others = pd.to_datetime(rest, format="mixed", utc=True, errors="coerce")
    return times.fillna(others.dt.as_unit("us"))


def page_facts(
    started: "pd.Series[Any]", submitted: "pd.Series[Any]", worker: "pd.Series[Any]"
) -> dict[str, "pd.Series[Any]"]:
    """`seconds` and `timestamp`, where a page's time is shared equally among its answers."""
    seconds = (submitted - started).dt.total_seconds()
    sharing = seconds.groupby([worker, started]).transform("size")
    return {"seconds": seconds / sharing, "timestamp": submitted.fillna(started)}

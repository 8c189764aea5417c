"""Keeps the decisions that someone has typed into the queue that an earlier run wrote."""

from collections.abc import Callable

import pandas as pd

from aggregation_hub import InputError, RunResult, counted
from aggregation_hub.provisional import AnyPath, decision_rows, review_policy, same_file
from aggregation_hub_adapters.formats.loading import read_table

_KEY = ["item", "question"]


def queue_with_decisions(
    result: RunResult, path: AnyPath, warn: Callable[[str], None]
) -> pd.DataFrame:
    """The new queue for `path`, and then the rows there that hold the only copy of a decision."""
    queue, given = result.review, review_policy(result).decisions
    filled = filled_rows(result, path)
    if filled.empty:
        return queue
    if not (isinstance(given, AnyPath) and given.exists() and same_file(given, path)):
        filled = filled[~_are_among(filled, given)]
        if filled.empty:
            return queue
        warn(
            f"{path} holds {counted(len(filled), 'decision')} that this run did not use. They stay "
            f"at the end of that file. To use them, give --decisions {path}, or name the file as "
            "`decisions` under `review` in a spec."
        )
    is_filled = _keys(queue).isin(_keys(decision_rows(filled, str(path))))
    return pd.concat([queue[~is_filled].astype(object), filled.astype(object)], ignore_index=True)


def filled_rows(result: RunResult, path: AnyPath) -> pd.DataFrame:
    """The rows with a decision in the queue at `path`, with every column that it has."""
    if not path.is_file():
        return pd.DataFrame()
    try:
        table = read_table(path)
    except InputError as error:
        raise InputError(f"{error} It may hold decisions, so it is not replaced.") from None
    # The items' own data may have a column "decision" too, and ours then has another name.
    ours = "hub_decision" if "hub_decision" in result.review else "decision"
    if not {"item", ours} <= {str(name).strip().lower() for name in table}:
        return pd.DataFrame()
    return table.loc[decision_rows(table, str(path)).index]


def _are_among(filled: pd.DataFrame, given: AnyPath | pd.DataFrame | None) -> "pd.Series[bool]":
    """For each filled row, whether the run's own table of decisions has the same one."""
    rows = decision_rows(filled, "")
    if isinstance(given, AnyPath):
        given = read_table(given) if given.exists() else None
    if given is None:
        return pd.Series(False, rows.index)
    others = decision_rows(given, "")
    columns = ["item", "decision", *(["question"] if others["question"].ne("").all() else [])]
    is_among = pd.MultiIndex.from_frame(rows[columns]).isin(
        pd.MultiIndex.from_frame(others[columns])
    )
    return pd.Series(is_among, rows.index)


def _keys(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[_KEY])

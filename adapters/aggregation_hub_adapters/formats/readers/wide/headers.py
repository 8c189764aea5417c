"""Which rows of a wide table are headers, where there is none or more than one."""

import re
from collections.abc import Callable, Sequence
from itertools import dropwhile
from typing import Any

import pandas as pd

from aggregation_hub import InputError, as_text, quoted
from aggregation_hub_adapters.formats.cells import MISSING
from aggregation_hub_adapters.formats.columns import is_usual, listed
from aggregation_hub_adapters.formats.loading import Loaded, grid

UNNAMED = "col {}"
"""The name of a column, by its number, in a table without a header."""

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_SAMPLE = 2_000
"""The answers in this many rows show what an answer looks like."""
_MOST_HEADERS = 3
_ROWS_PER_LABEL = 2
"""With this many rows for each label, a row of only new labels is no row of answers."""
_SUMMARY = re.compile(r"(totals?|sum|mean|average):?", re.IGNORECASE)


def with_first_row(file: Loaded, warn: Callable[[str], None]) -> pd.DataFrame:
    """The file's table. If its header is a row of answers, the columns are numbered instead."""
    table = file.table
    if file.rows is None or not _is_answers(table, warn):
        return table
    rows = [row for row in file.rows() if grid.width(row)]
    rows = list(dropwhile(lambda row: grid.width(row) == 1 and " " in row[0].strip(), rows))
    warn("The table has no header, so its first row was read as answers too.")
    return grid.from_rows([UNNAMED.format(n + 1) for n in range(max(map(grid.width, rows)))], rows)


def _is_answers(table: pd.DataFrame, warn: Callable[[str], None]) -> bool:
    """Whether the names of the columns, but for a first one of ids, are like the cells below."""
    titles = [re.sub(r"^column \d+$| \(\d+\)$", "", name) for name in table.columns]
    sample = table.head(_SAMPLE)
    answers = _filled(sample.iloc[:, 1:])
    filled = [title for title in titles[1:] if title and title not in MISSING]
    if titles[0] and is_usual(titles[0]) and titles[0] not in answers:
        return False
    if not filled:
        return titles[0] in answers
    if not _are_numbers(set(filled)):
        return 2 * sum(title in answers for title in filled) >= len(filled)
    if not _are_numbers(answers - set(MISSING)):
        return answers.issuperset(filled)
    # Workers are often numbered. They then differ, have no gaps, and go up.
    numbers = [int(title) for title in filled if title.isdigit()]
    if len(numbers) < len(titles) - 1 or numbers != sorted(set(numbers)):
        return True
    if answers.issuperset(filled) and _NUMBER.fullmatch(titles[0]):
        warn(f"The first row, {listed(titles)}, was read as a header. If it is none, add one.")
    return False


def without_other_rows(
    table: pd.DataFrame, item: Sequence[str], workers: Sequence[str], warn: Callable[[str], None]
) -> pd.DataFrame:
    """The table without more header rows at its top, and without a row of totals at its end."""
    for _ in range(_MOST_HEADERS):
        if len(table) < 2 or not _is_header(table, item, workers):
            break
        titles = [cell for name in workers if (cell := as_text(table[name].head(1)).iloc[0])]
        if 1 < len(set(titles)) < len(titles):
            raise InputError(
                f"a second header row names the questions {listed(list(dict.fromkeys(titles)))}. "
                f"Name the columns of one of them with --worker A,B,C, from {listed(workers)}."
            )
        warn(f"The row with {listed(titles)} was read as a second header, and not as answers.")
        table = table.iloc[1:]
    last = as_text(table[item[0]].tail(1)).iloc[0] if item else ""
    answers = table[list(workers)]
    if (
        _SUMMARY.fullmatch(last)
        and len(table) > 1
        and _filled(answers[-1:]) - _filled(answers[:-1])
    ):
        warn(f"The last row, {quoted(last)}, was read as a summary, and not as answers.")
        return table.iloc[:-1]
    return table


def _is_header(table: pd.DataFrame, item: Sequence[str], workers: Sequence[str]) -> bool:
    """Whether the first row has none of the labels below it, and is not about an item either."""
    first, below = (_filled(rows[list(workers)]) for rows in (table[:1], table[1:_SAMPLE]))
    if not first or not first.isdisjoint(below):
        return False
    name = as_text(table[item[0]].head(1)).iloc[0] if item else None
    if name is not None and (not name or is_usual(name) or name == item[0]):
        return not _are_numbers(first)
    numeric = [each for each in workers if _are_numbers(_filled(table[[each]][1:_SAMPLE]))]
    if len(titles := _filled(table[numeric][:1]) - set(MISSING)) > 1:
        return not any(map(_NUMBER.fullmatch, titles))
    # Workers may well agree on a label that is never used again, but they do not each invent one.
    are_classes = len(table) > _ROWS_PER_LABEL * len(below)
    return are_classes and len(first) == len(workers) > 2


def _are_numbers(cells: set[str]) -> bool:
    return bool(cells) and all(map(_NUMBER.fullmatch, cells))


def _filled(table: pd.DataFrame) -> set[Any]:
    return {cell for name in table.columns for cell in as_text(table[name]).unique()} - {""}

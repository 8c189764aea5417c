"""A wide table: a row per item, and a column per worker."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from aggregation_hub import InputError, as_text
from aggregation_hub_adapters.files.columns import find_all, guess, listed, plain, usual_names
from aggregation_hub_adapters.files.layouts.layout import Layout
from aggregation_hub_adapters.files.options import FileOptions

_VERDICTS = re.compile("gold|truth|true|majority|consensus|final|adjudicat|agree|mean|average")
_WORKER, _LABEL = "\0worker", "\0label"


def read_wide(table: pd.DataFrame, options: FileOptions) -> Layout:
    columns = list(table.columns)
    workers = find_all(columns, options.worker, "--worker")
    others = [name for name in columns if name not in workers]
    item = find_all(columns, options.item, "--item") or [_item(table, others)]
    workers = workers or _workers(table, [name for name in others if name not in item], options)
    data = [name for name in columns if name not in (*item, *workers)]
    parts = []
    for worker in workers:
        labels = as_text(table[worker])
        parts.append(table[item + data].assign(**{_WORKER: worker, _LABEL: labels})[labels != ""])
    return Layout(
        name=f"a wide table of the workers {listed(workers)}",
        table=pd.concat(parts, ignore_index=True),
        item=item,
        worker=_WORKER,
        labels={options.label[0] if options.label else "label": _LABEL},
        data=data,
    )


def _item(table: pd.DataFrame, columns: Sequence[str]) -> str:
    if item := guess(columns, "item"):
        return item
    if columns and as_text(table[columns[0]]).is_unique:
        return columns[0]
    raise InputError("cannot tell which column holds the item. Name it with --item.")


def _workers(table: pd.DataFrame, columns: Sequence[str], options: FileOptions) -> list[str]:
    """Workers draw on the same labels, which tells them from texts and notes."""
    titles = tuple(name for rank in usual_names("worker") for name in rank)
    titled = [name for name in columns if plain(name).startswith(titles)]
    candidates = [name for name in columns if not _VERDICTS.match(plain(name))]
    cells = {name: (text := as_text(table[name]))[text != ""] for name in candidates}
    users = Counter(label for labels in cells.values() for label in labels.unique())
    shared = {label for label, count in users.items() if count > 1}
    shares = {name: labels.isin(shared).mean() for name, labels in cells.items() if len(labels)}
    if len(titled) > 1 and options.kind not in (None, "choice"):
        return titled
    workers = [name for name, share in shares.items() if share > (0 if name in titled else 0.5)]
    doubtful = [
        name
        for name, share in shares.items()
        if name not in workers and (share > 0.1 or options.kind not in (None, "choice"))
    ]
    if len(titled) > 1:
        doubtful += [name for name in workers if name not in titled]
    if len(workers) < 2 or doubtful:
        raise InputError(
            f"cannot tell which of the columns {listed(columns)} are workers. "
            "Name them with --worker A,B,C."
        )
    return workers

"""The layouts of tables. Each is a short reader that says which columns play which part."""

from dataclasses import replace

import pandas as pd

from aggregation_hub import InputError
from aggregation_hub_adapters.formats.columns import find, find_all
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.readers.crowdflower import read_crowdflower
from aggregation_hub_adapters.formats.readers.long import read_long
from aggregation_hub_adapters.formats.readers.mturk import read_mturk
from aggregation_hub_adapters.formats.readers.toloka import read_toloka
from aggregation_hub_adapters.formats.readers.wide import read_wide
from aggregation_hub_adapters.formats.tables.layout import POSITION, Layout, unfold


def recognise(table: pd.DataFrame, options: FileOptions) -> Layout:
    """The table's layout, with the columns that the options name in place of its own."""
    if options.join_on:
        field = find(list(table.columns), options.join_on, "--join-on")
        options = options.model_copy(update={"item": (field,)})
    if options.wide:
        return read_wide(table, options)
    layout = read_mturk(table, options)
    if layout is None:
        table = unfold(table, options.label)
        layout = read_toloka(table, options) or read_crowdflower(table, options)
    layout = layout or read_long(table, options)
    columns = list(layout.table.columns)
    item = find_all(columns, options.item, "--item") or layout.item
    if POSITION in columns and not set(item) & set(layout.table.attrs[POSITION]):
        item = [*item, POSITION]
    workers = find_all(columns, options.worker, "--worker")
    if len(workers) > 1:
        raise InputError("--worker names several columns. If each is a worker's, add --wide.")
    worker = workers[0] if workers else layout.worker
    if worker is None and not options.worker_from_file:
        raise InputError("no column names the worker. Export it too, or name it with --worker.")
    return replace(layout, item=item, worker=worker)

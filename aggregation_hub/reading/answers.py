"""The reading rules: from a table of answers to `Annotations`, with every dropped row counted."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, IntArray, renumber
from aggregation_hub.errors import InputError
from aggregation_hub.model import Annotations, Values
from aggregation_hub.reading import pairs, sortings
from aggregation_hub.reading.cells import Encoded, as_array, encode, encode_columns
from aggregation_hub.reading.gold import build_gold, match_gold
from aggregation_hub.reading.labels import read_labels, take_scattered, without_unused_labels
from aggregation_hub.reading.repeats import latest_answers
from aggregation_hub.registry import kind_named

_OWN_COLUMNS = ("item", "worker", "label", "left", "right")


def read_answers(
    table: pd.DataFrame,
    *,
    kind: str = "choice",
    question: str = "label",
    gold: pd.DataFrame | None = None,
    declared_labels: Sequence[str] = (),
    alike: str | None = None,
    dropped: Mapping[str, int] | None = None,
    warn: Callable[[str], None] = lambda _: None,
) -> Annotations[Any]:
    """Builds the annotations of one question from a table with one answer per row.

    Args:
        table: Has the columns `item`, `worker` and `label`. A structured label is JSON, as text or
            already parsed. The kinds on pairs have `left` and `right`, and `item` only if the pairs
            have ids of their own; a `similarity` without them is each worker's sorting into groups.
            Any other column, such as `seconds` or `timestamp`, goes into `Annotations.columns`.
        gold: A table of `item` (or `left` and `right`) and `label`.
        declared_labels: The classes that were on offer.
        alike: For `similarity`, the label that means alike, instead of 1, yes, true and same.
        dropped: Rows that the caller already left out, by reason.
        warn: Is told of anything doubtful.

    >>> table = pd.DataFrame({"item": 7, "worker": ["a", "b", "c"], "label": ["cat", " cat", ""]})
    >>> annotations = read_answers(table)
    >>> list(annotations.values), annotations.dropped
    (['cat', 'cat'], {'no answer': 1})
    """
    values_type = kind_named(kind)
    if values_type.reads_sortings and "left" not in table:
        table, gold, dropped = _sortings_as_pairs(table, gold, dropped, warn)
        alike, declared_labels = None, ()
    _require_columns(table, values_type)
    if values_type.on_pairs:
        table, items, texts, members = pairs.encode_pairs(table, values_type)
        workers = encode(table["worker"])
    else:
        members = None
        items, workers, texts = encode_columns(table, "item", "worker", "label")

    known = match_gold(gold, items.texts, values_type, warn, has_rows=len(table) > 0)
    labels = read_labels(
        texts, table, known, values_type, alike=alike, declared=declared_labels, warn=warn
    )

    usable, counts = _usable_rows(items, workers, labels.is_answer, members)
    latest = latest_answers(usable, items.codes, workers.codes, labels.answers, table, warn)
    counts["answered again later"] = int(np.count_nonzero(usable)) - len(latest.rows)
    counts["broken region"] = labels.broken_regions
    all_kept = len(latest.rows) == len(table)
    items, workers = Encoded(latest.items, items.texts), Encoded(latest.workers, workers.texts)
    if not all_kept:
        items, workers = _without_unused_ids(items), _without_unused_ids(workers)

    annotations = Annotations(
        question=question,
        item_ids=items.texts,
        worker_ids=workers.texts,
        items=items.codes,
        workers=workers.codes,
        values=take_scattered(labels.answers, latest.rows),
        gold=build_gold(known, labels.gold, items.texts),
        columns=_other_columns(table, latest.rows),
        declared_labels=tuple(declared_labels),
        dropped=dict(Counter(dropped) + Counter(counts)),
    )
    if members:
        first_rows = latest.rows[annotations.offsets[:-1]]
        return replace(annotations, pairs=pairs.pairs_in(first_rows, members, table))
    return annotations if all_kept and known.empty else without_unused_labels(annotations)


def _sortings_as_pairs(
    table: pd.DataFrame,
    gold: pd.DataFrame | None,
    dropped: Mapping[str, int] | None,
    warn: Callable[[str], None],
) -> tuple[pd.DataFrame, pd.DataFrame | None, Mapping[str, int]]:
    """The answers, gold and dropped rows of a sorting into groups, restated about pairs."""
    gold_has_groups = gold is not None and "item" in gold
    groups = read_answers(table, gold=gold if gold_has_groups else None, dropped=dropped, warn=warn)
    answers = sortings.pairs_from_sortings(groups)
    if gold_has_groups:
        gold = sortings.gold_from_sortings(groups, answers)
    return answers, gold, sortings.unpaired(groups)


def _require_columns(table: pd.DataFrame, values_type: type[Values[Any]]) -> None:
    subject = ["left", "right"] if values_type.on_pairs else ["item"]
    if missing := [name for name in (*subject, "worker", "label") if name not in table]:
        raise InputError(f"answers of the kind {values_type.kind} need the column {missing[0]}.")


def _usable_rows(
    items: Encoded, workers: Encoded, is_answer: BoolArray, members: pairs.Members | None
) -> tuple[BoolArray, dict[str, int]]:
    """Which rows are complete answers, and a count of the others under the first fault of each."""
    faults = {"no item": items.codes < 0, "no worker": workers.codes < 0, "no answer": ~is_answer}
    if members:
        faults["no item"] |= (members.left < 0) | (members.right < 0)
        faults["a thing paired with itself"] = members.left == members.right
    usable, counts = np.ones(len(is_answer), dtype=bool), {}
    for reason, is_faulty in faults.items():
        counts[reason] = int(np.count_nonzero(is_faulty & usable))
        usable &= ~is_faulty
    return usable, counts


def _without_unused_ids(ids: Encoded) -> Encoded:
    codes, is_used = renumber(ids.codes, len(ids.texts))
    return Encoded(codes, ids.texts[is_used])


def _other_columns(table: pd.DataFrame, rows: IntArray) -> dict[Any, Any]:
    return {name: as_array(table[name])[rows] for name in table if name not in _OWN_COLUMNS}

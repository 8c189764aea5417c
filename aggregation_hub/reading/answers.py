"""The reading rules: from a table of answers to `Annotations`, with every dropped row counted."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, IntArray, renumber, sort
from aggregation_hub.errors import InputError
from aggregation_hub.kinds import Preferences, Similarities, Taxonomies
from aggregation_hub.model import Values
from aggregation_hub.model.annotations import Annotations, Gold, Pairs
from aggregation_hub.reading import pairing
from aggregation_hub.reading.cells import Encoded, as_text, encode, join_key
from aggregation_hub.registry import kind_named
from aggregation_hub.wording import counted, quoted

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
    if values_type is Similarities and "left" not in table:
        by_group = gold is not None and "item" in gold
        sortings = read_answers(table, gold=gold if by_group else None, dropped=dropped, warn=warn)
        table, dropped = pairing.pairs_from_sortings(sortings), pairing.unpaired(sortings)
        gold = pairing.gold_from_sortings(sortings, table) if by_group else gold
        alike, declared_labels = None, ()
    table = _prepare(table, values_type)
    with ThreadPoolExecutor() as pool:
        (items, item_ids), (workers, worker_ids), labels = pool.map(
            encode, [table["item"], table["worker"], table["label"]]
        )
    known = _match_gold(gold, table, item_ids, values_type, warn)
    values, answered = _parse_labels(labels, table, known, values_type, alike, declared_labels)
    gold_values = values.take(slice(len(table), None))
    values = values.take(slice(len(table)))
    if isinstance(values, Preferences):
        values = values.mirrored(table["swapped"].to_numpy())

    faults = {"no item": items < 0, "no worker": workers < 0, "no answer": ~answered}
    if values_type.on_pairs:
        left, right, member_ids = pairing.encode_members(table)
        faults["no item"] |= (left < 0) | (right < 0)
        faults["a thing paired with itself"] = left == right
    counts = Counter(dropped)
    sound = np.ones(len(table), dtype=bool)
    for reason, faulty in faults.items():
        counts[reason] += int(np.count_nonzero(faulty & sound))
        sound &= ~faulty
    worker_bits = len(worker_ids).bit_length()
    items <<= worker_bits
    rows, key = _latest(sound, np.bitwise_or(items, workers, out=items), table, values, warn)
    counts["answered again later"] += int(np.count_nonzero(sound)) - len(rows)

    # Fresh arrays of this size cost more than the arithmetic, so the old ones are used again.
    items = np.right_shift(key, worker_bits, out=items[: len(key)])
    workers = np.bitwise_and(key, (1 << worker_bits) - 1, out=key)
    if len(rows) < len(table):
        items, item_stays = renumber(items, len(item_ids))
        workers, worker_stays = renumber(workers, len(worker_ids))
        item_ids, worker_ids = item_ids[item_stays], worker_ids[worker_stays]
    gold_items = item_ids.get_indexer(pd.Index(known["item"])) if len(known) else items[:0]
    narrow_codes = values.codes.astype(np.min_scalar_type(len(values.labels)))  # Fits the cache.
    annotations = Annotations(
        question=question,
        item_ids=item_ids,
        worker_ids=worker_ids,
        items=items,
        workers=workers,
        values=values.with_codes(narrow_codes.take(rows).astype(np.int64)),
        gold=_order_gold(gold_items, gold_values, known),
        columns={name: _column(table[name])[rows] for name in table if name not in _OWN_COLUMNS},  # type: ignore[misc]
        declared_labels=tuple(declared_labels),
        dropped=dict(+counts),
    )
    if not values_type.on_pairs:
        whole = len(rows) == len(table) and not len(known)
        return annotations if whole else _without_unused_labels(annotations)
    first = rows[annotations.offsets[:-1]]
    swapped = table["swapped"].to_numpy()[first]
    sides = np.where(swapped, [right[first], left[first]], [left[first], right[first]])
    codes, member_stays = renumber(sides, len(member_ids))
    return replace(annotations, pairs=Pairs(member_ids[member_stays], codes[0], codes[1]))


def _prepare(table: pd.DataFrame, values_type: type[Values[Any]]) -> pd.DataFrame:
    needed = ["left", "right"] if values_type.on_pairs else ["item"]
    if missing := [name for name in (*needed, "worker", "label") if name not in table]:
        raise InputError(f"answers of the kind {values_type.kind} need the column {missing[0]}.")
    if values_type is Preferences:
        table = table.assign(label=pairing.sides_from_winners(table))
    if not values_type.on_pairs:
        return table
    return table.assign(swapped=False) if "item" in table else pairing.name_pairs(table)


def _column(cells: "pd.Series[Any]") -> Any:
    if isinstance(cells.dtype, pd.DatetimeTZDtype):
        cells = cells.dt.tz_convert(None)
    return cells.to_numpy()


def _match_gold(
    gold: pd.DataFrame | None,
    table: pd.DataFrame,
    item_ids: "pd.Index[str]",
    values_type: type[Values[Any]],
    warn: Callable[[str], None],
) -> pd.DataFrame:
    """The rows of gold that are about these items, as `item`, `label` and `swapped`."""
    if gold is None or gold.empty:
        return pd.DataFrame({"item": [], "label": [], "swapped": []}).astype({"swapped": bool})
    label = as_text(gold["label"])
    swapped = pd.Series(False, index=gold.index)
    if "item" in gold:
        item = as_text(gold["item"])
    else:
        item = join_key([gold["left"], gold["right"]])
        swapped = ~item.isin(item_ids)
        item = item.mask(swapped, join_key([gold["right"], gold["left"]]))
        if values_type is Preferences:
            label = pairing.sides_from_winners(gold)
    known = pd.DataFrame({"item": item, "label": label, "swapped": swapped})[label != ""]
    found = known["item"].isin(item_ids)
    if len(known) and len(table) and not found.any():
        raise InputError(
            f"no gold item has an answer. The gold names items like {quoted(known['item'].iloc[0])}"
            f" and the answers like {quoted(item_ids[0] if len(item_ids) else '')}."
        )
    if not found.all():
        warn(f"Ignored the gold of {counted(int((~found).sum()), 'item')} that nobody answered.")
    return known[found]


def _parse_labels(
    encoded: Encoded,
    table: pd.DataFrame,
    gold: pd.DataFrame,
    values_type: type[Values[Any]],
    alike: str | None,
    declared_labels: Sequence[str],
) -> tuple[Values[Any], BoolArray]:
    """The answers' labels followed by the gold's, and which answers have a label at all."""
    codes, texts = encoded
    labels = []
    for code, text in enumerate([*texts, *gold["label"]]):
        try:
            labels.append(values_type.parse(text))
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            rows = table[codes == code] if code < len(texts) else gold[gold["label"] == text]
            raise InputError(
                f"the {'answer' if code < len(texts) else 'gold'} {quoted(text)} on item "
                f"{quoted(str(rows['item'].iloc[0]))} does not fit the kind {values_type.kind}. "
                f"It should be {values_type.expects}."
            ) from None
    if values_type is Similarities:
        distinct: Values[Any] = Similarities.of(labels, alike=alike, declared=declared_labels)
    else:
        distinct = values_type.of(labels)
    answered = codes >= 0
    if values_type is Taxonomies:
        answered &= np.array([*map(bool, labels), False])[codes]
    if len(gold):
        codes = np.concatenate([codes, np.arange(len(texts), len(labels))])
    return distinct.with_codes(np.append(distinct.codes, 0).take(codes)), answered


def _latest(
    sound: BoolArray,
    key: IntArray,
    table: pd.DataFrame,
    values: Values[Any],
    warn: Callable[[str], None],
) -> tuple[IntArray, IntArray]:
    """Of the sound rows with each key, the latest. Returns those rows and keys, by rising key."""
    if sound.all():
        rows, ordered = sort(key)
    else:
        rows, ordered = sort(key[sound])
        rows = np.flatnonzero(sound)[rows]
    superseded = np.append(ordered[:-1] == ordered[1:], False)
    if not superseded.any():
        return rows, ordered
    when = np.zeros(len(table), dtype=np.int64)
    if "timestamp" in table:
        when = _column(table["timestamp"]).astype("datetime64[us]").astype(np.int64)
        rows = rows[np.lexsort((when[rows], key[rows]))]
    last = np.flatnonzero(~superseded)
    earlier = np.flatnonzero(superseded)
    old, new = rows[earlier], rows[last[np.searchsorted(last, earlier)]]
    if unsettled := int(
        ((when[old] == when[new]) & (values.codes[old] != values.codes[new])).sum()
    ):
        warn(
            f"In {counted(unsettled, 'case')} a worker gave one item different answers, and no "
            "timestamp tells which is later. The last row counts."
        )
    return rows[last], ordered[last]


def _order_gold(items: IntArray, values: Values[Any], known: pd.DataFrame) -> Gold[Any]:
    if isinstance(values, Preferences):
        values = values.mirrored(known["swapped"].to_numpy())
    rows = np.flatnonzero(items >= 0)
    distinct = np.unique(np.column_stack([items[rows], values.codes[rows]]), axis=0)
    if len(clashes := distinct[1:, 0][np.diff(distinct[:, 0]) == 0]):
        item = known["item"].to_numpy()[items == clashes[0]][0]
        raise InputError(f"the gold gives item {quoted(item)} two different labels. Keep one.")
    return Gold(distinct[:, 0].copy(), values.with_codes(distinct[:, 1].copy()))


def _without_unused_labels(annotations: Annotations[Any]) -> Annotations[Any]:
    """A label that only dropped rows had must not count as a class."""
    values, gold = annotations.values, annotations.gold
    codes, used = renumber(np.concatenate([values.codes, gold.values.codes]), len(values.labels))
    if used.all():
        return annotations
    both = type(values)(codes, tuple(compress(values.labels, used)))
    gold = Gold(gold.items, both.take(slice(len(values), None)))
    return replace(annotations, values=both.take(slice(len(values))), gold=gold)

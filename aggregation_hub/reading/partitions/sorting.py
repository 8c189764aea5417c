"""Sorts the files' answers into partitions, each of which is one run of the items in their order.

The items then have the same codes as in one process, and a result per item is joined end to end.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from aggregation_hub.execution.cluster import Cluster, Remote
from aggregation_hub.execution.shuffle import PARTITION, shuffle
from aggregation_hub.model import Annotations, Dataset, Values
from aggregation_hub.model.own_labels import recoded, shares_labels
from aggregation_hub.plugins.partitioned import Warn
from aggregation_hub.reading.answers import read_answers

_SAMPLES_PER_PARTITION = 100
"""With this many ids to cut by, partitions differ in size by about a tenth."""
_GOLDEN_RATIO = (5**0.5 - 1) / 2
"""Each file starts its sample at the next multiple of this, so that files sample different ids."""
_QUESTION = "\0question"
_WHOLE_LABEL = "\0label"


class Piece(NamedTuple):
    """What was read from one file, or one partition."""

    dataset: Dataset
    warnings: list[str]


def sort_by_item(
    cluster: Cluster,
    pieces: Sequence[Remote],
    outlines: Mapping[str, Annotations[Any]],
    key_of: Callable[[str], str],
    cuts: Sequence[str],
) -> list[Remote]:
    """New pieces, with all the answers on their items. `outlines` are by the questions' keys."""
    route = partial(_route, outlines=outlines, key_of=key_of, cuts=cuts)
    tables = shuffle(cluster, cluster.map(route, pieces), range(len(cuts) + 1))
    read = partial(_read_partition, outlines=list(outlines.values()))
    return cluster.map(read, tables)


def first_items(cluster: Cluster, pieces: Sequence[Remote], size: int) -> list[str]:
    """The id at which each partition but the first begins, if they have about `size` answers."""
    stride = -(-size // _SAMPLES_PER_PARTITION)
    starts = [int(number * _GOLDEN_RATIO % 1 * stride) for number in range(len(pieces))]
    samples = cluster.gather(cluster.map(partial(_sample_ids, stride=stride), pieces, starts))
    ids, per_partition = sorted((id for each in samples for id in each), key=_order), size // stride
    return list(dict.fromkeys(ids[per_partition::per_partition]))


def _order(item_id: str) -> tuple[int, bytes]:
    """The order in which `encode` puts ids."""
    text = item_id.encode()
    return len(text), text


def _sample_ids(piece: Piece, start: int, stride: int) -> list[str]:
    return [
        item_id
        for annotations in piece.dataset.questions
        for item_id in annotations.item_ids[annotations.items[start::stride]]
    ]


def _route(
    piece: Piece,
    outlines: Mapping[str, Annotations[Any]],
    key_of: Callable[[str], str],
    cuts: Sequence[str],
) -> pd.DataFrame:
    """A file's answers as one table, with each row's question and the partition it goes to.

    Workers and classes travel as the outline's codes, which are small. No label is parsed again.
    """
    tables = []
    for own in filter(len, piece.dataset.questions):
        outline = outlines[key := key_of(own.question)]
        starts = [bisect_left(own.item_ids, _order(cut), key=_order) for cut in cuts]
        columns: dict[str, Any] = {
            "item": own.item_ids[own.items],
            "worker": outline.worker_ids.get_indexer(own.worker_ids).astype(np.int32)[own.workers],
            **_label_column(own.values, outline.values),
            **own.columns,
            _QUESTION: np.int16(list(outlines).index(key)),
            PARTITION: np.searchsorted(starts, own.items, side="right").astype(np.int32),
        }
        tables.append(pd.DataFrame(columns))
    if not tables:
        return pd.DataFrame(columns=[_QUESTION, PARTITION], dtype=np.int32)
    return pd.concat(tables, ignore_index=True)


def _label_column(values: Values[Any], whole: Values[Any]) -> dict[str, Any]:
    if shares_labels(whole):
        return {"label": recoded(values, like=whole).codes.astype(np.int32)}
    labels = np.fromiter(values.labels, object, len(values.labels))
    return {_WHOLE_LABEL: pd.Series(labels[values.codes], dtype=object)}


def _read_partition(
    table: pd.DataFrame,
    outlines: Sequence[Annotations[Any]],
) -> Piece:
    warnings: list[str] = []
    questions = [
        _read_question(rows, outlines[cast(int, number)], warnings.append)
        for number, rows in table.groupby(_QUESTION)
    ]
    return Piece(Dataset("", questions), warnings)


def _read_question(rows: pd.DataFrame, outline: Annotations[Any], warn: Warn) -> Annotations[Any]:
    """Applies the reading rules to the codes, and then puts back what those stand for."""
    # A column that none of this partition's files had is all gaps, of the type it has elsewhere.
    absent = {name: pd.Series(none) for name, none in outline.columns.items() if name not in rows}
    if shares_labels(outline.values):
        given = outline.values.with_codes(rows["label"].to_numpy())
    else:
        given = outline.values.of(rows[_WHOLE_LABEL].tolist())
    rows = rows.assign(label=given.codes, **absent)[["item", "worker", "label", *outline.columns]]
    coded = read_answers(rows, question=outline.question, warn=warn)
    labels = given.of(given.labels[int(code)] for code in coded.values.labels)
    return replace(
        coded,
        worker_ids=outline.worker_ids[coded.worker_ids.astype(int)],
        values=labels.take(coded.values.codes),
        gold=replace(coded.gold, values=labels.take(slice(0))),
    )

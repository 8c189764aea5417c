"""A question whose answers lie on a cluster, and what works alike wherever the answers lie."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, compress
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray
from aggregation_hub.errors import InputError
from aggregation_hub.execution.blocks import Blocks, Executor, Shape
from aggregation_hub.execution.cluster import ClusterBlocks, ThisProcess
from aggregation_hub.execution.parts import Parts
from aggregation_hub.execution.threads import Threads
from aggregation_hub.model import Annotations, Gold, Values
from aggregation_hub.model.annotations import V, gold_among, gold_between
from aggregation_hub.model.own_labels import (
    joined,
    recoded,
    shares_labels,
    trimmed,
    used_codes,
    used_labels,
    widened,
    with_values,
)
from aggregation_hub.wording import quoted

MAX_SHARED_LABELS = 100_000
"""For a method that needs them all in every process. Many more would be all the answers."""

Rule: TypeAlias = Callable[[Annotations[Any]], BoolArray]
"""Is given some whole items, with the codes of all the workers, and picks among their answers."""


class _Elsewhere:
    """Stands for an array with an entry per answer, so that nobody reads it as an empty one."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(
            "this needs all the answers in one process, so it cannot run on a cluster. "
            "Leave it out, or remove `executor`."
        )

    __array__ = __getitem__ = __iter__ = __len__ = _refuse


ELSEWHERE: Any = _Elsewhere()


@dataclass(frozen=True, eq=False, kw_only=True)
class PartitionedAnnotations(Annotations[V]):
    """All that is known of a question's items and workers, while its answers stay on a cluster.

    `items`, `workers` and the `columns` cannot be read here, and `values` has no rows. Items and
    workers have the codes that one process would give, and so have labels if parts share them.
    Otherwise each partition has its own labels, and `values` has only those of the gold and the
    decisions, and for each class the first label that uses it.
    """

    partitions: Parts[Annotations[V]]
    """The answers, without the gold and the decisions, which may be replaced here."""
    item_sizes: IntArray
    worker_sizes: IntArray

    def __post_init__(self) -> None:
        """There are no arrays of answers to freeze."""

    def __len__(self) -> int:
        return int(self.worker_sizes.sum())

    @cached_property
    def answers_per_item(self) -> IntArray:
        return self.item_sizes

    @cached_property
    def answers_per_worker(self) -> IntArray:
        return self.worker_sizes

    @cached_property
    def parts(self) -> Parts[Annotations[V]]:
        return self.partitions.map(_with_known, self.values, self.gold, self.decided)


def parts_of(annotations: Annotations[V]) -> Parts[Annotations[V]]:
    """The answers, for steps to read where they lie."""
    if isinstance(annotations, PartitionedAnnotations):
        return annotations.parts
    return Parts(ThisProcess(), [annotations], [0, annotations.item_count])


def blocks_in(parts: Parts[Blocks[Any]], whole: Annotations[Any]) -> Blocks[Any]:
    """The blocks of all the parts, as one run of blocks."""
    shape = Shape(whole.item_count, whole.worker_count, len(whole), whole.values.labels)
    return ClusterBlocks(parts.cluster, parts.held, shape)


@dataclass(frozen=True)
class OnCluster(Threads):
    """The executor of a run on a cluster, whose own threads work on several partitions at once."""

    count: int | None = 1

    def split(self, annotations: Annotations[V]) -> Blocks[Annotations[V]]:
        if isinstance(annotations, PartitionedAnnotations):
            return blocks_in(annotations.parts.map(self.split), annotations)
        return super().split(annotations)


def labels_given(annotations: Annotations[V], limit: int) -> V | None:
    """A column with a row for each label that a worker gave, unless there are over `limit`."""
    column: V | None = parts_of(annotations).sum(_Given.of, limit).column
    return column


@dataclass(frozen=True, eq=False)
class _Given:
    column: Any
    limit: int

    @classmethod
    def of(cls, part: Annotations[Any], limit: int) -> "_Given":
        return cls._among(part.values, limit)

    def __add__(self, other: "_Given") -> "_Given":
        if self.column is None or other.column is None:
            return _Given(None, self.limit)
        return self._among(joined([self.column, other.column]), self.limit)

    @classmethod
    def _among(cls, values: Values[Any], limit: int) -> "_Given":
        used = used_codes(values)
        return cls(trimmed(values.with_codes(used)) if len(used) <= limit else None, limit)


def blocks_with_all_labels(
    annotations: PartitionedAnnotations[V], executor: Executor
) -> Blocks[Annotations[V]]:
    """Blocks that all have the labels of the whole question, in the same codes."""
    if shares_labels(annotations.values):
        return executor.split(annotations)
    if (given := labels_given(annotations, MAX_SHARED_LABELS)) is None:
        raise InputError(
            f"the method needs every different answer in every process, and "
            f"{quoted(annotations.question)} has over {MAX_SHARED_LABELS:,}. "
            "Choose another method, or remove `executor`."
        )
    whole = with_values(annotations, widened(annotations.values, given.labels))
    return blocks_in(annotations.parts.map(_in_codes_of, whole.values).map(executor.split), whole)


class Kept(NamedTuple):
    """The answers that stay, and for each earlier item and worker whether it is among them."""

    annotations: Annotations[Any]
    items: BoolArray
    workers: BoolArray


class _Marked(NamedTuple):
    part: Annotations[Any]
    stays: BoolArray


def keep_where(annotations: Annotations[Any], rule: Rule, reason: str) -> Kept:
    """`Annotations.keep`, for the answers that the rule picks."""
    marked = parts_of(annotations).map(_marked, rule)
    items, workers = marked.join(_marks_per_item) > 0, marked.sum(_marks_per_worker) > 0
    if not isinstance(annotations, PartitionedAnnotations):
        return Kept(marked.collect(_keep, reason)[0], items, workers)
    outline = replace(
        annotations,
        item_ids=annotations.item_ids[items],
        worker_ids=annotations.worker_ids[workers],
        gold=gold_among(annotations.gold, items),
        decided=gold_among(annotations.decided, items) if annotations.decided else None,
    )
    if not items.any():
        return Kept(
            replace(outline, worker_sizes=annotations.worker_sizes[workers]), items, workers
        )
    left = assemble(marked.map(_keep, reason), outline)
    dropped = Counter(annotations.dropped) + Counter({reason: len(annotations) - len(left)})
    return Kept(replace(left, dropped=dict(dropped)), items, workers)


def answers_where(annotations: Annotations[V], rule: Rule) -> Annotations[V]:
    """The few answers that the rule picks, in this process. Items and workers keep their codes."""
    labels, *arrays = zip(
        *parts_of(annotations).collect(_rows, rule, list(annotations.columns)), strict=True
    )
    items, workers, *columns = map(np.concatenate, arrays)
    values = joined([annotations.values.take(slice(0)), *labels])
    return Annotations(
        annotations.question,
        annotations.item_ids,
        annotations.worker_ids,
        items,
        workers,
        values,
        replace(annotations.gold, values=recoded(annotations.gold.values, like=values)),
        columns=dict(zip(annotations.columns, columns, strict=True)),
    )


def assemble(pieces: Parts[Annotations[V]], outline: Annotations[V]) -> PartitionedAnnotations[V]:
    """One question from runs of its items, which each have their own codes and may be empty.

    Of `outline`, all but the arrays with an entry per answer is used.
    """
    cluster, sizes = pieces.cluster, pieces.collect(_item_sizes)
    counts = [len(each) for each in sizes]
    bounds = [0, *accumulate(filter(None, counts))]
    numbered = cluster.map(_numbered_from, list(compress(pieces.held, counts)), bounds[:-1])
    partitions = Parts[Annotations[V]](cluster, numbered, bounds).map(
        _with_all_workers, outline.worker_ids
    )
    return PartitionedAnnotations(
        outline.question,
        outline.item_ids,
        outline.worker_ids,
        ELSEWHERE,
        ELSEWHERE,
        outline.values,
        outline.gold,
        columns=dict.fromkeys(outline.columns, ELSEWHERE),
        declared_labels=outline.declared_labels,
        dropped=outline.dropped,
        decided=outline.decided,
        partitions=partitions,
        item_sizes=np.concatenate(sizes),
        worker_sizes=partitions.sum(_worker_sizes),
    )


def _with_known(
    part: Annotations[V], whole: V, gold: Gold[V], decided: Gold[V] | None
) -> Annotations[V]:
    """The part with its own items' gold and decisions, and the whole question's yardstick."""
    items = part.first_item, part.first_item + part.item_count
    part = replace(
        part,
        gold=gold_between(gold, *items),
        decided=gold_between(decided, *items) if decided else None,
        named_models=None,
    )
    if shares_labels(whole):
        return _in_codes_of(part, whole)
    values = replace(part.values, _yardstick=whole.yardstick)
    known = [*used_labels(part.gold.values), *used_labels(part.known.values)]
    return with_values(part, widened(values, known))


def _in_codes_of(part: Annotations[V], whole: V) -> Annotations[V]:
    return with_values(part, recoded(part.values, like=whole))


def _with_all_workers(piece: Annotations[V], worker_ids: "pd.Index[str]") -> Annotations[V]:
    workers = worker_ids.get_indexer(piece.worker_ids)[piece.workers]
    return replace(piece, worker_ids=worker_ids, workers=workers)


def _numbered_from(piece: Annotations[V], first_item: int) -> Annotations[V]:
    return replace(piece, first_item=first_item)


def _marked(part: Annotations[Any], rule: Rule) -> _Marked:
    return _Marked(part, rule(part))


def _marks_per_item(marked: _Marked) -> FloatArray:
    return marked.part.sum_by_item(marked.stays)


def _marks_per_worker(marked: _Marked) -> FloatArray:
    return marked.part.sum_by_worker(marked.stays)


def _keep(marked: _Marked, reason: str) -> Annotations[Any]:
    return marked.part.keep(marked.stays, reason)


def _rows(part: Annotations[Any], rule: Rule, columns: list[str]) -> list[Any]:
    rows = np.flatnonzero(rule(part))
    codes = [part.items[rows] + part.first_item, part.workers[rows]]
    return [
        trimmed(part.values.take(rows)),
        *codes,
        *(part.columns[name][rows] for name in columns),
    ]


def _item_sizes(piece: Annotations[Any]) -> IntArray:
    return piece.answers_per_item


def _worker_sizes(part: Annotations[Any]) -> IntArray:
    return part.answers_per_worker

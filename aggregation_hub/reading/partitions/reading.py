"""From files with answers in any order, to questions whose answers lie in partitions.

The reading rules run twice: on each file, and then on each partition, for answers that were
repeated in another file. Neither pass knows of the other partitions, so the codes of workers and
classes are made the same everywhere at the end.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any

import pandas as pd

from aggregation_hub.execution import Parts
from aggregation_hub.execution.cluster import Cluster, Remote
from aggregation_hub.execution.partitioned import assemble
from aggregation_hub.model import Annotations, Dataset, Values
from aggregation_hub.model.own_labels import column_of, measured_with, widened
from aggregation_hub.plugins.partitioned import Files, Reader, Warn
from aggregation_hub.plugins.roles import Question
from aggregation_hub.reading.gold import build_gold, match_gold
from aggregation_hub.reading.labels import parse_gold
from aggregation_hub.reading.partitions.census import Census, QuestionCensus
from aggregation_hub.reading.partitions.sorting import Piece, first_items, sort_by_item
from aggregation_hub.registry import lending
from aggregation_hub.wording import merge_warnings

ANSWERS_PER_PARTITION = 1_000_000
"""Enough for a task's work to dwarf the cost of scheduling it."""
LABEL_BYTES_PER_PARTITION = 2_000_000
"""As text. With what the methods and the statistics make of them, they take 25 times that."""
ANSWERS_PER_WORKER = 10
"""Each partition sends sums for all workers at every step, which must not outweigh its answers."""

_ITEM = "\0item"
_ONE_BORROWER = Lock()
"""A thread that gives a kind back takes it from all the threads of its process."""


@dataclass(frozen=True)
class PartitionReader:
    """Reads on a cluster. The ids, the classes and the items' data come back, but no answer."""

    cluster: Cluster
    files: Files
    require_fit: Callable[[Annotations[Any], bool], None]
    """Raises if a cluster cannot aggregate a question, whole or else in several partitions."""
    can_split: Callable[[Annotations[Any]], bool]
    """Whether a question's methods can work on several partitions."""
    answers_per_partition: int | None = None
    local_kinds: Sequence[type[Values[Any]]] = ()
    """Those of the spec's own Python files."""

    def read(self, questions: Mapping[str, Question], warn: Warn) -> Dataset:
        """The dataset, in which each question that has answers is `PartitionedAnnotations`."""
        read_file = partial(_read_file, questions=questions, local_kinds=self.local_kinds)
        pieces = self.cluster.map(read_file, self.files.readers)
        in_files = self._census(pieces, "Reading")
        outlines = {key: each.outline() for key, each in in_files.questions.items()}
        dataset = Dataset(
            self.files.description,
            list(outlines.values()),
            items=self._item_data(pieces) if in_files.has_item_data else pd.DataFrame(),
            dropped=dict(in_files.dropped),
            roles=in_files.roles,
        )
        answered = {key: outlines[key] for key, each in in_files.questions.items() if each.answers}
        if not answered:
            return dataset

        size = self.answers_per_partition or self._usual_size(in_files, list(answered.values()))
        is_split = sum(each.answers for each in in_files.questions.values()) > size
        for outline in answered.values():
            self.require_fit(outline, is_split)
        cuts = first_items(self.cluster, pieces, size) if is_split else []
        pieces = sort_by_item(self.cluster, pieces, answered, self.files.key_of, cuts)
        in_partitions = self._census(pieces, "Sorting by item")
        for warning in merge_warnings([*in_files.warnings, *in_partitions.warnings]):
            warn(warning)
        gold = self.files.gold(dataset.questions, warn)
        for key in answered:
            census = in_partitions.questions[key]
            census = replace(census, dropped=in_files.questions[key].dropped + census.dropped)
            outlines[key] = self._question(pieces, census, gold.get(census.sample.question), warn)
        dataset = replace(dataset, questions=list(outlines.values()))
        self.files.inspect(dataset, warn)
        return self.files.with_items(dataset, warn)

    def _usual_size(self, census: Census, outlines: Sequence[Annotations[Any]]) -> int:
        """How many answers a partition gets. Those with long labels take more room."""
        size = ANSWERS_PER_PARTITION
        if label_bytes := sum(each.label_bytes for each in census.questions.values()):
            answers = sum(each.answers for each in census.questions.values())
            if all(map(self.can_split, outlines)):
                size = min(size, LABEL_BYTES_PER_PARTITION * answers // label_bytes)
        return max(size, *(ANSWERS_PER_WORKER * each.worker_count for each in outlines))

    def _census(self, pieces: Sequence[Remote], activity: str) -> Census:
        self.cluster.wait(pieces, activity)
        take_census = partial(_take_census, key_of=self.files.key_of)
        census: Census = self.cluster.sum(self.cluster.map(take_census, pieces))
        return census

    def _item_data(self, pieces: Sequence[Remote]) -> pd.DataFrame:
        """The columns beside the answers. Each cell comes once, from the first file that has it."""
        tables = Parts[Piece](self.cluster, pieces, ()).map(_item_table).regroup(_hash_of_item)
        data = pd.concat([each for each in tables.collect(_first_cells) if len(each)])
        return data.set_index(_ITEM).rename_axis(None)

    def _question(
        self,
        pieces: Sequence[Remote],
        census: QuestionCensus,
        gold: pd.DataFrame | None,
        warn: Warn,
    ) -> Annotations[Any]:
        """One question, with the codes that one process would give its items and workers."""
        outline = census.outline()
        own = Parts[Piece](self.cluster, pieces, ()).map(_answers_to, outline)
        first_ids, *more_ids = own.collect(_item_ids)
        outline = replace(outline, item_ids=first_ids.append(more_ids))
        if gold is not None:
            outline = _with_gold(outline, gold, warn)
        return assemble(own, outline)


def _with_gold(outline: Annotations[Any], table: pd.DataFrame, warn: Warn) -> Annotations[Any]:
    """The outline with its gold, whose labels count as classes even if no worker gave them."""
    values_type = type(outline.values)
    rows = match_gold(table, outline.item_ids, values_type, warn)
    labels = parse_gold(rows, values_type)
    values = measured_with(widened(outline.values, labels), labels)
    gold = build_gold(rows, column_of(labels, like=values), outline.item_ids)
    return replace(outline, values=values, gold=gold)


def _read_file(
    reader: Reader, questions: Mapping[str, Question], local_kinds: Sequence[type[Values[Any]]]
) -> Piece:
    """The cluster's processes have not loaded the spec's local files, so they borrow the kinds."""
    warnings: list[str] = []
    with ExitStack() as stack:
        if local_kinds:
            stack.enter_context(_ONE_BORROWER)
        for kind in local_kinds:
            stack.enter_context(lending(kind))
        return Piece(reader(questions, warnings.append), warnings)


def _take_census(piece: Piece, key_of: Callable[[str], str]) -> Census:
    return Census.of(piece.dataset, piece.warnings, key_of)


def _answers_to(piece: Piece, outline: Annotations[Any]) -> Annotations[Any]:
    own = (each for each in piece.dataset.questions if each.question == outline.question)
    return next(own, outline)


def _item_ids(annotations: Annotations[Any]) -> "pd.Index[str]":
    return annotations.item_ids


def _item_table(piece: Piece) -> pd.DataFrame:
    return piece.dataset.items.reset_index(names=_ITEM)


def _hash_of_item(table: pd.DataFrame) -> Any:
    # Unlike `hash`, this is the same in every process.
    return pd.util.hash_array(table[_ITEM].to_numpy(), categorize=False)


def _first_cells(table: pd.DataFrame) -> pd.DataFrame:
    return table.groupby(_ITEM, as_index=False, sort=False).first()

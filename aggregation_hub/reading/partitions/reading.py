"""From files with answers in any order, to partitions that each have whole items.

The reading rules run twice: on each file, and then on each partition, for answers that were
repeated in another file. Neither pass knows of the other partitions, so the codes of workers and
labels are made the same everywhere at the end.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from aggregation_hub.execution import Answers, Blocks, Shape, Threads
from aggregation_hub.execution.cluster import Cluster, ClusterBlocks, Remote
from aggregation_hub.execution.shuffle import PARTITION, shuffle
from aggregation_hub.model import Annotations, Dataset
from aggregation_hub.model.annotations import count_distinct
from aggregation_hub.plugins.partitioned import Files, Reader, Warn
from aggregation_hub.plugins.roles import Question
from aggregation_hub.reading.answers import read_answers
from aggregation_hub.reading.cells import encode
from aggregation_hub.reading.partitions.census import Census, QuestionCensus
from aggregation_hub.wording import merge_warnings

ANSWERS_PER_PARTITION = 1_000_000
"""Enough for a task's work to dwarf the cost of scheduling it."""
ANSWERS_PER_WORKER = 10
"""Each partition sends sums for all workers at every step, which must not outweigh its answers."""

_QUESTION = "\0question"


class _Part(NamedTuple):
    """What was read from one file, or one partition."""

    dataset: Dataset
    warnings: list[str]


@dataclass(frozen=True)
class PartitionReader:
    """Reads on a cluster. Only counts, labels and the ids of workers come back."""

    cluster: Cluster
    files: Files
    require_kind: Callable[[str, str], None]
    """Is given a question's name and kind, and raises if the run cannot aggregate that kind."""
    answers_per_partition: int | None = None

    def read(
        self, questions: Mapping[str, Question], warn: Warn
    ) -> tuple[Dataset, list[Answers], int]:
        """The dataset without its questions, each question's answers, and the number of items."""
        read_file = partial(_read_file, questions=questions, require_kind=self.require_kind)
        parts = self.cluster.map(read_file, self.files.readers)
        in_files = self._census(parts, "Reading")
        dataset = Dataset(self.files.description, (), dropped=dict(in_files.dropped))
        answered = {key: each for key, each in in_files.questions.items() if each.answers}
        unanswered = [
            Answers(_outline(each)) for each in in_files.questions.values() if not each.answers
        ]
        if not answered:
            return dataset, unanswered, 0

        parts = self._sort_by_item(parts, answered)
        in_partitions = self._census(parts, "Sorting by item")
        for warning in merge_warnings([*in_files.warnings, *in_partitions.warnings]):
            warn(warning)
        answers = []
        for key, before in answered.items():
            after = in_partitions.questions[key]
            census = replace(after, dropped=before.dropped + after.dropped)
            answers.append(self._answers(parts, census))
        item_count = self.cluster.sum(self.cluster.map(_count_all_items, parts))
        return dataset, [*answers, *unanswered], item_count

    def _census(self, parts: Sequence[Remote], activity: str) -> Census:
        self.cluster.wait(parts, activity)
        take_census = partial(_take_census, key_of=self.files.key_of)
        census: Census = self.cluster.sum(self.cluster.map(take_census, parts))
        return census

    def _sort_by_item(
        self, parts: Sequence[Remote], questions: Mapping[str, QuestionCensus]
    ) -> list[Remote]:
        """New parts, each of which has all the answers on its items."""
        size = self.answers_per_partition or max(
            ANSWERS_PER_PARTITION,
            *(ANSWERS_PER_WORKER * len(each.worker_ids) for each in questions.values()),
        )
        count = math.ceil(sum(each.answers for each in questions.values()) / size)
        route = partial(_route, keys=list(questions), key_of=self.files.key_of, partitions=count)
        tables = shuffle(self.cluster, self.cluster.map(route, parts), range(count))
        samples = [each.sample for each in questions.values()]
        read = partial(_read_partition, samples=samples, inspect=self.files.inspect)
        return self.cluster.map(read, tables)

    def _answers(self, parts: Sequence[Remote], census: QuestionCensus) -> Answers:
        """One question's answers, with the codes that one process would give workers and labels."""
        outline = _outline(census)
        count_items = partial(_count_items, question=outline.question)
        counts = self.cluster.gather(self.cluster.map(count_items, parts))
        first_items = [0, *accumulate(counts)]
        filled = [number for number, count in enumerate(counts) if count]
        partitions = self.cluster.map(
            partial(_into_blocks, outline=outline),
            [parts[number] for number in filled],
            [first_items[number] for number in filled],
        )
        shape = Shape(census.items, outline.worker_count, census.answers, outline.values.labels)
        return Answers(outline, ClusterBlocks(self.cluster, partitions, shape))


def _outline(census: QuestionCensus) -> Annotations[Any]:
    """Annotations without items, which have all the question's workers and labels."""
    no_values = type(census.sample.values).of(census.labels).take(slice(0))
    _, worker_ids = encode(pd.Series(census.worker_ids))
    return replace(
        census.sample,
        worker_ids=worker_ids,
        values=no_values,
        gold=replace(census.sample.gold, values=no_values),
        dropped=dict(census.dropped),
    )


def _read_file(
    reader: Reader, questions: Mapping[str, Question], require_kind: Callable[[str, str], None]
) -> _Part:
    warnings: list[str] = []
    dataset = reader(questions, warnings.append)
    for annotations in dataset.questions:
        require_kind(annotations.question, annotations.kind)
    return _Part(Dataset(dataset.description, dataset.questions, dropped=dataset.dropped), warnings)


def _take_census(part: _Part, key_of: Callable[[str], str]) -> Census:
    return Census.of(part.dataset, part.warnings, key_of)


def _count_items(part: _Part, question: str) -> int:
    return sum(each.item_count for each in part.dataset.questions if each.question == question)


def _count_all_items(part: _Part) -> int:
    return count_distinct([each.item_ids for each in part.dataset.questions])


def _route(
    part: _Part, keys: Sequence[str], key_of: Callable[[str], str], partitions: int
) -> pd.DataFrame:
    """A file's answers as one table, with each row's question and the partition it goes to."""
    tables = []
    for annotations in filter(len, part.dataset.questions):
        # Unlike `hash`, this is the same in every process.
        hashes = pd.util.hash_array(annotations.item_ids.to_numpy(), categorize=False)
        routes: dict[str, Any] = {
            _QUESTION: np.int16(keys.index(key_of(annotations.question))),
            PARTITION: (hashes % partitions).astype(np.int32)[annotations.items],
        }
        tables.append(annotations.to_frame().assign(**routes))
    if not tables:
        return pd.DataFrame(columns=[_QUESTION, PARTITION], dtype=np.int32)
    return pd.concat(tables, ignore_index=True)


def _read_partition(
    table: pd.DataFrame,
    samples: Sequence[Annotations[Any]],
    inspect: Callable[[Dataset, Warn], None],
) -> _Part:
    warnings: list[str] = []
    questions = []
    for number, rows in table.drop(columns=[_QUESTION, PARTITION]).groupby(table[_QUESTION]):
        sample = samples[cast(int, number)]
        questions.append(
            read_answers(rows, kind=sample.kind, question=sample.question, warn=warnings.append)
        )
    # A warning that counted the dropped rows of one partition would mislead.
    inspect(Dataset("", [replace(each, dropped={}) for each in questions]), warnings.append)
    return _Part(Dataset("", questions), warnings)


def _into_blocks(
    part: _Part, first_item: int, outline: Annotations[Any]
) -> Blocks[Annotations[Any]]:
    """A partition's answers to one question, in the outline's codes for workers and labels."""
    own = next(each for each in part.dataset.questions if each.question == outline.question)
    code_of = {label: code for code, label in enumerate(outline.values.labels)}
    label_codes = np.array([code_of[label] for label in own.values.labels])
    annotations = replace(
        own,
        worker_ids=outline.worker_ids,
        workers=outline.worker_ids.get_indexer(own.worker_ids)[own.workers],
        values=outline.values.with_codes(label_codes[own.values.codes]),
        gold=outline.gold,
        first_item=first_item,
    )
    # The cluster's own threads work on several partitions at once.
    return Threads(1).split(annotations)

"""From files with answers in any order, to partitions that each have whole items.

The reading rules run twice: on each file, and then on each partition, for answers that were
repeated in another file. Neither pass knows of the other partitions, so the codes of workers and
labels are made the same everywhere at the end.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from aggregation_hub.cluster.blocks import ClusterBlocks
from aggregation_hub.cluster.census import Census, QuestionCensus, merge_warnings
from aggregation_hub.cluster.connection import Cluster, Remote
from aggregation_hub.cluster.plan import Files, Reader, Warn, problem_with_kind
from aggregation_hub.cluster.shuffle import PARTITION, shuffle
from aggregation_hub.errors import InputError, NoAnswersError
from aggregation_hub.execution import Blocks, Shape, Threads
from aggregation_hub.kinds import Choices
from aggregation_hub.model import Annotations, Dataset
from aggregation_hub.plugins.roles import Question
from aggregation_hub.reading import read_answers
from aggregation_hub.reading.cells import encode
from aggregation_hub.result.record import united
from aggregation_hub.spec import Spec

ANSWERS_PER_PARTITION = 1_000_000
ANSWERS_PER_WORKER = 10
"""Each partition sends sums for all workers at every step, which must not outweigh its answers."""

_QUESTION = "\0question"


class _Read(NamedTuple):
    dataset: Dataset
    warnings: list[str]


@dataclass(frozen=True)
class Answers:
    """All the answers, on the cluster."""

    cluster: Cluster
    partitions: Sequence[Remote]
    item_counts: Sequence[Mapping[str, int]]
    """For each partition, how many items each question has in it."""
    item_count: int
    """Different items, over all questions."""
    questions: Sequence[QuestionCensus]
    dropped: Counter[str]
    """Rows that belong to none of `questions`."""

    def blocks(
        self, question: QuestionCensus, on_sum: Callable[[], None]
    ) -> ClusterBlocks[Annotations[Choices]]:
        """One question's answers, with the codes that one process would give workers and labels."""
        counts = [each.get(question.name, 0) for each in self.item_counts]
        first_items = [0, *accumulate(counts)]
        filled = [number for number, count in enumerate(counts) if count]
        labels = tuple(sorted(question.labels))
        partitions = self.cluster.map(
            partial(
                _into_blocks, name=question.name, worker_ids=question.worker_ids, labels=labels
            ),
            [self.partitions[number] for number in filled],
            [first_items[number] for number in filled],
        )
        shape = Shape(question.items, len(question.worker_ids), question.answers, labels)
        return ClusterBlocks(self.cluster, partitions, shape, on_sum)


def read(spec: Spec, files: Files, cluster: Cluster, warn: Warn) -> Answers:
    """Reads on the cluster. Only counts, labels and the ids of workers come back."""
    assert spec.cluster is not None
    parts = cluster.map(partial(_read_file, questions=spec.questions), files.readers)
    cluster.wait(parts, "Reading")
    in_files = cluster.sum(cluster.map(partial(_count, key_of=files.key_of), parts))
    answered, dropped = _answered(in_files, spec, files, warn)

    names = [question.name for question in answered.values()]
    size = spec.cluster.options.answers_per_partition or max(
        ANSWERS_PER_PARTITION,
        *(ANSWERS_PER_WORKER * len(question.worker_ids) for question in answered.values()),
    )
    count = -(-sum(question.answers for question in answered.values()) // size)
    to_table = partial(_to_table, keys=list(answered), key_of=files.key_of, partitions=count)
    parts = shuffle(cluster, cluster.map(to_table, parts), range(count))
    parts = cluster.map(partial(_read_partition, names=names, inspect=files.inspect), parts)
    cluster.wait(parts, "Sorting by item")
    in_partitions = cluster.sum(cluster.map(partial(_count, key_of=files.key_of), parts))

    for warning in merge_warnings([*in_files.warnings, *in_partitions.warnings]):
        warn(warning)
    questions = []
    for key, before in answered.items():
        after = in_partitions.questions[key]
        worker_ids = encode(pd.Series(after.worker_ids))[1]
        questions.append(
            replace(after, worker_ids=worker_ids, dropped=before.dropped + after.dropped)
        )
    item_counts, distinct = zip(*cluster.gather(cluster.map(_count_items, parts)), strict=True)
    return Answers(cluster, parts, item_counts, sum(distinct), questions, dropped)


def _answered(
    census: Census, spec: Spec, files: Files, warn: Warn
) -> tuple[dict[str, QuestionCensus], Counter[str]]:
    """The questions that have answers, and the rows that belong to none of those."""
    names = [question.name for question in census.questions.values()]
    spec.require_questions(names)
    dropped = Counter(census.dropped)
    for question in census.questions.values():
        if not question.answers:
            dropped.update(question.dropped)
            warn(f'Nobody has answered "{question.name}" yet.')
    if not (answered := {key: each for key, each in census.questions.items() if each.answers}):
        raise NoAnswersError.after_reading(files.description, dropped)
    return answered, dropped


def _read_file(reader: Reader, questions: Mapping[str, Question]) -> _Read:
    warnings: list[str] = []
    dataset = reader(questions, warnings.append)
    for annotations in dataset.questions:
        if problem := problem_with_kind(annotations.question, annotations.kind):
            raise InputError(problem)
    return _Read(Dataset(dataset.description, dataset.questions, dropped=dataset.dropped), warnings)


def _count(part: _Read, key_of: Callable[[str], str]) -> Census:
    return Census.of(part.dataset, part.warnings, key_of)


def _count_items(part: _Read) -> tuple[dict[str, int], int]:
    questions = part.dataset.questions
    counts = {each.question: each.item_count for each in questions}
    if len(questions) < 2:
        return counts, sum(counts.values())
    return counts, len(united(each.item_ids for each in questions))


def _to_table(
    part: _Read, keys: Sequence[str], key_of: Callable[[str], str], partitions: int
) -> pd.DataFrame:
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
    table: pd.DataFrame, names: Sequence[str], inspect: Callable[[Dataset, Warn], None]
) -> _Read:
    warnings: list[str] = []
    questions = [
        read_answers(rows, question=names[cast(int, number)], warn=warnings.append)
        for number, rows in table.drop(columns=[_QUESTION, PARTITION]).groupby(table[_QUESTION])
    ]
    # A warning that counted the dropped rows of one partition would mislead.
    inspect(Dataset("", [replace(each, dropped={}) for each in questions]), warnings.append)
    return _Read(Dataset("", questions), warnings)


def _into_blocks(
    part: _Read, first_item: int, name: str, worker_ids: "pd.Index[str]", labels: tuple[str, ...]
) -> Blocks[Annotations[Choices]]:
    own = next(each for each in part.dataset.questions if each.question == name)
    codes = pd.Index(labels).get_indexer(pd.Index(own.values.labels))
    values = Choices(codes[own.values.codes], labels)
    annotations = replace(
        own,
        worker_ids=worker_ids,
        workers=worker_ids.get_indexer(own.worker_ids)[own.workers],
        values=values,
        gold=replace(own.gold, values=values.take(slice(0))),
        first_item=first_item,
    )
    # The cluster's own threads work on several partitions at once.
    return Threads(1).split(annotations)

"""What every kind of answer has in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.random import Generator

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray, Rows, freeze
from aggregation_hub.model.comparisons import Comparisons
from aggregation_hub.model.figures import Figure

Label = TypeVar("Label")

PARSE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
"""What `Values.parse` may raise for a cell that is not a label of its kind."""


@dataclass(frozen=True, eq=False)
class Values(ABC, Generic[Label]):
    """A column of labels of one kind.

    Each distinct label is kept once, in `labels`, and each row is an index into it. `labels` is
    sorted, so the order of the codes never depends on the order of the rows. Taking rows keeps
    `labels` whole, so codes from two parts of one column can be compared.
    """

    codes: IntArray
    labels: tuple[Label, ...]
    _yardstick: tuple[Label, ...] | None = field(default=None, kw_only=True, repr=False)
    """That of the whole question, for a column that may have only some of its labels."""

    kind: ClassVar[str]
    """The kind's name, as specs and the command line spell it."""
    expects: ClassVar[str]
    """What a label of this kind looks like in a table, for error messages."""
    can_be_empty: ClassVar[bool] = False
    """Whether an empty list is a vote for "nothing here" rather than no answer."""
    on_pairs: ClassVar[bool] = False
    """Whether each item is a pair of things."""
    one_class: ClassVar[bool] = False
    """Whether each label is one class out of a few, as a choice or a rating is."""
    right_or_wrong: ClassVar[bool] = False
    """Whether two labels are either the same or have nothing in common."""
    numeric: ClassVar[bool] = False
    """Whether each label is a number."""
    is_list: ClassVar[bool] = False
    """Whether the JSON form of a label is a list."""
    many_classes: ClassVar[bool] = False
    """Whether each label is a set of classes, which a cell may list as a|b."""
    picks_a_side: ClassVar[bool] = False
    """For a kind on pairs: whether the labels "left" and "right" pick one of the members.

    Their order then matters, and a table's cell may name the member instead.
    """
    reads_sortings: ClassVar[bool] = False
    """For a kind on pairs: whether things sorted into groups are answers "same" and "different"."""
    needs_all_labels: ClassVar[bool] = True
    """Whether `labels` must be whole in each block of items, and in each process of a cluster.

    It is not inherited, since a subclass may read `labels` where its base does not.
    """
    examples: ClassVar[tuple[str, ...]] = ()
    """Two or more different labels as a table's cells, from which crowds are simulated."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.needs_all_labels = vars(cls).get("needs_all_labels", True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "codes", np.asarray(self.codes, dtype=np.int64))
        freeze(self.codes)

    @classmethod
    def of(cls, labels: Iterable[Label]) -> Self:
        """A column with one row for each of `labels`."""
        rows = list(labels)
        distinct: list[Any] = list(dict.fromkeys(rows))
        distinct.sort()
        code_of = {label: code for code, label in enumerate(distinct)}
        return cls(np.array([code_of[label] for label in rows], dtype=np.int64), tuple(distinct))

    @classmethod
    def of_question(
        cls, labels: Sequence[Label], *, alike: str | None, declared: Sequence[str]
    ) -> Self:
        """Like `of`, for all the labels of a question, with the settings that it was read with."""
        return cls.of(labels)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """The rows of all `parts`, one after the other."""
        labels = parts[0].labels
        if all(part.labels is labels or part.labels == labels for part in parts):
            return parts[0].with_codes(np.concatenate([part.codes for part in parts]))
        return cls.of(label for part in parts for label in part)

    @classmethod
    @abstractmethod
    def parse(cls, text: str) -> Label:
        """Reads one label from a table's cell, where a structured label is JSON."""

    @classmethod
    def parse_leniently(cls, text: str) -> tuple[Label, list[str]]:
        """Like `parse`, but a kind with several parts may leave out the broken ones and name each.

        Workers' answers are read this way. Gold is not, since it has to be right as a whole.
        """
        return cls.parse(text), []

    @classmethod
    def recognises(cls, plain: Any) -> bool:
        """Whether a label in JSON form looks like this kind, for a table that names no kind."""
        return False

    @classmethod
    def to_json(cls, label: Label) -> Any:
        """One label as plain text, numbers, lists and dictionaries."""
        return label

    @classmethod
    def to_text(cls, label: Label) -> str:
        """One label as a table's cell, which `parse` reads back."""
        plain = cls.to_json(label)
        return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)

    @classmethod
    def classes(cls, label: Label) -> Iterable[str]:
        """The classes that a label uses, for the statistics that are given class by class."""
        return [cls.to_text(label)] if cls.one_class else []

    @classmethod
    def describe(cls, label: Label, text: str | None = None) -> str:
        """One label in words, for people to read. `text` is the item's text, if it is known."""
        return cls.to_text(label)

    @classmethod
    def draw(cls, label: Label, reference: Label) -> Sequence[Figure]:
        """One label as figures, for the pages that show an item. With none, they `describe` it.

        `reference` is the item's consensus, for a kind that marks how a label differs from it.
        The figures are in `aggregation_hub.provisional`, and may still change.
        """
        return ()

    @abstractmethod
    def compare(self, one: Label, other: Label) -> float:
        """How alike two labels are, from 0 (nothing in common) to 1 (the same)."""

    @classmethod
    def pick_yardstick(cls, labels: Sequence[Label]) -> Iterable[Label]:
        """For a kind that learns a scale from its labels: the few that are enough to learn it from.

        They may be the extremes, or a sample by a fixed hash. A cluster picks from each part of a
        question, and then from all those picks, which must give the same as picking from all.
        """
        return ()

    @cached_property
    def yardstick(self) -> tuple[Label, ...]:
        """What `pick_yardstick` picks from the whole question, in sorted order.

        Learn a scale from this and not from `labels`, which in a block may be only its own.
        """
        if self._yardstick is not None:
            return self._yardstick
        picked: set[Any] = set(self.pick_yardstick(self.labels))
        return tuple(sorted(picked))

    def similarity(self, other: Self) -> FloatArray:
        """`compare`, for each row of this column and the same row of `other`."""
        width, ones, others = len(other.labels), self.codes, other.codes
        if other.labels is self.labels:
            ones, others = np.minimum(ones, others), np.maximum(ones, others)

        def compare(pairs: IntArray) -> FloatArray:
            first, second = np.divmod(pairs, width)
            return self.with_codes(first)._compare_rows(other.with_codes(second))

        return self._comparisons.scores(other.labels, ones * width + others, compare)

    def _compare_rows(self, other: Self) -> FloatArray:
        """`similarity`, for rows that all differ and that were not compared before."""
        return np.fromiter(map(self.compare, self, other), float, len(self))

    @cached_property
    def _comparisons(self) -> Comparisons:
        return Comparisons()

    @classmethod
    def comparison_cost(cls, label: Label) -> float:
        """About how many times as long `compare` takes on labels like this one as on short ones.

        The statistics take smaller samples of costly labels.
        """
        return 1.0

    def positions(self) -> FloatArray | None:
        """Where each row lies on a scale, for kinds whose labels have an order and distances."""
        return None

    def mirrored(self, rows: BoolArray) -> Self:
        """For kinds on pairs: the same answers, if the members change sides in the given rows."""
        return self

    @classmethod
    def simulate_truth(cls, items: Sequence[Any], random: Generator) -> list[Label]:
        """A true label for each simulated item: by default, one of the `examples`.

        An item is its number or, for a kind on pairs, the numbers of its two members.
        """
        examples = cls._parsed_examples()
        return [examples[index] for index in random.integers(len(examples), size=len(items))]

    @classmethod
    def simulate_answers(
        cls, truths: Sequence[Label], accuracies: Sequence[float], random: Generator
    ) -> list[Label]:
        """For each true label, the answer of a worker who has the accuracy at the same position.

        By default, that is the chance of giving the truth and not another of the `examples`.
        """
        examples = cls._parsed_examples()
        is_right = random.random(len(truths)) < np.asarray(accuracies)
        shifts = np.where(is_right, 0, random.integers(1, len(examples), len(truths)))
        return [
            examples[(examples.index(truth) + shift) % len(examples)]
            for truth, shift in zip(truths, shifts.tolist(), strict=True)
        ]

    @classmethod
    def _parsed_examples(cls) -> list[Label]:
        examples = list(dict.fromkeys(map(cls.parse, cls.examples)))
        if len(examples) < 2:
            raise NotImplementedError(
                f"the kind {cls.kind} cannot be simulated. Give it two or more different "
                "`examples`, or write `simulate_truth` and `simulate_answers`."
            )
        return examples

    def take(self, rows: Rows) -> Self:
        """The given rows, by index, mask or slice."""
        return self.with_codes(self.codes[rows])

    def with_codes(self, codes: IntArray) -> Self:
        """Another column over the same `labels`."""
        column = replace(self, codes=codes, _yardstick=self.yardstick)
        object.__setattr__(column, "_comparisons", self._comparisons)
        return column

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Label]:
        return (self.labels[code] for code in self.codes.tolist())

    def __getitem__(self, row: int) -> Label:
        return self.labels[int(self.codes[row])]

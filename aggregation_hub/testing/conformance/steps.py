"""The checks for the steps of a chain: aggregators, filters and groupers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray
from aggregation_hub.errors import InputError
from aggregation_hub.execution import Threads
from aggregation_hub.kinds import Choices
from aggregation_hub.model import Annotations, Consensus, Values
from aggregation_hub.plugins.blame import blaming, verify_array, verify_consensus
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.roles import Aggregator, Filter, Grouper, Plugin
from aggregation_hub.testing.conformance.cases import (
    Shuffle,
    edge_cases,
    honest_crowds,
    read,
    shuffle,
    vote,
)
from aggregation_hub.testing.conformance.evidence import expect, may_refuse, snapshot
from aggregation_hub.testing.crowds import Crowd

Step = TypeVar("Step", bound=Plugin)
Output = TypeVar("Output")

_ROUNDING = 1e-3
"""How far a confidence may move when sums are taken in another order."""
_MOST_BEHIND = 0.04
"""How much less accurate than the majority a method may be on honest workers."""


@dataclass
class _StepChecks(ABC, Generic[Step, Output]):
    plugin: Step
    crowd: Crowd

    @abstractmethod
    def call(self, annotations: Annotations[Any], context: Context) -> Output:
        """Calls the plugin, and verifies what it returns as the host does."""

    @abstractmethod
    def agree(self, one: Output, other: Output) -> bool:
        """Whether two outputs are the same, but for rounding."""

    @abstractmethod
    def unshuffle(self, output: Output, shuffled: Shuffle) -> Output:
        """The output for shuffled answers, in the order of the original."""

    def context(self, annotations: Annotations[Any]) -> Context:
        return Context(previous=vote(annotations), warn=lambda _: None)

    def run(self, annotations: Annotations[Any], **changes: Any) -> Output:
        with blaming(self.plugin):
            return self.call(annotations, replace(self.context(annotations), **changes))

    @cached_property
    def baseline(self) -> tuple[Annotations[Any], Output]:
        """The crowd's answers and the output for them, with some gold if the plugin insists."""
        try:
            return (answers := read(self.crowd, self.crowd.answers)), self.run(answers)
        except InputError:
            answers = read(self.crowd, self.crowd.answers, gold=slice(None, None, 2))
            return answers, self.run(answers)

    @cached_property
    def truth(self) -> Values[Any]:
        values: Values[Any] = read(self.crowd, self.crowd.answers, gold=slice(None)).gold.values
        return values

    @cached_property
    def rightness(self) -> FloatArray:
        """For each answer, its similarity to the truth."""
        annotations, _ = self.baseline
        return self.truth.take(annotations.items).similarity(annotations.values)

    def inputs_unchanged(self) -> None:
        annotations = read(self.crowd, self.crowd.answers, gold=slice(None, None, 2))
        previous = self.context(annotations).previous
        before = snapshot([annotations, previous])
        with may_refuse("gold"):
            self.run(annotations, previous=previous)
        expect(snapshot([annotations, previous]) == before, "it changed what it was given.")

    def valid_output(self) -> None:
        _ = self.baseline

    def determinism(self) -> None:
        annotations, output = self.baseline
        expect(
            snapshot(self.run(annotations)) == snapshot(output),
            "a second call gave another result. Use context.random(), and keep no state.",
        )

    def row_order(self) -> None:
        self._shuffled(items=True, otherwise="the result depends on the order of the items.")

    def worker_names(self) -> None:
        self._shuffled(items=False, otherwise="the result depends on the workers' names or order.")

    def blocks(self) -> None:
        annotations, output = self.baseline
        in_blocks = self.run(annotations, executor=Threads(2, len(annotations) // 3))
        expect(self.agree(output, in_blocks), "the result depends on how the items are cut up.")

    def edge_cases(self) -> None:
        for case, annotations in edge_cases(self.crowd):
            with may_refuse(case):
                self.run(annotations)

    def _shuffled(self, *, items: bool, otherwise: str) -> None:
        annotations, output = self.baseline
        shuffled = shuffle(annotations, items=items)
        other = self.unshuffle(self.run(shuffled.annotations), shuffled)
        expect(self.agree(output, other), otherwise)


class AggregatorChecks(_StepChecks[Aggregator[Any], Consensus[Any]]):
    def context(self, annotations: Annotations[Any]) -> Context:
        return Context(warn=lambda _: None)

    def call(self, annotations: Annotations[Any], context: Context) -> Consensus[Any]:
        consensus = self.plugin.aggregate(annotations, context)
        verify_consensus(self.plugin, consensus, annotations)
        return consensus

    def agree(self, one: Consensus[Any], other: Consensus[Any]) -> bool:
        return bool(
            np.allclose(one.values.similarity(other.values), 1, atol=_ROUNDING)
            and np.allclose(one.confidence, other.confidence, atol=_ROUNDING)
        )

    def unshuffle(self, output: Consensus[Any], shuffled: Shuffle) -> Consensus[Any]:
        return output.take(shuffled.items)

    def planted_truth(self) -> None:
        _, consensus = self.baseline
        score, single = self.truth.similarity(consensus.values).mean(), self.rightness.mean()
        needed = single + (1 - single) / 4
        expect(
            score >= needed,
            f"its labels score {score:.2f} against the truth, where a single answer scores "
            f"{single:.2f} and a method should reach {needed:.2f}.",
        )

    def honest_workers(self) -> None:
        if self.crowd.kind != Choices.kind:
            return
        for case, crowd in honest_crowds().items():
            with may_refuse(case):
                checks = AggregatorChecks(self.plugin, crowd)
                annotations, consensus = checks.baseline
                score = checks.truth.similarity(consensus.values).mean()
                by_vote = checks.truth.similarity(vote(annotations).values).mean()
                expect(
                    score >= by_vote - _MOST_BEHIND,
                    f"with {case}, it gets {score:.0%} right, and the majority {by_vote:.0%}.",
                )


class FilterChecks(_StepChecks[Filter, BoolArray]):
    def call(self, annotations: Annotations[Any], context: Context) -> BoolArray:
        stays = self.plugin.keep(annotations, context)
        verify_array(self.plugin, stays, len(annotations), "b", "one boolean per answer")
        return stays

    def agree(self, one: BoolArray, other: BoolArray) -> bool:
        return np.array_equal(one, other)

    def unshuffle(self, output: BoolArray, shuffled: Shuffle) -> BoolArray:
        return output[shuffled.answers]

    def planted_truth(self) -> None:
        _, stays = self.baseline
        expect(stays.any(), "it drops every answer.")
        kept, every = self.rightness[stays].mean(), self.rightness.mean()
        expect(
            kept >= every - 0.05,
            f"it keeps the worse answers: they score {kept:.2f}, and all together {every:.2f}.",
        )


class GrouperChecks(_StepChecks[Grouper, IntArray]):
    def call(self, annotations: Annotations[Any], context: Context) -> IntArray:
        assert annotations.pairs is not None
        assert context.previous is not None
        groups = self.plugin.group(annotations, context.previous, context)
        members = len(annotations.pairs.member_ids)
        verify_array(self.plugin, groups, members, "iu", "one integer per member")
        return groups

    def agree(self, one: IntArray, other: IntArray) -> bool:
        return np.array_equal(pd.factorize(one)[0], pd.factorize(other)[0])

    def unshuffle(self, output: IntArray, shuffled: Shuffle) -> IntArray:
        return output[shuffled.members]

    def planted_truth(self) -> None:
        """With every pair judged, and judged rightly, there is only one grouping to find."""
        annotations, _ = self.baseline
        pairs, alike = annotations.pairs, self.truth.codes == 1
        assert pairs is not None
        count = len(pairs.member_ids)
        links = coo_array((alike[alike], (pairs.left[alike], pairs.right[alike])), (count, count))
        _, planted = csgraph.connected_components(links, directed=False)
        left, right = np.triu_indices(count, 1)
        labels = np.where(planted[left] == planted[right], "same", "different")
        table = pd.DataFrame({"left": left, "right": right, "label": labels})
        answers = pd.concat(table.assign(worker=worker) for worker in "abc")
        found = self.run(read(self.crowd, answers.reset_index(drop=True)))
        expect(
            self.agree(found, planted.astype(np.int64)),
            "it misses groups on which all workers agree.",
        )

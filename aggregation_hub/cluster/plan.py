"""What a cluster needs of a spec's source, chain and sinks.

These protocols are not public: the `files` source and sink are the only ones that follow them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias, runtime_checkable

from aggregation_hub.errors import InputError
from aggregation_hub.kinds import Choices
from aggregation_hub.model import Dataset
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.roles import BlockwiseAggregator, Question
from aggregation_hub.result.sink import Change

if TYPE_CHECKING:
    from aggregation_hub.result import RunResult
    from aggregation_hub.spec.loading import Chain, Spec
    from aggregation_hub.spec.shape import DaskKeys

Warn: TypeAlias = Callable[[str], None]
Reader: TypeAlias = Callable[[Mapping[str, Question], Warn], Dataset]


class Files(Protocol):
    """A source's answers in files, any of which may have answers on any item."""

    @property
    def description(self) -> str: ...

    @property
    def readers(self) -> Sequence[Reader]:
        """One for each file, in the order that decides which of two answers is the last."""

    @property
    def inspect(self) -> Callable[[Dataset, Warn], None]:
        """Warns of what is doubtful in all the answers on some of the items."""

    @property
    def key_of(self) -> Callable[[str], str]:
        """What all spellings of one question's name have in common."""


@runtime_checkable
class PartitionedSource(Protocol):
    def partitions(self) -> Files: ...


@runtime_checkable
class PartitionedSink(Protocol):
    def by_partition(self) -> Self:
        """The sink that is to be given the consensus in parts."""

    def plan(self, result: "RunResult", context: Context, consensus: Any) -> Sequence[Change]: ...


@dataclass(frozen=True)
class Plan:
    """The parts of a spec that a cluster can run."""

    options: "DaskKeys"
    source: PartitionedSource
    method: BlockwiseAggregator[Choices]
    methods: Mapping[str, BlockwiseAggregator[Choices]]
    """The questions that have a method of their own."""
    sinks: Sequence[Any]

    @classmethod
    def of(cls, spec: "Spec", options: "DaskKeys") -> Self:
        """Finds every obstacle that does not depend on the answers."""
        error = spec.chain.document.error
        if not isinstance(spec.source, PartitionedSource):
            raise error(
                ("source",),
                f'a cluster cannot read the source "{spec.source.name}". Read Parquet with the '
                "source `files`, or remove `executor`.",
            )
        for name, question in spec.questions.items():
            if problem := problem_with_kind(name, question.kind or Choices.kind):
                raise error(("questions", name, "kind"), problem)
        methods = {name: _method(chain) for name, chain in spec.chains.items()}
        return cls(options, spec.source, _method(spec.chain), methods, _sinks(spec))


def problem_with_kind(question: str, kind: str) -> str | None:
    if kind == Choices.kind:
        return None
    return (
        f'a cluster aggregates only the kind choice, and "{question}" is of the kind {kind}. '
        "Leave that question out, or remove `executor`."
    )


def _sinks(spec: "Spec") -> list[PartitionedSink]:
    error = spec.chain.document.error
    if not spec.sinks:
        raise error(
            ("executor",),
            "a cluster's consensus is lost unless it is written. "
            "Add `sinks: [{use: files, with: {folder: out}}]`.",
        )
    sinks: list[PartitionedSink] = []
    for position, sink in enumerate(spec.sinks):
        try:
            if not isinstance(sink, PartitionedSink):
                raise InputError(
                    f'a cluster cannot write to the sink "{sink.name}". Keep only the sink '
                    "`files`, or remove `executor`."
                )
            sinks.append(sink.by_partition())
        except InputError as fault:
            raise error(("sinks", position), str(fault)) from None
    return sinks


def _method(chain: "Chain") -> BlockwiseAggregator[Choices]:
    names = ", ".join(
        sorted(
            entry.plugin.name
            for entry in chain.registry.entries
            if issubclass(entry.plugin, BlockwiseAggregator) and Choices.kind in entry.kinds
        )
    )
    if len(chain.uses) > 1:
        raise chain.document.error(
            chain.at,
            "on a cluster, a chain is one aggregator, without filters or groupers. "
            f"Keep one of {names}, or remove `executor`.",
        )
    [step] = chain.steps(Choices)
    if not isinstance(step, BlockwiseAggregator):
        raise chain.document.error(
            (*chain.at, 0),
            f'"{step.name}" needs all the answers in one process, so it cannot run on a cluster. '
            f"Choose one of {names}, or remove `executor`.",
        )
    return step

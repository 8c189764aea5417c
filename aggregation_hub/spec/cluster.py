"""What a cluster cannot run. As far as possible, it is refused before anything is read."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from aggregation_hub.errors import InputError
from aggregation_hub.model import Annotations, Values
from aggregation_hub.model.annotations import MODEL_PREFIX
from aggregation_hub.plugins.partitioned import BlockwiseFilter, Itemwise, PartitionedSource
from aggregation_hub.plugins.roles import (
    Aggregator,
    BlockwiseAggregator,
    Grouper,
    Plugin,
    Question,
    Source,
)
from aggregation_hub.registry import KINDS
from aggregation_hub.result.sink import Sink
from aggregation_hub.spec.chain import USUAL_KIND, Chain
from aggregation_hub.wording import quoted

_ON_CLUSTER = (BlockwiseAggregator, Itemwise, BlockwiseFilter, Grouper)
"""A grouper does not run there either, but it serves only kinds that are refused."""


@runtime_checkable
class PartitionedSink(Protocol):
    def by_partition(self) -> Sink:
        """The sink to use on a cluster, whose tables may be too long for one file."""


def fit_to_cluster(
    source: Source,
    questions: Mapping[str, Question],
    chains: Sequence[Chain],
    sinks: Sequence[Sink],
) -> list[Sink]:
    """The sinks as a cluster uses them. Raises on any obstacle that the spec alone shows."""
    document = chains[0].document
    if not isinstance(source, PartitionedSource):
        raise document.error(
            ("source",),
            f'a cluster cannot read the source "{source.name}". Use the source `files`, '
            "or remove `executor`.",
        )
    for name, question in questions.items():
        if question.kind:
            with document.pointing_at(("questions", name, "kind")):
                _require_kind(name, KINDS[question.kind])
    for chain in chains:
        for position, namesakes in enumerate(chain.candidates):
            if not any(isinstance(step, _ON_CLUSTER) for step in namesakes):
                raise _refusal(chain, position, namesakes[0], USUAL_KIND)
    fitted = []
    for position, sink in enumerate(sinks):
        with document.pointing_at(("sinks", position)):
            fitted.append(sink.by_partition() if isinstance(sink, PartitionedSink) else sink)
    return fitted


def require_fit(
    annotations: Annotations[Any], chain: Chain, is_split: bool, warn: Callable[[str], None]
) -> None:
    """Raises on the obstacles that only show in the answers, such as their kind.

    Unless the answers are split into several partitions, a method may see them all at once.
    """
    _require_kind(annotations.question, type(annotations.values))
    workers = annotations.worker_ids
    if len(models := workers[workers.str.lower().str.startswith(MODEL_PREFIX)]):
        warn(
            f"A cluster counts models, such as {quoted(models[0])}, as people. "
            "To fit them to the people's answers, remove `executor`."
        )
    for position, step in enumerate(chain.steps(type(annotations.values))):
        if isinstance(step, _ON_CLUSTER):
            continue
        if is_split or not isinstance(step, Aggregator):
            raise _refusal(chain, position, step, annotations.kind)
        warn(
            f'"{step.name}" needs all the answers of the kind {annotations.kind} in one process. '
            "A cluster runs it only as long as they fit in one partition."
        )


def can_split(annotations: Annotations[Any], chain: Chain) -> bool:
    """Whether every step of a question's chain can work on several partitions."""
    return all(isinstance(step, _ON_CLUSTER) for step in chain.steps(type(annotations.values)))


def _require_kind(question: str, values_type: type[Values[Any]]) -> None:
    if values_type.on_pairs:
        raise InputError(
            f"a cluster cannot aggregate pairs, and {quoted(question)} is of the kind "
            f"{values_type.kind}. Leave that question out, or remove `executor`."
        )


def _refusal(chain: Chain, position: int, step: Plugin, kind: str) -> InputError:
    remedy, subject = "Leave it out", f'the {step.role} "{step.name}"'
    if isinstance(step, Aggregator):
        served = (name for name in (kind, *KINDS) if issubclass(KINDS[name], step.values_type()))
        kind = next(served, kind)
        registry = chain.registry.whole
        usable = [
            name
            for name in registry.aggregators_for(kind)
            if issubclass(registry.aggregator(name, KINDS[kind]), _ON_CLUSTER)
        ]
        subject += f" for the kind {kind}"
        remedy = f"Choose {', '.join(usable)}" if usable else "Leave that question out"
    return chain.document.error(
        (*chain.at, position),
        f"{subject} needs all the answers in one process, so it cannot run on a cluster. "
        f"{remedy}, or remove `executor`.",
    )

"""What a cluster cannot run. As far as possible, it is refused before anything is read."""

from collections.abc import Collection, Mapping, Sequence

from aggregation_hub.errors import InputError
from aggregation_hub.plugins.partitioned import PartitionedSource
from aggregation_hub.plugins.roles import BlockwiseAggregator, Question, Source
from aggregation_hub.registry import KINDS, Entry, Registry
from aggregation_hub.result.partitioned import PartitionedSink
from aggregation_hub.result.sink import Sink
from aggregation_hub.spec.chain import USUAL_KIND, Chain
from aggregation_hub.spec.document import Document


def fit_to_cluster(
    source: Source,
    questions: Mapping[str, Question],
    chains: Sequence[Chain],
    sinks: Sequence[Sink],
) -> list[Sink]:
    """The sinks as a cluster uses them. Raises on any obstacle that the spec alone shows."""
    document, registry = chains[0].document, chains[0].registry
    if not isinstance(source, PartitionedSource):
        raise document.error(
            ("source",),
            f'a cluster cannot read the source "{source.name}". Read Parquet with the '
            "source `files`, or remove `executor`.",
        )
    for name, question in questions.items():
        if question.kind:
            with document.pointing_at(("questions", name, "kind")):
                require_kind(name, question.kind, served=kinds_on_cluster(registry))
    for chain in chains:
        _require_one_blockwise_step(chain)
    return _partitioned(sinks, document)


def kinds_on_cluster(registry: Registry) -> list[str]:
    """The kinds that have a block-wise method, and whose items can be split up freely."""
    served = {kind for entry in _blockwise(registry) for kind in entry.kinds}
    return sorted(kind for kind in served if not KINDS[kind].on_pairs)


def require_kind(question: str, kind: str, *, served: Collection[str]) -> None:
    if kind not in served:
        raise InputError(
            f'a cluster aggregates only the kind {", ".join(served)}, and "{question}" is of the '
            f"kind {kind}. Leave that question out, or remove `executor`."
        )


def _blockwise(registry: Registry) -> list[Entry]:
    return [entry for entry in registry.entries if issubclass(entry.plugin, BlockwiseAggregator)]


def _require_one_blockwise_step(chain: Chain) -> None:
    usual = (entry for entry in _blockwise(chain.registry) if USUAL_KIND in entry.kinds)
    names = ", ".join(sorted(entry.plugin.name for entry in usual))
    if len(chain.uses) > 1:
        raise chain.document.error(
            chain.at,
            "on a cluster, a chain is one aggregator, without filters or groupers. "
            f"Keep one of {names}, or remove `executor`.",
        )
    if not any(isinstance(step, BlockwiseAggregator) for step in chain.candidates[0]):
        raise chain.document.error(
            (*chain.at, 0),
            f'"{chain.uses[0].use}" needs all the answers in one process, so it cannot run on a '
            f"cluster. Choose one of {names}, or remove `executor`.",
        )


def _partitioned(sinks: Sequence[Sink], document: Document) -> list[Sink]:
    if not sinks:
        raise document.error(
            ("executor",),
            "a cluster's consensus is lost unless it is written. "
            "Add `sinks: [{use: files, with: {folder: out}}]`.",
        )
    partitioned = []
    for position, sink in enumerate(sinks):
        with document.pointing_at(("sinks", position)):
            if not isinstance(sink, PartitionedSink):
                raise InputError(
                    f'a cluster cannot write to the sink "{sink.name}". Keep only the sink '
                    "`files`, or remove `executor`."
                )
            partitioned.append(sink.by_partition())
    return partitioned

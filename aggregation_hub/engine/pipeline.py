"""Runs a spec: from its source, through each question's chain, to its sinks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from aggregation_hub.cluster.plan import Plan
from aggregation_hub.engine.chain import run_chain
from aggregation_hub.errors import HubError, NoAnswersError, RunError
from aggregation_hub.model import Dataset
from aggregation_hub.plugins.blame import blaming, require
from aggregation_hub.plugins.context import Context, Progress, no_progress
from aggregation_hub.result import Delivery, RunResult
from aggregation_hub.result.sink import Sink
from aggregation_hub.spec import Spec


class SinkError(RunError):
    """A sink failed. The others still ran, and `result` has all that the run found."""

    def __init__(self, result: RunResult) -> None:
        failed = [delivery for delivery in result.deliveries if delivery.error]
        super().__init__(" ".join(f"{each.sink}: {each.error}" for each in failed))
        self.result = result


def open_context(
    spec: Spec, warnings: list[str], *, dry_run: bool = False, progress: Progress = no_progress
) -> Context:
    """The context for a run of `spec`. Each distinct warning is added to `warnings`."""

    def warn(message: str) -> None:
        if (message := spec.redact(message)) not in warnings:
            warnings.append(message)

    for fault in spec.registry.broken:
        warn(fault)
    return Context(
        seed=spec.seed,
        executor=spec.threads,
        warn=warn,
        progress=progress,
        state_folder=spec.state_folder,
        dry_run=dry_run,
    )


def read(spec: Spec, context: Context) -> Dataset:
    """What the spec's source has, less any question without answers."""
    with blaming(spec.source, spec.redact):
        dataset = spec.source.read(spec.questions, context)
    require(spec.source, isinstance(dataset, Dataset), "a Dataset")
    names = [annotations.question for annotations in dataset.questions]
    require(spec.source, len(set(names)) == len(names), "each question once")
    spec.require_questions(names)
    answered = [annotations for annotations in dataset.questions if len(annotations)]
    if answered:
        spec.require_groupable({each.question: each.kind for each in dataset.questions})
    dropped = Counter(dataset.dropped)
    for annotations in dataset.questions:
        if not len(annotations):
            dropped.update(annotations.dropped)
            context.warn(f'Nobody has answered "{annotations.question}" yet.')
    description = spec.redact(dataset.description)
    return replace(dataset, description=description, questions=answered, dropped=dict(+dropped))


def execute(spec: Spec, *, dry_run: bool = False, progress: Progress = no_progress) -> RunResult:
    """Runs `spec` once. Nothing is written until every question has its consensus."""
    warnings: list[str] = []
    context = open_context(spec, warnings, dry_run=dry_run, progress=progress)
    if spec.cluster:
        return _execute_on_cluster(spec, spec.cluster, context, warnings)
    dataset = read(spec, context)
    if not dataset.questions:
        raise NoAnswersError.after_reading(dataset.description, dataset.dropped)
    chains = [spec.chain_for(each.question).steps(type(each.values)) for each in dataset.questions]
    questions = {}
    for done, (annotations, steps) in enumerate(zip(dataset.questions, chains, strict=True)):
        progress("Aggregating", done, len(chains))
        questions[annotations.question] = run_chain(steps, annotations, context)
    progress("Aggregating", len(chains), len(chains))
    result = RunResult(spec.name, dataset, questions, warnings, dry_run=dry_run)
    return _deliver_all(spec.sinks, result, spec, context)


def _execute_on_cluster(spec: Spec, plan: Plan, context: Context, warnings: list[str]) -> RunResult:
    with blaming(spec.source):
        files = plan.source.partitions()
    # These import Dask.
    from aggregation_hub.cluster.connection import connect
    from aggregation_hub.cluster.running import run_on

    with connect(spec, context.progress) as cluster:
        result, consensus = run_on(cluster, files, spec, context, warnings)
        return _deliver_all(plan.sinks, result, spec, context, consensus)


def _deliver_all(
    sinks: Sequence[Sink], result: RunResult, spec: Spec, context: Context, *more: Any
) -> RunResult:
    for sink in sinks:
        result.deliveries.append(_deliver(sink, result, spec, context, *more))
    if any(delivery.error for delivery in result.deliveries):
        raise SinkError(result)
    return result


def _deliver(sink: Sink, result: RunResult, spec: Spec, context: Context, *more: Any) -> Delivery:
    changes = []
    try:
        with blaming(sink, spec.redact):
            for change in sink.plan(result, context, *more):
                if not context.dry_run:
                    change.apply()
                changes.append(spec.redact(change.description))
    except HubError as error:
        return Delivery(sink.name, tuple(changes), str(error))
    return Delivery(sink.name, tuple(changes))

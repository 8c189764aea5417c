"""Runs a spec: from its source, through each question's chain, to its sinks."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any

from aggregation_hub.engine.chain import run_chain
from aggregation_hub.engine.conditions import parents_first, where_asked
from aggregation_hub.engine.content import with_content_and_models
from aggregation_hub.engine.decisions import load_decisions
from aggregation_hub.errors import HubError, NoAnswersError, RunError
from aggregation_hub.execution import OnCluster
from aggregation_hub.execution.cluster import Cluster
from aggregation_hub.model import Annotations, Dataset, Values
from aggregation_hub.model.review import ReviewState
from aggregation_hub.plugins.blame import blaming, require
from aggregation_hub.plugins.context import Context, Progress, no_progress
from aggregation_hub.plugins.partitioned import PartitionedSource
from aggregation_hub.plugins.roles import Plugin
from aggregation_hub.reading.decisions import separate_decisions, warn_of_absent_reviewers
from aggregation_hub.reading.partitions import PartitionReader
from aggregation_hub.result import Delivery, QuestionResult, RunResult
from aggregation_hub.result.sink import DemandingSink, Sink
from aggregation_hub.spec import Spec
from aggregation_hub.spec.cluster import can_split, require_fit
from aggregation_hub.spec.executor import ON_DASK
from aggregation_hub.spec.shape import DaskKeys


class SinkError(RunError):
    """A sink failed. The others still ran, and `result` has all that the run found."""

    def __init__(self, result: RunResult) -> None:
        failed = [delivery for delivery in result.deliveries if delivery.error]
        super().__init__(" ".join(f"{each.sink}: {each.error}" for each in failed))
        self.result = result


class Runner:
    """One run of a spec. Every command, and every library call, goes through one of these."""

    def __init__(
        self, spec: Spec, *, dry_run: bool = False, progress: Progress = no_progress
    ) -> None:
        self.spec = spec
        self.warnings: list[str] = []
        self.context = Context(
            seed=spec.seed,
            executor=spec.threads,
            warn=self._warn,
            progress=progress,
            state_folder=spec.state_folder,
            dry_run=dry_run,
        )
        for fault in spec.registry.imported.broken:
            self._warn(fault)

    def run(self) -> RunResult:
        """Does the whole job. Nothing is written until every question has its consensus."""
        with self._open_source() as dataset:
            result = self._aggregate(self._answered(dataset))
            if self.spec.cluster:
                self._measure(result)
            for sink in self.spec.sinks:
                result.deliveries.append(self._deliver(sink, result))
        if any(delivery.error for delivery in result.deliveries):
            raise SinkError(result)
        return result

    def read(self) -> Dataset:
        """What the source has, read into this process, less any question without answers."""
        return self._answered(self._read_here())

    def separate_decisions(self, dataset: Dataset) -> list[tuple[Annotations[Any], ReviewState]]:
        """For each question, its votes and what the review loop knows beside them."""
        policy, names = self.spec.review, [each.question for each in dataset.questions]
        table = load_decisions(self.spec, names, self._warn)
        warn_of_absent_reviewers(dataset, policy, self._warn)
        separated = []
        for annotations in dataset.questions:
            votes, decisions = separate_decisions(annotations, policy, table, self._warn)
            separated.append((votes, ReviewState(policy, decisions, dataset.roster)))
        return separated

    def blaming(self, plugin: Plugin) -> AbstractContextManager[None]:
        """Turns what `plugin` raises into an error that names it, and holds none of the secrets."""
        return blaming(plugin, self.spec.redact)

    def _warn(self, message: str) -> None:
        if (message := str(self.spec.redact(message))) not in self.warnings:
            self.warnings.append(message)

    @contextmanager
    def _open_source(self) -> Iterator[Dataset]:
        """The answers, which on a cluster last only as long as the connection."""
        source, options = self.spec.source, self.spec.cluster
        if options is None:
            yield self._read_here()
            return
        assert isinstance(source, PartitionedSource)
        with self.blaming(source):
            files = source.partitions()
        self.context = replace(self.context, executor=OnCluster())
        with self._connect(options) as cluster:
            reader = PartitionReader(
                cluster,
                files,
                self._require_fit,
                self._can_split,
                options.answers_per_partition,
                self._local_kinds,
            )
            with self.blaming(source):
                dataset = reader.read(self.spec.questions, self._warn)
            yield dataset

    def _require_fit(self, outline: Annotations[Any], is_split: bool) -> None:
        require_fit(outline, self.spec.chain_for(outline.question), is_split, self._warn)

    def _can_split(self, outline: Annotations[Any]) -> bool:
        return can_split(outline, self.spec.chain_for(outline.question))

    @property
    def _local_kinds(self) -> list[type[Values[Any]]]:
        kinds = self.spec.registry.imported.kinds.values()
        return [each.values_type for each in kinds if _is_local(each.origin)]

    def _read_here(self) -> Dataset:
        source = self.spec.source
        with self.blaming(source):
            dataset = source.read(self.spec.questions, self.context)
        require(source, isinstance(dataset, Dataset), "a Dataset")
        return dataset

    def _connect(self, options: DaskKeys) -> AbstractContextManager[Cluster]:
        from aggregation_hub.execution import dask  # Dask is an extra, and slow to import.

        if not (address := options.address or dask.configured_address()):
            raise self.spec.chain.document.error(
                ("executor",),
                f"dask needs a scheduler's address. Write {ON_DASK}, "
                "or set DASK_SCHEDULER_ADDRESS.",
            )
        entries = self.spec.registry.imported.entries
        plugins = [each.plugin for each in entries if _is_local(each.origin)]
        return dask.connect(
            address,
            timeout=options.timeout,
            progress=self.context.progress,
            local_modules=[sys.modules[each.__module__] for each in (*plugins, *self._local_kinds)],
        )

    def _answered(self, dataset: Dataset) -> Dataset:
        """Checks the questions against the spec, and leaves out those without answers."""
        spec, every = self.spec, dataset.questions
        names = [annotations.question for annotations in every]
        require(spec.source, len(set(names)) == len(names), "each question once")
        spec.require_questions(names)
        answered = with_content_and_models(
            list(filter(len, every)), dataset.items, spec, self._warn
        )
        if answered:
            spec.require_groupable({each.question: type(each.values) for each in every})
        dropped = Counter(dataset.dropped)
        for annotations in every:
            if not len(annotations):
                dropped.update(annotations.dropped)
                self._warn(f'Nobody has answered "{annotations.question}" yet.')
        return replace(
            dataset,
            description=spec.redact(dataset.description),
            questions=answered,
            dropped=dict(+dropped),
        )

    def _aggregate(self, dataset: Dataset) -> RunResult:
        context = self.context
        if not dataset.questions:
            raise NoAnswersError.after_reading(dataset.description, dataset.dropped, self.warnings)
        # A chain that does not fit its kind is found before any question is worked on.
        chains = {
            each.question: self.spec.chain_for(each.question).steps(type(each.values))
            for each in dataset.questions
        }
        for sink in self.spec.sinks:
            if isinstance(sink, DemandingSink):
                with self.blaming(sink):
                    sink.require_writable(dataset)
        separated = dict(zip(chains, self.separate_decisions(dataset), strict=True))
        questions: dict[str, QuestionResult] = {}
        for done, name in enumerate(parents_first(dataset)):
            context.progress("Aggregating", done, len(chains))
            conditions = dataset.conditions.get(name, ())
            votes, review = where_asked(*separated[name], conditions, questions, self._warn)
            if conditions and not len(votes):
                self._warn(f'The consensus on other questions hides "{name}" on every item.')
                continue
            questions[name] = run_chain(chains[name], votes, context, review)
        context.progress("Aggregating", len(chains), len(chains))
        return RunResult(
            self.spec.name,
            dataset,
            {name: questions[name] for name in chains if name in questions},
            self.warnings,
            dry_run=context.dry_run,
            _on_cluster=self.spec.cluster is not None,
            _required=self.spec.require,
        )

    def _measure(self, result: RunResult) -> None:
        """Works out the statistics now, since the answers go with the connection to the cluster."""
        self.context.progress("Measuring quality", 0, 1)
        _ = result.tables, result.record
        self.context.progress("Measuring quality", 1, 1)

    def _deliver(self, sink: Sink, result: RunResult) -> Delivery:
        changes = []
        try:
            with self.blaming(sink):
                for change in sink.plan(result, self.context):
                    if not self.context.dry_run:
                        change.apply()
                    changes.append(self.spec.redact(change.description))
        except HubError as error:
            return Delivery(sink.name, tuple(changes), str(error))
        return Delivery(sink.name, tuple(changes))


def _is_local(origin: str) -> bool:
    return origin.endswith(".py")

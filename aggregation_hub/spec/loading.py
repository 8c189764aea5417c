"""From a spec's keys to plugins that are ready to run."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from aggregation_hub.cluster.plan import Plan
from aggregation_hub.errors import InputError, suggest
from aggregation_hub.execution import Threads
from aggregation_hub.kinds import Similarities
from aggregation_hub.model import Values
from aggregation_hub.plugins.redaction import redact
from aggregation_hub.plugins.roles import Aggregator, Filter, Grouper, Plugin, Question, Source
from aggregation_hub.registry import Registry, installed, kind_named
from aggregation_hub.result.sink import Sink
from aggregation_hub.spec.document import Document, Location, read_document
from aggregation_hub.spec.executor import read_executor, refuse_stray_address
from aggregation_hub.spec.schedule import Schedule
from aggregation_hub.spec.shape import VERSION, DaskKeys, SpecKeys, Use, validate

SpecLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
Step: TypeAlias = Filter | Aggregator[Any] | Grouper

DEFAULT_GROUPER = "correlation"


@dataclass(frozen=True)
class Chain:
    """A chain as a spec gives it. Which classes its names stand for depends on the kind."""

    uses: Sequence[Use]
    at: Location
    document: Document
    registry: Registry

    def steps(self, values_type: type[Values[Any]]) -> list[Step]:
        """The chain's plugins for one kind. Only `similarity` is grouped, and it always is."""
        steps: list[Any] = []
        for position, use in enumerate(self.uses):
            with _pointing_at(self.document, (*self.at, position)):
                role = self._role(use)
                if role is Grouper and values_type is not Similarities:
                    continue
                plugin = (
                    self.registry.aggregator(use.use, values_type)
                    if role is Aggregator
                    else self.registry.find(use.use, role)
                )
            steps.append(self._build(plugin, position))
        if values_type is Similarities and not self.has_grouper:
            steps.append(self.registry.find(DEFAULT_GROUPER, Grouper)())  # type: ignore[type-abstract]
        return steps

    @property
    def has_grouper(self) -> bool:
        return self._role(self.uses[-1]) is Grouper

    @cached_property
    def candidates(self) -> list[list[Plugin]]:
        """For each step, every plugin of its name that takes its options. There is at least one."""
        return [self._candidates(position) for position in range(len(self.uses))]

    def verify(self) -> None:
        """Finds every fault that does not depend on the kind, before anything is read."""
        roles = [plugins[0].role for plugins in self.candidates]
        deciding = roles[:-1] if roles[-1:] == [Grouper.role] else roles
        if Grouper.role in deciding or deciding[-1:] != [Aggregator.role]:
            raise self.document.error(
                self.at,
                "a chain is any filters and aggregators, ending in an aggregator such as auto, "
                "and then at most one grouper.",
            )

    def _candidates(self, position: int) -> list[Plugin]:
        use = self.uses[position]
        with _pointing_at(self.document, (*self.at, position)):
            namesakes = self.registry.named(use.use, self._role(use))
        plugins, faults = [], []
        for entry in sorted(namesakes, key=lambda entry: "choice" not in entry.kinds):
            try:
                plugins.append(self._build(entry.plugin, position))
            except InputError as fault:
                faults.append(fault)
        if not plugins:
            raise faults[0]
        return plugins

    def _role(self, use: Use) -> type[Plugin]:
        return self.registry.role_of(use.use, Aggregator, Filter, Grouper)

    def _build(self, plugin: type[Plugin], position: int) -> Plugin:
        options = self.uses[position].options
        return validate(plugin, options, self.document, (*self.at, position, "with"), plugin.name)


@dataclass(frozen=True)
class Spec:
    """A validated spec."""

    name: str
    path: Path | None
    seed: int
    source: Source
    questions: Mapping[str, Question]
    chain: Chain
    chains: Mapping[str, Chain]
    """The questions that have a chain of their own."""
    sinks: Sequence[Sink]
    schedule: Schedule | None
    registry: Registry
    threads: Threads = Threads()  # noqa: RUF009 (it is frozen)
    cluster: Plan | None = None
    """How to run on a cluster, instead of on `threads`."""

    @property
    def state_folder(self) -> Path | None:
        """Where runs of this spec file keep what they need from one to the next."""
        return self.path and state_folder(self.path)

    def chain_for(self, question: str) -> Chain:
        return self.chains.get(question, self.chain)

    def require_questions(self, found: Sequence[str]) -> None:
        """Raises if the spec has settings for a question that the source lacks."""
        for name in self.questions:
            if name not in found:
                message = f'the source has no question "{name}". {suggest(name, found)}'
                raise self.chain.document.error(("questions", name), message)

    def require_groupable(self, kinds: Mapping[str, str]) -> None:
        """Raises if a chain has a grouper and none of its questions, of these kinds, is grouped."""
        for chain in (self.chain, *self.chains.values()):
            served = [kind for name, kind in kinds.items() if self.chain_for(name) is chain]
            if served and chain.has_grouper and Similarities.kind not in served:
                raise chain.document.error(
                    (*chain.at, len(chain.uses) - 1),
                    "a grouper needs a question of the kind similarity. Set --kind or `kind`.",
                )

    def redact(self, text: str) -> str:
        """Blanks out the secrets in any plugin's options."""
        chains = (self.chain, *self.chains.values())
        steps = [step for chain in chains for namesakes in chain.candidates for step in namesakes]
        return redact(text, [self.source, *steps, *self.sinks])


def state_folder(path: Path) -> Path:
    """The state folder of the spec at `path`, whether or not the spec is valid."""
    path = path.resolve()
    return path.parent / ".aggregation-hub" / path.name


def load_spec(spec: SpecLike) -> Spec:
    """Reads and validates a spec file, or a dictionary with the same keys."""
    document = Document(spec) if isinstance(spec, Mapping) else read_document(Path(spec))
    if not isinstance(document.content, Mapping):
        raise document.error((), "a spec is keys with values, and needs at least `source`.")
    if str(document.content.get("version", VERSION)) != str(VERSION):
        raise document.error(
            ("version",), f"this release reads specs of version {VERSION}. Upgrade aggregation-hub."
        )
    refuse_stray_address(document)
    keys = validate(SpecKeys, document.content, document)
    executor = read_executor(keys.executor, document)
    with _pointing_at(document, ("plugins",)):
        registry = installed().with_files(keys.plugins)
    source = _source(keys.source, document, registry)
    chain = Chain(keys.chain, ("chain",), document, registry)
    chain.verify()
    chains = {}
    for name, question in keys.questions.items():
        if question.chain is not None:
            chains[name] = Chain(question.chain, ("questions", name, "chain"), document, registry)
            chains[name].verify()
        if question.kind is not None:
            with _pointing_at(document, ("questions", name, "kind")):
                values_type = kind_named(question.kind)
            chains.get(name, chain).steps(values_type)
    loaded = Spec(
        name=keys.name or (document.path.stem if document.path else source.name),
        path=document.path,
        seed=keys.seed,
        source=source,
        questions={name: Question(q.kind, q.items, q.alike) for name, q in keys.questions.items()},
        chain=chain,
        chains=chains,
        sinks=[
            _sink(use, ("sinks", n), source, document, registry) for n, use in enumerate(keys.sinks)
        ],
        schedule=keys.schedule,
        registry=registry,
    )
    if isinstance(executor, DaskKeys):
        return replace(loaded, cluster=Plan.of(loaded, executor))
    return replace(loaded, threads=Threads(executor.count))


def _source(use: Use, document: Document, registry: Registry) -> Source:
    with _pointing_at(document, ("source", "use")):
        plugin = registry.find(use.use, Source)  # type: ignore[type-abstract]
    return validate(plugin, use.options, document, ("source", "with"), plugin.name)


def _sink(use: Use, at: Location, source: Source, document: Document, registry: Registry) -> Sink:
    with _pointing_at(document, at):
        plugin = registry.find(use.use, Sink)  # type: ignore[type-abstract]
        options = plugin.inherit(source, use.options)
    return validate(plugin, options, document, (*at, "with"), plugin.name)


@contextmanager
def _pointing_at(document: Document, at: Location) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise document.error(at, str(error)) from None

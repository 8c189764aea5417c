"""From a spec's keys to plugins that are ready to run."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from aggregation_hub.errors import suggest
from aggregation_hub.execution import Threads
from aggregation_hub.finder import Finder
from aggregation_hub.model import Values
from aggregation_hub.model.review import ReviewPolicy
from aggregation_hub.plugins.redaction import redact
from aggregation_hub.plugins.roles import Grouper, Question, Source
from aggregation_hub.registry import kind_named
from aggregation_hub.result.sink import Sink
from aggregation_hub.spec.chain import Chain
from aggregation_hub.spec.cluster import fit_to_cluster
from aggregation_hub.spec.document import Document, Location
from aggregation_hub.spec.executor import read_executor, refuse_stray_address
from aggregation_hub.spec.schedule import Schedule
from aggregation_hub.spec.shape import VERSION, DaskKeys, SpecKeys, Use, validate

SpecLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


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
    registry: Finder
    review: ReviewPolicy
    require: Mapping[str, float]
    """The least value of each required measure."""
    content: str | None = None
    contents: Mapping[str, str] = field(default_factory=dict)
    """The questions that name a field of content themselves."""
    models: tuple[str, ...] = ()
    threads: Threads = Threads()  # noqa: RUF009 (it is frozen)
    cluster: DaskKeys | None = None
    """The cluster to run on, instead of on `threads`."""

    @property
    def state_folder(self) -> Path | None:
        """Where runs of this spec file keep what they need from one to the next."""
        return self.path and state_folder(self.path)

    def chain_for(self, question: str) -> Chain:
        return self.chains.get(question, self.chain)

    def content_for(self, question: str) -> str | None:
        return self.contents.get(question, self.content)

    def require_questions(self, found: Sequence[str]) -> None:
        """Raises if the spec has settings for a question that the source lacks."""
        for name in self.questions:
            if name not in found:
                message = f'the source has no question "{name}". {suggest(name, found)}'
                raise self.chain.document.error(("questions", name), message)

    def require_groupable(self, kinds: Mapping[str, type[Values[Any]]]) -> None:
        """Raises if a chain has a grouper and none of its questions, of these kinds, is grouped."""
        for chain in (self.chain, *self.chains.values()):
            served = [kind for name, kind in kinds.items() if self.chain_for(name) is chain]
            if served and chain.has_grouper and not any(map(Grouper.serves, served)):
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
    document = Document(spec) if isinstance(spec, Mapping) else _read(Path(spec))
    if not isinstance(document.content, Mapping):
        raise document.error((), "a spec is keys with values, and needs at least `source`.")
    if str(document.content.get("version", VERSION)) != str(VERSION):
        raise document.error(
            ("version",), f"this release reads specs of version {VERSION}. Upgrade aggregation-hub."
        )
    refuse_stray_address(document)
    keys = validate(SpecKeys, document.content, document)
    executor = read_executor(keys.executor, document)
    with document.pointing_at(("plugins",)):
        registry = Finder.with_files(keys.plugins)
    source = _source(keys.source, document, registry)
    chain = Chain(keys.chain, ("chain",), document, registry)
    chain.verify()
    chains = {}
    for name, question in keys.questions.items():
        if question.chain is not None:
            chains[name] = Chain(question.chain, ("questions", name, "chain"), document, registry)
            chains[name].verify()
        if question.kind is not None:
            with document.pointing_at(("questions", name, "kind")):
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
        require=keys.require.model_dump(exclude_none=True),
        review=ReviewPolicy(**dict(keys.review)),
        content=keys.content,
        contents={name: q.content for name, q in keys.questions.items() if q.content},
        models=keys.models,
    )
    if isinstance(executor, DaskKeys):
        if loaded.content or loaded.contents or loaded.models:
            message = "a cluster cannot use `content` or `models`. Remove them, or `executor`."
            raise document.error(("executor",), message)
        sinks = fit_to_cluster(source, loaded.questions, [chain, *chains.values()], loaded.sinks)
        return replace(loaded, sinks=sinks, cluster=executor)
    return replace(loaded, threads=Threads(executor.count))


def _read(path: Path) -> Document:
    from aggregation_hub.spec.yaml_file import read_document  # A dictionary needs no PyYAML.

    return read_document(path)


def _source(use: Use, document: Document, registry: Finder) -> Source:
    with document.pointing_at(("source", "use")):
        plugin = registry.find(use.use, Source)  # type: ignore[type-abstract]
    return validate(plugin, use.options, document, ("source", "with"), plugin.name)


def _sink(use: Use, at: Location, source: Source, document: Document, registry: Finder) -> Sink:
    with document.pointing_at(at):
        plugin = registry.find(use.use, Sink)  # type: ignore[type-abstract]
        options = plugin.inherit(source, use.options)
    return validate(plugin, options, document, (*at, "with"), plugin.name)

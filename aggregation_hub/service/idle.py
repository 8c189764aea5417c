"""Skips a run whose source, sinks, spec and plugins are all as the last run left them."""

import inspect
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

from aggregation_hub.engine.runner import Runner
from aggregation_hub.errors import HubError
from aggregation_hub.plugins.blame import blaming
from aggregation_hub.plugins.context import Context, Progress, no_progress
from aggregation_hub.plugins.roles import Source
from aggregation_hub.registry import own_origin
from aggregation_hub.remote import AnyPath, listing, stamp
from aggregation_hub.result import RunResult
from aggregation_hub.result.requirements import unmet_requirements
from aggregation_hub.result.sink import Sink
from aggregation_hub.spec import Spec

VERSION = 1
FILE_NAME = "last-run.json"
LONGEST_REST = timedelta(days=1)
"""A fingerprint can miss a change, so it is not trusted for longer."""


@dataclass(frozen=True)
class Idle:
    """What stands in for a result when there was nothing to do. `print` it for the summary."""

    since: datetime
    warnings: list[str]
    """Those of the last run, which still hold."""
    unmet: list[str]
    """A sentence on each requirement that the last run did not meet, and so neither does this."""

    def __str__(self) -> str:
        when = f"{self.since.astimezone():%Y-%m-%d %H:%M:%S}"
        lines = [f"Nothing to write: nothing has changed since the run of {when}."]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        return "\n".join([*lines, *self.unmet])


def execute_unless_idle(spec: Spec, *, progress: Progress = no_progress) -> RunResult | Idle:
    """Runs a spec file, unless that would change nothing. Hold the spec's lock."""
    assert spec.state_folder is not None
    path, context = spec.state_folder / FILE_NAME, Runner(spec).context
    started, inputs = datetime.now(UTC), _inputs(spec, context)
    last = _recall(path, started)
    if last and last["inputs"] == inputs and last["outputs"] == _outputs(spec, context):
        since = datetime.fromisoformat(last["started"])
        return Idle(since, list(last["warnings"]), list(last.get("unmet", ())))
    path.unlink(missing_ok=True)
    result = Runner(spec, progress=progress).run()
    # The inputs are those from before the run, so what arrives during it still counts as new.
    if inputs and (outputs := _outputs(spec, context)):
        record = {"version": VERSION, "started": started.isoformat(), "warnings": result.warnings}
        record |= {"unmet": unmet_requirements(result.record), "inputs": inputs, "outputs": outputs}
        path.write_text(json.dumps(record), "utf-8")
    return result


def _recall(path: Path, now: datetime) -> dict[str, str] | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        last = dict(json.loads(path.read_bytes()))
        age = now - datetime.fromisoformat(last["started"])
        if last["version"] == VERSION and timedelta(0) <= age < LONGEST_REST:
            return last
    return None


def _inputs(spec: Spec, context: Context) -> str | None:
    if (source := _fingerprint(spec.source, spec, context)) is None:
        return None
    document, registry = spec.chain.document, spec.registry.imported
    # Any option of a step may name a file, such as a model.
    options = (
        option
        for chain in (spec.chain, *spec.chains.values())
        for use in chain.uses
        for option in use.options.values()
    )
    names = [each for each in options if isinstance(each, str)]
    files: list[AnyPath] = [document.folder / Path(name).expanduser() for name in names]
    files += [spec.review.decisions] if isinstance(spec.review.decisions, AnyPath) else []
    files += [Path(inspect.getfile(each.plugin)) for each in registry.entries]
    files += [Path(inspect.getfile(each.values_type)) for each in registry.kinds.values()]
    origins = [own_origin(), *(each.origin for each in registry.entries)]
    origins += [each.origin for each in registry.kinds.values()]
    return _digest([source, document.content, origins, *_stamps(files)])


def _outputs(spec: Spec, context: Context) -> str | None:
    # The run itself reports a sink that fails, and goes on to the others.
    with suppress(HubError):
        sinks = [_fingerprint(sink, spec, context) for sink in spec.sinks]
        return None if None in sinks else _digest(sinks)
    return None


def _fingerprint(plugin: Source | Sink, spec: Spec, context: Context) -> str | None:
    with blaming(plugin, spec.redact):
        own = plugin.fingerprint(context)
    paths = [option for _, option in plugin if isinstance(option, AnyPath)]
    return None if own is None else _digest([own, *_stamps(paths)])


def _stamps(paths: Iterable[AnyPath]) -> Iterator[tuple[str, int, str]]:
    """The size and age of each of these files, and of all that is directly in these folders."""
    for path in paths:
        with suppress(OSError):
            for file in listing(path) if path.is_dir() else [path]:
                # A table may be a folder of parts, such as consensus.parquet.
                if file.is_file():
                    yield str(file.resolve()), *stamp(file)
                elif file.is_dir() and file.suffix:
                    yield from _stamps(part for part in listing(file) if part.is_file())


def _digest(content: object) -> str:
    return sha256(json.dumps(content).encode()).hexdigest()

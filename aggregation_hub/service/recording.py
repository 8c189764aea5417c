"""Runs a spec file under its lock, and writes the run into its history however it ends."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

from aggregation_hub.engine.runner import SinkError
from aggregation_hub.errors import HubError, InputError, NoAnswersError
from aggregation_hub.result import RunResult
from aggregation_hub.service.figures import WorkerFigure, headline_figures, worker_figures
from aggregation_hub.service.fingerprints import Fingerprints, count_changes, take_fingerprints
from aggregation_hub.service.history import History, Run
from aggregation_hub.service.idle import Idle
from aggregation_hub.service.lock import BusyError, locked
from aggregation_hub.service.storage import DamagedError
from aggregation_hub.service.watching import tell_watchers
from aggregation_hub.spec import Spec, load_spec

Outcome = TypeVar("Outcome", bound=RunResult | Idle)


class _Ended(NamedTuple):
    """What goes into the history at the end of a run."""

    run: Run
    fingerprints: Fingerprints | None = None
    """Only if they differ from the stored ones."""
    workers: Sequence[WorkerFigure] = ()


def run_file(path: Path, execute: Callable[[Spec], Outcome]) -> Outcome:
    """Loads the spec at `path`, and gives it to `execute`."""
    try:
        spec = load_spec(path)
    except InputError as error:
        # A file that has never run may be no spec at all, and gets no state folder.
        if (history := History(path)).path.exists():
            with suppress(DamagedError):
                history.add(Run(datetime.now(UTC), "failed", error=str(error)))
        raise
    return run_recorded(spec, execute)


def run_recorded(
    spec: Spec,
    execute: Callable[[Spec], Outcome],
    warnings: Sequence[str] = (),
    on_record: Callable[[Run], None] = lambda _: None,
) -> Outcome:
    """Runs a spec that came from a file. `on_record` is given what went into the history."""
    assert spec.path is not None
    history = History(spec.path)
    run = Run(datetime.now(UTC), "running", warnings=warnings)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(spec.path))
        except BusyError as error:
            run = replace(run, status="skipped", error=str(error))
            with suppress(DamagedError):
                history.add(run)
            on_record(run)
            raise
        damage = history.set_aside_if_damaged()
        if damage:
            run = replace(run, warnings=[*run.warnings, damage])
        number, start = history.add(run), time.monotonic()
        ended = _Ended(run)
        try:
            outcome = execute(spec)
            if isinstance(outcome, RunResult):
                ended = _with_result(replace(run, status="done"), outcome, spec, history)
            else:
                ended = _Ended(replace(run, status="idle"))
        except BaseException as error:
            ended = _Ended(_with_error(run, error, spec))
            if isinstance(error, SinkError):
                # The labels did not arrive, so the next run still counts them as changed.
                ended = _with_result(ended.run, error.result, spec, history)
                ended = ended._replace(fingerprints=None)
            raise
        finally:
            run = replace(ended.run, seconds=round(time.monotonic() - start, 3))
            history.finish(number, run, ended.fingerprints, ended.workers)
            if faults := list(tell_watchers(spec, history, run)):
                history.finish(number, run := replace(run, warnings=[*run.warnings, *faults]))
            on_record(run)
    outcome.warnings.extend([damage, *faults] if damage else faults)
    return outcome


def explain(error: BaseException, spec: Spec) -> str:
    """An error's message, without the spec's secrets."""
    known = isinstance(error, HubError)
    return _storable(str(error) if known else f"{type(error).__name__}: {error}", spec)


def _with_error(run: Run, error: BaseException, spec: Spec) -> Run:
    if isinstance(error, KeyboardInterrupt):
        return replace(run, status="killed")
    empty = isinstance(error, NoAnswersError)
    return replace(run, status="empty" if empty else "failed", error=explain(error, spec))


def _with_result(run: Run, result: RunResult, spec: Spec, history: History) -> _Ended:
    counts = result.record["counts"]
    changes = [change for delivery in result.deliveries for change in delivery.changes]
    run = replace(
        run,
        answers=counts["answers"],
        workers=counts["workers"],
        items=counts["items"],
        dropped=sum(result.record["dropped"].values()),
        changes=[_storable(change, spec) for change in changes],
        warnings=[*run.warnings, *(_storable(warning, spec) for warning in result.warnings)],
        figures=headline_figures(result),
    )
    after = take_fingerprints(result)
    labels = count_changes(history.fingerprints(), after)
    run = replace(
        run, labels_new=labels.new, labels_changed=labels.changed, labels_removed=labels.removed
    )
    return _Ended(run, after if any(labels) else None, worker_figures(result))


def _storable(text: str, spec: Spec) -> str:
    # A file's name can hold bytes that are not UTF-8, which SQLite refuses.
    return spec.redact(text).encode(errors="replace").decode()

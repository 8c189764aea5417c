"""Shows progress on standard error: bars on a terminal, and plain log lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aggregation_hub.plugins.context import Progress

_SECONDS_BETWEEN_LINES = 10


def log(message: str) -> None:
    """Writes one line, with the local time."""
    line = " ".join(message.splitlines())
    # Unlike click.echo, print finds the stream that the bars put in place, and so stays above them.
    print(f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z} {line}", file=sys.stderr, flush=True)


@contextmanager
def showing_progress() -> Iterator["Progress"]:
    """Gives the function that a run tells of its progress."""
    if sys.stderr.isatty():
        with _bars() as show:
            yield show
    else:
        yield _lines()


@contextmanager
def _bars() -> Iterator["Progress"]:
    from rich import console, progress

    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bars:

        def show(activity: str, done: int, total: int | None) -> None:
            if activity not in tasks:
                tasks[activity] = bars.add_task(activity, total=total)
            bars.update(tasks[activity], completed=done, total=total)

        yield show


def _lines() -> "Progress":
    logged: dict[str, float] = {}

    def show(activity: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if activity not in logged or now - logged[activity] >= _SECONDS_BETWEEN_LINES:
            logged[activity] = now
            out_of = f" of {total:,}" if total else ""
            log(f"{activity}: {done:,}{out_of}" if done else activity)

    return show

"""Shows progress on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aggregation_hub.context import Progress


@contextmanager
def showing_progress() -> Iterator["Progress"]:
    """A bar for each activity, on a terminal."""
    from rich import console, progress

    tasks: dict[str, progress.TaskID] = {}
    screen = console.Console(stderr=True)
    with progress.Progress(console=screen, transient=True, disable=not sys.stderr.isatty()) as bars:

        def show(activity: str, done: int, total: int | None) -> None:
            if activity not in tasks:
                tasks[activity] = bars.add_task(activity, total=total)
            bars.update(tasks[activity], completed=done, total=total)

        yield show

"""`aggregation-hub schedule`."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from aggregation_hub.cli import _options
from aggregation_hub.cli._progress import log, showing_progress

_SIGNALS = (signal.SIGTERM, signal.SIGINT)


@click.command("schedule")
@click.argument("specs", metavar="SPEC...", nargs=-1, required=True, type=_options.PATH)
def command(specs: tuple[Path, ...]) -> None:
    """Run specs on their schedules, until stopped.

    Each spec needs a `schedule`, such as {every: 15m} or {cron: "0 6 * * *", timezone:
    Europe/Berlin}. SIGTERM or Ctrl-C lets the run in progress finish; a second one does not.
    """
    with _catching_signals() as stopping:
        from aggregation_hub.service import keep_running

        keep_running(specs, log=log, showing_progress=showing_progress, stopping=stopping)


@contextmanager
def _catching_signals() -> Iterator[Callable[[], bool]]:
    """Gives a function that tells whether a signal to stop has come."""
    caught = False

    def catch(*_: object) -> None:
        nonlocal caught
        caught = True
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        # The signal may have come in the middle of a write to sys.stderr, which is not reentrant.
        os.write(2, b"Stopping once no run is in progress. Signal again to stop at once.\n")

    handlers = {number: signal.signal(number, catch) for number in _SIGNALS}
    try:
        yield lambda: caught
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)

"""Keeps runs of one spec file apart. The system frees the lock of a process that dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aggregation_hub.errors import RunError
from aggregation_hub.spec import state_folder

PATIENCE_SECONDS = 1.0
"""Outlasts a reader of the history, who takes the lock to learn whether a run is still alive."""


class BusyError(RunError):
    """Another run of the spec is in progress."""


@contextmanager
def locked(spec: Path, *, wait: bool = True) -> Iterator[None]:
    """Holds the lock of the spec file at `spec`, against other threads and processes."""
    from filelock import FileLock, Timeout  # A run without a spec file need not import it.

    folder = state_folder(spec)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(folder / "lock").acquire(timeout=PATIENCE_SECONDS if wait else 0)
    except Timeout:
        raise BusyError(f"{spec}: another run is in progress. Try again when it ends.") from None
    except OSError as error:
        raise RunError(
            f"{folder}: cannot keep the lock and the history here: {error.strerror}. "
            "Put the spec in a folder that this user can write to."
        ) from None
    with held:
        yield

"""The library call `run`."""

from collections.abc import Mapping
from pathlib import Path

from aggregation_hub.pipeline import execute
from aggregation_hub.result import RunResult
from aggregation_hub.scheduling import run_file
from aggregation_hub.spec import SpecLike, load_spec


def run(spec: SpecLike, *, dry_run: bool = False) -> RunResult:
    """Runs a spec, given as the path of a YAML file or as a dictionary with the same keys.

    A file's runs never overlap, and go into its history, as they do from the command line.

    Args:
        dry_run: Only plan: `result.deliveries` says what would change, and nothing is written.

    Raises:
        InputError: The spec or the answers are at fault.
        RunError: The run failed, or another run of the file is in progress. If only a sink failed,
            this is a `SinkError`, which has the result.
    """
    if dry_run or isinstance(spec, Mapping):
        return execute(load_spec(spec), dry_run=dry_run)
    return run_file(Path(spec), execute)

"""The library call `run`."""

from aggregation_hub.pipeline import execute
from aggregation_hub.result import RunResult
from aggregation_hub.spec import SpecLike, load_spec


def run(spec: SpecLike, *, dry_run: bool = False) -> RunResult:
    """Runs a spec, given as the path of a YAML file or as a dictionary with the same keys.

    Args:
        dry_run: Only plan: `result.deliveries` says what would change, and nothing is written.

    Raises:
        InputError: The spec or the answers are at fault.
        RunError: The run failed. If only a sink did, this is a `SinkError`, which has the result.
    """
    return execute(load_spec(spec), dry_run=dry_run)

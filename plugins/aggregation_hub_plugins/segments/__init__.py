"""The kind `segments`: labelled stretches of a recording, a video or a time series."""

from typing import Any

from aggregation_hub import Values, hookimpl
from aggregation_hub_plugins.segments.kind import Segments


@hookimpl
def register_kinds() -> list[type[Values[Any]]]:
    return [Segments]

"""The kind `tracks`: labelled rectangles that move through a video."""

from typing import Any

from aggregation_hub import Values, hookimpl
from aggregation_hub_plugins.tracks.kind import Tracks


@hookimpl
def register_kinds() -> list[type[Values[Any]]]:
    return [Tracks]

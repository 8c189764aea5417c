"""Registers the kinds that come with the host, through the hook that any plugin can use."""

from typing import Any

from aggregation_hub import kinds
from aggregation_hub.model import Values
from aggregation_hub.plugins.hooks import hookimpl


@hookimpl
def register_kinds() -> list[type[Values[Any]]]:
    return [
        kinds.Choices,
        kinds.Multilabels,
        kinds.Taxonomies,
        kinds.Ratings,
        kinds.Numbers,
        kinds.Spans,
        kinds.Boxes,
        kinds.Texts,
        kinds.Similarities,
        kinds.Preferences,
    ]

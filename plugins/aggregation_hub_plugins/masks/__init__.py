"""The kind `masks`: labelled areas of an image, as polygons, ellipses or pixels."""

from typing import Any

from aggregation_hub import Values, hookimpl
from aggregation_hub_plugins.masks.kind import Masks


@hookimpl
def register_kinds() -> list[type[Values[Any]]]:
    return [Masks]

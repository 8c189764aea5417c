"""The kinds of answer: the vocabulary that methods and adapters share."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from aggregation_hub.errors import InputError, suggest
from aggregation_hub.kinds.boxes import Box, Boxes
from aggregation_hub.kinds.choice import Choices
from aggregation_hub.kinds.multilabel import Multilabels
from aggregation_hub.kinds.number import Numbers, Ratings
from aggregation_hub.kinds.preference import Preferences
from aggregation_hub.kinds.similarity import Similarities
from aggregation_hub.kinds.spans import Span, Spans
from aggregation_hub.kinds.taxonomy import Taxonomies
from aggregation_hub.kinds.text import Texts
from aggregation_hub.model.values import Values

__all__ = [
    "KINDS",
    "Box",
    "Boxes",
    "Choices",
    "Multilabels",
    "Numbers",
    "Preferences",
    "Ratings",
    "Similarities",
    "Span",
    "Spans",
    "Taxonomies",
    "Texts",
    "kind_named",
]

_ALL: tuple[type[Values[Any]], ...] = (
    Choices,
    Multilabels,
    Taxonomies,
    Ratings,
    Numbers,
    Spans,
    Boxes,
    Texts,
    Similarities,
    Preferences,
)
KINDS: Mapping[str, type[Values[Any]]] = MappingProxyType({values.kind: values for values in _ALL})


def kind_named(name: str) -> type[Values[Any]]:
    """The class of values for a kind's name."""
    if name not in KINDS:
        raise InputError(f'unknown kind "{name}". {suggest(name, KINDS)}')
    return KINDS[name]

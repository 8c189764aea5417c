"""Taxonomy: paths in a tree of classes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    Control,
    Result,
    ValueCodec,
    as_list,
)


class Taxonomy(ValueCodec):
    type = key = "taxonomy"
    kinds = ("taxonomy",)

    def configure(self, control: Control, tag: Element, objects: Sequence[Element]) -> Control:
        # Annotators can add nodes of their own, so the config does not list every class.
        return replace(control, labels=())

    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        paths = (path for result in results for path in result["value"][self.key])
        return [[annotation.class_of(control, name) for name in as_list(path)] for path in paths]

    def to_stored(self, control: Control, label: Any) -> Any:
        return label

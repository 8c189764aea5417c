"""Taxonomy and nested Choices: paths in a tree of classes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    Control,
    Result,
    ValueCodec,
    as_list,
)
from aggregation_hub_adapters.formats.label_studio.task_data import unflattened


class Taxonomy(ValueCodec):
    type = key = "taxonomy"
    kinds = ("taxonomy",)
    attribute_key = "taxonomies"

    def configure(self, control: Control) -> Control:
        # Annotators can add nodes of their own, so the config does not list every class.
        return replace(control, labels=())

    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        paths = (path for result in results for path in result["value"][self.key])
        # A flat export writes a single path of nested choices as bare text.
        lists = (as_list(unflattened(path)) for path in paths)
        return [[annotation.class_of(control, name) for name in path] for path in lists]

    def to_stored(self, control: Control, label: Any) -> Any:
        return label


class NestedChoices(Taxonomy):
    type = key = "choices"
    is_bare_when_flat = True

    def configure(self, control: Control) -> Control:
        return replace(control, labels=(), is_importable=False)

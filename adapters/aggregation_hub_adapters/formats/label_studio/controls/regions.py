"""What the codecs of labelled regions share: classes, per-region controls and ids."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    Codec,
    Control,
    Result,
    Target,
)


class RegionCodec(Codec):
    """A codec for a control that has a result for each region. A subclass supplies the shape."""

    draws_regions = True

    @abstractmethod
    def read_shape(self, result: Result) -> dict[str, Any]:
        """The keys of a region's JSON form that say where it is."""

    @abstractmethod
    def write_shape(self, region: Mapping[str, Any], target: Target) -> dict[str, Any]:
        """The keys of a result's `value` that say where the region is."""

    def write_medium(self, region: Mapping[str, Any]) -> dict[str, Any]:
        """The keys that a result has beside its `value`, such as the size of the image."""
        return {}

    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        """A region for each class of each result."""
        attributes = annotation.config.attributes
        about = [each for each in annotation.results if each.get("from_name") in attributes]
        return [
            self.read_shape(result) | {"label": name} | _read_attributes(result, about, annotation)
            for result in results
            for name in annotation.classes_of(control, result["value"][self.key])
        ]

    def write(self, control: Control, label: Any, target: Target) -> Iterator[dict[str, Any]]:
        for region in label:
            shape, medium = self.write_shape(region, target), self.write_medium(region)
            value = shape | {self.key: [control.spelling_of(region["label"])]}
            # Projects hold ids made from this text, so changing it would rewrite every prediction.
            identity = json.dumps([control.name, value, region.get("choices")])
            yield control.result(value, identity) | medium
            # A per-region result repeats its region's id and shape.
            for attribute, own_value in _write_attributes(region, target):
                yield attribute.result(shape | own_value, identity) | medium


def _read_attributes(
    region: Result, about: Sequence[Result], annotation: Annotation
) -> dict[Any, dict[str, Any]]:
    """The answers of per-region controls that share the region's id, as keys of its JSON form."""
    found: dict[Any, dict[str, Any]] = {}
    for result in about:
        if "id" in result and result["id"] == region.get("id"):
            control = annotation.config.attributes[result["from_name"]]
            answers = found.setdefault(control.codec.attribute_key, {})
            answers[control.name] = control.codec.read(control, [result], annotation)
    return found


def _write_attributes(
    region: Mapping[Any, Any], target: Target
) -> Iterator[tuple[Control, dict[str, Any]]]:
    """Each per-region control that has an answer about the region, with its result's `value`."""
    for name, control in sorted(target.config.attributes.items()):
        answers = region.get(control.codec.attribute_key, {})
        if name in answers:
            for result in control.codec.write(control, answers[name], target):
                yield control, result["value"]

"""What the codecs of regions share: classes, per-region controls, relations and ids."""

import json
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar
from xml.etree.ElementTree import Element

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    BadResultError,
    Codec,
    Config,
    Control,
    Result,
    Target,
    as_list,
)
from aggregation_hub_adapters.formats.label_studio.controls.relations import (
    add_relations,
    write_relations,
)

Region = Mapping[str, Any]
"""One region in its kind's JSON form."""


class RegionCodec(Codec):
    """A codec for a control that has a result for each region. A subclass supplies the shape.

    A region that has no class, and needs none, gets the name of its control as its label.
    """

    draws_regions = True
    objects: ClassVar[tuple[str, ...]]
    """The tags of the objects that it draws on."""
    shape_keys: ClassVar[tuple[str, ...]]
    """The keys of a result's `value` that tell this shape from others."""

    @abstractmethod
    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        """The keys of a region's JSON form that say where it is."""

    @abstractmethod
    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        """The keys of a result's `value` that say where the region is."""

    def write_medium(self, control: Control, region: Region) -> dict[str, Any]:
        """The keys that a result has beside its `value`, such as the size of the image."""
        return {}

    def has_shape(self, value: Mapping[str, Any]) -> bool:
        """Whether a result's `value` has this shape."""
        return all(key in value for key in self.shape_keys)

    def declines_tag(self, tag: Element, objects: Sequence[Element]) -> str | None:
        fits = not objects or objects[0].tag in self.objects
        return None if fits else f"{tag.tag} on {objects[0].tag}"

    def declines_result(self, result: Result) -> str | None:
        fits = self.has_shape(result.get("value") or {})
        return None if fits else f"{self.type} with a shape that is not known"

    def recognises(self, value: Mapping[str, Any]) -> bool:
        return self.key in value and self.has_shape(value)

    def read_classes(self, control: Control, result: Result, annotation: Annotation) -> list[str]:
        """The labels of the region that a result stands for."""
        if stored := result["value"].get(self.key):
            return annotation.classes_of(control, stored)
        if control.is_on("allowempty"):
            return [control.name]
        raise BadResultError("no label")

    def write_classes(self, control: Control, name: str) -> dict[str, Any]:
        """The keys of a result's `value` that hold a region's label."""
        is_empty = (
            name == control.name and control.is_on("allowempty") and name not in control.labels
        )
        return {self.key: [] if is_empty else [control.spelling_of(name)]}

    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        """A region for each class of each result, or a note of why the result has none."""
        shown, about = control.shown(annotation.data), _results_about_regions(annotation)
        regions: list[dict[str, Any]] = []
        position_of = {}
        for result in results:
            try:
                found = self.read_regions(
                    control, result, about[result.get("id")], annotation, shown
                )
            except BadResultError as error:
                regions.append({"broken": f"a region with {error}"})
            except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
                regions.append({"broken": "a region with a missing or damaged part"})
            else:
                if found and "id" in result:
                    position_of[result["id"]] = len(regions)
                regions += found
        add_relations(regions, position_of, annotation.results)
        return regions

    def read_regions(
        self,
        control: Control,
        result: Result,
        about: Sequence[Result],
        annotation: Annotation,
        shown: Any,
    ) -> list[dict[str, Any]]:
        """A result's region, once for each of its classes. `about` are its per-region results."""
        fields = self.read_shape(control, result, shown) | _read_attributes(about, annotation)
        return [fields | {"label": name} for name in self.read_classes(control, result, annotation)]

    def write(self, control: Control, label: Any, target: Target) -> Iterator[dict[str, Any]]:
        ids = []
        for region in label:
            results = self.write_region(control, region, target)
            ids.append(results[0]["id"])
            yield from results
        yield from write_relations(label, ids)

    def write_region(
        self, control: Control, region: Region, target: Target
    ) -> list[dict[str, Any]]:
        """A region's own result, followed by those of the per-region controls."""
        shape = self.write_shape(control, region, target.shown)
        medium = self.write_medium(control, region)
        value = shape | self.write_classes(control, region["label"])
        # Projects hold ids made from this text, so changing it would rewrite every prediction.
        page = [medium["item_index"]] if "item_index" in medium else []
        identity = json.dumps([control.name, value, region.get("choices"), *page])
        # A per-region result repeats its region's id and shape.
        return [
            control.result(value, identity) | medium,
            *(
                attribute.result(shape | own_value, identity) | medium
                for attribute, own_value in _write_attributes(region, target)
            ),
        ]


class BareShape(RegionCodec):
    """For a control that only draws, such as Rectangle. A Labels on its object gives the class."""

    def recognises(self, value: Mapping[str, Any]) -> bool:
        return self.has_shape(value) and not any(key.endswith("labels") for key in value)

    def read_classes(self, control: Control, result: Result, annotation: Annotation) -> list[str]:
        return [control.name]

    def write_classes(self, control: Control, name: str) -> dict[str, Any]:
        return {}

    def read_regions(
        self,
        control: Control,
        result: Result,
        about: Sequence[Result],
        annotation: Annotation,
        shown: Any,
    ) -> list[dict[str, Any]]:
        (region,) = super().read_regions(control, result, about, annotation, shown)
        labeller = _labeller_of(control, annotation.config)
        names = region.get("choices", {}).pop(labeller.name, []) if labeller else []
        return [region | {"label": name} for name in names] or [region]

    def write_region(
        self, control: Control, region: Region, target: Target
    ) -> list[dict[str, Any]]:
        labeller = _labeller_of(control, target.config)
        if labeller and (region["label"] != control.name or control.name in labeller.labels):
            choices = {**region.get("choices", {}), labeller.name: [region["label"]]}
            region = {**region, "choices": choices}
        return super().write_region(control, region, target)


def labellers_of(control: Control, config: Config) -> list[Control]:
    """The Labels controls on the object that a control draws on."""
    labellers = (each for each in config.attributes.values() if each.codec.type == "labels")
    return [each for each in labellers if each.to_name == control.to_name]


def _labeller_of(control: Control, config: Config) -> Control | None:
    """The control that gives a bare shape its class. Any other Labels is an answer about it."""
    return next(iter(labellers_of(control, config)), None)


def _results_about_regions(annotation: Annotation) -> dict[Any, list[Result]]:
    """The results of per-region controls, by the id of their region."""
    about = defaultdict(list)
    for result in annotation.results:
        if result.get("from_name") in annotation.config.attributes and result.get("id"):
            about[result["id"]].append(result)
    return about


def _read_attributes(about: Sequence[Result], annotation: Annotation) -> dict[Any, dict[str, Any]]:
    """The answers of per-region controls, as keys of their region's JSON form."""
    found: dict[Any, dict[str, Any]] = defaultdict(dict)
    for result in about:
        control = annotation.config.attributes[result["from_name"]]
        if result["value"].get(control.codec.key) not in (None, []):
            answer = control.codec.read_about_region(control, result, annotation)
            found[control.codec.attribute_key][control.name] = answer
    return found


def _write_attributes(region: Region, target: Target) -> Iterator[tuple[Control, dict[str, Any]]]:
    """Each per-region control that has an answer about the region, with its result's `value`."""
    for name, control in sorted(target.config.attributes.items()):
        answers = region.get(control.codec.attribute_key or "", {})
        if name in answers and _is_visible(control, region, target.config):
            for result in control.codec.write(control, answers[name], target):
                yield control, result["value"]


def _is_visible(control: Control, region: Region, config: Config) -> bool:
    """Whether the region's other choices let the editor show a per-region control."""
    return all(
        condition.holds(as_list(region.get("choices", {}).get(condition.question)))
        for condition in control.conditions
        if condition.question in config.attributes
        and config.attributes[condition.question].codec.attribute_key == "choices"
    )

"""Choices: one class, or several."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    Control,
    Data,
    Result,
    ValueCodec,
    as_list,
    tag_is_on,
)


class Choices(ValueCodec):
    type = key = "choices"
    kinds = ("choice", "multilabel")
    attribute_key = "choices"
    is_bare_when_flat = True

    def declines_tag(self, tag: Element, objects: Sequence[Element]) -> str | None:
        return "nested Choices" if tag_is_on(tag, "allownested") else None

    def declines_result(self, result: Result) -> str | None:
        picked = as_list((result.get("value") or {}).get(self.key))
        return "nested choices" if any(isinstance(each, list) for each in picked) else None

    def configure(self, control: Control) -> Control:
        takes_several = control.settings.get("choice") == "multiple"
        return replace(control, kind="multilabel") if takes_several else control

    def infer(self, control: Control, result: Result, data: Data) -> Control:
        picked = as_list((result.get("value") or {}).get(self.key))
        if control.kind == "choice" and len(picked) > 1:
            return replace(control, kind="multilabel")
        return control

    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        """Always a list, since a later result may yet show that several can be picked."""
        picked: set[str] = set()
        for result in results:
            picked.update(annotation.classes_of(control, result["value"][self.key]))
        return sorted(picked)

    def to_stored(self, control: Control, label: Any) -> list[str]:
        return [
            control.spelling_of(each) if isinstance(each, str) else _nearest_option(control, each)
            for each in as_list(label)
        ]


def _nearest_option(control: Control, number: float) -> str:
    """The numeric option closest to the consensus of choices that were read as a scale."""
    scale = [label for label in control.labels if label.strip(" +-").replace(".", "", 1).isdigit()]
    return min(scale, key=lambda label: abs(float(label) - number), default=str(number))

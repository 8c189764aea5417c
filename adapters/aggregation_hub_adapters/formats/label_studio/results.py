"""From an annotation's results to one label per control, with or without a labeling config."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from aggregation_hub_adapters.formats.label_studio.config import (
    KIND_OF_TYPE,
    REGION_TYPES,
    Config,
    Control,
)

Result: TypeAlias = Mapping[str, Any]

UNREADABLE = "!unreadable"
UNKNOWN_LABEL = "!with a label that is not in the labeling config"
"""A label is JSON, so these two cannot be one. What follows the mark is the reason to drop it."""

_REGION_KEYS = frozenset(("start", "x", "points", "rle", "ranges", "sequence", "vertices"))
_to_json = json.JSONEncoder(ensure_ascii=False).encode


class _UnknownLabelError(Exception):
    pass


class ResultReader:
    """Reads one project's results. Without a config, it works one out as it goes."""

    def __init__(self, config: Config | None, alias: Mapping[str, str]) -> None:
        self._infers = config is None
        self._alias = alias
        config = config or Config()
        self._controls = dict(config.controls)
        self._region_choices = dict(config.region_choices)
        self._skipped = dict(config.skipped)
        self.config = Config(self._controls, self._region_choices, self._skipped, config.fields)

    def labels(self, results: Iterable[Result] | None, *, learn: bool = True) -> dict[str, str]:
        """Each answered control's label as JSON, in which Choices always are a list."""
        by_control = defaultdict(list)
        about_regions = []
        for result in results or ():
            if (name := result.get("from_name")) is None:
                if result.get("type") == "relation" and learn:
                    self._skipped["relations"] = "Relations"
                continue
            if learn:
                self._learn(name, result)
            if name in self._controls:
                by_control[name].append(result)
            elif name in self._region_choices:
                about_regions.append(result)
        labels = {}
        for name, own in by_control.items():
            try:
                labels[name] = _to_json(self._label(self._controls[name], own, about_regions))
            except _UnknownLabelError:
                labels[name] = UNKNOWN_LABEL
            except (KeyError, TypeError, ValueError, AttributeError):
                labels[name] = UNREADABLE
        return labels

    def _learn(self, name: str, result: Result) -> None:
        if not self._infers:
            if name not in self.config:
                self._skipped[name] = "not in the labeling config"
            return
        value, result_type = result.get("value") or {}, str(result.get("type")).lower()
        if name not in self.config:
            kind = KIND_OF_TYPE.get(result_type, "")
            control = Control(name, result_type, str(result.get("to_name", "")), kind)
            if what := _unsupported(result, result_type, value):
                self._skipped[name] = what
            elif result_type == "choices" and not _REGION_KEYS.isdisjoint(value):
                self._region_choices[name] = control
            else:
                self._controls[name] = control
        known = self._controls.get(name)
        if known and known.kind == "choice" and len(_listed(value.get("choices"))) > 1:
            self._controls[name] = replace(known, kind="multilabel")

    def _label(self, control: Control, results: list[Result], about_regions: list[Result]) -> Any:
        values = [result["value"] for result in results]
        match control.type:
            case "choices":
                return sorted({n for value in values for n in self._names(control, value)})
            case "taxonomy":
                paths = (path for value in values for path in value["taxonomy"])
                return [[self._name(control, name) for name in _listed(path)] for path in paths]
            case "textarea":
                return "\n".join(str(text) for value in values for text in _listed(value["text"]))
            case "pairwise":
                return None if values[-1]["selected"] == "none" else values[-1]["selected"]
            case "rating" | "number":
                return values[-1][control.type]
        return [
            _place(result) | {"label": name, "choices": self._choices_on(result, about_regions)}
            for result in results
            for name in self._names(control, result["value"])
        ]

    def _choices_on(self, region: Result, about_regions: list[Result]) -> dict[str, list[str]]:
        return {
            each["from_name"]: self._names(self._region_choices[each["from_name"]], each["value"])
            for each in about_regions
            if "id" in each and each["id"] == region.get("id")
        }

    def _names(self, control: Control, value: Mapping[str, Any]) -> list[str]:
        # A class whose alias is empty was no answer.
        names = (n for n in _listed(value[control.type]) if self._alias.get(str(n).strip()) != "")
        return [self._name(control, name) for name in names]

    def _name(self, control: Control, name: object) -> str:
        if not isinstance(name, str | int):
            raise TypeError("not a class")
        name = self._alias.get(str(name).strip(), str(name))
        name = control.aliases.get(name, name)
        if control.labels and name not in control.labels:
            raise _UnknownLabelError
        return name


def _unsupported(result: Result, result_type: str, value: Mapping[str, Any]) -> str | None:
    if result_type not in KIND_OF_TYPE:
        return result_type
    if "item_index" in result:
        return f"per-item {result_type}"
    if result_type not in (*REGION_TYPES, "choices") and not _REGION_KEYS.isdisjoint(value):
        return f"per-region {result_type}"
    ends = [value.get("start"), value.get("end")]
    # Hypertext and paragraphs have a text too, but count their characters in other keys.
    in_characters = all(isinstance(end, int) for end in ends) or "text" in value
    in_characters &= "startOffset" not in value
    if result_type == "labels" and (not in_characters or "channel" in value or "instant" in value):
        return "labels on something other than text"
    return None


def _place(result: Result) -> dict[str, Any]:
    value = result["value"]
    if "x" not in value:
        return {"start": value["start"], "end": value["end"]}
    size = [result.get("original_width"), result.get("original_height")]
    place = {key: value[key] for key in ("x", "y", "width", "height")}
    return place | {"rotation": value.get("rotation"), "image_size": size if all(size) else []}


def _listed(names: Any) -> list[Any]:
    return names if isinstance(names, list) else [] if names is None else [names]

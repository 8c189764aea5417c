"""From the results of one annotation to a label for each control."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    BadResultError,
    Config,
    Control,
    Data,
    Result,
    UnknownLabelError,
)
from aggregation_hub_adapters.formats.label_studio.controls import codec_for_result
from aggregation_hub_adapters.formats.label_studio.controls.relations import is_relation

FAULT = "!"
"""Starts a reason for dropping an answer, in place of its label. No JSON starts like this."""
UNREADABLE = f"{FAULT}unreadable"
UNKNOWN_LABEL = f"{FAULT}with a label that is not in the labeling config"
"""Is followed by a line break and the label."""

_SHAPE_KEYS = frozenset(("start", "x", "points", "rle", "ranges", "sequence", "vertices"))
"""A result whose value has one of these is a region, or is about one."""
_to_json = json.JSONEncoder(ensure_ascii=False).encode


class ResultReader:
    """Reads one project's results. Without a config, it infers one from them as it goes."""

    def __init__(self, config: Config | None, alias: Mapping[str, str]) -> None:
        self._infers = config is None
        self._alias = alias
        self._given = config or Config()
        self._controls = dict(self._given.controls)
        self._attributes = dict(self._given.attributes)
        self._skipped = dict(self._given.skipped)
        self.config = replace(
            self._given,
            controls=self._controls,
            attributes=self._attributes,
            skipped=self._skipped,
        )

    def add_copies(self, data: Data) -> None:
        """Adds to `config` the copies of each Repeater's controls that a task has."""
        if self._given.repeaters:
            config = self._given.for_tasks([data])
            self._controls.update(config.controls)
            self._attributes.update(config.attributes)
            self._skipped.update(config.skipped)

    def labels(
        self, results: Sequence[Result] | None, data: Data, *, learn: bool = True
    ) -> dict[str, str]:
        """Each answered control's label as JSON text, or the reason why it has none.

        With `learn`, controls that have not been seen before are added to `config`.
        """
        if not results:
            return {}
        by_control = defaultdict(list)
        for result in results:
            name = result.get("from_name")
            if learn and name is not None:
                self._learn(name, result, results, data)
            by_control[name].append(result)
        annotation = Annotation(results, self.config, self._alias, data)
        return {
            name: _label(self._controls[name], own, annotation)
            for name, own in by_control.items()
            if name in self._controls
        }

    def leaves_out(self, results: Sequence[Result] | None) -> bool:
        """Whether an annotation that has been read holds something that no question takes in."""
        owners = {}
        for result in results or ():
            if (name := result.get("from_name")) in self._skipped:
                return True
            if name in self._controls:
                owners[result.get("id")] = name
        for relation in filter(is_relation, results or ()):
            start, end = (owners.get(relation.get(side)) for side in ("from_id", "to_id"))
            if start and end and start != end:
                self._skipped["relations"] = "those between the regions of two controls"
                return True
        return False

    def _learn(self, name: str, result: Result, results: Sequence[Result], data: Data) -> None:
        if not self._infers:
            if name not in self.config:
                self._skipped[name] = "not in the labeling config"
            return
        if name not in self._controls and name not in self._attributes:
            self._add(name, result, results)
        if control := self._controls.get(name):
            self._controls[name] = control.codec.infer(control, result, data)

    def _add(self, name: str, result: Result, results: Sequence[Result]) -> None:
        """Adds a control to the inferred config, going by the first result that shows its type."""
        codec = codec_for_result(result, is_about_region=_is_about_labelled_region(result, results))
        if isinstance(codec, str):
            self._skipped[name] = codec
            return
        self._skipped.pop(name, None)
        control = Control(name, codec, str(result.get("to_name", "")), codec.kinds[0])
        is_on_whole = _SHAPE_KEYS.isdisjoint(result.get("value") or {})
        if is_on_whole and "item_index" in result:
            self._skipped[name] = f"per-item {codec.type}"
        elif is_on_whole or codec.draws_regions:
            self._controls[name] = control
        elif codec.attribute_key:
            self._attributes[name] = control
        else:
            self._skipped[name] = f"per-region {codec.type}"


def _is_about_labelled_region(result: Result, results: Sequence[Result]) -> bool:
    """Whether a result that could be a region itself shares its id with one that has labels."""

    def has_labels(each: Result) -> bool:
        return str(each.get("type")).endswith("labels")

    if has_labels(result) or "start" not in (result.get("value") or {}):
        return False
    return any(has_labels(each) and each.get("id") == result.get("id", "") for each in results)


def _label(control: Control, results: Sequence[Result], annotation: Annotation) -> str:
    try:
        return _to_json(control.codec.read(control, results, annotation))
    except UnknownLabelError as error:
        return f"{UNKNOWN_LABEL}\n{error.label}"
    except (BadResultError, KeyError, TypeError, ValueError, AttributeError):
        return UNREADABLE

"""From the results of one annotation to a label for each control."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    Config,
    Control,
    Result,
    UnknownLabelError,
)
from aggregation_hub_adapters.formats.label_studio.controls import codec_for_result

FAULT = "!"
"""Starts a reason for dropping an answer, in place of its label. No JSON starts like this."""
UNREADABLE = f"{FAULT}unreadable"
UNKNOWN_LABEL = f"{FAULT}with a label that is not in the labeling config"

_SHAPE_KEYS = frozenset(("start", "x", "points", "rle", "ranges", "sequence", "vertices"))
"""A result whose value has one of these is a region, or is about one."""
_to_json = json.JSONEncoder(ensure_ascii=False).encode


class ResultReader:
    """Reads one project's results. Without a config, it infers one from them as it goes."""

    def __init__(self, config: Config | None, alias: Mapping[str, str]) -> None:
        self._infers = config is None
        self._alias = alias
        config = config or Config()
        self._controls = dict(config.controls)
        self._attributes = dict(config.attributes)
        self._skipped = dict(config.skipped)
        self.config = Config(self._controls, self._attributes, self._skipped, config.fields)

    def labels(self, results: Sequence[Result] | None, *, learn: bool = True) -> dict[str, str]:
        """Each answered control's label as JSON text, or the reason why it has none.

        With `learn`, controls that have not been seen before are added to `config`.
        """
        if not results:
            return {}
        by_control = defaultdict(list)
        for result in results:
            name = result.get("from_name")
            if learn:
                self._learn(name, result)
            if name in self._controls:
                by_control[name].append(result)
        annotation = Annotation(results, self.config, self._alias)
        return {
            name: _label(self._controls[name], own, annotation) for name, own in by_control.items()
        }

    def _learn(self, name: str | None, result: Result) -> None:
        if name is None:
            if result.get("type") == "relation":
                self._skipped["relations"] = "Relations"
            return
        if name not in self.config:
            if self._infers:
                self._add(name, result)
            else:
                self._skipped[name] = "not in the labeling config"
        if self._infers and (control := self._controls.get(name)):
            self._controls[name] = control.codec.infer(control, result)

    def _add(self, name: str, result: Result) -> None:
        """Adds a control to the inferred config, going by its first result."""
        codec = codec_for_result(result)
        if isinstance(codec, str):
            self._skipped[name] = codec
            return
        control = Control(name, codec, str(result.get("to_name", "")), codec.kinds[0])
        if "item_index" in result:
            self._skipped[name] = f"per-item {codec.type}"
        elif codec.draws_regions or _SHAPE_KEYS.isdisjoint(result.get("value") or {}):
            self._controls[name] = control
        elif codec.attribute_key:
            self._attributes[name] = control
        else:
            self._skipped[name] = f"per-region {codec.type}"


def _label(control: Control, results: Sequence[Result], annotation: Annotation) -> str:
    try:
        return _to_json(control.codec.read(control, results, annotation))
    except UnknownLabelError:
        return UNKNOWN_LABEL
    except (KeyError, TypeError, ValueError, AttributeError):
        return UNREADABLE

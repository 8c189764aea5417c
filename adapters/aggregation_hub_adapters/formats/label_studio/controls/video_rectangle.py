"""VideoRectangle: a box that moves through a video, in percent of the frame."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from aggregation_hub_adapters.formats.label_studio.codec import (
    DECIMALS,
    Annotation,
    Config,
    Control,
    Result,
)
from aggregation_hub_adapters.formats.label_studio.controls.images import BOX_MEASURES
from aggregation_hub_adapters.formats.label_studio.controls.regions import (
    Region,
    RegionCodec,
    labellers_of,
)

_USUAL_FRAME_RATE = 24.0


class VideoRectangle(RegionCodec):
    """Its classes are those of a Labels on the same video, but are stored in its own results."""

    type = "videorectangle"
    key = "labels"
    kinds = ("tracks",)
    objects = ("Video",)
    shape_keys = ("sequence",)

    def recognises(self, value: Mapping[str, Any]) -> bool:
        return self.has_shape(value)

    def read_classes(self, control: Control, result: Result, annotation: Annotation) -> list[str]:
        if stored := result["value"].get(self.key):
            return annotation.classes_of(_with_classes(control, annotation.config), stored)
        return [control.name]

    def write_classes(self, control: Control, name: str) -> dict[str, Any]:
        return {} if name == control.name else {self.key: [name]}

    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        value = result["value"]
        sequence = sorted(value["sequence"], key=lambda each: each["frame"])
        keyframes = [_read_keyframe(each) for each in sequence]
        last, frame_count = keyframes[-1], value.get("framesCount")
        # A track that is not switched off at its last key frame stays until the video ends.
        if not last.pop("gap_after") and frame_count and frame_count > last["frame"]:
            keyframes.append(last | {"frame": frame_count})
        video = {"frame_count": frame_count, "duration": value.get("duration")}
        return {"keyframes": keyframes} | {name: fact for name, fact in video.items() if fact}

    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        rate, keyframes = _frame_rate(control, region), region["keyframes"]
        sequence = [_write_keyframe(each, rate) for each in keyframes]
        sequence[-1]["enabled"] = False
        frame_count = region.get("frame_count") or sequence[-1]["frame"]
        duration = region.get("duration") or frame_count / rate
        return {"framesCount": frame_count, "duration": duration, "sequence": sequence}


def _with_classes(control: Control, config: Config) -> Control:
    """The control with the classes of every Labels on its video, since a track may have any."""
    labellers = labellers_of(control, config)
    are_all_known = all(each.labels for each in labellers)
    return replace(
        control,
        labels=tuple(name for each in labellers for name in each.labels) if are_all_known else (),
        aliases={name: alias for each in labellers for name, alias in each.aliases.items()},
    )


def _read_keyframe(keyframe: Mapping[str, Any]) -> dict[str, Any]:
    return {name: keyframe[name] for name in ("frame", *BOX_MEASURES)} | {
        "rotation": keyframe.get("rotation") or 0,
        "gap_after": not keyframe.get("enabled", True),
    }


def _write_keyframe(keyframe: Region, rate: float) -> dict[str, Any]:
    frame = round(keyframe["frame"])
    box = {name: round(keyframe.get(name, 0), DECIMALS) for name in (*BOX_MEASURES, "rotation")}
    time = round(frame / rate, DECIMALS)
    return {"frame": frame, "enabled": not keyframe.get("gap_after"), **box, "time": time}


def _frame_rate(control: Control, track: Region) -> float:
    """The config's rate or, if it names none, the video's own."""
    given = control.settings.get("framerate", "")
    if given.replace(".", "", 1).isdigit() and float(given) >= 1:
        return float(given)
    if track.get("frame_count") and track.get("duration"):
        return float(track["frame_count"] / track["duration"])
    return _USUAL_FRAME_RATE

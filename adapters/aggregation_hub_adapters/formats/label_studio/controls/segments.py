"""Stretches of time in audio, in a time series, or on a video's timeline."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar

from pandas.tseries.api import guess_datetime_format

from aggregation_hub_adapters.formats.label_studio.codec import (
    BadResultError,
    Control,
    Data,
    Result,
)
from aggregation_hub_adapters.formats.label_studio.controls.regions import Region, RegionCodec

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECONDS_IN_UNIT = {"%s": 1, "%Q": 0.001}
"""The formats that count from the epoch, which `strptime` does not know."""


class LabelsOnAudio(RegionCodec):
    """In seconds."""

    type = key = "labels"
    kinds = ("segments",)
    objects = ("Audio", "AudioPlus")

    def has_shape(self, value: Mapping[str, Any]) -> bool:
        has_times = all(isinstance(value.get(end), int | float) for end in ("start", "end"))
        return has_times and "instant" not in value and "startOffset" not in value

    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        value = result["value"]
        # The editor writes channel 0 unless the channels are split, and a model may write none.
        channel = {"channel": value["channel"]} if value.get("channel") else {}
        return {"start": value["start"], "end": value["end"]} | channel

    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        channel = str(region.get("channel"))
        times = {"start": region["start"], "end": region["end"]}
        return times | {"channel": int(channel) if channel.isdigit() else 0}


class TimeSeriesLabels(RegionCodec):
    """In the time column's own numbers or, if it has a `timeFormat`, in seconds since 1970."""

    type = key = "timeserieslabels"
    kinds = ("segments",)
    objects = ("TimeSeries",)
    shape_keys: ClassVar[tuple[str, ...]] = ("start", "end")

    def infer(self, control: Control, result: Result, data: Data) -> Control:
        start = (result.get("value") or {}).get("start")
        if control.settings or not isinstance(start, str):
            return control
        guess = guess_datetime_format(start)
        return replace(control, settings={"timeformat": guess}) if guess else control

    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        time_format = control.settings.get("timeformat")
        return {end: _to_number(result["value"][end], time_format) for end in ("start", "end")}

    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        start, end = region["start"], region["end"]
        if time_format := control.settings.get("timeformat"):
            start, end = _to_text(start, time_format), _to_text(end, time_format)
        return {"start": start, "end": end, "instant": start == end}


class LabelsOnTimeSeries(TimeSeriesLabels):
    type = key = "labels"
    shape_keys = ("start", "end", "instant")


class TimelineLabels(RegionCodec):
    """In frames from 1. The editor's range includes its last frame, and a segment ends after it."""

    type = key = "timelinelabels"
    kinds = ("segments",)
    objects = ("Video",)
    shape_keys = ("ranges",)

    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        if len(ranges := result["value"]["ranges"]) != 1:
            raise BadResultError("other than one range of frames")
        return {"start": ranges[0]["start"], "end": ranges[0]["end"] + 1}

    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        # The server accepts a fractional frame, which the editor then fails on.
        start = round(region["start"])
        return {"ranges": [{"start": start, "end": max(start, round(region["end"]) - 1)}]}


def _to_number(time: Any, time_format: str | None) -> float:
    """A time as a number. `time_format` is D3's, which is close to that of `strptime`.

    >>> _to_number("1970-01-02 00:00:01.500", "%Y-%m-%d %H:%M:%S.%L")
    86401.5
    """
    try:
        if not (time_format and isinstance(time, str)):
            return float(time)
        if time_format in _SECONDS_IN_UNIT:
            return float(time) * _SECONDS_IN_UNIT[time_format]
        parsed = datetime.strptime(time, _for_python(time_format).replace("%L", "%f"))  # noqa: DTZ007
    except ValueError:
        raise BadResultError("a time that is not in the labeling config's timeFormat") from None
    return (parsed.replace(tzinfo=parsed.tzinfo or UTC) - _EPOCH).total_seconds()


def _to_text(seconds: float, time_format: str) -> str:
    if time_format in _SECONDS_IN_UNIT:
        return str(round(seconds / _SECONDS_IN_UNIT[time_format]))
    time = _EPOCH + timedelta(seconds=seconds)
    return time.strftime(_for_python(time_format).replace("%L", f"{time.microsecond // 1000:03}"))


def _for_python(time_format: str) -> str:
    """A format without D3's marks of padding, which both sides can read past, and its zone."""
    return re.sub(r"%[-_0]", "%", time_format).replace("%e", "%d").replace("%Z", "%z")

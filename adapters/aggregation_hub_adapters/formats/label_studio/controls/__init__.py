"""The table of codecs. To support another control, write its codec and add it to `CODECS`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from aggregation_hub import Values
from aggregation_hub_adapters.formats.label_studio.codec import Codec, Result
from aggregation_hub_adapters.formats.label_studio.controls import (
    choices,
    labels,
    number,
    pairwise,
    rating,
    rectangle_labels,
    taxonomy,
    text_area,
)

CODECS: tuple[Codec, ...] = (
    choices.Choices(),
    taxonomy.Taxonomy(),
    rating.Rating(),
    number.Number(),
    labels.Labels(),
    rectangle_labels.RectangleLabels(),
    pairwise.Pairwise(),
    text_area.TextArea(),
)
"""Where several could serve, the first does."""


def codec_for_tag(tag: Element, objects: Sequence[Element]) -> Codec | str:
    """The codec of a control in a config or, if it has none, a description of the control."""
    return _first_willing(tag.tag, lambda codec: codec.declines_tag(tag, objects))


def codec_for_result(result: Result) -> Codec | str:
    """The codec that can read a result or, if none can, a description of the control."""
    result_type = str(result.get("type")).lower()
    return _first_willing(result_type, lambda codec: codec.declines_result(result))


def codec_for_type(control_type: str) -> Codec | None:
    """The first codec for results of this `type`."""
    return next((codec for codec in CODECS if codec.type == control_type), None)


def codec_for_value(value: Mapping[str, Any]) -> Codec | None:
    """The codec that recognises a result's `value`, as a flat export shows it."""
    return next((codec for codec in CODECS if codec.recognises(value)), None)


def codec_for_kind(values: Values[Any]) -> Codec | None:
    """The codec that shows labels of this kind. Any single class can be shown as a choice."""
    fallback = codec_for_type(choices.Choices.type) if values.one_class else None
    return next((codec for codec in CODECS if values.kind in codec.kinds), fallback)


def _first_willing(control_type: str, declines: Callable[[Codec], str | None]) -> Codec | str:
    description = None
    for codec in CODECS:
        if codec.type == control_type.lower():
            if (refusal := declines(codec)) is None:
                return codec
            description = description or refusal
    return description or control_type

"""The table of codecs. To support another control, write its codec and add it to `CODECS`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from aggregation_hub import InputError, Values
from aggregation_hub_adapters.formats.label_studio.codec import Codec, Control, Result
from aggregation_hub_adapters.formats.label_studio.controls import (
    choices,
    date_time,
    images,
    number,
    pairwise,
    ranker,
    rating,
    segments,
    spans,
    taxonomy,
    text_area,
    video_rectangle,
)

CODECS: tuple[Codec, ...] = (
    spans.Labels(),
    spans.HyperTextLabels(),
    spans.ParagraphLabels(),
    spans.LabelsOnHyperText(),
    spans.LabelsOnParagraphs(),
    spans.TaxonomyOnText(),
    spans.TaxonomyOnHyperText(),
    segments.LabelsOnAudio(),
    segments.TimeSeriesLabels(),
    segments.LabelsOnTimeSeries(),
    segments.TimelineLabels(),
    video_rectangle.VideoRectangle(),
    images.RectangleLabels(),
    images.PolygonLabels(),
    images.EllipseLabels(),
    images.KeyPointLabels(),
    images.BrushLabels(),
    choices.Choices(),
    taxonomy.Taxonomy(),
    taxonomy.NestedChoices(),
    rating.Rating(),
    number.Number(),
    date_time.DateTime(),
    pairwise.Pairwise(),
    ranker.Ranker(),
    text_area.TextArea(),
    images.LabelsOnShapes(),
    images.Rectangle(),
    images.Polygon(),
    images.Ellipse(),
    images.KeyPoint(),
    images.Brush(),
)
"""Where several could serve, the first does."""


def codec_for_tag(tag: Element, objects: Sequence[Element]) -> Codec | str:
    """The codec of a control in a config or, if it has none, a description of the control."""
    return _first_willing(tag.tag, lambda codec: codec.declines_tag(tag, objects))


def codec_for_result(result: Result, *, is_about_region: bool = False) -> Codec | str:
    """The codec that can read a result or, if none can, a description of the control.

    `is_about_region` says that another result in its annotation has drawn its region.
    """

    def declines(codec: Codec) -> str | None:
        if is_about_region and not codec.attribute_key:
            return f"per-region {codec.type}"
        return codec.declines_result(result)

    return _first_willing(str(result.get("type")).lower(), declines)


def codec_for_type(control_type: str) -> Codec | None:
    """The first codec for results of this `type`."""
    return next((codec for codec in CODECS if codec.type == control_type), None)


def codec_for_value(value: Mapping[str, Any]) -> Codec | None:
    """The codec that recognises a result's `value`, as a flat export shows it."""
    return next((codec for codec in CODECS if codec.recognises(value)), None)


def codec_for_kind(values: Values[Any]) -> Codec | None:
    """The codec that shows labels of this kind. Any single class can be shown as a choice."""
    codecs = [codec for codec in CODECS if values.kind in codec.kinds]
    if not codecs:
        return codec_for_type(choices.Choices.type) if values.one_class else None
    return next((codec for codec in codecs if _can_write(codec, values)), codecs[0])


def _can_write(codec: Codec, values: Values[Any]) -> bool:
    control = Control("", codec, "", values.kind)
    try:
        for label in values:
            codec.check_writable(control, values.to_json(label))
    except InputError:
        return False
    return True


def _first_willing(control_type: str, declines: Callable[[Codec], str | None]) -> Codec | str:
    description = None
    for codec in CODECS:
        if codec.type == control_type.lower():
            if (refusal := declines(codec)) is None:
                return codec
            description = description or refusal
    return description or control_type

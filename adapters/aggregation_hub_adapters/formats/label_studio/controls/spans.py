"""Spans in a text, a web page or a dialogue, all counted in code points from its start."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any
from xml.etree.ElementTree import Element

from aggregation_hub_adapters.formats.label_studio.codec import (
    PATH_MARK,
    Annotation,
    BadResultError,
    Control,
    Data,
    Result,
    as_list,
    tag_is_on,
)
from aggregation_hub_adapters.formats.label_studio.controls.regions import Region, RegionCodec
from aggregation_hub_adapters.formats.label_studio.task_data import unflattened

_KEYS_OF_OTHER_MEDIA = frozenset(("startOffset", "channel", "instant"))
"""These mark a region in hypertext or paragraphs, in audio, and in a time series."""
_UNSEEN_PARAGRAPH = 100_000
"""Where a dialogue's text is not in the task, each paragraph counts as this many characters."""


class SpanCodec(RegionCodec):
    kinds = ("spans",)

    def configure(self, control: Control) -> Control:
        # The data field of a text that is loaded from a link holds no text to cut spans from.
        return (
            replace(control, fields=()) if control.settings.get("valuetype") == "url" else control
        )


class Labels(SpanCodec):
    type = key = "labels"
    objects = ("Text",)

    def has_shape(self, value: Mapping[str, Any]) -> bool:
        has_offsets = all(isinstance(value.get(end), int) for end in ("start", "end"))
        is_on_text = has_offsets or ("start" in value and isinstance(value.get("text"), str))
        return is_on_text and _KEYS_OF_OTHER_MEDIA.isdisjoint(value)

    def infer(self, control: Control, result: Result, data: Data) -> Control:
        value = result.get("value") or {}
        start, end, words = value.get("start"), value.get("end"), value.get("text")
        if control.fields or not (words and isinstance(start, int) and isinstance(end, int)):
            return control
        texts = {name: text for name, text in data.items() if isinstance(text, str)}
        fields = tuple(name for name, text in texts.items() if text[start:end] == words)
        return replace(control, fields=fields) if len(fields) == 1 else control

    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        value = result["value"]
        return _trimmed(value["start"], value["end"], value.get("text"), shown)

    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        shape = {"start": region["start"], "end": region["end"]}
        if isinstance(shown, str):
            shape["text"] = shown[region["start"] : region["end"]]
        return shape


class HyperTextLabels(SpanCodec):
    type = key = "hypertextlabels"
    objects = ("HyperText",)

    def has_shape(self, value: Mapping[str, Any]) -> bool:
        has_path = "startOffset" in value and not str(value.get("start")).isdigit()
        return has_path or "globalOffsets" in value

    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        if not (offsets := result["value"].get("globalOffsets")):
            raise BadResultError("no globalOffsets")
        return _trimmed(offsets["start"], offsets["end"], result["value"].get("text"), None)

    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        # The editor works out the paths itself, but bulk import asks for their keys.
        paths = {"start": "", "end": "", "startOffset": 0, "endOffset": 0}
        return paths | {"globalOffsets": {"start": region["start"], "end": region["end"]}}


class ParagraphLabels(SpanCodec):
    """The editor counts UTF-16 units within a paragraph, and numbers paragraphs with strings."""

    type = key = "paragraphlabels"
    objects = ("Paragraphs",)

    def has_shape(self, value: Mapping[str, Any]) -> bool:
        return "startOffset" in value and str(value.get("start")).isdigit()

    def infer(self, control: Control, result: Result, data: Data) -> Control:
        if control.fields:
            return control
        dialogues = tuple(name for name in data if _paragraphs(control, data[name]))
        return replace(control, fields=dialogues) if len(dialogues) == 1 else control

    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        value, paragraphs = result["value"], _paragraphs(control, shown)
        start = _position(paragraphs, int(value["start"]), int(value["startOffset"]))
        end = _position(paragraphs, int(value["end"]), int(value["endOffset"]))
        return _trimmed(start, end, None, "\n".join(paragraphs) if paragraphs else None)

    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        paragraphs = _paragraphs(control, shown)
        first, start = _paragraph_and_offset(paragraphs, region["start"])
        last, end = _paragraph_and_offset(paragraphs, region["end"])
        shape = {"start": str(first), "end": str(last), "startOffset": start, "endOffset": end}
        if paragraphs:
            shape["text"] = "\n".join(paragraphs)[region["start"] : region["end"]]
        return shape


class LabelsOnHyperText(HyperTextLabels):
    type = key = "labels"


class LabelsOnParagraphs(ParagraphLabels):
    type = key = "labels"


class _TaxonomyOnSpans(SpanCodec):
    """A Taxonomy with `labeling="true"`. A span's label is its path, such as "Animal > Dog"."""

    def declines_tag(self, tag: Element, objects: Sequence[Element]) -> str | None:
        return super().declines_tag(tag, objects) if tag_is_on(tag, "labeling") else tag.tag

    def configure(self, control: Control) -> Control:
        return replace(super().configure(control), labels=())

    def read_classes(self, control: Control, result: Result, annotation: Annotation) -> list[str]:
        if not (paths := result["value"].get(self.key)):
            raise BadResultError("no label")
        return [PATH_MARK.join(annotation.classes_of(control, as_list(path))) for path in paths]

    def write_classes(self, control: Control, name: str) -> dict[str, Any]:
        return {self.key: [name.split(PATH_MARK)]}


class TaxonomyOnText(_TaxonomyOnSpans, Labels):
    type = key = "taxonomy"


class TaxonomyOnHyperText(_TaxonomyOnSpans, HyperTextLabels):
    type = key = "taxonomy"


def _trimmed(start: Any, end: Any, words: object, text: object) -> dict[str, Any]:
    """A span without the spaces at its ends, going by its own `words` or by the whole `text`.

    >>> _trimmed(4, 9, None, "The hose leaks")
    {'start': 4, 'end': 8}
    """
    if not (isinstance(start, int) and isinstance(end, int)):
        return {"start": start, "end": end}
    if isinstance(text, str) and end > len(text):
        raise BadResultError("an end beyond its text")
    if not (isinstance(words, str) and len(words) == end - start):
        words = text[start:end] if isinstance(text, str) else ""
    if stripped := words.strip():
        start += words.index(stripped)
        end = start + len(stripped)
    return {"start": start, "end": end}


def _paragraphs(control: Control, shown: Any) -> list[str]:
    """The text of each paragraph, or nothing if what is shown is no dialogue."""
    key, entries = control.settings.get("textkey", "text"), unflattened(shown)
    if isinstance(entries, list) and all(
        isinstance(each, dict) and key in each for each in entries
    ):
        return [str(each[key]) for each in entries]
    return []


def _starts(paragraphs: Sequence[str]) -> list[int]:
    """Where each paragraph starts, when there is a line break between each two."""
    return [0, *accumulate(len(paragraph) + 1 for paragraph in paragraphs[:-1])]


def _position(paragraphs: Sequence[str], paragraph: int, offset: int) -> int:
    if not paragraphs:
        return paragraph * _UNSEEN_PARAGRAPH + offset
    before = paragraphs[paragraph].encode("utf-16-le", "surrogatepass")[: 2 * offset]
    return _starts(paragraphs)[paragraph] + len(before.decode("utf-16-le", "surrogatepass"))


def _paragraph_and_offset(paragraphs: Sequence[str], position: int) -> tuple[int, int]:
    if not paragraphs:
        return divmod(position, _UNSEEN_PARAGRAPH)
    starts = _starts(paragraphs)
    paragraph = bisect_right(starts, position) - 1
    before = paragraphs[paragraph][: position - starts[paragraph]]
    return paragraph, len(before.encode("utf-16-le", "surrogatepass")) // 2

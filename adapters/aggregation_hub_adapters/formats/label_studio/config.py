"""Reads a labeling config: which controls are questions, and of what kind."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from aggregation_hub import InputError
from aggregation_hub_adapters.formats.label_studio.codec import (
    Codec,
    Config,
    Control,
    Repeater,
)
from aggregation_hub_adapters.formats.label_studio.controls import codec_for_tag, codec_for_type
from aggregation_hub_adapters.formats.label_studio.visibility import conditions_of

_MEDIA = {
    "Text": "text",
    "HyperText": "html",
    "Image": "image",
    "Audio": "audio",
    "AudioPlus": "audio",
    "Video": "video",
}
_NEITHER_OBJECT_NOR_CONTROL = ("Filter", "Header", "Bucket", "View", "Repeater", "Relations")
_DEEPEST = 200
"""No form nests its tags this deep, and reading one that did would exhaust the stack."""


class _Placed(NamedTuple):
    tag: Element
    within: tuple[Element, ...]
    """The tags around it, from the outside in."""


def parse_config(xml: str | bytes, place: str = "the labeling config") -> Config:
    """Reads a labeling config. `place` names it in errors.

    >>> xml = '<View><Text name="t" value="$text"/><Rating name="stars" toName="t"/></View>'
    >>> parse_config(xml).controls["stars"].kind
    'rating'
    """
    root = _parse(xml, place)
    level = [root]
    for _ in range(_DEEPEST):
        level = [child for tag in level for child in tag]
    if level:
        raise InputError(f"{place}: its tags are nested more than {_DEEPEST} deep.")
    for tag in root.iter():
        # The editor ignores the case of an attribute's name.
        tag.attrib = {name.lower(): value for name, value in tag.items()}
    return _read(list(_walk([root], ())), outside=[], entry=None)


def _parse(xml: str | bytes, place: str) -> Element:
    try:
        return fromstring(xml.strip(), forbid_dtd=True)
    except DefusedXmlException:
        raise InputError(
            f"{place}: a labeling config may not declare a DTD or XML entities. Remove <!DOCTYPE>."
        ) from None
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"{place}: not valid XML: {error}. Copy it from the project's Labeling Interface."
        ) from None


def _walk(tags: Iterable[Element], within: tuple[Element, ...]) -> Iterator[_Placed]:
    """The tags and all that they hold, but for a Repeater's content and a HyperText's markup."""
    for tag in tags:
        yield _Placed(tag, within)
        if tag.tag not in ("Repeater", "HyperText"):
            yield from _walk(tag, (*within, tag))


def _read(part: Sequence[_Placed], outside: Sequence[Element], entry: str | None) -> Config:
    """The config of a whole form, or of one copy of a Repeater's content.

    A copy is for an `entry` of the task's data, and may refer to the named tags `outside` it.
    """
    named = [
        each
        for each in part
        if each.tag.get("name") and each.tag.tag not in _NEITHER_OBJECT_NOR_CONTROL
    ]
    tags = [*outside, *(each.tag for each in named)]
    objects = {tag.attrib["name"]: tag for tag in tags if not _is_control(tag)}
    controls, attributes, skipped = {}, {}, {}
    for tag, within in (each for each in named if _is_control(each.tag)):
        name = tag.attrib["name"]
        its_objects = [objects[each] for each in _to_names(tag, objects) if each in objects]
        codec = codec_for_tag(tag, its_objects)
        if isinstance(codec, str):
            skipped[name] = codec
            continue
        control = _control(codec, tag, _to_names(tag, objects)[0], its_objects, entry)
        control = replace(control, conditions=conditions_of(tag, within, tags))
        if control.is_on("peritem"):
            skipped[name] = f"per-item {tag.tag}"
        elif not control.is_on("perregion") or codec.draws_regions:
            controls[name] = control
        elif codec.attribute_key:
            attributes[name] = control
        else:
            skipped[name] = f"per-region {tag.tag}"
    media = {path: _medium(tag) for tag in objects.values() for path in _fields([tag])}
    repeaters = tuple(_repeater(each, tags) for each in part if each.tag.tag == "Repeater")
    return Config(controls, attributes, skipped, tuple(media), media, repeaters)


def _is_control(tag: Element) -> bool:
    return bool(tag.get("toname") or codec_for_type(tag.tag.lower()))


def _to_names(tag: Element, objects: Mapping[str, Element]) -> list[str]:
    """The objects that a control is about. If it names none, the editor takes the only one."""
    names = tag.get("toname") or next(iter(objects), "")
    return [name.strip() for name in names.split(",")]


def _control(
    codec: Codec, tag: Element, to_name: str, objects: Sequence[Element], entry: str | None
) -> Control:
    options = [
        (option.get("value") or option.text or "", option.get("alias"))
        for option in tag.iter()
        if option.tag in ("Choice", "Label")
    ]
    stored = tuple(dict.fromkeys(alias or value for value, alias in options))
    options_come_from_data = tag.get("value") or any(value[:1] == "$" for value, _ in options)
    control = Control(
        name=tag.attrib["name"],
        codec=codec,
        to_name=to_name,
        kind=codec.kinds[0],
        fields=_fields(objects),
        labels=() if options_come_from_data else stored,
        aliases={value: alias for value, alias in options if alias and value not in stored},
        settings=(objects[0].attrib if objects else {}) | tag.attrib,
        entry=entry,
        # The server's own reading of a config has neither copies nor controls without `toName`.
        is_importable=entry is None and "toname" in tag.attrib,
    )
    return codec.configure(control)


def _fields(objects: Iterable[Element]) -> tuple[str, ...]:
    """The data fields that these objects show."""
    values = (tag.get("value") or tag.get("valuelist", "") for tag in objects)
    return tuple(dict.fromkeys(value[1:] for value in values if value.startswith("$")))


def _medium(tag: Element) -> str:
    medium = _MEDIA.get(tag.tag, "other")
    is_loaded = medium in ("text", "html") and tag.get("valuetype") == "url"
    return "other" if is_loaded or "valuelist" in tag.attrib else medium


def _repeater(repeater: _Placed, outside: Sequence[Element]) -> Repeater:
    on = repeater.tag.get("on", "").removeprefix("$")
    return Repeater(on, cache(partial(_copy, repeater, on, outside)))


def _copy(repeater: _Placed, on: str, outside: Sequence[Element], position: int) -> Config:
    """The controls of a Repeater's content, with a position in place of its index flag."""
    flag, content = repeater.tag.get("indexflag", "{{idx}}"), deepcopy(repeater.tag)
    for tag in content.iter():
        tag.attrib = {name: value.replace(flag, str(position)) for name, value in tag.items()}
    return _read(list(_walk(content, repeater.within)), outside, f"{on}[{position}]")

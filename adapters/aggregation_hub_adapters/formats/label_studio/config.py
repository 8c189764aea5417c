"""Reads a labeling config: which controls are questions, and of what kind."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from aggregation_hub import InputError
from aggregation_hub_adapters.formats.label_studio.codec import Codec, Config, Control
from aggregation_hub_adapters.formats.label_studio.controls import codec_for_tag


def parse_config(xml: str | bytes, place: str = "the labeling config") -> Config:
    """Reads a labeling config. `place` names it in errors.

    >>> xml = '<View><Text name="t" value="$text"/><Rating name="stars" toName="t"/></View>'
    >>> parse_config(xml).controls["stars"].kind
    'rating'
    """
    named = [tag for tag in _parse(xml, place).iter() if tag.get("name") and tag.tag != "Filter"]
    objects = {tag.attrib["name"]: tag for tag in named if not tag.get("toName")}
    controls, attributes, skipped = {}, {}, {}
    for tag in (tag for tag in named if tag.get("toName")):
        name = tag.attrib["name"]
        to_names = [part.strip() for part in tag.attrib["toName"].split(",")]
        its_objects = [objects[to_name] for to_name in to_names if to_name in objects]
        codec = codec_for_tag(tag, its_objects)
        if isinstance(codec, str):
            skipped[name] = codec
        elif _is_on(tag, "perItem"):
            skipped[name] = f"per-item {tag.tag}"
        elif not _is_on(tag, "perRegion"):
            controls[name] = _control(codec, tag, to_names[0], its_objects)
        elif codec.attribute_key:
            attributes[name] = _control(codec, tag, to_names[0], its_objects)
        else:
            skipped[name] = f"per-region {tag.tag}"
    fields = _fields(tag for tag in objects.values() if tag.tag != "Header")
    return Config(controls, attributes, skipped, fields)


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


def _control(codec: Codec, tag: Element, to_name: str, objects: Sequence[Element]) -> Control:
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
    )
    return codec.configure(control, tag, objects)


def _fields(objects: Iterable[Element]) -> tuple[str, ...]:
    """The names of the data fields that these objects show."""
    values = (tag.get("value", "") for tag in objects)
    return tuple(dict.fromkeys(value[1:] for value in values if value.startswith("$")))


def _is_on(tag: Element, attribute: str) -> bool:
    """Whether an attribute is "true". As in the editor, case does not matter."""
    return any(
        name.lower() == attribute.lower() and value.lower() == "true" for name, value in tag.items()
    )

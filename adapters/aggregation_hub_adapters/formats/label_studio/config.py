"""A labeling config: which controls are questions, and of what kind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from aggregation_hub import InputError

KIND_OF_TYPE = {
    "choices": "choice",
    "taxonomy": "taxonomy",
    "rating": "rating",
    "number": "number",
    "labels": "spans",
    "rectanglelabels": "boxes",
    "textarea": "text",
    "pairwise": "preference",
}
REGION_TYPES = ("labels", "rectanglelabels")


@dataclass(frozen=True)
class Control:
    """A control that the hub can aggregate."""

    name: str
    type: str
    """The tag in lower case, which is also the `type` of its results."""
    to_name: str
    kind: str
    fields: tuple[str, ...] = ()
    """The data fields that its objects show, where known."""
    labels: tuple[str, ...] = ()
    """Its classes as results store them, which is by alias. Empty if any class may occur."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """From the value that annotators see to the alias that is stored."""


@dataclass(frozen=True)
class Config:
    """What a project asks."""

    controls: Mapping[str, Control] = field(default_factory=dict)
    region_choices: Mapping[str, Control] = field(default_factory=dict)
    """Per-region Choices, which are part of a region's answer and no question of their own."""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """What each unsupported control is, by name."""
    fields: tuple[str, ...] = ()
    """The data fields that the project shows, in order."""

    def __or__(self, other: "Config") -> "Config":
        return Config(
            {**self.controls, **other.controls},
            {**self.region_choices, **other.region_choices},
            {**self.skipped, **other.skipped},
            self.fields or other.fields,
        )

    def __contains__(self, name: str) -> bool:
        return name in self.controls or name in self.region_choices or name in self.skipped


def parse_config(xml: str | bytes, place: str = "the labeling config") -> Config:
    """Reads a labeling config. `place` names it in errors.

    >>> xml = '<View><Text name="t" value="$text"/><Rating name="stars" toName="t"/></View>'
    >>> parse_config(xml).controls["stars"].kind
    'rating'
    """
    try:
        root = fromstring(xml.strip(), forbid_dtd=True)
    except DefusedXmlException:
        raise InputError(
            f"{place}: a labeling config may not declare a DTD or XML entities. Remove <!DOCTYPE>."
        ) from None
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"{place}: not valid XML: {error}. Copy it from the project's Labeling Interface."
        ) from None
    named = [tag for tag in root.iter() if tag.get("name") and tag.tag != "Filter"]
    objects = {tag.attrib["name"]: tag for tag in named if not tag.get("toName")}
    controls, region_choices, skipped = {}, {}, {}
    for tag in named:
        if not tag.get("toName"):
            continue
        name = tag.attrib["name"]
        to_names = [part.strip() for part in tag.attrib["toName"].split(",")]
        shown = [objects[to_name] for to_name in to_names if to_name in objects]
        if what := _unsupported(tag, shown):
            skipped[name] = what
        elif _is_on(tag, "perRegion"):
            region_choices[name] = _control(tag, to_names[0], shown)
        else:
            controls[name] = _control(tag, to_names[0], shown)
    shown = [tag for tag in objects.values() if tag.tag != "Header"]
    return Config(controls, region_choices, skipped, _fields(shown))


def _unsupported(tag: Element, shown: list[Element]) -> str | None:
    if tag.tag.lower() not in KIND_OF_TYPE:
        return tag.tag
    if _is_on(tag, "perItem"):
        return f"per-item {tag.tag}"
    if _is_on(tag, "perRegion") and tag.tag != "Choices":
        return f"per-region {tag.tag}"
    if tag.tag == "Labels" and shown and shown[0].tag != "Text":
        return f"Labels on {shown[0].tag}"
    if tag.tag == "RectangleLabels" and shown and shown[0].get("valueList"):
        return "RectangleLabels on several images"
    return None


def _control(tag: Element, to_name: str, shown: list[Element]) -> Control:
    kind = KIND_OF_TYPE[tag.tag.lower()]
    if kind == "choice" and tag.get("choice") == "multiple":
        kind = "multilabel"
    options = [option for option in tag.iter() if option.tag in ("Choice", "Label")]
    values = [(option.get("value") or option.text or "", option.get("alias")) for option in options]
    open_ended = kind == "taxonomy" or tag.get("value") or any(v[:1] == "$" for v, _ in values)
    labels = () if open_ended else tuple(dict.fromkeys(alias or value for value, alias in values))
    stored = {alias or value for value, alias in values}
    return Control(
        name=tag.attrib["name"],
        type=tag.tag.lower(),
        to_name=to_name,
        kind=kind,
        fields=_fields([each for each in shown if kind != "spans" or not _is_link(each)]),
        labels=labels,
        aliases={value: alias for value, alias in values if alias and value not in stored},
    )


def _fields(objects: list[Element]) -> tuple[str, ...]:
    values = (tag.get("value", "") for tag in objects)
    return tuple(dict.fromkeys(value[1:] for value in values if value.startswith("$")))


def _is_link(tag: Element) -> bool:
    return tag.get("valueType") == "url"


def _is_on(tag: Element, attribute: str) -> bool:
    """The editor reads attribute names in any case."""
    return any(
        name.lower() == attribute.lower() and value.lower() == "true" for name, value in tag.items()
    )

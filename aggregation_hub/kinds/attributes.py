"""What a worker says about one region besides its shape and label, in JSON and back."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, Self, TypeAlias, TypeVar

from aggregation_hub.kinds.parsing import parse_name, parse_number

RegionChoices: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]
"""Sorted pairs of a per-region control's name and the classes picked in it."""


class Attribute(NamedTuple):
    """One answer about a region, other than a choice."""

    key: str
    """Its key in the region's JSON form: "texts", "ratings", "numbers", "taxonomies", or below."""
    name: str
    """The name of its control, or the label of a relation."""
    value: Any


PAGE = "page"
"""The key of the page or picture that a region is on, where an item has several."""
RELATIONS = "relations"
"""The key of a relation that starts from the region. Its value is a `Link`."""


class Region(Protocol):
    """A `NamedTuple` with the fields of a shape, and `label`, `choices` and `attributes`."""

    @property
    def label(self) -> str: ...
    @property
    def choices(self) -> RegionChoices: ...
    @property
    def attributes(self) -> tuple[Attribute, ...]: ...
    def _replace(
        self,
        *,
        label: str = ...,
        choices: RegionChoices = ...,
        attributes: tuple[Attribute, ...] = ...,
    ) -> Self: ...
    def __lt__(self, other: Any, /) -> bool: ...


R = TypeVar("R", bound=Region)


class Link(NamedTuple):
    """Where a relation leads."""

    to: Any
    """The other region, `bare`."""
    both_ways: bool = False


def bare(region: R) -> R:
    """The region with only its shape, its page and its label."""
    if not (region.choices or region.attributes):
        return region
    page = tuple(each for each in region.attributes if each.key == PAGE)
    return region._replace(choices=(), attributes=page)


def page_of(region: Region) -> int:
    """The page that a region is on, counted from 0."""
    return next((each.value for each in region.attributes if each.key == PAGE), 0)


def with_relations(region: R, relations: list[Attribute]) -> R:
    """The region with these relations too."""
    if not relations:
        return region
    return region._replace(attributes=tuple(sorted({*region.attributes, *relations})))


def parse_attributes(region: R, fields: Mapping[str, Any]) -> R:
    """The region with all that its JSON form says about it, except for its relations."""
    if _KEYS.isdisjoint(fields):
        return region
    attributes = [
        Attribute(key, control, parse(answer))
        for key, parse in _PARSERS.items()
        for control, answer in dict(fields.get(key) or {}).items()
        if answer not in (None, "", [])
    ]
    if fields.get(PAGE) is not None:
        attributes.append(Attribute(PAGE, "", int(fields[PAGE])))
    choices = _parse_choices(fields.get("choices") or {})
    return region._replace(choices=choices, attributes=tuple(sorted(attributes)))


def parse_relation(fields: Mapping[str, Any], source: R, target: R) -> tuple[R, Attribute]:
    """The region that a relation stands on, and the relation.

    One without a direction stands on the first of its regions, whichever it was drawn from.
    """
    both_ways = bool(fields.get("both_ways"))
    if both_ways and bare(target) < bare(source):
        source, target = target, source
    name = parse_name(fields["label"]) if fields.get("label") else ""
    return source, Attribute(RELATIONS, name, Link(bare(target), both_ways))


def attributes_to_json(region: R, positions: Mapping[R, int]) -> dict[str, Any]:
    """The keys that a region's JSON form has besides its shape and label.

    `positions` has the place of each region of the answer, `bare`, in its list.
    """
    fields: dict[str, Any] = {}
    if region.choices:
        fields["choices"] = {control: list(names) for control, names in region.choices}
    for key, name, value in region.attributes:
        if key == PAGE:
            fields[key] = value
        elif key == RELATIONS:
            fields.setdefault(key, []).append(
                {"to": positions[value.to]}
                | ({"label": name} if name else {})
                | ({"both_ways": True} if value.both_ways else {})
            )
        else:
            plain = [list(path) for path in value] if key == "taxonomies" else value
            fields.setdefault(key, {})[name] = plain
    return fields


def region_note(region: Region) -> str:
    """The region's attributes in words, such as "tone: angry"."""
    notes = [f"{control}: {', '.join(names)}" for control, names in region.choices]
    for key, name, value in region.attributes:
        if key == PAGE:
            notes.append(f"page {value + 1}")
        elif key == RELATIONS:
            notes.append(f"{name} {'↔' if value.both_ways else '→'} {value.to.label}".strip())
        elif key == "taxonomies":
            notes.append(f"{name}: {', '.join(' > '.join(path) for path in value)}")
        else:
            notes.append(f"{name}: {value}")
    return "; ".join(notes)


def _parse_choices(picks: Any) -> RegionChoices:
    picked = {
        control: names if isinstance(names, list) else [names]
        for control, names in dict(picks).items()
    }
    return tuple(
        (control, tuple(sorted(set(map(parse_name, picked[control])))))
        for control in sorted(picked)
        if picked[control]
    )


def _parse_text(answer: Any) -> str:
    """A text, which a control with several rows gives as a list."""
    return "\n".join(answer).strip() if isinstance(answer, list) else str(answer).strip()


def _parse_amount(answer: Any) -> float:
    number = parse_number(answer)
    return int(number) if number.is_integer() else number


def _parse_paths(answer: Any) -> tuple[tuple[str, ...], ...]:
    if not all(isinstance(path, list) for path in answer):
        raise ValueError("a taxonomy that is not a list of paths")
    return tuple(sorted({tuple(map(parse_name, path)) for path in answer}))


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "numbers": _parse_amount,
    "ratings": _parse_amount,
    "taxonomies": _parse_paths,
    "texts": _parse_text,
}
_KEYS = frozenset(("choices", PAGE, *_PARSERS))

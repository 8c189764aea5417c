"""Reads `visibleWhen`: which choices in one control make the editor show another."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from aggregation_hub.provisional import Condition
from aggregation_hub_adapters.formats.label_studio.codec import PATH_MARK, tag_is_on


def conditions_of(
    control: Element, within: Sequence[Element], tags: Sequence[Element]
) -> tuple[Condition, ...]:
    """What must hold for a control to be shown, by its own tag and those that it is `within`."""
    choosers = [tag for tag in tags if tag.tag in ("Choices", "Taxonomy") and tag is not control]
    found = (_condition(tag, choosers) for tag in (*within, control))
    return tuple(condition for condition in found if condition)


def _condition(tag: Element, choosers: Sequence[Element]) -> Condition | None:
    """None if a tag is always shown, or if no single control decides that."""
    values = set(filter(None, tag.get("whenchoicevalue", "").split(",")))
    when = tag.get("visiblewhen", "choice-selected" if values else "")
    if when not in ("choice-selected", "choice-unselected"):
        return None
    if name := tag.get("whentagname"):
        choosers = [each for each in choosers if each.get("name") == name]
    elif values:
        choosers = [each for each in choosers if any(_classes(each, values, ()))]
    if len(choosers) != 1:
        return None
    # Options that come from the tasks' data are not in the config.
    classes = frozenset(_classes(choosers[0], values, ())) or frozenset(values)
    return Condition(choosers[0].attrib["name"], classes, negated=when == "choice-unselected")


def _classes(
    chooser: Element, values: set[str], path: tuple[str, ...], tag: Element | None = None
) -> Iterator[str]:
    """The classes that stand for the options with one of these values or aliases."""
    stores_paths = chooser.tag == "Taxonomy" or tag_is_on(chooser, "allownested")
    for child in chooser if tag is None else tag:
        below = path
        if child.tag == "Choice":
            value, alias = child.get("value", ""), child.get("alias")
            below = (*path, (alias or value).strip())
            if value in values or alias in values:
                yield PATH_MARK.join(below) if stores_paths else below[-1]
        yield from _classes(chooser, values, below, child)

"""What spans and boxes share: the choices that a worker made about one region."""

from typing import Any, TypeAlias

from aggregation_hub.kinds.parsing import parse_name

RegionChoices: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]
"""Sorted pairs of a per-region control's name and the classes picked in it."""


def parse_choices(region: dict[str, Any]) -> RegionChoices:
    """Reads a region's optional `"choices": {"tone": ["angry"]}`."""
    picked = {
        control: names if isinstance(names, list) else [names]
        for control, names in dict(region.get("choices", {})).items()
    }
    return tuple(
        (control, tuple(sorted(set(map(parse_name, picked[control])))))
        for control in sorted(picked)
        if picked[control]
    )


def choices_to_json(choices: RegionChoices) -> dict[str, Any]:
    """The key that `parse_choices` reads, or nothing for a region without choices."""
    return {"choices": {control: list(names) for control, names in choices}} if choices else {}

"""What a worker says about one region besides its shape and label, in JSON and back."""

from typing import Any, TypeAlias

from aggregation_hub.kinds.parsing import parse_name

RegionChoices: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]
"""Sorted pairs of a per-region control's name and the classes picked in it."""


def parse_choices(picks: Any) -> RegionChoices:
    """Reads a region's `"choices"`, such as `{"tone": ["angry"]}`."""
    picked = {
        control: names if isinstance(names, list) else [names]
        for control, names in dict(picks).items()
    }
    return tuple(
        (control, tuple(sorted(set(map(parse_name, picked[control])))))
        for control in sorted(picked)
        if picked[control]
    )


def choices_to_json(choices: RegionChoices) -> dict[str, list[str]]:
    """A region's choices in the form that `parse_choices` reads."""
    return {control: list(names) for control, names in choices}

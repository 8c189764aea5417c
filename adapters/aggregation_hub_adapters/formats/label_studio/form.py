"""What the labeling config says beyond the answers: who was asked what, and what they saw."""

import json
from collections.abc import Mapping
from functools import partial

import pandas as pd

from aggregation_hub.provisional import Condition, Display
from aggregation_hub_adapters.formats.label_studio.codec import PATH_MARK, Config, Control, Data
from aggregation_hub_adapters.formats.label_studio.results import FAULT
from aggregation_hub_adapters.formats.label_studio.task_data import found_at


def asked_rows(
    frame: pd.DataFrame, control: Control, config: Config, data: Mapping[str, Data]
) -> pd.DataFrame:
    """The annotations in which the editor showed a control, or that answer it all the same.

    In the others it is not empty, but was not asked.
    """
    if not (control.entry or control.conditions):
        return frame
    is_asked = pd.Series(True, frame.index)
    if entry := control.entry:
        has_entry = [item for item, own in data.items() if found_at(own, entry) is not None]
        is_asked &= frame["item"].isin(has_entry)
    for condition in control.conditions:
        if condition.question in config.controls:
            is_asked &= _labels(frame, condition.question).map(partial(_holds, condition))
    return frame[is_asked | _labels(frame, control.name).ne("[]")]


def _labels(frame: pd.DataFrame, name: str) -> "pd.Series[str]":
    """Each annotation's label for a control as JSON text, with an empty list for none."""
    labels = frame.get(f"label:{name}")
    return pd.Series("[]", frame.index) if labels is None else labels.fillna("[]")


def _holds(condition: Condition, label: str) -> bool:
    picked = [] if label.startswith(FAULT) else json.loads(label)
    return condition.holds(
        [PATH_MARK.join(each) if isinstance(each, list) else each for each in picked]
    )


def display_of(control: Control, config: Config) -> Display:
    """The data fields that annotators saw, and the names that they read for aliases."""
    media = {name: config.media[name] for name in control.fields if name in config.media}
    about_regions = config.attributes.values() if control.codec.draws_regions else ()
    names = {
        alias: name for each in (*about_regions, control) for name, alias in each.aliases.items()
    }
    return Display(media | dict(config.media), names)

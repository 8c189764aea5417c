"""The consensus in words, as fields of the tasks' data, which the table shows as columns."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

from aggregation_hub import Change, RunResult, counted
from aggregation_hub_adapters.formats.label_studio import DATA_PREFIXES, Config, final_labels
from aggregation_hub_adapters.platforms.label_studio.api import read_task
from aggregation_hub_adapters.platforms.label_studio.client import Json, Refused
from aggregation_hub_adapters.platforms.label_studio.push.target import Target, is_close

_LABEL, _CONFIDENCE = DATA_PREFIXES


def by_item(result: RunResult, config: Config) -> dict[str, Json]:
    """The fields for each item that has a consensus."""
    fields: dict[str, Json] = defaultdict(dict)
    for name in result.questions:
        aliases = config.controls[name].aliases if name in config.controls else {}
        shown = {alias: value for value, alias in aliases.items()}
        for item, label, confidence in final_labels(result, name):
            fields[item][_LABEL + name] = _in_words(label, shown)
            fields[item][_CONFIDENCE + name] = round(confidence, 3)
    return dict(fields)


def field_names(result: RunResult) -> list[str]:
    return [prefix + name for name in result.questions for prefix in DATA_PREFIXES]


def _theirs(data: Json) -> Json:
    """A task's data without our fields."""
    return {key: value for key, value in data.items() if not key.startswith(DATA_PREFIXES)}


def plan(target: Target, wanted: Mapping[int, Json | None]) -> list[Change]:
    outdated = [
        (task["id"], fields)
        for task in target.snapshot.tasks
        if task["id"] in wanted and not _has(task["data"], fields := wanted[task["id"]] or {})
    ]
    description = f"project {target.id}: the consensus columns of {counted(len(outdated), 'task')}"
    return [Change(description, partial(_write, target, outdated))] if outdated else []


def plan_removal(target: Target) -> list[Change]:
    changes = plan(target, dict.fromkeys(task["id"] for task in target.snapshot.tasks))
    # The table keeps showing a column that no task has, until the server takes stock again.
    reset = partial(target.client.call, "POST", f"projects/{target.id}/summary/reset/")
    return changes and [*changes, Change(f"project {target.id}: those columns' headings", reset)]


def _has(data: Json, fields: Json) -> bool:
    return data.keys() - _theirs(data).keys() == fields.keys() and all(
        is_close(data[key], value) if key.startswith(_CONFIDENCE) else data[key] == value
        for key, value in fields.items()
    )


def _write(target: Target, outdated: list[tuple[int, Json]]) -> None:
    for number, fields in target.each("Writing columns", outdated):
        # A PATCH replaces the whole data, so it is merged with what is there at this moment.
        if task := read_task(target.client, target.snapshot.project, number):
            try:
                data = _theirs(task["data"]) | fields
                target.client.call("PATCH", f"tasks/{number}/", {"data": data})
            except Refused as error:
                if error.status != 404:
                    raise


def _in_words(label: Any, shown: Mapping[str, str]) -> Any:
    """A label as annotators know it. Regions are counted by class.

    >>> _in_words([["Animal", "dog"], ["Plant"]], {"dog": "Dog"})
    'Animal > Dog, Plant'
    """
    if isinstance(label, dict):
        return "; ".join(f"{name}: {_in_words(part, shown)}" for name, part in label.items())
    if not isinstance(label, list):
        return shown.get(label, label)
    if label and isinstance(label[0], dict):
        counts = Counter(_in_words(region.get("label", "region"), shown) for region in label)
        return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))
    paths = (part if isinstance(part, list) else [part] for part in label)
    return ", ".join(" > ".join(shown.get(name, name) for name in path) for path in paths) or "none"

"""Keeps the team's own tabs as they were, both beside what the hub adds and after it has gone."""

from collections.abc import Sequence
from functools import partial

from aggregation_hub import Change, quoted
from aggregation_hub_adapters.formats.label_studio import DATA_PREFIXES, MODEL_VERSION
from aggregation_hub_adapters.platforms.label_studio.client import Json
from aggregation_hub_adapters.platforms.label_studio.push import earlier, queue, tabs
from aggregation_hub_adapters.platforms.label_studio.push.target import Target

DEFAULT = "Default"
COLUMNS_SHOW = (
    "With `data_columns`, anyone can read the consensus in the table, which may sway their "
    "answers. The hub hides its columns in the first tab, but every user can show them."
)

_OUR_COLUMNS = tuple(f"tasks:data.{prefix}" for prefix in DATA_PREFIXES)
_OF_PREDICTIONS = ("filter:tasks:predictions_score", "filter:tasks:predictions_results")


def plan(target: Target, present: list[Json], fields: Sequence[str]) -> list[Change]:
    """Makes sure of a first tab that looks as the project did, and hides our data `fields`."""
    ours = [f"tasks:data.{field}" for field in fields]
    first = next((tab for tab in present if not queue.is_ours(tab)), None)
    if first is None and present:
        return []
    if ours and not (first and set(ours) <= set(_hidden(first).get("explore", ()))):
        target.context.warn(COLUMNS_SHOW)
    # Label Studio shows its usual tab only for as long as a project has no other.
    if first is None:
        description = f"project {target.id}: the tab {quoted(DEFAULT)}"
        return [Change(description, partial(_add_default, target, ours))]
    hidden = _hidden(first)
    if not hidden and _is_our_default(first, target):  # As version 1 made it, with every column.
        hidden = tabs.hiding_the_usual(target.client, target.id)
    if (hidden := _also_hiding(hidden, ours)) == _hidden(first):
        return []
    save = partial(tabs.save, target.client, first, first["data"] | {"hiddenColumns": hidden})
    return [Change(f"project {target.id}: the columns of the tab {_title(first)}", save)]


def plan_removal(target: Target, present: list[Json]) -> list[Change]:
    changes = []
    for tab in (tab for tab in present if not queue.is_ours(tab)):
        data = _without_the_hub(tab, target)
        if _is_our_default(tab, target) and not tabs.filters({"data": data}):
            remove = partial(target.client.delete, f"dm/views/{tab['id']}/")
            changes.append(Change(f"project {target.id}: the tab {_title(tab)}", remove))
        elif data != tab["data"]:
            description = f"project {target.id}: the hub's columns, from the tab {_title(tab)}"
            changes.append(Change(description, partial(tabs.save, target.client, tab, data)))
    return changes


def _without_the_hub(tab: Json, target: Target) -> Json:
    """A tab's data without what refers to our columns. Such a filter would match no task."""
    data = dict(tab["data"])
    models = {each["model_version"] for each in target.snapshot.models}
    gone = tuple(f"filter:{name}" for name in _OUR_COLUMNS)
    gone += _OF_PREDICTIONS if models == {MODEL_VERSION} else ()
    kept = [
        each
        for each in tabs.filters(tab)
        if not (each["filter"].startswith(gone) or queue.is_on_our_model(each))
    ]
    if kept != tabs.filters(tab):
        data["filters"] = data["filters"] | {"items": kept}
    if any(name.lstrip("-").startswith(_OUR_COLUMNS) for name in data.get("ordering") or ()):
        data["ordering"] = ["tasks:id"]  # The server ignores an empty list.
    hidden = {
        place: [name for name in names if not name.startswith(_OUR_COLUMNS)]
        for place, names in _hidden(tab).items()
    }
    if hidden != _hidden(tab):
        del data["hiddenColumns"]
        data |= {"hiddenColumns": hidden} if any(hidden.values()) else {}
    return data


def _hidden(tab: Json) -> Json:
    return tab["data"].get("hiddenColumns") or {}


def _also_hiding(hidden: Json, names: Sequence[str]) -> Json:
    if not names:
        return hidden
    return {place: list(dict.fromkeys([*hidden.get(place, ()), *names])) for place in tabs.PLACES}


def _title(tab: Json) -> str:
    return quoted(tab["data"].get("title", ""))


def _is_our_default(tab: Json, target: Target) -> bool:
    is_noted = tab["id"] == earlier.recall(target).get("default_tab")
    return bool(is_noted and tab["data"].get("title") == DEFAULT)


def _add_default(target: Target, ours: Sequence[str]) -> None:
    hidden = _also_hiding(tabs.hiding_the_usual(target.client, target.id), ours)
    earlier.note(
        target, default_tab=tabs.add(target.client, target.id, DEFAULT, hiddenColumns=hidden)
    )

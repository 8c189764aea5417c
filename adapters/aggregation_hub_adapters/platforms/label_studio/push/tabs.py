"""The tabs of a project's table of tasks, which the API calls views."""

from collections.abc import Sequence

from aggregation_hub_adapters.platforms.label_studio.client import Client, Json

PLACES = ("explore", "labeling")
"""A tab hides columns in two places: in the table, and in the list beside an open task."""


def read(client: Client, project: int) -> list[Json]:
    return list(client.get("dm/views/", project=project))


def filters(tab: Json) -> list[Json]:
    return list((tab["data"].get("filters") or {}).get("items") or ())


def add(client: Client, project: int, title: str, **layout: object) -> int:
    data = {"title": title, "type": "list", "target": "tasks", **layout}
    return int(client.call("POST", "dm/views/", {"project": project, "data": data})["id"])


def save(client: Client, tab: Json, data: Json) -> None:
    """Replaces a tab's data whole."""
    client.call("PATCH", f"dm/views/{tab['id']}/", {"project": tab["project"], "data": data})


def hiding_all_but(client: Client, project: int, shown: Sequence[str]) -> Json:
    """The `hiddenColumns` that leave the tasks' data and the `shown` columns."""
    hidden = [
        _name(column)
        for column in _columns(client, project)
        if column["id"] not in shown and column.get("parent") != "data"
    ]
    return dict.fromkeys(PLACES, hidden)


def hiding_the_usual(client: Client, project: int) -> Json:
    """The `hiddenColumns` of the tab that Label Studio shows in a project without any."""
    columns = _columns(client, project)
    return {
        place: [_name(each) for each in columns if not each["visibility_defaults"][place]]
        for place in PLACES
    }


def _columns(client: Client, project: int) -> list[Json]:
    columns = client.get("dm/columns/", project=project)["columns"]
    return [column for column in columns if "visibility_defaults" in column]


def _name(column: Json) -> str:
    return f"tasks:{'data.' if column.get('parent') == 'data' else ''}{column['id']}"

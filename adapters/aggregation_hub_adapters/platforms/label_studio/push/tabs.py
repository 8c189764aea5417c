"""The tabs of a project's table of tasks, which the API calls views."""

from collections.abc import Sequence

from aggregation_hub_adapters.platforms.label_studio.client import Client, Json


def read(client: Client, project: int) -> list[Json]:
    return list(client.get("dm/views/", project=project))


def filters(tab: Json) -> list[Json]:
    return list((tab["data"].get("filters") or {}).get("items") or ())


def add(
    client: Client, project: int, title: str, shown: Sequence[str] | None = None, **layout: object
) -> int:
    """Adds a tab with the tasks' data and the `shown` columns, or else the usual ones."""
    data = {"title": title, "type": "list", "target": "tasks", **layout}
    if shown is not None:
        hidden = [
            f"tasks:{column['id']}"
            for column in client.get("dm/columns/", project=project)["columns"]
            if column["id"] not in (*shown, "data") and column.get("parent") != "data"
        ]
        data["hiddenColumns"] = {"explore": hidden, "labeling": hidden}
    return int(client.call("POST", "dm/views/", {"project": project, "data": data})["id"])

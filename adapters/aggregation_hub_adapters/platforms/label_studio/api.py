"""Reads from Label Studio's API, with requests that return everything and change nothing."""

import json
from itertools import count
from typing import Any, NamedTuple

from aggregation_hub import Context, InputError, RunError, quoted
from aggregation_hub_adapters.platforms.label_studio.client import Client, Json, Refused

PAGE_SIZE = 1000
_MAX_OFFERED = 30

# `include` also filters the fields inside annotations, so theirs are listed beside the task's.
TASK_FIELDS = (
    "id,data,meta,overlap,is_labeled,total_annotations,created_at,updated_at,annotations,"
    "result,completed_by,updated_by,was_cancelled,last_action,ground_truth,lead_time,"
    "parent_prediction,prediction"
)
_PREDICTION_FIELDS = ("id", "task", "model_version", "result", "score", "created_at")


class Totals(NamedTuple):
    """What the counters of a project's tasks add up to, and when a task last changed."""

    tasks: int
    annotations: int
    predictions: int
    last_change: str | None


def list_projects(client: Client) -> list[Json]:
    """The id, title and description of every project."""
    projects: list[Json] = []
    for number in count(1):
        page = client.get("projects/", include="id,title,description", page=number, page_size=100)
        projects += page["results"]
        if not page["next"]:
            break
    return sorted(projects, key=lambda project: project["id"])


def read_project(client: Client, number: int) -> Json:
    """A project's settings."""
    try:
        return dict(client.get(f"projects/{number}/"))
    except Refused as error:
        if error.status != 404:
            raise
    raise InputError(f"{client.url} has no project {number}. {offer(list_projects(client))}")


def offer(projects: list[Json]) -> str:
    """A sentence that lists projects to choose from."""
    named = [f"{project['id']} {quoted(project['title'] or '')}" for project in projects]
    if not named:
        return "This token sees no projects at all."
    ending = ", ..." if len(named) > _MAX_OFFERED else "."
    return f"Choose from: {', '.join(named[:_MAX_OFFERED])}{ending}"


def read_totals(client: Client, project: Json) -> Totals:
    page = _page(client, project, [], "-tasks:updated_at", page_size=1)
    last_change = page["tasks"][0]["updated_at"] if page["tasks"] else None
    return Totals(page["total"], page["total_annotations"], page["total_predictions"], last_change)


def read_tasks(
    client: Client, project: Json, context: Context, *, changed_after: str | None = None
) -> list[Json]:
    """A project's tasks with their annotations, in order of id.

    It pages by id, since a task that is deleted meanwhile makes page numbers miss another.
    """
    changed = [_filter("updated_at", "greater", changed_after, "Datetime")] if changed_after else []
    tasks: list[Json] = []
    while True:
        filters = [_filter("id", "greater", tasks[-1]["id"] if tasks else 0), *changed]
        page = _page(client, project, filters, "tasks:id", page_size=PAGE_SIZE, fields="all")
        if not _is_whole(page):
            raise RunError(
                f"{client.url} sent an incomplete page of project {project['id']}. "
                "Run again. If it persists, check any proxy in front of Label Studio."
            )
        total = len(tasks) + page["total"]
        tasks += map(_without_unused_copies, page["tasks"])
        if total:
            context.progress(f"Reading project {project['id']}", len(tasks), total)
        if len(tasks) >= total:
            return tasks


def read_task(client: Client, project: Json, number: int) -> Json | None:
    """One task's stored data, if it still exists. Its own endpoint would rewrite storage URLs."""
    page = _page(client, project, [_filter("id", "equal", number)], "tasks:id", page_size=1)
    return next(iter(page["tasks"]), None)


def read_predictions(client: Client, number: int) -> list[Json]:
    listed = sorted(client.get("predictions/", project=number), key=lambda each: each["id"])
    return [{field: each[field] for field in _PREDICTION_FIELDS} for each in listed]


def read_models(client: Client, number: int) -> list[Json]:
    """Each model's count of predictions and its latest one. Only these show a bulk import."""
    return list(client.get(f"projects/{number}/model-versions/", extended=True)["static"])


def _page(client: Client, project: Json, filters: list[Json], order: str, **more: Any) -> Json:
    if project.get("evaluate_predictions_automatically"):
        more["review"] = True  # Or else listing tasks has the project's ML backend predict them.
    query = json.dumps({"filters": {"conjunction": "and", "items": filters}, "ordering": [order]})
    page = client.get(
        "tasks/",
        project=project["id"],
        query=query,
        include=TASK_FIELDS,
        resolve_uri=False,
        **more,
    )
    return dict(page)


def _filter(field: str, operator: str, value: object, type: str = "Number") -> Json:
    return {"filter": f"filter:tasks:{field}", "operator": operator, "type": type, "value": value}


def _without_unused_copies(task: Json) -> Json:
    """Every annotation holds a copy of a prediction, which matters only if it started from it."""
    for annotation in task["annotations"]:
        if not annotation.get("parent_prediction"):
            annotation.pop("prediction", None)
    return task


def _is_whole(page: Json) -> bool:
    return bool(page["tasks"] or not page["total"]) and all(
        "annotations" in task and all("result" in each for each in task["annotations"])
        for task in page["tasks"]
    )

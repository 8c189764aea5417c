"""The tab "Needs review", which lists exactly the tasks that need a reviewer.

Its filter names one annotation of each task, since no filter takes a list of tasks. So one request
changes the whole queue, and nothing is written into the tasks' data.
"""

from collections.abc import Mapping
from functools import partial

from aggregation_hub import Change, counted, quoted
from aggregation_hub_adapters.formats.label_studio import MODEL_VERSION
from aggregation_hub_adapters.platforms.label_studio.client import Json
from aggregation_hub_adapters.platforms.label_studio.push import tabs
from aggregation_hub_adapters.platforms.label_studio.push.target import Target

TITLE = "Needs review"
MOST_TASKS = 10_000
"""Each is a parameter of the server's query, of which SQLite takes about 32,000."""

_MARK = "aggregation-hub:2:review"
"""Starts the filter's value. The server ignores a word, and a browser drops a key of our own."""
_BY_SCORE = "filter:tasks:predictions_score"
_BY_MODEL = "filter:tasks:predictions_model_versions"


def plan(target: Target, present: list[Json], doubts: Mapping[int, float]) -> list[Change]:
    listed = _annotations_to_list(target, doubts)
    wanted = {
        "filter": "filter:tasks:annotations_ids",
        "operator": "contains",
        "type": "String",
        "value": " ".join([_MARK, *map(str, listed)]),
    }

    def describe(title: str) -> str:
        return f"project {target.id}: the tab {quoted(title)}, with {counted(len(listed), 'task')}"

    if not (ours := list(filter(is_ours, present))):
        return [Change(describe(TITLE), partial(_add, target, wanted))]
    changes = []
    for tab in ours:
        if (own := _own_filters(tab)) != [wanted]:
            # The team's changes to the title, the columns, the order and other filters all stay.
            items = [wanted, *(each for each in tabs.filters(tab) if each not in own)]
            data = tab["data"] | {"filters": {"conjunction": "and", "items": items}}
            save = partial(tabs.save, target.client, tab, data)
            changes.append(Change(describe(data.get("title", "")), save))
    return changes


def plan_removal(target: Target, present: list[Json]) -> list[Change]:
    return [
        Change(
            f"project {target.id}: the tab {quoted(tab['data'].get('title', ''))}",
            partial(target.client.delete, f"dm/views/{tab['id']}/"),
        )
        for tab in filter(is_ours, present)
    ]


def is_ours(tab: Json) -> bool:
    return bool(_own_filters(tab))


def is_on_our_model(condition: Json) -> bool:
    """Whether a filter lets through only the tasks that have a consensus."""
    facts = condition["filter"], condition["operator"], condition["value"]
    return facts == (_BY_MODEL, "contains", [MODEL_VERSION])


def _own_filters(tab: Json) -> list[Json]:
    filters = tabs.filters(tab)
    if marked := [each for each in filters if str(each["value"]).startswith(_MARK)]:
        return marked
    # Version 1 listed the tasks of our model under a fixed score.
    model = list(filter(is_on_our_model, filters))
    score = [each for each in filters if (each["filter"], each["operator"]) == (_BY_SCORE, "less")]
    return model + score if model and (score or tab["data"].get("title") == TITLE) else []


def _annotations_to_list(target: Target, doubts: Mapping[int, float]) -> list[int]:
    oldest = {
        task["id"]: min(each["id"] for each in task["annotations"])
        for task in target.snapshot.tasks
        if task["id"] in doubts and task["annotations"]
    }
    listed = sorted(oldest, key=lambda task: -doubts[task])[:MOST_TASKS]
    if len(listed) < len(doubts):
        target.context.warn(
            f"The tab {quoted(TITLE)} lacks {counted(len(doubts) - len(listed), 'task')} of "
            f"review.csv. It can list only tasks with an annotation, and {MOST_TASKS:,} at a time."
        )
    return sorted(oldest[task] for task in listed)


def _add(target: Target, wanted: Json) -> None:
    shown = ("id", "total_annotations", "annotators", "predictions_score")
    tabs.add(
        target.client,
        target.id,
        TITLE,
        hiddenColumns=tabs.hiding_all_but(target.client, target.id, shown),
        filters={"conjunction": "and", "items": [wanted]},
        ordering=["tasks:predictions_score"],
    )

"""Reads a whole project, asking the server only for what has changed since the last time."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from aggregation_hub import Context
from aggregation_hub_adapters.formats.label_studio import Config, parse_config
from aggregation_hub_adapters.platforms.label_studio import api, state
from aggregation_hub_adapters.platforms.label_studio.client import Client, Json

SETTINGS_THAT_CHANGE_TASKS = (
    "created_at",
    "label_config",
    "maximum_annotations",
    "overlap_cohort_percentage",
    "skip_queue",
)
"""A change to one of these changes tasks, but not their `updated_at`."""

WHOLE_COHORT = 100
"""The `overlap_cohort_percentage` at which every task has the project's overlap."""

_SLOWEST_COMMIT = timedelta(seconds=10)
"""How long after its `updated_at` a change may first become visible."""
_SECONDS_BETWEEN_FULL_PULLS = 24 * 60 * 60
"""A few of the server's bulk actions leave `updated_at` alone, and only a full pull sees them."""


@dataclass(frozen=True)
class Snapshot:
    """A project, as the API gives it."""

    url: str
    project: Json
    tasks: list[Json]
    """With their annotations, in order of id."""
    predictions: list[Json]
    """Of every model, in order of id."""
    models: list[Json]
    counted_predictions: int
    """What the tasks' own counters add up to."""
    complete_until: str | None
    """Every change up to this time of the server's is in `tasks`."""
    pulled_in_full_at: float
    task_fields: str = ""
    """What was asked for of each task. An earlier release asked for less."""

    @property
    def id(self) -> int:
        return int(self.project["id"])

    @property
    def config(self) -> Config:
        return config_of(self.project).for_tasks(task["data"] for task in self.tasks)


def config_of(project: Json) -> Config:
    return parse_config(project["label_config"] or "<View/>", f"project {project['id']}")


def pull(client: Client, number: int, context: Context, known: Snapshot | None = None) -> Snapshot:
    """The project as it is now. This returns all of it or raises: there is no partial pull."""
    project = api.read_project(client, number)
    known = _if_still_usable(known or _recall(number, context), client, project)
    totals = api.read_totals(client, project)
    complete_until = _complete_until(totals.last_change, client.date)
    if known and (tasks := _updated(client, project, known, totals, context)):
        pulled_in_full_at = known.pulled_in_full_at
    else:
        pulled_in_full_at, tasks = time.time(), api.read_tasks(client, project, context)
    models = api.read_models(client, number)
    # Writing a single prediction moves its task's `updated_at`.
    if known and (known.tasks, known.models) == (tasks, models):
        predictions = known.predictions
    else:
        predictions = api.read_predictions(client, number)
    snapshot = Snapshot(
        url=client.url,
        project=project,
        tasks=tasks,
        predictions=predictions,
        models=models,
        counted_predictions=totals.predictions,
        complete_until=complete_until,
        pulled_in_full_at=pulled_in_full_at,
        task_fields=api.TASK_FIELDS,
    )
    if snapshot != known:
        state.keep(f"project-{number}", vars(snapshot), context)
    state.keep(f"models-{number}", {"models": models}, context)
    return snapshot


def models_at_last_pull(number: int, context: Context) -> list[Json] | None:
    """`Snapshot.models`, without the cost of loading the snapshot."""
    return (state.recall(f"models-{number}", context) or {}).get("models")


def _recall(number: int, context: Context) -> Snapshot | None:
    kept = state.recall(f"project-{number}", context)
    return Snapshot(**kept) if kept else None


def _if_still_usable(known: Snapshot | None, client: Client, project: Json) -> Snapshot | None:
    """The earlier snapshot if reading only the changes since then is safe, or else None."""
    usable = (
        known is not None
        and (known.url, known.task_fields) == (client.url, api.TASK_FIELDS)
        and known.complete_until is not None
        and 0 <= time.time() - known.pulled_in_full_at < _SECONDS_BETWEEN_FULL_PULLS
        and all(known.project[key] == project[key] for key in SETTINGS_THAT_CHANGE_TASKS)
        and not _may_have_a_new_cohort(known, project)
    )
    return known if usable else None


def _may_have_a_new_cohort(known: Snapshot, project: Json) -> bool:
    """Where only some tasks get several annotations, adding or deleting tasks picks them anew."""
    is_partial = project["overlap_cohort_percentage"] < WHOLE_COHORT
    return bool(is_partial and project["task_number"] != known.project["task_number"])


def _updated(
    client: Client, project: Json, known: Snapshot, totals: api.Totals, context: Context
) -> list[Json] | None:
    """The known tasks with the latest changes, or None if the totals say that there are others."""
    changed = api.read_tasks(client, project, context, changed_after=known.complete_until)
    by_id = {task["id"]: task for task in (*known.tasks, *changed)}
    tasks = [by_id[number] for number in sorted(by_id)]
    if _add_up(tasks, totals, project):
        return tasks
    # Someone may have been annotating meanwhile.
    totals, project = api.read_totals(client, project), api.read_project(client, project["id"])
    return tasks if _add_up(tasks, totals, project) else None


def _add_up(tasks: list[Json], totals: api.Totals, project: Json) -> bool:
    """Whether the server counts as many tasks, annotations and finished tasks as these have."""
    sums = [sum(task[key] for task in tasks) for key in ("total_annotations", "is_labeled")]
    counts = [totals.tasks, totals.annotations, project["finished_task_number"]]
    return [len(tasks), *sums] == counts


def _complete_until(last_change: str | None, server_date: str | None) -> str | None:
    """The time up to which every change is visible, by the server's clock and never by ours."""
    if last_change is None or server_date is None:
        return None
    settled = parsedate_to_datetime(server_date) - _SLOWEST_COMMIT
    until = min(settled, datetime.fromisoformat(last_change))
    # The server answers 500 to any other spelling of a time.
    return until.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")

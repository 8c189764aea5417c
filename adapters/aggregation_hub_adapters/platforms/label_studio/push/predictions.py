"""Keeps exactly one prediction of ours on each task that has a consensus."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

from aggregation_hub import Change, RunError, counted
from aggregation_hub_adapters.formats.label_studio import MODEL_VERSION, Prediction
from aggregation_hub_adapters.platforms.label_studio.api import read_project
from aggregation_hub_adapters.platforms.label_studio.client import Json, Refused, Unanswered
from aggregation_hub_adapters.platforms.label_studio.pull import Snapshot, pull
from aggregation_hub_adapters.platforms.label_studio.push.target import Target, is_close

Wanted: TypeAlias = Mapping[int, Prediction | None]
"""By task: its consensus, or None if it was read and has none. Other tasks are left as they are."""

_BATCH = 10_000
_SHARE_WORTH_AN_IMPORT = 0.02
"""Every import recounts the whole project, so a few predictions are quicker one by one."""


@dataclass
class _Difference:
    missing: list[Json] = field(default_factory=list)
    changed: list[tuple[int, Json]] = field(default_factory=list)
    surplus: list[int] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.missing or self.changed or self.surplus)


def plan(target: Target, wanted: Wanted) -> list[Change]:
    if difference := _difference(target.snapshot, wanted):
        description = target.describe(
            "prediction",
            added=len(difference.missing),
            updated=len(difference.changed),
            removed=len(difference.surplus),
        )
        return [Change(description, partial(_reconcile, target, wanted))]
    if _is_miscounted(target.snapshot):
        return [Change(f"project {target.id}: predictions recounted", partial(_import, target, []))]
    return []


def plan_removal(target: Target) -> list[Change]:
    if not (ours := sum(map(len, _ours(target.snapshot).values()))):
        return []
    description = f'project {target.id}: {counted(ours, "prediction")} by "{MODEL_VERSION}"'
    return [Change(description, partial(_remove, target))]


def _ours(snapshot: Snapshot) -> dict[int, list[Json]]:
    by_task = defaultdict(list)
    for prediction in snapshot.predictions:
        if prediction["model_version"] == MODEL_VERSION:
            by_task[prediction["task"]].append(prediction)
    return by_task


def _difference(snapshot: Snapshot, wanted: Wanted) -> _Difference:
    difference, ours = _Difference(), _ours(snapshot)
    for task in (task["id"] for task in snapshot.tasks if task["id"] in wanted):
        consensus, present = wanted[task], ours.get(task, [])
        if consensus is None:
            difference.surplus += [each["id"] for each in present]
        elif not present:
            difference.missing.append({"task": task, "model_version": MODEL_VERSION, **consensus})
        else:
            # The oldest stays, since annotations may point to it as what they started from.
            oldest, *copies = present
            difference.surplus += [each["id"] for each in copies]
            same = oldest["result"] == consensus["result"]
            if not (same and is_close(oldest["score"], consensus["score"])):
                # A server that validates predictions finds their project through `task`.
                difference.changed.append((oldest["id"], {"task": task, **consensus}))
    return difference


def _reconcile(target: Target, wanted: Wanted) -> None:
    """Writes what differs and reads the project again, until nothing differs.

    No reply is proof: a write that timed out may have landed, and an import that succeeded may
    have dropped rows.
    """
    failure: RunError | None = None
    snapshot, refusals, in_bulk = target.snapshot, 0, target.snapshot.config.is_importable
    difference = _difference(snapshot, wanted)
    for pause in target.client.pauses:
        try:
            if in_bulk and len(difference.missing) > _SHARE_WORTH_AN_IMPORT * len(snapshot.tasks):
                in_bulk = _import_all(target, difference.missing)
                difference.missing = []
            _write_singly(target, difference)
        except Refused as error:
            # One refusal may mean a task that was deleted meanwhile. Two mean rows or their size.
            failure, refusals = error, refusals + 1
            in_bulk = in_bulk and refusals < 2
        except Unanswered as error:
            failure = error
            time.sleep(pause)
        snapshot = pull(target.client, target.id, target.context, snapshot)
        if not (difference := _difference(snapshot, wanted)):
            if _is_miscounted(snapshot):
                _import(target, [])
            return
    wrong = len(difference.missing) + len(difference.changed) + len(difference.surplus)
    cause = failure or "Is another spec writing to it?"
    raise RunError(f"{counted(wrong, 'prediction')} of project {target.id} stayed wrong. {cause}")


def _import_all(target: Target, rows: list[Json]) -> bool:
    """Imports in batches, and says whether every row was created. A 201 does not prove it."""
    target.context.progress(f"Importing predictions into project {target.id}", 0, len(rows))
    created = 0
    for start in range(0, len(rows), _BATCH):
        created += _import(target, rows[start : start + _BATCH])
        target.context.progress(
            f"Importing predictions into project {target.id}", created, len(rows)
        )
    if created < len(rows):
        target.context.warn(
            f"Label Studio dropped {counted(len(rows) - created, 'prediction')} from an import "
            f"into project {target.id}, so the hub sent each alone. The server's log says why."
        )
    return created == len(rows)


def _import(target: Target, rows: list[Json]) -> int:
    """Imports rows and returns how many were created. Even none makes the server recount."""
    path = f"projects/{target.id}/import/predictions"
    return int(target.client.call("POST", path, rows)["created"])


def _write_singly(target: Target, difference: _Difference) -> None:
    """Sends a request for each difference. A refusal is raised only after the rest are sent."""
    send = target.client.call
    writes = [
        *(partial(send, "POST", "predictions/", row) for row in difference.missing),
        *(partial(send, "PATCH", f"predictions/{n}/", new) for n, new in difference.changed),
        *(partial(send, "DELETE", f"predictions/{n}/") for n in difference.surplus),
    ]
    refusal = None
    for write in target.each("Writing predictions", writes):
        try:
            write()
        except Refused as error:
            refusal = error
    if refusal:
        raise refusal


def _is_miscounted(snapshot: Snapshot) -> bool:
    """Whether the tasks' counters are off, as after a server is stopped during an import."""
    return snapshot.counted_predictions != len(snapshot.predictions)


def _remove(target: Target) -> None:
    client, path = target.client, f"projects/{target.id}/"
    active = read_project(client, target.id)["model_version"]
    client.delete(f"{path}model-versions/", {"model_version": MODEL_VERSION})
    # Deleting any model's predictions also disconnects the project's live ML backend.
    if active and active not in (MODEL_VERSION, read_project(client, target.id)["model_version"]):
        client.call("PATCH", path, {"model_version": active})
    _import(target, [])

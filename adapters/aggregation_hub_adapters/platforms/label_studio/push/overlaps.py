"""Steers the label stream, through each task's overlap and whether it counts as finished.

A task that the hub has opened or closed has a note in its `meta` that says what its own overlap is.
One request writes both, so neither a killed run nor a lost state folder can leave a task stuck.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from aggregation_hub import Change, counted
from aggregation_hub_adapters.platforms.label_studio.client import Json, Refused
from aggregation_hub_adapters.platforms.label_studio.pull import WHOLE_COHORT, Snapshot
from aggregation_hub_adapters.platforms.label_studio.push.needs import Need
from aggregation_hub_adapters.platforms.label_studio.push.target import Target

EVERYONE = 1000
"""An overlap that no team fills."""

_NOTE = "aggregation_hub"
_NOTE_VERSION = 1
_VERBS = {
    Need.ONE_MORE: "opened for one more answer",
    Need.NOTHING: "closed",
    Need.EVERYONE: "opened to everyone",
    None: "set back to the project's overlap",
}


class Route(NamedTuple):
    """How a task should be."""

    task: Json
    need: Need | None
    overlap: int
    is_labeled: bool
    note: Json | None

    @property
    def is_in_place(self) -> bool:
        now = self.task["overlap"], self.task["is_labeled"], _note(self.task)
        return now == (self.overlap, self.is_labeled, self.note)


def routes(snapshot: Snapshot, needs: Mapping[int, Need], bot: int | None = None) -> list[Route]:
    """A route for each task that has a need, or that the hub has to put back.

    The annotations of `bot` are not counted, since they are removed from any task that is open.
    """
    settings = _settings(snapshot.project)
    was_missed = _missed_a_raise(snapshot)
    found = []
    for task in snapshot.tasks:
        own = _own_overlap(task, settings, was_missed=was_missed)
        need = needs.get(task["id"])
        if need is None and own == task["overlap"] and not _note(task):
            continue
        places, people = _taken(task, snapshot.project["skip_queue"], bot)
        if need is Need.EVERYONE:
            overlap, is_labeled = EVERYONE, False
        elif need is Need.ONE_MORE:
            overlap, is_labeled = max(own, places + 1), False
        elif need is Need.NOTHING:
            overlap, is_labeled = max(min(task["overlap"], people), 1), True
        else:
            overlap, is_labeled = own, people >= own
        note = {"version": _NOTE_VERSION, "own": own, "given": overlap, **settings}
        is_its_own = (overlap, is_labeled) == (own, people >= own)
        found.append(Route(task, need, overlap, is_labeled, None if is_its_own else note))
    return found


def plan(target: Target, wanted: Sequence[Route]) -> list[Change]:
    settings = _settings(target.snapshot.project)
    if changed := sum(_is_outdated(task, settings) for task in target.snapshot.tasks):
        target.context.warn(
            f"Someone has changed the overlap of project {target.id}, which affects "
            f"{counted(changed, 'task')} that the hub had routed. It goes by the new overlap."
        )
    # Outdated notes go last, since only they tell the next run what an interrupted one missed.
    due = [route for route in wanted if not route.is_in_place]
    due.sort(key=lambda route: _is_outdated(route.task, settings))
    if not due:
        return []
    counts = Counter(route.need for route in due)
    description = target.describe("task", **{verb: counts[need] for need, verb in _VERBS.items()})
    return [Change(description, partial(_write, target, due))]


def plan_removal(target: Target, bot: int | None) -> list[Change]:
    return plan(target, routes(target.snapshot, {}, bot))


def _settings(project: Json) -> Json:
    return {
        "maximum": project["maximum_annotations"],
        "cohort": project["overlap_cohort_percentage"],
    }


def _note(task: Json) -> Json | None:
    return (task.get("meta") or {}).get(_NOTE)


def _is_outdated(task: Json, settings: Json) -> bool:
    """Whether the project had other settings when the hub routed this task."""
    note = _note(task)
    return note is not None and any(note[key] != value for key, value in settings.items())


def _own_overlap(task: Json, settings: Json, *, was_missed: bool) -> int:
    """The overlap that a task would have now, had the hub never touched the project."""
    if (note := _note(task)) is None:
        return int(settings["maximum"] if was_missed and task["overlap"] == 1 else task["overlap"])
    if not _is_outdated(task, settings):
        return int(note["own"] if task["overlap"] == note["given"] else task["overlap"])
    if settings["cohort"] == WHOLE_COHORT or settings["maximum"] == 1:
        return int(settings["maximum"])
    if settings["cohort"] == note["cohort"]:
        return int(settings["maximum"] if note["own"] > 1 else 1)
    return int(task["overlap"])  # The server has drawn a new cohort.


def _missed_a_raise(snapshot: Snapshot) -> bool:
    """Whether the project's overlap was raised from 1 while the hub had tasks above that.

    The server then takes those for a cohort, and leaves every other task at 1.
    """
    settings = _settings(snapshot.project)
    was_one = any(note["maximum"] == 1 for note in map(_note, snapshot.tasks) if note)
    return bool(was_one and settings["maximum"] > 1 and settings["cohort"] == WHOLE_COHORT)


def _taken(task: Json, skip_queue: str, bot: int | None) -> tuple[int, int]:
    """How many of a task's places are taken, and how many people count toward finishing it.

    The stream offers a task by the first number, and the server finishes it by the second.
    """
    annotations = [each for each in task["annotations"] if not bot or each["completed_by"] != bot]
    answers = [each for each in annotations if not each["was_cancelled"]]
    take_a_place = answers if skip_queue == "REQUEUE_FOR_OTHERS" else annotations
    finish = annotations if skip_queue == "IGNORE_SKIPPED" else answers
    places = sum(not each["ground_truth"] for each in take_a_place)
    return places, len({each["completed_by"] for each in finish})


def _write(target: Target, due: Sequence[Route]) -> None:
    for route in target.each("Routing tasks", due):
        meta = {key: value for key, value in (route.task["meta"] or {}).items() if key != _NOTE}
        meta |= {_NOTE: route.note} if route.note else {}
        # The server does not work out `is_labeled` from a new overlap.
        body = {"overlap": route.overlap, "is_labeled": route.is_labeled, "meta": meta}
        try:
            target.client.call("PATCH", f"tasks/{route.task['id']}/", body)
        except Refused as error:
            if error.status != 404:
                raise

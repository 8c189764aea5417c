"""The consensus as an annotation by a user of our own, for tools that read only annotations."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from aggregation_hub import Change, counted
from aggregation_hub_adapters.formats.label_studio import BOT_EMAIL, bot_annotation_id, is_corrected
from aggregation_hub_adapters.platforms.label_studio.client import Client, Json, Refused
from aggregation_hub_adapters.platforms.label_studio.push.predictions import Wanted
from aggregation_hub_adapters.platforms.label_studio.push.target import Target

_GONE_OR_THERE_ALREADY = (404, 409)


def plan(
    target: Target, wanted: Wanted, bot: int | None, overlaps: Mapping[int, int]
) -> list[Change]:
    """`bot` is the bot's user, if it exists, and `overlaps` those that this run gives to tasks."""
    missing, updates, removals = [], [], []
    for task in (task for task in target.snapshot.tasks if task["id"] in wanted):
        ours = [each for each in task["annotations"] if bot and each["completed_by"] == bot]
        if any(map(_is_adopted, ours)):
            continue
        is_finished = _count_people(task, bot) >= overlaps.get(task["id"], task["overlap"])
        # Until people have filled the overlap, the bot would take the place of one.
        if consensus := wanted[task["id"]] if is_finished else None:
            result = {"result": consensus["result"]}
            if not ours:
                missing.append((task["id"], result))
            elif (kept := ours.pop(0))["result"] != consensus["result"]:
                path = f"annotations/{kept['id']}/"
                updates.append(partial(target.client.call, "PATCH", path, result))
        removals += [partial(target.client.delete, f"annotations/{each['id']}/") for each in ours]
    if not (missing or updates or removals):
        return []
    description = target.describe(
        "bot annotation", added=len(missing), updated=len(updates), removed=len(removals)
    )
    return [Change(description, partial(_write, target, missing, [*updates, *removals]))]


def plan_removal(target: Target, bot: int | None) -> list[Change]:
    annotations = (each for task in target.snapshot.tasks for each in task["annotations"])
    ours = [each for each in annotations if bot and each["completed_by"] == bot]
    if adopted := sum(map(_is_adopted, ours)):
        target.context.warn(
            f"Left {counted(adopted, 'bot annotation')} in project {target.id} that a person has "
            "edited or marked as ground truth."
        )
    removals = [
        partial(target.client.delete, f"annotations/{each['id']}/")
        for each in ours
        if not _is_adopted(each)
    ]
    description = f"project {target.id}: {counted(len(removals), 'annotation')} by {BOT_EMAIL}"
    return [Change(description, partial(_write, target, [], removals))] if removals else []


def find(client: Client) -> int | None:
    """The id of the bot's user, if it has been made."""
    return next((user["id"] for user in client.get("users/") if user["email"] == BOT_EMAIL), None)


def _count_people(task: Json, bot: int | None) -> int:
    people = {each["completed_by"] for each in task["annotations"] if not each["was_cancelled"]}
    return len(people - {bot})


def _is_adopted(annotation: Json) -> bool:
    """Whether a person has edited the bot's annotation, or made it gold."""
    return bool(is_corrected(annotation) or annotation["ground_truth"])


def _write(
    target: Target, missing: list[tuple[int, Json]], writes: Sequence[Callable[[], object]]
) -> None:
    client, writes = target.client, list(writes)
    if missing:
        user = {"email": BOT_EMAIL, "username": "aggregation-hub", "first_name": "Consensus"}
        bot = find(client) or client.call("POST", "users/", user)["id"]
        for task, result in missing:
            annotation = result | {"completed_by": bot, "unique_id": bot_annotation_id(task)}
            writes.append(partial(client.call, "POST", f"tasks/{task}/annotations/", annotation))
    for write in target.each("Writing bot annotations", writes):
        try:
            write()
        except Refused as error:
            if error.status not in _GONE_OR_THERE_ALREADY:
                raise

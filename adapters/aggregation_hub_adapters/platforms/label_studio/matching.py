"""Finds the task that holds each item, and refuses a project that is about something else."""

from collections.abc import Mapping

from aggregation_hub import Dataset, InputError, quoted
from aggregation_hub_adapters.formats.uploads import without_upload_prefix
from aggregation_hub_adapters.platforms.label_studio.pull import Snapshot


def items_by_task(snapshot: Snapshot, dataset: Dataset, join_on: str | None) -> dict[int, str]:
    """The item of each task that the source read. No other task is written to."""
    if not any(each.question in snapshot.config.controls for each in dataset.questions):
        question = quoted(dataset.questions[0].question)
        raise InputError(
            f"project {snapshot.id} has no control named {question} to hold the consensus. "
            "Give it one, or choose another `project`."
        )
    read = set(dataset.origins.index).union(*(each.item_ids for each in dataset.questions))
    keys = (
        (task["id"], task["data"].get(join_on) if join_on else task["id"])
        for task in snapshot.tasks
    )
    named = ((n, without_upload_prefix(str(key).strip())) for n, key in keys if key is not None)
    items = {number: item for number, item in named if item in read}
    if snapshot.tasks and not items:
        raise InputError(
            f"no task of project {snapshot.id} has an item's id, such as {quoted(min(read))}, "
            f"as its {join_on or 'id'}. Set `join_on` to the data field that they share."
        )
    if not join_on and _show_other_data(snapshot, items, dataset):
        raise InputError(
            f"the tasks of project {snapshot.id} have the items' ids, but show other data. "
            "Check `project`, or set `join_on` to the data field that they share."
        )
    return items


def _show_other_data(snapshot: Snapshot, items: Mapping[int, str], dataset: Dataset) -> bool:
    """Whether most tasks show other text than the items with their ids.

    Ids from another server can coincide. A few differences prove nothing, as tasks get edited.
    """
    same = []
    for field in (field for field in snapshot.config.fields if field in dataset.items):
        read = dataset.items[field].to_dict()
        for task in snapshot.tasks:
            here, there = task["data"].get(field), read.get(items.get(task["id"]))
            if isinstance(here, str) and isinstance(there, str):
                same.append(_plain(here) == _plain(there))
    return sum(same) < len(same) / 2


def _plain(text: str) -> list[str]:
    return without_upload_prefix(text).split()

"""What the review loop wants of each task. A task holds all of its item's questions."""

from collections.abc import Mapping
from enum import Enum, auto

import pandas as pd

from aggregation_hub import RunResult
from aggregation_hub.provisional import DONE, TEXT_DTYPE, review_policy
from aggregation_hub_adapters.formats.label_studio import Config


class Need(Enum):
    """What a task needs of the label stream. One that is given none keeps its own overlap."""

    NOTHING = auto()
    ONE_MORE = auto()
    EVERYONE = auto()


def in_stream(result: RunResult, items: Mapping[int, str]) -> dict[int, Need]:
    """The tasks that are done, and those that need another answer."""
    statuses = _statuses(result)
    is_done = statuses.isin(DONE).groupby(level=0).all()
    # What the hub cannot aggregate still needs all the annotations that the project asks for.
    read = result.dataset.details
    done = set(is_done.index[is_done]) - (read.incomplete if isinstance(read, Config) else set())
    asking = {*statuses.index[statuses == "needs_answer"], *_unanswered(result, statuses)}
    needs = {task: Need.NOTHING for task, item in items.items() if item in done}
    # Of several tasks that were joined into one item, one is enough.
    first_task = {item: task for task, item in sorted(items.items(), reverse=True)}
    return needs | {task: Need.ONE_MORE for item, task in first_task.items() if item in asking}


def doubts(result: RunResult, items: Mapping[int, str]) -> dict[int, float]:
    """The tasks that need a reviewer, each with the doubt of its most doubtful question."""
    by_item = result.review.groupby("item")["doubt"].max().to_dict()
    return {task: by_item[item] for task, item in items.items() if item in by_item}


def sound_gold(result: RunResult, items: Mapping[int, str], listed: set[str]) -> list[int]:
    """The tasks with gold that the answers do not contradict. The `listed` may have no answers."""
    statuses = _statuses(result)
    gold = set(statuses.index[statuses == "gold"]) | listed.difference(statuses.index)
    return sorted(task for task, item in items.items() if item in gold)


def _statuses(result: RunResult) -> "pd.Series[str]":
    """Every question's statuses, by item."""
    return pd.concat([question.statuses for question in result.questions.values()])


def _unanswered(result: RunResult, statuses: "pd.Series[str]") -> "pd.Index[str]":
    """The items without a usable answer that someone is left to answer.

    They have no status. Blank annotations would otherwise close their tasks for good.
    """
    dataset = result.dataset
    assert dataset.roster is not None
    items: pd.Index[str] = pd.Index(dataset.origins.index, dtype=TEXT_DTYPE)
    items = items.difference(statuses.index)
    return items[dataset.roster.workers_left(items, review_policy(result)) > 0]

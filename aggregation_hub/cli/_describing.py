"""What was read, in words, for the commands that compute nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from aggregation_hub.wording import counted, quoted

if TYPE_CHECKING:
    from aggregation_hub.model import Annotations

_NAMED = 8
"""A list of workers or of labels names this many."""


def question_lines(annotations: "Annotations[Any]") -> list[str]:
    """A question's kind and size, its overlap, and its busiest workers."""
    overlap = annotations.answers_per_item
    answers = annotations.answers_per_worker.tolist()
    return [
        f'Question "{annotations.question}" ({annotations.kind}): '
        f"{counted(len(annotations), 'answer')} "
        f"by {counted(annotations.worker_count, 'worker')} "
        f"on {counted(annotations.item_count, 'item')}.",
        f"  Overlap: {overlap.mean():.1f} answers an item; {(overlap == 1).sum():,} with only one.",
        f"  Workers: {commonest(dict(zip(annotations.worker_ids, answers, strict=True)))}.",
    ]


def commonest(counts: Mapping[str, int]) -> str:
    """The names with the highest counts, each with its count."""
    named = [f"{quoted(name)} ({count:,})" for name, count in Counter(counts).most_common(_NAMED)]
    more = len(counts) - len(named)
    return ", ".join(named) + (f" and {more:,} more" if more else "")


def dropped_lines(dropped: Mapping[str, int], questions: Sequence["Annotations[Any]"]) -> list[str]:
    """On the rows that the source and the questions left out, if there are any."""
    from aggregation_hub.result.summary import without_a_vote

    every = sum((Counter(each.dropped) for each in questions), Counter(dropped))
    return list(without_a_vote(every))

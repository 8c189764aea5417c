"""What is news in a run, given what has been said before."""

import json
from collections.abc import Iterator, Set
from typing import NamedTuple

from aggregation_hub import RunResult, counted, quoted
from aggregation_hub.provisional import describe_requirement

_WORKERS_NAMED = 10
"""A message is read on a phone. The report has the rest."""

_EMPTY, _FAILING = "the queue is empty", "runs keep failing"


class News(NamedTuple):
    """A message, and the facts that are on record as said once it is sent."""

    text: str
    """Empty if a fact has ended, and that needs no message."""
    begun: Set[str] = frozenset()
    ended: Set[str] = frozenset()


def news_in(result: RunResult, said: Set[str]) -> Iterator[News]:
    yield from _requirements(result, said)
    yield from _flagged_workers(result, said)
    yield from _queue(result, said)


def news_of_failures(
    failures: int, enough: int, error: str | None, said: Set[str]
) -> Iterator[News]:
    if failures >= enough and _FAILING not in said:
        text = f"The last {counted(failures, 'run')} failed. The latest error: {error}"
        yield News(text, begun={_FAILING})
    elif not failures and _FAILING in said:
        yield News("Runs work again.", ended={_FAILING})


def _requirements(result: RunResult, said: Set[str]) -> Iterator[News]:
    for check in result.record["verdict"]["requirements"]:
        broken = json.dumps(["not met", check["measure"], check["question"]])
        if not check["met"] and broken not in said:
            yield News(describe_requirement(check), begun={broken})
        elif check["met"] and broken in said:
            yield News(describe_requirement(check), ended={broken})


def _flagged_workers(result: RunResult, said: Set[str]) -> Iterator[News]:
    """Each worker and flag is told of once, or one who hovers at a threshold would be every day."""
    flagged = result.workers[result.workers["status"] == "flagged"]
    reasons, facts = {}, set()
    for worker, flags, reason in flagged[["worker", "flags", "reason"]].to_numpy():
        if new := {json.dumps(["flagged", worker, flag]) for flag in flags.split(", ")} - said:
            reasons[worker] = reason
            facts |= new
    if reasons:
        lines = [f"{quoted(worker)}: {reason}" for worker, reason in reasons.items()]
        title = f"{counted(len(reasons), 'worker')} newly flagged:"
        more = [f"And {len(lines) - _WORKERS_NAMED:,} more."] if lines[_WORKERS_NAMED:] else []
        yield News("\n".join([title, *lines[:_WORKERS_NAMED], *more]), begun=facts)


def _queue(result: RunResult, said: Set[str]) -> Iterator[News]:
    progress = result.record["progress"]
    is_empty = not progress["needs_review"] and not progress["needs_answer"]
    if is_empty and _EMPTY not in said:
        labels = counted(sum(progress.values()), "label")
        yield News(f"The queue is empty. Done: all {labels}.", begun={_EMPTY})
    elif not is_empty and _EMPTY in said:
        yield News("", ended={_EMPTY})

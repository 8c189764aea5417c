"""The content of `run.json`, wherever the run took place."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from importlib.metadata import version
from typing import Any, NamedTuple

import pandas as pd

from aggregation_hub.model import Consensus
from aggregation_hub.plugins.roles import Plugin

VERSION = 1


class Counts(NamedTuple):
    items: int
    workers: int
    answers: int


def united(ids: Iterable["pd.Index[str]"]) -> "pd.Index[str]":
    """Each id of several questions or parts, once."""
    return reduce(lambda one, other: one.append(other).unique(), ids)


def run_record(
    *,
    name: str,
    source: str,
    counts: Counts,
    dropped: Mapping[str, int],
    questions: Mapping[str, Mapping[str, Any]],
    warnings: list[str],
) -> dict[str, Any]:
    """`dropped` has the rows that belong to none of `questions`, whose own are added to it."""
    all_dropped = sum((Counter(each["dropped"]) for each in questions.values()), Counter(dropped))
    return {
        "version": VERSION,
        "release": version("aggregation-hub"),
        "name": name,
        "source": source,
        "counts": counts._asdict(),
        "dropped": dict(all_dropped),
        "questions": questions,
        "warnings": warnings,
    }


def question_record(
    consensus: Consensus[Any],
    steps: Sequence[Plugin],
    *,
    counts: Counts,
    tied: int,
    dropped: Mapping[str, int],
) -> dict[str, Any]:
    """Reads nothing of `consensus` that differs by item, so that of any block will do."""
    return {
        "kind": consensus.values.kind,
        "counts": counts._asdict() | {"tied": tied},
        "dropped": dict(dropped),
        "chain": [{"use": step.name, "with": _options(step)} for step in steps],
        "converged": bool(consensus.converged),
        "notes": list(consensus.notes),
    }


def _options(step: Plugin) -> dict[str, Any]:
    return step.model_dump(
        mode="json", fallback=lambda option: getattr(option, "__name__", repr(option))
    )

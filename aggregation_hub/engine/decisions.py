"""Loads a spec's table of decisions, and makes the audited ones a random check."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from aggregation_hub.errors import InputError
from aggregation_hub.model import Annotations
from aggregation_hub.model.annotations import overruled
from aggregation_hub.model.review import ReviewPolicy
from aggregation_hub.plugins.roles import Source
from aggregation_hub.reading.decisions import DecisionTable
from aggregation_hub.remote import AnyPath
from aggregation_hub.spec import Spec

_FIRST_ROW = 2
"""Rows are counted as in a spreadsheet, where the header is the first."""
_NEARLY_ALL = 0.8
"""An audit that is this far along is representative, in whatever order it was done."""
_AS_SURE_AS_THE_REST = 0.25
"""In a random part of an audit, half of the items are as sure as the rest's median one."""


@runtime_checkable
class TableReader(Protocol):
    """What the source `files` offers the host, which knows no file format itself."""

    def read_table(self, path: AnyPath) -> pd.DataFrame: ...


def load_decisions(
    spec: Spec, questions: Sequence[str], warn: Callable[[str], None]
) -> DecisionTable | None:
    """The spec's table of decisions, if it has one."""
    given = spec.review.decisions
    if given is None:
        return None
    if isinstance(given, pd.DataFrame):
        table, place = given.set_axis(range(_FIRST_ROW, _FIRST_ROW + len(given))), "decisions"
    else:
        table, place = _read(given, spec, warn), str(given)
    return None if table.empty else DecisionTable.of(table, place, questions)


def _read(path: AnyPath, spec: Spec, warn: Callable[[str], None]) -> pd.DataFrame:
    if not path.exists():
        if not _may_come_later(path, spec):
            raise InputError(f"{path}: there is no such file of decisions. Check the path.")
        warn(f"There are no decisions yet: {path} does not exist.")
        return pd.DataFrame()
    reader = spec.registry.find("files", Source)  # type: ignore[type-abstract]
    assert isinstance(reader, TableReader)
    return reader.read_table(path)


def _may_come_later(path: AnyPath, spec: Spec) -> bool:
    """A spec file is written before the first review, and a run writes the queue itself."""
    folders = [option for sink in spec.sinks for _, option in sink if isinstance(option, AnyPath)]
    return spec.path is not None or (path.stem == "review" and path.parent in folders)


def with_audit_as_gold(
    annotations: Annotations[Any],
    policy: ReviewPolicy,
    confidence_by_item: Callable[[Annotations[Any]], "pd.Series[float]"],
) -> Annotations[Any]:
    """Moves the decisions on audited items to the gold, since they too are a random sample.

    Half an audit may not be one: a reviewer who works down the queue meets its hardest items
    first. Those then remain plain decisions until the audit is further along.
    """
    if not (decided := annotations.decided):
        return annotations
    is_audited = policy.are_audited(annotations.item_ids)
    checked = decided.take(is_audited[decided.items])
    pending = np.setdiff1d(np.flatnonzero(is_audited), annotations.known.items)
    if not len(checked):
        return annotations
    if len(checked) < _NEARLY_ALL * (len(checked) + len(pending)):
        confidence = confidence_by_item(replace(annotations, decided=None))
        confidence = confidence.reindex(annotations.item_ids)
        is_as_sure = confidence.iloc[checked.items] >= confidence.iloc[pending].median()
        if is_as_sure.mean() < _AS_SURE_AS_THE_REST:
            return annotations
    return replace(
        annotations,
        gold=overruled(annotations.gold, by=checked),
        decided=decided.take(~is_audited[decided.items]),
    )

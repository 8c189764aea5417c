"""Tells a question's answers what the spec knows of their items and workers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from aggregation_hub.errors import InputError, suggest
from aggregation_hub.model import Annotations
from aggregation_hub.model.content import Content
from aggregation_hub.reading.cells import as_text
from aggregation_hub.spec import Spec
from aggregation_hub.wording import quoted


def with_content_and_models(
    questions: Sequence[Annotations[Any]],
    items: pd.DataFrame,
    spec: Spec,
    warn: Callable[[str], None],
) -> list[Annotations[Any]]:
    """Each question with its items' content, and with the names of the workers that are models."""
    if not questions:
        return []
    described = [
        replace(
            annotations,
            content=_content(items, spec.content_for(annotations.question)),
            named_models=None if spec.cluster else spec.models,
        )
        for annotations in questions
    ]
    _warn_of_absent_models(described, spec.models, warn)
    return described


def _content(items: pd.DataFrame, field: str | None) -> Content | None:
    if field is None:
        return None
    fields = {str(column).casefold(): column for column in items}
    column = field if field in items else fields.get(field.casefold())
    if column is None:
        hint = suggest(field, map(str, items)) if fields else "Give their data with --items."
        raise InputError(f"the items have no field {quoted(field)} to take as content. {hint}")
    cells = as_text(items[column])
    return Content(str(column), cells[cells != ""])


def _warn_of_absent_models(
    questions: Sequence[Annotations[Any]], models: Sequence[str], warn: Callable[[str], None]
) -> None:
    if not models:
        return
    workers = {worker.lower(): worker for each in questions for worker in each.worker_ids}
    for name in models:
        if name.lower() not in workers:
            warn(f"The model {quoted(name)} has no answers. {suggest(name, workers.values())}")

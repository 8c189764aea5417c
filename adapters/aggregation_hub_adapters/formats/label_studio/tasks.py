"""From a project's tasks, old or new in shape, to tables with a row per annotation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeAlias

import pandas as pd

from aggregation_hub import InputError, quoted
from aggregation_hub.provisional import TEXT_DTYPE
from aggregation_hub_adapters.formats.label_studio.authorship import Authors, age
from aggregation_hub_adapters.formats.label_studio.codec import Config
from aggregation_hub_adapters.formats.label_studio.marks import DATA_PREFIXES, is_own_prediction
from aggregation_hub_adapters.formats.label_studio.results import ResultReader
from aggregation_hub_adapters.formats.uploads import without_upload_prefix

Task: TypeAlias = Mapping[str, Any]

_BATCH = 5_000
_COLUMNS = ("item", "worker", "seconds", "timestamp", "ground_truth", "model", "decision")


@dataclass(frozen=True)
class Project:
    """The tasks of one project or export. They are gone through once, so they may be a stream."""

    name: str
    """A project's id, or a file's name."""
    tasks: Iterable[Task]
    config: Config | None = None
    worker: str | None = None
    """Who made all of its annotations, whatever they say."""
    task_url: str | None = None
    """What comes before a task's id in a link to it."""


@dataclass
class TaskTables:
    """Gathers projects. Only a batch of tasks at a time is held as Python objects."""

    join_on: str | None
    emails: Mapping[int, str]
    alias: Mapping[str, str]
    with_predictions: bool
    data: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    """Each item's data, from the first of its tasks."""
    origins: list[tuple[str, str, Any, str | None]] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    unjoined_fields: set[str] = field(default_factory=set)
    """The data fields of tasks that lack the one to join on."""
    taken_over: list[str] = field(default_factory=list)
    """The item of each annotation that someone other than its author has changed."""
    incomplete: set[str] = field(default_factory=set)
    """The items with an annotation that holds something which cannot be aggregated."""

    def read(self, project: Project) -> tuple[pd.DataFrame, Config]:
        """A row per annotation, with the columns `label:NAME` and `prefill:NAME` per control."""
        reader = ResultReader(project.config, self.alias)
        authors = Authors(self.emails)
        rows = self._rows(project, reader, authors)
        batches = [_frame(batch) for batch in iter(lambda: list(islice(rows, _BATCH)), [])]
        frame = pd.concat(batches or [_frame([])], ignore_index=True)
        if authors.learnt and not project.worker:
            frame["worker"] = frame["worker"].replace(authors.learnt)
        return frame, reader.config

    def _rows(
        self, project: Project, reader: ResultReader, authors: Authors
    ) -> Iterator[dict[str, Any]]:
        for position, task in enumerate(project.tasks, 1):
            try:
                task_id = task.get("id", position)
                yield from self._rows_of_task(task, task_id, project, reader, authors)
            except (AttributeError, TypeError, KeyError):
                raise InputError(
                    f"{project.name}: task {position:,} is not in Label Studio's format. "
                    "Export the project again, as JSON."
                ) from None

    def _rows_of_task(
        self, task: Task, task_id: Any, project: Project, reader: ResultReader, authors: Authors
    ) -> Iterator[dict[str, Any]]:
        annotations = task.get("annotations") or task.get("completions") or ()
        data = task.get("data") or {}
        if not (item := self._register(data, task_id, project)):
            self.dropped[f"without {self.join_on}"] += len(annotations)
            return
        reader.add_copies(data)
        # An export may list only the ids of predictions.
        predictions = [each for each in task.get("predictions") or () if isinstance(each, Mapping)]
        for annotation in sorted(annotations, key=age):
            prefill = _started_from(annotation, predictions)
            if isinstance(credit := authors.credit(annotation, prefill), str):
                self.dropped[credit] += 1
                continue
            if credit.is_takeover and not project.worker:
                self.taken_over.append(item)
            row = _row(item, project.worker or credit.worker, annotation)
            row["decision"] = credit.is_decision
            row |= _prefixed("label", reader.labels(annotation["result"], data))
            if reader.leaves_out(annotation["result"]):
                self.incomplete.add(item)
            yield row | _prefixed("prefill", reader.labels(prefill, data, learn=False))
        for prediction in predictions if self.with_predictions else ():
            if not is_own_prediction(prediction):
                row = _row(item, f"model:{prediction.get('model_version') or ''}", prediction)
                labels = reader.labels(prediction.get("result"), data, learn=False)
                yield row | {"model": True} | _prefixed("label", labels)

    def _register(self, data: Mapping[str, Any], task_id: Any, project: Project) -> str:
        """The id of a task's item, or "" if the task lacks the field to join on."""
        item = str(task_id).strip()
        data = {name: data[name] for name in data if not name.startswith(DATA_PREFIXES)}
        if self.join_on:
            key = data.get(self.join_on)
            if not (item := "" if key is None else without_upload_prefix(str(key).strip())):
                self.unjoined_fields.update(data)
                return ""
        elif any(data.get(name, value) != value for name, value in self.data.get(item, {}).items()):
            raise InputError(
                f"{project.name}: task {quoted(item)} has other data than an earlier task with "
                "that id. Name the data field that tells items apart with --join-on."
            )
        self.data.setdefault(item, data)
        url = project.task_url and f"{project.task_url}{task_id}"
        self.origins.append((item, project.name, task_id, url))
        return item


def _started_from(annotation: Mapping[str, Any], predictions: list[Mapping[str, Any]]) -> Any:
    """The results that the editor was filled with, if it was.

    Only `parent_prediction` tells. The server fills `prediction` even with pre-filling off, but
    it is the better copy, since a prediction can change afterwards.
    """
    if not (parent := annotation.get("parent_prediction")):
        return None
    candidates = (annotation.get("prediction"), *predictions)
    copies = (each for each in candidates if isinstance(each, Mapping) and each)
    return next((each.get("result") for each in copies if each.get("id", parent) == parent), None)


def _row(item: str, worker: str, annotation: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "item": item,
        "worker": worker,
        "seconds": annotation.get("lead_time"),
        "timestamp": annotation.get("updated_at") or annotation.get("created_at"),
        "ground_truth": bool(annotation.get("ground_truth") or annotation.get("honeypot")),
        "model": False,
        "decision": False,
    }


def _prefixed(prefix: str, labels: Mapping[str, str]) -> dict[str, str]:
    return {f"{prefix}:{name}": label for name, label in labels.items()}


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows) if rows else pd.DataFrame(columns=_COLUMNS)
    when = frame["timestamp"]
    if pd.api.types.is_numeric_dtype(when):
        when = pd.to_datetime(when, unit="s", errors="coerce", utc=True)
    when = pd.to_datetime(when, format="ISO8601", errors="coerce", utc=True)
    seconds = pd.to_numeric(frame["seconds"], errors="coerce")
    flags = dict.fromkeys(("ground_truth", "model", "decision"), bool)
    frame = frame.astype({"item": TEXT_DTYPE, "worker": TEXT_DTYPE, **flags})
    return frame.assign(seconds=seconds.astype(float), timestamp=when.dt.as_unit("us"))

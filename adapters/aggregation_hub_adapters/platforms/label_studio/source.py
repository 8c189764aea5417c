"""Reads the annotations of live projects."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from aggregation_hub import Context, Dataset, Question, Source, SpecPath, quoted
from aggregation_hub_adapters.formats.gold import read_gold
from aggregation_hub_adapters.formats.label_studio import (
    MODEL_VERSION,
    Config,
    Project,
    Reading,
    read_projects,
)
from aggregation_hub_adapters.platforms.label_studio import api, drafting
from aggregation_hub_adapters.platforms.label_studio.client import Json
from aggregation_hub_adapters.platforms.label_studio.connection import Connection
from aggregation_hub_adapters.platforms.label_studio.pseudonyms import pseudonyms
from aggregation_hub_adapters.platforms.label_studio.pull import (
    SETTINGS_THAT_CHANGE_TASKS,
    Snapshot,
    pull,
)


@dataclass(frozen=True)
class Pulled(Config):
    """The projects' joint config with their snapshots, so that the sink need not pull again."""

    snapshots: Sequence[Snapshot] = ()


class LabelStudioSource(Connection, Source):
    """Reads a Label Studio server's projects. Each control of the labeling config is a question."""

    name = "label_studio"

    worker_from_project: bool = False
    """Count each project as one annotator, whichever account its annotations are by."""
    gold: SpecPath | None = None
    """A table of known labels, with the columns item and label. An item is a task's id."""
    ground_truth: bool = False
    """Take annotations that are marked as ground truth as gold."""
    predictions: Literal["ignore", "score", "vote"] = "ignore"
    """Whether other models' predictions are scored against the consensus, or vote in it."""

    def read(self, questions: Mapping[str, Question], context: Context) -> Dataset:
        client = self.connect()
        snapshots = [pull(client, number, context) for number in self.project]
        reading = Reading(
            questions=questions,
            join_on=self.join_on,
            emails=api.read_emails(client),
            ground_truth=self.ground_truth,
            predictions=self.predictions,
            gold=self._read_gold,
        )
        projects = map(self._project, snapshots)
        dataset = read_projects(projects, reading, self._describe(snapshots), context.warn)
        workers = sorted({worker for each in dataset.questions for worker in each.worker_ids})
        if self.join_on and len(snapshots) > 1 and len(workers) == 1:
            context.warn(
                f"Every annotation is by {workers[0]}, so only the latest on each item counts. "
                "If each project is one person's work, set `worker_from_project: true`."
            )
        key = pseudonyms(workers, self.token.get_secret_value(), context)
        return replace(
            dataset,
            workers=pd.DataFrame({"pseudonym": pd.Series(key, dtype="str")}),
            details=Pulled(**vars(dataset.details), snapshots=snapshots),
        )

    def fingerprint(self, context: Context) -> str:
        client = self.connect()
        facts: list[object] = [api.read_emails(client)]
        for number in self.project:
            project = api.read_project(client, number)
            # The hub's own import must not count as news, or no second run would be idle.
            totals = api.read_totals(client, project)._replace(predictions=0)
            models = api.read_models(client, number)
            facts += [totals, [each for each in models if each["model_version"] != MODEL_VERSION]]
            facts += [project[key] for key in ("title", *SETTINGS_THAT_CHANGE_TASKS)]
        return json.dumps(facts)

    @classmethod
    def draft_spec(cls, target: str, folder: Path, context: Context) -> str | None:
        return drafting.draft_spec(target, context)

    def _describe(self, snapshots: Sequence[Snapshot]) -> str:
        names = [f"{each.id} {quoted(each.project['title'] or '')}" for each in snapshots]
        joined = f", joined on {self.join_on}" if self.join_on else ""
        return f"project{'s' * (len(names) > 1)} {', '.join(names)} at {self.url}{joined}"

    def _project(self, snapshot: Snapshot) -> Project:
        return Project(
            name=str(snapshot.id),
            tasks=_tasks(snapshot),
            config=snapshot.config,
            worker=f"project {snapshot.id}" if self.worker_from_project else None,
            task_url=f"{self.url}/projects/{snapshot.id}/data?task=",
        )

    def _read_gold(self, questions: Sequence[str]) -> Mapping[str, pd.DataFrame]:
        return read_gold(self.gold, questions) if self.gold else {}


def _tasks(snapshot: Snapshot) -> Iterator[Json]:
    predictions = defaultdict(list)
    for prediction in snapshot.predictions:
        predictions[prediction["task"]].append(prediction)
    for task in snapshot.tasks:
        yield task | {"predictions": predictions[task["id"]]}

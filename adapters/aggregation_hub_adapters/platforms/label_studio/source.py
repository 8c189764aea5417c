"""Reads the annotations of live projects."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd

from aggregation_hub import Context, Dataset, Question, Source, quoted
from aggregation_hub.provisional import TEXT_DTYPE, SpecPathOrUrl
from aggregation_hub_adapters.formats.gold import read_gold
from aggregation_hub_adapters.formats.label_studio import (
    MODEL_VERSION,
    Config,
    Project,
    Reading,
    read_projects,
)
from aggregation_hub_adapters.formats.labels import with_aliases
from aggregation_hub_adapters.platforms.label_studio import api, drafting
from aggregation_hub_adapters.platforms.label_studio.client import Json
from aggregation_hub_adapters.platforms.label_studio.connection import Connection, OneOrMore
from aggregation_hub_adapters.platforms.label_studio.media import OwnMedia
from aggregation_hub_adapters.platforms.label_studio.pseudonyms import pseudonyms
from aggregation_hub_adapters.platforms.label_studio.pull import (
    SETTINGS_THAT_CHANGE_TASKS,
    Snapshot,
    pull,
)
from aggregation_hub_adapters.platforms.label_studio.team import read_members, team_of


@dataclass(frozen=True)
class Pulled(Config):
    """The projects' joint config with their snapshots, so that the sink need not pull again."""

    snapshots: Sequence[Snapshot] = ()
    gold_items: Collection[str] = ()
    """The items in the table of gold, also those that nobody has answered."""


class LabelStudioSource(Connection, Source):
    """Reads a Label Studio server's projects. Each control of the labeling config is a question."""

    name = "label_studio"

    label: Annotated[tuple[str, ...], OneOrMore] = ()
    """The controls to read, if not all."""
    alias: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    """Classes to replace, from old to new, such as one that was renamed in the labeling config."""
    annotators: Annotated[tuple[str, ...], OneOrMore] = ()
    """Who can be asked for more answers. By default, those who worked on the project this week."""
    worker_from_project: bool = False
    """Count each project as one annotator, whichever account its annotations are by."""
    gold: SpecPathOrUrl | None = None
    """A table of known labels, with the columns item and label. An item is a task's id."""
    ground_truth: bool = False
    """Take annotations that are marked as ground truth as gold."""
    predictions: Literal["ignore", "score", "vote"] = "ignore"
    """Whether other models' predictions are scored against the consensus, or vote in it."""

    def read(self, questions: Mapping[str, Question], context: Context) -> Dataset:
        client = self.connect()
        snapshots = [pull(client, number, context) for number in self.project]
        members, gold = read_members(client, context), dict[str, pd.DataFrame]()

        def load_gold(questions: Sequence[str]) -> Mapping[str, pd.DataFrame]:
            gold.update(self._read_gold(questions))
            return gold

        reading = Reading(
            questions=questions,
            only=self.label,
            alias=self.alias,
            join_on=self.join_on,
            emails=members.emails,
            ground_truth=self.ground_truth,
            predictions=self.predictions,
            gold=load_gold,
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
        gold_items = {item for table in gold.values() for item in table.get("item", ())}
        team = None
        if len(dataset.origins) and not self.worker_from_project:
            team = team_of(snapshots, dataset.origins, members, self.annotators, context)
        return replace(
            dataset,
            workers=pd.DataFrame({"pseudonym": pd.Series(key, dtype=TEXT_DTYPE)}),
            details=Pulled(**vars(dataset.details), snapshots=snapshots, gold_items=gold_items),
            roster=team,
            fetch_media=OwnMedia(self.url, client.authorize),
        )

    def fingerprint(self, context: Context) -> str:
        client = self.connect()
        facts: list[object] = [vars(read_members(client, context))]
        for number in self.project:
            project = api.read_project(client, number)
            # The hub's own import must not count as news, or no second run would be idle.
            totals = api.read_totals(client, project)._replace(predictions=0)
            models = api.read_models(client, number)
            facts += [totals, [each for each in models if each["model_version"] != MODEL_VERSION]]
            facts += [project[key] for key in SETTINGS_THAT_CHANGE_TASKS]
            facts += [project["title"], project["finished_task_number"]]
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
        tables = read_gold(self.gold, questions) if self.gold else {}
        return {
            name: table.assign(label=with_aliases(table["label"], self.alias))
            for name, table in tables.items()
        }


def _tasks(snapshot: Snapshot) -> Iterator[Json]:
    predictions = defaultdict(list)
    for prediction in snapshot.predictions:
        predictions[prediction["task"]].append(prediction)
    for task in snapshot.tasks:
        yield task | {"predictions": predictions[task["id"]]}

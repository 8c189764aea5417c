"""Writes the consensus and the annotators' reliability back to a server."""

import json
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from aggregation_hub import (
    Change,
    Context,
    Dataset,
    InputError,
    RunResult,
    Sink,
    Source,
    counted,
    quoted,
)
from aggregation_hub_adapters.formats.label_studio import to_predictions, without_upload_prefix
from aggregation_hub_adapters.platforms.label_studio import api
from aggregation_hub_adapters.platforms.label_studio.client import Client
from aggregation_hub_adapters.platforms.label_studio.connection import Connection
from aggregation_hub_adapters.platforms.label_studio.pull import Snapshot, models_at_last_pull, pull
from aggregation_hub_adapters.platforms.label_studio.push import (
    bot,
    columns,
    companion,
    predictions,
    review,
)
from aggregation_hub_adapters.platforms.label_studio.push.target import Target
from aggregation_hub_adapters.platforms.label_studio.source import Pulled

T = TypeVar("T")


class LabelStudioSink(Connection, Sink):
    """Writes the consensus as predictions, to the source's server and projects unless given."""

    name = "label_studio"

    review: bool = False
    """Show confidence as the tasks' score, turn pre-filling off, and add a "Needs review" tab."""
    reliability: Literal["pseudonyms", "names", "off"] = "pseudonyms"
    """How a companion project, which every user can read, shows each annotator's reliability."""
    data_columns: bool = False
    """Add the consensus and its confidence to each task's data, as readable columns."""
    bot_annotations: bool = False
    """Add the consensus as a bot's annotation, on tasks that have all the annotations they need."""

    @classmethod
    def inherit(cls, source: Source, options: Mapping[str, Any]) -> Mapping[str, Any]:
        if not isinstance(source, Connection):
            return options
        shared = {name: getattr(source, name) for name in Connection.model_fields}
        if str(options.get("url", source.url)).strip().rstrip("/") != source.url:
            del shared["token"]  # It must not reach another server.
        return {**shared, **options}

    def plan(self, result: RunResult, context: Context) -> list[Change]:
        targets = self._targets(result.dataset, context)
        changes, placed = [], set[str]()
        for target in targets:
            items = self._items(target.snapshot, result.dataset)
            placed.update(items.values())
            changes += self._plan_project(target, items, result)
        decided = {item for each in result.questions.values() for item in each.annotations.item_ids}
        if decided - placed:
            context.warn(
                f"No task was found for {counted(len(decided - placed), 'item')}, "
                f"such as {quoted(min(decided - placed))}, so Label Studio lacks their consensus."
            )
        if names := self._names(result, context):
            projects = [target.snapshot.project for target in targets]
            changes += companion.plan(
                targets[0].client, projects, companion.rows(result, names), context
            )
        return changes

    def plan_removal(self, context: Context) -> list[Change]:
        client, changes = self.connect(), []
        for number in self.project:
            target = Target(client, pull(client, number, context), context)
            for part in (review, bot, columns, predictions):
                changes += part.plan_removal(target)
        return changes + companion.plan_removal(client, self.project)

    def check(self, dataset: Dataset, context: Context) -> list[str]:
        findings = []
        for target in self._targets(dataset, context):
            if dataset.questions:
                self._items(target.snapshot, dataset)
            findings.append(review.describe(target.snapshot.project, requested=self.review))
        return findings

    def fingerprint(self, context: Context) -> str | None:
        client = self.connect()
        facts: list[object] = []
        for number in self.project:
            # Nothing has checked a bulk write that landed after the run's last look.
            if (models := api.read_models(client, number)) != models_at_last_pull(number, context):
                return None
            project = api.read_project(client, number)
            facts += [models, api.read_totals(client, project), review.settings(project)]
            facts += [project["label_config"], self.review and review.has_tab(client, number)]
        if self.reliability != "off":
            facts.append(companion.fingerprint(client, self.project))
        return json.dumps(facts)

    def _targets(self, dataset: Dataset, context: Context) -> list[Target]:
        client = self.connect()
        return [
            Target(client, _snapshot(client, n, dataset, context), context) for n in self.project
        ]

    def _items(self, snapshot: Snapshot, dataset: Dataset) -> dict[int, str]:
        """The item of each task that the source read. No other task is written to."""
        if not any(each.question in snapshot.config.controls for each in dataset.questions):
            question = quoted(dataset.questions[0].question)
            raise InputError(
                f"project {snapshot.id} has no control named {question} to hold the consensus. "
                "Give it one, or choose another `project`."
            )
        read = set(dataset.origins.index).union(*(each.item_ids for each in dataset.questions))
        keys = (
            (task["id"], task["data"].get(self.join_on) if self.join_on else task["id"])
            for task in snapshot.tasks
        )
        named = ((n, without_upload_prefix(str(key).strip())) for n, key in keys if key is not None)
        items = {number: item for number, item in named if item in read}
        if snapshot.tasks and not items:
            raise InputError(
                f"no task of project {snapshot.id} has an item's id, such as {quoted(min(read))}, "
                f"as its {self.join_on or 'id'}. Set `join_on` to the data field that they share."
            )
        if not self.join_on and _show_other_data(snapshot, items, dataset):
            raise InputError(
                f"the tasks of project {snapshot.id} have the items' ids, but show other data. "
                "Check `project`, or set `join_on` to the data field that they share."
            )
        return items

    def _plan_project(
        self, target: Target, items: Mapping[int, str], result: RunResult
    ) -> list[Change]:
        def by_task(by_item: Mapping[str, T]) -> dict[int, T | None]:
            return {task: by_item.get(item) for task, item in items.items()}

        project, config = target.snapshot.project, target.snapshot.config
        wanted = by_task(to_predictions(result, config))
        changes = predictions.plan(target, wanted)
        # The settings can name only a model that has a prediction.
        if self.review and any(wanted.values()):
            changes += review.plan(target)
        elif review.prefills_consensus(project):
            target.context.warn(review.describe(project, requested=False))
        if self.data_columns:
            changes += columns.plan(target, by_task(columns.by_item(result, config)))
        if self.bot_annotations:
            changes += bot.plan(target, wanted)
        return changes

    def _names(self, result: RunResult, context: Context) -> dict[str, str] | None:
        """What the companion project calls each worker, if there is to be one."""
        if self.reliability == "off":
            return None
        if self.reliability == "names":
            questions = result.questions.values()
            return {worker: worker for each in questions for worker in each.annotations.worker_ids}
        if "pseudonym" in result.dataset.workers:
            return dict(result.dataset.workers["pseudonym"])
        context.warn(
            "Only the source label_studio gives pseudonyms, so reliability was not written back. "
            "Set `reliability` on the sink to names or off."
        )
        return None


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


def _snapshot(client: Client, number: int, dataset: Dataset, context: Context) -> Snapshot:
    """The project as the source has just read it, or else as it is now."""
    for each in dataset.details.snapshots if isinstance(dataset.details, Pulled) else ():
        if (each.url, each.id) == (client.url, number):
            return each
    return pull(client, number, context)

"""Writes the consensus and the annotators' reliability back to a server."""

import json
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from pydantic import NonNegativeInt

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
from aggregation_hub.provisional import review_policy
from aggregation_hub_adapters.formats.label_studio import Prediction, to_predictions
from aggregation_hub_adapters.platforms.label_studio import api
from aggregation_hub_adapters.platforms.label_studio.client import Client
from aggregation_hub_adapters.platforms.label_studio.connection import Connection
from aggregation_hub_adapters.platforms.label_studio.matching import items_by_task
from aggregation_hub_adapters.platforms.label_studio.pull import (
    SETTINGS_THAT_CHANGE_TASKS,
    Snapshot,
    models_at_last_pull,
    pull,
)
from aggregation_hub_adapters.platforms.label_studio.push import (
    bot,
    columns,
    companion,
    earlier,
    needs,
    overlaps,
    predictions,
    queue,
    settings,
    tabs,
    team_tabs,
)
from aggregation_hub_adapters.platforms.label_studio.push.target import Target
from aggregation_hub_adapters.platforms.label_studio.source import Pulled

T = TypeVar("T")

_SCORE_DECIMALS = 4


class LabelStudioSink(Connection, Sink):
    """Writes the consensus as predictions, to the source's server and projects unless given."""

    name = "label_studio"

    review: bool = False
    """Show confidence as the tasks' score, turn pre-filling off, and add a "Needs review" tab."""
    route: bool = False
    """Reopen each task that needs another answer, and close those that are done."""
    gold_tasks: NonNegativeInt = 0
    """Serve this many tasks with gold to every annotator, without a consensus on them."""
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
        self._warn_of_half_a_loop(result, context)
        changes, placed = [], set[str]()
        for target in targets:
            items = items_by_task(target.snapshot, result.dataset, self.join_on)
            placed.update(items.values())
            changes += self._plan_project(target, items, result)
        decided = {item for each in result.questions.values() for item in each.statuses.index}
        if decided - placed:
            context.warn(
                f"No task was found for {counted(len(decided - placed), 'item')}, "
                f"such as {quoted(min(decided - placed))}, so Label Studio lacks their consensus."
            )
        if names := self._names(result, context):
            projects = [target.snapshot.project for target in targets]
            rows, named = companion.rows(result, names), self.reliability == "names"
            changes += companion.plan(targets[0].client, projects, rows, context, named=named)
        return changes

    def plan_removal(self, context: Context) -> list[Change]:
        client, changes = self.connect(), []
        for number in self.project:
            target = Target(client, pull(client, number, context), context)
            present, user = tabs.read(client, number), bot.find(client)
            # What others depend on goes last, so that an `unsync` that is cut short can go on.
            changes += [
                *queue.plan_removal(target, present),
                *team_tabs.plan_removal(target, present),
                *settings.plan_removal(target),
                *overlaps.plan_removal(target, user),
                *bot.plan_removal(target, user),
                *columns.plan_removal(target),
                *predictions.plan_removal(target),
                *earlier.plan_removal(target),
            ]
        return changes + companion.plan_removal(client, self.project, context)

    def check(self, dataset: Dataset, context: Context) -> list[str]:
        findings = []
        for target in self._targets(dataset, context):
            if dataset.questions:
                items_by_task(target.snapshot, dataset, self.join_on)
            findings.append(settings.describe(target.snapshot.project, requested=self.review))
        return findings + [team_tabs.COLUMNS_SHOW] * self.data_columns

    def fingerprint(self, context: Context) -> str | None:
        client = self.connect()
        facts: list[object] = []
        for number in self.project:
            # Nothing has checked a bulk write that landed after the run's last look.
            if (models := api.read_models(client, number)) != models_at_last_pull(number, context):
                return None
            project = api.read_project(client, number)
            facts += [models, api.read_totals(client, project), settings.current(project)]
            facts += [project[key] for key in (*SETTINGS_THAT_CHANGE_TASKS, "finished_task_number")]
            if self.review or self.data_columns:
                facts.append([tab["data"] for tab in tabs.read(client, number)])
        if self.reliability != "off":
            facts.append(companion.fingerprint(client, self.project, context))
        return json.dumps(facts)

    def _targets(self, dataset: Dataset, context: Context) -> list[Target]:
        self._require_live_answers(dataset)
        client = self.connect()
        return [
            Target(client, _snapshot(client, n, dataset, context), context) for n in self.project
        ]

    def _plan_project(
        self, target: Target, items: Mapping[int, str], result: RunResult
    ) -> list[Change]:
        project, config = target.snapshot.project, target.snapshot.config
        checks = self._choose_checks(target, items, result)

        def by_task(by_item: Mapping[str, T]) -> dict[int, T | None]:
            # The consensus of a task that tests annotators would give its answer away.
            return {task: by_item.get(item) for task, item in items.items()} | dict.fromkeys(checks)

        doubts = needs.doubts(result, items) if self.review else {}
        wanted = _scored_by_doubt(by_task(to_predictions(result, config)), doubts)
        changes = predictions.plan(target, wanted)
        # The settings can name only a model that has a prediction.
        if self.review and any(wanted.values()):
            changes += settings.plan(target)
        elif settings.prefills_consensus(project):
            target.context.warn(settings.describe(project, requested=False))
        if self.review or self.data_columns:
            present = tabs.read(target.client, target.id)
            fields = columns.field_names(result) if self.data_columns else []
            changes += team_tabs.plan(target, present, fields)
            changes += queue.plan(target, present, doubts) if self.review else []
        if self.data_columns:
            changes += columns.plan(target, by_task(columns.by_item(result, config)))
        in_stream = needs.in_stream(result, items) if self.route else {}
        in_stream |= dict.fromkeys(checks, needs.Need.EVERYONE)
        return changes + self._plan_stream(target, in_stream, wanted)

    def _plan_stream(
        self, target: Target, in_stream: Mapping[int, needs.Need], wanted: predictions.Wanted
    ) -> list[Change]:
        """The tasks' overlaps, and the bot's annotations, which count toward them."""
        if not self.bot_annotations:
            return overlaps.plan(target, overlaps.routes(target.snapshot, in_stream))
        user = bot.find(target.client)
        routes = overlaps.routes(target.snapshot, in_stream, user)
        given = {route.task["id"]: route.overlap for route in routes}
        return bot.plan(target, wanted, user, given) + overlaps.plan(target, routes)

    def _choose_checks(
        self, target: Target, items: Mapping[int, str], result: RunResult
    ) -> list[int]:
        """The gold tasks to serve to everyone. Those that are served already stay."""
        if not self.gold_tasks:
            return []
        details = result.dataset.details
        listed = set(details.gold_items if isinstance(details, Pulled) else ())
        tasks = target.snapshot.tasks
        served = {task["id"] for task in tasks if task["overlap"] == overlaps.EVERYONE}
        gold = sorted(needs.sound_gold(result, items, listed), key=lambda task: task not in served)
        if len(gold) < self.gold_tasks:
            target.context.warn(
                f"`gold_tasks` is {self.gold_tasks}, but project {target.id} has "
                f"{counted(len(gold), 'task')} with gold. Add more to the source's `gold`."
            )
        return gold[: self.gold_tasks]

    def _require_live_answers(self, dataset: Dataset) -> None:
        """Routing by other answers would never see the new ones, and reopen tasks for ever."""
        pulled = dataset.details.snapshots if isinstance(dataset.details, Pulled) else ()
        are_read = {(self.url, n) for n in self.project} <= {(s.url, s.id) for s in pulled}
        if self.route and dataset.questions and not (are_read and dataset.roster):
            raise InputError(
                "`route` works only on projects that the source label_studio reads, and without "
                "`worker_from_project`. Turn it off."
            )

    def _warn_of_half_a_loop(self, result: RunResult, context: Context) -> None:
        max_answers = review_policy(result).max_answers
        if self.route and not max_answers:
            context.warn("`route` reopens no task until you set `max_answers` under `review`.")
        elif max_answers and not self.route:
            context.warn(
                "Label Studio does not hear which tasks need another answer. "
                "Set `route: true` on the sink, or leave out `max_answers`."
            )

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


def _scored_by_doubt(wanted: predictions.Wanted, doubts: Mapping[int, float]) -> predictions.Wanted:
    """Gives each task in the queue the score that puts it in its place there."""
    rescored = {
        task: Prediction(result=prediction["result"], score=round(1 - doubt, _SCORE_DECIMALS))
        for task, doubt in doubts.items()
        if (prediction := wanted[task]) and prediction["score"] is not None
    }
    return {**wanted, **rescored}


def _snapshot(client: Client, number: int, dataset: Dataset, context: Context) -> Snapshot:
    """The project as the source has just read it, or else as it is now."""
    for each in dataset.details.snapshots if isinstance(dataset.details, Pulled) else ():
        if (each.url, each.id) == (client.url, number):
            return each
    return pull(client, number, context)

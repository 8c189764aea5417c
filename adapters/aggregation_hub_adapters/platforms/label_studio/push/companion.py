"""The companion: a project with a task for each annotator, which shows their reliability."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

from aggregation_hub import Change, Context, RunResult, counted, quoted
from aggregation_hub_adapters.platforms.label_studio import api, state
from aggregation_hub_adapters.platforms.label_studio.client import Client, Json
from aggregation_hub_adapters.platforms.label_studio.push import tabs

_MARK = re.compile(r"\[aggregation-hub:1:reliability:(\d+(?:,\d+)*)\]")
_LONGEST_TITLE = 50
_ONE_IMPORT = timedelta(seconds=10)
"""Rows that were made within this time of each other were made together."""
_EXPLANATION = (
    "A row for each annotator. Reliability is the estimated chance that one of their answers is "
    "right, from 0 to 1, and is rough until they have given some dozens. With several questions, "
    "each also has its own column. Nothing here needs labeling."
)
# Without a control, even a hidden one, a click on a row asks to set the project up.
_CONFIG = f"""\
<View>
  <Header value="Annotator"/>
  <Text name="annotator" value="$annotator"/>
  <Header value="Reliability"/>
  <Text name="reliability" value="$reliability"/>
  <Header size="5" style="font-weight: normal" value="{_EXPLANATION}"/>
  <View style="display: none">
    <Choices name="unused" toName="annotator"><Choice value="unused"/></Choices>
  </View>
</View>"""


def rows(result: RunResult, names: Mapping[str, str]) -> dict[str, Json]:
    """Each annotator's row, by the name that it shows. Questions count by their answers."""
    by_worker: dict[str, dict[str, tuple[float, int]]] = {}
    for name, question in result.questions.items():
        workers, answers = question.annotations.worker_ids, question.annotations.answers_per_worker
        for worker, *facts in zip(workers, question.reliability, answers, strict=True):
            by_worker.setdefault(names[worker], {})[name] = float(facts[0]), int(facts[1])
    # In order of the shown names, or the rows' ids would tell whom a pseudonym stands for.
    itemize = len(result.questions) > 1
    return {
        name: _row(name, by_worker[name], itemize=itemize, named=name in names)
        for name in sorted(by_worker)
    }


def plan(
    client: Client,
    projects: Sequence[Json],
    wanted: Mapping[str, Json],
    context: Context,
    *,
    named: bool,
) -> list[Change]:
    numbers = [project["id"] for project in projects]
    found = _find(client, numbers, context)
    remember = partial(state.keep, "companion", {"projects": numbers}, context)
    if not found or _about(found[0]) == set(numbers):
        remember()
    if not found:
        title = f"Reliability: {projects[0]['title']}"[:_LONGEST_TITLE].strip()
        description = f"a new project {quoted(title)}, with {counted(len(wanted), 'annotator')}"
        return [Change(description, partial(_create, client, title, numbers, wanted))]
    companion = api.read_project(client, found[0]["id"])
    number, changes = companion["id"], []
    if outdated := _outdated_settings(companion, numbers):

        def set_up() -> None:
            client.call("PATCH", f"projects/{number}/", outdated)
            remember()

        changes.append(Change(f"project {number}: its description and its form", set_up))
    changes += _plan_rows(client, number, api.read_tasks(client, companion, context), wanted, named)
    if not tabs.read(client, number):
        changes.append(
            Change(f"project {number}: a tab", partial(_add_tab, client, number, wanted))
        )
    return changes


def plan_removal(client: Client, numbers: Sequence[int], context: Context) -> list[Change]:
    return [
        Change(
            f"project {companion['id']}, {quoted(companion['title'])}, as a whole",
            partial(client.delete, f"projects/{companion['id']}/"),
        )
        for companion in _find(client, numbers, context)
    ]


def fingerprint(client: Client, numbers: Sequence[int], context: Context) -> list[object]:
    return [(each, api.read_totals(client, each)) for each in _find(client, numbers, context)]


def is_companion(project: Json) -> bool:
    return bool(_about(project))


def _outdated_settings(companion: Json, numbers: Sequence[int]) -> Json:
    outdated = {}
    if _mark(numbers) not in companion["description"]:
        outdated["description"] = _MARK.sub(_mark(numbers), companion["description"])
    if not companion["config_has_control_tags"]:
        outdated["label_config"] = _CONFIG
    return outdated


def _plan_rows(
    client: Client, number: int, tasks: Sequence[Json], wanted: Mapping[str, Json], named: bool
) -> list[Change]:
    missing = dict(wanted)
    writes: list[Callable[[], object]] = []
    for task in tasks:
        if (row := missing.pop(task["data"].get("annotator"), None)) is None:
            writes.append(partial(client.delete, f"tasks/{task['id']}/"))
        elif row != task["data"]:
            writes.append(partial(client.call, "PATCH", f"tasks/{task['id']}/", {"data": row}))
    count = len(writes) + len(missing)
    # A row that is newer than the rest would show which pseudonym is the latecomer's.
    if not named and tasks and (missing or not _were_made_together(tasks)):
        writes = [partial(client.delete, f"projects/{number}/tasks/")]
        missing, count = dict(wanted), len(wanted)
    description = f"project {number}: the reliability of {counted(count, 'annotator')}"
    return [Change(description, partial(_update, client, number, missing, writes))] if count else []


def _were_made_together(tasks: Sequence[Json]) -> bool:
    made = [datetime.fromisoformat(task["created_at"]) for task in tasks]
    return max(made) - min(made) < _ONE_IMPORT


def _row(
    name: str, questions: Mapping[str, tuple[float, int]], *, itemize: bool, named: bool
) -> Json:
    answers = sum(count for _, count in questions.values())
    overall = sum(reliability * count for reliability, count in questions.values()) / answers
    meaning = f"About {round(100 * overall)} in 100 answers are right"
    row = {"annotator": name, "reliability": round(overall, 3), "meaning": meaning}
    # Any user can count a person's annotations, so that number would give a pseudonym away.
    if named:
        row["answers"] = answers
    each = {f"reliability_{name}": round(facts[0], 3) for name, facts in questions.items()}
    return row | each if itemize else row


def _mark(numbers: Sequence[int]) -> str:
    return f"[aggregation-hub:1:reliability:{','.join(map(str, numbers))}]"


def _about(project: Json) -> set[int]:
    mark = _MARK.search(project["description"] or "")
    return set(map(int, mark[1].split(","))) if mark else set()


def _find(client: Client, numbers: Sequence[int], context: Context) -> list[Json]:
    """The companion of exactly these projects, or else this spec's from before its list changed.

    One that merely has a project in common with them belongs to another spec.
    """
    projects = api.list_projects(client)
    before = set((state.recall("companion", context) or {}).get("projects", ()))
    exact = [project for project in projects if _about(project) == set(numbers)]
    return exact or [each for each in projects if _about(each) == before and before & {*numbers}]


def _create(client: Client, title: str, numbers: Sequence[int], wanted: Mapping[str, Json]) -> None:
    description = f"{_EXPLANATION} Aggregation Hub rewrites it, and finds it by: {_mark(numbers)}"
    project = {"title": title, "description": description, "label_config": _CONFIG}
    number = client.call("POST", "projects/", project)["id"]
    _update(client, number, wanted, [])
    _add_tab(client, number, wanted)


def _update(
    client: Client, number: int, missing: Mapping[str, Json], writes: Sequence[Callable[[], object]]
) -> None:
    for write in writes:
        write()
    if missing:
        client.call(
            "POST", f"projects/{number}/import", [{"data": row} for row in missing.values()]
        )


def _add_tab(client: Client, number: int, wanted: Mapping[str, Json]) -> None:
    numeric = {field for row in wanted.values() for field in row} - {"annotator", "meaning"}
    tabs.add(
        client,
        number,
        "Least reliable first",
        hiddenColumns=tabs.hiding_all_but(client, number, shown=()),
        ordering=["tasks:data.reliability"],
        columnsDisplayType={f"tasks:data.{field}": "Number" for field in sorted(numeric)},
    )

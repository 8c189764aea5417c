"""The companion: a project with a task for each annotator, which shows their reliability."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from aggregation_hub import Change, Context, RunResult, counted, quoted
from aggregation_hub_adapters.platforms.label_studio import api
from aggregation_hub_adapters.platforms.label_studio.client import Client, Json
from aggregation_hub_adapters.platforms.label_studio.push import tabs

_MARK = re.compile(r"\[aggregation-hub:1:reliability:(\d+(?:,\d+)*)\]")
_LONGEST_TITLE = 50
_CONFIG = """\
<View>
  <Header value="Annotator"/>
  <Text name="annotator" value="$annotator"/>
  <Header value="Reliability: the estimated chance that an answer is right"/>
  <Text name="reliability" value="$reliability"/>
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
    client: Client, projects: Sequence[Json], wanted: Mapping[str, Json], context: Context
) -> list[Change]:
    numbers = [project["id"] for project in projects]
    if not (found := _find(client, numbers)):
        title = f"Reliability: {projects[0]['title']}"[:_LONGEST_TITLE].strip()
        description = f"a new project {quoted(title)}, with {counted(len(wanted), 'annotator')}"
        return [Change(description, partial(_create, client, title, numbers, wanted))]
    companion = found[0]
    place, changes = f"project {companion['id']}", []
    if _mark(numbers) not in companion["description"]:
        text = {"description": _MARK.sub(_mark(numbers), companion["description"])}
        update = partial(client.call, "PATCH", f"projects/{companion['id']}/", text)
        changes.append(Change(f"{place}: the list of projects that it is about", update))
    missing, writes = dict(wanted), []
    for task in api.read_tasks(client, companion, context):
        if (row := missing.pop(task["data"].get("annotator"), None)) is None:
            writes.append(partial(client.delete, f"tasks/{task['id']}/"))
        elif row != task["data"]:
            writes.append(partial(client.call, "PATCH", f"tasks/{task['id']}/", {"data": row}))
    if writes or missing:
        description = (
            f"{place}: the reliability of {counted(len(writes) + len(missing), 'annotator')}"
        )
        changes.append(
            Change(description, partial(_update, client, companion["id"], missing, writes))
        )
    if not tabs.read(client, companion["id"]):
        changes.append(
            Change(f"{place}: a tab", partial(_add_tab, client, companion["id"], wanted))
        )
    return changes


def plan_removal(client: Client, numbers: Sequence[int]) -> list[Change]:
    return [
        Change(
            f"project {companion['id']}, {quoted(companion['title'])}, as a whole",
            partial(client.delete, f"projects/{companion['id']}/"),
        )
        for companion in _find(client, numbers)
    ]


def fingerprint(client: Client, numbers: Sequence[int]) -> list[object]:
    return [(each, api.read_totals(client, each)) for each in _find(client, numbers)]


def is_companion(project: Json) -> bool:
    return bool(_about(project))


def _row(
    name: str, questions: Mapping[str, tuple[float, int]], *, itemize: bool, named: bool
) -> Json:
    answers = sum(count for _, count in questions.values())
    overall = sum(reliability * count for reliability, count in questions.values()) / answers
    row = {"annotator": name, "reliability": round(overall, 3)}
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


def _find(client: Client, numbers: Sequence[int]) -> list[Json]:
    """The companions of any of these projects, so that adding a project keeps the companion."""
    return [project for project in api.list_projects(client) if _about(project) & set(numbers)]


def _create(client: Client, title: str, numbers: Sequence[int], wanted: Mapping[str, Json]) -> None:
    description = f"Aggregation Hub rewrites this project, and finds it by: {_mark(numbers)}"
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
    numeric = {field for row in wanted.values() for field in row} - {"annotator"}
    tabs.add(
        client,
        number,
        "Least reliable first",
        shown=(),
        ordering=["tasks:data.reliability"],
        columnsDisplayType={f"tasks:data.{field}": "Number" for field in sorted(numeric)},
    )

"""Writes a first spec for the project that a URL names."""

import json
import os
import re

from pydantic import SecretStr, ValidationError

from aggregation_hub import Context, InputError, quoted
from aggregation_hub.provisional import draft_review
from aggregation_hub_adapters.formats.label_studio import MODEL_VERSION
from aggregation_hub_adapters.platforms.label_studio.api import list_projects, offer, read_project
from aggregation_hub_adapters.platforms.label_studio.client import Client, Json
from aggregation_hub_adapters.platforms.label_studio.connection import Connection
from aggregation_hub_adapters.platforms.label_studio.pull import config_of
from aggregation_hub_adapters.platforms.label_studio.push.companion import is_companion
from aggregation_hub_adapters.platforms.label_studio.push.settings import prefilled_from

TOKEN_VARIABLE = "LABEL_STUDIO_API_KEY"

_ADDRESS = re.compile(r"(?P<url>https?://.*?)(/projects(/(?P<project>\d+))?(/[^?#]*)?)?([?#].*)?")
_SPEC = """\
# The consensus of project {number}, {title}.
# Questions: {questions}.
version: 1
source:
  use: label_studio
  with:
    url: {url}
    project: {number}
    token: ${{{variable}}}
    # ground_truth: true     # annotations marked as ground truth are gold
    # predictions: score     # score other models against the people, or let them `vote`
chain:
  - use: auto
{content}{review}
sinks:
  - use: label_studio        # predictions, and a project with each annotator's reliability
    with:
      review: {tab:<14} # show the score, add a "Needs review" tab, pre-fill nothing
      # route: true          # reopen the tasks that need an answer, close those that are done
      # gold_tasks: 5        # serve this many tasks with gold to every annotator
      # reliability: names   # in place of pseudonyms; every user of the server can read it
      # data_columns: true   # the consensus as readable columns in the tasks' data
  - use: files
    with:
      folder: out
  - use: report
    with:
      folder: out
schedule:                    # for `aggregation-hub schedule`
  cron: "*/15 * * * *"
"""


def draft_spec(target: str, context: Context) -> str | None:
    """A spec for the project at `target`, as a browser shows it, or for a server's only project."""
    if not (address := _ADDRESS.fullmatch(target.strip())):
        return None
    client = _connect(address["url"])
    project = read_project(client, int(address["project"] or _only_project(client)))
    config = config_of(project)
    skipped = [f"{quoted(name)} ({what})" for name, what in config.skipped.items()]
    if not config.controls:
        found = f", only {', '.join(skipped)}" if skipped else ""
        raise InputError(
            f"project {project['id']} has no control that the hub can aggregate{found}. "
            "Choose another project."
        )
    for control in skipped:
        context.warn(f"Runs will skip the control {control}, which the hub cannot aggregate.")
    questions = ", ".join(f"{quoted(name)} ({each.kind})" for name, each in config.controls.items())
    return _SPEC.format(
        number=project["id"],
        title=quoted(project["title"] or ""),
        questions=questions,
        url=json.dumps(client.url.replace("${", "$${")),
        variable=TOKEN_VARIABLE,
        content=_suggest_content(project),
        review=draft_review(
            project["task_number"] or 0,
            "# max_answers: 5           # with `route`, ask for up to this many answers a task",
        ),
        # The tab would end a team's pre-filling from a model of its own.
        tab=json.dumps(prefilled_from(project) in (None, "", MODEL_VERSION)),
    )


def _suggest_content(project: Json) -> str:
    """A line that names the text which the project's choices are about, if there is one."""
    for control in project["parsed_label_config"].values():
        texts = [each["value"] for each in control["inputs"] if each["type"] == "Text"]
        if control["type"] == "Choices" and texts:
            name = json.dumps(texts[0], ensure_ascii=False).replace("${", "$${")
            line = f"# content: {name}"
            return f"{line:<28} # learn from the text too; needs aggregation-hub[content]\n"
    return ""


def _connect(url: str) -> Client:
    if not (token := os.environ.get(TOKEN_VARIABLE)):
        raise InputError(
            f"the environment variable {TOKEN_VARIABLE} is not set. "
            "Export a token from Account & Settings in Label Studio under that name."
        )
    try:
        return Connection(url=url, token=SecretStr(token), project=(1,)).connect()
    except ValidationError as error:
        fault = error.errors()[0]
    what = TOKEN_VARIABLE if fault["loc"] == ("token",) else "the URL"
    raise InputError(f"{what}: {fault['msg'].removeprefix('Value error, ')}.")


def _only_project(client: Client) -> int:
    projects = [project for project in list_projects(client) if not is_companion(project)]
    if len(projects) != 1:
        raise InputError(f"name one project, as in {client.url}/projects/1. {offer(projects)}")
    return int(projects[0]["id"])

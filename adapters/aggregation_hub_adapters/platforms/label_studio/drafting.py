"""Writes a first spec for the project that a URL names."""

import json
import os
import re

from pydantic import SecretStr, ValidationError

from aggregation_hub import Context, InputError, quoted
from aggregation_hub_adapters.platforms.label_studio.api import list_projects, offer, read_project
from aggregation_hub_adapters.platforms.label_studio.client import Client
from aggregation_hub_adapters.platforms.label_studio.connection import Connection
from aggregation_hub_adapters.platforms.label_studio.pull import config_of
from aggregation_hub_adapters.platforms.label_studio.push.companion import is_companion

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
    # predictions: score     # score other models against the consensus
chain:
  - use: auto
sinks:
  - use: label_studio        # predictions, and a project with each annotator's reliability
    with:
      review: false          # true: show the score, add a "Needs review" tab, pre-fill nothing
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
    )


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

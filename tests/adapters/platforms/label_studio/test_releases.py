"""What each release wrote, on the server and beside the spec, as every later one must open it.

A sample is never edited. A release that writes anything differently adds a folder.
"""

import json
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from aggregation_hub_adapters.platforms.label_studio import state
from examples.label_studio.owner import choice_config
from tests.adapters.platforms.label_studio.projects import MAJORITY, VOTES, Project, write_spec

SAMPLES = sorted((Path(__file__).parents[3] / "data" / "synced").iterdir())
EVERYTHING = {
    "review": True,
    "reliability": "pseudonyms",
    "data_columns": True,
    "bot_annotations": True,
}
OVERLAP = 3

pytestmark = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)


def restore(owner, saved, **settings):
    """A saved project on the test server, and its tabs' new ids."""
    users = {user["email"]: user["id"] for user in owner.call("GET", "users/")}
    for task in saved["tasks"]:
        for annotation in task["annotations"]:
            if (email := annotation["completed_by"]) not in users:
                person = {"email": email, "username": email}
                users[email] = owner.call("POST", "users/", person)["id"]
            annotation["completed_by"] = users[email]
    number = owner.create_project(saved["title"], saved["label_config"], saved["tasks"], **settings)
    project = Project(owner, number)
    # An import gives every task the project's overlap.
    for task, was in zip(project.tasks(), saved["tasks"], strict=True):
        if was.get("meta"):
            routed = {key: was[key] for key in ("meta", "overlap", "is_labeled")}
            owner.call("PATCH", f"tasks/{task['id']}/", routed)
    tabs = [{"project": number, "data": tab} for tab in saved["tabs"]]
    return project, [owner.call("POST", "dm/views/", tab)["id"] for tab in tabs]


def restore_state(sample, old_id, project, default_tab):
    """Copies the state folder, with the ids and the date that the test server gave."""
    folder = Path(".aggregation-hub", "hub.yaml")
    folder.mkdir(parents=True)
    for file in (sample / "state").iterdir():
        kept = json.loads(file.read_bytes())
        if "before" in file.name:
            created_at = project.call("GET")["created_at"]
            kept["content"] |= {"created_at": created_at, "default_tab": default_tab}
        if "companion" in file.name:
            kept["content"]["projects"] = [project.id]
        (folder / file.name.replace(f"-{old_id}.", f"-{project.id}.")).write_text(json.dumps(kept))


@pytest.fixture
def synced(sample, hub, proxy, owner, personal_token, monkeypatch):
    """The project as the release left it, with a spec for it."""
    # With another token, only the state folder can keep the pseudonyms.
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", personal_token)
    saved, saved_companion = json.loads((sample / "server.json").read_bytes())
    project, tabs = restore(owner, saved, maximum_annotations=OVERLAP)
    project.call("PATCH", body=saved["settings"])
    old_id = saved.get("id", 1)
    description = saved_companion["description"].replace(f":{old_id}]", f":{project.id}]")
    restore(owner, saved_companion, description=description)
    restore_state(sample, old_id, project, tabs[0])
    write_spec(proxy.url, project.id, sink=EVERYTHING)
    return project


def assert_no_trace_of_the_hub(project):
    left = [
        (task["data"], task["meta"], len(task["annotations"]), task["overlap"], task["is_labeled"])
        for task in project.tasks()
    ]
    assert left == [
        ({"text": text}, {}, len(votes), OVERLAP, len(votes) == OVERLAP)
        for text, votes in VOTES.items()
    ]
    assert (project.predictions(), project.tabs(), project.companions()) == ([], [], [])
    assert project.theirs()[2] == [choice_config(["cat", "dog"]), "", True]


@pytest.mark.server
def test_what_a_release_wrote_is_kept_up_to_date_in_place(hub, synced):
    def annotators():
        return {task["id"]: task["data"]["annotator"] for task in companion.tasks()}

    [companion] = synced.companions()
    rows, predictions = annotators(), {each["id"] for each in synced.predictions()}

    hub("run", "hub.yaml")
    answers = json.loads(Path("out/run.json").read_bytes())["counts"]["answers"]
    assert answers == sum(map(len, VOTES.values()))
    assert synced.consensus() == MAJORITY
    assert predictions <= {each["id"] for each in synced.predictions()}
    assert (synced.companions(), annotators()) == ([companion], rows)
    assert companion.call("GET")["config_has_control_tags"]
    default, queue = synced.tabs()
    assert "tasks:created_at" in default["hiddenColumns"]["explore"]
    shown = {task["id"] for task in synced.shown_in(queue["title"])}
    assert shown == set(pd.read_csv("out/review.csv")["item"]) != set()

    hub("unsync", "hub.yaml", "--yes")
    assert_no_trace_of_the_hub(synced)


@pytest.mark.server
def test_what_a_release_wrote_can_be_removed_without_another_run(hub, synced):
    hub("unsync", "hub.yaml", "--yes")
    assert_no_trace_of_the_hub(synced)


def test_what_a_release_kept_beside_the_spec_still_opens(sample):
    context = SimpleNamespace(state_folder=sample / "state")
    files = context.state_folder.glob("label-studio-*.json")
    names = [file.stem.removeprefix("label-studio-") for file in files]
    assert "pseudonyms" in names
    assert [name for name in names if not state.recall(name, context)] == []

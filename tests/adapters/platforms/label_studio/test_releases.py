"""What each release wrote, on the server and beside the spec, as every later one must open it.

A sample is never edited. A release that writes anything differently adds a folder.
"""

import json
from pathlib import Path

import pytest

from examples.label_studio.owner import choice_config
from tests.adapters.platforms.label_studio.projects import MAJORITY, VOTES, Project, write_spec

pytestmark = pytest.mark.server

SAMPLES = sorted((Path(__file__).parents[3] / "data" / "synced").iterdir())
EVERYTHING = {
    "review": True,
    "reliability": "pseudonyms",
    "data_columns": True,
    "bot_annotations": True,
}


def restore(owner, saved, **settings):
    """A saved project on the test server, and its tabs' new ids."""
    users = {user["email"]: user["id"] for user in owner.call("GET", "users/")}
    for task in saved["tasks"]:
        for annotation in task["annotations"]:
            if (email := annotation["completed_by"]) not in users:
                users[email] = owner.call("POST", "users/", {"email": email, "username": email})[
                    "id"
                ]
            annotation["completed_by"] = users[email]
    number = owner.create_project(saved["title"], saved["label_config"], saved["tasks"], **settings)
    tabs = [{"project": number, "data": tab} for tab in saved["tabs"]]
    return Project(owner, number), [owner.call("POST", "dm/views/", tab)["id"] for tab in tabs]


def restore_state(sample, project, default_tab):
    """Copies the state folder, with the ids and the date that the test server gave."""
    folder = Path(".aggregation-hub", "hub.yaml")
    folder.mkdir(parents=True)
    for file in (sample / "state").iterdir():
        kept = json.loads(file.read_bytes())
        if "before" in file.name:
            created_at = project.call("GET")["created_at"]
            kept["content"] |= {"created_at": created_at, "default_tab": default_tab}
        (folder / file.name.replace("-1.", f"-{project.id}.")).write_text(json.dumps(kept))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_what_a_release_wrote_is_kept_up_to_date_and_can_be_removed(
    hub, proxy, owner, personal_token, monkeypatch, sample
):
    # With another token, only the state folder can keep the pseudonyms.
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", personal_token)
    saved, saved_companion = json.loads((sample / "server.json").read_bytes())
    project, tabs = restore(owner, saved, maximum_annotations=3)
    project.call("PATCH", body=saved["settings"])
    description = saved_companion["description"].replace(":1]", f":{project.id}]")
    companion, _ = restore(owner, saved_companion, description=description)
    restore_state(sample, project, tabs[0])
    annotators = {task["id"]: task["data"]["annotator"] for task in companion.tasks()}
    written = project.predictions(), project.tabs()

    write_spec(proxy.url, project.id, sink=EVERYTHING)
    assert "Dropped 4: 4 written by the hub" in hub("run", "hub.yaml").stdout
    assert project.consensus() == MAJORITY
    assert (project.predictions(), project.tabs()) == written
    assert project.companions() == [companion]
    assert {task["id"]: task["data"]["annotator"] for task in companion.tasks()} == annotators

    hub("unsync", "hub.yaml", "--yes")
    left = [(task["data"], len(task["annotations"])) for task in project.tasks()]
    assert left == [({"text": text}, len(votes)) for text, votes in VOTES.items()]
    assert (project.predictions(), project.tabs(), project.companions()) == ([], [], [])
    assert project.theirs()[2] == [choice_config(["cat", "dog"]), "", True]

"""The hub's tab, and what becomes of the team's own tabs and settings."""

import json

import pandas as pd
import pytest

from examples.label_studio.owner import choice_config, choice_result
from tests.adapters.platforms.label_studio.projects import OURS, Project, write_spec

pytestmark = pytest.mark.server


def views(project):
    return project.owner.call("GET", "dm/views/", project=project.id)


def change_tab(project, position, **data):
    view = views(project)[position]
    project.owner.call("PATCH", f"dm/views/{view['id']}/", {"data": view["data"] | data})


def test_the_tab_is_the_queue_of_every_question_in_order_and_under_any_title(hub, proxy, owner):
    def annotation(name, label, stars):
        rating = {"from_name": "stars", "to_name": "text", "type": "rating"}
        result = [*choice_result(label), rating | {"value": {"rating": stars}}]
        return owner.choice(name, label, result=result)

    answers = {
        "agreed": [("cat", 5)] * 3,
        "stars differ": [("cat", 1), ("cat", 5), ("cat", 3)],
        "pets differ": [("cat", 4), ("dog", 4)],
        "agreed, and audited": [("dog", 2)] * 3,
    }
    tasks = [
        {
            "data": {"text": text},
            "annotations": [annotation(f"u{n}", *answer) for n, answer in enumerate(given)],
        }
        for text, given in answers.items()
    ]
    stars = '<Rating name="stars" toName="text"/></View>'
    config = choice_config(["cat", "dog"]).replace("</View>", stars)
    number = owner.create_project("Two questions", config, tasks, maximum_annotations=3)
    project = Project(owner, number)

    def run_and_compare(title, **review):
        write_spec(proxy.url, project.id, sink={"review": True}, review={"target": 0.95, **review})
        hub("run", "hub.yaml")
        doubt = pd.read_csv("out/review.csv").groupby("text")["doubt"].max()
        shown = [task["data"]["text"] for task in project.shown_in(title)]
        assert sorted(shown) == sorted(doubt.index)
        assert doubt[shown].round(2).is_monotonic_decreasing
        return set(shown)

    assert {"stars differ", "pets differ"} <= run_and_compare("Needs review") < set(answers)
    assert project.call("GET", "next/")["predictions"] == []
    assert "tasks:created_at" in project.tabs()[0]["hiddenColumns"]["explore"]

    change_tab(project, 1, title="For Jo")
    assert run_and_compare("For Jo", audit=1) == set(answers)
    assert [tab["title"] for tab in project.tabs()] == ["Default", "For Jo"]
    hub("run", "hub.yaml")
    assert "nothing has changed" in hub("run", "hub.yaml").stdout

    stale = views(project)[1]["data"]["filters"]
    stale["items"][0]["value"] = stale["items"][0]["value"].rpartition(" ")[0]
    change_tab(project, 1, filters=stale)
    assert len(project.shown_in("For Jo")) == 3
    hub("run", "hub.yaml")
    assert len(project.shown_in("For Jo")) == 4


def test_unsync_restores_the_first_settings_and_leaves_no_tab_empty(hub, proxy, new_project):
    project = new_project({"two": {"ana": "dog", "ben": "cat"}})
    write_spec(proxy.url, project.id, sink={"review": True, "data_columns": True})
    before = project.theirs()[2]
    assert "anyone can read the consensus" in hub("run", "hub.yaml").stdout
    assert "tasks:data.hub_consensus_label" in project.tabs()[0]["hiddenColumns"]["explore"]

    column = "tasks:data.hub_confidence_label"
    doubtful = {"filter": f"filter:{column}", "operator": "less", "type": "Number", "value": 0.9}
    layout = {"filters": {"conjunction": "and", "items": [doubtful]}, "ordering": [f"-{column}"]}
    change_tab(project, 0, title="Mine", **layout)
    project.call("PATCH", body={"show_collab_predictions": False})
    hub("run", "hub.yaml")
    assert project.theirs()[2][1:] == [OURS, False]

    hub("unsync", "hub.yaml", "--yes")
    assert project.theirs()[2] == before
    assert len(project.shown_in("Mine")) == 1
    assert "hub_" not in json.dumps(project.tabs())

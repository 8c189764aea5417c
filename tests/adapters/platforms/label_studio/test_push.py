import json
import shutil
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest

from aggregation_hub_adapters.platforms.label_studio import pull
from tests.adapters.platforms.label_studio.projects import MAJORITY, OURS, write_spec

pytestmark = pytest.mark.server

EVERYTHING = {"review": True, "reliability": "names", "data_columns": True, "bot_annotations": True}


def rows(companion):
    return {task["data"]["annotator"]: task for task in companion.tasks()}


def bots(project):
    people = {project.owner.user(name) for name in ("ana", "ben", "chen", "dara", "eli")}
    return {
        task["data"]["text"]: each
        for task in project.tasks()
        for each in task["annotations"]
        if each["completed_by"] not in people
    }


def test_a_prefilled_consensus_is_warned_of_and_left_to_the_team(hub, proxy, project):
    write_spec(proxy.url, project.id)
    hub("run", "hub.yaml")
    project.call("PATCH", body={"model_version": OURS})
    proxy.seen.clear()
    for command in ("check", "run"):
        assert "pre-fills the consensus for annotators" in hub(command, "hub.yaml").stdout
    assert proxy.writes == []


def test_reliability_is_shown_under_pseudonyms_whose_key_is_in_workers_csv(hub, proxy, project):
    write_spec(proxy.url, project.id, sink={"reliability": "pseudonyms"})
    hub("run", "hub.yaml")
    [companion] = project.companions()
    first, key = rows(companion), pd.read_csv("out/workers.csv", index_col="pseudonym")
    shown = {name: task["data"]["reliability"] for name, task in first.items()}
    assert shown == pytest.approx(key["reliability"].to_dict(), abs=1e-3)
    assert all(
        task["data"].keys() == {"annotator", "reliability", "meaning"} for task in first.values()
    )
    assert not any("example.com" in name for name in first)
    least_reliable = companion.shown_in("Least reliable first")[0]["data"]["annotator"]
    assert key["worker"][least_reliable] == "chen@example.com"

    project.annotate("five", "ben", "dog")
    hub("run", "hub.yaml")
    second = rows(companion)
    assert {name: task["id"] for name, task in second.items()} == {
        name: task["id"] for name, task in first.items()
    }
    key = pd.read_csv("out/workers.csv", index_col="pseudonym")
    updated = {name: task["data"]["reliability"] for name, task in second.items()}
    assert shown != updated == pytest.approx(key["reliability"].to_dict(), abs=1e-3)

    project.annotate("five", "dara", "dog")
    hub("run", "hub.yaml")
    with_latecomer = rows(companion)
    assert list(with_latecomer) == sorted(with_latecomer)
    oldest = min(task["created_at"] for task in with_latecomer.values())
    assert all(oldest > task["created_at"] for task in first.values())
    assert companion.call("GET")["config_has_control_tags"]

    write_spec(proxy.url, project.id, sink={"reliability": "names"})
    hub("run", "hub.yaml")
    answers = {name: task["data"]["answers"] for name, task in rows(companion).items()}
    assert answers == {
        f"{name}@example.com": n for name, n in [("ana", 5), ("ben", 5), ("chen", 4), ("dara", 1)]
    }
    assert project.companions() == [companion]


def test_pseudonyms_outlast_a_lost_state_folder_or_a_new_token(
    hub, proxy, project, personal_token, monkeypatch
):
    def pseudonyms():
        hub("run", "hub.yaml")
        return set(pd.read_csv("out/workers.csv")["pseudonym"])

    write_spec(proxy.url, project.id)
    first = pseudonyms()
    shutil.rmtree(".aggregation-hub")
    assert pseudonyms() == first
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", personal_token)
    assert pseudonyms() == first
    shutil.rmtree(".aggregation-hub")
    assert pseudonyms().isdisjoint(first), "without a secret, anyone could work them out"


def test_data_columns_keep_what_others_wrote_in_the_meantime(hub, proxy, project, owner):
    edited = {"text": "two", "note": "added during the run", "image": "s3://bucket/two.jpg"}

    def edit(request):
        owner.call("PATCH", f"tasks/{project.task('two')['id']}/", {"data": edited})
        owner.call("DELETE", f"tasks/{project.task('four')['id']}/")
        return request.forward()

    proxy.on("PATCH /api/tasks/", edit)
    write_spec(proxy.url, project.id, sink={"data_columns": True})
    hub("run", "hub.yaml")
    ours = {"hub_consensus_label": "dog", "hub_confidence_label": 0.667}
    assert project.task("two")["data"] == edited | ours
    assert project.task("six")["data"] == {"text": "six"}

    proxy.seen.clear()
    hub("run", "hub.yaml")
    assert proxy.writes == []
    assert "hub_" not in Path("out/consensus.csv").read_text()


def test_the_bot_never_takes_a_place_in_the_overlap_and_never_votes(hub, proxy, project, owner):
    write_spec(proxy.url, project.id, sink={"bot_annotations": True})
    hub("run", "hub.yaml")
    first = bots(project)
    labels = {text: each["result"][0]["value"]["choices"] for text, each in first.items()}
    assert labels == {text: MAJORITY[text] for text in ("one", "two", "three", "four")}
    assert not any(each["ground_truth"] for each in first.values())

    owner.call("DELETE", f"annotations/{project.task('one')['annotations'][0]['id']}/")
    project.annotate("two", "dara", "cat")
    project.annotate("two", "eli", "cat")
    corrected = {"result": owner.choice("ana", "dog")["result"], "lead_time": 4.2}
    owner.call("PATCH", f"annotations/{first['four']['id']}/", corrected)
    summary = hub("run", "hub.yaml").stdout
    assert "Used 14 answers" in summary
    assert "1 bot annotation updated, 1 removed" in summary
    labels = {text: each["result"][0]["value"]["choices"] for text, each in bots(project).items()}
    assert labels == {"two": ["cat"], "three": ["dog"], "four": ["dog"]}
    assert not project.task("one")["is_labeled"]

    assert "Left 1 bot annotation" in hub("unsync", "hub.yaml", "--yes").stdout
    assert list(bots(project)) == ["four"]


@pytest.mark.parametrize("own_tab", [False, True])
def test_unsync_asks_and_then_leaves_the_project_as_it_was(hub, proxy, project, owner, own_tab):
    if own_tab:
        project.predict("one", "dog", "their model")
        project.call("PATCH", body={"model_version": "their model"})
        owner.call("POST", "dm/views/", {"project": project.id, "data": {"title": "Needs review"}})
    before = project.theirs()
    write_spec(proxy.url, project.id, sink=EVERYTHING)
    hub("run", "hub.yaml")
    proxy.seen.clear()

    listing = hub("unsync", "hub.yaml", input="n\n").stdout
    for part in ("5 predictions", "4 annotations", "of 5 tasks", "Needs review", "Reliability: "):
        assert part in listing
    assert proxy.writes == []

    hub("unsync", "hub.yaml", input="y\n")
    assert project.theirs() == before
    assert (project.predictions(), project.companions()) == ([], [])
    assert "hub_" not in json.dumps(owner.call("GET", "dm/columns/", project=project.id))
    assert "Nothing to remove" in hub("unsync", "hub.yaml").stdout


def test_the_bot_makes_way_when_a_larger_cohort_needs_its_place(
    hub, proxy, new_project, monkeypatch
):
    monkeypatch.setattr(pull, "_SLOWEST_COMMIT", timedelta(seconds=-60))
    project = new_project({text: {"ana": "cat"} for text in "ab"}, maximum_annotations=2)
    project.call("PATCH", body={"overlap_cohort_percentage": 50})
    write_spec(proxy.url, project.id, sink={"bot_annotations": True})
    assert "1 bot annotation added" in hub("run", "hub.yaml").stdout
    hub("run", "hub.yaml")

    project.call("PATCH", body={"overlap_cohort_percentage": 100})
    hub("run", "hub.yaml")
    assert [(len(task["annotations"]), task["is_labeled"]) for task in project.tasks()] == [
        (1, False)
    ] * 2


def test_a_reliability_project_follows_its_own_spec_and_no_other(hub, proxy, new_project):
    first, second = (new_project({"one": {"ana": "cat"}}) for _ in range(2))
    write_spec(proxy.url, first.id, sink={"reliability": "names"})
    hub("run", "hub.yaml")
    [companion] = first.companions()
    write_spec(proxy.url, [first.id, second.id], sink={"reliability": "names"})
    hub("run", "hub.yaml")
    assert first.companions() == [companion]

    write_spec(proxy.url, first.id, sink={"reliability": "names"})
    Path("hub.yaml").rename("other.yaml")
    hub("unsync", "other.yaml", "--yes")
    assert first.companions() == [companion]

import json
from datetime import timedelta
from pathlib import Path

import httpx
import pandas as pd
import pytest

from aggregation_hub.testing.conformance import check_plugin
from aggregation_hub_adapters.platforms.label_studio import pull
from aggregation_hub_adapters.platforms.label_studio.sink import LabelStudioSink
from aggregation_hub_adapters.platforms.label_studio.source import LabelStudioSource
from examples.label_studio.owner import choice_config
from examples.label_studio.server import TOKEN
from tests.adapters.platforms.label_studio.projects import MAJORITY, OURS, Project, write_spec

pytestmark = pytest.mark.server


def test_a_sync_writes_one_prediction_per_answered_task_and_only_once(hub, proxy, project):
    project.predict("one", "dog", "their model")
    theirs = project.theirs()
    write_spec(proxy.url, project.id, sink={"reliability": "pseudonyms"})

    assert "5 predictions added" in hub("run", "hub.yaml", "--dry-run").stdout
    assert proxy.writes == []
    assert not list(Path().rglob("label-studio-*"))

    hub("run", "hub.yaml")
    assert project.consensus() == MAJORITY
    assert project.theirs() == theirs
    confidence = pd.read_csv("out/consensus.csv", index_col="item")["confidence"]
    scores = {each["task"]: each["score"] for each in project.predictions()}
    assert scores == pytest.approx(confidence.to_dict(), abs=1e-4)

    proxy.seen.clear()
    assert "Nothing to write" in hub("run", "hub.yaml").stdout
    assert proxy.writes == []
    assert not any(TOKEN.encode() in f.read_bytes() for f in Path().rglob("*") if f.is_file())


def test_predictions_follow_annotations_as_they_come_change_and_go(hub, proxy, project, owner):
    write_spec(proxy.url, project.id)
    hub("run", "hub.yaml")
    kept = {each["task"]: each["id"] for each in project.predictions()}
    project.annotate("six", "ben", "cat")
    edited = project.task("two")["annotations"][0]["id"]
    owner.call("PATCH", f"annotations/{edited}/", {"result": owner.choice("ana", "cat")["result"]})
    owner.call("DELETE", f"annotations/{project.task('five')['annotations'][0]['id']}/")

    updates = []
    proxy.on(
        "PATCH /api/predictions/", lambda request: updates.append(request) or request.forward()
    )
    assert "1 prediction added, 1 updated, 1 removed" in hub("run", "hub.yaml").stdout
    assert json.loads(updates[0].body)["task"] == project.task("two")["id"]
    labels = {"one": "cat", "two": "cat", "three": "dog", "four": "cat", "six": "cat"}
    assert project.consensus() == {text: [label] for text, label in labels.items()}
    assert kept[project.task("two")["id"]] in [each["id"] for each in project.predictions()]


def test_a_run_downloads_only_the_tasks_that_changed(hub, proxy, project, monkeypatch):
    monkeypatch.setattr(pull, "_SLOWEST_COMMIT", timedelta(seconds=-60))
    write_spec(proxy.url, project.id)
    hub("run", "hub.yaml")
    project.annotate("six", "ben", "cat")
    pages = []
    proxy.on("GET .*fields=all", lambda request: pages.append(r := request.forward()) or r, times=9)

    assert "Used 14 answers" in hub("run", "hub.yaml").stdout
    assert [task["data"]["text"] for page in pages for task in page.json()["tasks"]] == ["six"]


def test_a_run_is_skipped_until_anything_that_it_reads_or_writes_changes(hub, proxy, project):
    def is_skipped():
        return "nothing has changed" in hub("run", "hub.yaml").stdout

    def write_gold(label):
        Path("gold.csv").write_text(f"item,label\n{project.task('one')['id']},{label}\n")

    write_gold("cat")
    options = {"source": {"gold": "gold.csv"}, "sink": {"review": True, "reliability": "names"}}
    write_spec(proxy.url, project.id, **options)
    assert not is_skipped()
    proxy.seen.clear()
    assert is_skipped()
    assert not [line for line in proxy.seen if "fields=all" in line or "/predictions/" in line]

    for change in (
        Path("out/consensus.csv").unlink,
        lambda: write_gold("dog"),
        lambda: write_spec(proxy.url, project.id, seed=1, **options),
        lambda: project.call("PATCH", body={"show_collab_predictions": True}),
        lambda: project.companions()[0].call("DELETE"),
    ):
        change()
        assert not is_skipped()
        assert is_skipped() or is_skipped(), "after a write to single tasks, one run checks them"


@pytest.mark.parametrize("damage", ["deleted in bulk", "copied in bulk", "edited"])
def test_a_run_without_new_annotations_still_repairs_predictions(
    hub, proxy, project, owner, monkeypatch, damage
):
    monkeypatch.setattr(pull, "_SLOWEST_COMMIT", timedelta(seconds=-60))
    write_spec(proxy.url, project.id)
    hub("run", "hub.yaml")
    first = project.predictions()[0]
    if damage == "deleted in bulk":
        project.call("DELETE", "model-versions/", {"model_version": OURS})
    elif damage == "copied in bulk":
        copy = {"task": first["task"], "result": first["result"], "model_version": OURS}
        project.call("POST", "import/predictions", [copy])
    else:
        wrong = owner.choice("ana", "dog")["result"]
        owner.call("PATCH", f"predictions/{first['id']}/", {"result": wrong})

    hub("run", "hub.yaml")
    assert project.consensus() == MAJORITY
    assert [task["total_predictions"] for task in project.tasks()] == [1, 1, 1, 1, 1, 0]


def test_a_deleted_task_and_a_damaged_cache_each_cause_a_full_pull(hub, proxy, project, owner):
    write_spec(proxy.url, project.id, sinks=[])
    hub("run", "hub.yaml")
    owner.call("DELETE", f"tasks/{project.task('one')['id']}/")
    assert "Used 10 answers" in hub("run", "hub.yaml").stdout
    for kept in Path(".aggregation-hub").rglob("*.json"):
        kept.write_text('{"version": 1, "cont')
    assert "Used 10 answers" in hub("run", "hub.yaml").stdout


def test_skips_and_copies_of_the_consensus_do_not_vote(hub, proxy, project, owner):
    write_spec(proxy.url, project.id)
    hub("run", "hub.yaml")
    project.annotate("five", "ben", "cat", was_cancelled=True)
    everything = {"selectedItems": {"all": True, "excluded": []}, "model_version": OURS}
    owner.call(
        "POST", "dm/actions/", everything, id="predictions_to_annotations", project=project.id
    )

    hub("run", "hub.yaml")
    record = json.loads(Path("out/run.json").read_text())
    assert record["counts"]["answers"] == 13
    assert record["dropped"] == {"skipped": 1, "written by the hub": 5}


def test_gold_comes_from_a_file_and_on_request_from_ground_truth(hub, proxy, project):
    project.annotate("three", "dara", "cat", ground_truth=True)
    Path("gold.csv").write_text(f"item,label\n{project.task('one')['id']},dog\n")
    write_spec(proxy.url, project.id, source={"gold": "gold.csv"})
    hub("run", "hub.yaml")
    assert project.consensus() == MAJORITY | {"one": ["dog"]}

    write_spec(proxy.url, project.id, source={"ground_truth": True})
    hub("run", "hub.yaml")
    assert project.consensus() == MAJORITY | {"three": ["cat"]}


def test_other_models_are_scored_or_vote_on_request_and_ours_never_is(hub, proxy, project):
    project.predict("six", "dog", "llm")
    for text, label in {"one": "cat", "two": "dog", "three": "dog", "four": "dog"}.items():
        project.predict(text, label, "llm")
    write_spec(proxy.url, project.id, source={"predictions": "score"})
    hub("run", "hub.yaml")
    assert project.consensus() == MAJORITY
    scored = pd.read_csv("out/models.csv")[["model", "agreement", "items"]]
    assert scored.to_numpy().tolist() == [["model:llm", 0.75, 4]]

    project.predict("four", "cat", "llm")  # A model's latest prediction is its answer.
    write_spec(proxy.url, project.id, source={"predictions": "vote"})
    hub("run", "hub.yaml")
    assert project.consensus() == MAJORITY | {"six": ["dog"]}
    people = {f"{name}@example.com" for name in ("ana", "ben", "chen")}
    assert set(pd.read_csv("out/workers.csv")["worker"]) == people | {"model:llm"}


def test_projects_are_joined_on_a_field_and_pushed_to_each_or_to_one(hub, proxy, new_project):
    copies = [
        new_project({"one": {"ana": first}, "two": {"ana": second}})
        for first, second in [("cat", "cat"), ("cat", "dog"), ("dog", "dog")]
    ]
    master = new_project({"two": {}, "other": {}, "one": {}})
    numbers, agreed = [each.id for each in copies], {"one": ["cat"], "two": ["dog"]}
    write_spec(proxy.url, numbers, source={"join_on": "text"})
    assert "worker_from_project: true" in hub("check", "hub.yaml").stdout

    joined = {"join_on": "text", "worker_from_project": True}
    write_spec(proxy.url, numbers, source=joined, sink={"project": master.id})
    hub("run", "hub.yaml")
    assert [each.consensus() for each in (master, *copies)] == [agreed, {}, {}, {}]

    write_spec(proxy.url, numbers, source=joined)
    hub("run", "hub.yaml")
    assert [each.consensus() for each in copies] == [agreed] * 3


def test_an_old_export_is_pushed_without_touching_tasks_that_it_lacks(hub, proxy, project):
    Path("export.json").write_text(json.dumps(project.call("GET", "export")[:2]))
    write_spec(proxy.url, project.id)
    hub("run", "hub.yaml")
    connection = {"url": proxy.url, "project": project.id, "token": TOKEN}
    spec = {
        "source": {"use": "files", "with": {"paths": ["export.json"]}},
        "sinks": [{"use": "label_studio", "with": connection}],
    }
    Path("export.yaml").write_text(json.dumps(spec))

    assert "reliability was not written back" in hub("run", "export.yaml").stdout
    assert project.consensus() == MAJORITY


def test_an_export_of_other_tasks_with_the_same_ids_is_not_pushed(hub, proxy, project):
    tasks = [task | {"data": {"text": "from another server"}} for task in project.tasks()]
    Path("export.json").write_text(json.dumps(tasks))
    connection = {"url": proxy.url, "project": project.id, "token": TOKEN}
    spec = {
        "source": {"use": "files", "with": {"paths": ["export.json"]}},
        "sinks": [{"use": "label_studio", "with": connection}],
    }
    Path("export.yaml").write_text(json.dumps(spec))

    assert "but show other data" in hub("run", "export.yaml", status=1).stderr
    assert proxy.writes == []


def test_the_source_and_the_sink_pass_the_checks_for_plugins(proxy, project):
    connection = {"url": proxy.url, "project": project.id, "token": TOKEN}
    source = LabelStudioSource(**connection)
    check_plugin(source)
    check_plugin(LabelStudioSink(**connection), source=source)


def test_an_annotation_that_a_reviewer_rejected_does_not_vote(hub, proxy, new_project, owner):
    project = new_project({"one": {"ana": "cat"}})
    project.annotate("one", "ben", "dog", last_action="rejected")
    write_spec(proxy.url, project.id, sinks=[])
    assert "1 rejected" in hub("run", "hub.yaml").stdout


def test_label_picks_the_controls_and_alias_follows_a_renamed_class(hub, proxy, new_project):
    project = new_project({"one": {"ana": "kitten", "ben": "kitten", "chen": "dog"}})
    write_spec(proxy.url, project.id, source={"label": "label", "alias": {"kitten": "cat"}})
    hub("run", "hub.yaml")
    assert project.consensus() == {"one": ["cat"]}

    write_spec(proxy.url, project.id, source={"label": "lable"})
    assert 'Did you mean "label"?' in hub("run", "hub.yaml", status=2).stderr


def test_the_report_shows_a_picture_that_was_uploaded_to_the_project(hub, proxy, owner):
    from PIL import Image

    config = choice_config(["cat", "dog"]).replace("<Text ", "<Image ")
    project = Project(owner, owner.create_project("Photos", config, []))
    Image.new("RGB", (40, 30), "teal").save("pet.png")
    httpx.post(
        f"{proxy.upstream}/api/projects/{project.id}/import",
        files={"file": ("pet.png", Path("pet.png").read_bytes())},
        headers={"Authorization": f"Token {TOKEN}"},
        trust_env=False,
        timeout=None,
    ).raise_for_status()
    [task] = project.tasks()
    for vote in {"ana": "cat", "ben": "dog"}.items():
        owner.call("POST", f"tasks/{task['id']}/annotations/", owner.choice(*vote))

    write_spec(proxy.url, project.id, sinks=[{"use": "report", "with": {"folder": "out"}}])
    hub("run", "hub.yaml")
    assert "data:image/jpeg;base64," in Path("out/report.html").read_text("utf-8")
    assert [line for line in proxy.seen if line.endswith("pet.png")]

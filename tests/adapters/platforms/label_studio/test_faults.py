"""After each fault, at most one more run must leave the project right and unharmed."""

import json
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from aggregation_hub_adapters.platforms.label_studio import api, client
from aggregation_hub_adapters.platforms.label_studio.connection import Connection
from examples.label_studio.owner import choice_config
from examples.label_studio.server import TOKEN
from tests.adapters.platforms.label_studio.projects import MAJORITY, VOTES, start_run, write_spec

pytestmark = pytest.mark.server

IMPORT = "POST .*/import/predictions"
PAGE = "GET /api/tasks/.*fields=all"


@pytest.fixture
def sync(hub, proxy, project, monkeypatch):
    """Runs a spec that pulls in pages of two, and afterwards checks that no harm was done."""
    monkeypatch.setattr(api, "PAGE_SIZE", 2)
    project.predict("one", "dog", "their model")
    theirs = project.theirs()
    write_spec(proxy.url, project.id)
    yield lambda status=0: hub("run", "hub.yaml", status=status)
    assert proxy.all_fired
    assert project.consensus() == MAJORITY
    assert project.theirs() == theirs


def reply(status, **more):
    return lambda request: httpx.Response(status, **more)


def after_committing(fault):
    return lambda request: request.forward() and fault(request)


def count(proxy, path):
    return sum(path in line for line in proxy.writes)


@pytest.mark.parametrize("status", [429, 502, 504])
def test_a_passing_error_is_outlasted_within_the_run(sync, proxy, status):
    proxy.on(PAGE, reply(status), after=1, times=2)
    proxy.on(IMPORT, reply(status))
    sync()


def test_a_busy_server_is_given_the_time_that_it_asks_for(sync, proxy, monkeypatch):
    pauses = []
    monkeypatch.setattr(
        "aggregation_hub_adapters.platforms.label_studio.client.time.sleep", pauses.append
    )
    proxy.on(IMPORT, reply(429, headers={"retry-after": "7"}))
    sync()
    assert 7 in pauses


def test_no_minute_has_more_requests_than_the_limit_whoever_sends_them(proxy, monkeypatch):
    clock, sent = SimpleNamespace(now=0.0), []
    clock.monotonic = lambda: clock.now
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(client, "time", clock)
    proxy.otherwise = lambda _: sent.append(clock.now) or httpx.Response(200, json={})
    paced = Connection(url=proxy.url, token=TOKEN, project=1, requests_per_minute=3)
    for _ in range(7):
        paced.connect().call("PATCH", "tasks/1/", {})
    assert sent == [0, 0, 0, 60, 60, 60, 120]


def test_a_lasting_error_fails_the_sink_alone(sync, proxy):
    proxy.on(IMPORT, reply(502), times=3)
    failed = sync(status=1)
    assert "5 predictions of project" in failed.stderr
    assert "with 502" in failed.stderr
    assert Path("out/consensus.csv").exists()
    sync()


@pytest.mark.parametrize("fault", [reply(504), lambda _: None], ids=["504", "hang-up"])
def test_an_import_whose_reply_is_lost_is_not_sent_again(sync, proxy, fault):
    proxy.on(IMPORT, after_committing(fault))
    sync()
    assert count(proxy, "import/predictions") == 1


def test_an_import_that_times_out_after_the_commit_is_not_sent_again(sync, proxy, project):
    def stall(_):
        requests = len(proxy.seen)
        while len(proxy.seen) == requests:
            time.sleep(0.05)

    write_spec(proxy.url, project.id, sink={"timeout": 3})
    proxy.on(IMPORT, after_committing(stall))
    sync()
    assert count(proxy, "import/predictions") == 1


def test_an_import_that_lands_after_the_run_is_undone_by_the_next(sync, proxy, project):
    held = []
    proxy.on(IMPORT, lambda request: held.append(request) or httpx.Response(504))
    sync()
    held[0].forward()
    assert len(project.predictions()) == 10
    sync()


def test_rows_that_an_import_silently_drops_are_sent_again(sync, proxy):
    def spoil(request):
        rows = json.loads(request.body)
        rows[0]["score"] = rows[3]["score"] = 1.0000000002
        request.body = json.dumps(rows).encode()
        return request.forward()

    proxy.on(IMPORT, spoil)
    assert "dropped 2 predictions" in sync().stdout


def test_an_import_too_large_for_a_proxy_is_sent_row_by_row(sync, proxy):
    proxy.on(IMPORT, reply(413), times=2)
    sync()
    assert count(proxy, "/api/predictions/") == 5


def test_an_access_token_that_lapses_midway_is_renewed(sync, proxy, personal_token, monkeypatch):
    lapsed = set()

    def lapse(request):
        lapsed.add(request.headers["authorization"])
        return guard(request)

    def guard(request):
        if request.headers.get("authorization") in lapsed:
            request.headers["authorization"] += "x"
        return request.forward()

    monkeypatch.setenv("LABEL_STUDIO_API_KEY", personal_token)
    proxy.on(PAGE, lapse, after=1)
    proxy.on(IMPORT, lapse)
    proxy.otherwise = guard
    sync()
    assert [token.split()[0] for token in lapsed] == ["Bearer", "Bearer"]


def emptied(request):
    return httpx.Response(200, json=request.forward().json() | {"tasks": []})


def without_results(request):
    request.path = request.path.replace("%2Cresult", "")
    return request.forward()


def cut_short(request):
    return httpx.Response(200, content=request.forward().content[:100])


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (reply(404, json={"detail": "Invalid page."}), "with 404 (Invalid page)"),
        (emptied, "incomplete page"),
        (without_results, "incomplete page"),
        (cut_short, "not whole JSON"),
    ],
    ids=["404", "emptied", "without results", "cut short"],
)
def test_a_partial_pull_leads_to_no_write(sync, proxy, monkeypatch, fault, message):
    sync()
    shutil.rmtree(".aggregation-hub")
    proxy.seen.clear()
    proxy.on(PAGE, fault, after=1, times=4 if fault is cut_short else 1)
    assert message in sync(status=1).stderr
    assert proxy.writes == []


def test_a_server_that_restarts_midway_is_caught_up_with(sync, proxy, server):
    proxy.on(IMPORT, after_committing(lambda _: server.kill()))
    try:
        assert "with 502" in sync(status=1).stderr
    finally:
        server.start()
    sync()


def test_changes_during_a_pull_are_neither_lost_nor_fatal(hub, proxy, project, owner, monkeypatch):
    def meddle(request):
        owner.call("DELETE", f"tasks/{project.task('one')['id']}/")
        project.annotate("two", "dara", "cat")
        project.annotate("two", "eli", "cat")
        project.annotate("six", "ana", "dog")
        return request.forward()

    monkeypatch.setattr(api, "PAGE_SIZE", 2)
    write_spec(proxy.url, project.id)
    proxy.on(PAGE, meddle, after=1)
    hub("run", "hub.yaml")
    assert set(project.consensus()) == set(VOTES) - {"one"}

    hub("run", "hub.yaml")
    labels = {"two": "cat", "three": "dog", "four": "cat", "five": "dog", "six": "dog"}
    assert project.consensus() == {text: [label] for text, label in labels.items()}


def test_predictions_follow_a_changed_labeling_config(hub, proxy, project, owner):
    write_spec(proxy.url, project.id)
    hub("run", "hub.yaml")
    stars = '<Rating name="stars" toName="text"/></View>'
    config = choice_config(["cat", "dog", "fox"]).replace("</View>", stars)
    project.call("PATCH", body={"label_config": config})
    rating = {"from_name": "stars", "to_name": "text", "type": "rating", "value": {"rating": 4}}
    fox = owner.choice("ana", "fox")["result"]
    project.annotate("six", "ana", "fox", result=[*fox, rating])

    assert "dropped" not in hub("run", "hub.yaml").stdout
    assert project.consensus() == MAJORITY | {"six": ["fox"]}
    newest = max(project.predictions(), key=lambda each: each["id"])
    assert [each["value"] for each in newest["result"]] == [{"choices": ["fox"]}, {"rating": 4}]


def test_a_run_that_is_killed_after_any_write_is_completed_by_the_next(hub, proxy, new_project):
    project = new_project({"two": VOTES["two"]})
    annotations = project.task("two")["annotations"]
    everything = {"review": True, "data_columns": True, "bot_annotations": True}
    write_spec(proxy.url, project.id, sink={"reliability": "names", **everything})
    kill = after_committing(lambda _: process.kill())
    proxy.on(PAGE, kill)
    proxy.on("^(POST|PATCH|DELETE)", kill, times=20)
    statuses = []
    while not statuses or statuses[-1] == -9:
        process = start_run()
        process.join()
        statuses.append(process.exitcode)

    assert statuses == [-9] * (len(proxy.writes) + 1) + [0]
    assert project.consensus() == {"two": ["dog"]}
    assert [tab["title"] for tab in project.tabs()] == ["Default", "Needs review"]
    task, [companion] = project.task("two"), project.companions()
    assert task["data"]["hub_consensus_label"] == "dog"
    assert (task["annotations"][:3], len(task["annotations"])) == (annotations, 4)
    assert (len(companion.tasks()), len(companion.tabs())) == (3, 1)

"""The review loop on a real server, with people who take their tasks from the label stream."""

import random
import time
from pathlib import Path

import pandas as pd
import pytest

from aggregation_hub.provisional import ReviewPolicy
from examples.label_studio.member import Member
from examples.label_studio.owner import choice_result
from tests.adapters.platforms.label_studio.projects import VOTES, start_run, write_spec

pytestmark = pytest.mark.server

LOOP = {"review": True, "route": True}
LENIENT = {"max_answers": 5, "target": 0.6}
SPLIT = {"ana": "cat", "ben": "dog"}
AGREED = {"ana": "cat", "ben": "cat"}
PROOF = {f"proof {n}": dict.fromkeys(AGREED, label) for n, label in enumerate(["cat", "dog"] * 2)}
"""Tasks that show ana and ben to be careful, so that it counts when they agree."""


@pytest.fixture(scope="module")
def lead(server):
    return Member(server.url, "lead")


@pytest.fixture(scope="module")
def team(server):
    return [Member(server.url, name) for name in ("kim", "lee", "max", "noor")]


def read_statuses():
    return pd.read_csv("out/consensus.csv", index_col="text")["item_status"]


def overlaps(project):
    tasks = {task["data"]["text"]: task for task in project.tasks()}
    return {
        text: (tasks[text]["overlap"], tasks[text]["is_labeled"]) for text in tasks.keys() - PROOF
    }


def work(member, project, label="cat"):
    """Answers all that the stream offers, and returns those texts."""
    return list(iter(lambda: member.label_next(project.id, lambda _: label), None))


def share_that_audits(count, project):
    """The audit goes by the tasks' ids, which depend on the tests that ran before."""
    ids = pd.Index([str(task["id"]) for task in project.tasks()])
    shares = (percent / 100 for percent in range(1, 101))
    return next(each for each in shares if ReviewPolicy(audit=each).are_audited(ids).sum() >= count)


def test_the_loop_ends_with_every_task_done_though_the_hub_is_killed_at_random(
    hub, proxy, new_project, team, lead
):
    chance = random.Random(0)
    truth = {f"text {n}": chance.choice(["cat", "dog"]) for n in range(10)}
    project = new_project({text: {} for text in truth}, maximum_annotations=2)
    audit = share_that_audits(3, project)
    review = {"reviewers": [lead.email], "max_answers": 3, "audit": audit, "target": 0.8}
    write_spec(proxy.url, project.id, sink={**LOOP, "bot_annotations": True}, review=review)
    decisions, kills = {}, 0

    def answer(member, text):
        own_chance = random.Random(member.email + text)
        return own_chance.choices([truth[text], "cat", "dog", None], [3, 3, 3, 1])[0]

    def take_turns():
        """Everyone labels, and the lead empties the tab. Says whether anyone found work."""
        labelled = 0
        while turn := sum(
            bool(each.label_next(project.id, lambda text, each=each: answer(each, text)))
            for each in team
        ):
            labelled += turn
        queue = [t for t in project.shown_in("Needs review") if t["data"]["text"] not in decisions]
        for task in queue:
            # Whatever the annotators say, even if it is true.
            decisions[task["data"]["text"]] = chance.choice(["cat", "dog"])
            lead.submit(task, decisions[task["data"]["text"]])
        return labelled or queue

    def run_until_killed():
        def kill(request):
            response = request.forward() if has_landed else None
            process.kill()
            return response

        has_landed, pattern = chance.random() < 0.5, chance.choice(["^GET", *["^[^G]"] * 3])
        proxy.on(pattern, kill, after=chance.randrange(12))
        process = start_run()
        process.join()
        proxy.faults.clear()
        assert process.exitcode in (0, -9)
        return process.exitcode == -9

    take_turns()
    for _ in range(8):
        kills += run_until_killed()
        take_turns()
    for _ in range(10):
        hub("run", "hub.yaml")
        if not take_turns():
            break

    assert kills >= 4
    statuses, consensus = read_statuses(), project.consensus()
    assert set(statuses.index) == set(truth)
    assert set(statuses) == {"settled", "decided"}
    assert set(statuses.index[statuses == "decided"]) == set(decisions)
    assert {text: consensus[text] for text in decisions} == {t: [d] for t, d in decisions.items()}
    assert project.shown_in("Needs review") == []
    assert all(is_labeled for _, is_labeled in overlaps(project).values())
    assert set(pd.read_csv("out/consensus.csv")["answers"]) == {2, 3}

    hub("unsync", "hub.yaml", "--yes")
    assert {(task["overlap"], str(task["meta"])) for task in project.tasks()} == {(2, "{}")}


def test_a_task_is_open_only_while_it_needs_an_answer_that_someone_can_give(
    hub, proxy, new_project, team
):
    kim, lee, *_ = team
    project = new_project(
        {"agreed": AGREED, "split": SPLIT, "blank": {}} | PROOF, maximum_annotations=2
    )
    for name in ("ana", "ben"):
        project.annotate("blank", name, "cat", result=[])
    project.owner.call("PATCH", f"tasks/{project.task('split')['id']}/", {"meta": {"batch": 7}})
    source = {"annotators": [kim.email, lee.email]}
    write_spec(proxy.url, project.id, source=source, sink=LOOP, review=LENIENT)

    assert "2 tasks opened for one more answer" in hub("run", "hub.yaml").stdout
    assert overlaps(project) == {"agreed": (2, True), "split": (3, False), "blank": (3, False)}
    assert project.shown_in("Needs review") == []
    proxy.seen.clear()
    hub("run", "hub.yaml")
    assert proxy.writes == []

    assert sorted(work(kim, project, None)) == ["blank", "split"]
    assert sorted(work(lee, project, None)) == ["blank", "split"]
    hub("run", "hub.yaml")
    assert read_statuses()["split"] == "needs_review"
    assert [task["data"]["text"] for task in project.shown_in("Needs review")] == ["split"]
    assert set(overlaps(project).values()) == {(2, True)}
    assert project.task("split")["meta"] == {"batch": 7}


def test_a_change_to_the_projects_overlap_is_noticed_and_outlasts_unsync(hub, proxy, new_project):
    project = new_project(
        {"agreed": AGREED, "split": SPLIT, "new": {}} | PROOF, maximum_annotations=1
    )
    source = {"annotators": ["chen@example.com"]}
    project.owner.user("chen")
    write_spec(proxy.url, project.id, source=source, sink=LOOP, review=LENIENT)
    hub("run", "hub.yaml")
    assert overlaps(project) == {"agreed": (1, True), "split": (3, False), "new": (1, False)}

    project.call("PATCH", body={"maximum_annotations": 4})
    assert "Someone has changed the overlap" in hub("run", "hub.yaml").stdout
    assert overlaps(project) == {"agreed": (1, True), "split": (4, False), "new": (4, False)}
    assert "Someone has changed the overlap" not in hub("run", "hub.yaml").stdout

    hub("unsync", "hub.yaml", "--yes")
    assert set(overlaps(project).values()) == {(4, False)}


def test_a_task_that_is_done_before_any_annotation_is_closed_until_unsync(hub, proxy, new_project):
    project = new_project({"agreed": AGREED, "new": {}}, maximum_annotations=1)
    project.predict("new", "dog", "llm")
    Path("gold.csv").write_text(f"item,label\n{project.task('new')['id']},dog\n")
    source = {"gold": "gold.csv", "predictions": "vote"}
    write_spec(proxy.url, project.id, source=source, sink=LOOP, review=LENIENT)
    hub("run", "hub.yaml")
    assert (overlaps(project)["new"], project.consensus()["new"]) == ((1, True), ["dog"])

    hub("unsync", "hub.yaml", "--yes")
    assert overlaps(project) == {"agreed": (1, True), "new": (1, False)}


def test_gold_tasks_reach_everyone_and_show_no_answer(hub, proxy, new_project, team):
    project = new_project({"one": AGREED, "two": AGREED, "three": {}}, maximum_annotations=2)
    gold = "".join(f"{project.task(text)['id']},cat\n" for text in ("one", "three"))
    Path("gold.csv").write_text(f"item,label\n{gold}")
    sink = {"gold_tasks": 3, "data_columns": True}
    write_spec(proxy.url, project.id, source={"gold": "gold.csv"}, sink=sink)

    assert "has 2 tasks with gold" in hub("run", "hub.yaml").stdout
    assert [sorted(work(member, project)) for member in team[:3]] == [["one", "three"]] * 3
    hub("run", "hub.yaml")
    assert project.consensus() == {"two": ["cat"]}
    assert project.task("one")["data"] == {"text": "one"}

    write_spec(proxy.url, project.id)
    hub("run", "hub.yaml")
    assert set(overlaps(project).values()) == {(2, True)}


def test_edits_are_decisions_that_stand_after_the_reviewer_has_left(
    hub, proxy, project, owner, server
):
    reviewer = Member(server.url, "leaver")
    sink = {"review": True, "bot_annotations": True}
    write_spec(proxy.url, project.id, sink=sink, review={"reviewers": [reviewer.email]})
    hub("run", "hub.yaml")
    time.sleep(0.5)  # No person edits an annotation sooner than that.
    dog = {"result": choice_result("dog"), "lead_time": 3}
    reviewer.call("PATCH", f"annotations/{project.task('four')['annotations'][0]['id']}/", dog)
    owner.call("PATCH", f"annotations/{project.task('one')['annotations'][-1]['id']}/", dog)
    reviewer.submit(project.task("six"), "dog")
    assert "other than the author has changed 1 annotation" in hub("run", "hub.yaml").stdout

    user = reviewer.call("GET", "current-user/whoami")["id"]
    owner.call("DELETE", f"organizations/1/memberships/{user}/")
    hub("run", "hub.yaml")
    decided = read_statuses().loc[lambda statuses: statuses == "decided"].index
    assert {text: project.consensus()[text] for text in decided} == {
        text: ["dog"] for text in ("one", "four", "six")
    }
    assert set(project.consensus()) == set(VOTES)
    assert not {task["data"]["text"] for task in project.shown_in("Needs review")} & set(decided)

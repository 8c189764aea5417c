"""A project that models have labelled, on a real server."""

import pandas as pd
import pytest

from examples.label_studio.member import Member
from examples.label_studio.owner import choice_config, choice_result
from tests.adapters.platforms.label_studio.projects import Project, write_spec

pytestmark = pytest.mark.server

PETS = ["cat", "dog"]


def test_people_are_sent_only_the_tasks_that_the_models_cannot_settle(hub, proxy, server, owner):
    def task(text, by_models, by_people=()):
        return {
            "data": {"text": text},
            "predictions": [
                {"model_version": model, "result": choice_result(label)}
                for model, label in zip(("large", "small"), by_models, strict=True)
            ],
            "annotations": [owner.choice(*vote) for vote in zip(("ana", "ben"), by_people)],  # noqa: B905
        }

    # People bear the models out where those agree, and follow neither where they differ.
    checked = [task(f"checked {n}", [pet] * 2, [pet] * 2) for n, pet in enumerate(PETS * 15)]
    checked += [task(f"split {n}", PETS, [pet] * 2) for n, pet in enumerate(PETS * 3)]
    easy = [task(f"easy {n}", [pet] * 2) for n, pet in enumerate(PETS * 2)]
    hard = [task(f"hard {n}", PETS) for n in range(4)]
    tasks = [*checked, *easy, *hard]
    project = Project(owner, owner.create_project("Pets", choice_config(PETS), tasks))
    pat = Member(server.url, "pat")
    source = {"predictions": "vote", "annotators": [pat.email]}
    loop, review = {"review": True, "route": True}, {"max_answers": 2, "target": 0.97}
    write_spec(proxy.url, project.id, source=source, sink=loop, method="auto", review=review)
    theirs = project.predictions(ours=False)

    hub("run", "hub.yaml")
    served = list(iter(lambda: pat.label_next(project.id, lambda _: "dog"), None))

    assert sorted(served) == [each["data"]["text"] for each in hard]
    assert [project.consensus()[f"easy {n}"] for n in range(2)] == [["cat"], ["dog"]]
    assert project.predictions(ours=False) == theirs
    assert pd.read_csv("out/models.csv")["model"].tolist() == ["model:large", "model:small"]

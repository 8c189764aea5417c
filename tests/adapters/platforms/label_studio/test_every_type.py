"""Each sample project, loaded into the server, against the server's export of it."""

import json
from pathlib import Path

import httpx
import pandas as pd
import pytest

import aggregation_hub
from aggregation_hub_adapters.formats.label_studio import to_predictions
from examples.label_studio.server import TOKEN
from tests.adapters.platforms.label_studio.projects import Project, load_sample

pytestmark = pytest.mark.server

SAMPLES = Path(__file__).parents[3] / "data" / "label_studio"
NAMES = sorted(folder.name for folder in SAMPLES.iterdir())
LOST_WHEN_FLAT = {"audio_labels": "texts", "ocr": "texts", "relations": "relations"}
"""The keys of regions that a flat export has nothing for."""


@pytest.mark.parametrize("name", NAMES)
def test_the_server_gives_the_exports_consensus_and_accepts_it(proxy, owner, name):
    project, sample_ids = load_sample(owner, SAMPLES / name)
    questions = {"similar": {"kind": "similarity"}} if name == "similarity_pairs" else {}
    connection = {"url": proxy.url, "project": project.id, "token": TOKEN}
    live = aggregation_hub.run(
        {
            "source": {"use": "label_studio", "with": connection},
            "questions": questions,
            "sinks": [{"use": "label_studio", "with": {"reliability": "off"}}],
        }
    )
    files = {"paths": [SAMPLES / name / "export.json"], "config": SAMPLES / name / "config.xml"}
    saved = aggregation_hub.run({"source": {"use": "files", "with": files}, "questions": questions})

    columns = ["item", "question", "label", "confidence", "answers", "tied"]
    renamed = live.consensus.assign(item=live.consensus["item"].map(sample_ids))
    pd.testing.assert_frame_equal(renamed[columns], saved.consensus[columns])
    assert live.record["dropped"] == saved.record["dropped"]
    # Only bulk import validates, and a row that it dropped would have been sent again.
    if saved.dataset.details.is_importable:
        assert proxy.writes == [f"POST /api/projects/{project.id}/import/predictions"]
    pushed = {sample_ids[str(each["task"])]: each["result"] for each in project.predictions()}
    assert pushed.keys() == set(saved.consensus["item"])
    wanted = to_predictions(saved, saved.dataset.details)
    assert pushed == {item: each["result"] for item, each in wanted.items()}


@pytest.mark.parametrize("name", NAMES)
def test_the_consensus_file_is_ready_to_import(owner, name, tmp_path):
    config = SAMPLES / name / "config.xml"
    result = aggregation_hub.aggregate(
        SAMPLES / name / "export.json", config=config, out=tmp_path, format="label_studio"
    )
    tasks = json.loads((tmp_path / "consensus.json").read_bytes())
    project = Project(owner, owner.create_project("Imported", config.read_text("utf-8"), tasks))
    items = result.consensus["item"].nunique()
    assert sum(len(task["annotations"]) for task in project.tasks()) == items
    assert len(project.predictions()) == items


@pytest.mark.parametrize(
    "name", [name for name in NAMES if not (SAMPLES / name / "export.csv").exists()]
)
def test_the_servers_csv_has_the_answers_of_its_json(owner, server, name, read):
    project, _ = load_sample(owner, SAMPLES / name)

    def answers(export_type):
        export = httpx.get(
            f"{server.url}/api/projects/{project.id}/export?exportType={export_type}",
            headers={"Authorization": f"Token {TOKEN}"},
            timeout=None,
            trust_env=False,
        )
        files = {f"export.{export_type.lower()}": export.content}
        questions = read(files, config=SAMPLES / name / "config.xml").questions
        labels = {each.question: list(map(each.values.to_json, each.values)) for each in questions}
        if lost := LOST_WHEN_FLAT.get(name):
            (regions,) = labels.values()
            return [[region | {lost: None} for region in label] for label in regions]
        return labels

    assert answers("CSV") == answers("JSON")

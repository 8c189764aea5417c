import json
import runpy
from pathlib import Path

import pandas as pd
import pytest

from aggregation_hub import InputError, aggregate

ROOT = Path(__file__).parents[3]
SAMPLES = ROOT / "tests" / "data" / "label_studio"
FLAT = [
    path
    for path in sorted(SAMPLES.glob("*/export.*"))
    if path.name != "export.json" and path.parent.name not in ("column_clash", "per_region_choices")
]


def frames(dataset):
    columns = ["item", "worker", "label", "seconds", "timestamp"]
    return {
        q.question: (q.kind, q.to_frame()[columns].to_numpy().tolist()) for q in dataset.questions
    }


@pytest.mark.parametrize("path", FLAT, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_flat_export_gives_the_answers_of_the_json_export(read, path):
    full = frames(read({}, paths=[path.with_name("export.json")]))
    assert frames(read({}, paths=[path])) == full
    assert frames(read({}, paths=[path], config=path.with_name("config.xml"))) == full


@pytest.mark.parametrize("name", ["export.csv", "export.min.json"])
def test_a_flat_export_loses_per_region_choices_and_says_so(read, warnings, name):
    dataset = read({}, paths=[SAMPLES / "per_region_choices" / name])
    assert [(each.question, len(each)) for each in dataset.questions] == [("entity", 21)]
    assert 'Skipped "tone"' in warnings[0]


@pytest.mark.parametrize("name", ["export.csv", "export.min.json"])
def test_data_named_like_a_control_is_no_answer(read, name):
    folder = SAMPLES / "column_clash"
    (annotations,) = read({}, paths=[folder / name], config=folder / "config.xml").questions
    assert len(annotations) == 20
    assert "from-data" not in annotations.values.labels


@pytest.mark.parametrize("name", ["snapshot_emails.json", "snapshot_emails.csv"])
def test_workers_are_named_by_email_where_the_export_has_it(read, name):
    (annotations,) = read({}, paths=[SAMPLES / "choices_single" / name]).questions
    assert annotations.worker_ids[0] == "ana@example.com"


def test_a_page_of_the_task_list_and_target_storage_read_like_an_export(read):
    folder = SAMPLES / "choices_single"
    full = frames(read({}, paths=[folder / "export.json"]))
    page = frames(read({}, paths=[folder / "api_tasks_page.json"]))["sentiment"][1]
    assert page == full["sentiment"][1][: len(page)] != []
    stored = {
        f"bucket/{each['id']}": json.dumps(
            each | {"task": {"id": t["id"], "data": t["data"]}}, indent=1
        )
        for t in json.loads((folder / "export.json").read_bytes())
        for each in t["annotations"]
    }
    assert frames(read(stored, paths=["bucket"])) == full


def test_a_csv_in_which_nothing_differs_needs_the_label_named(read):
    with pytest.raises(InputError, match=r'"mood" or "text".*--label'):
        read("annotation_id,annotator,id,mood,text\n1,1,1,glad,Hi\n")


def test_files_that_all_name_one_user_get_a_hint(read, warnings):
    folder = ROOT / "tests" / "data" / "inputs" / "label_studio_file_per_annotator"
    paths = [folder / "north.json", folder / "south.json"]
    with pytest.raises(InputError, match="--join-on"):
        read({}, paths=paths)
    read({}, paths=paths, join_on="image")
    assert "--worker-from-file" in warnings[0]


def test_the_demo_is_what_its_script_simulates_and_its_guesser_is_found():
    demo = ROOT / "examples" / "demo"
    tasks, truth = runpy.run_path(str(demo / "simulate.py"))["simulate"]()
    assert json.loads((demo / "export.json").read_bytes()) == tasks
    result = aggregate(demo / "export.json")
    labels = result.consensus.set_index("item")["label"]
    assert (labels == pd.Series(truth).rename(str)).mean() > 0.9
    assert result.workers.set_index("worker")["reliability"].idxmin() == "annotator5@example.com"

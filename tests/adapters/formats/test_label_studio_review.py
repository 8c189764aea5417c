"""The review loop on exports with outlines, sound and video."""

import json
from pathlib import Path

import pandas as pd
import pytest

from aggregation_hub import aggregate
from aggregation_hub_adapters.formats.label_studio import to_predictions

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).parents[2] / "data" / "label_studio"
REVIEWER = 4
each_sample = pytest.mark.parametrize(
    "folder",
    [SAMPLES / name for name in ("polygon_labels", "audio_labels", "video_rectangles")],
    ids=lambda folder: folder.name,
)


def run(folder, **options):
    return aggregate(folder / "export.json", config=folder / "config.xml", **options)


def places(results):
    """The class of each region, and the numbers that say where it begins."""

    def place(value):
        if "sequence" in value:
            return min((each["frame"], each["x"], each["y"]) for each in value["sequence"])
        return sorted(value["points"]) if "points" in value else [value["start"], value["end"]]

    values = [each["value"] for each in results if each["type"] != "textarea"]
    return sorted((value.get("labels") or value["polygonlabels"], place(value)) for value in values)


@each_sample
def test_a_reviewers_regions_are_pushed_as_they_were_drawn(folder):
    found = run(folder, reviewers=[str(REVIEWER)])
    predictions = to_predictions(found, found.dataset.details)
    assert set(found.consensus["item_status"]) == {"decided"}
    for task in json.loads((folder / "export.json").read_bytes()):
        (drawn,) = (each for each in task["annotations"] if each["completed_by"] == REVIEWER)
        assert places(predictions[str(task["id"])]["result"]) == places(drawn["result"])


@each_sample
def test_regions_that_are_typed_into_the_queue_are_final_in_the_next_run(folder, tmp_path):
    run(folder, audit=1, out=tmp_path)
    queue = pd.read_csv(tmp_path / "review.csv", dtype=object)
    kept = json.loads(queue["label"][0])[-1:]
    queue["decision"] = [json.dumps(kept), "[]", "", ""]
    queue.to_csv(tmp_path / "review.csv", index=False)

    found = run(folder, audit=1, out=tmp_path, decisions=tmp_path / "review.csv")

    one_region, no_region, *still_open = queue["item"]
    labels = found.consensus.set_index("item")["label"]
    assert (labels[one_region], labels[no_region]) == (kept, [])
    assert sorted(found.review["item"]) == sorted(still_open)
    predictions = to_predictions(found, found.dataset.details)
    assert len(places(predictions[one_region]["result"])) == 1
    assert predictions[no_region] == {"result": [], "score": 1}

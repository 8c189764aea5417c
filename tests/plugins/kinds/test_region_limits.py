"""An item past a limit is refused by a process that may use little memory and little time."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import InputError, aggregate
from aggregation_hub_plugins.masks.kind import Masks
from aggregation_hub_plugins.tracks import fusing

CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from click.testing import CliRunner
from aggregation_hub.cli import main
for name in sys.argv[1:]:
    result = CliRunner().invoke(main, ["aggregate", f"{name}.csv", "--out", "out"])
    print(json.dumps([result.exit_code, result.output]), flush=True)
"""


def table(answers):
    """All on one item. Each region gets the label "a"."""
    labels = [json.dumps([{"label": "a"} | region for region in answer]) for answer in answers]
    return pd.DataFrame({"item": "crowded", "worker": range(len(labels)), "label": labels})


def comb(teeth, upright=False):
    corners = [[10 + index % 2 * 2 * teeth, index] for index in range(2 * teeth)]
    corners += [[0, 2 * teeth], [0, -1]]
    return {"points": [corner[::-1] if upright else corner for corner in corners]}


def track(*frames):
    return {"keyframes": [{"frame": at, "x": 0, "y": 0, "width": 9, "height": 9} for at in frames]}


def oversized_items():
    """Each name's answers, and what its refusal says."""
    boxes = [{"x": index / 1000, "y": 0, "width": 50, "height": 50} for index in range(2_000)]
    spans = [{"start": index, "end": 99_999} for index in range(20_000)]
    invented = [
        [{"start": at, "end": at + 1} for at in range(w, 26_000, 2_000)] for w in range(2_000)
    ]
    pixels = {"rle": {"size": [1, 4 * 10**9], "counts": [0, 4 * 10**9]}}
    return {
        "boxes": ([boxes, boxes], 'on item "crowded", there are over 10,000,000 pairs of regions'),
        "spans": ([spans], 'on item "crowded", there are over 10,000,000 pairs of spans'),
        "invented": (invented, "come to 52,000,000, and the limit is 50,000,000"),
        "tracks": ([[track(at, 9_999) for at in range(600)]] * 2, "count as over 10,000,000 pairs"),
        "combs": ([[comb(9_000)], [comb(9_001)]], "count as over 10,000,000 pairs"),
        "grid": ([[comb(500)], [comb(500, upright=True)]], "cross each other over 250,000 times"),
        "wide": ([[pixels], [{"points": [[0, 0], [4e9, 0], [0, 1]]}]], "over 10,000,000 columns"),
    }


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_items_past_a_limit_are_refused_within_two_gigabytes(tmp_path):
    items = oversized_items()
    for name, (answers, _) in items.items():
        table(answers).to_csv(tmp_path / f"{name}.csv", index=False)
    output = subprocess.check_output(
        [sys.executable, "-c", CAPPED, *items], cwd=tmp_path, text=True
    )
    for line, (_, refusal) in zip(output.splitlines(), items.values(), strict=True):
        status, message = json.loads(line)
        assert refusal in message
        assert status == 2


def test_tracks_with_too_many_key_frames_between_them_are_refused(monkeypatch):
    monkeypatch.setattr(fusing, "_MOST_BOXES", 100)
    answers = table([[track(*range(worker, 60, 3))] for worker in range(3)])
    with pytest.raises(InputError, match="186 boxes on each other's key frames"):
        aggregate(answers, kind="tracks")


def test_a_scribble_and_an_endless_run_are_broken_regions():
    scribble = {"points": np.random.default_rng(0).random((20_000, 2)).tolist()}
    endless = {"rle": {"size": [9, 9], "counts": "o" * 1_000_000}}
    label, faults = Masks.parse_leniently(table([[scribble, endless, comb(50)]])["label"][0])
    assert len(label) == 1
    assert faults == [
        "a polygon that crosses itself over 1,000 times",
        "a mask with a run that is longer than any image",
    ]

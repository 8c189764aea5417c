"""Programs keep working, and stored data keeps opening.

The stored samples of the history, of DeepAgg's model and of a sync are opened beside their code.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from aggregation_hub import aggregate
from tests.crowds import table
from tests.release.surface import facts

HERE = Path(__file__).parent


def test_all_that_was_released_is_still_there():
    released = {fact for path in HERE.glob("*.txt") for fact in path.read_text().splitlines()}
    assert released
    assert sorted(released - facts()) == []


def test_a_spec_of_version_1_runs(hub, monkeypatch):
    shutil.copy(HERE / "spec-1.yaml", "hub.yaml")
    Path("votes.csv").write_text(
        "item,worker,label\n1,a,no\n1,b,no\n1,007,yes\n2,a,yes\n2,007,yes\n"
    )
    monkeypatch.setenv("RESULTS", "out")
    hub("run", "hub.yaml")
    consensus = pd.read_json("out/consensus.jsonl", lines=True, dtype=False)
    assert consensus[["item", "label", "answers"]].to_numpy().tolist() == [["1", "no", 2]]
    assert Path("out/report.html").exists()


def test_a_deepagg_plus_model_of_version_1_gives_what_it_gave():
    model = HERE.parent / "data" / "models" / "deepagg_plus-1.safetensors"
    votes = table(i="aab", j="bbb", k="ca-", l="ccb")
    consensus = aggregate(votes, method="deepagg_plus", options={"model": model}).consensus
    assert list(consensus["confidence"]) == pytest.approx(
        [0.76689, 0.8788, 0.45982, 0.76689], abs=1e-4
    )

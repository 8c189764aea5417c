import json
from pathlib import Path

import pandas as pd
import pytest

from aggregation_hub import aggregate

FILE = Path("out/export/label.preference.jsonl")


def triples(records):
    return [(each["prompt"], each["chosen"], each["rejected"]) for each in records]


def test_a_ranking_gives_every_pair_that_it_implies(export):
    items = {"q": {"prompt": "Why?", "a": "Text A", "b": "Text B", "c": "Text C"}}
    export("preference", {"q": ["b", "a", "c"]}, "ranking", items)
    assert triples(map(json.loads, FILE.read_text("utf-8").splitlines())) == [
        ("Why?", "Text B", "Text A"),
        ("Why?", "Text B", "Text C"),
        ("Why?", "Text A", "Text C"),
    ]


@pytest.mark.slow
def test_hugging_face_loads_the_pairs_and_ties_are_counted(tmp_path, load_dataset):
    votes = {("Why?", "Because.", "No."): "left", ("How?", "Eh.", "Thus."): "right"}
    votes["Who?", "Me.", "You."] = "tie"
    rows = [(*pair, worker, label) for pair, label in votes.items() for worker in "abc"]
    answers = pd.DataFrame(rows, columns=["prompt", "left", "right", "worker", "label"])
    result = aggregate(answers, kind="preference", out=tmp_path, export="preference")
    assert set(triples(load_dataset(str(tmp_path / "export"))["train"])) == {
        ("Why?", "Because.", "No."),
        ("How?", "Thus.", "Eh."),
    }
    assert any("leaves out 1 item with a tie" in each for each in result.warnings)

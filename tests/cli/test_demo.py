from pathlib import Path

import pandas as pd

DEMO = Path(__file__).parents[2] / "examples/demo"


def test_the_demo_finds_the_planted_labels_and_says_where_the_report_is(hub):
    said = hub("demo").stdout
    out = Path("aggregation-hub-demo").resolve()
    assert (out / "report.html").as_uri() in said
    assert "<svg" in (out / "report.html").read_text("utf-8")
    truth = pd.read_csv(DEMO / "truth.csv", index_col="item")["label"]
    labels = pd.read_csv(out / "consensus.csv", index_col="item")["label"]
    assert labels.eq(truth).mean() > 0.85
    # The manual's examples go on with this file.
    assert (out / "demo-export.json").read_bytes() == (DEMO / "export.json").read_bytes()


def test_the_demo_names_a_folder_that_it_cannot_write(hub):
    Path("taken").touch()
    assert "cannot write to taken" in hub("demo", "--out", "taken", status=1).stderr

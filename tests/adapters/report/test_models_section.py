import html
import re
from pathlib import Path

import pandas as pd
import pytest

from examples.tickets.simulate import write_for_models

pytestmark = pytest.mark.slow


def report_of(hub, *files):
    hub("aggregate", *files, "--out", "out")
    page = Path("out/report.html").read_text("utf-8")
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def test_the_report_says_which_model_can_replace_a_person_and_how_the_other_errs(hub):
    write_for_models()
    text = report_of(hub, "by_models.csv", "by_people.csv")
    assert "model:large yes It proved as good as 3 of 3 people" in text
    assert re.search(r"model:small no [^“]* It gives “bug” too often", text)
    assert "How common each label is" in text


def test_without_people_the_report_says_how_many_labels_it_takes(hub):
    write_for_models()
    pd.read_csv("by_models.csv").head(100).to_csv("one_model.csv", index=False)
    text = report_of(hub, "one_model.csv")
    assert re.search("model:large too few to tell .* at least 30 more items", text)
    assert "How common each label is" not in text

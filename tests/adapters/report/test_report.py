import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import pandas as pd
import pytest

from aggregation_hub import KINDS, Context, RunError, aggregate, read_answers
from aggregation_hub.testing import simulate, simulate_choices
from aggregation_hub_adapters.report.page import render
from aggregation_hub_adapters.report.sink import ReportSink

MARKUP = """"'><script>document.title='ran'</script><img src=x>{{ 7*7 }}"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html.partition("<body>")[2])
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def result_of(answers, kind="choice", **dataset):
    result = aggregate(answers, kind=kind, method="majority")
    return replace(result, dataset=replace(result.dataset, **dataset))


def hostile_result():
    """Markup in every place that a user's text can come from."""
    ids = [f"a{MARKUP}", "b"]
    answers = pd.DataFrame(
        {"item": ids * 2, "worker": [MARKUP, MARKUP, "w", "w"], "label": [MARKUP, "x", "y", "z"]}
    )
    result = result_of(
        answers,
        description=MARKUP,
        items=pd.DataFrame({MARKUP: MARKUP, "text": "plain"}, index=ids),
        origins=pd.DataFrame(
            {"url": [f"https://example.com/{MARKUP}", "javascript:go()"]}, index=ids
        ),
        predictions=[read_answers(answers)],
    )
    return replace(result, questions={MARKUP: result.questions["label"]}, warnings=[MARKUP])


def write(result, folder):
    changes = ReportSink(folder=folder).plan(result, Context())
    for change in changes:
        change.apply()
    return changes


@pytest.mark.parametrize(
    ("crowd", "verdict"),
    [
        ({"accuracy": (0.93, 0.98)}, "The labels look good."),
        ({"accuracy": (0.7, 0.85)}, "The labels are usable, with some review."),
        ({"accuracy": (0.35, 0.5)}, "The labels need work."),
        ({"answers_per_item": 1}, "The labels cannot be judged yet."),
        ({"items": 3}, "The labels cannot be judged yet."),
    ],
)
def test_the_headline_says_how_good_the_labels_are(crowd, verdict):
    assert verdict in Page(render(result_of(simulate_choices(**crowd).answers))).text[:80]


def test_the_first_screen_names_the_worker_and_the_labels_to_attend_to():
    answers = simulate_choices(items=300, accuracy=(0.9, 0.95)).answers
    answers.loc[answers["worker"] == "w3", "label"] = "c2"
    answers.loc[(answers["label"] == "c0") & (answers.index % 4 == 0), "label"] = "c1"
    steps = Page(render(result_of(answers))).text.partition("Question")[0]
    assert 'Look into 1 flagged worker. "w3" (always one label).' in steps
    assert 'Sharpen the guidelines on "c0" and "c1".' in steps


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gets_its_charts_and_no_raw_json(kind):
    text = Page(render(result_of(simulate(kind, items=20, answers_per_item=3).answers, kind))).text
    assert all(
        part in text for part in ("Krippendorff's alpha", "Confidence", "Workers", "Review queue")
    )
    assert not re.search(r'[{}]|\["|\bnan\b|None[^ ]', text)


def test_the_queue_shows_an_items_own_text_and_links_to_its_task():
    spans = ['[{"start": 0, "end": 3, "label": "PER"}]', "[]"]
    page = Page(
        render(
            result_of(
                pd.DataFrame({"item": "7", "worker": ["a", "b"], "label": spans}),
                "spans",
                items=pd.DataFrame({"text": ["Ada wrote it."]}, index=["7"]),
                origins=pd.DataFrame({"url": ["http://localhost:8080/tasks/7"]}, index=["7"]),
            )
        )
    )
    assert "Ada wrote it." in page.text
    assert "Ada [PER]" in page.text
    assert "http://localhost:8080/tasks/7" in page.links


def test_models_are_shown_beside_the_people():
    crowd = simulate_choices(accuracy=(1, 1))
    guesses = crowd.truth.mask(pd.Series(range(200), crowd.truth.index) < 50, "other")
    model = read_answers(guesses.rename_axis("item").reset_index(name="label").assign(worker="llm"))
    text = Page(render(result_of(crowd.answers, predictions=[model]))).text
    assert re.search(r"Models .* llm .* 75%", text)


@pytest.mark.slow
def test_in_a_browser_users_text_stays_text_and_nothing_is_fetched(tmp_path):
    browser = shutil.which("chromium")
    assert browser, "This test needs Chromium on the PATH."
    write(hostile_result(), tmp_path)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    command = [browser, *flags, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    shown = subprocess.run(
        [*command, (tmp_path / "report.html").as_uri()],
        capture_output=True,
        check=True,
        encoding="utf-8",
        timeout=120,
    ).stdout
    page = Page(shown)
    assert "<title>Label quality" in shown
    assert MARKUP in page.text
    assert "svg" in page.tags
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert set(page.links) == {"#notes", f"https://example.com/{MARKUP}"}


def test_the_page_stays_small_however_large_the_input():
    crowd = simulate_choices(items=4000, workers=400, classes=300)
    answers = crowd.answers.assign(label=crowd.answers["label"] + "<" * 500)
    items = pd.DataFrame(dict.fromkeys("abcdef", "<" * 2000), index=crowd.truth.index)
    assert len(render(result_of(answers, items=items)).encode()) < 100_000


def test_of_many_questions_the_weakest_comes_first_with_its_own_workers():
    answers = simulate_choices(items=60, accuracy=(0.9, 0.95)).answers
    columns = dict.fromkeys("abcde", answers["label"])
    columns["weak"] = answers["label"].mask(answers["worker"] == "w3", "c2")
    result = aggregate(answers.assign(**columns), label=list(columns), method="majority")
    _, first, *others = Page(render(result)).text.split("Question “")
    assert first.startswith("weak”")
    assert "always one label" in first
    assert ["always one label" in section for section in others] == [False] * 5


def test_an_unchanged_result_leaves_the_file_alone(tmp_path):
    answers = simulate_choices().answers
    assert len(write(result_of(answers), tmp_path / "out")) == 1
    assert write(result_of(answers.iloc[::-1]), tmp_path / "out") == []
    assert len(write(result_of(answers.iloc[1:]), tmp_path / "out")) == 1
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["report.html"]


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "out").write_text("a file")
    with pytest.raises(RunError, match=r"cannot write .*out.*report\.html"):
        write(result_of(simulate_choices().answers), tmp_path / "out")

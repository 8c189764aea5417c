import json
import re
import tempfile
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest

from aggregation_hub import KINDS, Context, RunError, aggregate, read_answers, run
from aggregation_hub.provisional import Display
from aggregation_hub.testing import simulate, simulate_choices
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


def result_of(answers, kind="choice", audit=0, **dataset):
    result = aggregate(answers, kind=kind, method="majority", audit=audit)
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
        comments=pd.DataFrame({"item": ids, "worker": MARKUP, "question": "q", "text": MARKUP}),
    )
    return replace(result, warnings=[MARKUP])


def write(result, folder):
    changes = ReportSink(folder=folder).plan(result, Context())
    for change in changes:
        change.apply()
    return changes


def render(result, page="report.html"):
    with tempfile.TemporaryDirectory() as folder:
        write(result, Path(folder))
        return next(Path(folder).glob(page)).read_text(encoding="utf-8")


def one_item(kind, labels, **dataset):
    """The queue of a report on the item 7, with each worker's label in its JSON form."""
    cells = [label if isinstance(label, str) else json.dumps(label) for label in labels.values()]
    answers = pd.DataFrame({"item": "7", "worker": list(labels), "label": cells})
    return render(result_of(answers, kind, audit=1, **dataset)).partition("<h3>Review queue")[2]


def text_of(html):
    return Page(f"<body>{html}").text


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
    assert verdict in Page(render(result_of(simulate_choices(**crowd).answers))).text[:400]


def test_the_first_screen_names_the_worker_and_the_labels_to_attend_to():
    answers = simulate_choices(items=300, accuracy=(0.9, 0.95)).answers
    answers.loc[answers["worker"] == "w3", "label"] = "c2"
    answers.loc[(answers["label"] == "c0") & (answers.index % 4 == 0), "label"] = "c1"
    steps = Page(render(result_of(answers))).text.partition("Question")[0]
    assert 'Look into 1 flagged worker. "w3" (always one label).' in steps
    assert 'Sharpen the guidelines on "c0" and "c1".' in steps


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gets_its_charts_and_no_raw_json(kind):
    answers = simulate(kind, items=20, answers_per_item=3).answers
    text = Page(render(result_of(answers, kind, audit=0.3))).text
    assert all(
        part in text for part in ("Krippendorff's alpha", "Confidence", "Workers", "Review queue")
    )
    assert not re.search(r'[{}]|\["|\bnan\b|None[^ ]', text)


def test_models_are_shown_beside_the_people():
    crowd = simulate_choices(accuracy=(1, 1))
    guesses = crowd.truth.mask(pd.Series(range(200), crowd.truth.index) < 50, "other")
    model = read_answers(guesses.rename_axis("item").reset_index(name="label").assign(worker="llm"))
    text = Page(render(result_of(crowd.answers, predictions=[model]))).text
    assert re.search(r"Models .* llm .* 75%", text)


@pytest.mark.slow
def test_the_page_stays_small_however_large_the_input():
    crowd = simulate_choices(items=4000, workers=400, classes=300)
    answers = crowd.answers.assign(label=crowd.answers["label"] + "<" * 500)
    items = pd.DataFrame(dict.fromkeys("abcdef", "<" * 2000), index=crowd.truth.index)
    assert len(render(result_of(answers, items=items)).encode()) < 1_000_000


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
    assert len(write(result_of(answers), tmp_path / "out")) == 3
    assert write(result_of(answers.iloc[::-1]), tmp_path / "out") == []
    assert write(result_of(answers.iloc[1:]), tmp_path / "out")
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"report.html", "review.html", "workers"}


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "out").write_text("a file")
    with pytest.raises(RunError, match=r"cannot write .*out.*report\.html"):
        write(result_of(simulate_choices().answers), tmp_path / "out")


@pytest.mark.parametrize("page", ["report.html", "review.html", "workers/script*"])
def test_users_text_never_becomes_markup_or_a_link_to_a_script(page):
    html = render(hostile_result(), page)
    shown = Page(html)
    assert "<script>document.title" in shown.text
    assert "<script>document.title" not in html
    assert not shown.tags & {"img", "link", "iframe"}
    assert not [link for link in shown.links if link.startswith("javascript")]


def test_progress_comes_first_and_says_whether_settled_is_only_an_opinion():
    crowd = simulate_choices(accuracy=(0.8, 0.9))
    unchecked = aggregate(crowd.answers, method="majority")
    done = len(unchecked.consensus) - len(unchecked.review)
    text = Page(render(unchecked)).text
    assert text.startswith(f"Label quality report {done} of 200 labels done.")
    assert "only the model's opinion" in text
    gold = crowd.truth.iloc[:100].rename_axis("item").reset_index(name="label")
    assert (
        "opinion" not in Page(render(aggregate(crowd.answers, gold=gold, method="majority"))).text
    )


@pytest.mark.parametrize(("wrong_gold", "headline"), [(1, "look good"), (5, "need work")])
def test_a_few_gold_items_either_decide_the_verdict_or_give_no_figure(wrong_gold, headline):
    crowd = simulate_choices(accuracy=(0.93, 0.98))
    wrong = crowd.truth.iloc[:wrong_gold].map({"c0": "c1", "c1": "c2", "c2": "c0"})
    gold = wrong.rename_axis("item").reset_index(name="label")
    text = Page(render(aggregate(crowd.answers, gold=gold, method="majority"))).text
    assert f"The labels {headline}." in text
    assert ("was 0% right" in text) == (headline == "need work")


def test_spans_are_marked_on_the_text_with_who_gave_them():
    ada = {"start": 0, "end": 3, "label": "P"}
    queue = one_item(
        "spans",
        {"ann": [ada], "bob": [ada], "cy": []},
        items=pd.DataFrame({"id": "a longer field than the text", "body": "Ada wrote."}, ["7"]),
        displays={"label": Display({"body": "text"}, names={"P": "Person"})},
        origins=pd.DataFrame({"url": ["http://localhost:8080/tasks/7"]}, index=["7"]),
        comments=pd.DataFrame({"item": ["7"], "worker": "cy", "question": "q", "text": "Unsure"}),
    )
    assert re.search(r"<mark[^>]*>Ada<small[^>]*>Person</small></mark> wrote.", queue)
    assert re.search(r"consensus ann .* bob .* cy .* Lacks “Ada” as Person", text_of(queue))
    assert "cy: Unsure" in text_of(queue)
    assert 'href="http://localhost:8080/tasks/7"' in queue


def test_of_a_long_text_the_disputed_part_is_shown():
    text = "word " * 2000 + "Ada" + " word" * 2000
    labels = {"ann": [{"start": 10000, "end": 10003, "label": "P"}], "bob": []}
    queue = one_item("spans", labels, items=pd.DataFrame({"text": text}, ["7"]))
    assert ">Ada<small" in queue
    assert len(queue) < 5000


def test_a_transcript_shows_how_its_words_differ():
    queue = one_item("text", {"ann": "a red cat", "bob": "a red cat", "cy": "a bad cat"})
    assert "<ins>bad</ins>" in queue
    assert "<del>red</del>" in queue


def test_segments_share_one_timeline():
    def speech(start, end):
        return [{"start": start, "end": end, "label": "speech"}]

    queue = one_item("segments", {"ann": speech(0, 4), "bob": speech(0, 4), "cy": speech(6, 8)})
    assert "margin-left:0.0%;width:50.0%" in queue
    assert "margin-left:75.0%;width:25.0%" in queue


def test_segments_that_differ_only_at_the_end_of_a_long_transcript_look_different():
    def said(last_word):
        texts = {"transcript": "word " * 30 + last_word}
        return [{"start": 0, "end": 1, "label": "speech", "texts": texts}]

    queue = text_of(one_item("segments", {"ann": said("bridge"), "bob": said("fridge")}))
    assert "word bridge" in queue
    assert "word fridge" in queue


def test_a_worker_whose_id_is_a_number_is_called_a_worker():
    queue = text_of(one_item("choice", {"2": "cat", "ann": "cat"}))
    assert re.search(r"worker 2 \(\d+%\)", queue)
    assert "worker ann" not in queue


def test_a_recording_on_the_web_is_a_link_and_other_text_is_not():
    cells = {"audio": "https://example.com/7.wav", "a": "javascript:go()", "b": "http://x is down"}
    queue = one_item("choice", {"ann": "cat"}, items=pd.DataFrame(cells, ["7"]))
    links = [link for link in Page(f"<body>{queue}").links if not link.endswith(".html")]
    assert links == ["https://example.com/7.wav"]


def test_one_contested_region_brings_an_agreed_item_into_the_queue():
    agreed = [{"start": 10 * n, "end": 10 * n + 5, "label": "P"} for n in range(12)]
    extra = [*agreed, {"start": 200, "end": 205, "label": "Q"}]
    rows = [
        (item, worker, json.dumps(extra if item == "odd" and worker in "ab" else agreed))
        for item in ["odd", *map(str, range(30))]
        for worker in "abcde"
    ]
    result = aggregate(pd.DataFrame(rows, columns=["item", "worker", "label"]), kind="spans")
    assert result.review["item"].tolist() == ["odd"]
    assert "odd disputed part" in Page(render(result)).text


def test_a_workers_page_has_their_mistakes_and_names_no_colleague():
    answers = simulate_choices(items=100, accuracy=(1, 1)).answers
    slips = answers.query("worker == 'w3' and label == 'c0'").iloc[:3]
    answers.loc[slips.index, "label"] = "c1"
    displays = {"label": Display(names={"c0": "cat", "c1": "dog"})}
    html = render(result_of(answers, displays=displays), "workers/w3-*")
    text = Page(html).text
    assert "Said “dog” for “cat” 3 times" in text
    assert all(f"{item} right label cat your answer dog" in text for item in slips["item"])
    assert set(re.findall(r"\bw\d\b", html)) == {"w3"}


def test_the_page_of_a_worker_who_left_is_removed_and_a_users_file_is_not(tmp_path):
    answers = simulate_choices().answers
    write(result_of(answers), tmp_path)
    (tmp_path / "workers/notes.html").write_text("mine")
    write(result_of(answers.query("worker != 'w3'")), tmp_path)
    assert not list(tmp_path.glob("workers/w3-*"))
    assert (tmp_path / "workers/notes.html").exists()


@pytest.mark.slow
def test_a_report_of_50000_items_and_700_workers_stays_under_5_mb(tmp_path):
    crowd = simulate_choices(items=50_000, workers=700, answers_per_item=3)
    write(
        result_of(crowd.answers, items=pd.DataFrame({"text": "word " * 400}, crowd.truth.index)),
        tmp_path,
    )
    assert (tmp_path / "report.html").stat().st_size < 5_000_000
    assert len(list(tmp_path.glob("workers/*"))) == 700


@pytest.mark.slow
def test_a_specs_report_shows_its_requirements_and_who_is_getting_worse(tmp_path):
    answers = simulate_choices(items=400, accuracy=(0.95, 0.98)).answers
    is_late = answers.index >= len(answers) // 2
    answers.loc[is_late & (answers["worker"] == "w3"), "label"] = "c2"
    (spec := tmp_path / "spec.yaml").write_text(
        "source: {use: files, with: {paths: [answers.csv]}}\n"
        "chain: [majority]\n"
        "require: {alpha: 0.5}\n"
        "sinks: [{use: report, with: {folder: out}}]\n"
    )
    texts = []
    for so_far in (answers[~is_late], answers):
        so_far.to_csv(tmp_path / "answers.csv", index=False)
        run(spec)
        texts.append(Page((tmp_path / "out/report.html").read_text(encoding="utf-8")).text)
    assert "Trend" not in texts[0]
    assert "Requirement met: alpha" in texts[0]
    before, after = (re.search(r"(\S+) agreement \(alpha\)", text)[1] for text in texts)
    assert f"Agreement {before} → {after}" in texts[1]
    assert '"w3" is getting worse' in texts[1]

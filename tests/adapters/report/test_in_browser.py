"""The pages in a real Chromium."""

import csv
import shutil

import pandas as pd
import pytest

from aggregation_hub import KINDS, aggregate
from aggregation_hub.testing import simulate
from tests.adapters.report import projects

pytestmark = pytest.mark.slow

DESKTOP, PHONE, PAPER = 1280, 360, 700
OVERFLOWING = """() => [...document.querySelectorAll("body, .card, .answer, td")]
    .filter(each => each.checkVisibility() && each.scrollWidth > each.clientWidth + 8)
    .map(each => each.outerHTML.slice(0, 200))"""
ODD_TEXTS = [
    "=1+1",
    "'=quoted already",
    "-5 degrees",
    '@say "hi", then; go',
    "two\nlines",
    "</script><img src=x onerror=alert(1)>{{ 7*7 }}",
    "NA",
    "Größe 日本語",
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    """A tab that fails its test on any error, and on a request for anything but the page."""
    with browser.new_context() as context:
        tab, faults, loaded = context.new_page(), [], []
        tab.on("pageerror", faults.append)
        tab.on("console", lambda message: faults.append(message.text))
        tab.on("request", lambda request: loaded.append(request.url))
        yield tab
    assert faults == []
    assert [url for url in loaded if not url.endswith(".html") and url[:5] != "data:"] == []


def download(page, folder):
    with page.expect_download() as started:
        page.keyboard.press("d")
    started.value.save_as(folder / "decisions.csv")
    return folder / "decisions.csv"


def decided(out):
    table = pd.read_csv(out / "consensus.csv", dtype=object, keep_default_na=False)
    rows = table[table["item_status"] == "decided"]
    return dict(zip(rows["item"], rows["label"], strict=True))


@pytest.mark.parametrize(
    ("project", "drawn"),
    [
        (projects.choices, ".words"),
        (projects.spans, "mark"),
        (projects.boxes, ".canvas:has(use) g path"),
        (projects.questions, ".words"),
    ],
)
def test_the_pages_fit_a_desktop_a_phone_and_paper(page, tmp_path, project, drawn):
    aggregate(**projects.write(project, tmp_path), out=tmp_path / "out", method="majority")
    ana = next((tmp_path / "out/workers").glob("ana-*"))
    for path in (tmp_path / "out/review.html", ana, tmp_path / "out/report.html"):
        page.goto(path.as_uri())
        for width, medium in ((DESKTOP, "screen"), (PHONE, "screen"), (PAPER, "print")):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(media=medium)
            assert page.evaluate(OVERFLOWING) == [], (path.name, width)
        assert page.locator(f".case {drawn}").first.is_visible()
    folded = page.locator("details:not([open]) > :not(summary)")
    assert set(folded.evaluate_all("all => all.map(each => each.checkVisibility())")) == {True}
    page.emulate_media(media="screen")
    assert set(folded.evaluate_all("all => all.map(each => each.checkVisibility())")) == {False}


def test_keys_decide_items_over_two_sittings_and_two_runs(page, tmp_path):
    out, reading = tmp_path / "out", projects.write(projects.choices, tmp_path)
    first, second, third = aggregate(**reading, out=out).review.iloc[:3].itertuples()
    page.goto((out / "review.html").as_uri())
    for key in ("1", "ArrowLeft", "3", "Enter"):
        page.keyboard.press(key)
    page.reload()
    assert page.inner_text("#count").startswith("2 of")
    assert third.item in page.inner_text(".case:visible")
    decisions = download(page, tmp_path)
    fourth = aggregate(**reading, out=out, decisions=decisions).review["item"][0]
    assert decided(out) == {first.item: "returns", second.item: second.label}

    page.evaluate("localStorage.clear()")  # As if a colleague went on, on another machine.
    page.reload()
    page.keyboard.press("2")
    aggregate(**reading, out=out, decisions=download(page, tmp_path))
    assert decided(out) == {first.item: "returns", second.item: second.label, fourth: "delivery"}


@pytest.mark.parametrize("kind", KINDS)
def test_an_answer_of_any_kind_becomes_the_decision(page, tmp_path, kind):
    answers = simulate(kind, items=6, answers_per_item=2).answers
    settings = {"kind": kind, "method": "majority", "out": tmp_path, "audit": 1}
    item = aggregate(answers, **settings).review["item"][0]
    page.goto((tmp_path / "review.html").as_uri())
    option = page.locator(".case:visible .answer:has(.giver)").last
    worker = option.locator(".giver bdi").first.inner_text()
    page.keyboard.press(option.locator("kbd").inner_text())
    result = aggregate(answers, **settings, decisions=download(page, tmp_path))

    given = result.questions["label"].annotations
    row = (given.item_ids[given.items] == item) & (given.worker_ids[given.workers] == worker)
    labels = result.consensus.query("item_status == 'decided'").set_index("item")["label"]
    assert labels.to_dict() == {item: given.values.to_json(given.values[row.argmax()])}


def test_users_text_stays_text_in_the_page_and_in_the_download(page, tmp_path):
    items = [*ODD_TEXTS, "typed"]
    answers = pd.DataFrame({"item": items, "worker": ODD_TEXTS[5], "=q": [*ODD_TEXTS, "x"]})
    settings = {"kind": "text", "label": "=q", "out": tmp_path}
    queue = aggregate(answers, **settings).review["item"]
    page.goto((tmp_path / "review.html").as_uri())
    assert page.locator("img").count() == 0
    for item in queue:
        page.keyboard.type("o+1 done\n" if item == "typed" else "1")
    decisions = download(page, tmp_path)

    with decisions.open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell[0] in "=+-@"]
    consensus = aggregate(answers, **settings, decisions=decisions).consensus
    assert set(consensus["item_status"]) == {"decided"}
    assert consensus.set_index("item")["label"].to_dict() == dict(
        zip(items, [*ODD_TEXTS, "+1 done"], strict=True)
    )


def test_of_many_classes_one_that_nobody_gave_the_item_can_be_typed(page, tmp_path):
    answers = pd.DataFrame({"item": range(12), "worker": "w", "label": list("abcdefghijkl")})
    item = aggregate(answers, out=tmp_path).review["item"][0]
    page.goto((tmp_path / "review.html").as_uri())
    page.keyboard.type("oz\n")
    assert page.inner_text("#count") == "0 of 12 decided"
    page.keyboard.press("Backspace")
    page.keyboard.type("k\n")
    aggregate(answers, out=tmp_path, decisions=download(page, tmp_path))
    assert decided(tmp_path) == {item: "k"}

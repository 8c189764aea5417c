"""Runs the manual's examples, each page's in order, in a scratch folder with a copy of examples/.

A fence with `title="name"` is first written to that file. Then, by its language:

    python    It is executed, and sees the names of the page's earlier blocks.
    console   Each `$ aggregation-hub ...` must exit with 0. It may end in `> FILE` or a pipe.
    yaml      If it has the key `source`, it must be a valid spec.

Anything else, such as `sh`, is only shown.
"""

import glob
import re
import shlex
import shutil
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from textwrap import dedent
from urllib.parse import unquote, urlsplit

import pytest

from aggregation_hub import InputError
from aggregation_hub.spec import load_spec
from docs.generate_reference import pages

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"(?ms)^ *(?P<ticks>```+)(?P<info>[^\n]*)\n(?P<text>.*?)^ *(?P=ticks) *$")
LINK = re.compile(r'\]\(([^)\s]+)[^)]*\)|\b(?:src|href)="([^"]+)"|^\[[^]]+\]: +(\S+)', re.MULTILINE)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


@dataclass(frozen=True)
class Fence:
    line: int
    language: str
    title: str | None
    text: str


def fences(page):
    markdown = page.read_text("utf-8")
    for match in FENCE.finditer(markdown):
        title = re.search(r'title="([^"]+)"', match["info"])
        yield Fence(
            line=markdown.count("\n", 0, match.start()) + 1,
            language=match["info"].partition(" ")[0],
            title=title and title[1],
            text=dedent(match["text"]),
        )


def run_examples(page, hub, monkeypatch):
    names = {"__name__": "__main__"}
    monkeypatch.syspath_prepend(Path.cwd())
    for fence in fences(page):
        try:
            if fence.title:
                Path(fence.title).parent.mkdir(parents=True, exist_ok=True)
                Path(fence.title).write_text(fence.text, "utf-8")
            if fence.language == "python":
                # The blank lines make a traceback point into the page.
                exec(compile("\n" * fence.line + fence.text, page, "exec"), names)
            elif fence.language == "console":
                run_commands(fence.text, hub)
            elif fence.language == "yaml" and re.search(r"(?m)^source:", fence.text):
                validate_spec(fence, monkeypatch)
        except Exception as error:
            error.add_note(f"In the example at {page}:{fence.line}")
            raise


def run_commands(session, hub):
    for command in re.findall(r"(?m)^\$ aggregation-hub\b(.*)", session.replace("\\\n", " ")):
        words = shlex.split(command, comments=True)
        arguments = takewhile(lambda word: word not in (">", "|"), words)
        output = hub(*(match for word in arguments for match in expand(word))).stdout
        if ">" in words:
            Path(words[-1]).write_text(output, "utf-8")


def expand(word):
    return sorted(glob.glob(word)) or [word]  # noqa: PTH207 (Path.glob refuses most other words)


def validate_spec(fence, monkeypatch):
    for variable in re.findall(r"\$\{(\w+)\}", fence.text):
        monkeypatch.setenv(variable, "http://localhost:8080" if "URL" in variable else "1234")
    path = Path(fence.title or "untitled.yaml")
    path.write_text(fence.text, "utf-8")
    load_spec(path)


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ +(.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    for groups in LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page))):
        link = urlsplit("".join(groups))
        target = page.parent / unquote(link.path) if link.path else page
        if not link.scheme and (
            not target.exists()
            or (link.fragment and target.suffix == ".md" and link.fragment not in anchors(target))
        ):
            yield link.geturl()


@pytest.mark.slow
@each_page
def test_the_examples_run(page, hub, monkeypatch):
    litter = shutil.ignore_patterns("__pycache__", ".*", "out")
    shutil.copytree(ROOT / "examples", "examples", ignore=litter)
    run_examples(page, hub, monkeypatch)


@each_page
def test_the_links_and_pictures_lead_somewhere(page):
    assert list(broken_links(page)) == []


@pytest.mark.slow
def test_the_generated_reference_is_up_to_date():
    stale = [path.name for path, text in pages().items() if path.read_text("utf-8") != text]
    assert not stale, "Run: python docs/generate_reference.py"


@pytest.mark.parametrize(
    ("example", "error"),
    [
        ("python\n1 / 0", ZeroDivisionError),
        ("console\n$ aggregation-hub \\\n    run missing.yaml", AssertionError),
        ("yaml\nsource: flies", InputError),
    ],
    ids=["code", "command", "yaml"],
)
def test_a_faulty_example_is_caught(example, error, hub, monkeypatch):
    (page := Path("page.md")).write_text(f"# Title\n\n```{example}\n```\n")
    with pytest.raises(error, match=r"page\.md:3"):
        run_examples(page, hub, monkeypatch)


def test_a_faulty_link_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text('# A `b`, c\n[x](#a-b-c) [y](page.md#d) ![z](z.png) <img src="w.png">')
    assert list(broken_links(page)) == ["page.md#d", "z.png", "w.png"]

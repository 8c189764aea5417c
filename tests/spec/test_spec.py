from pathlib import Path

import pytest

from aggregation_hub import InputError, run
from aggregation_hub.spec import load_spec
from tests.crowds import table

SOURCE = "source:\n  use: files\n  with: {paths: [votes.csv]}\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, name="job.yaml"):
        path = Path(name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("chain:\n  - use: dwvm\n", 'job.yaml:5: unknown aggregator "dwvm". Did you mean "dwmv"?'),
        (
            "chain:\n  - use: dwmv\n    with:\n      similarty: dice\n",
            'job.yaml:7: unknown option "similarty" of dwmv. Did you mean "similarity"?',
        ),
        (
            "chain:\n  - use: dwmv\n    with: {similarity: cosine}\n",
            "job.yaml:6: the option \"similarity\" of dwmv: input should be 'accuracy' or 'dice'.",
        ),
        (
            "chain:\n  - use: dwmv\n    wiht: {}\n",
            'job.yaml:6: unknown key "wiht". Did you mean "with"?',
        ),
        (
            "chain: [min_seconds, auto]\n",
            'job.yaml:4: the option "seconds" of min_seconds is missing.',
        ),
        ("chain: [auto, min_answers]\n", "job.yaml:4: a chain is any filters and aggregators"),
        ("chain: [min_anwsers, auto]\n", 'job.yaml:4: unknown filter "min_anwsers"'),
        ("chain: auto\n", 'job.yaml:4: the key "chain" should be a list. Put it in [brackets].'),
        ("chain: [[auto]]\n", 'job.yaml:4: each entry of "chain" should hold keys'),
        ("chain: [{use: dwmv, with: {similarity:dice}}]\n", "job.yaml:4: a key in braces has no"),
        ("questions: {q: {alike: yes,sure}}\n", "put a value that has a comma in quotes"),
        ("questions: {my q: 5}\n", 'job.yaml:4: "my q" should hold keys'),
        ("questions: {q: {items: [a]}}\n", 'job.yaml:4: the key "items" has too few entries'),
        ("plugins: [~$no-user/a.py]\n", "job.yaml:4: ~$no-user/a.py: no such Python file"),
        ("sinks: [{use: files, with: {folder: job.yaml}}]\n", "job.yaml:4: job.yaml is a file"),
        ("chain: []\n", "job.yaml:4: a chain is any filters and aggregators"),
        ("sink: []\n", 'job.yaml:4: unknown key "sink". Did you mean "sinks"?'),
        ("sinks: [file]\n", 'job.yaml:4: unknown sink "file". Did you mean "files"?'),
        (
            "questions:\n  q: {kind: span}\n",
            'job.yaml:5: unknown kind "span". Did you mean "spans"?',
        ),
        (
            "questions:\n  q: {kind: spans, chain: [dwmv]}\n",
            '"dwmv" cannot aggregate the kind spans',
        ),
        ("version: 2\n", "job.yaml:4: this release reads specs of version 1"),
        ("name: a\nname: b\n", 'job.yaml:5: "name" is given twice'),
        (
            "name: ${NOT_SET_ANYWHERE}\n",
            "job.yaml:4: the environment variable NOT_SET_ANYWHERE is not set",
        ),
        ("name: [a\n", "job.yaml:5: not valid YAML"),
        ("schedule:\n  cron: */5 * * * *\n", "Put a value that starts with * in quotes"),
        ("name: " + "[" * 5000 + "]" * 5000, "nested more than 50 deep"),
        ("name: &loop [*loop]\n", "nested more than 50 deep"),
    ],
    ids=lambda text: text[:30],
)
def test_an_error_gives_the_line_and_the_way_out(write, rest, message):
    with pytest.raises(InputError) as error:
        load_spec(write(SOURCE + rest))
    assert message in str(error.value)


@pytest.mark.parametrize("text", ["", "just words", "- a list"])
def test_a_file_that_is_no_spec_is_refused(write, text):
    with pytest.raises(InputError, match="needs at least `source`"):
        load_spec(write(text))


def test_words_and_numbers_that_yaml_would_convert_stay_text(write):
    chain = "chain:\n  - use: drop_workers\n    with: {workers: [no, 01, 1.0, 'null']}\n  - auto\n"
    spec = load_spec(write(SOURCE + chain))
    assert spec.chain.uses[0].options == {"workers": ["no", "01", "1.0", "null"]}


def test_variables_are_filled_in_as_text_and_can_be_escaped(write, monkeypatch):
    monkeypatch.setenv("TEAM", "a: [b")
    assert load_spec(write(SOURCE + "name: ${TEAM} $${TEAM}\n")).name == "a: [b ${TEAM}"


def test_paths_start_at_the_spec_and_not_at_the_working_folder(write):
    path = write(
        "\ufeff" + SOURCE + "sinks:\n  - {use: files, with: {folder: out}}\n", "job/job.yaml"
    )
    table(i="aab").to_csv("job/votes.csv", index=False)
    run(path)
    assert Path("job/out/consensus.csv").exists()


def test_a_question_that_the_source_lacks_is_an_error(write):
    table(i="aab").to_csv("votes.csv", index=False)
    with pytest.raises(InputError, match="lable"):
        run(write(SOURCE + "questions:\n  lable: {chain: [majority]}\n"))


@pytest.mark.parametrize("empty", ["", " ", "~", "null"])
def test_an_empty_value_in_braces_leaves_the_default(write, empty):
    spec = load_spec(write(SOURCE + f"schedule: {{every: 1h, timezone: {empty}}}\n"))
    assert spec.schedule.timezone == "UTC"


def test_check_finds_a_grouper_that_has_nothing_to_group(write, hub):
    table(i="aab").to_csv("votes.csv", index=False)
    path = write(SOURCE + "chain:\n  - auto\n  - hierarchical\n")
    assert "job.yaml:6: a grouper needs a question" in hub("check", path, status=2).stderr

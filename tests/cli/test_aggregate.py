import json
from pathlib import Path

import pytest

from tests.crowds import table

PLUGINS = Path(__file__).parents[1] / "data" / "odd_plugins.py"


@pytest.fixture(autouse=True)
def votes(hub):
    table(i="aab", j="ab-").to_csv("votes.csv", index=False)


def test_aggregate_writes_the_designed_files_and_says_so(hub):
    printed = hub("aggregate", "votes.csv", "--out", "out", "--method", "majority").stdout
    header, first, second = Path("out/consensus.csv").read_text().replace('"', "").splitlines()
    assert header.startswith("item,question,label,confidence,answers,tied")
    assert first.startswith("i,label,a,0.66")
    assert second.startswith("j,label,a,0.5,2,true")
    assert "consensus.csv" in printed
    assert Path("out/report.html").exists()


def test_set_reaches_the_method_and_is_recorded(hub):
    hub("aggregate", "votes.csv", "--out", "out", "--method", "dwmv", "--set", "similarity=dice")
    [step] = json.loads(Path("out/run.json").read_text())["questions"]["label"]["chain"]
    assert (step["use"], step["with"]["similarity"]) == ("dwmv", "dice")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["absent.csv"], 2, "absent.csv"),
        (["votes.csv", "--method", "majorty"], 2, 'Did you mean "majority"?'),
        (["votes.csv", "--method", "min_answers"], 2, 'unknown aggregator "min_answers"'),
        (
            ["votes.csv", "--method", "dwmv", "--set", "similarty=dice"],
            2,
            'Did you mean "similarity"?',
        ),
        (["votes.csv", "--set", "dice"], 2, "OPTION=VALUE"),
        (["votes.csv", "--label", "lable"], 2, 'Did you mean "label"?'),
        (["votes.csv", "--kind", "spans"], 2, "does not fit the kind spans"),
        (
            ["votes.csv", "--plugin", PLUGINS, "--method", "faulty", "--set", "fault=raises"],
            1,
            "faulty",
        ),
    ],
)
def test_a_failure_names_its_cause_and_leaves_earlier_output_whole(hub, arguments, status, message):
    Path("out").mkdir()
    Path("out/consensus.csv").write_text("earlier")
    assert message in hub("aggregate", *arguments, "--out", "out", status=status).stderr
    assert [path.read_text() for path in Path("out").iterdir()] == ["earlier"]


def test_one_column_cannot_have_two_roles(hub):
    result = hub("aggregate", "votes.csv", "--item", "x", "--label", "x", "--out", "o", status=2)
    assert '"x" cannot be both the item and the label' in result.stderr

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from aggregation_hub import KINDS
from aggregation_hub.registry import installed
from aggregation_hub.testing import simulate

LENGTHS = """
from aggregation_hub import KINDS, Values, hookimpl

SEEN_ON_IMPORT = list(KINDS)


class Lengths(Values[int]):
    kind = "length"
    expects = "whole metres, such as 3m"
    examples = ("1m", "2m", "5m", "9m")

    @classmethod
    def parse(cls, text):
        return int(text.removesuffix("m"))

    @classmethod
    def to_json(cls, label):
        return f"{label}m"

    def compare(self, one, other):
        return max(0.0, 1 - abs(one - other) / 10)


@hookimpl
def register_kinds():
    assert "choice" in list(KINDS)
    return [Lengths]
"""
AGGREGATE = ("aggregate", "a.csv", "--out", "out", "--plugin", "lengths.py", "--kind")


@pytest.fixture(autouse=True)
def lengths(hub):
    Path("lengths.py").write_text(LENGTHS)
    Path("a.csv").write_text("item,worker,label\n1,a,1m\n1,b,2m\n1,c,9m\n")


def python(code):
    """What `code` prints in a new process, in which `lengths` is an installed distribution."""
    Path("lengths-1.dist-info").mkdir()
    Path("lengths-1.dist-info/METADATA").write_text("Name: lengths\nVersion: 1\n")
    Path("lengths-1.dist-info/entry_points.txt").write_text("[aggregation_hub]\nl = lengths\n")
    environment = os.environ | {"PYTHONPATH": str(Path.cwd())}
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip()


def test_a_new_kind_goes_from_a_csv_to_every_output(hub):
    installed().with_files([Path("lengths.py")])
    crowd = simulate("length", items=100, accuracy=(0.3, 0.95))
    crowd.answers.to_csv("a.csv", index=False)
    hub(*AGGREGATE, "length")
    labels = pd.read_csv("out/consensus.csv", index_col="item")["label"]
    assert (labels[crowd.truth.index] == crowd.truth).mean() > 0.8
    reliability = pd.read_csv("out/workers.csv", index_col="worker")["reliability"]
    assert reliability["w9"] > reliability["w0"] + 0.1
    assert len(pd.read_csv("out/review.csv"))
    assert "9m" in Path("out/report.html").read_text()


def test_a_cell_that_does_not_fit_is_named_with_what_the_kind_expects(hub):
    Path("a.csv").write_text("item,worker,label\n1,a,far\n")
    message = hub(*AGGREGATE, "length", status=2).stderr
    assert '"far"' in message
    assert "whole metres, such as 3m" in message


def test_an_edited_file_replaces_its_kinds_and_an_unchanged_one_keeps_its_classes(hub):
    hub(*AGGREGATE, "length")
    first = KINDS["length"]
    hub(*AGGREGATE, "length")
    assert KINDS["length"] is first
    Path("lengths.py").write_text(LENGTHS.replace('"length"', '"height"'))
    assert 'unknown kind "length"' in hub(*AGGREGATE, "length", status=2).stderr
    hub(*AGGREGATE, "height")


def test_a_name_that_is_taken_is_refused_with_both_owners(hub):
    Path("lengths.py").write_text(LENGTHS.replace('"length"', '"rating"'))
    message = hub(*AGGREGATE, "rating", status=2).stderr
    assert "of lengths.py" in message
    assert 'already has the kind "rating"' in message
    assert KINDS["rating"].__name__ == "Ratings"


def test_a_kind_without_a_similarity_is_refused(hub):
    Path("lengths.py").write_text(LENGTHS.replace("def compare", "def other"))
    assert "Lengths lacks compare" in hub(*AGGREGATE, "length", status=2).stderr


def test_plugins_and_schema_list_the_kind(hub):
    assert "A label is whole metres" in hub("plugins", "length", "--plugin", "lengths.py").stdout
    schema = json.loads(hub("schema", "--plugin", "lengths.py").stdout)
    assert "length" in schema["$defs"]["QuestionKeys"]["properties"]["kind"]["anyOf"][0]["enum"]


@pytest.mark.slow
@pytest.mark.parametrize("first", ["pass", "import lengths"])
def test_an_installed_kind_may_read_the_kinds_while_it_loads(first):
    code = f"{first}; from aggregation_hub.registry import *; print(KINDS['length'].kind)"
    assert python(f"{code}; assert not installed().broken") == "length"


@pytest.mark.slow
def test_reading_a_built_in_kind_imports_no_plugin():
    code = (
        "import sys, pandas, aggregation_hub as hub;"
        "hub.read_answers(pandas.DataFrame({'item': [1], 'worker': [1], 'label': [1]}));"
        "print({'lengths', 'aggregation_hub_plugins'} & set(sys.modules))"
    )
    assert python(code) == "set()"

import json
import os
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from yaml import safe_load

VETO = '''
from collections.abc import Callable
from typing import Literal

import numpy as np

from aggregation_hub import Aggregator, Choices, Consensus, hookimpl


class Veto(Aggregator[Choices]):
    """Picks `label` for every item."""

    name = "veto"
    label: str
    """The label that wins."""
    mood: Literal["mild", "stern"] | None = "mild"
    weigh: Callable = np.ones

    def aggregate(self, annotations, context):
        chances = np.zeros((annotations.item_count, len(annotations.values.labels)))
        chances[:, annotations.values.labels.index(self.label)] = 1
        weights = self.weigh(annotations.worker_count)
        return Consensus.from_probabilities(annotations, chances, weights)


@hookimpl
def register_aggregators():
    return [Veto]
'''
VOTES = "item,worker,label\n1,a,ham\n1,b,ham\n1,c,spam\n"
AGGREGATE = ("aggregate", "votes.csv", "--out", "out", "--plugin", "veto.py")


@pytest.fixture(autouse=True)
def veto(hub):
    Path("veto.py").write_text(VETO)
    Path("votes.csv").write_text(VOTES)


def test_the_list_gives_kinds_and_options_under_each_origin(hub):
    lines = [line.split() for line in hub("plugins", "--plugin", "veto.py").stdout.splitlines()]
    assert ["aggregator", "majority", "all"] in [line[:3] for line in lines]
    row = lines[lines.index(["From", "veto.py:"]) + 2]
    assert " ".join(row) == "aggregator veto choice, similarity label, mood, weigh"


def test_one_plugin_is_explained_with_its_options(hub):
    assert hub("plugins", "veto", "--plugin", "veto.py").stdout.splitlines() == [
        "veto: aggregator for choice, similarity, from veto.py",
        "  Picks `label` for every item.",
        "",
        "  Options:",
        "    label (required)",
        "        The label that wins.",
        '    mood (one of mild, stern; default: "mild")',
        "    weigh",
    ]


def test_json_names_every_role_and_where_each_plugin_is_from(hub):
    plugins = json.loads(hub("plugins", "--json").stdout)
    roles = {plugin["role"] for plugin in plugins if plugin["origin"].startswith("aggregation-hub")}
    assert roles == {"aggregator", "filter", "grouper", "source", "sink", "kind"}


def test_a_misspelt_name_gets_the_nearest(hub):
    assert 'Did you mean "dwmv"?' in hub("plugins", "dwvm", status=2).stderr


def test_a_local_file_serves_the_command_line(hub):
    hub(*AGGREGATE, "--method", "veto", "--set", "label=spam")
    assert ",spam," in Path("out/consensus.csv").read_text()


def test_an_edit_that_keeps_a_local_files_size_and_time_is_seen(hub, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    hub("plugins", "veto", "--plugin", "veto.py")
    before = Path("veto.py").stat()
    Path("veto.py").write_text(VETO.replace('"veto"', '"vote"'))
    os.utime("veto.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    hub("plugins", "vote", "--plugin", "veto.py")


def test_a_specs_local_file_is_found_beside_the_spec(hub, monkeypatch):
    Path("spec.yaml").write_text(
        "plugins: [veto.py]\nsource: {use: files, with: {paths: [votes.csv]}}\n"
        "chain: [{use: veto, with: {label: spam}}]\nsinks: [{use: files, with: {folder: out}}]\n"
    )
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    hub("run", "../spec.yaml")
    assert ",spam," in Path("../out/consensus.csv").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import numpy", "import nmupy", "veto.py is broken: ModuleNotFoundError"),
        ("np.ones\n", "np.one\n", "veto.py:17)"),
        ("@hookimpl", "", "no function marked with @hookimpl"),
        ("register_aggregators", "register_aggregator", "register_aggregator"),
        ("def aggregate", "def agregate", "Veto lacks aggregate"),
        ('"veto"', '"majority"', 'and veto.py register the aggregator "majority"'),
    ],
)
def test_a_faulty_local_file_is_named_with_its_fault(hub, old, new, message):
    Path("veto.py").write_text(VETO.replace(old, new))
    assert message in hub(*AGGREGATE, "--method", "majority", status=2).stderr


def test_the_schema_accepts_what_the_hub_does_and_flags_mistakes(hub):
    schema = json.loads(hub("schema", "--plugin", "veto.py").stdout)
    Draft202012Validator.check_schema(schema)
    spec = """
        version: 1
        seed: ${SEED}
        source: {use: label_studio, with: {url: "http://localhost:8080", project: 3, token: x}}
        chain:
          - {use: drop_workers, with: {workers: [7, ann]}}
          - {use: veto, with: {label: 1, mood: stern}}
          - auto
        questions:
          same: {kind: similarity, chain: [dwmv, {use: hierarchical, with: {threshold: 0.5}}]}
        sinks: [{use: label_studio, with: {timeout: 9}}, {use: files, with: {folder: out}}]
        schedule: {every: 15m}
    """
    validator = Draft202012Validator(schema)
    validator.validate(safe_load(spec))
    mistakes = {
        "version: 1": "version: 2",
        "${SEED}": "many",
        "chain:\n": "chains:\n",
        "use: veto": "use: files",
        "label: 1, ": "",
        "stern": "cross",
        "- auto": "- atuo",
        "kind: similarity": "kind: similar",
        "threshold": "treshold",
        "folder: out": "foldr: out",
        "every": "each",
    }
    assert [
        new
        for old, new in mistakes.items()
        if validator.is_valid(safe_load(spec.replace(old, new)))
    ] == []

import subprocess
import sys

import pytest

from aggregation_hub import KINDS, Aggregator, Filter, Grouper, InputError, aggregate
from aggregation_hub.finder import Finder
from aggregation_hub.plugins.documented import is_own
from aggregation_hub.registry import installed, kind_recognising

ANSWERS = "item,worker,label\n1,a,cat\n1,b,cat\n1,c,dog\n2,a,dog\n2,b,dog\n2,c,dog\n"
OWN = [entry.plugin for entry in installed().entries if is_own(entry.plugin.__module__)]


def outcome(look_up, *arguments):
    try:
        return look_up(*arguments)
    except InputError as error:
        return str(error)


def test_every_aggregator_is_found_for_every_kind_as_in_the_whole_registry():
    names = {plugin.name for plugin in OWN} | {"majorty"}
    for name in names:
        for kind in KINDS.values():
            expected = outcome(installed().aggregator, name, kind)
            assert outcome(Finder().aggregator, name, kind) == expected


def test_every_other_plugin_is_found_and_every_step_has_its_role():
    steps = (Aggregator, Filter, Grouper)
    for plugin in OWN:
        if issubclass(plugin, steps):
            assert issubclass(plugin, Finder().role_of(plugin.name, *steps))
        if not issubclass(plugin, Aggregator):
            assert Finder().find(plugin.name, plugin) is plugin


def test_every_own_plugin_has_options_that_pydantic_can_read():
    for plugin in OWN:
        plugin.model_rebuild()
        assert plugin.__pydantic_complete__


@pytest.mark.parametrize("plain", ["cat", "", 3, 0.5, True, None])
def test_no_own_kind_recognises_a_bare_value(plain):
    assert kind_recognising(plain) is None
    assert not [kind for kind in KINDS.values() if not kind.on_pairs and kind.recognises(plain)]


def test_a_step_may_take_an_option_that_its_namesake_for_choices_lacks(tmp_path):
    (path := tmp_path / "a.csv").write_text("item,worker,label\n1,a,2\n1,b,2\n", "utf-8")
    result = aggregate(path, kind="number", options={"max_iterations": 3})
    assert result.consensus["label"].astype(float).tolist() == [2]


def test_an_option_has_its_help_whoever_wrote_the_plugin():
    class Mine(Finder().find("min_answers", Filter)):
        patience: int = 1
        """How long to wait."""

    options = Mine.model_json_schema()["properties"]
    assert Mine.model_fields["patience"].description == "How long to wait."
    assert len(options) > 1
    assert all(option["description"] for option in options.values())


@pytest.mark.slow
def test_a_run_on_choices_imports_nothing_that_only_other_jobs_need(tmp_path):
    (path := tmp_path / "a.csv").write_text(ANSWERS, "utf-8")
    code = (
        "import sys; from aggregation_hub.cli import main; "
        "main(sys.argv[1:], standalone_mode=False); print(*sys.modules); "
        "import numpy; numpy.testing.assert_equal(1, 1)"
    )
    command = [sys.executable, "-c", code, "aggregate", path, "--out", tmp_path / "out"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    imported = set(printed.splitlines()[-1].split())
    plugins = {name.split(".")[1] for name in imported if "hub_plugins." in name}
    assert plugins == {"choice"}
    assert not imported & {"numba", "shapely", "rapidfuzz", "yaml", "filelock", "numpy.f2py.rules"}
    assert not [name for name in imported if ".label_studio." in name]

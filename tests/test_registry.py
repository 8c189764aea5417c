import subprocess
import sys

import pytest

from aggregation_hub import Aggregator, Choices, Filter, InputError, Similarities, Spans, hookimpl
from aggregation_hub.registry import Registry, installed


class Mine(Aggregator[Choices]):
    name = "majority"

    def aggregate(self, annotations, context):
        raise NotImplementedError


class Unfinished(Aggregator[Choices]):
    name = "unfinished"


def module(*plugins):
    return lambda: type(
        "Module", (), {"register_aggregators": hookimpl(lambda self: list(plugins))}
    )()


def test_every_built_in_loads_through_its_entry_point():
    assert installed().broken == ()
    assert {entry.origin.split()[0] for entry in installed().entries} == {"aggregation-hub"}


def test_one_name_stands_for_a_class_per_kind_and_choices_serve_similarity():
    for_choices = installed().aggregator("majority", Choices)
    assert installed().aggregator("majority", Similarities) is for_choices
    assert installed().aggregator("majority", Spans) is not for_choices


@pytest.mark.parametrize(
    ("load", "cause"),
    [
        (lambda: __import__("no_such_module"), "No module named 'no_such_module'"),
        (lambda: sys.exit("bye"), "SystemExit: bye"),
        (module(int), "not a subclass of Aggregator"),
        (module(Unfinished), "Unfinished lacks aggregate"),
        (lambda: type("Module", (), {})(), "no function marked with @hookimpl"),
    ],
)
def test_a_broken_plugin_is_named_and_does_not_stop_the_next(load, cause):
    registry = (
        Registry().with_module(load, "bad", "bad-dist 1").with_module(module(Mine), "ok", "ok 1")
    )
    assert [entry.plugin for entry in registry.entries] == [Mine]
    assert '"bad" of bad-dist 1' in registry.broken[0]
    assert cause in registry.broken[0]


def test_a_clash_names_both_distributions_and_spares_other_kinds():
    registry = installed().with_module(module(Mine), "mine", "rival 2.0")
    with pytest.raises(InputError, match=r"both aggregation-hub \S+ and rival 2.0 register"):
        registry.aggregator("majority", Choices)
    assert registry.aggregator("majority", Spans).name == "majority"


def test_an_aggregator_cannot_take_the_name_of_a_filter():
    class Namesake(Mine):
        name = "min_answers"

    registry = installed().with_module(module(Namesake), "mine", "rival 2.0")
    with pytest.raises(InputError, match=r"both aggregation-hub \S+ and rival 2.0 register"):
        registry.role_of("min_answers", Aggregator, Filter)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"pandas", "numpy", "torch", "label_studio_sdk", "dask"}),
        (["aggregate", "--help"], {"pandas", "numpy"}),
        (["plugins"], {"torch", "label_studio_sdk", "dask"}),
    ],
)
def test_heavy_libraries_are_imported_only_when_needed(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "aggregation_hub", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not unwanted & imported


def test_an_option_that_pydantic_cannot_read_makes_the_plugin_broken(hub, tmp_path):
    (tmp_path / "odd.py").write_text(
        "import numpy as np\n"
        "from aggregation_hub import Filter, hookimpl\n"
        "class Odd(Filter):\n"
        "    name = 'odd'\n"
        "    mask: np.ndarray\n"
        "    def keep(self, annotations, context): ...\n"
        "@hookimpl\n"
        "def register_filters(): return [Odd]\n"
    )
    assert '"odd" of odd.py is broken' in hub("plugins", "--plugin", "odd.py", status=2).stderr

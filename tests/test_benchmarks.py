from importlib import import_module
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parents[1] / "benchmarks").glob("*.py"))


@pytest.mark.slow
@pytest.mark.parametrize("name", [each.stem for each in SCRIPTS if not each.stem.endswith("_peer")])
def test_a_benchmark_finds_all_that_it_imports_and_says_what_it_measures(name):
    assert import_module(f"benchmarks.{name}").__doc__

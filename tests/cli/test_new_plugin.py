import importlib
import inspect
import runpy
import sys
import tomllib
from pathlib import Path

import pytest

from aggregation_hub.plugins.hooks import ROLES
from aggregation_hub.registry import Registry

RELEASED = Path(__file__).parents[1] / "data" / "scaffolds-0.1.0"


def pass_own_tests(package, name, role, tmp_path, monkeypatch):
    project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
    (module,) = project["entry-points"]["aggregation_hub"].values()
    assert module == project["name"].replace("-", "_")  # This is how hatchling finds the package.
    assert (package / project["readme"]).is_file()
    monkeypatch.syspath_prepend(package)
    try:
        registry = Registry().with_module(lambda: importlib.import_module(module), "", "")
        registered = [(entry.plugin.name, entry.plugin.role) for entry in registry.entries]
        assert registered + [(kind, "kind") for kind in registry.kinds] == [(name, role)]
        names = runpy.run_path(str(package / "tests" / f"test_{role}.py"))
        tests = [names[name] for name in names if name.startswith("test_")]
        assert tests
        for test in tests:
            test(**dict.fromkeys(inspect.signature(test).parameters, tmp_path))
    finally:
        sys.modules.pop(module, None)


@pytest.mark.slow
@pytest.mark.parametrize("role", [*ROLES, "kind"])
def test_a_scaffold_registers_its_name_and_passes_its_own_tests(hub, role, tmp_path, monkeypatch):
    hub("new-plugin", "my-Idea", "--role", role)
    pass_own_tests(Path("my-Idea"), "my-Idea", role, tmp_path, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("role", ROLES)
def test_a_scaffold_of_the_first_release_still_passes_its_own_tests(role, tmp_path, monkeypatch):
    pass_own_tests(RELEASED / f"old_{role}", f"old_{role}", role, tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("my vote", "cannot name a plugin"),
        ("team/vote", "cannot name a plugin"),
        ("2nd", "cannot name a plugin"),
        ("a" * 61, "cannot name a plugin"),
        ("majority", 'already has a plugin "majority"'),
        ("rating", 'already has a kind "rating"'),
        ("plugins", "aggregation_hub_plugins is already installed"),
    ],
)
def test_a_name_that_would_not_work_is_refused_and_nothing_is_written(hub, name, message):
    assert message in hub("new-plugin", name, status=2).stderr
    assert not list(Path().iterdir())


def test_an_existing_folder_is_left_as_it_is(hub):
    hub("new-plugin", "mine")
    Path("mine/README.md").write_text("edited")
    assert "already exists" in hub("new-plugin", "mine", status=2).stderr
    assert Path("mine/README.md").read_text() == "edited"

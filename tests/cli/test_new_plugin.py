import importlib
import inspect
import runpy
import sys
import tomllib
from pathlib import Path

import pytest

from aggregation_hub.plugins.hooks import ROLES
from aggregation_hub.registry import Registry


@pytest.mark.parametrize("role", ROLES)
def test_a_scaffold_registers_its_name_and_passes_its_own_tests(hub, role, tmp_path, monkeypatch):
    hub("new-plugin", "my-Idea", "--role", role)
    project = tomllib.loads(Path("my-Idea/pyproject.toml").read_text())["project"]
    (module,) = project["entry-points"]["aggregation_hub"].values()
    assert module == project["name"].replace("-", "_")  # This is how hatchling finds the package.
    assert Path("my-Idea", project["readme"]).is_file()
    monkeypatch.syspath_prepend("my-Idea")
    try:
        (entry,) = Registry().with_module(lambda: importlib.import_module(module), "", "").entries
        assert (entry.plugin.name, entry.plugin.role) == ("my-Idea", role)
        names = runpy.run_path(f"my-Idea/tests/test_{role}.py")
        for test in (names[name] for name in names if name.startswith("test_")):
            test(**dict.fromkeys(inspect.signature(test).parameters, tmp_path))
    finally:
        sys.modules.pop(module, None)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("my vote", "cannot name a plugin"),
        ("team/vote", "cannot name a plugin"),
        ("2nd", "cannot name a plugin"),
        ("a" * 61, "cannot name a plugin"),
        ("majority", 'already has a plugin "majority"'),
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

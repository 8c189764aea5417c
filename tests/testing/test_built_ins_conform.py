import pytest

from aggregation_hub.registry import installed
from aggregation_hub.testing import check_plugin, simulate

# These need a server, and are tested where there is one.
NEED_A_SERVER = ("label_studio", "notify")
BUILT_INS = [
    entry
    for entry in installed().entries
    if entry.origin.startswith("aggregation-hub ") and entry.plugin.name not in NEED_A_SERVER
]
OPTIONS = {
    ("filter", "drop_workers"): {"workers": ["w0"]},
    ("filter", "min_seconds"): {"seconds": 2},
    ("filter", "min_reliability"): {"reliability": 0.7},
    ("source", "files"): {"paths": ["answers.csv"]},
    ("sink", "export"): {"folder": "out"},
    ("sink", "files"): {"folder": "out"},
    ("sink", "report"): {"folder": "out"},
}
BY_DESIGN = {"drop_workers": ["worker_names"]}


def test_every_built_in_loads():
    assert installed().broken == ()


@pytest.mark.slow
@pytest.mark.parametrize(
    "entry",
    BUILT_INS,
    ids=lambda entry: "-".join([entry.plugin.role, entry.plugin.name, *entry.kinds[:1]]),
)
def test_a_built_in_passes_the_conformance_checks(entry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate("choice", items=20).answers.to_csv("answers.csv", index=False)
    plugin = entry.plugin(**OPTIONS.get((entry.plugin.role, entry.plugin.name), {}))
    check_plugin(plugin, skip=BY_DESIGN.get(plugin.name, ()))

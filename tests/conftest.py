import threading

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from aggregation_hub.cli import main
from aggregation_hub.plugins.local_files import LocalFiles
from tests.inbox import SECRET, Inbox

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=10)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In a parallel run, tests that share a server or a cluster stay in one process."""
    for item in items:
        if item.get_closest_marker("server"):
            item.add_marker(pytest.mark.xdist_group("server"))
        elif (
            item.path.parent.name in ("cluster", "object_storage")
            or item.path.stem == "test_installing"
        ):
            item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Runs the command line in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0, **options):
        result = CliRunner().invoke(
            main, list(map(str, arguments)), catch_exceptions=False, **options
        )
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def inbox(monkeypatch):
    """A webhook, whose address is in the variable HOOK."""
    with Inbox() as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HOOK", f"json://127.0.0.1:{server.server_port}/{SECRET}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def _forget_local_kinds(monkeypatch):
    """A local file's kinds last as long as the process, and must not reach the next test."""
    monkeypatch.setattr("aggregation_hub.registry._LOCAL", LocalFiles())

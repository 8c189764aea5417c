import pytest

from aggregation_hub_adapters.platforms.label_studio import client
from examples.label_studio.owner import Owner, choice_config
from examples.label_studio.server import TOKEN, LocalServer
from tests.adapters.platforms.label_studio.projects import VOTES, Project
from tests.adapters.platforms.label_studio.proxy import Proxy


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with LocalServer(tmp_path_factory.mktemp("label-studio")) as running:
        yield running


@pytest.fixture(scope="session")
def owner(server):
    return Owner(server.url)


@pytest.fixture(scope="session")
def personal_token(owner):
    return owner.call("POST", "token/")["token"]


@pytest.fixture
def proxy(server, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client.Client, "pauses", (0.01, 0.01, 0.01))
    with Proxy(server.url) as running:
        yield running
        running.shutdown()


@pytest.fixture
def new_project(owner):
    """Makes a project of cats and dogs, from each text's labels by annotator."""

    def create(votes=VOTES, **settings):
        config, tasks = choice_config(["cat", "dog"]), owner.choice_tasks(votes)
        settings = {"maximum_annotations": 3, **settings}
        return Project(owner, owner.create_project("Pets", config, tasks, **settings))

    return create


@pytest.fixture
def project(new_project):
    return new_project()

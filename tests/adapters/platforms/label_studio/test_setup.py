import socket
from pathlib import Path

import httpx
import pytest

from examples.label_studio.server import TOKEN
from tests.adapters.platforms.label_studio.projects import MAJORITY, write_spec


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.server
def test_init_writes_a_spec_that_checks_and_runs_as_it_is(hub, proxy, project):
    project.call("PATCH", body={"title": 'Pets: "new"\nsinks: ${HOME}'})
    hub("init", f"{proxy.url}/projects/{project.id}/data?tab=4&task=9")
    assert TOKEN not in Path("hub.yaml").read_text()

    found = hub("check", "hub.yaml").stdout
    assert 'Question "label" (choice): 13 answers by 3 workers on 5 items' in found
    assert '"ana@example.com" (5)' in found
    assert "2.6 answers an item; 1 with only one" in found
    assert "pre-fills nothing" in found
    assert proxy.writes == []

    hub("run", "hub.yaml")
    assert project.consensus() == MAJORITY
    assert len(project.companions()) == 1
    assert "exists already" in hub("init", proxy.url, status=2).stderr


@pytest.mark.server
def test_init_says_what_is_missing(hub, proxy, owner, monkeypatch):
    stars = '<Rating name="stars" toName="pages" perItem="true"/>'
    config = f'<View><Image name="pages" valueList="$pages"/>{stars}</View>'
    number = owner.create_project("Pages", config, [])
    owner.create_project("Pages", config, [])
    assert "name one project" in hub("init", proxy.url, status=2).stderr
    url = f"{proxy.url}/projects/{number}"
    assert '"stars" (per-item Rating)' in hub("init", url, status=2).stderr
    monkeypatch.delenv("LABEL_STUDIO_API_KEY")
    assert "LABEL_STUDIO_API_KEY is not set" in hub("init", url, status=2).stderr
    assert not Path("hub.yaml").exists()


@pytest.mark.server
def test_bad_input_is_named_and_leaves_earlier_output_whole(
    hub, proxy, project, new_project, owner, personal_token, closed_port
):
    write_spec(proxy.url, project.id)
    hub("run", "hub.yaml")
    output = Path("out/consensus.csv").read_bytes()
    empty, unanswered = new_project({}), new_project({"one": {}})
    cases = [
        ({"token": "f" * 40}, 2, "refused the token"),
        ({"token": personal_token[:-4] + "AAAA"}, 2, "refused the token"),
        ({"project": 987654}, 2, "has no project 987654. Choose from: "),
        ({"project": empty.id}, 2, "no answers in project"),
        ({"project": unanswered.id}, 2, "no answers in project"),
        ({"join_on": "txet"}, 2, 'Did you mean "text"?'),
        ({"gold": "missing.csv"}, 2, "missing.csv"),
        ({"url": proxy.url.removesuffix("/studio")}, 2, "does not answer as Label Studio does"),
        ({"url": closed_port}, 1, "Label Studio is running"),
        ({"url": closed_port, "token": personal_token}, 1, "Label Studio is running"),
    ]
    for options, status, message in cases:
        write_spec(proxy.url, project.id, source=options)
        error = hub("run", "hub.yaml", status=status).stderr
        assert message in error
        assert options.get("token", TOKEN) not in error
    assert Path("out/consensus.csv").read_bytes() == output

    write_spec(proxy.url, project.id, sink={"project": unanswered.id})
    assert "Set `join_on`" in hub("check", "hub.yaml", status=2).stderr


@pytest.mark.server
def test_a_server_without_legacy_tokens_asks_for_a_personal_one(
    hub, proxy, project, owner, personal_token, monkeypatch
):
    def allow_legacy_tokens(allowed):
        access = owner_call("token/refresh/", {"refresh": personal_token}).json()["access"]
        settings = {"api_tokens_enabled": True, "legacy_api_tokens_enabled": allowed}
        owner_call("jwt/settings", settings, headers={"Authorization": f"Bearer {access}"})

    def owner_call(path, body, **more):
        url = f"{proxy.upstream}/api/{path}"
        return httpx.post(url, json=body, trust_env=False, timeout=60, **more).raise_for_status()

    write_spec(proxy.url, project.id)
    allow_legacy_tokens(False)
    try:
        assert "Use a personal access token" in hub("run", "hub.yaml", status=2).stderr
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", personal_token)
        hub("run", "hub.yaml")
    finally:
        allow_legacy_tokens(True)
    assert project.consensus() == MAJORITY


@pytest.mark.server
def test_a_redirect_is_reported_and_not_followed(hub, proxy, closed_port):
    proxy.on("GET", lambda _: httpx.Response(301, headers={"location": closed_port}))
    write_spec(proxy.url, 1)
    assert f"redirects to {closed_port}" in hub("run", "hub.yaml", status=2).stderr


@pytest.mark.parametrize(
    ("source", "sink", "message"),
    [
        ({"url": "{host}"}, {}, "should look like http://localhost:8080"),
        ({"url": "{url}/projects/3/data"}, {}, "should end before /projects"),
        ({"url": "http://me:secret@{host}"}, {}, "no user name or password"),
        ({"token": "secret\nX-Other: header"}, {}, "should be one word"),
        ({"project": "reviews"}, {}, 'the option "project" of label_studio'),
        ({"projct": 3}, {}, 'Did you mean "project"?'),
        ({}, {"reveiw": True}, 'Did you mean "review"?'),
        ({}, {"url": "{url}/elsewhere"}, 'the option "token" of label_studio is missing'),
    ],
)
def test_a_faulty_option_is_named_before_any_request(
    hub, monkeypatch, closed_port, source, sink, message
):
    def placed(options):
        where = {"url": closed_port, "host": closed_port.removeprefix("http://")}
        return {key: str(value).format(**where) for key, value in options.items()}

    monkeypatch.setenv("LABEL_STUDIO_API_KEY", TOKEN)
    write_spec(closed_port, 1, source=placed(source), sink=placed(sink))
    error = hub("run", "hub.yaml", status=2).stderr
    assert message in error
    assert "secret" not in error


def test_init_names_a_target_that_nothing_can_read(hub):
    assert "missing.csv" in hub("init", "missing.csv", status=2).stderr
